"""The dashboard's types for the API's replies, made from /openapi.json."""

import json
import subprocess
from typing import Any

from harness.builders import Json
from harness.openapi import endpoints
from harness.paths import ROOT

API_TYPES = ROOT / "web/src/api/openapi.d.ts"
PREFIX = "/api/v1/inspect/"


def reply_schemas(document: Any) -> dict[str, Json]:
    """By the name of the question."""
    contents = {
        endpoint.path.removeprefix(PREFIX): endpoint.operation["responses"]["200"]["content"]
        for endpoint in endpoints(document)
        if endpoint.path.startswith(PREFIX)
    }
    return {name: of["application/json"]["schema"] for name, of in contents.items() if "application/json" in of}


def api_types(document: Any) -> str:
    replies = reply_schemas(document)
    schemas = document["components"]["schemas"] | {
        "Replies": {"type": "object", "required": list(replies), "properties": replies}
    }
    text = json.dumps({"openapi": document["openapi"], "info": document["info"], "components": {"schemas": schemas}})
    subprocess.run([ROOT / "scripts/npm-install", "."], cwd=ROOT, check=True)
    for tool, *words in (["openapi-typescript", "--empty-objects-unknown"], ["prettier", "--parser", "typescript"]):
        command = [str(ROOT / "node_modules/.bin" / tool), *words]
        text = subprocess.run(command, input=text, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    return text
