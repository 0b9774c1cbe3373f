"""The dashboard's first useful paint on a very large cluster, beside the demo's."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path

from bench.context import Bench, expect, note
from bench.measure import in_pairs
from bench.report import Ratio
from harness import scenes
from harness.browser import Browser, chromium
from harness.builders import Json

PAIRS = 11
PODS, NODES, QUEUES, GPUS_PER_NODE = 150_000, 5_000, 20, 8
JOB_SIZES = (1, 1, 2, 4, 8, 8, 32)
# The overview marks its heading, which is drawn together with the counts and the runs that need attention.
PAINTED = """return new Promise((resolve) => new PerformanceObserver((list) => resolve(list.getEntries()[0].renderTime))
  .observe({type: "element", buffered: true}))"""


def started_job(name: str, queue: str, nodes: list[str], gpus: int, fails: bool) -> list[Json]:
    spec = scenes.template(gpus)
    owner, workload, _ = scenes.admitted(name, queue, gpus * len(nodes))
    owner["spec"].update(parallelism=len(nodes), completions=len(nodes), template=spec)
    workload["spec"]["podSets"][0].update(count=len(nodes), template=spec)
    workload["status"]["admission"]["podSetAssignments"][0]["count"] = len(nodes)
    if fails:
        owner["status"] = scenes.ending("Failed", "BackoffLimitExceeded")
        workload["status"]["conditions"].append(scenes.condition("Finished"))
    state = scenes.exited(1) if fails else scenes.running()
    pods = [
        scenes.pod(f"{name}-{rank}", state, node, spec, owner=owner, labels={scenes.INDEX: str(rank)})
        for rank, node in enumerate(nodes)
    ]
    return [owner, workload, *pods]


def large_cluster(totals: dict[str, int]) -> Iterator[Json]:
    """The shape that tests/lab/fill makes, where a third of the runs wait for quota. One in 50 of the rest failed."""
    names = [f"gpu-{number}" for number in range(NODES)]
    yield from (scenes.machine(name, GPUS_PER_NODE) for name in names)
    yield scenes.kueue("ResourceFlavor", "h100", {})
    gpu_slots, any_slot = [name for name in names for _ in range(GPUS_PER_NODE)], itertools.cycle(names)
    used = [0] * QUEUES
    pods = 0
    for number, full_size in enumerate(itertools.cycle(JOB_SIZES)):
        if (size := min(full_size, PODS - pods)) == 0:
            break
        name, queue = f"train-{number}", f"team-{number % QUEUES}"
        if number % 3 == 2:
            totals["waiting"] += 1
            yield from scenes.queued(name, queue, 1, size)
            continue
        fails = number % 50 == 0
        gpus = int(number % 11 < 2 and not fails and size <= len(gpu_slots))
        totals["failed"] += fails
        used[number % QUEUES] += gpus * size
        pods += size
        yield from started_job(
            name, queue, [gpu_slots.pop() if gpus else next(any_slot) for _ in range(size)], gpus, fails
        )
    for number, quota in enumerate(used):
        yield from scenes.queue(f"team-{number}", quota)


def write_large_cluster(path: Path) -> dict[str, int]:
    totals = {"failed": 0, "waiting": 0}
    with path.open("w") as file:
        file.write('{"apiVersion": "v1", "kind": "List", "items": [')
        for number, item in enumerate(large_cluster(totals)):
            file.write(("," if number else "") + json.dumps(item))
        file.write("]}")
    return totals


def first_paint(browser: Browser, url: str, heading: str) -> float:
    """Milliseconds from the start of the navigation, with nothing in the browser's cache."""
    browser.devtools("Network.clearBrowserCache")
    browser.open(url)
    painted = float(browser.run(PAINTED))
    expect("heading", browser.texts("h1"), [heading])
    expect("runs that need attention", len(browser.texts(".cause")) > 1, True)
    # So that what this visit asks of its server does not slow the next one down.
    browser.see("Recorded", "header")
    browser.settle()
    return painted


def run(bench: Bench) -> Iterator[Ratio]:
    note(f"writing a cluster of {PODS:,} pods")
    path = bench.runlens.home / "large.json"
    totals = write_large_cluster(path)
    large, demo = bench.runlens.serve("--from", path), bench.runlens.serve("--demo")
    expect("nodes", large.json("summary")["nodes"]["total"], NODES)
    heading = f"{totals['failed']:,} runs have failed, and {totals['waiting']:,} are waiting"
    with chromium(bench.runlens.home) as browser:
        ours, theirs = in_pairs(
            PAIRS,
            lambda: first_paint(browser, large.url, heading),
            lambda: first_paint(browser, demo.url, "7 runs have failed, and 12 are waiting"),
        )
    yield Ratio.of_pairs(f"first useful paint, {PODS:,} pods", ours, theirs, "ms", "the demo", 2)
