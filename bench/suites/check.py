"""Waiting for the last of 5,000 nodes to get its label."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from bench.context import Bench, Cluster, expect, note
from bench.measure import Cost, in_pairs, measure
from bench.report import Ratio
from harness import Lab, wait_until
from harness.lab import SCRIPTS
from harness.paths import BINARY

NODES = 5_000
PAIRS = 3
LABEL = "aiinfra/nccl-healthcheck-result"


def run(bench: Bench) -> Iterator[Ratio]:
    with Lab.started(nodes=0) as lab:
        note(f"filling a lab with {NODES:,} nodes")
        totals = json.loads(lab.control("enter", SCRIPTS / "fill", "0", str(NODES)))
        cluster = Cluster(lab, totals, bench.runlens.inside(lab))
        delays: list[float] = []
        ours, theirs = in_pairs(
            PAIRS,
            lambda: await_last_label(cluster, delays),
            lambda: cluster.cost("kubectl", "get", "nodes", "-o", "json"),
        )
    yield Ratio("last label to exit, slowest", max(delays), 1, "s", "one second", 1)
    yield Ratio.of_pairs("check, CPU", [c.cpu for c in ours], [c.cpu for c in theirs], "s", "kubectl", 1 / 5)
    memories = [c.memory for c in ours], [c.memory for c in theirs]
    yield Ratio.of_pairs("check, peak memory", *memories, "MiB", "kubectl", 1 / 5)


def await_last_label(cluster: Cluster, delays: list[float]) -> Cost:
    """The delay runs from just before the label is sent, so it holds the API server's write too."""
    lab, output = cluster.lab, cluster.lab.folder / "check.out"
    lab.kubectl("label", "node", "gpu-7", f"{LABEL}=running", "--overwrite")
    output.write_text("")
    pki = lab.pki
    credentials = ["--cacert", f"{pki}/ca.crt", "--cert", f"{pki}/admin.crt", "--key", f"{pki}/admin.key"]
    patch = ["-X", "PATCH", "-H", "Content-Type: application/merge-patch+json"]
    body = json.dumps({"metadata": {"labels": {LABEL: "pass"}}})

    def check() -> tuple[Cost, float]:
        command = [str(BINARY), "check", "--check", f"{LABEL}=pass", "--timeout", "2m"]
        with lab.network():
            return measure(command, cluster.runlens.environment(), output), time.perf_counter()

    with ThreadPoolExecutor(1) as pool:
        checking = pool.submit(check)
        wait_until(lambda: f"for 1 of {NODES} nodes" in output.read_text(), "the first table")
        sent = time.perf_counter()
        lab.run("curl", "-sS", "--fail", *credentials, *patch, "-d", body, "https://127.0.0.1:6443/api/v1/nodes/gpu-7")
        cost, ended = checking.result()
    expect("verdict", output.read_text().endswith(f"{NODES} of {NODES} nodes passed.\n"), True)
    delays.append(ended - sent)
    return cost
