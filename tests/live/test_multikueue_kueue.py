"""A real Kueue as the manager of two workers, with a server that watches all three."""

import os
from pathlib import Path

import pytest

from harness import Namespace, job, wait_until
from harness.bridge import Bridge, kubeconfig_of_all
from harness.kueue import real_kueue
from harness.real_multikueue import OUT_OF_MEMORY, QUEUED, TEAM, federation, play, record

pytestmark = pytest.mark.skipif(not real_kueue(), reason="needs KUEUE_BIN and KUEUE_MANIFESTS")

ON_EAST = ("train", "crash", "stuck", "notebook", "stray", "typo", "pair", "store")


def check_running(server):
    places = sorted((run["name"], run["cluster"]) for run in server.json("runs")["runs"])
    assert places == sorted([("api", "hub"), ("big", "hub"), *((name, "east") for name in ON_EAST)])
    reasons = {copy["cluster"]: copy["cause"] for copy in server.json("why", run_id="big")["copies"]}
    assert reasons == {"east": "waiting_for_quota", "west": "exceeds_max_quota"}
    assert server.json("why", run_id="stuck")["cause"] == "node_selector_unmatched"
    assert server.json("logs", run_id="notebook")["records"][0]["message"] == "serving"
    assert server.json("top", run_id="api")["totals"]["gpus"] == 2
    assert server.json("queues")["gpu_quota"]["reserved"] == 30


def check_kept(server, name):
    assert server.json("why", run_id=name)["cause"] == "gpu_out_of_memory"
    assert server.json("logs", run_id=name)["records"][0]["message"] == OUT_OF_MEMORY


def check_failed(server):
    check_kept(server, "crash")


def check_unreachable(server):
    why = server.json("why", run_id="train")
    assert (why["cause"], why["copies"][0]["lifecycle"]) == ("worker_unavailable", "active")


CHECKS = {"running": check_running, "failed": check_failed, "unreachable": check_unreachable, "lost": check_unreachable}


def check_race(server, manager, east):
    """Nothing holds Kueue back from deleting this one."""
    manager.apply(job("sudden", f"echo {OUT_OF_MEMORY}; exit 1", gpus=2, labels=QUEUED))
    manager.kubectl("wait", "--for=condition=Failed", "job/sudden", "--timeout=120s")
    wait_until(lambda: "sudden" not in east.kubectl("get", "jobs,pods"), "Kueue to delete it")
    wait_until(lambda: check_kept(server, "sudden") is None, "its cause", timeout=20)
    manager.kubectl("delete", "job/sudden")


@pytest.mark.usefixtures("start_lab")
def test_runs_are_followed_through_every_stage(runlens, tmp_path):
    with (
        federation(*real_kueue()) as clusters,
        Bridge(clusters.manager, clusters.east) as east,
        Bridge(clusters.manager, clusters.west) as west,
    ):
        config = kubeconfig_of_all(tmp_path / "config", TEAM, clusters.manager, {"east": east, "west": west})
        server = runlens.inside(clusters.manager).with_env(KUBECONFIG=config).serve("--all-contexts")
        check_race(server, Namespace(clusters.manager, TEAM), Namespace(clusters.east, TEAM))
        for stage in play(clusters):
            if folder := os.environ.get("MULTIKUEUE_RECORDING"):
                for name in ("manager", "east", "west"):
                    record(getattr(clusters, name), Path(folder) / stage / name)
            if check := CHECKS.get(stage):
                wait_until(lambda check=check: check(server) is None, stage, timeout=20)
