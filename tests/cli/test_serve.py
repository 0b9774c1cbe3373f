"""`runlens serve` without --auth, on the demo and on files."""

import http.client
import json
import signal
import socket
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from harness import DATA, pod, wait_until

RUN = "llm-research/job/llama-8b-sft"
MANY = 3000


@pytest.fixture(scope="module")
def demo(module_runlens):
    return module_runlens.serve("--demo")


@pytest.fixture(scope="module")
def many_pods(tmp_path_factory):
    items = [pod(f"pod-{number}") for number in range(MANY)]
    for item in items:
        name = item["metadata"]["name"]
        item["metadata"] |= {"namespace": "bulk", "uid": name, "creationTimestamp": "2026-01-05T10:00:00Z"}
    path = tmp_path_factory.mktemp("many") / "pods.json"
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    return path


def netloc(server):
    return urllib.parse.urlsplit(server.url).netloc


def read_round(stream):
    """The events up to and including the next summary."""
    events = []
    while not events or events[-1][0] != "summary":
        name, data, blank = (stream.readline().decode() for _ in range(3))
        assert (name[:7], data[:6], blank) == ("event: ", "data: ", "\n")
        events.append((name[7:].strip(), json.loads(data[6:])))
    return events


def test_a_route_answers_as_its_command_does(runlens, demo):
    # Not failed or active runs, to whose rows a server adds what it has read in their logs.
    ended = runlens.json("inventory", "--demo", "-n", "vision-lab", "--lifecycle", "ended")
    assert ended["runs"] and demo.json("inventory", namespace="vision-lab", lifecycle="ended") == ended
    assert demo.json("runs", lifecycle="waiting") == runlens.json("runs", "--demo", "--lifecycle", "waiting")
    assert demo.json("run", run_id="llama-8b-sft") == demo.json("run", run_id=RUN)


def test_serves_a_folder_and_one_namespace_of_it(runlens):
    server = runlens.serve("--from", DATA / "research-cluster", "-n", "vision-lab")
    assert {run["namespace"] for run in server.json("runs")["runs"]} == {"vision-lab"}


def test_pages_hold_each_run_once(demo):
    seen, cursor = [], {}
    while cursor is not None:
        page = demo.json("runs", limit=10, **cursor)
        seen.append([run["run_id"] for run in page["runs"]])
        cursor = page["next_cursor"] and {"cursor": page["next_cursor"]}
    assert [len(page) for page in seen] == [10, 10, 10, 6]
    assert [run_id for page in seen for run_id in page] == [run["run_id"] for run in demo.json("runs")["runs"]]


def test_a_large_reply_streams_and_pages_default_to_200(runlens, many_pods):
    server = runlens.serve("--from", many_pods)
    reply = server.get("inventory")
    assert reply.headers["Transfer-Encoding"] == "chunked"
    assert len(reply.json()["runs"]) == MANY
    assert len(server.json("runs")["runs"]) == 200


@pytest.mark.parametrize(
    ("method", "target", "status", "code", "says"),
    [
        ("GET", "run", 400, "invalid", "run_id"),
        ("GET", "run?run_id=llama-8b-stf", 404, "not_found", "llama-8b-sft"),
        ("GET", "runs?lifecycle=sleepy", 400, "invalid", "sleepy"),
        ("GET", "runs?limit=ten", 400, "invalid", "limit"),
        ("GET", "runs?limit=-1", 400, "invalid", "limit"),
        ("GET", "runs?cursor=!", 400, "invalid", "cursor"),
        ("GET", "runs?colour=red", 400, "invalid", "colour"),
        ("GET", "runs?kind=%zz", 400, "invalid", "%zz"),
        ("GET", "run?run_id=%ff%00%1b<b>", 404, "not_found", "<b>"),
        ("GET", "changes?colour=red", 400, "invalid", "colour"),
        ("GET", "rnus", 404, "not_found", "did you mean /api/v1/inspect/runs?"),
        ("DELETE", "runs", 405, "method_not_allowed", "takes GET, HEAD"),
        pytest.param("GET", "runs?kind=" + "x" * 70000, 431, "too_large", "65536 bytes", id="a long URL"),
    ],
)
def test_refusals_name_their_cause(demo, method, target, status, code, says):
    reply = demo.request(method, target)
    assert (reply.status, reply.json()["code"]) == (status, code)
    assert says in reply.json()["error"]
    assert (reply.headers["Content-Type"], reply.headers["X-Content-Type-Options"]) == ("application/json", "nosniff")


def test_a_client_that_sends_too_much_still_reads_the_refusal(demo):
    assert demo.request("POST", "runs", body=b"x" * (4 << 20)).status == 413


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "[::1]:9000", "Origin": "http://[::1]:9000"}, 200),
        ({"Host": "example.test"}, 403),
        ({"Host": "127.0.0.1.example.test:7878"}, 403),
        ({"Host": "example.test", "Origin": "http://example.test"}, 403),
        ({"Origin": "http://example.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_answers_only_its_own_host_and_origin(demo, headers, status):
    assert [demo.get(route, headers).status for route in ("summary", "/healthz")] == [status, status]


def test_bad_settings_are_refused_in_one_line(runlens, demo):
    cases = [
        (("--listen", "0.0.0.0:0"), "add --auth kubernetes"),
        (("--listen", ":0"), "add --auth kubernetes"),
        (("--listen", "7878"), "such as 127.0.0.1:7878"),
        (("--listen", netloc(demo)), "address already in use"),
        (("--auth", "kerberos"), "kerberos"),
        (("--auth", "kubernetes"), "kubeconfig"),
    ]
    for flags, message in cases:
        [line] = runlens("serve", "--demo", *flags, code=2).stderr.splitlines()
        assert message in line


def test_is_alive_but_not_ready_until_the_cluster_answers(runlens, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        config = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
            "clusters": [{"name": "c", "cluster": {"server": f"http://127.0.0.1:{silent.getsockname()[1]}"}}],
        }
        (tmp_path / "config").write_text(json.dumps(config))
        server = runlens.serve("--kubeconfig", tmp_path / "config", ready=False)
        assert [server.get(route).status for route in ("/healthz", "/readyz", "runs")] == [200, 503, 503]
        assert server.process.stop() == 0


def test_one_connection_serves_get_and_head(demo):
    with closing(http.client.HTTPConnection(netloc(demo), timeout=120)) as connection:
        lengths, ports = set(), set()
        for method in ("GET", "HEAD", "GET"):
            connection.request(method, "/api/v1/inspect/summary")
            ports.add(connection.sock.getsockname())
            reply = connection.getresponse()
            lengths.add(reply.headers["Content-Length"])
            assert bool(reply.read()) == (method == "GET")
        assert len(lengths) == len(ports) == 1


def test_many_clients_at_once_get_the_same_answer(demo):
    with ThreadPoolExecutor(24) as pool:
        answers = set(pool.map(lambda _: demo.get("run", run_id=RUN).text, range(200)))
    assert answers == {demo.get("run", run_id=RUN).text}


def test_changes_starts_with_the_runs_that_match(demo):
    with demo.stream("changes", lifecycle="failed") as stream:
        assert stream.headers["Content-Type"] == "text/event-stream"
        events = read_round(stream)
    assert events[0][0] == "reset"
    rows = {row["run_id"]: row for name, row in events if name == "run"}
    assert rows == {row["run_id"]: row for row in demo.json("runs", lifecycle="failed")["runs"]}


def test_streams_are_limited_and_cost_no_thread(runlens):
    server = runlens.serve("--demo")
    with ExitStack() as streams:
        for _ in range(512):
            assert streams.enter_context(server.stream("changes")).status == 200
        assert len(list(Path(f"/proc/{server.process.pid}/task").iterdir())) < 48
        assert "too many streams" in server.get("changes").json()["error"]
        assert server.get("summary").status == 200
    wait_until(lambda: server.request("HEAD", "changes").status == 200, "the streams to be given back")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_stops_cleanly_with_streams_open(runlens, many_pods, how):
    server = runlens.serve("--from", many_pods)
    with server.stream("changes") as following, server.stream("changes"), server.stream("inventory"):
        assert len(read_round(following)) == MANY + 2
        assert server.process.stop(how) == 0
        assert following.read() == b""
    assert server.process.stderr == f"runlens: listening on {server.url}\n"
