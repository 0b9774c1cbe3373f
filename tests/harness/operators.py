"""Runs of the kinds that operators and controllers make, each named "run". They adopt and label the pods given."""

from collections.abc import Sequence

from harness.builders import Json
from harness.scenes import INDEX, SERVER, family, job, made, owned_by, template

KUBEFLOW = "training.kubeflow.org/"
JOBSET = "jobset.sigs.k8s.io/"
LWS = "leaderworkerset.sigs.k8s.io/"


def replicated_job(role: str, index: int, *pods: Json, ends: str = "", reason: str = "") -> list[Json]:
    """One Job of a JobSet, and its pods."""
    labels = {JOBSET + "replicatedjob-name": role, JOBSET + "job-index": str(index)}
    owner = job(f"{role}-{index}", len(pods) or 1, ends, reason, labels=labels)
    return [owner, *(owned_by(owner, member, labels | {INDEX: str(i)}) for i, member in enumerate(pods))]


def job_set(*jobs: list[Json], status: Json | None = None, owner: Json | None = None) -> list[Json]:
    """Each of `jobs` is a `replicated_job`."""
    roles: dict[str, Json] = {}
    for child, *_ in jobs:
        role = child["metadata"]["labels"][JOBSET + "replicatedjob-name"]
        roles.setdefault(role, {"name": role, "replicas": 0, "template": {"spec": child["spec"]}})["replicas"] += 1
    top = made("jobset.x-k8s.io/v1alpha2", "JobSet", "run", {"replicatedJobs": [*roles.values()]}, status, owner=owner)
    return [top, *(each for child, *pods in jobs for each in (owned_by(top, child), *pods))]


def kubeflow(
    kind: str, specs_key: str, status: Json | None = None, api: str = "kubeflow.org/v1", **spec: object
) -> Json:
    """A training job of a master and two workers, without its pods."""
    replicas = {"Master": {"template": template(1)}, "Worker": {"replicas": 2, "template": template(1)}}
    return made(api, kind, "run", {specs_key: replicas, **spec}, status)


def with_replicas(owner: Json, master: Json, *workers: Json) -> list[Json]:
    def replica(role: str, index: int, member: Json) -> Json:
        return owned_by(owner, member, {KUBEFLOW + "replica-type": role, KUBEFLOW + "replica-index": str(index)})

    return [owner, replica("master", 0, master), *(replica("worker", i, member) for i, member in enumerate(workers))]


def pytorch_job(master: Json, *workers: Json, status: Json | None = None) -> list[Json]:
    return with_replicas(kubeflow("PyTorchJob", "pytorchReplicaSpecs", status), master, *workers)


def mpi_job(launcher: Json, *workers: Json, status: Json | None = None, launcher_ends: str = "") -> list[Json]:
    """The launcher belongs to a Job of its own."""
    roles = {
        "Launcher": {"replicas": 1, "template": template()},
        "Worker": {"replicas": len(workers), "template": template(1)},
    }
    owner = made("kubeflow.org/v2beta1", "MPIJob", "run", {"mpiReplicaSpecs": roles}, status)
    child = job("run-launcher", 1, launcher_ends, owner=owner)
    objects = [owner, child, owned_by(child, launcher, {KUBEFLOW + "job-role": "launcher"})]
    for index, member in enumerate(workers):
        objects.append(
            owned_by(owner, member, {KUBEFLOW + "job-role": "worker", KUBEFLOW + "replica-index": str(index)})
        )
    return objects


def ray_job(phase: str, result: str = "", **status: str) -> Json:
    return made("ray.io/v1", "RayJob", "run", {}, {"jobDeploymentStatus": phase, "jobStatus": result, **status})


def on_ray_cluster(
    owner: Json, head: Json, worker: Json, submitters: Sequence[Json] = (), submitter_ends: str = ""
) -> list[Json]:
    """A `ray_job` with its RayCluster, and the Job that submits to it."""
    spec = {
        "headGroupSpec": {"template": SERVER},
        "workerGroupSpecs": [{"groupName": "g", "replicas": 1, "template": SERVER}],
    }
    cluster = made("ray.io/v1", "RayCluster", "run-cluster", spec, {"state": "ready"}, owner=owner)
    nodes = [
        owned_by(cluster, member, {"ray.io/node-type": role}) for role, member in (("head", head), ("worker", worker))
    ]
    submission = family(job("run-submit", 1, submitter_ends, owner=owner), *submitters) if submitters else []
    return [owner | {"spec": {"rayClusterSpec": spec}}, cluster, *nodes, *submission]


def workflow(
    phase: str, steps: dict[str, Json] | None = None, message: str = "", owner: Json | None = None
) -> list[Json]:
    """`steps` maps Argo's names, such as train(1) for a second try, to pods."""
    top = made("argoproj.io/v1alpha1", "Workflow", "run", {}, {"phase": phase, "message": message}, owner=owner)
    pods = [
        owned_by(top, member, annotations={"workflows.argoproj.io/node-name": f"run.{step}"})
        for step, member in (steps or {}).items()
    ]
    return [top, *pods]


def stateful_set(*pods: tuple[str, Json], replicas: int | None = None, wanted: str = "v2") -> list[Json]:
    """Each pod comes with its revision. The set rolls from v1 to `wanted`."""
    spec = {"replicas": replicas or len(pods), "template": SERVER}
    objects = [made("apps/v1", "StatefulSet", "run", spec, {"currentRevision": "v1", "updateRevision": wanted})]
    for index, (revision, member) in enumerate(pods):
        labels = {"apps.kubernetes.io/pod-index": str(index), "controller-revision-hash": revision}
        objects.append(owned_by(objects[0], member, labels))
    return objects


def deployment(replicas: int, *revisions: Sequence[Json], status: Json | None = None) -> list[Json]:
    """Each of `revisions` holds the pods of one ReplicaSet, oldest first."""
    objects = [made("apps/v1", "Deployment", "run", {"replicas": replicas, "template": SERVER}, status)]
    for number, pods in enumerate(revisions, 1):
        notes = {"deployment.kubernetes.io/revision": str(number)}
        objects += family(
            made("apps/v1", "ReplicaSet", f"v{number}", {"replicas": len(pods)}, owner=objects[0], annotations=notes),
            *pods,
        )
    return objects


def leader_worker_set(*groups: tuple[Json, Json]) -> list[Json]:
    """Each group is a leader and one worker."""
    spec = {"replicas": len(groups), "leaderWorkerTemplate": {"size": 2, "workerTemplate": SERVER}}
    owner = made("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "run", spec)
    child = made("apps/v1", "StatefulSet", "run", {"replicas": len(groups), "template": SERVER}, owner=owner)
    pods = [
        owned_by(
            child, member, {LWS + "group-index": str(group), LWS + "worker-index": str(index)}, {LWS + "size": "2"}
        )
        for group, members in enumerate(groups)
        for index, member in enumerate(members)
    ]
    return [owner, child, *pods]
