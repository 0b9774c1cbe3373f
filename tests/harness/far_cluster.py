"""A small cluster as a team would have it: many operators' kinds, two queues, and a run in each state."""

import json

from harness.builders import KUEUE, Json, job, schemaless_crd
from harness.kueue import START, admission, cluster_queue, kueue_object, local_queue, workload
from harness.lab import Lab
from harness.rbac import namespace
from harness.waiting import wait_until

HOME = "vision"
NEIGHBOUR = "speech"
# The runs of HOME, and what `why` says of each.
VERDICTS = {
    "train": ("active", None),
    "crash": ("failed", "application_error"),
    "queued": ("waiting", "waiting_for_quota"),
    "unplaced": ("waiting", "insufficient_resources"),
}
OPERATORS = {
    "kubeflow.org/v1": ("PyTorchJob", "TFJob", "XGBoostJob", "PaddleJob", "JAXJob"),
    "kubeflow.org/v2beta1": ("MPIJob",),
    "trainer.kubeflow.org/v1alpha1": ("TrainJob",),
    "jobset.x-k8s.io/v1alpha2": ("JobSet",),
    "leaderworkerset.x-k8s.io/v1": ("LeaderWorkerSet",),
    "ray.io/v1": ("RayJob", "RayCluster", "RayService"),
    "workload.codeflare.dev/v1beta2": ("AppWrapper",),
    "argoproj.io/v1alpha1": ("Workflow",),
    "batch.volcano.sh/v1alpha1": ("Job",),
    "sparkoperator.k8s.io/v1beta2": ("SparkApplication",),
    "serving.kserve.io/v1beta1": ("InferenceService",),
    "serving.knative.dev/v1": ("Service", "Configuration", "Revision"),
}
TRAINING = "trap exit TERM; i=0; while true; do echo step $((i+=1))/100000 loss 0.5; sleep 2; done"


def install(lab: Lab, *crds: Json) -> None:
    """Returns once discovery has them, with the versions given."""
    lab.apply(*crds)
    specs = [crd["spec"] for crd in crds]
    wanted = {
        (one["group"], v["name"], one["names"]["plural"]) for one in specs for v in one["versions"] if v["served"]
    }
    wait_until(lambda: wanted <= served_kinds(lab), "discovery of the new kinds")


def served_kinds(lab: Lab) -> set[tuple[str, str, str]]:
    """Each group, version and plural."""
    accept = "Accept: application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
    tls = ("--cacert", lab.pki / "ca.crt", "--cert", lab.pki / "admin.crt", "--key", lab.pki / "admin.key")
    groups = json.loads(lab.run("curl", "-sS", "--fail", *tls, "-H", accept, "https://127.0.0.1:6443/apis"))["items"]
    return {
        (group["metadata"]["name"], version["version"], kind["resource"])
        for group in groups
        for version in group["versions"]
        for kind in version.get("resources", [])
    }


def install_operators(lab: Lab) -> None:
    crds = []
    for api, kinds in OPERATORS.items():
        group, version = api.split("/")
        crds += [schemaless_crd(group, kind, versions=(version,)) for kind in kinds]
    install(lab, *crds)


def _submit(lab: Lab, space: str, name: str, gpus: int, is_admitted: bool) -> None:
    """A Job of one pod, and what Kueue would make of it."""
    labels = {f"{KUEUE}/queue-name": "main"}
    lab.apply(job(name, TRAINING, gpus=gpus, labels=labels, suspend=not is_admitted), namespace=space)
    uid = lab.get("job", name, "-n", space)["metadata"]["uid"]
    queued = workload(f"{space}/job-{name}", "main", gpus)
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": uid, "controller": True}
    queued["metadata"]["ownerReferences"] = [owner]
    lab.apply(queued)
    message = "couldn't assign flavors to pod set main: insufficient unused quota for nvidia.com/gpu in flavor gpu"
    refusal = {"type": "QuotaReserved", "status": "False", "reason": "Pending", "message": message}
    status = admission(space, gpus) if is_admitted else {"conditions": [refusal | {"lastTransitionTime": START}]}
    lab.set_status(f"workloads.{KUEUE}/job-{name}", "-n", space, status=status)


def start_runs(lab: Lab) -> None:
    """For a lab with one node of 8 GPUs. Returns once the runs are as VERDICTS has them."""
    lab.install_kueue_crds()
    lab.apply(namespace(HOME), namespace(NEIGHBOUR), kueue_object("ResourceFlavor", "gpu", {}))
    for space in (HOME, NEIGHBOUR):
        lab.apply(cluster_queue(space, 4, cohort="all"), local_queue(f"{space}/main", space))
    _submit(lab, HOME, "train", 4, is_admitted=True)
    _submit(lab, NEIGHBOUR, "transcribe", 4, is_admitted=True)
    _submit(lab, HOME, "queued", 4, is_admitted=False)
    lab.apply(job("crash", "echo 'ValueError: no such shard'; exit 1"), namespace=HOME)
    lab.kubectl("wait", "-n", HOME, "job/crash", "--for=condition=Failed", "--timeout=150s")
    for space, name in ((HOME, "train"), (NEIGHBOUR, "transcribe")):
        lab.kubectl("wait", "-n", space, f"job/{name}", "--for=jsonpath={.status.ready}=1", "--timeout=150s")
    lab.apply(job("unplaced", gpus=2), namespace=HOME)
    pods = ("pods", "-n", HOME, "-l", "job-name=unplaced")
    wait_until(lambda: "Unschedulable" in lab.kubectl("get", *pods, "-o", "json"), "the scheduler's refusal")
