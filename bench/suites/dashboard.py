"""The dashboard's first useful paint on a very large cluster, beside the demo's; and the log pane's longest task."""

import itertools
import json
import random
from collections.abc import Iterator
from pathlib import Path

from bench.context import Bench, expect, note
from bench.measure import in_pairs
from bench.report import Ratio
from harness import Lab, job, log_pane, scenes, wait_until
from harness.browser import Browser, Chromium, chromium
from harness.builders import Json

PAIRS = 11
PODS, NODES, QUEUES, GPUS_PER_NODE = 150_000, 5_000, 20, 8
JOB_SIZES = (1, 1, 2, 4, 8, 8, 32)
# The overview marks its heading, which is drawn together with the counts and the runs that need attention.
PAINTED = """return new Promise((resolve) => new PerformanceObserver((list) => resolve(list.getEntries()[0].renderTime))
  .observe({type: "element", buffered: true}))"""
LONGEST_TASK_MS = 100
LONG_LINES, LONG_LINE_NUMBERS = 600, 14_300  # Of 100 kB.
# At 1,000 lines a second, and more than the pane holds, so that it has to drop some.
FOLLOWED_LINES = 70_000
# A browser reports only tasks of 50 ms or more.
WATCH_TASKS = """window.longestTask = 50;
new PerformanceObserver((list) => (longestTask = Math.max(longestTask, ...list.getEntries().map((e) => e.duration))))
  .observe({type: "longtask", buffered: true})"""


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


def first_paint(browser: Chromium, url: str, heading: str) -> float:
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


def longest_task(what: str, browser: Browser) -> Ratio:
    return Ratio(f"longest task, {what}", float(browser.run("return longestTask")), LONGEST_TASK_MS, "ms", "a stall", 1)


def searching_long_lines(bench: Bench) -> Ratio:
    dice = random.Random(1)
    lines = [" ".join(f"{dice.random():.4f}" for _ in range(LONG_LINE_NUMBERS)) for _ in range(LONG_LINES)]
    log = b"".join(scenes.printed(line, at=900 - number) for number, line in enumerate(lines))
    server = bench.runlens.serve(
        "--from", scenes.stage(bench.runlens.home / "long", [scenes.pod("long")], {"long": log})
    )
    with chromium(bench.runlens.home / "long") as browser:
        browser.open(f"{server.url}/#/run?id=long")
        browser.run(WATCH_TASKS)
        log_pane.load_all(browser)
        search = "0.5273"
        # Each key's search is drawn before the next, as for a slow typist.
        for typed, key in enumerate(search, 1):
            browser.type("Search the logs", key)
            browser.see(search[:typed], ".line mark")
        log_pane.load_all(browser)
        found = log_pane.lines(browser)
        expect(
            "lines that show their match", sum(search in line for line in found), sum(search in line for line in lines)
        )
        return longest_task(f"searching {LONG_LINES} lines of 100 kB", browser)


def following_a_fast_log(bench: Bench) -> Ratio:
    tenths = f"for i in $(seq 0 100 {FOLLOWED_LINES - 1}); do seq $((i + 1)) $((i + 100))"
    with Lab.started(nodes=1) as lab, lab.network(), chromium(bench.runlens.home / "fast") as browser:
        lab.apply(job("fast", f"sleep 5; {tenths} | sed 's/.*/step &: loss 0.5273/'; sleep 0.095; done; sleep 600"))
        server = bench.runlens.inside(lab).serve("-n", "default")
        wait_until(lambda: server.get("run", run_id="fast").status == 200, "the Job")
        browser.open(f"{server.url}/#/run?id=fast&follow=true")
        browser.run(WATCH_TASKS)
        last = [f"step {number}: loss 0.5273" for number in range(FOLLOWED_LINES - 19, FOLLOWED_LINES + 1)]
        wait_until(lambda: browser.texts(".line samp")[-20:] == last, "the last lines", timeout=300, interval=2)
        expect("marks of missing lines", browser.texts(".gap"), [])
        return longest_task("following 1,000 lines a second", browser)


def painting_a_large_cluster(bench: Bench) -> Ratio:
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
    return Ratio.of_pairs(f"first useful paint, {PODS:,} pods", ours, theirs, "ms", "the demo", 2)


def run(bench: Bench) -> Iterator[Ratio]:
    yield painting_a_large_cluster(bench)
    yield searching_long_lines(bench)
    yield following_a_fast_log(bench)
