"""A page of `runningworkloads`: as its queue grows, and beside Kueue's `pendingworkloads`."""

import json
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from bench.client import Client
from bench.context import Bench, expect, note
from bench.measure import in_pairs
from bench.report import Ratio
from harness import Lab, wait_until
from harness.certificates import Pair, trusting
from harness.kueue import (
    VISIBILITY,
    admission,
    cluster_queue,
    kueue_object,
    local_queue,
    real_kueue,
    running_path,
    serve_behind_aggregator,
    start_kueue,
    workload,
)

PAIRS = 201
SMALL, LARGE = 1_000, 10_000
BESIDE_KUEUE = 1_000
WORKLOADS = "/apis/kueue.x-k8s.io/v1beta2/namespaces/default/workloads"


def run(bench: Bench) -> Iterator[Ratio]:
    small, large = (serve_queue(bench, size) for size in (SMALL, LARGE))
    with closing(small), closing(large):
        for limit in (10, 1000):
            yield growth(small, large, limit)
    if kueue := real_kueue():
        yield from beside_kueue(bench, *kueue)
    else:
        note("set KUEUE_BIN and KUEUE_MANIFESTS to compare with Kueue")


def serve_queue(bench: Bench, size: int) -> Client:
    items = [cluster_queue("q", size), local_queue("a/main", "q")]
    for number in range(size):
        at = f"2026-01-05T10:{number % 60:02}:{number % 59:02}Z"
        items.append(workload(f"a/w{number:05}", "main", status=admission("q", at=at)))
    path = Path(bench.runlens.home, f"queue-{size}.json")
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    client = Client(bench.runlens.serve("--from", path).url)
    expect("running workloads", client.count(f"{running_path('q')}?limit=100000"), size)
    return client


def growth(small: Client, large: Client, limit: int) -> Ratio:
    """The last page, which a list that is walked would pay most for."""
    of_small, of_large = (f"{running_path('q')}?limit={limit}&offset={size - limit}" for size in (SMALL, LARGE))
    expect("page sizes", (small.count(of_small), large.count(of_large)), (limit, limit))
    ours, theirs = in_pairs(PAIRS, lambda: large.milliseconds(of_large), lambda: small.milliseconds(of_small))
    return Ratio.of_pairs(f"page of {limit} from {LARGE:,}", ours, theirs, "ms", f"from {SMALL:,}", 1.5)


def beside_kueue(bench: Bench, binary: str, manifests: str) -> Iterator[Ratio]:
    """Both through the same API server, from one queue where as many run as wait."""
    with Lab.started(nodes=0) as lab:
        start_kueue(lab, binary, manifests)
        serve_behind_aggregator(bench.runlens, lab, bench.runlens.home)
        flavor = kueue_object("ResourceFlavor", "gpu", {})
        lab.apply(flavor, cluster_queue("q", BESIDE_KUEUE), local_queue("default/main", "q"))
        admin = trusting(Pair.at(lab.pki / "ca"), Pair.at(lab.pki / "admin"))
        with lab.network(), closing(Client("https://127.0.0.1:6443", admin)) as api:
            note(f"waiting for Kueue to admit {BESIDE_KUEUE:,} of {2 * BESIDE_KUEUE:,} workloads")
            for number in range(2 * BESIDE_KUEUE):
                api.send(WORKLOADS, "POST", workload(f"default/w{number:05}", "main"))
            paths = (running_path("q"), f"{VISIBILITY}/v1beta2/clusterqueues/q/pendingworkloads")
            wait_until(
                lambda: all(api.count(f"{path}?limit=100000") == BESIDE_KUEUE for path in paths),
                "admissions",
                timeout=900,
                interval=2,
            )
            for limit in (10, 1000):
                yield side_by_side(api, paths, limit)


def side_by_side(api: Client, paths: tuple[str, str], limit: int) -> Ratio:
    running, pending = (f"{path}?limit={limit}" for path in paths)
    ours, theirs = in_pairs(PAIRS, lambda: api.milliseconds(running), lambda: api.milliseconds(pending))
    return Ratio.of_pairs(f"page of {limit}, through the aggregator", ours, theirs, "ms", "Kueue")
