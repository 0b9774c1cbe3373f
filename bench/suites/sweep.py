"""`why -l` on a sweep that failed on real kubelets, beside one `why` for each of its runs."""

from collections.abc import Iterator

from bench.context import Bench, expect, note
from bench.measure import in_pairs, measure
from bench.report import Ratio
from harness import Lab, job, wait_until
from harness.paths import BINARY

RUNS = 200
AT_ONCE = 20
PAIRS = 3
ERRORS = ("FloatingPointError: loss is nan at step {}", "KeyError: 'lr'", "OSError: no space left on /ckpt/{}")


def failing_job(number: int) -> dict[str, object]:
    steps = """awk 'BEGIN { for (i = 0; i < 500; i++) print "step", i, "loss 1.98" }'"""
    error = ERRORS[number % len(ERRORS)].format(number)
    script = f'{steps}; echo "Traceback (most recent call last):"; echo "{error}"; sleep 1; exit 1'
    return job(f"trial-{number}", script, labels={"sweep": "lr"})


def fail_sweep(lab: Lab) -> None:
    def failed() -> int:
        return sum(one["status"].get("failed", 0) for one in lab.get("jobs", "-n", "default")["items"])

    for first in range(0, RUNS, AT_ONCE):
        lab.apply(*map(failing_job, range(first, first + AT_ONCE)), namespace="default")
        wait_until(lambda wanted=first + AT_ONCE: failed() == wanted, "the jobs to fail", 300)  # type: ignore[misc]


def run(bench: Bench) -> Iterator[Ratio]:
    with Lab.started(nodes=2) as lab:
        note(f"failing {RUNS} jobs")
        fail_sweep(lab)
        runlens = bench.runlens.inside(lab)
        groups = runlens.json("why", "-l", "sweep=lr")["groups"]
        expect(
            "groups", [(group["count"], bool(group["error"])) for group in groups], [(67, True), (67, True), (66, True)]
        )

        def wall(*args: str) -> float:
            with lab.network():
                return measure((BINARY, "why", *args), runlens.environment()).wall

        ours, singly = in_pairs(
            PAIRS, lambda: wall("-l", "sweep=lr"), lambda: sum(wall(f"trial-{i}") for i in range(RUNS))
        )
    yield Ratio.of_pairs(f"why -l on {RUNS} failed runs, wall", ours, singly, "s", f"{RUNS} single whys", 0.2)
