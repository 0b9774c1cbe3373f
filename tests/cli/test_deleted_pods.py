"""A log store is asked for deleted pods by name. The names here are made step by step as each controller makes them."""

import json

import pytest

from harness import DATA, serving
from harness.fake_google import FakeGoogle, gke_entry
from harness.fake_loki import Entry, FakeLoki
from harness.recordings import SECOND, record, records
from harness.scenes import NAMESPACE, NOW, ago, condition, made, owned_by, template

POD = template()
MOMENT = (NOW - 3000) * SECOND
FAILED = {"conditions": [condition("Failed")]}


def generated(stem):
    return stem[:58] + "x2b9k"


def indexed(job, index):
    end = f"-{index}-"
    return generated(job[: 58 - len(end)] + end)


def ray_pods(cluster):
    workers = [generated(f"{cluster}-{group}"[:50] + "-worker-") for group in ("g", "large-gpu-group")]
    return [generated(cluster[:50] + "-head-"), cluster[:50] + "-head", *workers]


def replicas(*roles):
    return {role: {"replicas": 2, "template": POD} for role in roles}


RAY = {
    "headGroupSpec": {"template": POD},
    "workerGroupSpecs": [{"groupName": name, "replicas": 1, "template": POD} for name in ("G", "large-gpu-group")],
}
INDEXED = {"completionMode": "Indexed", "completions": 120, "parallelism": 120, "template": POD}
JOB_SET = {"replicatedJobs": [{"name": "w", "replicas": 12, "template": {"spec": {"template": POD}}}]}
PYTORCH = {"pytorchReplicaSpecs": replicas("Master", "Worker")}

# For each kind: its API, its spec, the longest name that it takes, and the names of its pods.
KINDS = {
    "Job": ("batch/v1", {"template": POD}, 63, lambda n: [generated(n + "-")]),
    "Job indexed": ("batch/v1", INDEXED, 63, lambda n: [indexed(n, i) for i in (0, 17, 119)]),
    "Deployment": (
        "apps/v1",
        {"template": POD},
        70,
        lambda n: [generated(f"{n}-{digest}-") for digest in ("56779fb7c4", "d9f8c4b5")],
    ),
    "StatefulSet": ("apps/v1", {"template": POD}, 52, lambda n: [f"{n}-0", f"{n}-12"]),
    "LeaderWorkerSet": (
        "leaderworkerset.x-k8s.io/v1",
        {"leaderWorkerTemplate": {"size": 2, "workerTemplate": POD}},
        50,
        lambda n: [f"{n}-0", f"{n}-3-1"],
    ),
    "JobSet": (
        "jobset.x-k8s.io/v1alpha2",
        JOB_SET,
        58,
        lambda n: [indexed(f"{n}-w-0", 0), indexed(f"{n}-w-11", 10), generated(f"{n}-w-11-")],
    ),
    "TrainJob": (
        "trainer.kubeflow.org/v1alpha1",
        {},
        48,
        lambda n: [indexed(f"{n}-{role}-0", 0) for role in ("node", "launcher", "dataset-initializer")],
    ),
    "PyTorchJob": ("kubeflow.org/v1", PYTORCH, 54, lambda n: [f"{n}-master-0", f"{n}-worker-1"]),
    "MPIJob": (
        "kubeflow.org/v2beta1",
        {"mpiReplicaSpecs": replicas("Launcher", "Worker")},
        54,
        lambda n: [generated(f"{n}-launcher-"), f"{n}-launcher", f"{n}-worker-1"],
    ),
    "Workflow": ("argoproj.io/v1alpha1", {}, 63, lambda n: [n, f"{n}-load-data-2841957301", f"{n}-841957301"]),
    "RayCluster": ("ray.io/v1", RAY, 53, ray_pods),
    "RayJob": (
        "ray.io/v1",
        {"rayClusterSpec": RAY},
        47,
        lambda n: [generated(n + "-"), *ray_pods(f"{n}-6z8c9"), *ray_pods(f"{n}-raycluster-7w8r9")],
    ),
}


class Store:
    """Each pod has printed its own name."""

    def __init__(self, runlens, folder, fake, flags):
        self.runlens, self.folder, self.fake, self.flags = runlens, folder, fake, ["--from", folder, *flags]

    def add(self, *pods, at=MOMENT, namespace=NAMESPACE):
        for pod in pods:
            labels = {"namespace": namespace, "pod": pod, "container": "main"}
            is_loki = isinstance(self.fake, FakeLoki)
            self.fake.entries.append(Entry(at, pod, labels) if is_loki else gke_entry(at, namespace, pod, pod))

    def holds(self, *objects):
        record(self.folder, list(objects))

    def logs(self, run, *args, code=0):
        return self.runlens("logs", run, *self.flags, "-o", "json", *args, code=code)

    def pods(self, run, *args):
        return sorted(line["pod"] for line in records(self.logs(run, *args)))


@pytest.fixture
def loki(runlens, tmp_path):
    fake = FakeLoki()
    with serving(fake.handler()) as url:
        yield Store(runlens, tmp_path, fake, ["--log-store", f"loki:{url}"])


@pytest.fixture
def google(runlens, tmp_path):
    fake = FakeGoogle(tmp_path)
    with serving(fake.handler()) as fake.url:
        flags = ["--log-store", "cloud-logging", "--cloud-logging-endpoint", fake.url]
        yield Store(runlens.with_env(**fake.environment()), tmp_path, fake, flags)


@pytest.mark.parametrize("label", KINDS)
def test_names_of_every_length(loki, label):
    api, spec, longest, pods_of = KINDS[label]
    # No name starts another, since their first letters differ.
    names = [f"{chr(97 + size % 26)}{size}".ljust(size, "a") for size in (4, *range(30, longest + 1))]
    loki.holds(*(made(api, label.split()[0], name, spec) for name in names))
    for name in names:
        loki.add(*set(pods_of(name)))
    server = loki.runlens.serve(*loki.flags)
    for name in names:
        page = server.json("logs", run_id=name)
        assert (sorted(line["pod"] for line in page["records"]), page["errors"]) == (sorted(set(pods_of(name))), [])


@pytest.mark.parametrize("kind", ["loki", "google"])
def test_the_case_of_three_failed_runs(request, kind):
    store = request.getfixturevalue(kind)
    store.holds(*json.loads((DATA / "cases/deleted-pod-names/cluster.json").read_text())["items"])
    ray = "llama3-70b-instruct-grpo-math-reasoning-run-042"
    want = {
        ray: sorted({generated(ray + "-"), *ray_pods(ray + "-6z8c9")}),
        "tj": ["tj-node-0-0-x2b9k", "tj-node-0-1-x2b9k"],
        "aw": ["train-x2b9k"],
    }
    others = ["tj-big-node-0-0-x2b9k", "train-2-x2b9k", *ray_pods(ray[:-1] + "3-6z8c9")]
    store.add(*others, *(pod for pods in want.values() for pod in pods), at=1_798_624_830 * SECOND, namespace="ml")
    assert {run: store.pods(run) for run in want} == want


def wrapper(name, *components, status=None, **metadata):
    spec = {"components": [{"template": component} for component in components]}
    return made("workload.codeflare.dev/v1beta2", "AppWrapper", name, spec, status or {"phase": "Failed"}, **metadata)


def test_children_are_named_by_the_owner_that_deleted_them_also_in_a_snapshot(loki, tmp_path):
    loki.holds(
        wrapper(
            "aw",
            {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "door"}},
            {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "monitor"}, "spec": POD["spec"]},
            {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"generateName": "prepare-"}, "spec": INDEXED},
            {"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob", "metadata": {"name": "sft"}, "spec": PYTORCH},
        ),
        made("trainer.kubeflow.org/v1alpha1", "TrainJob", "tj", {}, {"jobsStatus": [{"name": "actor"}], **FAILED}),
    )
    want = {"aw": ["monitor", "prepare-7w8r9-3-x2b9k", "sft-worker-0"], "tj": ["tj-actor-0-0-x2b9k"]}
    loki.add("door", *want["aw"], *want["tj"])
    assert {run: loki.pods(run) for run in want} == want
    loki.runlens("snapshot", tmp_path / "saved", "--from", tmp_path)
    loki.flags[1] = tmp_path / "saved"
    assert {run: loki.pods(run) for run in want} == want


def test_deleted_pods_have_their_ranks(loki):
    job_set = made("jobset.x-k8s.io/v1alpha2", "JobSet", "big", JOB_SET)
    loki.holds(
        made("kubeflow.org/v1", "PyTorchJob", "sft", PYTORCH),
        made("trainer.kubeflow.org/v1alpha1", "TrainJob", "tj", {}, FAILED),
        job_set,
        made("batch/v1", "Job", "big-w-1", INDEXED, owner=job_set),
    )
    loki.add("sft-master-0", "sft-worker-0", "sft-worker-1", "tj-node-0-0-x2b9k", "tj-node-0-1-x2b9k")
    loki.add("big-w-0-1-x2b9k", "big-w-1-1-x2b9k")
    for run, rank, pod in [
        ("sft", 0, "sft-master-0"),
        ("sft", 1, "sft-worker-0"),
        ("tj", 1, "tj-node-0-1-x2b9k"),
        ("big", 1, "big-w-0-1-x2b9k"),
        ("big", 121, "big-w-1-1-x2b9k"),
    ]:
        assert loki.pods(run, "--rank", str(rank)) == [pod]


def test_runs_that_name_their_pods_alike_are_told_apart_by_time(loki):
    def started(seconds_ago):
        done = {"conditions": [condition("Complete") | {"lastTransitionTime": ago(seconds_ago - 100)}]}
        return {"status": done, "creationTimestamp": ago(seconds_ago)}

    cron = "n" * 52
    component = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "train"}, "spec": {"template": POD}}
    loki.holds(
        made("batch/v1", "Job", f"{cron}-29833300", {"template": POD}, **started(3000)),
        made("batch/v1", "Job", f"{cron}-29833310", {"template": POD}, **started(2400)),
        wrapper("first", component, status={"phase": "Failed", **started(3000)["status"]}),
        wrapper("second", component, creationTimestamp=ago(2400)),
    )
    # The third of each has been deleted with its pods.
    for seconds_ago, end in [(2990, "bbbbb"), (2390, "ccccc"), (1790, "ddddd")]:
        loki.add(f"{cron}-29833{end}", *[f"train-{end}"] * (end != "ddddd"), at=(NOW - seconds_ago) * SECOND)
    assert loki.pods(f"{cron}-29833300") == [f"{cron}-29833bbbbb"]
    assert loki.pods(f"{cron}-29833310") == [f"{cron}-29833ccccc"]
    assert "after the run ended" in loki.logs(f"{cron}-29833310").stderr
    assert (loki.pods("first"), loki.pods("second")) == (["train-bbbbb"], ["train-ccccc"])


def test_pods_of_an_unknown_kind_or_a_group_are_found_where_anything_tells_their_names(loki):
    def member(name, **metadata):
        return made("v1", "Pod", name, POD["spec"] | {"nodeName": "n1"}, {"phase": "Running"}, **metadata)

    volcano = made("batch.volcano.sh/v1alpha1", "Job", "vc", {})
    owners = [{"apiVersion": "v1", "kind": "Pod", "name": name, "uid": name} for name in ("driver", "helper")]
    loki.holds(
        volcano,
        owned_by(volcano, member("vc-worker-0")),
        member("driver", uid="driver", labels={"kueue.x-k8s.io/pod-group-name": "gang"}),
        made("kueue.x-k8s.io/v1beta2", "Workload", "gang", {}, ownerReferences=owners),
        member("etl-driver", labels={"spark-role": "driver"}),
        member("stranger"),
    )
    loki.add("vc-worker-0", "vc-worker-1", "vc-x2b9k", "driver", "helper", "stranger")
    for run, pods in [("vc", ["vc-worker-0", "vc-worker-1"]), ("gang", ["driver", "helper"])]:
        assert loki.pods(run) == pods
        assert "lines of deleted pods may be missing" in loki.logs(run).stderr
    assert "lines of deleted pods may be missing" in loki.logs("etl-driver").stderr
    assert loki.logs("stranger").stderr == ""
    assert "are not known" in loki.logs("vc", "--pod", "vc-master-0", code=4).stderr


def test_no_lines_under_guessed_names_is_no_success(loki):
    spark = {"apiVersion": "sparkoperator.k8s.io/v1beta2", "kind": "SparkApplication", "metadata": {"name": "etl"}}
    loki.holds(
        made("trainer.kubeflow.org/v1alpha1", "TrainJob", "custom", {}, FAILED),
        made("trainer.kubeflow.org/v1alpha1", "TrainJob", "new", {"suspend": True}),
        made("kubeflow.org/v2beta1", "MPIJob", "mpi", KINDS["MPIJob"][1], FAILED),
        wrapper("aw", spark),
    )
    loki.add("custom-actor-0-0-x2b9k", "etl-driver", "mpi-worker-1")
    assert "may have had other names" in loki.logs("custom", code=4).stderr
    assert "may have had other names" in loki.logs("custom", "--tail", "5", code=4).stderr
    assert "may have had other names" in loki.logs("custom", "--grep", "x").stderr
    assert "are not known" in loki.logs("aw", code=4).stderr
    assert "may not tell their ranks" in loki.logs("mpi", "--rank", "1", code=4).stderr
    assert "has no pods yet" in loki.logs("new").stderr
    page = loki.runlens.serve(*loki.flags).json("logs", run_id="custom")
    assert (page["available"], "other names" in page["error"]) == (False, True)
