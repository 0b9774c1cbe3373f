"""/openapi.json against the real replies of every route that it lists. A unit test shows that it lists them all."""

import json
import re

import jsonschema
import pytest
import yaml

from harness import DATA, Reply
from harness.openapi import endpoints

VISIBILITY = "/apis/visibility.kueue.x-k8s.io/v1alpha1"
BODIES = {
    "/mcp": [{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}],
    "/api/v1/inspect/fit": list(yaml.safe_load_all((DATA / "manifests/demo.yaml").read_text())),
}


@pytest.fixture(scope="module")
def demo(module_runlens):
    return module_runlens.serve("--demo")


@pytest.fixture(scope="module")
def document(demo):
    return demo.json("/openapi.json")


@pytest.fixture(scope="module")
def examples(demo):
    """By path, the arguments that cannot be read off the document."""
    named = {
        "/api/v1/inspect/nodes": [node["name"] for node in demo.json("nodes")["nodes"]],
        "/api/v1/inspect/queues": ["llm", "llm-research/training"],
        f"{VISIBILITY}/clusterqueues/{{name}}/runningworkloads": ["llm"],
        "/assets/{name}": re.findall(r'assets/([^"]+)"', demo.get("/").text),
    }
    local_queue = f"{VISIBILITY}/namespaces/{{namespace}}/localqueues/{{name}}/runningworkloads"
    by_path = {path: [{"name": name} for name in names] for path, names in named.items()}
    sweep = [{"selector": "kueue.x-k8s.io/queue-name=training"}]
    by_path |= {f"/api/v1/inspect/{name}": sweep for name in ("why", "logs")}
    return by_path | {local_queue: [{"namespace": "llm-research", "name": "training"}]}


def questions(endpoint, examples, run_ids):
    """Each example, and then the first with each switch, choice and number in turn."""
    parameters = endpoint.operation["parameters"]
    required = {row["name"] for row in parameters if row["required"]}
    if endpoint.path.endswith(("/why", "/logs")):  # Each takes a run or a selector.
        required.add("run_id")
    bases = [] if required else [{}]
    bases += [{"run_id": run_id} for run_id in run_ids if "run_id" in required] + examples.get(endpoint.path, [])
    assert bases, f"add an example for {endpoint.path}, which needs {required}"
    yield from bases
    for row in parameters:
        schema = row["schema"].get("items", row["schema"])
        values = {"boolean": ["true", "false"], "integer": [max(schema.get("minimum", 1), 1)]}.get(schema["type"], [])
        for value in schema.get("enum", values):
            yield bases[0] | {row["name"]: value}


def ask(server, endpoint, values, body=None):
    target = endpoint.target(values)
    if body is not None:
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        return server.request(endpoint.method, target, json.dumps(body).encode(), headers)
    with server.stream(target) as reply:
        is_endless = reply.headers.get_content_type() == "text/event-stream"
        return Reply(reply.status, reply.headers, reply.readline() if is_endless else reply.read())


def test_every_route_answers_as_described(demo, document, examples):
    run_ids = [run["run_id"] for run in demo.json("runs")["runs"]]
    for endpoint in endpoints(document):
        bodies = [None] if endpoint.method == "GET" else BODIES[endpoint.path]
        asked = [(values, body) for values in questions(endpoint, examples, run_ids) for body in bodies]
        replies = [ask(demo, endpoint, values, body) for values, body in asked]
        assert replies[0].status == 200, f"{endpoint.path}: {replies[0].text}"
        for question, reply in zip(asked, replies, strict=True):
            assert reply.status < 500, f"{endpoint.path} {question}: {reply.text}"
            endpoint.check(reply)
            is_json_answer = reply.status == 200 and reply.headers.get_content_type() == "application/json"
            if is_json_answer and endpoint.path.startswith("/api/"):
                assert endpoint.undescribed_fields(reply) == set(), f"{endpoint.path} {question}"


def test_every_route_refuses_as_described(demo, document):
    for endpoint in endpoints(document):
        reply = demo.request(endpoint.method, endpoint.target({}), headers={"Host": "example.test"})
        assert reply.status == 403, endpoint.path
        endpoint.check(reply)


def parts(value):
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from parts(inner)


def test_the_document_is_whole(document):
    assert {"/healthz", "/metrics", "/openapi.json", "/apis", "/api/v1/inspect/changes"} <= set(document["paths"])
    for part in parts(document):
        if "$ref" in part:
            _, _, section, name = part["$ref"].split("/")
            assert name in document["components"][section]
        if "schema" in part:
            jsonschema.Draft202012Validator.check_schema(part["schema"])
    for schema in document["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)
    for endpoint in endpoints(document):
        in_path = {row["name"] for row in endpoint.operation["parameters"] if row["in"] == "path"}
        assert in_path == set(re.findall(r"\{(.*?)\}", endpoint.path))


def test_a_reply_that_differs_is_caught(demo, document):
    [runs] = (endpoint for endpoint in endpoints(document) if endpoint.path == "/api/v1/inspect/runs")
    reply = demo.get("runs")
    reply.body = reply.body.replace(b'"lifecycle":"failed"', b'"lifecycle":7')
    with pytest.raises(jsonschema.ValidationError):
        runs.check(reply)
    reply.body = reply.body.replace(b'"held":', b'"kept":')
    assert runs.undescribed_fields(reply) == {".runs[].gpus.kept"}
