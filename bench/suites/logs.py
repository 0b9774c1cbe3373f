"""Reading a million lines from 32 pods on real kubelets, beside stern."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.context import Bench, expect, note
from bench.measure import Cost, in_pairs, measure, median_cost
from bench.report import Ratio
from harness import Lab, job
from harness.needs import need_program
from harness.paths import BINARY

PODS = 32
LINES = 1_000_000
PAIRS = 3
LINE = "2026-01-05 10:00:00,123 INFO trainer step %d loss 1.9843 lr 3.0e-4 grad_norm 0.71 tokens/s 48211"


def printing_job(name: str, lines: int) -> dict[str, object]:
    printing = f"""awk 'BEGIN {{ for (i = 0; i < {lines // PODS}; i++) printf "{LINE}\\n", i }}'"""
    # A busy containerd drops what it has not copied soon after the exit.
    return job(name, f"{printing}; sleep 20", pods=PODS)


def run(bench: Bench) -> Iterator[Ratio]:
    stern = need_program("stern")
    with Lab.started(nodes=2) as lab, tempfile.TemporaryDirectory() as folder:
        note(f"printing {LINES:,} lines from {PODS} pods")
        for name, lines in (("large", LINES), ("small", LINES // 10)):
            lab.apply(printing_job(name, lines), namespace="default")
            lab.run("kubectl", "wait", f"job/{name}", "--for=condition=Complete", "--timeout=600s", timeout=620)
        output = Path(folder) / "output"

        def cost(lines: int, *command: str | Path) -> Cost:
            with lab.network():
                spent = measure(command, bench.runlens.inside(lab).environment(), output)
            expect(f"lines from {command[0]}", output.read_bytes().count(b" INFO trainer step "), lines)
            return spent

        ours, theirs = in_pairs(
            PAIRS,
            lambda: cost(LINES, BINARY, "logs", "large"),
            lambda: cost(LINES, stern, "job/large", "--no-follow", f"--max-log-requests={PODS}"),
        )
        small = median_cost([cost(LINES // 10, BINARY, "logs", "small") for _ in range(PAIRS)])

    yield Ratio.of_pairs("logs, wall", [c.wall for c in ours], [c.wall for c in theirs], "s", "stern", 1)
    yield Ratio.of_pairs("logs, CPU", [c.cpu for c in ours], [c.cpu for c in theirs], "s", "stern", 1 / 3)
    yield Ratio("logs, memory", median_cost(ours).memory, median_cost(theirs).memory, "MiB", "stern")
    yield Ratio("logs, memory", median_cost(ours).memory, small.memory, "MiB", "a tenth of the lines", 1.15)
