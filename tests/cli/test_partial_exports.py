"""A file that may lack pods or nodes never passes for the whole cluster."""

import json

import pytest

from harness.scenes import exited, failed, job, machine, pod, template, unschedulable, with_status

NODES = [machine("gpu-1"), machine("gpu-2")]
MINE = pod("mine", spec=template(7))
THEIRS = pod("theirs", on="gpu-2", spec=template(6), namespace="audio")
BASIS = "only pods of namespace team"


@pytest.fixture
def export(tmp_path):
    def lists_in_one_file(*lists):
        path = tmp_path / "export.json"
        path.write_text("\n".join(json.dumps({"apiVersion": "v1", "kind": "List", "items": one}) for one in lists))
        return path

    return lists_in_one_file


@pytest.mark.parametrize("command", ["runs", "inventory", "nodes", "nodes gpu-2"])
def test_each_answer_says_what_free_gpus_rest_on(runlens, export, command):
    path = export([*NODES, MINE])
    assert "This counts only the pods of namespace team." in runlens(*command.split(), "--from", path).stdout
    assert BASIS in runlens(*command.split(), "--from", path, "-o", "csv").stderr
    reply = runlens.json(*command.split(), "--from", path)
    assert reply.get("cluster", reply)["gpus"]["counted_namespaces"] == ["team"]
    assert BASIS in reply["errors"][0]


def test_a_server_says_it_too_and_exports_no_free_gpus(runlens, export):
    server = runlens.serve("--from", export([*NODES, MINE]))
    assert BASIS in server.json("summary")["errors"][0]
    metrics = server.get("/metrics").text
    assert "runlens_gpu_capacity{" in metrics
    assert 'state="free"' not in metrics


def test_a_verdict_on_a_waiting_run_says_it(runlens, export):
    path = export([*NODES, MINE, unschedulable("big", template(4), "2 Insufficient nvidia.com/gpu.")])
    assert BASIS in runlens("why", "big", "--from", path).stderr
    assert BASIS not in runlens("why", "mine", "--from", path).stderr


def test_a_drain_is_not_called_harmless(runlens, export):
    assert "would disturb no run" not in runlens("nodes", "gpu-2", "--from", export([*NODES, MINE])).stdout


@pytest.mark.parametrize(
    ("lists", "free", "counted"),
    [
        ([[*NODES, MINE, THEIRS]], 3, None),
        ([NODES, [MINE, THEIRS]], 3, None),
        ([[*NODES, MINE, job("idle", namespace="audio")]], 9, None),
        ([NODES, [MINE], [THEIRS]], 3, ["audio", "team"]),
        ([NODES, [MINE], [job("one"), job("two", namespace="audio")]], 9, ["team"]),
        ([[*NODES, job("idle", spec={"suspend": True})]], 16, []),
    ],
)
def test_only_a_list_of_several_namespaces_is_whole(runlens, export, tmp_path, lists, free, counted):
    path = export(*lists)
    runlens("snapshot", tmp_path / "saved", "--from", path, "--no-logs")
    for source in (path, tmp_path / "saved"):
        reply = runlens.json("nodes", "--from", source)
        assert (reply["gpus"]["free"], reply["gpus"].get("counted_namespaces")) == (free, counted)
        assert bool(reply["errors"]) == (counted is not None)


@pytest.mark.parametrize(
    ("lists", "name", "lifecycle", "cause"),
    [
        ([[NODES[0], MINE, THEIRS]], "theirs", "active", None),
        (
            [[NODES[0]], [MINE, with_status(THEIRS, conditions=[{"type": "Ready", "status": "False"}])]],
            "theirs",
            "active",
            None,
        ),
        ([[NODES[0]], failed(exited(143), on="gpu-2")], "run", "failed", "application_error"),
    ],
)
def test_a_node_that_is_left_out_is_not_lost(runlens, export, tmp_path, lists, name, lifecycle, cause):
    path = export(*lists)
    runlens("snapshot", tmp_path / "saved", "--from", path, "--no-logs")
    for source in (path, tmp_path / "saved"):
        why = runlens.json("why", name, "--from", source)
        assert (why["lifecycle"], why["cause"]) == (lifecycle, cause)
        assert "lacks some of the nodes" in why["errors"][0]
        runlens("check", "--ready", "--from", source)
