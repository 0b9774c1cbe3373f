"""Kubernetes' size limit: a cluster of ten times `--pods`, against its peers and against one of `--pods`."""

import os
import select
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from bench.client import Client
from bench.context import Bench, Cluster, expect, note
from bench.measure import Cost, in_pairs, median_cost
from bench.report import Ratio
from bench.served import INSPECT, Served
from bench.suites.inventory import check_totals, curl_command, kubectl_command
from bench.suites.why import no_quota_left
from harness import wait_until
from harness.builders import KUEUE

ONLY_BY_NAME = True
PAIRS = 5
REQUESTS = 2000
SLOW_REQUESTS = 300
CHANGES = 60
IN_FULL_QUEUE = {"lifecycle": "waiting", "namespace": "team-0"}
SMALLER = "a tenth of the pods"


def run(bench: Bench) -> Iterator[Ratio]:
    large, small = bench.filled(10 * bench.pods), bench.filled()
    check_totals(large, large.runlens.json("inventory", "-A"))
    yield from served(bench, large, small)
    bench.runlens.close()
    note("reading from cold")
    ours: list[Cost] = []
    yield from cold_read(large, small, ours)
    note("running kubectl")
    typical, kubectl = median_cost(ours), large.cost(*kubectl_command())
    yield Ratio("runs -A, CPU", typical.cpu, kubectl.cpu, "s", "kubectl", 1 / 30)
    yield Ratio("runs -A, peak memory", typical.memory, kubectl.memory, "MiB", "kubectl", 1 / 35)


def cold_read(large: Cluster, small: Cluster, ours: list[Cost]) -> Iterator[Ratio]:
    def both() -> tuple[Cost, Cost]:
        return large.runlens_cost("runs", "-A"), median_cost([small.runlens_cost("runs", "-A") for _ in range(3)])

    pairs, curl = in_pairs(PAIRS, both, lambda: large.cost(*curl_command(large)))
    ours.extend(cost for cost, _ in pairs)
    yield Ratio.of_pairs("runs -A, wall", [c.wall for c in ours], [c.wall for c in curl], "s", "curl", 0.75)
    for what, part, unit in (("CPU", "cpu", "s"), ("peak memory", "memory", "MiB")):
        more, fewer = ([getattr(pair[side], part) for pair in pairs] for side in (0, 1))
        yield Ratio.of_pairs(f"runs -A, {what}", more, fewer, unit, SMALLER, 12)


def served(bench: Bench, large: Cluster, small: Cluster) -> Iterator[Ratio]:
    note("starting two servers")
    more, fewer = (Served.start(c, bench.runlens.home / f"scale-{c.totals['pods']}") for c in (large, small))
    yield Ratio("serve, CPU until quiet", more.cpu_at_start, fewer.cpu_at_start, "s", SMALLER, 12)
    yield Ratio("serve, memory", more.megabytes(), fewer.megabytes(), "MB", SMALLER, 12)
    note("asking them")
    yield from latencies(more, fewer)
    yield from delay_of_a_change(more)
    yield Ratio("serve, peak memory after all that", more.megabytes(peak=True), 250, "MB", "250 MB", 1)


def latencies(more: Served, fewer: Served) -> Iterator[Ratio]:
    def compare(what: str, paths_of: Callable[[Served], list[str]], at_most: float | None = 1.5) -> Ratio:
        paths = [paths_of(one) for one in (more, fewer)]
        with connect(more) as large, connect(fewer) as small:
            times = in_pairs(
                len(paths[0]) - 1,
                lambda: large.milliseconds(paths[0].pop()),
                lambda: small.milliseconds(paths[1].pop()),
            )
        ours, theirs = (statistics.quantiles(side, n=100)[-1] for side in times)
        return Ratio(f"p99 of {what}", ours, theirs, "ms", SMALLER, at_most)

    yield compare("run", lambda one: one.about_runs("run", REQUESTS))
    yield compare("a page of runs", lambda one: one.pages(REQUESTS))
    yield compare("why, queued", lambda one: one.about_runs("why", REQUESTS, lifecycle="waiting"))
    yield compare("why, running", lambda one: one.about_runs("why", SLOW_REQUESTS, lifecycle="active"))
    with full_queue(more), full_queue(fewer):
        yield compare("why, waiting for quota", lambda one: one.about_runs("why", REQUESTS, **IN_FULL_QUEUE))
        yield after_each_change(more, fewer)
    yield compare("summary", lambda _: [f"{INSPECT}/summary"] * SLOW_REQUESTS, at_most=None)


def after_each_change(more: Served, fewer: Served) -> Ratio:
    """The dearest case: a server keeps a cohort's simulation only until one of its queues or Workloads changes."""

    def p99_of(one: Served) -> float:
        queue = f"/apis/{KUEUE}/v1beta2/clusterqueues/{IN_FULL_QUEUE['namespace']}"
        times = []
        with connect(one) as asker, closing(Client.of_api_server(one.cluster.lab)) as api:
            for number, path in enumerate(one.about_runs("why", SLOW_REQUESTS, **IN_FULL_QUEUE)):
                api.send(queue, "PATCH", {"metadata": {"labels": {"change": str(number)}}})
                time.sleep(0.05)
                times.append(asker.milliseconds(path))
        return statistics.quantiles(times, n=100)[-1]

    return Ratio("p99 of the same, each after a change to its queue", p99_of(more), p99_of(fewer), "ms", SMALLER)


def connect(one: Served) -> closing[Client]:
    with one.cluster.lab.network():
        return closing(Client(one.server.url))


@contextmanager
def full_queue(one: Served) -> Iterator[None]:
    waiter = next(run for run in one.runs if IN_FULL_QUEUE.items() <= run.items())
    with no_quota_left(one.cluster, waiter, one.runs):
        wait_until(lambda: "waiting_for_quota" in one.server.get("why", run_id=waiter["run_id"]).text)
        yield


def delay_of_a_change(one: Served) -> Iterator[Ratio]:
    """From sending a pod's new restart count until each side prints it. Both watch the same change."""
    lab, owner = one.cluster.lab, next(run for run in one.runs if run["pod_counts"]["running"] == 32)
    space, name = owner["namespace"], one.server.json("run", run_id=owner["run_id"])["pods"][0]["name"]
    status = lab.get("pod", name, "-n", space)["status"]["containerStatuses"][0]
    path = f"/api/v1/namespaces/{space}/pods/{name}/status"
    watch = ["kubectl", "get", "pod", name, "-n", space, "-w", "--no-headers"]
    with lab.network():
        kubectl = subprocess.Popen(watch, env=lab.environment(), stdout=subprocess.PIPE)
    assert kubectl.stdout
    delays: list[list[float]] = []
    with kubectl, one.open_changes() as stream, closing(Client.of_api_server(lab)) as api:
        sides = stream.fileno(), kubectl.stdout.fileno()
        try:
            await_bytes(dict(zip(sides, (b"event: summary", b"Running"), strict=True)))
            for restarts in range(1, CHANGES + 1):
                time.sleep(0.2)
                sent_at = time.perf_counter()
                api.begin(path, "PATCH", {"status": {"containerStatuses": [status | {"restartCount": restarts}]}})
                marks = f'"restarts":{restarts}}}'.encode(), f" {restarts} ".encode()
                seen_at = await_bytes(dict(zip(sides, marks, strict=True)))
                api.finish(path)
                delays.append([1000 * (seen_at[side] - sent_at) for side in sides])
            expect("restarts", one.server.json("run", run_id=owner["run_id"])["pod_counts"]["restarts"], CHANGES)
        finally:
            kubectl.terminate()
            lab.set_status(f"pod/{name}", "-n", space, status={"containerStatuses": [status]})
    ours, theirs = zip(*delays, strict=True)
    yield Ratio.of_pairs("delay of a change", ours, theirs, "ms", "kubectl get -w", 2)
    yield Ratio("delay of a change, slowest", max(ours), max(theirs), "ms", "kubectl get -w")


def await_bytes(marks: dict[int, bytes]) -> dict[int, float]:
    """Reads each descriptor until its mark comes, and gives the times at which they did."""
    seen_at: dict[int, float] = {}
    tails = dict.fromkeys(marks, b"")
    while tails:
        ready, _, _ = select.select(list(tails), [], [], 120)
        now = time.perf_counter()
        expect(f"news within two minutes, of {marks}", bool(ready), True)
        for descriptor in ready:
            piece = os.read(descriptor, 1 << 20)
            expect("an open stream", bool(piece), True)
            tails[descriptor] = tails[descriptor][-100:] + piece
            if marks[descriptor] in tails[descriptor]:
                seen_at[descriptor] = now
                del tails[descriptor]
    return seen_at
