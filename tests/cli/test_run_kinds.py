"""Which objects make a run, and what its lifecycle, ranks and GPUs are."""

import pytest

from harness.scenes import (
    INDEX,
    ago,
    condition,
    exited,
    job,
    kueue,
    machine,
    made,
    pod,
    ranks,
    running,
    stage,
    stuck,
    template,
)

SERVER = template(restartPolicy="Always")


def ending(*kinds):
    return {"conditions": [condition(kind) for kind in kinds]}


def kubeflow(kind, specs_key, status=None, api="kubeflow.org/v1", **spec):
    replicas = {"Master": {"template": template(1)}, "Worker": {"replicas": 2, "template": template(1)}}
    return made(api, kind, "run", {specs_key: replicas, **spec}, status)


def replicas_of(owner):
    def labels(role, index):
        return {"training.kubeflow.org/replica-type": role, "training.kubeflow.org/replica-index": str(index)}

    places = [("master", 0), ("worker", 0), ("worker", 1)]
    return [owner, *(pod(f"{r}-{i}", spec=template(1), owner=owner, labels=labels(r, i)) for r, i in places)]


def owning(owner, *states, **fields):
    return [owner, *(pod(f"pod-{i}", state, owner=owner, **fields) for i, state in enumerate(states))]


def job_set(status=None, **metadata):
    pair = {"spec": {"parallelism": 2, "completions": 2, "template": template()}}
    spec = {"replicatedJobs": [{"name": "node", "replicas": 2, "template": pair}]}
    owner = made("jobset.x-k8s.io/v1alpha2", "JobSet", "run", spec, status, **metadata)
    objects = [owner]
    for index in range(2):
        child = job(f"node-{index}", 2, owner=owner)
        labels = {"jobset.sigs.k8s.io/replicatedjob-name": "node", "jobset.sigs.k8s.io/job-index": str(index)}
        objects += [child, *(pod(f"node-{index}-{i}", owner=child, labels={**labels, INDEX: str(i)}) for i in range(2))]
    return objects


def ray_job(phase, result):
    return [made("ray.io/v1", "RayJob", "run", {}, {"jobDeploymentStatus": phase, "jobStatus": result})]


def serving(kind, replicas, status=None):
    return made("apps/v1", kind, "run", {"replicas": replicas, "template": SERVER}, status)


def foreign(kind="SparkApplication", api="sparkoperator.k8s.io/v1beta2"):
    return made(api, kind, "run", {})


def rollout_that_fixes_a_crash():
    owner = serving("Deployment", 1)
    sets = [
        made(
            "apps/v1", "ReplicaSet", f"v{n}", {}, owner=owner, annotations={"deployment.kubernetes.io/revision": str(n)}
        )
        for n in (1, 2)
    ]
    old = pod("old", stuck("CrashLoopBackOff"), spec=SERVER, restarts=9, last=exited(1), owner=sets[0])
    return [owner, *sets, old, pod("new", stuck("ContainerCreating"), spec=SERVER, owner=sets[1])]


def owners_of_each_other():
    first, second = foreign("A"), foreign("B")
    return [
        made("x/v1", "A", "run", {}, owner=second),
        made("x/v1", "B", "run", {}, owner=first),
        pod("p", owner=first),
    ]


def with_a_sidecar_that_never_ends():
    member = pod("run", status={"phase": "Running"})
    member["spec"] = {**member["spec"], "containers": [*member["spec"]["containers"], {"name": "proxy"}]}
    member["status"]["containerStatuses"] = [
        {"name": "main", "state": exited(1)},
        {"name": "proxy", "state": running()},
    ]
    return [member]


TRAIN_JOB = made("trainer.kubeflow.org/v1alpha1", "TrainJob", "run", {})
WORKFLOW = made("argoproj.io/v1alpha1", "Workflow", "run", {}, {"phase": "Running"})
CRON = made("argoproj.io/v1alpha1", "CronWorkflow", "nightly", {})
SPARK_WORKLOAD = kueue("Workload", "spark-run", {"queueName": "q", "podSets": []}, owner=foreign())
FORMER = {"creationTimestamp": ago(5000)}

# name: objects, kind, lifecycle, final
CASES = {
    "a JobSet": (job_set(), "JobSet", "active", False),
    "a completed JobSet": (job_set(ending("Completed")), "JobSet", "ended", True),
    "a TrainJob": ([TRAIN_JOB, *job_set(owner=TRAIN_JOB)], "TrainJob", "active", False),
    "a PyTorchJob": (replicas_of(kubeflow("PyTorchJob", "pytorchReplicaSpecs")), "PyTorchJob", "active", False),
    "a TFJob short of a pod": (replicas_of(kubeflow("TFJob", "tfReplicaSpecs"))[:-1], "TFJob", "waiting", False),
    "a suspended JAXJob": (
        [kubeflow("JAXJob", "jaxReplicaSpecs", runPolicy={"suspend": True})],
        "JAXJob",
        "waiting",
        False,
    ),
    "a failed XGBoostJob": (
        [kubeflow("XGBoostJob", "xgbReplicaSpecs", ending("Running", "Failed"))],
        "XGBoostJob",
        "failed",
        True,
    ),
    "a PaddleJob": ([kubeflow("PaddleJob", "paddleReplicaSpecs", ending("Succeeded"))], "PaddleJob", "ended", True),
    "an MPIJob": (
        replicas_of(kubeflow("MPIJob", "mpiReplicaSpecs", api="kubeflow.org/v2beta1")),
        "MPIJob",
        "active",
        False,
    ),
    "a RayJob that is complete but failed": (ray_job("Complete", "FAILED"), "RayJob", "failed", True),
    "a RayJob that succeeded": (ray_job("Complete", "SUCCEEDED"), "RayJob", "ended", True),
    "a RayCluster": (owning(made("ray.io/v1", "RayCluster", "run", {}), running()), "RayCluster", "active", False),
    "an AppWrapper": (
        [made("workload.codeflare.dev/v1beta2", "AppWrapper", "run", {}, {"phase": "Failed"})],
        "AppWrapper",
        "failed",
        True,
    ),
    "a Workflow past a failed step": (owning(WORKFLOW, exited(1), running()), "Workflow", "active", False),
    "a CronWorkflow's Workflow": (
        [CRON, made("argoproj.io/v1alpha1", "Workflow", "run", {}, {"phase": "Error"}, owner=CRON)],
        "Workflow",
        "failed",
        True,
    ),
    "a StatefulSet": (
        owning(serving("StatefulSet", 2), running(), stuck("ContainerCreating"), spec=SERVER),
        "StatefulSet",
        "placed",
        False,
    ),
    "a Deployment at zero": ([serving("Deployment", 0)], "Deployment", "ended", True),
    "a rollout that fixes a crash": (rollout_that_fixes_a_crash(), "Deployment", "placed", False),
    "a crash that it recovered from": (
        [pod("run", running(900), spec=SERVER, restarts=4, last=exited(1, 910, ran=5))],
        "Pod",
        "active",
        False,
    ),
    "a Job whose outcome is decided": (ranks(job("run", 1, "FailureTarget"), [running()]), "Job", "failed", True),
    "a Job's last pod": (ranks(job("run", 2), [exited(0), running()]), "Job", "active", False),
    "a Job with a working replacement": (
        [*owning(job("run"), running()), pod("first", exited(1), owner=job("run"), **FORMER)],
        "Job",
        "active",
        False,
    ),
    "a Job whose pods were not read": ([{**job("run"), "status": {"active": 1, "ready": 1}}], "Job", "active", False),
    "a dead container beside a live one": (with_a_sidecar_that_never_ends(), "Pod", "failed", True),
    "an owner that is only referred to": (owning(foreign(), running())[1:], "SparkApplication", "active", False),
    "such an owner whose pods succeeded": (owning(foreign(), exited(0), exited(0)), "SparkApplication", "ended", True),
    "such an owner whose pod failed": (owning(foreign(), exited(0), exited(1)), "SparkApplication", "failed", True),
    "such an owner with only a Workload": ([SPARK_WORKLOAD], "SparkApplication", "waiting", False),
    "a Job of another group": (owning(foreign("Job", "batch.volcano.sh/v1alpha1"), running()), "Job", "active", False),
    "owners of each other": (owners_of_each_other(), "A", "active", False),
    "a node just gone quiet": (
        [machine("far", ready="Unknown", since=60), pod("run", on="far")],
        "Pod",
        "active",
        False,
    ),
    "a node quiet for too long": (
        [machine("far", ready="Unknown", since=400), pod("run", on="far")],
        "Pod",
        "failed",
        False,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_objects_make_one_run(runlens, tmp_path, name):
    objects, *want = CASES[name]
    runs = runlens.json("runs", "--from", stage(tmp_path, objects))["runs"]
    assert [[run["name"], run["kind"], run["lifecycle"], run["final"]] for run in runs] == [["run", *want]]


@pytest.mark.parametrize(
    ("name", "want"),
    [
        ("a TrainJob", [("node", 0), ("node", 1), ("node", 2), ("node", 3)]),
        ("a PyTorchJob", [("master", 0), ("worker", 1), ("worker", 2)]),
    ],
)
def test_pods_get_their_role_and_rank(runlens, tmp_path, name, want):
    (run,) = runlens.json("inventory", "--from", stage(tmp_path, CASES[name][0]))["runs"]
    assert [(member["role"], member["rank"]) for member in run["pods"]] == want


def test_daemon_sets_and_static_pods_count_but_are_listed_only_by_kind(runlens, tmp_path):
    node = machine("gpu-1")
    node["metadata"]["uid"] = "node-1"
    agents = owning(made("apps/v1", "DaemonSet", "agent", {}), stuck("ImagePullBackOff"), spec=template(1))
    folder = stage(tmp_path, [node, *agents, pod("etcd", owner=node)])
    inventory = runlens.json("inventory", "--from", folder)
    assert inventory["runs"] == []
    assert (inventory["cluster"]["gpus"]["used"], [p["name"] for p in inventory["cluster"]["pods"]]) == (1, ["pod-0"])
    assert sorted(runlens("--kind", "ds,pod", "-o", "name", "--from", folder).stdout.split()) == [
        "team/daemonset/agent",
        "team/pod/etcd",
    ]


@pytest.mark.parametrize(
    ("offered", "requested", "fields", "want"),
    [
        ({"nvidia.com/gpu": 8}, {"nvidia.com/gpu": 3}, {"unschedulable": True}, (8, 3, 0, 5)),
        ({"nvidia.com/gpu": 8}, {"nvidia.com/gpu": 3}, {"ready": "False"}, (8, 3, 0, 5)),
        ({"nvidia.com/gpu.shared": "1k"}, {"nvidia.com/gpu.shared": 1}, {}, (1000, 1, 999, 0)),
        ({"habana.ai/gaudi": 8}, {"habana.ai/gaudi": 2}, {}, (8, 2, 6, 0)),
        ({"google.com/tpu": 4}, {"google.com/tpu": 4}, {}, (4, 4, 0, 0)),
        (
            {"aws.amazon.com/neuron": 16, "aws.amazon.com/neuroncore": 32},
            {"aws.amazon.com/neuroncore": 3},
            {},
            (16, 2, 14, 0),
        ),
    ],
)
def test_accelerators_are_counted(runlens, tmp_path, offered, requested, fields, want):
    node = machine("gpu-1", 0, **fields)
    for side in ("capacity", "allocatable"):
        node["status"][side] |= offered
    gpus = runlens.json("runs", "--from", stage(tmp_path, [node, pod("run", spec=template(0, requested))]))["gpus"]
    assert (gpus["capacity"], gpus["used"], gpus["free"], gpus["unusable"]) == want


def test_gpus_are_unknown_rather_than_free_without_the_pods(runlens, tmp_path):
    folder = stage(tmp_path, [machine("gpu-1"), {**job("run"), "status": {"active": 1, "ready": 1}}])
    inventory = runlens.json("inventory", "--from", folder)
    assert inventory["cluster"]["gpus"] == {"capacity": 8, "used": None, "free": None, "unusable": None}
    assert "not counted" in inventory["errors"][0]
