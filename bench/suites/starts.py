"""Expected starts, on a real cluster's jobs that are replayed through quotas tight enough to make them queue."""

import bisect
import csv
import heapq
import math
import random
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from bench.context import Bench, note
from bench.report import Ratio
from harness.paths import BINARY

ONLY_BY_NAME = True
NEEDS_LAB = False
REPLAY = BINARY.parent / "replay_starts"
FEWEST_JOBS = 100  # A virtual cluster with fewer is left out.
ASKED = 3000  # Jobs of the scored half, chosen by chance. Those of them that wait get a forecast.


@dataclass(frozen=True)
class Setup:
    name: str
    strategy: str
    cohort: str
    headroom: float  # A queue's quota, over the GPUs that its jobs use on average.


SETUPS = [
    Setup("BestEffortFIFO", "BestEffortFIFO", "-", 3),
    Setup("StrictFIFO", "StrictFIFO", "-", 3),
    Setup("one cohort", "BestEffortFIFO", "all", 1.4),
]


@dataclass(frozen=True, order=True)
class Job:
    submitted_at: int
    seconds: int
    gpus: int
    queue: str


@dataclass
class Outcome:
    """In seconds from a job's submission. The forecast's are -1 if there was none."""

    wait: int
    earliest: int
    likely: int
    latest: int
    usual_wait: float = 0  # The median over the jobs of its queue that had waited and started by then.


def read_trace(path: Path) -> list[Job]:
    def job_of(row: dict[str, str]) -> Job:
        at = datetime.fromisoformat(row["timestamp"]).replace(tzinfo=UTC)
        return Job(int(at.timestamp()), max(1, round(float(row["duration"]))), int(row["num_gpus"]), row["cluster"])

    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return sorted(map(job_of, csv.DictReader(file)))
    except (OSError, KeyError, TypeError, ValueError) as error:
        columns = "timestamp, duration, num_gpus and cluster"
        raise SystemExit(f"bench: cannot read {path} as CSV with the columns {columns}: {error!r}") from error


def quotas_of(jobs: Sequence[Job], headroom: float) -> dict[str, int]:
    by_queue = defaultdict(list)
    for job in jobs:
        by_queue[job.queue].append(job)
    quotas = {}
    for queue, own in by_queue.items():
        used = sum(job.seconds * job.gpus for job in own) / max(1, own[-1].submitted_at - own[0].submitted_at)
        if len(own) >= FEWEST_JOBS:
            quotas[queue] = max(math.ceil(headroom * used), *(job.gpus for job in own))
    return quotas


def replay(jobs: Sequence[Job], quotas: dict[str, int], setup: Setup, asked: set[int]) -> list[Outcome]:
    lines = [f"queue {queue} {gpus} {setup.strategy} {setup.cohort}" for queue, gpus in quotas.items()]
    lines += [f"job {j.queue} {j.submitted_at} {j.seconds} {j.gpus} {int(i in asked)}" for i, j in enumerate(jobs)]
    printed = subprocess.run([REPLAY], input="\n".join(lines), capture_output=True, text=True, check=True).stdout
    outcomes = [Outcome(*map(int, line.split())) for line in printed.splitlines()]
    waiting: list[tuple[int, int, str]] = []
    waits: dict[str, list[int]] = defaultdict(list)
    for job, outcome in zip(jobs, outcomes, strict=True):
        while waiting and waiting[0][0] <= job.submitted_at:
            _, wait, queue = heapq.heappop(waiting)
            bisect.insort(waits[queue], wait)
        past = waits[job.queue]
        outcome.usual_wait = past[len(past) // 2] if past else 0
        if outcome.wait > 0:
            heapq.heappush(waiting, (job.submitted_at + outcome.wait, outcome.wait, job.queue))
    return outcomes


def score(name: str, waited: Sequence[Outcome]) -> Iterator[Ratio]:
    answered = [one for one in waited if one.latest >= 0]
    if not answered:
        raise SystemExit(f"bench: with {name}, {len(waited)} of the chosen jobs waited, and none got a forecast")
    covered = sum(one.earliest <= one.wait <= one.latest for one in answered)
    late = sum(one.wait > one.latest for one in answered)
    yield Ratio(f"{name}: no answer", len(waited) - len(answered), len(waited), "jobs", "waited")
    yield Ratio(f"{name}: started within the range", covered, len(answered), "jobs", "answered", 0.9, at_least=0.7)
    yield Ratio(f"{name}: started after it", late, len(answered), "jobs", "answered")
    widths = [(one.latest - one.earliest) / 60 for one in answered]
    yield Ratio.of_pairs(f"{name}: median width", widths, [one.wait / 60 for one in answered], "min", "the true wait")
    ours = statistics.median(abs(one.likely - one.wait) for one in answered) / 60
    theirs = statistics.median(abs(one.usual_wait - one.wait) for one in answered) / 60
    yield Ratio(f"{name}: median error of likely", ours, theirs, "min", "the queue's median past wait", 1)


def run(bench: Bench) -> Iterator[Ratio]:
    if not bench.trace:
        raise SystemExit("bench: starts needs --trace FILE; see docs/expected-start.md")
    subprocess.run(["ninja", "--quiet", "-C", REPLAY.parent, REPLAY.name], check=True)
    trace = read_trace(bench.trace)
    for setup in SETUPS:
        quotas = quotas_of(trace, setup.headroom)
        jobs = [job for job in trace if job.queue in quotas]
        # The forecast's constants were chosen on the first half.
        held_out = range(len(jobs) // 2, len(jobs))
        asked = set(random.Random(0).sample(held_out, min(ASKED, len(held_out))))
        note(f"replaying {len(jobs):,} jobs with {setup.name}")
        outcomes = replay(jobs, quotas, setup, asked)
        yield from score(setup.name, [outcomes[i] for i in sorted(asked) if outcomes[i].wait > 0])
