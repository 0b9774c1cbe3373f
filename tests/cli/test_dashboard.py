"""How the dashboard is served, and the parameters that it needs of the API. tests/web has it in a browser."""

import gzip
import json
import re

import pytest

from harness import ROOT, scenes, wait_until


@pytest.fixture(scope="module")
def server(module_runlens):
    started = module_runlens.serve("--demo")
    wait_until(lambda: "gpu_out_of_memory" in started.json("summary")["causes"], "the logs to sharpen a cause")
    return started


def test_the_page_has_a_strict_policy_and_a_small_script(server):
    page = server.get("/")
    policy = dict(part.split(" ", 1) for part in page.headers["Content-Security-Policy"].split("; "))
    assert (policy["default-src"], policy["require-trusted-types-for"]) == ("'none'", "'script'")
    assert set(policy.values()) == {"'none'", "'self'", "'script'"}
    assert page.headers["Cache-Control"] == "no-store"

    assets = {path: server.get(f"/{path}") for path in re.findall(r'(?:src|href)="([^"]+)"', page.text)}
    assert all(reply.status == 200 and "immutable" in reply.headers["Cache-Control"] for reply in assets.values())
    assert 0 < sum(len(gzip.compress(reply.body)) for path, reply in assets.items() if path.endswith(".js")) < 150_000
    assert "uplot" in server.get("/assets/licences.txt").text
    for path in ("/assets/app-OLD.js", "/assets/..%2Findex.html"):
        assert server.get(path).status == 404


def test_the_lock_files_name_no_registry():
    for path in ("package-lock.json", "web/package-lock.json"):
        assert '"resolved"' not in (ROOT / path).read_text()


def test_open_hands_the_address_to_the_browser(runlens, tmp_path):
    opener, opened = tmp_path / "opener", tmp_path / "opened"
    opener.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    opener.chmod(0o755)
    url = runlens.serve("--demo", "--open", env={"BROWSER": opener}).url
    assert wait_until(lambda: opened.exists() and opened.read_text()) == f"{url}\n"

    without = runlens.serve("--demo", "--open", env={"BROWSER": tmp_path / "missing"})
    without.process.wait_for(f"cannot run .*missing; open {without.url} yourself")


@pytest.mark.parametrize(
    ("sort", "key"),
    [
        ("lifecycle", lambda run: ["failed", "waiting", "placed", "active", "ended"].index(run["lifecycle"])),
        ("name", lambda run: run["name"]),
        ("namespace", lambda run: run["namespace"]),
        ("gpus", lambda run: run["gpus"]["requested"]),
        ("created", lambda run: run["created_at"]),
    ],
)
def test_sorted_pages_hold_each_run_once(server, sort, key):
    everything = server.json("runs")["runs"]
    for order in (sort, f"-{sort}"):
        pages = [server.json("runs", sort=order, limit=10, offset=offset) for offset in (0, 10, 20, 30, 40)]
        runs = [run for page in pages for run in page["runs"]]
        assert {page["total"] for page in pages} == {len(everything)}
        assert [key(run) for run in runs] == sorted(map(key, everything), reverse=order != sort)
        assert {run["run_id"] for run in runs} == {run["run_id"] for run in everything}
        second = server.json("runs", sort=order, limit=10, cursor=pages[0]["next_cursor"])["runs"]
        assert [run["run_id"] for run in second] == [run["run_id"] for run in runs[10:20]]
        assert pages[3]["next_cursor"] is None


def test_the_total_follows_the_filters(server):
    assert server.json("runs", sort="name", cause="waiting_for_quota", queue="llm", limit=1)["total"] == 3


@pytest.mark.parametrize(
    "query", [{"offset": 1}, {"sort": "size"}, {"sort": "name", "offset": -1}, {"sort": "name", "cursor": "x"}]
)
def test_a_bad_order_or_place_is_refused(server, query):
    assert server.get("runs", **query).json()["code"] == "invalid"


def test_the_summary_has_the_newest_examples_of_each_cause(server):
    summary = server.json("summary", examples=2)
    for cause in summary["causes"]:
        examples = [run["run_id"] for run in summary["examples"] if run["cause"] == cause]
        assert examples == [run["run_id"] for run in server.json("runs", cause=cause, limit=2)["runs"]]
    assert len(summary["examples"]) == sum(min(2, count) for count in summary["causes"].values())
    assert "examples" not in server.json("summary")


def test_gpu_runs_are_those_that_hold_a_nodes_gpus(server):
    for node in server.json("nodes", gpu_runs="true")["nodes"]:
        assert all(run["gpus"] > 0 for run in node["runs"])
        assert sum(run["gpus"] for run in node["runs"]) == node["gpu_used"]


def test_a_quiet_stream_sends_only_summaries(runlens, tmp_path):
    jobs = [scenes.job(f"job-{i}", spec={"suspend": True}) for i in range(450)]
    with runlens.serve("--from", scenes.stage(tmp_path, jobs)).stream("changes", quiet="true") as stream:
        event = next(line for line in stream if line.startswith(b"event: "))
        assert event == b"event: summary\n"
        assert json.loads(next(stream).removeprefix(b"data: "))["runs"]["waiting"] == 450
