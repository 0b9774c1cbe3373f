"""A GPU is free only if a new pod can get it."""

import pytest

from harness.devices import API, DRIVER, device, resource_slice, taint_rule, whole_and_halves
from harness.scenes import GPU, condition, exited, machine, made, pod, stage, template

CARD = {"memory": "80Gi"}
SPLIT = resource_slice("n", [*whole_and_halves("x"), *whole_and_halves("y")], x=CARD, y=CARD)
ONLY_PARTS = resource_slice(
    "n",
    [
        *(device(f"half-{i}", "x", memory="40Gi") for i in range(2)),
        *(device(f"quarter-{i}", "x", memory="20Gi") for i in range(4)),
    ],
    x=CARD,
)
PAIR = resource_slice("n", [device("x"), device("y")])


def claim(name):
    results = [{"request": "gpu", "driver": DRIVER, "pool": "n", "device": name}]
    return made(API, "ResourceClaim", name, {}, {"allocation": {"devices": {"results": results}}})


def holder(name, state=None, health=None):
    member = pod(name, state, on="n", spec=template(resourceClaims=[{"name": "gpu", "resourceClaimName": name}]))
    if health:
        reports = [{"name": "claim:gpu", "resources": [{"resourceID": f"{DRIVER}/n/{name}", "health": health}]}]
        member["status"]["containerStatuses"][0]["allocatedResourcesStatus"] = reports
    return member


def held(*names):
    return [made for name in names for made in (claim(name), holder(name))]


def in_two_slices(whole):
    """As from Kubernetes 1.35, where a slice has counters or devices."""
    spec = whole["spec"]
    return [
        whole | {"metadata": {"name": key}, "spec": {name: spec[name] for name in spec if name != other}}
        for key, other in (("counters", "devices"), ("devices", "sharedCounters"))
    ]


def as_v1beta1(whole):
    devices = [{"name": one["name"], "basic": one} for one in whole["spec"]["devices"]]
    return whole | {"apiVersion": "resource.k8s.io/v1beta1", "spec": whole["spec"] | {"devices": devices}}


@pytest.fixture
def look(runlens, tmp_path):
    def node_row(node, *objects):
        stage(tmp_path, [node, pod("bystander", on="n"), *objects])
        reply = runlens.json("nodes", "--from", tmp_path)
        [row] = reply["nodes"]
        figures = ("capacity", "used", "free", "unusable")
        assert [reply["gpus"][name] for name in figures] == [row[f"gpu_{name}"] for name in figures]
        return row | {"figures": tuple(row[f"gpu_{name}"] for name in figures)}

    return node_row


# name: objects, (capacity, used, free, unusable)
DEVICES = {
    "cards that are offered in parts too count once": ([SPLIT], (2, 0, 2, 0)),
    "a whole card takes its parts": ([SPLIT, *held("x")], (2, 1, 1, 0)),
    "a part takes its whole card": ([SPLIT, *held("x-b")], (2, 1, 1, 0)),
    "both parts take one card": ([SPLIT, *held("x-a", "x-b")], (2, 1, 1, 0)),
    "counters in a slice of their own": ([*in_two_slices(SPLIT), *held("x", "y-a")], (2, 2, 0, 0)),
    "counters that are not published yet": ([in_two_slices(SPLIT)[1], *held("x")], (2, 1, 1, 0)),
    "the older layout": ([as_v1beta1(SPLIT), *held("x")], (2, 1, 1, 0)),
    "parts of a card that is not offered whole": ([ONLY_PARTS, *held("half-0")], (2, 1, 1, 0)),
    "small parts crowd out a large one": ([ONLY_PARTS, *held("quarter-0", "quarter-1", "quarter-2")], (2, 1, 0, 1)),
    "a claim without a pod": ([PAIR, claim("x")], (2, 0, 1, 1)),
    "a request that DRA serves": ([PAIR, claim("x"), pod("asks", on="n", spec=template(1))], (2, 1, 1, 0)),
    "a taint": ([resource_slice("n", [device("x", taint="NoExecute"), device("y")])], (2, 0, 1, 1)),
    "a taint that only informs": ([resource_slice("n", [device("x", taint="None")])], (1, 0, 1, 0)),
    "a tainted device in use": (
        [resource_slice("n", [device("x", taint="NoSchedule"), device("y")]), *held("x")],
        (2, 1, 1, 0),
    ),
    "a rule for one device": ([PAIR, taint_rule({"pool": "n", "device": "y"})], (2, 0, 1, 1)),
    "a rule for all": ([PAIR, taint_rule({})], (2, 0, 0, 2)),
    "a rule for another driver": ([PAIR, taint_rule({"driver": "nic.example.com"})], (2, 0, 2, 0)),
    "a rule without a selector": ([PAIR, taint_rule(None)], (2, 0, 2, 0)),
    "a device that its last pod left unhealthy": ([PAIR, holder("x", exited(1), "Unhealthy")], (2, 0, 1, 1)),
    "a device that its last pod left healthy": ([PAIR, holder("x", exited(1), "Healthy")], (2, 0, 2, 0)),
    "a claim that the input lacks": ([PAIR, holder("x")], (2, None, None, None)),
}


@pytest.mark.parametrize("case", DEVICES)
def test_dra_devices(look, case):
    objects, figures = DEVICES[case]
    assert look(machine("n", gpus=0), *objects)["figures"] == figures


def test_a_reboot_outdates_the_report_of_a_finished_pod(look):
    row = look(machine("n", gpus=0, since=10), PAIR, holder("x", exited(1), "Unhealthy"))
    assert (row["gpu_free"], row["problems"]) == (2, [])


def test_bad_devices_are_problems_of_their_node(look, runlens, tmp_path):
    row = look(machine("n", gpus=0), PAIR, taint_rule({"device": "y"}), claim("x"), holder("x", health="Unhealthy"))
    assert row["problems"] == ["1 GPU tainted example.com/repair:NoSchedule", "1 device unhealthy"]
    assert "1 of 2 GPUs" in runlens("check", "--min-gpus", "2", "--from", tmp_path, code=1).stdout


def test_a_pod_that_fails_on_an_unhealthy_device_is_not_to_blame(runlens, tmp_path):
    stage(tmp_path, [machine("n", gpus=0), PAIR, holder("x", exited(1), "Unhealthy")])
    assert runlens.json("why", "x", "--from", tmp_path)["cause"] == "gpu_hardware_error"


def tainted(key, effect="NoSchedule"):
    return {"taints": [{"key": key, "effect": effect}]}


@pytest.mark.parametrize(
    ("fields", "free"),
    [
        *(({"problems": [condition(f"{kind}Pressure")]}, 0) for kind in ("Disk", "Memory", "PID")),
        ({"problems": [condition("NetworkUnavailable")]}, 0),
        ({"problems": [condition("DiskPressure", False)]}, 6),
        (tainted("node.kubernetes.io/disk-pressure"), 0),
        (tainted("ToBeDeletedByClusterAutoscaler"), 0),
        (tainted("karpenter.sh/disrupted"), 0),
        (tainted("DeletionCandidateOfClusterAutoscaler", "PreferNoSchedule"), 6),
        (tainted(GPU), 6),
    ],
)
def test_a_node_that_takes_no_pods_has_none_free(look, fields, free):
    assert look(machine("n", **fields), pod("run", on="n", spec=template(2)))["figures"] == (8, 2, free, 6 - free)


@pytest.mark.parametrize(
    ("labels", "offers", "slices"),
    [
        ({"nvidia.com/gpu.replicas": "1"}, {GPU: 8}, 0),
        ({"nvidia.com/gpu.replicas": "4"}, {GPU: 8}, 8),
        ({"nvidia.com/gpu.replicas": "4"}, {GPU: 1, "nvidia.com/gpu.shared": 4}, 4),
        ({"nvidia.com/gpu.product": "A100-SXM4-40GB-MIG-1g.5gb"}, {GPU: 7}, 7),
        ({"cloud.google.com/gke-max-shared-clients-per-gpu": "2"}, {GPU: 2}, 2),
        ({}, {GPU: 1, "nvidia.com/mig-1g.10gb": 7}, 7),
    ],
)
def test_a_total_with_slices_says_so(look, runlens, tmp_path, labels, offers, slices):
    node = machine("n", labels=labels)
    node["status"] |= {"capacity": offers, "allocatable": offers}
    assert look(node)["gpu_slices"] == slices
    for command in ("runs", "nodes", "inventory"):
        told = f"{slices} of the {sum(offers.values())} are slices" in runlens(command, "--from", tmp_path).stdout
        assert told == (slices > 0)
