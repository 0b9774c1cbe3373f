"""Waits that the recording does not have."""

import json

import pytest

from harness.paths import ROOT
from harness.scenes import (
    GPU,
    admitted,
    condition,
    job,
    kueue,
    machine,
    made,
    pod,
    queue,
    queued,
    stage,
    stuck,
    template,
    unschedulable,
    warning,
)

CONTROL_PLANE = machine("cp", 0, taints=[{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}])
RESERVED = [{"key": "team", "value": "b", "effect": "NoSchedule"}]
FLAVORS = [kueue("ResourceFlavor", name, {"nodeLabels": {"gpu": name}}) for name in ("h100", "a100")]
H100S = [machine(name, labels={"gpu": "h100"}) for name in ("gpu-1", "gpu-2")]
MIXED = "0/2 nodes are available: 1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }, 1 "
SHORT = f"couldn't assign flavors to pod set main: insufficient unused quota for {GPU} in flavor h100, 3 more needed"


def refused(message):
    return {"conditions": [condition("QuotaReserved", False, "Pending", message)]}


def tenant(gpus=0, on="gpu-1", **resources):
    return pod(f"tenant-{on}", on=on, spec=template(gpus, resources))


def with_event(subject, *event):
    return [subject, warning(subject, *event)]


def group_of(present, total):
    tags = {"labels": {"kueue.x-k8s.io/pod-group-name": "run"}}
    tags["annotations"] = {"kueue.x-k8s.io/pod-group-total-count": str(total)}
    return [pod(f"member-{i}", on=None, **tags) for i in range(present)]


def with_claim(name):
    return template(volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": name}}])


def claim(name, phase):
    return made("v1", "PersistentVolumeClaim", name, {}, {"phase": phase})


# name: objects, (cause, culprit, words of the answer)
ON_NODES = {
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
        [*H100S, unschedulable("run", template(1), f"2 Insufficient {GPU}.")],
        ("queued", None, "a node has room"),
    ),
    "without the nodes": (
        [unschedulable("run", template(1), MIXED + f"Insufficient {GPU}.")],
        ("insufficient_resources", None, "rests on the scheduler's message"),
    ),
    "a missing claim": (
        [*H100S, claim("other", "Bound"), unschedulable("run", with_claim("data"))],
        ("volume_unavailable", "data", "does not exist"),
    ),
    "a claim that waits for its first consumer is not blamed": (
        [claim("data", "Pending"), machine("gpu-1", unschedulable=True), unschedulable("run", with_claim("data"))],
        ("untolerated_taint", "gpu-1", "kubectl uncordon gpu-1"),
    ),
    "a volume in another zone": (
        [*H100S, claim("data", "Bound"), unschedulable("run", with_claim("data"), "had volume node affinity conflict")],
        ("volume_unavailable", "data", "zone"),
    ),
    "a volume that cannot be attached": (
        with_event(
            pod("run", stuck("ContainerCreating"), spec=with_claim("data")), "FailedAttachVolume", "Multi-Attach"
        ),
        ("volume_unavailable", "data", "Multi-Attach"),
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
}

IN_QUEUES = {
    "the message is stale": (
        [*queue("q", 8), *queued("run", "q", 4, status=refused(SHORT))],
        ("queued", None, "may be down"),
    ),
    "a smaller request would fit": (
        [*queue("q", 8), *admitted("big", "q", 4), *queued("run", "q", 4, pods=2)],
        ("waiting_for_quota", "q", "submit it again with 4 GPUs: that fits now"),
    ),
    "two must end": (
        [
            *queue("q", 8),
            *admitted("a", "q", 4),
            *admitted("b", "q", 3),
            *admitted("c", "q", 1),
            *queued("run", "q", 7),
        ],
        ("waiting_for_quota", "q", "It fits once a and b end"),
    ),
    "one that is ahead takes the first to be freed": (
        [
            *queue("q", 8),
            *admitted("a", "q", 4),
            *admitted("b", "q", 4, on="gpu-2"),
            *queued("first", "q", 4, age=900),
            *queued("run", "q", 4),
        ],
        ("waiting_for_quota", "q", "once a and b end"),
    ),
    "quota alone is not enough": (
        [*queue("q", 4), *admitted("a", "q", 2), tenant(6), tenant(6, "gpu-2"), *queued("run", "q", 4)],
        ("waiting_for_quota", "q", "quota alone will not be enough"),
    ),
    "its own quota is lent out": (
        [
            *queue("q", 8, cohortName="c"),
            *queue("other", 0, cohortName="c"),
            *admitted("borrower", "other", 6),
            *queued("run", "q", 4),
        ],
        ("waiting_for_quota", "q", "borrower 6 GPUs (60s, in queue other)"),
    ),
    "a lending limit": (
        [
            *queue("q", 2, cohortName="c"),
            *queue("other", 8, {"lendingLimit": 1}, cohortName="c"),
            *queued("run", "q", 4),
        ],
        ("exceeds_max_quota", "q", "never give more than 3"),
    ),
    "a borrowing limit of zero": (
        [
            *queue("q", 2, {"borrowingLimit": 0}, cohortName="c"),
            *queue("other", 8, cohortName="c"),
            *queued("run", "q", 4),
        ],
        ("exceeds_max_quota", "q", "never give more than 2"),
    ),
    "quota in a parent cohort": (
        [
            *queue("q", 0, cohortName="child"),
            kueue("Cohort", "child", {"parentName": "top"}),
            kueue("Cohort", "top", {"resourceGroups": queue("x", 6)[0]["spec"]["resourceGroups"]}),
            *admitted("a", "q", 4),
            *queued("run", "q", 4),
        ],
        ("waiting_for_quota", "q", "has 2 free, 2 short"),
    ),
    "the flavor that suits it is full": (
        [
            *queue("q", {"a100": 8, "h100": 4}),
            *admitted("a", "q", 4),
            *queued("run", "q", 2, nodeSelector={"gpu": "h100"}),
        ],
        ("waiting_for_quota", "q", "of flavor h100"),
    ),
    "no flavor suits it": (
        [*queue("q", {"a100": 8, "h100": 8}), *queued("run", "q", 2, nodeSelector={"gpu": "b200"})],
        ("flavor_mismatch", "q", "gpu=b200"),
    ),
    "a resource that is not covered": (
        [
            *queue("q", 8),
            *queued(
                "run",
                "q",
                1,
                resources={"cpu": 1},
                status=refused("couldn't assign flavors to pod set main: resource cpu unavailable in ClusterQueue"),
            ),
        ],
        ("exceeds_max_quota", "q", "does not cover"),
    ),
    "a stopped LocalQueue": (
        [
            queue("q", 8)[0],
            kueue("LocalQueue", "local", {"clusterQueue": "q", "stopPolicy": "Hold"}),
            *queued("run", "local", 1),
        ],
        ("queue_stopped", "local", "kubectl patch localqueue local"),
    ),
    "a missing ClusterQueue": (
        [*queue("q", 8), kueue("LocalQueue", "local", {"clusterQueue": "gone"}), *queued("run", "local", 1)],
        ("cluster_queue_inactive", "gone", "does not exist"),
    ),
    "an old eviction yields to the present obstacle": (
        [
            *queue("q", 4),
            *admitted("a", "q", 4),
            *queued(
                "run",
                "q",
                4,
                status={"conditions": [condition("Evicted", reason="PodsReadyTimeout"), condition("Requeued")]},
            ),
        ],
        ("waiting_for_quota", "q", "4 short"),
    ),
    "queues that were not read are not missing": (queued("run", "q", 4), ("queued", None, "gives no reason")),
}
CASES = ON_NODES | {name: ([*H100S, *FLAVORS, *objects], want) for name, (objects, want) in IN_QUEUES.items()}


@pytest.mark.parametrize("name", CASES)
def test_cause_and_culprit(runlens, tmp_path, name):
    objects, (cause, culprit, words) = CASES[name]
    folder = stage(tmp_path, objects)
    why = runlens.json("why", "run", "--from", folder)
    assert (why["cause"], (why["culprit"] or {}).get("name")) == (cause, culprit), why
    assert words in " ".join(
        [why["summary"], *(e["text"] for e in why["evidence"]), *why["next_steps"], *why["errors"]]
    )
    assert runlens.json("runs", "--search", "/run", "--from", folder)["runs"][0]["cause"] == cause


@pytest.mark.parametrize(
    ("run", "cause", "culprit"),
    [
        ("dpo-13b", "waiting_for_quota", "llm"),
        ("reward-model-b", "queued", None),  # Kueue has never looked at it.
        ("lr-sweep-7", "preempted", "release-candidate-eval"),
        ("moe-router-test", "local_queue_missing", "trainig"),
        ("pretrain-3b-burst", "admission_check_pending", "cloud-burst"),
        ("video-diffusion-xl", "exceeds_max_quota", "vision"),
        ("resnet-repro", "cluster_queue_inactive", "a100-legacy"),
        ("vit-huge-finetune", "insufficient_resources", None),
    ],
)
def test_one_namespace_is_enough_for_the_best_that_it_allows(runlens, run, cause, culprit):
    objects = json.loads((ROOT / "data/demo/cluster.json").read_text())["items"]
    namespace = next(o["metadata"]["namespace"] for o in objects if o["metadata"]["name"] == run)
    visible = {"kind": "List", "items": [o for o in objects if o["metadata"].get("namespace") == namespace]}
    why = runlens("why", run, "--from", "-", "-o", "json", stdin=json.dumps(visible)).json()
    assert (why["cause"], (why["culprit"] or {}).get("name")) == (cause, culprit), why
