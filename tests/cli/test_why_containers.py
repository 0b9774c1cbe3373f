"""Which container of one pod is to blame."""

import pytest

from harness.answers import check_why
from harness.scenes import (
    LOOP,
    completed,
    container,
    exited,
    family,
    job,
    machine,
    oom_killed,
    pod_of,
    printed,
    running,
    stage,
    stuck,
)

NOT_STARTED = container("main", stuck("PodInitializing"))


# name: objects, logs, (lifecycle, cause, culprit, words of the answer)
CASES = {
    "a sidecar that is stopped after an OOM kill": (
        [pod_of("run", "Failed", container("main", oom_killed()), sidecar=container("proxy", exited(143, 99)))],
        {},
        ("failed", "memory_limit", "run", "-c main"),
    ),
    "a sidecar that loops beside a healthy container": (
        [pod_of("run", "Running", container("main", running()), sidecar=container("proxy", LOOP, 6, exited(1, ran=3)))],
        {},
        ("failed", "crash_loop", "run", "in container proxy"),
    ),
    "the first to fail is blamed, not the first listed": (
        [
            pod_of(
                "run",
                "Running",
                container("agent", exited(1, 90)),
                container("main", oom_killed(700)),
                container("proxy", running()),
            )
        ],
        {},
        ("failed", "memory_limit", "run", "-c main"),
    ),
    "an OOM kill outranks an exit in the same second": (
        [pod_of("run", "Failed", container("main", oom_killed()), container("agent", exited(1)))],
        {},
        ("failed", "memory_limit", "run", "-c main"),
    ),
    "a proxy loops because its server is killed": (
        [
            pod_of(
                "run",
                "Running",
                container("proxy", LOOP, 2, exited(1, 95, ran=20)),
                container("main", LOOP, 7, oom_killed(ran=30)),
                policy="Always",
            )
        ],
        {},
        ("failed", "memory_limit", "run", "7 restarts", "-c main"),
    ),
    "an init container at its memory limit": (
        [pod_of("run", "Failed", NOT_STARTED, init=container("fetch", oom_killed()))],
        {},
        ("failed", "memory_limit", "run", "-c fetch"),
    ),
    "an init container that loops": (
        [pod_of("run", "Pending", NOT_STARTED, init=container("fetch", LOOP, 4, exited(1, ran=2)), policy="Always")],
        {},
        ("failed", "init_crash_loop", "run", "in init container fetch"),
    ),
    "a mesh proxy keeps a finished Job running": (
        family(
            job("run"),
            pod_of("run-0", "Running", container("main", completed(2000)), container("istio-proxy", running())),
        ),
        {"run-0/istio-proxy": printed("ok", at=5)},
        ("active", "sidecar_blocks_completion", "run-0", "container main has exited, and others keep its pod running"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_cause_and_culprit(runlens, tmp_path, name):
    objects, logs, wanted = CASES[name]
    check_why(runlens, stage(tmp_path, [machine("gpu-1"), *objects], logs), *wanted)
