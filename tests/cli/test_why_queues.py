"""Runs that wait in Kueue's queues, or lost their place there."""

import json

import pytest

from harness.answers import check_why
from harness.builders import KUEUE
from harness.operators import deployment
from harness.paths import ROOT
from harness.scenes import (
    GPU,
    LIMITED,
    SERVER,
    admitted,
    condition,
    exited,
    kueue,
    machine,
    pod,
    queue,
    queued,
    reference_to,
    stage,
    template,
    terminating,
    with_metadata,
    with_status,
)

FLAVORS = [kueue("ResourceFlavor", name, {"nodeLabels": {"gpu": name}}) for name in ("h100", "a100")]
H100S = [machine(name, labels={"gpu": "h100"}) for name in ("gpu-1", "gpu-2")]
SHORT = f"couldn't assign flavors to pod set main: insufficient unused quota for {GPU} in flavor h100, 3 more needed"
CPU_SHORT = "insufficient unused quota for cpu in flavor h100, 4 more needed"
NEVER_FITS = (
    f"insufficient quota for {GPU} in flavor h100, "
    "previously considered podsets requests (0) + current podset request (16) > maximum capacity (8)"
)
OVER_LIMIT_RANGE = "resources didn't satisfy LimitRange constraints: requests must not be above the limitRange max"
FOR_VIP = "Preempted to accommodate a workload (UID: team-Workload-job-vip, JobUID: team-Job-vip) due to prioritization"


def refused(message, reason="Pending"):
    return {"conditions": [condition("QuotaReserved", False, reason, message)]}


def unassigned(**by_pod_set):
    return refused("; ".join(f"couldn't assign flavors to pod set {name}: {why}" for name, why in by_pod_set.items()))


def pod_set(name, gpus, count=1, **fields):
    return {"name": name, "count": count, "template": template(gpus), **fields}


def queued_as(*pod_sets):
    owner, workload = queued("run", "q", 1)
    workload["spec"]["podSets"] = pod_sets
    return [owner, workload]


def full_by_its_own_count(gpus):
    cluster_queue, local_queue = queue("q", gpus)
    reserved = [{"name": "h100", "resources": [{"name": GPU, "total": gpus}]}]
    return [
        with_status(cluster_queue, admittedWorkloads=2, reservingWorkloads=2, flavorsReservation=reserved),
        local_queue,
    ]


def as_v1beta1(objects):
    return json.loads(json.dumps(objects).replace("/v1beta2", "/v1beta1").replace('"cohortName"', '"cohort"'))


def being_preempted(state):
    owner, workload, _ = admitted("run", "q", 4)
    owner["spec"]["suspend"] = True
    workload["status"]["conditions"].append(condition("Evicted", reason="Preempted", message=FOR_VIP, at=12))
    return [*queue("q", 4), *queued("vip", "q", 4), owner, workload, terminating(pod("run-0", state, owner=owner))]


def preempted_group(*pods):
    labels = {f"{KUEUE}/pod-group-name": "run", f"{KUEUE}/queue-name": "q"}
    members = [with_metadata(p, labels=labels, annotations={f"{KUEUE}/pod-group-total-count": "2"}) for p in pods]
    conditions = [condition("QuotaReserved"), condition("Admitted"), condition("Evicted", reason="Preempted")]
    spec = {"queueName": "q", "podSets": [pod_set("main", 1, count=2)]}
    status = {"conditions": conditions, "admission": {"clusterQueue": "q"}}
    tags = {
        "annotations": {f"{KUEUE}/is-group-workload": "true"},
        "ownerReferences": [reference_to(p) for p in members],
    }
    return [*queue("q", 8), kueue("Workload", "run", spec, status, **tags), *members]


def with_a_gated_replica():
    gated = pod("gated", on=None, spec=template(1, schedulingGates=[{"name": f"{KUEUE}/admission"}]))
    workload = kueue("Workload", "pod-gated", {"queueName": "q", "podSets": [pod_set("main", 1)]}, owner=gated)
    return [*deployment(2, [pod("serving", spec=SERVER), gated]), workload]


def doubling(gpus):
    """An elastic Job with one admitted pod, and a second slice that asks for two."""
    owner, first, member = admitted("run", "q", gpus)
    owner["spec"].update(parallelism=2, completions=2)
    spec = {"queueName": "q", "podSets": [{"name": "main", "count": 2, "template": template(gpus)}]}
    notes = {f"{KUEUE}/workload-slice-replacement-for": "team/job-run"}
    gated = template(gpus, schedulingGates=[{"name": f"{KUEUE}/elastic-job"}])
    second = kueue("Workload", "job-run-2", spec, refused(SHORT), owner=owner, annotations=notes)
    return [owner, first, second, member, pod("run-1", on=None, spec=gated, owner=owner)]


# name: objects, (cause, culprit, words of the answer)
CASES = {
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
        [
            *queue("q", 4),
            *admitted("a", "q", 2),
            *(pod(f"tenant-{on}", on=on, spec=template(6)) for on in ("gpu-1", "gpu-2")),
            *queued("run", "q", 4),
        ],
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
    "a Workload that was not read": (
        queued("run", "q", 4)[:1],
        ("queued", None, "its Workload, which says why it waits, was not read"),
    ),
    "holders that were not read still count": (
        [*full_by_its_own_count(8), *queued("run", "q", 4, status=refused(SHORT))],
        ("waiting_for_quota", "q", "q uses 8, and its nominal quota is 8"),
    ),
    "partial admission needs only its minimum": (
        [*queue("q", 4), *admitted("a", "q", 3), *queued_as(pod_set("main", 1, count=8, minCount=2))],
        ("waiting_for_quota", "q", "it needs 2 GPUs"),
    ),
    "two pod sets take a flavor each": (
        [
            *queue("q", {"a100": 4, "h100": 4}),
            *admitted("a", "q", 4),
            *queued_as(pod_set("head", 4), pod_set("workers", 4)),
        ],
        ("waiting_for_quota", "q", "4 GPUs of flavor h100"),
    ),
    "a cohort in v1beta1": (
        as_v1beta1(
            [
                *queue("q", 2, cohortName="c"),
                *queue("other", 6, cohortName="c"),
                *admitted("a", "other", 6),
                *queued("run", "q", 4),
            ]
        ),
        ("waiting_for_quota", "q", "cohort c has 2 of 8 free"),
    ),
    "a file that lacks the rest of the cohort trusts Kueue": (
        [*queue("q", 2, cohortName="c"), *queued("run", "q", 4, status=refused(SHORT))],
        ("waiting_for_quota", "q", "short of 3 GPUs, according to Kueue's last attempt"),
    ),
    "the only queue of its cohort has nothing to borrow": (
        [*queue("q", 2, cohortName="c"), *queued("run", "q", 4)],
        ("exceeds_max_quota", "q", "never give more than 2"),
    ),
    "a pod set that never fits outranks one that is short": (
        [queue("q", 8)[1], *queued("run", "q", 16, status=unassigned(head=CPU_SHORT, workers=NEVER_FITS))],
        ("exceeds_max_quota", "q", "never give over 8 GPUs"),
    ),
    "a resource that never fits outranks one that is short": (
        [queue("q", 8)[1], *queued("run", "q", 16, status=unassigned(main=f"{NEVER_FITS}, {CPU_SHORT}"))],
        ("exceeds_max_quota", "q", "never give over 8 GPUs"),
    ),
    "Kueue's reason names a missing LocalQueue": (
        queued("run", "q", 4, status=refused("LocalQueue q doesn't exist", "Misconfigured")),
        ("local_queue_missing", "q", 'no LocalQueue "q"'),
    ),
    "Kueue's reason names the topology": (
        [queue("q", 8)[1], *queued("run", "q", 4, status=refused("no room", "TopologyPlacementFailed"))],
        ("topology_unsatisfied", "q", "no rack or block"),
    ),
    "a LimitRange": (
        [*queue("q", 8), *queued("run", "q", 1, status=refused(OVER_LIMIT_RANGE))],
        ("pod_creation_denied", None, "Kueue refuses its pods' requests or limits"),
    ),
    "behind the head of a StrictFIFO queue": (
        [
            *queue("q", 8, queueingStrategy="StrictFIFO"),
            *admitted("a", "q", 7),
            *queued("big", "q", 8, age=900),
            *queued("run", "q", 1),
        ],
        ("blocked_by_queue_head", "big", "It needs 8 GPUs, with 1 free"),
    ),
    "short of quota behind a head that never fits": (
        [
            *queue("q", 8, queueingStrategy="StrictFIFO"),
            *admitted("a", "q", 8),
            *queued("big", "q", 16, age=900),
            *queued("run", "q", 1),
        ],
        ("waiting_for_quota", "q", "Nothing behind it starts"),
    ),
    "one replica of a Deployment is gated": (
        [*queue("q", 4), *admitted("a", "q", 4), *with_a_gated_replica()],
        ("waiting_for_quota", "q", "it needs 1 GPU"),
    ),
    "a preempted pod's exit is not a failure": (
        being_preempted(exited(1, 5)),
        ("preempted", "vip", "its pods are stopping"),
    ),
    "a preempted group's kill is not the memory limit": (
        preempted_group(terminating(pod("killed", exited(137, 5), spec=LIMITED)), terminating(pod("stopping"))),
        ("preempted", None, "Nothing replaces them"),
    ),
    "an elastic job that grows is charged only the difference": (
        [*queue("q", 8), *admitted("a", "q", 2), *doubling(4)],
        ("waiting_for_quota", "q", "2 short"),
    ),
    "its prebuilt Workload is missing": (
        [
            *queue("q", 8),
            *queued("other", "q", 1),
            with_metadata(queued("run", "q", 1)[0], annotations={f"{KUEUE}/prebuilt-workload-name": "ahead-of-time"}),
        ],
        ("queued", None, "Workload ahead-of-time does not exist"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_cause_and_culprit(runlens, tmp_path, name):
    objects, wanted = CASES[name]
    check_why(runlens, stage(tmp_path, [*H100S, *FLAVORS, *objects]), "waiting", *wanted)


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
