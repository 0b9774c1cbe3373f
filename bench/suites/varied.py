"""Reading a cluster whose pods differ as real ones do, against the ratios on the cluster of copies."""

from collections.abc import Iterator
from dataclasses import replace

from bench.context import LISTS, Bench, expect
from bench.report import Ratio
from bench.suites.inventory import KUBECTL_KINDS, check_totals, cold_read

MORE_LISTS = (
    *(f"apis/apps/v1/{plural}" for plural in ("deployments", "replicasets", "statefulsets")),
    "apis/kubeflow.org/v1/pytorchjobs",
)
MORE_KINDS = ("deployments", "statefulsets", "pytorchjobs")
AT_MOST_WORSE = 1.5


def run(bench: Bench) -> Iterator[Ratio]:
    cluster = bench.filled(is_varied=True)
    inventory = cluster.runlens.json("inventory", "-A")
    check_totals(cluster, inventory)
    expect(
        "kinds", {run["kind"] for run in inventory["runs"]}, {"Job", "PyTorchJob", "Deployment", "StatefulSet", "Pod"}
    )
    of_copies = list(cold_read(bench.filled()))
    for usual, ratio in zip(of_copies, cold_read(cluster, LISTS + MORE_LISTS, KUBECTL_KINDS + MORE_KINDS), strict=True):
        yield replace(ratio, at_most=usual.value * AT_MOST_WORSE if usual.at_most else None)
