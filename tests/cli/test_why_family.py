"""What only the rest of a run's family tells: Normal events, unknown kinds, deleted pods and finalizers."""

import pytest

from harness.operators import leader_worker_set
from harness.scenes import (
    ago,
    completed,
    condition,
    created,
    elsewhere,
    job,
    machine,
    made,
    normal,
    pod,
    stage,
    template,
    unschedulable,
    warning,
    with_metadata,
)

TOO_LARGE = unschedulable("run", template(16), "0/1 nodes are available: 1 Insufficient nvidia.com/gpu.")
AT_LIMIT = "pod didn't trigger scale-up: 1 max node group size reached"
NO_STOCK = "Node scale up in zones europe-a associated with this pod failed: GCE out of resources."
ADDING = "pod triggered scale-up: [{gpu 1->2 (max: 4)}]"


def unknown(status, *states):
    owner = made("example.com/v1", "Trial", "run", {}, status)
    return [owner, *(pod(f"run-{i}", state, owner=owner) for i, state in enumerate(states))]


def deleted(subject, seconds_ago, *finalizers):
    return with_metadata(subject, deletionTimestamp=ago(seconds_ago), finalizers=finalizers)


def lost_its_pod(*events):
    owner, gone = job("run", ends="Failed", reason="BackoffLimitExceeded"), pod("run-x")
    return [owner, normal(owner, "SuccessfulCreate", "Created pod: run-x", 3000), *(normal(gone, *e) for e in events)]


def recreated(times, at):
    objects = [created(20, o) if o["kind"] == "Pod" else o for o in leader_worker_set((pod("l"), pod("w")))]
    return [*objects, normal(objects[0], "RecreateGroup", "Worker pod failed, deleted leader pod", at, times)]


def unready(since):
    probed = template(restartPolicy="Always")
    probed["spec"]["containers"][0]["readinessProbe"] = {"tcpSocket": {"port": 80}}
    owner = made("apps/v1", "StatefulSet", "run", {"replicas": 1, "template": probed})
    status = {"conditions": [condition("Ready", False, at=since)]}
    return [owner, pod("run-0", {"running": {"startedAt": ago(since)}}, spec=probed, status=status, owner=owner)]


def unplaced(scheduler, *others):
    return [pod("run", on=None, spec=template(schedulerName=scheduler)), *others]


SERVED_SINCE = pod("later", spec=template(schedulerName="bin"), status={"conditions": [condition("PodScheduled")]})
SERVED_BEFORE = pod(
    "older", spec=template(schedulerName="bin"), status={"conditions": [condition("PodScheduled", at=9000)]}
)
DEAD_NODE = machine("gpu-2", ready="Unknown")
SCALED_DOWN = ("ScaleDown", "deleting pod for node scale down")

# objects, lifecycle, cause, words of the answer
CASES = {
    "a pool at its limit": (
        [TOO_LARGE, normal(TOO_LARGE, "NotTriggerScaleUp", AT_LIMIT)],
        "waiting",
        "scale_up_failed",
        "max node group size",
    ),
    "a limit that was raised": (
        [
            TOO_LARGE,
            normal(TOO_LARGE, "NotTriggerScaleUp", AT_LIMIT, 300),
            normal(TOO_LARGE, "TriggeredScaleUp", ADDING),
        ],
        "waiting",
        "insufficient_resources",
        "A node is being added",
    ),
    "a failed scale-up of long ago": (
        [TOO_LARGE, warning(TOO_LARGE, "FailedScaleUp", NO_STOCK, 3000)],
        "waiting",
        "insufficient_resources",
        "the largest has 8",
    ),
    "a back-off after no stock": (
        [
            TOO_LARGE,
            warning(TOO_LARGE, "FailedScaleUp", NO_STOCK, 200),
            normal(TOO_LARGE, "NotTriggerScaleUp", "pod didn't trigger scale-up: 1 in backoff after failed scale-up"),
        ],
        "waiting",
        "scale_up_failed",
        "none in stock",
    ),
    "an unknown kind that failed": (
        unknown({"conditions": [condition("Succeeded", False, "Timeout", "took over 1h")]}, completed()),
        "failed",
        "unknown",
        "took over 1h",
    ),
    "an unknown kind that fails while its pod runs": (
        unknown({"state": "FAILED", "error": "no savepoint"}, None),
        "failed",
        "unknown",
        "no savepoint",
    ),
    "an unknown kind with fields of other shapes": (
        unknown({"state": {"a": 1}, "conditions": ["x"], "message": []}, None),
        "active",
        None,
        "1 of 1 pod running",
    ),
    "an unknown kind that is merely not done": (
        unknown({"conditions": [condition("Failed", False), condition("Succeeded", False)]}, None),
        "active",
        None,
        "1 of 1 pod running",
    ),
    "a pod that the autoscaler evicted": (lost_its_pod((*SCALED_DOWN, 70)), "failed", "disrupted", "autoscaler"),
    "an eviction long before the end": (lost_its_pod((*SCALED_DOWN, 2500)), "failed", "unknown", "its pods are gone"),
    "a finalizer": (
        [deleted(pod("run", completed()), 900, "kueue.x-k8s.io/managed")],
        "ended",
        "stuck_deleting",
        "finalizer kueue.x-k8s.io/managed",
    ),
    "a node that cannot confirm": (
        [
            deleted(job("run"), 900, "foregroundDeletion"),
            deleted(pod("run-0", on="gpu-2", owner=job("run")), 870),
            DEAD_NODE,
        ],
        "ended",
        "stuck_deleting",
        "node gpu-2, which is not ready",
    ),
    "a pod's long grace period": (
        [deleted(job("run"), 900, "foregroundDeletion"), deleted(pod("run-0", owner=job("run")), -600)],
        "waiting",
        "queued",
        "run",
    ),
    "a deletion of just now": ([deleted(pod("run"), 60, "a/b")], "active", None, "being deleted"),
    "a group that is recreated again and again": (recreated(14, 20), "failed", "crash_loop", "14 times"),
    "a group that was recreated once": (recreated(1, 20), "active", None, "running"),
    "recreations that are past": (recreated(14, 2000), "active", None, "running"),
    "a server that never passes its probe": (unready(3000), "failed", "health_check_failed", "none passes its probe"),
    "a server that still loads": (unready(600), "active", None, "1 not ready"),
    "a scheduler that serves others": (unplaced("bin", SERVED_SINCE), "waiting", "queued", "so it is up"),
    "a scheduler that serves nobody": (unplaced("bin", SERVED_BEFORE), "waiting", "queued", "may be down"),
    "a scheduler that never served": (unplaced("bni"), "waiting", "queued", "the name may be wrong"),
}


@pytest.mark.parametrize("case", CASES)
def test_verdict_and_its_snapshot(runlens, tmp_path, case):
    objects, lifecycle, cause, words = CASES[case]
    folder = stage(tmp_path / "in", [machine("gpu-1"), pod("other"), elsewhere(), *objects])
    runlens("snapshot", tmp_path / "saved", "--from", folder)
    for source in (folder, tmp_path / "saved"):
        why = runlens.json("why", "run", "--from", source)
        assert (why["lifecycle"], why["cause"]) == (lifecycle, cause), why["summary"]
        assert words in " ".join(runlens("why", "run", "--from", source).stdout.split())


def test_a_snapshot_keeps_only_the_normal_events_that_why_read_and_masks_them(runlens, tmp_path):
    events = [
        normal(TOO_LARGE, "NotTriggerScaleUp", AT_LIMIT + ", token=hunter2hunter2"),
        normal(pod("other"), "Pulled", "chatter"),
    ]
    runlens(
        "snapshot",
        tmp_path / "saved",
        "--from",
        stage(tmp_path / "in", [machine("gpu-1"), pod("other"), TOO_LARGE, *events]),
    )
    saved = (tmp_path / "saved/cluster.json").read_text()
    assert "max node group size" in saved and "hunter2" not in saved and "chatter" not in saved
