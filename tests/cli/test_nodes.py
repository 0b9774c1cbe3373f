"""`runlens nodes` and its route, on saved clusters."""

import csv

import pytest

from harness import job, pod
from harness.builders import node
from harness.recordings import record


def owned(name, kind=None, on="a", gpus=0, exited=None, owner=None, **spec):
    member = pod(name, gpus=gpus, labels={"app": owner or name}, nodeName=on, **spec)
    member["metadata"]["namespace"] = "team"
    if kind:
        group = "batch/v1" if kind == "Job" else "apps/v1"
        reference = {"apiVersion": group, "kind": kind, "name": owner or name, "uid": f"uid-{owner or name}"}
        member["metadata"]["ownerReferences"] = [reference | {"controller": True}]
    state = {"terminated": {"exitCode": 135, "finishedAt": exited}} if exited else {"running": {}}
    status = {"phase": "Failed" if exited else "Running", "containerStatuses": [{"name": "main", "state": state}]}
    return member | {"status": status | {"conditions": [{"type": "Ready", "status": str(not exited)}]}}


def job_with_pod(name, **spec):
    owner = job(name, **spec)
    owner["metadata"] |= {"namespace": "team", "uid": f"uid-{name}"}
    return [owner, owned(name, "Job")]


def budget(name, allowed, app=None):
    return {
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": name, "namespace": "team"},
        "spec": {"selector": {"matchLabels": {"app": app or name}}},
        "status": {"disruptionsAllowed": allowed},
    }


@pytest.fixture
def drain(runlens, tmp_path):
    def forecast(*objects):
        record(tmp_path, [node("a", {"pool": "x"}, gpus=8), node("b", gpus=4), *objects])
        return runlens.json("nodes", "a", "--from", tmp_path)["nodes"][0]["drain"]

    return forecast


def test_a_drain_gives_each_run_its_outcome(drain):
    ignore = {"rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}]}
    forecast = drain(
        owned("bare"),
        owned("agent", "DaemonSet"),
        owned("urgent", "StatefulSet", gpus=3, priority=9),
        owned("outbid", "StatefulSet", gpus=4),
        owned("picky", "StatefulSet", nodeSelector={"pool": "x"}),
        *job_with_pod("fragile"),
        *job_with_pod("patient", backoffLimit=1),
        *job_with_pod("tolerant", podFailurePolicy=ignore),
        *job_with_pod("by-index", backoffLimit=999, backoffLimitPerIndex=0),
    )
    assert {run["name"]: run["outcome"] for run in forecast["runs"]} == {
        "bare": "lose",
        "agent": "stay",
        "urgent": "move",
        "outbid": "strand",
        "picky": "strand",
        "fragile": "fail",
        "patient": "move",
        "tolerant": "move",
        "by-index": "fail",
    }
    assert forecast["blocked"] is None, "the file says nothing about budgets"


@pytest.mark.parametrize(
    ("budgets", "gpus", "blocked_by", "slowed_by"),
    [
        ([budget("web", 0)], 0, ["team/web"], []),
        ([budget("web", 2)], 0, [], []),
        ([budget("web", 1)], 0, [], ["team/web"]),
        ([budget("web", 1)], 5, ["team/web"], []),
        ([budget("other", 0)], 0, [], []),
        ([budget("web", 2), budget("twin", 2, "web")], 0, ["team/twin", "team/web"], []),
    ],
)
def test_budgets_block_or_slow_a_drain(drain, budgets, gpus, blocked_by, slowed_by):
    forecast = drain(*(owned(f"web-{i}", "StatefulSet", gpus=gpus, owner="web") for i in range(2)), *budgets)
    [run] = forecast["runs"]
    assert (forecast["blocked"], run["blocked_by"], run["slowed_by"]) == (bool(blocked_by), blocked_by, slowed_by)


def test_two_runs_of_one_name_are_two_tenants(runlens, tmp_path):
    left_behind = owned("train-old", "Job", gpus=4, owner="train")
    left_behind["metadata"]["ownerReferences"][0]["uid"] = "uid-old"
    record(tmp_path, [node("a", gpus=8), left_behind, *job_with_pod("train")])
    [row] = runlens.json("nodes", "a", "--from", tmp_path)["nodes"]
    assert [(run["uid"], run["pods"], run["gpus"]) for run in row["runs"]] == [("uid-old", 1, 4), ("uid-train", 1, 0)]
    assert {run["uid"]: run["outcome"] for run in row["drain"]["runs"]} == {"uid-old": "unknown", "uid-train": "fail"}


@pytest.fixture
def troubled(tmp_path):
    short = node("short", {"aiinfra/gpu-healthcheck-result": "fail"}, gpus=8, conditions={"KernelReady": "False"})
    short["status"]["allocatable"]["nvidia.com/gpu"] = "7"
    xid = node("xid", unschedulable=True)
    xid["status"]["conditions"].append({"type": "SysLogsXIDError", "status": "True", "message": "Xid 79"})
    early, late = "2026-01-05T10:00:00Z", "2026-01-05T10:00:09Z"
    failures = [
        owned(f"{run}-{on}", "Job", on=on, exited=at, owner=run)
        for run in ("one", "two", "three")
        for on, at in (("cursed", early), ("a", late))
    ]
    nodes = [node("a", conditions={"DiskPressure": "False"}), node("cursed"), short, xid]
    return record(tmp_path, [*nodes, *failures, owned("tenant", on="short", gpus=2)])


def test_problems_are_named_and_a_bystander_has_none(runlens, troubled):
    nodes = {row["name"]: row for row in runlens.json("nodes", "--from", troubled)["nodes"]}
    assert {name: row["problems"] for name, row in nodes.items()} == {
        "a": [],
        "cursed": ["3 runs failed here"],
        "short": ["KernelReady=False", "1 GPU missing", "aiinfra/gpu-healthcheck-result=fail"],
        "xid": ["SysLogsXIDError: Xid 79 (fallen off the bus)"],
    }
    short = nodes["short"]
    assert (short["gpu_used"], short["gpu_free"], short["gpu_missing"]) == (2, 5, 1)
    assert [run["run_id"] for run in short["runs"]] == ["team/pod/tenant"]


def test_each_format_shows_the_nodes(runlens, troubled):
    def show(*args, code=0):
        return runlens("nodes", "--from", troubled, *args, code=code)

    assert [line.split()[0] for line in show().stdout.splitlines()] == ["NAME", "cursed", "short", "xid", "a", "4"]
    assert show("--problems", "-o", "name").stdout.split() == ["cursed", "short", "xid"]
    assert [row["gpu_free"] for row in csv.DictReader(show("-o", "csv").stdout.splitlines())] == ["0", "0", "5", "0"]
    assert "lose it" in show("short").stdout
    assert "did you mean short?" in show("shrot", code=2).stderr


def test_the_route_pages(runlens, troubled):
    server = runlens.serve("--from", troubled)
    first = server.json("nodes", limit=3)
    second = server.json("nodes", limit=3, cursor=first["next_cursor"])
    assert first["nodes"] + second["nodes"] == runlens.json("nodes", "--from", troubled)["nodes"]
    assert second["next_cursor"] is None
    assert (server.get("nodes", name="nope").status, server.get("nodes", cursor="nope").status) == (404, 400)


def test_without_pods_no_gpu_passes_for_free(runlens, tmp_path):
    reply = runlens.json("nodes", "--from", record(tmp_path, [node("a", gpus=8)]))
    assert reply["nodes"][0]["gpu_free"] is None
    assert reply["errors"]
