"""Free GPUs and the drain forecast, against the real scheduler and kubectl."""

import json
import re

import pytest

from harness import job, pod, wait_until
from harness.builders import replicated
from harness.devices import API, DRIVER, device, resource_slice, taint_rule, whole_and_halves

GATES = ("DRAPartitionableDevices", "DRADeviceTaints", "ResourceHealthStatus", "ContainerRestartRules")


@pytest.fixture(scope="module")
def lab(start_lab):
    with start_lab(nodes=1, gpus=0, gates=GATES) as started:
        yield started


def both_encodings(runlens, lab, tmp_path, *question):
    """The live answer, which is read as protobuf, and the one from kubectl's JSON."""
    kinds = "nodes,pods,jobs,daemonsets,statefulsets,resourceslices,resourceclaims,devicetaintrules"
    (tmp_path / "export.json").write_text(json.dumps(lab.get(kinds, "-A")))
    return [runlens.inside(lab).json(*question), runlens.json(*question, "--from", tmp_path / "export.json")]


def is_scheduled(lab, name, *among):
    """Submits a pod that claims one of those devices."""
    selector = {"cel": {"expression": f'device.attributes["{DRIVER}"].name in {json.dumps(among)}'}}
    spec = {"devices": {"requests": [{"name": "gpu", "exactly": {"deviceClassName": DRIVER, "selectors": [selector]}}]}}
    claim = {"apiVersion": API, "kind": "ResourceClaim", "metadata": {"name": name}, "spec": spec}
    lab.apply(claim, pod(name, resourceClaims=[{"name": "gpu", "resourceClaimName": name}]))

    def decision():
        return [c for c in lab.get("pod", name)["status"].get("conditions", []) if c["type"] == "PodScheduled"]

    return wait_until(decision, "the scheduler")[0]["status"] == "True"


def test_the_free_devices_are_those_that_the_scheduler_gives_out(runlens, lab, tmp_path):
    cards = ["x", "y", "z"]
    devices = [
        *(one for card in cards for one in whole_and_halves(card)),
        device("bad", taint="NoSchedule"),
        device("ruled"),
    ]
    lab.apply(
        {"apiVersion": API, "kind": "DeviceClass", "metadata": {"name": DRIVER}, "spec": {}},
        taint_rule({"device": "ruled"}),
        pod("bystander"),
        resource_slice("gpu-1", devices, **{card: {"memory": "80Gi"} for card in cards}),
    )
    server = runlens.inside(lab).serve()

    def expect(used, free):
        want = {"capacity": 5, "used": used, "free": free, "unusable": 2}
        for reply in both_encodings(runlens, lab, tmp_path, "nodes"):
            assert want.items() <= reply["gpus"].items()
        wait_until(lambda: server.json("summary")["gpus"] == want, "the server to agree")

    expect(used=0, free=3)
    assert is_scheduled(lab, "whole", "x")
    assert is_scheduled(lab, "half", "y-b")
    expect(used=2, free=1)
    assert not is_scheduled(lab, "refused", "x-a", "x-b", "y", "bad", "ruled")
    assert is_scheduled(lab, "last", *cards)
    expect(used=3, free=0)

    report = {"name": "claim:gpu", "resources": [{"resourceID": f"{DRIVER}/gpu-1/x", "health": "Unhealthy"}]}
    # A node without a kubelet, which would take the report back.
    lab.apply({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "still"}})
    sick = pod("sick", nodeName="still", resourceClaims=[{"name": "gpu", "resourceClaimName": "whole"}])
    sick["spec"]["containers"][0] |= {
        "resources": {"claims": [{"name": "gpu"}]},
        "restartPolicy": "Never",
        "restartPolicyRules": [{"action": "Restart", "exitCodes": {"operator": "In", "values": [41, 42]}}],
    }
    lab.apply(sick)
    status = {"name": "main", "image": "i", "imageID": "i", "ready": False, "restartCount": 0}
    status |= {"state": {"terminated": {"exitCode": 42}}, "allocatedResourcesStatus": [report]}
    lab.set_status("pod/sick", status={"phase": "Running", "containerStatuses": [status]})
    for reply in both_encodings(runlens, lab, tmp_path, "nodes", "still"):
        [row] = reply["nodes"]
        assert ("1 device unhealthy" in row["problems"], row["runs"][0]["lifecycle"]) == (True, "placed")
    lab.kubectl("delete", "node/still")
    lab.kubectl("delete", "pods", "--all", "--force")


def test_a_drain_needs_the_flags_that_kubectl_asks_for(runlens, lab, tmp_path):
    scratch = {"volumes": [{"name": "scratch", "emptyDir": {}}]}
    agent = replicated("DaemonSet", "agent")
    agent["spec"]["template"]["spec"] |= scratch
    steps = [
        (job("done", "true", template=scratch), "Succeeded", []),
        (agent, "Running", ["--ignore-daemonsets"]),
        (job("cache", template=scratch, backoffLimit=6), "Running", ["--delete-emptydir-data", "--ignore-daemonsets"]),
        (pod("bare"), "Running", ["--delete-emptydir-data", "--force", "--ignore-daemonsets"]),
    ]
    for added, phase, flags in steps:
        lab.apply(added)

        def has_settled(name=added["metadata"]["name"], phase=phase):
            pods = lab.get("pods")["items"]
            return any(one["metadata"]["name"].startswith(name) and one["status"]["phase"] == phase for one in pods)

        wait_until(has_settled, "its pod")
        with lab.start("kubectl", "drain", "gpu-1", "--dry-run=server") as drain:
            assert (drain.wait(60) != 0) == bool(flags)
            assert sorted(set(re.findall(r"use (--[a-z-]+)", drain.stderr))) == flags
        for reply in both_encodings(runlens, lab, tmp_path, "nodes", "gpu-1"):
            forecast = reply["nodes"][0]["drain"]
            assert forecast["flags"] == flags
    assert [run["name"] for run in forecast["runs"] if run["loses_data"]] == ["cache"]
    assert "The emptyDir data of default/job/cache would be lost." in runlens.inside(lab)("nodes", "gpu-1").stdout


def test_a_node_is_blamed_for_what_its_logs_show(runlens, lab):
    def fail_three_times(name, line):
        lab.apply(*(job(f"{name}-{i}", f"echo '{line}'; exit 1") for i in range(3)))
        lab.kubectl("wait", "--for=condition=Failed", "--timeout=120s", *(f"job/{name}-{i}" for i in range(3)))
        return runlens.inside(lab).json("nodes")["nodes"][0]["failed_runs"]

    assert fail_three_times("bug", "KeyError: lr") == []
    assert fail_three_times("ecc", "RuntimeError: CUDA error: uncorrectable ECC error encountered") == [
        f"default/job/ecc-{i}" for i in range(3)
    ]
