"""Jobs of the queue "q" that wait, hold quota or have finished, with the times from which a start is expected."""

from harness.builders import Json
from harness.scenes import admitted, ago, condition, queued

MINUTE = 60
HOUR = 3600


def waiter(name: str, gpus: int, age: float = 600, limit: int | None = None) -> list[Json]:
    owner, workload = queued(name, "q", gpus, age=age)
    workload["spec"]["maximumExecutionTimeSeconds"] = limit
    return [owner, workload]


def holder(
    name: str,
    gpus: int,
    age: float = 20 * MINUTE,
    limit: int | None = None,
    deadline: int | None = None,
    ran_before: int = 0,
) -> list[Json]:
    """Submitted and admitted `age` ago. `limit` is Kueue's, and `deadline` the Job's."""
    owner, workload, pod = admitted(name, "q", gpus)
    for made in (owner, workload, pod):
        made["metadata"]["creationTimestamp"] = ago(age)
    owner["spec"]["activeDeadlineSeconds"] = deadline
    owner["status"]["startTime"] = ago(age)
    workload["spec"]["maximumExecutionTimeSeconds"] = limit
    workload["status"]["conditions"] = [condition(kind, at=age) for kind in ("QuotaReserved", "Admitted")]
    workload["status"]["accumulatedPastExecutionTimeSeconds"] = ran_before
    return [owner, workload, pod]


def finished(name: str, gpus: int, lasted: float, days_ago: float) -> list[Json]:
    age = days_ago * 24 * HOUR
    owner, workload, _ = holder(name, gpus, age)
    owner["status"]["conditions"] = [condition("Complete", at=age - lasted)]
    workload["status"]["conditions"].append(condition("Finished", reason="Succeeded", at=age - lasted))
    return [owner, workload]


def nightly_runs() -> list[list[Json]]:
    """Each took an hour, give or take six minutes."""
    off_by = [0, 3, -3, 1, -1, 5, -5, 2, -2, 6, -6, 4, -4] * 2
    return [finished(f"nightly-{i}", 8, HOUR + minutes * MINUTE, 4 + i) for i, minutes in enumerate(off_by)]
