"""What `why` looks up in a real API server: Normal events, unknown kinds, PodGroups and their queues."""

from datetime import UTC, datetime

import pytest

from harness import job, pod, wait_until
from harness.builders import schemaless_crd
from harness.scenes import reference_to

VOLCANO = "scheduling.volcano.sh"


@pytest.fixture(scope="module", autouse=True)
def crds(control_plane):
    kinds = [
        schemaless_crd("example.com", "Trial"),
        schemaless_crd(VOLCANO, "PodGroup", versions=("v1beta1",)),
        schemaless_crd(VOLCANO, "Queue", "Cluster", ("v1beta1",)),
    ]
    names = [f"crd/{crd['metadata']['name']}" for crd in kinds]
    control_plane.apply(*kinds)
    control_plane.kubectl("wait", "--for=condition=Established", *names)
    yield
    control_plane.kubectl("delete", *names)


def custom(api, kind, name, spec, owner=None):
    owners = {"ownerReferences": [reference_to(owner) | {"controller": True}]} if owner else {}
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, **owners}, "spec": spec}


def note(space, subject, reason, message):
    """A Normal event of just now."""
    about = reference_to(subject) | {"namespace": space.name}
    event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": f"{about['name']}.{reason.lower()}"}}
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    space.apply(
        event | {"type": "Normal", "reason": reason, "message": message, "involvedObject": about, "lastTimestamp": now}
    )


def check_everywhere(runlens, space, folder, cause, words):
    """The command, a server and a snapshot agree."""
    live = runlens.inside(space.lab)
    wait_until(lambda: live.json("why", "run", "-n", space.name)["cause"] == cause, cause)
    live("snapshot", folder, "run", "-n", space.name, "--no-logs")
    answers = [
        live.json("why", "run", "-n", space.name),
        live.serve("-n", space.name).json("why", run_id="run", namespace=space.name),
        runlens.json("why", "run", "--from", folder),
    ]
    for why in answers:
        assert why["cause"] == cause and words in " ".join([why["summary"], *(e["text"] for e in why["evidence"])]), why


def test_the_status_of_an_unknown_owner(runlens, control_plane_namespace, tmp_path):
    space = control_plane_namespace
    space.apply(custom("example.com/v1", "Trial", "run", {"password": "hunter2hunter2"}))
    member = pod("run-0", nodeName="gpu-1")
    member["metadata"]["ownerReferences"] = [reference_to(space.get("trial/run")) | {"controller": True}]
    space.apply(member)
    space.lab.set_status("trial/run", "-n", space.name, status={"state": "FAILED", "error": "no savepoint"})
    space.lab.set_status("pod/run-0", "-n", space.name, status={"phase": "Succeeded"})
    check_everywhere(runlens, space, tmp_path, "unknown", "no savepoint")
    assert "hunter2" not in (tmp_path / "cluster.json").read_text()

    space.kubectl("create", "role", "reader", "--verb=list", "--resource=pods")
    space.kubectl("create", "rolebinding", "reader", "--role=reader", "--user=reader")
    wait_until(lambda: space.kubectl("get", "pods", "--as", "reader"), "the role to take effect")
    errors = runlens.inside(space.lab).json("why", "run", "-n", space.name, "--as", "reader")["errors"]
    assert "could not read the status of its Trial: forbidden" in errors


def test_the_events_of_a_deleted_pod(runlens, control_plane_namespace, tmp_path):
    space = control_plane_namespace
    space.apply(job("run"), pod("run-x"))
    note(space, space.get("job/run"), "SuccessfulCreate", "Created pod: run-x")
    note(space, space.get("pod/run-x"), "ScaleDown", "deleting pod for node scale down")
    space.kubectl("delete", "pod", "run-x")
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    ends = [{"type": kind, "status": "True", "lastTransitionTime": now} for kind in ("FailureTarget", "Failed")]
    space.lab.set_status("job/run", "-n", space.name, status={"conditions": ends, "startTime": now, "failed": 1})
    check_everywhere(runlens, space, tmp_path, "disrupted", "scale down")


def test_a_gang_that_its_queue_keeps_out(runlens, control_plane_namespace, tmp_path):
    space = control_plane_namespace
    space.apply(job("run"), custom(f"{VOLCANO}/v1beta1", "Queue", space.name, {"capability": {"memory": "8Gi"}}))
    wants = {"queue": space.name, "minMember": 1, "minResources": {"memory": "4Gi"}}
    space.apply(custom(f"{VOLCANO}/v1beta1", "PodGroup", "gang", wants, space.get("job/run")))
    note(space, space.get(f"podgroup.{VOLCANO}/gang"), "Unschedulable", "resource in cluster is overused: overused cpu")
    check_everywhere(runlens, space, tmp_path / "overused", "insufficient_resources", "overused cpu")

    space.lab.set_status(f"queue.{VOLCANO}/{space}", status={"state": "Open", "allocated": {"memory": "6Gi"}})
    check_everywhere(runlens, space, tmp_path / "full", "waiting_for_quota", "6Gi of memory in use")
    listed = runlens.inside(space.lab).json("queues", space.name)
    assert [(row["name"], row["cause"]) for row in listed["workloads"]] == [("run", "waiting_for_quota")]
