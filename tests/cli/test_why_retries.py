"""Jobs that replace their pods, and containers that restart in place."""

import pytest

from harness.answers import check_why
from harness.log_lines import CUDA_OOM, WATCHDOG, raised
from harness.scenes import (
    LOOP,
    RESTARTING,
    SERVER,
    completed,
    crashing,
    created,
    disrupted,
    exited,
    family,
    job,
    machine,
    oom_killed,
    pod,
    printed,
    ranks,
    running,
    stage,
    terminating,
    warning,
    with_event,
)


def tries(*pods, ends="", spec=None):
    """A Job whose pods were made one after another."""
    owner = job("run", 1, ends, "BackoffLimitExceeded", spec)
    return family(owner, *(created(3000 - 900 * attempt, member) for attempt, member in enumerate(pods)))


def older_namesake_had(*event):
    return warning(pod("run", uid="an-earlier-pod"), *event)


# name: objects, logs, (lifecycle, cause, culprit, words of the answer)
CASES = {
    "a Job that keeps retrying": (
        family(job("run"), created(900, pod("first", exited(1, 850))), created(800, pod("second", exited(1, 750)))),
        {},
        ("failed", "crash_loop", "second", "exits 1"),
    ),
    "a first try that has just failed": (
        tries(pod("first", exited(1, 4))),
        {"first": raised("OSError: 503", 5)},
        ("failed", "application_error", "first", "has retries left"),
    ),
    "a retry that works": (
        tries(pod("first", exited(1, 2200)), pod("second", running(60))),
        {},
        ("active", None, None, "after 1 failed pod"),
    ),
    "the last try is what ended the Job": (
        tries(pod("first", oom_killed(2200, ran=100)), pod("last", exited(1)), ends="Failed"),
        {"last": raised("KeyError: 'x'")},
        ("failed", "application_error", "last", "KeyError"),
    ),
    "an earlier try is not the root of a timeout": (
        tries(pod("first", exited(1, 2200)), pod("last", exited(134)), ends="Failed"),
        {"first": raised("OSError: 503", 2201), "last": printed(WATCHDOG)},
        ("failed", "collective_timeout", None, "no earlier failure"),
    ),
    "the last try is drained": (
        tries(
            pod("first", exited(1, 2200)),
            pod("last", exited(143), status=disrupted("EvictionByEvictionAPI")),
            ends="Failed",
        ),
        {},
        ("failed", "disrupted", None, "evicted from node gpu-1"),
    ),
    "a preemption and one crash are not a loop": (
        tries(
            pod("first", exited(143, 2200), status=disrupted("PreemptionByScheduler", at=2205)),
            pod("second", exited(1, 4)),
        ),
        {},
        ("failed", "application_error", "second", "exited 1"),
    ),
    "a replaced flake among parallel pods is not blamed": (
        family(
            job("run", 2, "Failed", "BackoffLimitExceeded"),
            created(2600, pod("flake", exited(2, 2500, ran=5))),
            created(2490, pod("replacement", completed(500))),
            created(2600, pod("greedy", oom_killed())),
        ),
        {},
        ("failed", "memory_limit", "greedy", "lack of memory"),
    ),
    "an old flake in a work queue is not blamed": (
        tries(
            pod("flake", exited(2, 2900, ran=5)),
            pod("done", completed(1500)),
            pod("greedy", oom_killed()),
            ends="Failed",
            spec={"parallelism": 2, "completions": 10},
        ),
        {"flake": raised("OSError: 503", 2901)},
        ("failed", "memory_limit", "greedy", "lack of memory"),
    ),
    "peers that the Job deletes are victims": (
        family(
            job("run", 3, "FailureTarget", "BackoffLimitExceeded"),
            pod("root", exited(1, 20)),
            terminating(pod("slow")),
            terminating(pod("quick", exited(143, 5))),
        ),
        {},
        ("failed", "application_error", "root", "took 1 other pod down"),
    ),
    "a retry that a ResourceQuota refuses": (
        [
            *tries(pod("first", exited(1, 2200))),
            warning(
                job("run"), "FailedCreate", 'pods "run-x" is forbidden: exceeded quota: gpus, requested: 4', count=20
            ),
        ],
        {},
        ("waiting", "resource_quota_exceeded", None, "ResourceQuota gpus"),
    ),
    "a loop at the memory limit": (
        [pod("run", LOOP, spec=SERVER, restarts=5, last=exited(137, reason="OOMKilled", ran=9))],
        {},
        ("failed", "memory_limit", "run", "5 restarts"),
    ),
    "a loop caught while it runs": (
        [pod("run", running(2), spec=SERVER, restarts=3, last=exited(1, 40, ran=5))],
        {},
        ("failed", "crash_loop", "run", "3 restarts"),
    ),
    "a crash outranks a failing probe": (
        with_event(
            pod("run", LOOP, spec=SERVER, restarts=3, last=exited(1, ran=9)), "Unhealthy", "Liveness probe failed: 500"
        ),
        {},
        ("failed", "crash_loop", "run", "exits 1"),
    ),
    "the probe of an earlier pod of that name": (
        [
            pod("run", LOOP, spec=SERVER, restarts=3, last=exited(137, ran=9)),
            older_namesake_had("Unhealthy", "Liveness probe failed: 500"),
        ],
        {},
        ("failed", "memory_limit", "run", "probably"),
    ),
    "a slow loop at the memory limit": (
        [pod("run", running(100), spec=SERVER, restarts=40, last=oom_killed(101))],
        {},
        ("failed", "memory_limit", "run", "40 restarts"),
    ),
    "a slow loop of all ranks": (
        ranks(job("run", 2), [running(600)] * 2, spec=RESTARTING, restarts=30, last=exited(1, 602, ran=660)),
        {},
        ("failed", "crash_loop", None, "30 restarts"),
    ),
    "a loop of timeouts is read from the previous logs": (
        ranks(job("run", 2), [running(5)] * 2, spec=RESTARTING, restarts=30, last=exited(134, 8, ran=630)),
        {f"run-{rank}/main.previous": printed(WATCHDOG, at=9) for rank in range(2)},
        ("failed", "collective_timeout", None, "NCCL watchdog"),
    ),
    "one restart of all ranks is not a loop": (
        ranks(job("run", 3), [running(700)] * 3, spec=RESTARTING, restarts=1, last=exited(1, 702)),
        {},
        ("active", None, None, "3 restarts, the last on exit 1"),
    ),
    "a full GPU outranks its loop": (
        [crashing("run")],
        {"run": raised(CUDA_OOM)},
        ("failed", "gpu_out_of_memory", "run", "Tried to allocate"),
    ),
    "a full Java heap is not the memory limit": (
        [crashing("run")],
        {"run": printed('Exception in thread "main" java.lang.OutOfMemoryError: Java heap space')},
        ("failed", "crash_loop", "run", "Java heap space"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_cause_and_culprit(runlens, tmp_path, name):
    objects, logs, wanted = CASES[name]
    check_why(runlens, stage(tmp_path, [machine("gpu-1"), *objects], logs), *wanted)
