"""Pods that wait for GPUs which DRA offers."""

import pytest

from harness.answers import check_why
from harness.scenes import machine, made, pod, stage, template, unschedulable

API = "resource.k8s.io/v1"
DRIVER = "gpu.nvidia.com"
REFUSED = "0/2 nodes are available: 2 cannot allocate all claims."


def using(claim, **spec):
    return template(resourceClaims=[{"name": "gpus", "resourceClaimName": claim}], **spec)


def claim(name, *requests, status=None):
    named = [{"name": f"r{i}", "exactly": {"deviceClassName": DRIVER} | asked} for i, asked in enumerate(requests)]
    return made(API, "ResourceClaim", name, {"devices": {"requests": named}}, status)


def node_with(name, free, driver=DRIVER, **fields):
    """A node with four devices, and a pod that holds those which are not `free`."""
    devices = [{"name": f"gpu-{i}"} for i in range(4)]
    offer = {"driver": driver, "nodeName": name, "pool": {"name": name, "generation": 1}, "devices": devices}
    held = [{"request": "r0", "driver": driver, "pool": name, "device": one["name"]} for one in devices[free:]]
    return [
        machine(name, 0, **fields),
        made(API, "ResourceSlice", name, offer, namespace=None),
        claim(name, {"count": 4 - free}, status={"allocation": {"devices": {"results": held}}}),
        pod(f"tenant-{name}", on=name, spec=using(name)),
    ]


def asks(*requests, **spec):
    return [claim("mine", *requests), unschedulable("run", using("mine", **spec), REFUSED)]


SCATTERED = [*node_with("a", 1), *node_with("b", 2)]
FRAGMENTED = ("gpu_fragmentation", None, "needs 3 GPUs on one node; the 3 free are 2 + 1", "b 2 of 4 and a 1 of 4")
SHORT = ("insufficient_resources", None, "the devices that it claims")
OF_ONE_MODEL = {"selectors": [{"cel": {"expression": "device.attributes['gpu.nvidia.com'].productName == 'H100'"}}]}
TAINT = {"key": "team", "effect": "NoSchedule"}

CASES = {
    "enough are free, but on two nodes": ([*SCATTERED, *asks({"count": 3})], FRAGMENTED),
    "several requests add up": ([*SCATTERED, *asks({"count": 2}, {})], FRAGMENTED),
    "a request for nvidia.com/gpu that DRA serves": (
        [*SCATTERED, unschedulable("run", template(3), REFUSED)],
        FRAGMENTED,
    ),
    "too few are free": ([*SCATTERED, *asks({"count": 4})], SHORT),
    "no node is that large": ([*node_with("a", 3), *node_with("b", 3), *asks({"count": 5})], SHORT),
    "one node has enough, so something else is wrong": ([*SCATTERED, *asks({"count": 2})], SHORT),
    "the free ones may not be those that it selects": ([*SCATTERED, *asks({"count": 3} | OF_ONE_MODEL)], SHORT),
    "some are another driver's": ([*node_with("a", 1, "gpu.amd.com"), *node_with("b", 2), *asks({"count": 3})], SHORT),
    "some are on a tainted node": (
        [*node_with("a", 1, taints=[TAINT]), *node_with("b", 2), *asks({"count": 3})],
        SHORT,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_scattered_devices_are_told_from_too_few(runlens, tmp_path, name):
    objects, wanted = CASES[name]
    check_why(runlens, stage(tmp_path, objects), "waiting", *wanted)
