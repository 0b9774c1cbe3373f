"""Deployments, StatefulSets and LeaderWorkerSets."""

import pytest

from harness.answers import check_why
from harness.log_lines import PEER_CLOSED, raised
from harness.operators import deployment, leader_worker_set, stateful_set
from harness.scenes import (
    LOOP,
    SERVER,
    condition,
    crashing,
    created,
    disrupted,
    ending,
    exited,
    machine,
    made,
    oom_killed,
    pod,
    printed,
    stage,
    stuck,
    template,
    terminating,
    unschedulable,
    warning,
)

STALLED = {"conditions": [condition("Progressing", False, "ProgressDeadlineExceeded")]}
OVER_QUOTA = ending("ReplicaFailure", "FailedCreate", "pods x is forbidden: exceeded quota: gpus, requested: 1")
NOT_READY = {"conditions": [condition("Ready", False)]}
EVICTED = {"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory."}


def server(name, state=None, **fields):
    return pod(name, state, spec=SERVER, **fields)


V1_STALLED = {
    "conditions": [condition("Progressing", False, "ProgressDeadlineExceeded", 'ReplicaSet "v1" has timed out.')]
}


def killed_by_probe():
    killed = server("run", LOOP, restarts=5, last=exited(1, 28, ran=40))
    event = warning(killed, "Killing", "Container main failed startup probe, will be restarted", 29, 6)
    return [killed, event | {"type": "Normal"}]


# name: objects, logs, (lifecycle, cause, culprit, words of the answer)
CASES = {
    "a rollout that never becomes ready": (
        deployment(1, [server("new", status=NOT_READY)], status=STALLED),
        {},
        ("failed", "health_check_failed", "new", "readiness probe"),
    ),
    "a rollout that finds no node": (
        deployment(1, [unschedulable("new", template(9))], status=STALLED),
        {},
        ("failed", "deadline_exceeded", None, "the largest has 8"),
    ),
    "a rollout that waits for the old pod's volume": (
        [
            *deployment(1, [server("old")], [server("new", stuck("ContainerCreating"))], status=STALLED),
            warning(server("new"), "FailedAttachVolume", "Multi-Attach error", count=9),
        ],
        {},
        ("failed", "deadline_exceeded", None, "a volume cannot be mounted"),
    ),
    "a new version crashes while the old one serves": (
        deployment(2, [server("old-a"), server("old-b")], [crashing("new")]),
        {},
        ("failed", "crash_loop", "new", "2 old pods serve", "rollout undo deployment run"),
    ),
    "a lost database is not a lost peer": (
        deployment(1, [crashing("web")]),
        {"web": printed("FATAL lost connection to master database at db:5432")},
        ("failed", "crash_loop", "web", "db:5432"),
    ),
    "a drained replica is being replaced": (
        deployment(
            2,
            [
                server("kept"),
                terminating(
                    server(
                        "drained",
                        exited(143, 5),
                        status=disrupted("EvictionByEvictionAPI", at=10) | {"phase": "Failed"},
                    )
                ),
                created(9, server("new", stuck("ContainerCreating"))),
            ],
        ),
        {},
        ("placed", None, None, "1 of 2 pods running"),
    ),
    "an old eviction yields to a ResourceQuota": (
        deployment(1, [server("evicted", exited(137, 3000), status=EVICTED)], status=OVER_QUOTA),
        {},
        ("waiting", "resource_quota_exceeded", None, "ResourceQuota gpus"),
    ),
    "a StatefulSet's new version crashes": (
        stateful_set(("v1", server("run-0")), ("v2", crashing("run-1"))),
        {},
        ("failed", "crash_loop", "run-1", "its new version", "the failing pod must be deleted"),
    ),
    "a StatefulSet was rolled back and keeps its broken pod": (
        stateful_set(("v1", server("run-0")), ("v2", crashing("run-1")), wanted="v1"),
        {},
        ("failed", "crash_loop", "run-1", "5 restarts"),
    ),
    "a StatefulSet waits for its first pod": (
        stateful_set(("v2", server("run-0", status=NOT_READY)), replicas=3),
        {},
        ("waiting", "queued", None, "the next waits for run-0, which is not ready"),
    ),
    "a worker takes its leader down": (
        leader_worker_set(
            (
                server("leader", LOOP, restarts=3, last=exited(1, 95, ran=60)),
                server("worker", LOOP, restarts=3, last=oom_killed(ran=60)),
            ),
            (server("other-leader"), server("other-worker")),
        ),
        {"leader": raised(PEER_CLOSED, 96)},
        ("failed", "memory_limit", "worker", "took 1 other rank down"),
    ),
    "paused before its first pod": (
        [made("apps/v1", "Deployment", "run", {"replicas": 2, "paused": True, "template": SERVER}), pod("other")],
        {},
        ("waiting", "suspended_by_user", None, "rollout resume"),
    ),
    "the missed deadline is an earlier rollout's": (
        deployment(1, [server("old")], [created(5, server("new", stuck("ContainerCreating")))], status=V1_STALLED),
        {},
        ("placed", None, None),
    ),
    "a probe's kill, whatever the exit code": (
        killed_by_probe(),
        {},
        ("failed", "health_check_failed", "run", "startup probe"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_cause_and_culprit(runlens, tmp_path, name):
    objects, logs, wanted = CASES[name]
    check_why(runlens, stage(tmp_path, [machine("gpu-1"), *objects], logs), *wanted)
