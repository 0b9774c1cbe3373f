"""Failures that come from a node, a drain or a preemption."""

import pytest

from harness.answers import check_why
from harness.log_lines import raised
from harness.scenes import (
    LIMITED,
    condition,
    disrupted,
    exited,
    failed,
    family,
    job,
    machine,
    pod,
    printed,
    stage,
    template,
    terminating,
)


def with_rank(objects, rank, **status):
    objects[rank + 1]["status"] |= status
    return objects


SHUT_DOWN = {"reason": "Terminated", "message": "Pod was terminated in response to imminent node shutdown."}


# name: objects, logs, (lifecycle, cause, culprit, words of the answer)
CASES = {
    "a drain": (
        failed(exited(137), spec=LIMITED, status=disrupted("EvictionByEvictionAPI")),
        {},
        ("failed", "disrupted", None, "gpu-1"),
    ),
    "a drain after the crash": (
        failed(exited(1, 500), status=disrupted("EvictionByEvictionAPI")),
        {},
        ("failed", "application_error", "run-0", "exited 1"),
    ),
    "a preemption outranks its peers' errors": (
        with_rank(failed(exited(1, 99), exited(143)), 1, **disrupted("PreemptionByScheduler")),
        {},
        ("failed", "disrupted", None, "preempted by the scheduler"),
    ),
    "a drain of a node whose GPU failed": (
        [
            *failed(exited(143), on="bad", spec=template(1), status=disrupted("EvictionByEvictionAPI")),
            machine("bad", problems=[condition("SysLogsXIDError", message="NVRM: Xid (PCI:0000:3b:00): 79,", at=130)]),
        ],
        {},
        ("failed", "gpu_hardware_error", "run-0", "node bad"),
    ),
    "a GPU fault from long before": (
        [
            *failed(exited(1), on="bad", spec=template(1)),
            machine("bad", problems=[condition("SysLogsXIDError", message="NVRM: Xid (PCI:0000:3b:00): 79,", at=9e4)]),
        ],
        {},
        ("failed", "application_error", "run-0", "exited 1"),
    ),
    "a reclaimed spot node": (
        failed(exited(137), status={"reason": "Terminated", "message": "in response to imminent node shutdown."}),
        {},
        ("failed", "node_lost", "gpu-1", "retry on another node"),
    ),
    "a deleted node": (
        [pod("run", on="gone", status={"conditions": [condition("Ready", False)]})],
        {},
        ("failed", "node_lost", "gone", "is gone"),
    ),
    "node pressure": (
        failed(exited(137), status={"reason": "Evicted", "message": "The node was low on resource: memory. Thres"}),
        {},
        ("failed", "node_pressure", "gpu-1", "low on memory"),
    ),
    "a GPU fault on the node does not explain a KeyError": (
        [
            *failed(exited(1), on="bad", spec=template(1)),
            machine("bad", problems=[condition("SysLogsXIDError", message="NVRM: Xid (PCI:0000:3b:00): 79,", at=900)]),
        ],
        {"run-0": printed("step 99 loss 2", at=110) + raised("KeyError: 'eval_loss'")},
        ("failed", "application_error", "run-0", "KeyError"),
    ),
    "a container whose status was lost with its node": (
        [*failed(exited(137, reason="ContainerStatusUnknown"), on="bad"), machine("bad", ready="Unknown", since=130)],
        {},
        ("failed", "node_lost", "bad", "unreachable"),
    ),
    "a SIGTERM on a node that has since been deleted": (
        failed(exited(143), on="gone"),
        {},
        ("failed", "node_lost", "gone", "not at fault"),
    ),
    "a lost node outranks its drain": (
        failed(exited(143), on="gone", status=disrupted("EvictionByEvictionAPI")),
        {},
        ("failed", "node_lost", "gone", "is gone"),
    ),
    "a peer's old error line does not outrank a shutdown": (
        with_rank(failed(exited(137, 60), exited(137)), 1, **SHUT_DOWN),
        {"run-0": printed("ERROR wandb: failed to upload artifact", at=800)},
        ("failed", "node_lost", "gpu-1", "rank 1 was stopped"),
    ),
    "a preempted pod that is still stopping": (
        family(job("run"), terminating(pod("victim", status=disrupted("PreemptionByScheduler", at=10)))),
        {},
        ("waiting", "queued", None, "victim is being taken away"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_cause_and_culprit(runlens, tmp_path, name):
    objects, logs, wanted = CASES[name]
    check_why(runlens, stage(tmp_path, [machine("gpu-1"), *objects], logs), *wanted)
