"""MCP's two transports: with the reference client, and with what it would never send."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler

import jsonschema
import pytest

from harness import ROOT, serving
from harness.mcp import HttpAgent, rpc, stdio_agent
from harness.needs import need_program
from harness.paths import BINARY

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
META = {VERSION_KEY: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}


@pytest.fixture(scope="module")
def server(module_runlens):
    return module_runlens.serve("--demo")


@pytest.fixture(scope="module")
def agent(server):
    return HttpAgent(server)


@pytest.fixture(scope="module")
def reference_client():
    node = need_program("node")
    subprocess.run([ROOT / "scripts/npm-install", "tests/mcp"], check=True)
    return [node, ROOT / "tests/mcp/client.mjs"]


@pytest.mark.parametrize("way", ["stdio", "remote", "http"])
def test_the_reference_client_diagnoses_a_run(runlens, server, reference_client, way):
    target = {
        "stdio": [BINARY, "mcp", "--demo"],
        "remote": [BINARY, "mcp", "--remote", server.url],
        "http": [server.address("/mcp")],
    }[way]
    seen = json.loads(subprocess.check_output([*reference_client, *target], env=runlens.environment(), timeout=120))
    assert seen["faults"] == []
    assert seen["server"] == {"name": "runlens", "version": runlens.json("version")["version"]}
    assert "untrusted" in seen["instructions"]
    assert all(tool["annotations"]["readOnlyHint"] for tool in seen["tools"])
    assert (seen["why"]["cause"], seen["why"]["isError"]) == ("gpu_out_of_memory", False)
    assert any("CUDA out of memory" in record["message"] for record in seen["logs"]["records"])
    assert seen["missing"]["isError"]
    assert "long-context-32k" in seen["missing"]["error"]


def test_each_tool_has_its_routes_parameters_but_for_streams(server, agent):
    paths = server.json("/openapi.json")["paths"]
    tools = agent.exchange(rpc("tools/list"))["result"]["tools"]
    routes = {path.removeprefix("/api/v1/inspect/") for path in paths if path.startswith("/api/v1/inspect/")}
    assert {tool["name"] for tool in tools} == routes - {"inventory", "summary", "changes"}
    for tool in tools:
        schema = tool["inputSchema"]
        jsonschema.Draft202012Validator.check_schema(schema)
        (route,) = paths[f"/api/v1/inspect/{tool['name']}"].values()
        wanted = {parameter["name"] for parameter in route["parameters"]} - {"follow", "stream", "tail"}
        wanted |= {"manifest"} if "requestBody" in route else set()
        assert wanted | {"max_bytes"} <= set(schema["properties"]) <= wanted | {"max_bytes", "cursor"}
        assert all(field["description"] for field in schema["properties"].values())
        assert tool["description"].startswith(route["description"])


@pytest.mark.parametrize(
    ("wanted", "given"), [("2024-11-05", "2024-11-05"), ("2025-06-18", "2025-06-18"), ("2099-01-01", "2025-11-25")]
)
def test_the_handshake_agrees_on_a_version(agent, wanted, given):
    assert agent.exchange(rpc("initialize", protocolVersion=wanted))["result"]["protocolVersion"] == given


def test_the_revision_without_a_handshake(agent):
    meta = {VERSION_KEY: "2026-07-28"}
    assert "2026-07-28" in agent.exchange(rpc("server/discover", _meta=meta))["result"]["supportedVersions"]
    listed = agent.exchange(rpc("tools/list", _meta=meta))["result"]
    assert (listed["resultType"], listed["cacheScope"], listed["ttlMs"] > 0) == ("complete", "public", True)
    mismatched = agent.post(rpc("tools/list", _meta=meta), MCP_Protocol_Version="2025-11-25")
    assert (mismatched.status, mismatched.json()["error"]["code"]) == (400, -32020)
    unknown = agent.post(rpc("tools/list"), MCP_Protocol_Version="2099-01-01")
    assert (unknown.status, "2025-11-25" in unknown.json()["error"]["data"]["supported"]) == (400, True)


CALL = rpc("tools/call", name="queues", _meta=META)
EARLIER = {"MCP_Protocol_Version": "2025-11-25"}
HEADERS = {"MCP_Protocol_Version": "2026-07-28", "Mcp_Method": "tools/call", "Mcp_Name": "queues"}
MIRRORED = {
    "all agree": (CALL, {}, 200, None),
    "an encoded name": (CALL, {"Mcp_Name": "=?base64?cXVldWVz?="}, 200, None),
    "another name": (CALL, {"Mcp_Name": "runs"}, 400, -32020),
    "another encoded name": (CALL, {"Mcp_Name": "=?base64?cnVucw==?="}, 400, -32020),
    "a broken encoding": (CALL, {"Mcp_Name": "=?base64?="}, 400, -32020),
    "a second name": (CALL, {"mcp_name": "runs"}, 400, -32020),
    "no name": (CALL, {"Mcp_Name": None}, 400, -32020),
    "another method": (CALL, {"Mcp_Method": "tools/list"}, 400, -32020),
    "another case": (CALL, {"Mcp_Method": "Tools/Call"}, 400, -32020),
    "no method": (CALL, {"Mcp_Method": None}, 400, -32020),
    "no _meta": (rpc("tools/call", name="queues"), {}, 400, -32602),
    "no capabilities": (rpc("tools/call", name="queues", _meta={VERSION_KEY: "2026-07-28"}), {}, 400, -32602),
    "a batch": ([CALL], {}, 400, -32600),
    "an unknown tool": (rpc("tools/call", name="drop", _meta=META), {"Mcp_Name": "drop"}, 200, -32602),
    "an unknown method": (rpc("prompts/list", _meta=META), {"Mcp_Method": "prompts/list"}, 404, -32601),
    "earlier: no mirrors": (rpc("tools/call", name="queues"), dict.fromkeys(HEADERS) | EARLIER, 200, None),
    "earlier: another name": (rpc("tools/call", name="runs"), EARLIER, 400, -32020),
    "earlier: an unknown method": (rpc("prompts/list"), dict.fromkeys(HEADERS) | EARLIER, 200, -32601),
}


@pytest.mark.parametrize(("message", "changes", "status", "code"), MIRRORED.values(), ids=MIRRORED)
def test_headers_and_body_must_agree(agent, message, changes, status, code):
    reply = agent.post(message, **{name: value for name, value in (HEADERS | changes).items() if value})
    assert (reply.status, reply.json().get("error", {}).get("code")) == (status, code)


def test_stdio_wants_all_of_the_meta_that_a_request_has_begun(runlens):
    with stdio_agent(runlens, "--demo") as agent:
        assert agent.exchange(CALL)["result"]["resultType"] == "complete"
        assert agent.exchange(rpc("tools/list", _meta={VERSION_KEY: "2026-07-28"}))["error"]["code"] == -32602


BAD_MESSAGES = [
    ("{not json", -32700),
    ("[" * 5000, -32700),
    ("7", -32600),
    ("[]", -32600),
    (json.dumps([rpc("ping")] * 9), -32600),
    ('{"id": 1, "method": "ping"}', -32600),
    ('{"jsonrpc": "2.0", "id": null, "method": "ping"}', -32600),
    ('{"jsonrpc": "2.0", "id": 1, "method": 5}', -32600),
    (json.dumps(rpc("resources/list")), -32601),
    (json.dumps(rpc("tools/call", name="delete")), -32602),
    ('{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": 3}', -32602),
]


@pytest.mark.parametrize(("text", "code"), BAD_MESSAGES, ids=range(len(BAD_MESSAGES)))
def test_a_bad_message_gets_its_error(runlens, agent, text, code):
    reply = agent.post(text.encode())
    assert (reply.status, reply.json()["error"]["code"]) == (200 if code in (-32601, -32602) else 400, code)
    assert json.loads(runlens("mcp", "--demo", stdin=text + "\n").stdout)["error"]["code"] == code


def test_stdio_answers_all_that_came_before_the_end_and_nothing_else(runlens):
    calls = [rpc("tools/call", name="nodes") for _ in range(70)]
    quiet = [{"jsonrpc": "2.0", "method": "notifications/initialized"}, {"jsonrpc": "2.0", "id": 1, "result": {}}]
    typed = "\r\n".join(["", "x" * 300_000, *map(json.dumps, quiet + calls)])
    too_long, *answers = map(json.loads, runlens("mcp", "--demo", stdin=typed).stdout.splitlines())
    assert "at most 262144 bytes" in too_long["error"]["message"]
    assert sorted(answer["id"] for answer in answers) == [call["id"] for call in calls]


def test_a_batch_is_answered_as_one(agent):
    batch = [rpc("ping"), {"jsonrpc": "2.0", "method": "notifications/initialized"}, rpc("ping") | {"id": "two"}]
    assert [answer["id"] for answer in agent.exchange(batch)] == [batch[0]["id"], "two"]


def test_a_stalled_call_holds_up_nothing_and_can_be_cancelled(runlens):
    asked, dropped = threading.Event(), threading.Event()

    class Stalling(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.set()
            self.rfile.read(1)
            dropped.set()

    with serving(Stalling) as url, stdio_agent(runlens, "--remote", url) as agent:
        agent.send(call := rpc("tools/call", name="runs"))
        assert asked.wait(60)
        assert agent.exchange(rpc("ping"))["result"] == {}
        assert agent.refusal("run")["error"] == "run_id is required"
        agent.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": call["id"]}})
        assert dropped.wait(60)


def test_http_takes_only_posts_of_json_from_its_own_origin(server, agent):
    accepted = agent.post({"jsonrpc": "2.0", "method": "notifications/initialized"})
    assert (accepted.status, accepted.body) == (202, b"")
    assert [server.request(method, "/mcp").status for method in ("GET", "DELETE")] == [405, 405]
    assert agent.post(rpc("ping"), Content_Type="text/plain").status == 415
    assert agent.post(rpc("ping"), Content_Type="application/json; charset=utf-8", Origin=server.url).status == 200
    for header in ({"Origin": "http://elsewhere.example"}, {"Origin": "null"}, {"Host": "elsewhere.example"}):
        assert agent.post(rpc("ping"), **header).status == 403


def test_a_wrong_set_up_shows_at_the_start(runlens, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for flags, words in [
        ([], "nothing to read"),
        (["--from", "-"], "not a pipe"),
        (["--from", tmp_path / "pipe"], "not a pipe"),
        (["--from", tmp_path / "none"], "no such file"),
        (["--demo", "--mcp-max-bytes", "8k"], "from 2000 to 100000"),
    ]:
        assert words in runlens("mcp", *flags, code=2).stderr
