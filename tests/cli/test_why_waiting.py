"""Pods that wait to be created, or for a node."""

import pytest

from harness.answers import check_why
from harness.scenes import (
    GPU,
    elsewhere,
    family,
    job,
    machine,
    made,
    mounting,
    pod,
    stage,
    template,
    unschedulable,
    warning,
    with_event,
    with_status,
)

CONTROL_PLANE = machine("cp", 0, taints=[{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}])
RESERVED = [{"key": "team", "value": "b", "effect": "NoSchedule"}]
H100S = [machine(name, labels={"gpu": "h100"}) for name in ("gpu-1", "gpu-2")]
MIXED = "0/2 nodes are available: 1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }, 1 "
GANG_REFUSED = (
    "2/2 tasks in gang unschedulable: pod group is not ready, 2 Pending, 2 minAvailable; Pending: 1 Unschedulable, "
    f"1 Schedulable. Origin reason is run-1: 0/1 nodes are unavailable: 1 Insufficient {GPU}."
)
CLAIMS_A_DEVICE = template(resourceClaims=[{"name": "gpu", "resourceClaimName": "mine"}])


def tenant(gpus=0, on="gpu-1", **resources):
    return pod(f"tenant-{on}", on=on, spec=template(gpus, resources))


def group_of(present, total):
    tags = {"labels": {"kueue.x-k8s.io/pod-group-name": "run"}}
    tags["annotations"] = {"kueue.x-k8s.io/pod-group-total-count": str(total)}
    return [pod(f"member-{i}", on=None, **tags) for i in range(present)]


def claim(name, phase):
    return made("v1", "PersistentVolumeClaim", name, {}, {"phase": phase})


def without_device_plugin(node):
    return with_status(node, allocatable=node["status"]["allocatable"] | {GPU: "0"})


def one_device_on(node):
    pool = {"name": node, "generation": 1, "resourceSliceCount": 1}
    devices = [{"name": "gpu-0", "attributes": {"type": {"string": "gpu"}}}]
    spec = {"driver": "gpu.nvidia.com", "nodeName": node, "pool": pool, "devices": devices}
    return made("resource.k8s.io/v1", "ResourceSlice", node, spec, namespace=None)


# name: objects, (cause, culprit, words of the answer)
CASES = {
    "a control plane's taint is not blamed for full GPUs": (
        [CONTROL_PLANE, machine("gpu-1"), tenant(8), unschedulable("run", template(1), MIXED + f"Insufficient {GPU}.")],
        ("insufficient_resources", None, "once tenant-gpu-1 ends"),
    ),
    "nor for full CPUs": (
        [CONTROL_PLANE, machine("gpu-1"), tenant(cpu=7), unschedulable("run", template(0, {"cpu": 2}))],
        ("insufficient_resources", None, "2 CPUs"),
    ),
    "CPU is short where the GPUs are": (
        [machine("gpu-1"), machine("cpu", 0), tenant(cpu=7), unschedulable("run", template(1, {"cpu": 2}))],
        ("insufficient_resources", None, "the most free on a node is 1"),
    ),
    "the only GPU node is tainted": (
        [machine("cpu", 0), machine("gpu-1", taints=RESERVED), unschedulable("run", template(1))],
        ("untolerated_taint", "gpu-1", "toleration for team"),
    ),
    "the nodes with room are cordoned": (
        [
            machine("gpu-1"),
            tenant(8),
            *(machine(n, unschedulable=True) for n in "ab"),
            unschedulable("run", template(1)),
        ],
        ("untolerated_taint", None, "2 nodes that would suit it are cordoned"),
    ),
    "more than any node has": (
        [*H100S, unschedulable("run", template(12))],
        ("insufficient_resources", None, "the largest has 8"),
    ),
    "the selector picks nodes without GPUs": (
        [
            *H100S,
            machine("cpu", 0, labels={"pool": "cpu"}),
            unschedulable("run", template(1, nodeSelector={"pool": "cpu"})),
        ],
        ("node_selector_unmatched", None, "pool=cpu"),
    ),
    "anti-affinity": (
        [*H100S, unschedulable("run", template(1), "2 node(s) didn't match pod anti-affinity rules.")],
        ("node_selector_unmatched", None, "anti-affinity"),
    ),
    "a stale refusal": (
        [*H100S, elsewhere(), unschedulable("run", template(1), f"2 Insufficient {GPU}.")],
        ("queued", None, "a node has room"),
    ),
    "room that another namespace may have taken": (
        [*H100S, unschedulable("run", template(1), f"2 Insufficient {GPU}.")],
        ("insufficient_resources", None, "is based on the scheduler's message"),
    ),
    "without the nodes": (
        [unschedulable("run", template(1), MIXED + f"Insufficient {GPU}.")],
        ("insufficient_resources", None, "is based on the scheduler's message"),
    ),
    "a missing claim": (
        [*H100S, claim("other", "Bound"), unschedulable("run", mounting("data"))],
        ("volume_unavailable", "data", "does not exist"),
    ),
    "a claim that waits for its first consumer is not blamed": (
        [claim("data", "Pending"), machine("gpu-1", unschedulable=True), unschedulable("run", mounting("data"))],
        ("untolerated_taint", "gpu-1", "kubectl uncordon gpu-1"),
    ),
    "a volume in another zone": (
        [*H100S, claim("data", "Bound"), unschedulable("run", mounting("data"), "had volume node affinity conflict")],
        ("volume_unavailable", "data", "zone"),
    ),
    "a ResourceQuota": (
        with_event(job("run"), "FailedCreate", 'pods "run-x" is forbidden: exceeded quota: gpus, requested: 4'),
        ("resource_quota_exceeded", None, "ResourceQuota gpus"),
    ),
    "the refusal of an earlier Job of that name": (
        [job("run"), warning(job("run", uid="earlier"), "FailedCreate", "exceeded quota: gpus"), tenant()],
        ("queued", None, "no pod yet"),
    ),
    "suspended": ([job("run", spec={"suspend": True})], ("suspended_by_user", None, '"suspend":false')),
    "half a group": (group_of(2, 3), ("pod_group_incomplete", None, "2 of its 3 pods")),
    "a LimitRange": (
        with_event(
            job("run"),
            "FailedCreate",
            'pods "run-x" is forbidden: maximum cpu usage per Container is 4, but limit is 8',
        ),
        ("pod_creation_denied", None, "a LimitRange refuses its pods", "maximum cpu usage"),
    ),
    "the device plugin is down": (
        [without_device_plugin(machine("gpu-1")), unschedulable("run", template(1))],
        ("insufficient_resources", None, "8 more not allocatable", "once a node is added or repaired"),
    ),
    "its own pods fill the node": (
        [machine("gpu-1"), *family(job("run", 2), pod("run-0", spec=template(8)), unschedulable("run-1", template(8)))],
        ("insufficient_resources", None, "the others hold 8 GPUs", "would not fit even if other runs ended"),
    ),
    "a gang has room for only some of its pods": (
        [
            machine("gpu-1"),
            *family(
                job("run", 2),
                *(unschedulable(f"run-{i}", template(8, schedulerName="volcano"), GANG_REFUSED) for i in range(2)),
            ),
        ],
        ("insufficient_resources", None, "the nodes have room for 1"),
    ),
    "a pool that is scaled to zero": (
        [*H100S, unschedulable("run", template(1, nodeSelector={"pool": "l4"}))],
        ("node_selector_unmatched", None, "no node has pool=l4"),
    ),
    "no node has the devices that it claims": (
        [*H100S, unschedulable("run", CLAIMS_A_DEVICE, "0/2 nodes are available: 2 cannot allocate all claims.")],
        ("insufficient_resources", None, "the devices that it claims"),
    ),
    "a missing ResourceClaim beside a free device": (
        [
            *H100S,
            one_device_on("gpu-1"),
            unschedulable("run", CLAIMS_A_DEVICE, '0/2 nodes are available: could not find ResourceClaim "team/mine".'),
        ],
        ("insufficient_resources", None, "could not find ResourceClaim"),
    ),
    "scattered GPUs are not the cause if its CPUs fit no node": (
        [*H100S, tenant(6), tenant(6, "gpu-2"), unschedulable("run", template(4, {"cpu": 2000}))],
        ("insufficient_resources", None, "the largest has"),
    ),
    "no node has storage for its volume": (
        [
            *H100S,
            claim("data", "Pending"),
            unschedulable(
                "run", mounting("data"), "0/2 nodes are available: 2 node(s) did not have enough free storage."
            ),
        ],
        ("volume_unavailable", "data", "data"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_cause_and_culprit(runlens, tmp_path, name):
    objects, wanted = CASES[name]
    check_why(runlens, stage(tmp_path, objects), "waiting", *wanted)
