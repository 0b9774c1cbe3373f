"""Which objects make a run, and what its lifecycle, ranks and GPUs are."""

import pytest

from harness.operators import (
    deployment,
    job_set,
    kubeflow,
    ray_job,
    replicated_job,
    stateful_set,
    with_replicas,
    workflow,
)
from harness.scenes import (
    SERVER,
    condition,
    container,
    crashing,
    created,
    ending,
    exited,
    family,
    job,
    kueue,
    machine,
    made,
    pod,
    pod_of,
    ranks,
    running,
    stage,
    stuck,
    template,
)


def replicas_of(owner):
    return with_replicas(owner, *(pod(name, spec=template(1)) for name in ("master-0", "worker-0", "worker-1")))


def owning(owner, *states, **fields):
    return family(owner, *(pod(f"pod-{i}", state, **fields) for i, state in enumerate(states)))


def foreign(kind="SparkApplication", api="sparkoperator.k8s.io/v1beta2"):
    return made(api, kind, "run", {})


def owners_of_each_other():
    first, second = foreign("A"), foreign("B")
    return [
        made("x/v1", "A", "run", {}, owner=second),
        made("x/v1", "B", "run", {}, owner=first),
        pod("p", owner=first),
    ]


TRAIN_JOB = made("trainer.kubeflow.org/v1alpha1", "TrainJob", "run", {})
TWO_PAIRS = [replicated_job("node", i, pod(f"node-{i}-0"), pod(f"node-{i}-1")) for i in range(2)]
CRON = made("argoproj.io/v1alpha1", "CronWorkflow", "nightly", {})
SPARK_WORKLOAD = kueue("Workload", "spark-run", {"queueName": "q", "podSets": []}, owner=foreign())
STARTING = pod("new", stuck("ContainerCreating"), spec=SERVER)

# name: objects, kind, lifecycle, final
CASES = {
    "a JobSet": (job_set(*TWO_PAIRS), "JobSet", "active", False),
    "a completed JobSet": (job_set(*TWO_PAIRS, status=ending("Completed")), "JobSet", "ended", True),
    "a TrainJob": ([TRAIN_JOB, *job_set(*TWO_PAIRS, owner=TRAIN_JOB)], "TrainJob", "active", False),
    "a PyTorchJob": (replicas_of(kubeflow("PyTorchJob", "pytorchReplicaSpecs")), "PyTorchJob", "active", False),
    "a TFJob short of a pod": (replicas_of(kubeflow("TFJob", "tfReplicaSpecs"))[:-1], "TFJob", "waiting", False),
    "a suspended JAXJob": (
        [kubeflow("JAXJob", "jaxReplicaSpecs", runPolicy={"suspend": True})],
        "JAXJob",
        "waiting",
        False,
    ),
    "a failed XGBoostJob": (
        [kubeflow("XGBoostJob", "xgbReplicaSpecs", {"conditions": [condition("Running"), condition("Failed")]})],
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
    "a RayJob that is complete but failed": ([ray_job("Complete", "FAILED")], "RayJob", "failed", True),
    "a RayJob that succeeded": ([ray_job("Complete", "SUCCEEDED")], "RayJob", "ended", True),
    "a RayCluster": (owning(made("ray.io/v1", "RayCluster", "run", {}), running()), "RayCluster", "active", False),
    "an AppWrapper": (
        [made("workload.codeflare.dev/v1beta2", "AppWrapper", "run", {}, {"phase": "Failed"})],
        "AppWrapper",
        "failed",
        True,
    ),
    "a Workflow past a failed step": (
        workflow("Running", {"fetch": pod("fetch", exited(1)), "train": pod("train")}),
        "Workflow",
        "active",
        False,
    ),
    "a CronWorkflow's Workflow": (
        [CRON, *workflow("Error", owner=CRON)],
        "Workflow",
        "failed",
        True,
    ),
    "a StatefulSet": (
        stateful_set(("v2", pod("run-0", spec=SERVER)), ("v2", STARTING)),
        "StatefulSet",
        "placed",
        False,
    ),
    "a Deployment at zero": (deployment(0), "Deployment", "ended", True),
    "a rollout that fixes a crash": (deployment(1, [crashing("old")], [STARTING]), "Deployment", "placed", False),
    "a crash that it recovered from": (
        [pod("run", running(900), spec=SERVER, restarts=4, last=exited(1, 910, ran=5))],
        "Pod",
        "active",
        False,
    ),
    "a Job whose outcome is decided": (ranks(job("run", 1, "FailureTarget"), [running()]), "Job", "failed", True),
    "a Job's last pod": (ranks(job("run", 2), [exited(0), running()]), "Job", "active", False),
    "a Job with a working replacement": (
        family(job("run"), pod("second"), created(5000, pod("first", exited(1)))),
        "Job",
        "active",
        False,
    ),
    "a Job whose pods were not read": ([{**job("run"), "status": {"active": 1, "ready": 1}}], "Job", "active", False),
    "a dead container beside a live one": (
        [pod_of("run", "Running", container("main", exited(1)), container("proxy", running()))],
        "Pod",
        "failed",
        True,
    ),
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
        (
            {"aws.amazon.com/neuron": 16, "aws.amazon.com/neurondevice": 16, "aws.amazon.com/neuroncore": 32},
            {"aws.amazon.com/neurondevice": 4},
            {},
            (16, 4, 12, 0),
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
    assert "not counted" in inventory["errors"][-1]
