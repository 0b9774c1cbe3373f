"""A cold `why`, on a running run and on waiting ones."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bench.context import Bench, Cluster, expect
from bench.measure import in_pairs
from bench.report import Ratio

PAIRS = 11


def run(bench: Bench) -> Iterator[Ratio]:
    cluster = bench.filled()
    runs = cluster.runlens.json("runs", "-A")["runs"]
    yield running(cluster, next(r for r in runs if r["lifecycle"] == "active" and r["pod_counts"]["running"] == 8))
    queued = next(r for r in runs if r["lifecycle"] == "waiting" and r["queue"]["position"] == 1)
    yield waiting(cluster, queued, "queued")
    # The dearest answer: its promises are checked against every node's pods.
    with no_quota_left(cluster, queued, runs):
        yield waiting(cluster, queued, "waiting_for_quota")


def running(cluster: Cluster, one: Any) -> Ratio:
    expect("cause", cluster.runlens.json("why", one["run_id"])["cause"], None)
    space, name = one["namespace"], one["name"]
    pods = cluster.lab.kubectl("get", "pods", "-n", space, "-l", f"job-name={name}", "-o", "name").split()
    ours, theirs = in_pairs(
        PAIRS,
        lambda: cluster.runlens_cost("why", name, "-n", space).wall,
        lambda: cluster.cost("kubectl", "describe", "-n", space, f"job/{name}", *pods).wall,
    )
    return Ratio.of_pairs(f"why, running on {len(pods)} pods, wall", ours, theirs, "s", "kubectl describe", 1)


def waiting(cluster: Cluster, one: Any, cause: str) -> Ratio:
    why = cluster.runlens.json("why", one["run_id"])
    expect("verdict", (why["cause"], why["errors"]), (cause, []))
    ours, theirs = in_pairs(
        PAIRS,
        lambda: cluster.runlens_cost("why", one["name"], "-n", one["namespace"]).wall,
        lambda: cluster.runlens_cost("runs", "-A").wall,
    )
    return Ratio.of_pairs(f"why, {cause}, wall", ours, theirs, "s", "runlens runs -A", 1)


@contextmanager
def no_quota_left(cluster: Cluster, one: Any, runs: list[Any]) -> Iterator[None]:
    name = one["queue"]["cluster"]
    resources = cluster.lab.get(f"clusterqueue/{name}")["spec"]["resourceGroups"][0]["flavors"][0]["resources"]
    index = next(i for i, resource in enumerate(resources) if resource["name"] == "nvidia.com/gpu")

    def set_quota(quota: object) -> None:
        path = f"/spec/resourceGroups/0/flavors/0/resources/{index}/nominalQuota"
        patch = json.dumps([{"op": "replace", "path": path, "value": str(quota)}])
        cluster.lab.kubectl("patch", "clusterqueue", name, "--type=json", "-p", patch)

    set_quota(sum(r["gpus"]["held"] for r in runs if r["queue"]["cluster"] == name))
    try:
        yield
    finally:
        set_quota(resources[index]["nominalQuota"])
