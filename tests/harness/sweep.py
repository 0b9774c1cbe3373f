"""Asks every route of /openapi.json and every MCP tool many questions, and looks for names in the replies."""

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product

from harness.builders import KUEUE, Json, job
from harness.mcp import HttpAgent, rpc
from harness.openapi import Endpoint, endpoints
from harness.program import Server

Candidates = Mapping[str, list[str]]  # By parameter. The first of each is one that the caller may see.
MOST_PAGES = 4


@dataclass
class Answer:
    route: str  # A path of the document, or "tool NAME".
    question: Json
    is_refusal: bool
    text: str

    def names(self, wanted: set[str]) -> set[str]:
        """Those of `wanted` that it says, in a cursor too, and that the question did not."""
        asked = {key: value for key, value in self.question.items() if key != "cursor"}
        cursors = (decoded(cursor) for cursor in cursors_in(self.text))
        hidden = {name for text in cursors for name in wanted if name in text}
        return (words(self.text) & wanted | hidden) - words(json.dumps(asked))


def words(text: str) -> set[str]:
    return set(re.findall(r"[a-zA-Z0-9-]+", re.sub(r"\\+[nt]", " ", text)))


def cursors_in(text: str) -> list[str]:
    return re.findall(r'"next_cursor": ?"([^"]+)"', text)


def decoded(cursor: str) -> str:
    """With the cursors that are packed inside it."""
    text = base64.urlsafe_b64decode(re.sub(r"[^\w-]", "", cursor)[: len(cursor) // 4 * 4] + "==").decode("latin-1")
    return " ".join([text, *(decoded(inner) for inner in re.findall(r"[\w-]{16,}", text, re.ASCII))])


def names_of(objects: Iterable[Json]) -> set[str]:
    return {
        item["metadata"][key] for item in objects for key in ("name", "namespace", "uid") if key in item["metadata"]
    }


def questions(schemas: Mapping[str, Json], required: Iterable[str], candidates: Candidates) -> Iterator[Json]:
    """Each value of each parameter by itself, and with each switch on."""
    base = {name: candidates[name][0] for name in required}
    switches = {name: True for name, schema in schemas.items() if schema["type"] == "boolean" and name != "follow"}
    yield base
    for name, schema in schemas.items():
        of_one = schema.get("items", schema)
        choices = of_one.get("enum", [])[:6] or ([1] if of_one["type"] == "integer" else [])
        for value in [True] if name in switches else choices or candidates.get(name, []):
            yield base | {name: value}
            if switches and name in ("name", "namespace"):
                yield base | switches | {name: value}


def read_route(server: Server, headers: Mapping[str, str], endpoint: Endpoint, question: Json) -> Answer:
    target = endpoint.target({name: "true" if value is True else value for name, value in question.items()})
    with server.stream(target, headers) as reply:
        if reply.headers.get_content_type() == "text/event-stream":
            body = b"".join(iter(reply.readline, b"event: summary\n")) + reply.readline()
        else:
            body = reply.read()
        assert reply.status < 500, f"{target}: {body!r}"
        return Answer(endpoint.path, question, reply.status != 200, f"{reply.headers}{body.decode()}")


def post_manifest(server: Server, headers: Mapping[str, str], path: str, question: Json) -> Answer:
    reply = server.request("POST", path, question["manifest"].encode(), headers)
    assert reply.status < 500, reply.text
    return Answer(path, question, reply.status != 200, f"{reply.headers}{reply.text}")


def manifests(candidates: Candidates) -> Iterator[str]:
    """Jobs of several sizes and priorities in the caller's namespace, for each queue and for none."""
    for queue, gpus, priority in product([*candidates.get("queue", [])[:1], "benchmarks", ""], (1, 4, 8), ("", "high")):
        labels = {f"{KUEUE}/queue-name": queue, f"{KUEUE}/priority-class": priority}
        built = job("trial", gpus=gpus, labels={key: value for key, value in labels.items() if value})
        built["metadata"]["namespace"] = candidates["namespace"][0]
        yield json.dumps(built)


def call_tool(agent: HttpAgent, tool: str, question: Json) -> Answer:
    result = agent.exchange(rpc("tools/call", name=tool, arguments=question))["result"]
    return Answer(f"tool {tool}", question, result["isError"], " ".join(block["text"] for block in result["content"]))


def sweep(server: Server, headers: Mapping[str, str], candidates: Candidates) -> list[Answer]:
    agent, answers = HttpAgent(server, headers), []
    candidates = {"manifest": list(manifests(candidates)), **candidates}

    def ask_all(ask: Callable[[Json], Answer], asked: Iterable[Json]) -> None:
        for question in asked:
            answers.append(ask(question))
            for _ in range(MOST_PAGES if "limit" in question else 0):
                if cursors := cursors_in(answers[-1].text):
                    answers.append(ask(question | {"cursor": cursors[0]}))

    for endpoint in endpoints(server.json("/openapi.json", headers)):
        if endpoint.method == "GET" and not endpoint.is_public and endpoint.path != "/openapi.json":
            rows = endpoint.operation["parameters"]
            schemas, required = {row["name"]: row["schema"] for row in rows}, [r["name"] for r in rows if r["required"]]
            ask_all(partial(read_route, server, headers, endpoint), questions(schemas, required, candidates))
        elif "application/yaml" in endpoint.operation.get("requestBody", {}).get("content", {}):
            bodies = ({"manifest": manifest} for manifest in candidates["manifest"])
            ask_all(partial(post_manifest, server, headers, endpoint.path), bodies)
    for tool in agent.exchange(rpc("tools/list"))["result"]["tools"]:
        schema = tool["inputSchema"]
        asked = questions(schema["properties"], schema.get("required", []), candidates)
        ask_all(partial(call_tool, agent, tool["name"]), asked)
    return answers


def leaks(answers: Iterable[Answer], hidden: set[str]) -> list[str]:
    return [f"{a.route} {a.question}: {sorted(found)}" for a in answers if (found := a.names(hidden))]
