"""What `fit` says of each kind of run, in staged clusters."""

from typing import Any

import pytest
import yaml

from harness import Runlens
from harness import scenes as s
from harness.builders import KUEUE, Json
from harness.manifests import NO_POLICIES, fit_all, fit_in, manifest, new_job
from harness.scenes import GPU, template

NODES = [s.machine("gpu-1"), s.machine("gpu-2"), s.pod("idle")]
FLAVOR = s.kueue("ResourceFlavor", "h100", {})
PREEMPTS = {"withinClusterQueue": "LowerPriority"}


def full_queue(name: str = "main", gpus: int = 8, cpu: str = "100", **spec: Any) -> list[Json]:
    """With quota for CPU and memory too."""
    queue, local = s.queue(name, gpus, **spec)
    (group,) = queue["spec"]["resourceGroups"]
    group["coveredResources"] += ["cpu", "memory"]
    group["flavors"][0]["resources"] += [
        {"name": "cpu", "nominalQuota": cpu},
        {"name": "memory", "nominalQuota": "1Ti"},
    ]
    return [FLAVOR, queue, local]


def cluster_wide(api: str, kind: str, name: str, **fields: Any) -> Json:
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name}, **fields}


def priority(name: str, value: int) -> Json:
    return cluster_wide(f"{KUEUE}/v1beta2", "WorkloadPriorityClass", name, value=value)


def with_resources(resources: Json, **spec: Any) -> Json:
    pods = template(**spec)
    pods["spec"]["containers"][0]["resources"] = resources
    return pods


def limit_range(**item: Json) -> Json:
    return s.made("v1", "LimitRange", "limits", {"limits": [{"type": "Container", **item}]})


def resource_quota(hard: Json, used: Json | None = None, **spec: Any) -> Json:
    return s.made("v1", "ResourceQuota", "budget", {"hard": hard, **spec}, {"hard": hard, "used": used or {}})


def job_template(pods: int, of: Json, step: str = "") -> Json:
    labels = {"trainer.kubeflow.org/trainjob-ancestor-step": step} if step else {}
    return {"metadata": {"labels": labels}, "spec": {"parallelism": pods, "completions": pods, "template": of}}


def runtime(policy: Json, **roles: str) -> Json:
    """Each role with its step."""
    node = template(1)
    node["spec"]["containers"][0]["name"] = "node"
    jobs = [{"name": role, "template": job_template(1, node, step)} for role, step in roles.items()]
    spec = {"mlPolicy": policy, "template": {"spec": {"replicatedJobs": jobs}}}
    return cluster_wide("trainer.kubeflow.org/v1alpha1", "ClusterTrainingRuntime", "torch", spec=spec)


def train_job(queue: str = "", **spec: Any) -> Json:
    return manifest("trainer.kubeflow.org/v1alpha1", "TrainJob", {"runtimeRef": {"name": "torch"}, **spec}, queue=queue)


def replicas(count: int, gpus: int) -> Json:
    return {"replicas": count, "template": template(gpus)}


RAY = {
    "headGroupSpec": {"template": template(1)},
    "workerGroupSpecs": [{"groupName": "gpu", "numOfHosts": 2, **replicas(2, 2)}],
}
RAY_JOB = {"rayClusterSpec": RAY, "shutdownAfterJobFinishes": True}
TORCH = {"pytorchReplicaSpecs": {"Worker": replicas(3, 2), "Master": replicas(1, 2)}}
# Each with its pod sets and its pods, and the GPUs of them all.
KINDS: dict[str, tuple[str, Json, list[str], int, int]] = {
    "Job": ("batch/v1", {"parallelism": 5, "completions": 3, "template": template(2)}, ["main"], 3, 6),
    "JobSet": (
        "jobset.x-k8s.io/v1alpha2",
        {"replicatedJobs": [{"name": "node", "replicas": 2, "template": job_template(3, template(1))}]},
        *(["node"], 6, 6),
    ),
    "MPIJob": (
        "kubeflow.org/v2beta1",
        {"mpiReplicaSpecs": {"Worker": replicas(2, 4), "Launcher": {"template": template(0, {"cpu": 1})}}},
        *(["launcher", "worker"], 3, 8),
    ),
    "PyTorchJob": ("kubeflow.org/v1", TORCH, ["master", "worker"], 4, 8),
    "TFJob": (
        "kubeflow.org/v1",
        {"tfReplicaSpecs": {"Worker": replicas(2, 1), "PS": replicas(1, 1)}},
        ["ps", "worker"],
        3,
        3,
    ),
    "RayCluster": ("ray.io/v1", RAY, ["head", "gpu"], 5, 9),
    "RayJob": ("ray.io/v1", RAY_JOB, ["head", "gpu", "submitter"], 6, 9),
    "TrainJob": (
        "trainer.kubeflow.org/v1alpha1",
        {"runtimeRef": {"name": "torch"}, "trainer": {"numNodes": 3, "resourcesPerNode": {"limits": {GPU: 4}}}},
        *(["node"], 3, 12),
    ),
    "LeaderWorkerSet": (
        "leaderworkerset.x-k8s.io/v1",
        {
            "replicas": 2,
            "leaderWorkerTemplate": {"size": 3, "leaderTemplate": template(2), "workerTemplate": template(1)},
        },
        *(["leader", "worker"], 6, 8),
    ),
    "Deployment": ("apps/v1", replicas(3, 2), ["main"], 3, 6),
    "StatefulSet": ("apps/v1", replicas(3, 2), ["main"], 3, 6),
    "Pod": ("v1", template(4)["spec"], ["main"], 1, 4),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_takes_exactly_its_quota(runlens: Runlens, kind: str) -> None:
    api, spec, sets, pods, gpus = KINDS[kind]
    new = manifest(api, kind, spec, queue="main")
    others = [*NODES, runtime({"numNodes": 1}, node="trainer")]
    enough = fit_in(runlens, [*others, *full_queue(gpus=gpus)], new)
    assert (enough["outcome"], enough["run_id"]) == ("starts", f"team/{kind.lower()}/new"), enough
    assert ([one["name"] for one in enough["pod_sets"]], enough["pods_wanted"]) == (sets, pods)
    short = fit_in(runlens, [*others, *full_queue(gpus=gpus - 1)], new)
    if kind in ("PyTorchJob", "TFJob"):
        assert (short["outcome"], short["admitted"]) == ("unknown", None)
        assert f"by default Kueue ignores kind {kind}" in short["summary"]
    else:
        assert (short["outcome"], short["cause"], short["admitted"]) == ("never", "exceeds_max_quota", False), short


def test_a_workload_of_its_kind_shows_that_kueue_manages_it(runlens: Runlens) -> None:
    earlier = s.made("kubeflow.org/v1", "PyTorchJob", "earlier", TORCH)
    workload = s.owned_by(earlier, s.admitted("earlier", "main", 2)[1])
    new = manifest("kubeflow.org/v1", "PyTorchJob", TORCH, queue="main")
    result = fit_in(runlens, [*NODES, *full_queue(), earlier, workload], new)
    assert (result["outcome"], result["cause"], result["unknowns"]) == ("waits", "waiting_for_quota", [NO_POLICIES])


@pytest.mark.parametrize(
    ("spec", "cpu"),
    [
        ({}, "500m"),
        ({"submissionMode": "SidecarMode"}, "500m"),
        ({"submitterPodTemplate": template(0, {"cpu": 2})}, "2 CPUs"),
        ({"submissionMode": "HTTPMode", "rayClusterSpec": RAY | {"enableInTreeAutoscaling": True}}, "500m"),
    ],
)
def test_the_containers_that_kuberay_adds_are_charged(runlens: Runlens, spec: Json, cpu: str) -> None:
    new = manifest("ray.io/v1", "RayJob", RAY_JOB | spec, queue="main")
    new["metadata"]["annotations"] = {f"{KUEUE}/elastic-job": "true"}
    assert f"it needs {cpu}" in fit_in(runlens, [*NODES, *full_queue(gpus=16, cpu="100m")], new)["summary"]


REFUSED = {
    "shutdownAfterJobFinishes": manifest("ray.io/v1", "RayJob", {"rayClusterSpec": RAY}),
    "enableInTreeAutoscaling": manifest("ray.io/v1", "RayCluster", RAY | {"enableInTreeAutoscaling": True}),
    "job-min-parallelism": s.with_metadata(new_job(pods=2), annotations={f"{KUEUE}/job-min-parallelism": "2"}),
}


@pytest.mark.parametrize("field", REFUSED)
def test_what_kueues_webhook_denies_starts_only_without_kueue(runlens: Runlens, field: str) -> None:
    result = fit_in(runlens, [*NODES, *full_queue("default", gpus=16)], REFUSED[field])
    assert (result["outcome"], result["cause"], field in result["summary"]) == ("never", "invalid_spec", True)
    assert fit_in(runlens, NODES, REFUSED[field])["outcome"] == "starts"


def test_a_train_job_takes_its_runtime_from_the_input_or_says_that_it_is_missing(runlens: Runlens) -> None:
    mpi = runtime({"numNodes": 1, "mpi": {"runLauncherAsNode": True}}, node="", launcher="trainer")
    new = train_job(trainer={"numNodes": 2, "resourcesPerNode": {"limits": {GPU: 8}}})
    assert fit_in(runlens, NODES, new)["outcome"] == "unknown"
    assert [fit_in(runlens, NODES, new, mpi)[key] for key in ("outcome", "pods_wanted")] == ["starts", 2]
    assert fit_in(runlens, NODES[1:], new, mpi)["outcome"] == "never"
    missing = fit_in(runlens, [*NODES, mpi], train_job(runtimeRef={"name": "troch"}))
    assert (missing["outcome"], missing["cause"]) == ("never", "invalid_spec")
    assert 'but there is "torch"' in missing["summary"]


SELECTS = {"nodeSelector": {"pool": "none"}}
PATCHED = {"replicatedJobs": [{"name": "node", "template": {"spec": {"template": {"spec": SELECTS}}}}]}


@pytest.mark.parametrize(
    "patch",
    [
        {"podSpecOverrides": [{"targetJobs": [{"name": "node"}], **SELECTS}]},
        {"podTemplateOverrides": [{"targetJobs": [{"name": "node"}], "spec": SELECTS}]},
        {"runtimePatches": [{"manager": "me", "trainingRuntimeSpec": {"template": {"spec": PATCHED}}}]},
    ],
    ids=lambda patch: next(iter(patch)),
)
def test_a_train_jobs_patch_counts(runlens: Runlens, patch: Json) -> None:
    result = fit_in(runlens, [*NODES, runtime({}, node="trainer")], train_job(**patch))
    assert (result["outcome"], result["cause"]) == ("never", "node_selector_unmatched")


BUSY = [*NODES, *(s.pod(f"busy-{i}", on=f"gpu-{i}", spec=template(6)) for i in (1, 2))]
TAINTED = [s.machine("gpu-1", taints=[{"key": GPU, "value": "present", "effect": "NoSchedule"}]), s.pod("idle")]
ON_GKE = [s.with_metadata(TAINTED[0], labels={"cloud.google.com/gke-nodepool": "a"}), s.pod("idle")]
KATA = cluster_wide("node.k8s.io/v1", "RuntimeClass", "kata", overhead={"podFixed": {"cpu": "1"}})
LOW = cluster_wide("scheduling.k8s.io/v1", "PriorityClass", "low", value=-1)
APART = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "zone"}]}}
CLAIM = s.made("v1", "PersistentVolumeClaim", "data", {})
SUSPENDED = manifest("batch/v1", "Job", {"suspend": True, "template": template(1)})
GPU_QUOTA = {f"requests.{GPU}": "8"}
ON_NODES: dict[str, tuple[list[Json], Json, str, str | None, str]] = {
    "room": (NODES, new_job(8, 2), "starts", None, "the nodes have room for its 2 pods"),
    "fragments": (BUSY, new_job(4), "waits", "gpu_fragmentation", "the most free on one is 2"),
    "room for some": (BUSY, new_job(2, 3), "waits", "insufficient_resources", "room for 2 of its 3 pods"),
    "larger than a node": (NODES, new_job(9), "never", "insufficient_resources", "the largest has 8"),
    "larger than the cluster": (NODES, new_job(8, 3), "never", "insufficient_resources", "even empty nodes"),
    "no such label": (NODES, new_job(of=template(**SELECTS)), "never", "node_selector_unmatched", "pool=none"),
    "a taint": (TAINTED, new_job(), "never", "untolerated_taint", f"{GPU}=present:NoSchedule"),
    "a taint that the cloud tolerates": (ON_GKE, new_job(), "starts", None, ""),
    "a cordon": ([s.machine("gpu-1", unschedulable=True), s.pod("idle")], new_job(), "waits", "untolerated_taint", ""),
    "a named node": (BUSY[:-1], new_job(of=template(4, nodeName="gpu-1")), "waits", "insufficient_resources", ""),
    "overhead": (
        [*NODES, KATA],
        new_job(of=template(0, {"cpu": 8}, runtimeClassName="kata")),
        "never",
        "insufficient_resources",
        "9 CPUs",
    ),
    "no such runtime class": (
        [*NODES, KATA],
        new_job(of=template(runtimeClassName="cata")),
        "never",
        "invalid_spec",
        'is "kata"',
    ),
    "no such priority class": (
        [*NODES, LOW],
        new_job(of=template(priorityClassName="hi")),
        "never",
        "invalid_spec",
        '"hi"',
    ),
    "no such claim": (
        [*NODES, CLAIM],
        new_job(of=s.mounting("date")),
        "never",
        "volume_unavailable",
        'is "data"',
    ),
    "suspended": (NODES, SUSPENDED, "never", "suspended_by_user", ""),
    "a default request": (
        [*NODES, limit_range(defaultRequest={"cpu": "9"})],
        new_job(),
        "never",
        "insufficient_resources",
        "9 CPUs",
    ),
    "above a maximum": (
        [*NODES, limit_range(max={"cpu": "2"})],
        new_job(of=template(0, {"cpu": 3})),
        "never",
        "pod_creation_denied",
        "LimitRange limits allows at most 2 CPUs",
    ),
    "above a default limit": (
        [*NODES, limit_range(default={"cpu": "1"})],
        new_job(of=with_resources({"requests": {"cpu": 2}})),
        "never",
        "pod_creation_denied",
        "above its limit of 1",
    ),
    "above a ratio": (
        [*NODES, limit_range(maxLimitRequestRatio={"cpu": "1.5"})],
        new_job(of=with_resources({"requests": {"cpu": 1}, "limits": {"cpu": 2}})),
        "never",
        "pod_creation_denied",
        "1.5 times",
    ),
    "a device without a limit": (
        NODES,
        new_job(of=with_resources({"requests": {GPU: 1}})),
        "never",
        "pod_creation_denied",
        "without a limit",
    ),
    "within a quota": (
        [*NODES, resource_quota(GPU_QUOTA, {f"requests.{GPU}": "4"})],
        new_job(2, 2),
        "starts",
        None,
        "",
    ),
    "a full quota": (
        [*NODES, resource_quota(GPU_QUOTA, {f"requests.{GPU}": "5"})],
        new_job(2, 2),
        "waits",
        "resource_quota_exceeded",
        "has 3 of 8 left",
    ),
    "a small quota": (
        [*NODES, resource_quota({"requests.cpu": "1500m"})],
        new_job(pods=2, of=template(0, {"cpu": 1})),
        "never",
        "resource_quota_exceeded",
        "allows 1",
    ),
    "a quota of another scope": (
        [*NODES, resource_quota({"pods": "0"}, scopes=["Terminating"])],
        new_job(),
        "starts",
        None,
        "",
    ),
    "a quota that wants limits": (
        [*NODES, resource_quota({"limits.memory": "1Ti"})],
        new_job(),
        "never",
        "resource_quota_exceeded",
        "does not set",
    ),
    "a quota of Jobs": (
        [*NODES, resource_quota({"count/jobs.batch": "2"}, {"count/jobs.batch": "2"})],
        new_job(),
        "waits",
        "resource_quota_exceeded",
        "",
    ),
    "anti-affinity": (NODES, new_job(pods=2, of=template(1, affinity=APART)), "unknown", None, "anti-affinity"),
    "anti-affinity that changes nothing": (
        NODES,
        new_job(of=template(9, affinity=APART)),
        "never",
        "insufficient_resources",
        "",
    ),
    "another scheduler": (NODES, new_job(of=template(1, schedulerName="volcano")), "unknown", None, "volcano"),
    "no nodes were saved": ([s.pod("idle")], new_job(), "unknown", None, "nodes"),
    "no queues were saved": (NODES, new_job(queue="main"), "unknown", None, "LocalQueue main was not read"),
    "no queue would help": (NODES, new_job(9, queue="main"), "never", "insufficient_resources", "the largest has 8"),
    "a CronJob": (
        NODES,
        manifest("batch/v1", "CronJob", {"jobTemplate": new_job(8, 2)}),
        "starts",
        None,
        "team/job/new- would",
    ),
    "a kind without known pods": (
        NODES,
        manifest("apps/v1", "DaemonSet", replicas(1, 1)),
        "unknown",
        None,
        "DaemonSet",
    ),
    "another operator's kind": (NODES, manifest("example.com/v1", "Sweep", replicas(1, 1)), "unknown", None, "Sweep"),
    "no replicas": (BUSY, manifest("apps/v1", "Deployment", replicas(0, 9)), "starts", None, "no pods"),
}


@pytest.mark.parametrize("case", ON_NODES)
def test_without_kueue_it_answers_for_the_nodes(runlens: Runlens, case: str) -> None:
    cluster, new, outcome, cause, words = ON_NODES[case]
    result = fit_in(runlens, cluster, new)
    assert (result["outcome"], result["cause"], result["admitted"]) == (outcome, cause, None), result
    assert words in result["summary"]


HELD = [
    *NODES,
    *full_queue(preemption=PREEMPTS),
    *s.admitted("sweep", "main", 4),
    priority("high", 9),
    priority("top", 99),
]


def test_it_prints_the_verdict_and_the_smallest_changes(runlens: Runlens) -> None:
    folder = s.stage(runlens.home / "held", [*HELD, s.elsewhere()])
    done = runlens("fit", "-f", "-", "--from", folder, stdin=yaml.safe_dump(new_job(2, 3, queue="main")), code=6)
    assert done.stdout.splitlines() == [
        "team/job/new would wait: it needs 6 GPUs, and queue main has 4 free.",
        "  To start now   Ask for 2 pods instead of 3.",
        "                 Ask for 1 GPU a pod instead of 2.",
        "                 Use priority high, which would preempt sweep.",
        f"  Not known      {NO_POLICIES}",
    ]
    assert fit_in(runlens, HELD, new_job(2, 2, queue="main"))["outcome"] == "starts"
    assert fit_in(runlens, HELD, new_job(2, 3, queue="main", priority="high"))["victims"] == ["team/job/sweep"]


def test_a_time_limit_gives_the_latest_start(runlens: Runlens) -> None:
    assert fit_in(runlens, HELD, new_job(6, queue="main"))["expected_start"] is None
    owner, workload, pod = s.admitted("sweep", "main", 4)
    workload["spec"]["maximumExecutionTimeSeconds"] = 3660  # It was admitted a minute ago.
    cluster = [*NODES, *full_queue(), owner, workload, pod]
    start = fit_in(runlens, cluster, new_job(6, queue="main"))["expected_start"]
    assert (start["latest"], start["basis"], start["after"]) == (s.NOW + 3600, "limits", "team/job/sweep")
    typed = yaml.safe_dump(new_job(6, queue="main"))
    printed = runlens("fit", "-f", "-", "--from", runlens.home / "cluster", stdin=typed, code=6).stdout
    assert "Expected start   within " in printed

    earlier = new_job(4, name="earlier", queue="main")
    earlier["spec"]["activeDeadlineSeconds"] = 600
    after_it = fit_in(runlens, cluster, earlier, new_job(queue="main"))
    assert after_it["expected_start"]["latest"] == s.NOW + 600


def test_scattered_gpus_are_offered_in_smaller_pods(runlens: Runlens) -> None:
    assert fit_in(runlens, BUSY, new_job(4))["next_steps"] == [
        "Ask for the same in 2 pods of 2 GPUs each.",
        "Ask for 2 GPUs instead of 4.",
    ]


def test_each_manifest_comes_after_the_last(runlens: Runlens) -> None:
    jobs = [new_job(4, name=name, queue="main") for name in "abc"] + [
        new_job(4, name="d", queue="main", priority="high")
    ]
    folder = s.stage(
        runlens.home / "empty", [*NODES, *full_queue(preemption=PREEMPTS), priority("high", 9), s.elsewhere()]
    )
    results = fit_all(runlens, jobs, "--from", folder)["results"]
    assert [result["outcome"] for result in results] == ["starts", "starts", "waits", "preempts"]
    assert results[-1]["victims"] == ["team/job/b"]
    assert fit_in(runlens, [*NODES, resource_quota(GPU_QUOTA)], new_job(6, name="a"), new_job(6))["outcome"] == "waits"
    assert fit_in(runlens, NODES, new_job(8, 2, name="a"), new_job())["outcome"] == "waits"


def test_a_quota_among_the_manifests_counts_the_pods_that_are_there(runlens: Runlens) -> None:
    result = fit_in(runlens, BUSY, resource_quota({f"requests.{GPU}": "13"}), new_job(2))
    assert "ResourceQuota budget has 1 of 13 left" in result["summary"]


def test_a_victim_gives_back_its_resource_quota(runlens: Runlens) -> None:
    cluster = [*HELD, resource_quota(GPU_QUOTA, {f"requests.{GPU}": "4"})]
    assert fit_in(runlens, cluster, new_job(6, queue="main", priority="high"))["outcome"] == "preempts"


def test_a_job_without_a_queue_goes_to_the_default_one_or_past_kueue(runlens: Runlens) -> None:
    to_default = fit_in(runlens, [*NODES, *full_queue("default", gpus=1)], new_job(2))
    assert (to_default["outcome"], to_default["local_queue"]) == ("never", "default")
    past = fit_in(runlens, [*NODES, *full_queue(gpus=1)], new_job(2))
    assert (past["outcome"], past["admitted"], past["schedulable"]) == ("starts", None, True)


def test_quota_is_charged_the_default_request_and_the_node_the_limit(runlens: Runlens) -> None:
    cluster = [*NODES, *full_queue(cpu="1"), limit_range(defaultRequest={"cpu": "1"})]
    assert fit_in(runlens, cluster, new_job(of=template(0, {"cpu": 4}), queue="main"))["outcome"] == "starts"
    result = fit_in(runlens, cluster, new_job(of=template(0, {"cpu": 9}), queue="main"))
    assert (result["outcome"], result["admitted"], result["schedulable"]) == ("never", True, False)


def test_a_priority_class_must_exist_and_an_unread_one_matters_only_if_it_would_decide(runlens: Runlens) -> None:
    missing = fit_in(runlens, HELD, new_job(queue="main", priority="hihg"))
    assert (missing["outcome"], missing["cause"], missing["admitted"]) == ("never", "invalid_spec", None)
    assert fit_in(runlens, HELD[:-2], new_job(4, queue="main", priority="high"))["outcome"] == "starts"
    assert fit_in(runlens, HELD[:-2], new_job(6, queue="main", priority="high"))["outcome"] == "unknown"


def test_a_pods_priority_class_counts_and_so_does_the_default_one(runlens: Runlens) -> None:
    urgent = cluster_wide("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=5)
    named = new_job(of=template(6, priorityClassName="urgent"), queue="main")
    assert fit_in(runlens, [*HELD, urgent], named)["outcome"] == "preempts"
    assert fit_in(runlens, [*HELD, urgent], new_job(6, queue="main"))["outcome"] == "waits"
    assert fit_in(runlens, [*HELD, urgent | {"globalDefault": True}], new_job(6, queue="main"))["outcome"] == "preempts"


def test_partial_admission_says_how_many_pods_start(runlens: Runlens) -> None:
    new = s.with_metadata(new_job(1, 8, queue="main"), annotations={f"{KUEUE}/job-min-parallelism": "2"})
    result = fit_in(runlens, HELD, new)
    assert (result["outcome"], result["pods_admitted"], result["pods_wanted"]) == ("starts", 4, 8)
    assert "with 4 of its 8 pods" in result["summary"]


def test_a_deployment_is_admitted_pod_by_pod(runlens: Runlens) -> None:
    result = fit_in(runlens, HELD, manifest("apps/v1", "Deployment", replicas(3, 2), queue="main"))
    assert "would wait: 2 of its 3 replicas would start" in result["summary"]
    assert result["next_steps"][0] == "Ask for 2 replicas instead of 3."


def test_the_pods_of_a_group_are_one_run(runlens: Runlens) -> None:
    def member(name: str) -> Json:
        pod = manifest("v1", "Pod", template(2)["spec"], name, "main")
        pod["metadata"]["labels"][f"{KUEUE}/pod-group-name"] = "gang"
        return s.with_metadata(pod, annotations={f"{KUEUE}/pod-group-total-count": "3"})

    whole = fit_in(runlens, HELD, *map(member, "abc"))
    assert whole["summary"] == "team/podgroup/gang would wait: it needs 6 GPUs, and queue main has 4 free."
    assert fit_in(runlens, HELD, *map(member, "ab"))["cause"] == "pod_group_incomplete"


def test_an_admission_check_leaves_a_start_open_but_not_a_refusal(runlens: Runlens) -> None:
    check = s.kueue("AdmissionCheck", "budget", {}, {"conditions": [s.condition("Active")]})
    cluster = [*NODES, check, *full_queue(admissionChecksStrategy={"admissionChecks": [{"name": "budget"}]})]
    result = fit_in(runlens, cluster, new_job(queue="main"))
    assert (result["outcome"], result["admitted"]) == ("unknown", None)
    assert "admission check budget" in result["summary"]
    assert fit_in(runlens, cluster, new_job(8, 2, queue="main"))["outcome"] == "never"


def configuration(**settings: Any) -> Json:
    text = yaml.safe_dump({"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration", **settings})
    stored = s.made("v1", "ConfigMap", "kueue-manager-config", {}, namespace="kueue-system")
    return stored | {"data": {"controller_manager_config.yaml": text}}


def test_kueues_configuration_says_what_it_manages(runlens: Runlens) -> None:
    cluster = [*NODES, *full_queue(gpus=1)]
    torch = manifest("kubeflow.org/v1", "PyTorchJob", TORCH, queue="main")
    only_jobs = {"frameworks": ["batch/job"]}
    ignored = fit_in(runlens, [*cluster, configuration(integrations=only_jobs)], torch)
    assert (ignored["outcome"], ignored["admitted"], ignored["unknowns"]) == ("starts", None, [NO_POLICIES])
    with_torch = configuration(integrations={"frameworks": ["kubeflow.org/pytorchjob"]})
    assert fit_in(runlens, [*cluster, with_torch], torch)["cause"] == "exceeds_max_quota"
    strict = configuration(integrations=only_jobs, manageJobsWithoutQueueName=True)
    held = fit_in(runlens, [*cluster, strict], new_job())
    assert (held["outcome"], held["next_steps"][0]) == ("never", "Use queue main.")


def test_queues_that_come_with_the_manifests_are_not_taken_for_missing(runlens: Runlens) -> None:
    result = fit_in(runlens, HELD, s.kueue("LocalQueue", "mine", {"clusterQueue": "main"}), new_job(queue="mine"))
    assert result["outcome"] == "unknown"


def test_replicas_past_the_limit_are_not_said_to_start(runlens: Runlens) -> None:
    roomy = s.machine("gpu-1")
    roomy["status"]["allocatable"]["pods"] = "5000"
    new = manifest("apps/v1", "Deployment", replicas(2_000_000_000, 0), queue="main")
    result = fit_in(runlens, [roomy, s.pod("idle"), *full_queue()], new)
    assert (result["outcome"], "first 1000 Workloads" in result["summary"]) == ("unknown", True)
