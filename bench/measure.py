"""What a command or a call costs."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")


@dataclass
class Cost:
    wall: float  # seconds
    cpu: float  # seconds, user and system
    memory: float  # peak resident MiB


def measure(
    command: Sequence[str | Path], env: Mapping[str, str], output: Path = Path(os.devnull), code: int = 0
) -> Cost:
    """Runs a command that must exit with `code`, with its stdout in `output`."""
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as errors, output.open("w") as out:
        # A child's peak memory starts from its parent's, so the parent is time(1) and not Python.
        timed = ["/usr/bin/time", "-q", "-f", "%M", "-o", peak.name, *command]
        start = time.perf_counter()
        child = subprocess.Popen(timed, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        if child.returncode != code:
            raise RuntimeError(f"{' '.join(map(str, command))} exited {child.returncode}: {errors.read()}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, int(peak.read()) / 1024)


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def in_pairs(count: int, ours: Callable[[], T], theirs: Callable[[], U]) -> tuple[list[T], list[U]]:
    """Samples both `count` times, after one pair to warm up. They take turns at going first."""
    of_ours: list[T] = []
    of_theirs: list[U] = []
    sides: tuple[Callable[[], None], ...] = (lambda: of_ours.append(ours()), lambda: of_theirs.append(theirs()))
    for pair in range(count + 1):
        for side in (pair % 2, 1 - pair % 2):
            sides[side]()
    return of_ours[1:], of_theirs[1:]


def median_cost(costs: Sequence[Cost]) -> Cost:
    return Cost(*(statistics.median(getattr(cost, part) for cost in costs) for part in ("wall", "cpu", "memory")))
