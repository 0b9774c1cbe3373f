"""Reading a whole cluster from cold, and one run from a warm server."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from bench.context import LISTS, Bench, Cluster, expect, note
from bench.measure import in_pairs, median_cost, seconds
from bench.report import Ratio
from harness import request

PAIRS = 11
KUBECTL_PAIRS = 3
AGAINST_KUBECTL = (("wall", "wall", "s", None), ("CPU", "cpu", "s", 1 / 35), ("peak memory", "memory", "MiB", 1 / 28))
KUBECTL_KINDS = ("pods", "jobs", "workloads", "nodes")


def run(bench: Bench) -> Iterator[Ratio]:
    cluster = bench.filled()
    inventory = cluster.runlens.json("inventory", "-A")
    check_totals(cluster, inventory)
    yield from cold_read(cluster)
    yield warm_lookup(cluster, max(inventory["runs"], key=lambda run: len(run["pods"])))


def check_totals(cluster: Cluster, inventory: Any) -> None:
    runs, gpus = inventory["runs"], inventory["cluster"]["gpus"]
    lifecycles = Counter(run["lifecycle"] for run in runs)
    sizes = {"pods": sum(len(run["pods"]) for run in runs), "nodes": len(inventory["cluster"]["nodes"])}
    expect("errors", inventory["errors"], [])
    expect("totals", {**lifecycles, **sizes, "gpus": gpus["capacity"], "gpus_used": gpus["used"]}, cluster.totals)
    queued = [run["kind"] in ("Job", "PyTorchJob") for run in runs]
    expect("runs with a Workload", [len(run["workloads"]) == 1 for run in runs] == queued, True)
    rows = [line.split() for line in cluster.runlens("runs", "-A").stdout.splitlines() if line.startswith("team-")]
    expect("table rows", {name: sum(name in row[:4] for row in rows) for name in lifecycles}, dict(lifecycles))
    note(f"the totals are right: {cluster.totals}")


def kubectl_command(kinds: Sequence[str] = KUBECTL_KINDS) -> list[str]:
    return ["kubectl", "get", ",".join(kinds), "-A", "-o", "wide"]


def curl_command(cluster: Cluster, lists: Sequence[str] = LISTS) -> list[str]:
    """The least that any client can do: one connection, the server's cache, protobuf where it can, no decoding."""
    pki = cluster.lab.pki
    credentials = ["--cacert", f"{pki}/ca.crt", "--cert", f"{pki}/admin.crt", "--key", f"{pki}/admin.key"]
    accept = ["-H", "Accept: application/vnd.kubernetes.protobuf, application/json"]
    fetches = [["-o", os.devnull, f"https://127.0.0.1:6443/{path}?resourceVersion=0"] for path in lists]
    return ["curl", "-sS", "--fail", "--fail-early", *credentials, *accept, *(word for one in fetches for word in one)]


def cold_read(cluster: Cluster, lists: Sequence[str] = LISTS, kinds: Sequence[str] = KUBECTL_KINDS) -> Iterator[Ratio]:
    curl = curl_command(cluster, lists)
    cold, floor = in_pairs(PAIRS, lambda: cluster.runlens_cost("runs", "-A"), lambda: cluster.cost(*curl))
    yield Ratio.of_pairs("runs -A, wall", [c.wall for c in cold], [c.wall for c in floor], "s", "curl", 0.55)
    # The server collects its garbage in every second run, so the median is of either the fast runs or the slow ones.
    yield Ratio("runs -A, wall, all pairs", sum(c.wall for c in cold), sum(c.wall for c in floor), "s", "curl")

    # In pairs too: a busy machine can double the CPU time of the same work from one minute to the next.
    ours, kubectl = in_pairs(
        KUBECTL_PAIRS,
        lambda: median_cost([cluster.runlens_cost("runs", "-A") for _ in range(3)]),
        lambda: cluster.cost(*kubectl_command(kinds)),
    )
    for what, part, unit, at_most in AGAINST_KUBECTL:
        small, large = ([getattr(cost, part) for cost in costs] for costs in (ours, kubectl))
        yield Ratio.of_pairs(f"runs -A, {what}", small, large, unit, "kubectl", at_most)


def warm_lookup(cluster: Cluster, run: Any) -> Ratio:
    get_pods = ("kubectl", "get", "pods", "-n", run["namespace"], "-l", f"batch.kubernetes.io/job-name={run['name']}")
    server = cluster.runlens.serve()
    served = server.json("run", run_id=run["run_id"])
    names = sorted(pod["name"] for pod in served.get("run", served)["pods"])
    expect(
        "pods", names, sorted(name.removeprefix("pod/") for name in cluster.lab.run(*get_pods, "-o", "name").split())
    )

    url = server.address("run", run_id=run["run_id"])
    with cluster.lab.network():
        ours, theirs = in_pairs(
            PAIRS,
            lambda: 1000 * seconds(lambda: expect("status", request(url).status, 200)),
            lambda: 1000 * cluster.cost(*get_pods).wall,
        )
    return Ratio.of_pairs(f"run?run_id= of {len(names)} pods", ours, theirs, "ms", "kubectl", 1 / 100)
