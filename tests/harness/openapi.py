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

    def undescribed_fields(self, reply: Reply) -> set[str]:
        """The paths of those in a JSON answer that its schema allows, but does not name."""
        schema = self.operation["responses"]["200"]["content"]["application/json"]["schema"]
        return set(self._undescribed(reply.json(), [schema], ""))

    def _parts(self, schema: Json) -> Iterator[Json]:
        yield schema
        if "$ref" in schema:
            yield from self._parts(self.components["schemas"][schema["$ref"].rpartition("/")[2]])
        for part in (part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, [])):
            yield from self._parts(part)

    def _undescribed(self, value: object, schemas: list[Json], path: str) -> Iterator[str]:
        parts = [part for schema in schemas for part in self._parts(schema)]
        if isinstance(value, list):
            for item in value:
                yield from self._undescribed(item, [part["items"] for part in parts if "items" in part], f"{path}[]")
        for key, member in value.items() if isinstance(value, dict) else ():
            found = [part.get("properties", {}).get(key, part.get("additionalProperties")) for part in parts]
            if inner := [schema for schema in found if schema is not None]:
                yield from self._undescribed(member, inner, f"{path}.{key}")
            else:
                yield f"{path}.{key}"


def endpoints(document: Any) -> Iterator[Endpoint]:
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield Endpoint(method.upper(), path, operation, document["components"])
