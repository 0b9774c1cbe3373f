"""Walks a server's /openapi.json, so that tests cover each route that is ever added."""

import re
import urllib.parse
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import jsonschema

from harness.builders import Json
from harness.web import Reply


@dataclass
class Endpoint:
    method: str
    path: str
    operation: Json
    components: Json

    @property
    def is_public(self) -> bool:
        return bool(self.operation.get("security") == [])

    def target(self, values: Mapping[str, object]) -> str:
        """The path and query that give these parameters. A part of the path that they lack is "x"."""
        query = dict(values)
        path = re.sub(r"\{(\w+)\}", lambda found: str(query.pop(found[1], "x")), self.path)
        return path + (f"?{urllib.parse.urlencode(query)}" if query else "")

    def check(self, reply: Reply) -> None:
        """Fails unless the document describes the status, the type and the body of `reply`."""
        responses = self.operation["responses"]
        described = responses.get(str(reply.status), responses["default"])
        if "$ref" in described:
            described = self.components["responses"][described["$ref"].rpartition("/")[2]]
        media_type = reply.headers.get_content_type()
        contents = {name.partition(";")[0]: content for name, content in described["content"].items()}
        assert media_type in contents, f"{self.path} gave {media_type}"
        schema = contents[media_type]["schema"] | {"components": self.components}
        body = reply.json() if media_type == "application/json" else reply.body.decode(errors="replace")
        jsonschema.Draft202012Validator(schema).validate(body)


def endpoints(document: Any) -> Iterator[Endpoint]:
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield Endpoint(method.upper(), path, operation, document["components"])
