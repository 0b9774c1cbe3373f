"""Objects of Volcano and KAI, for `--from`."""

from typing import Any

from harness.builders import Json
from harness.recordings import NAMESPACE
from harness.scenes import GPU, job, made, pod, template, unschedulable

VOLCANO, KAI = "scheduling.volcano.sh/v1beta1", "scheduling.run.ai"


def volcano_queue(
    name: str, capability: int | None = None, allocated: int = 0, state: str = "Open", **spec: Any
) -> Json:
    limit = {} if capability is None else {"capability": {GPU: str(capability)}}
    status = {"state": state, "allocated": {GPU: str(allocated)}}
    return made(VOLCANO, "Queue", name, {"weight": 1, **limit, **spec}, status, namespace=None)


def volcano_job(name: str, queue: str, gpus: int, phase: str = "Pending", namespace: str = NAMESPACE) -> list[Json]:
    """A Job of one pod and its PodGroup, which is in `phase`. It has the pod once it is let in."""
    spec = template(gpus, schedulerName="volcano")
    tasks = {"queue": queue, "tasks": [{"name": "w", "replicas": 1, "template": spec}]}
    owner = made("batch.volcano.sh/v1alpha1", "Job", name, tasks, {"state": {"phase": phase}}, namespace=namespace)
    wants = {"queue": queue, "minMember": 1, "minResources": {GPU: str(gpus)}}
    group = made(VOLCANO, "PodGroup", f"{name}-pg", wants, {"phase": phase}, owner=owner, namespace=namespace)
    member = pod(f"{name}-w-0", on="gpu-1" if phase == "Running" else None, spec=spec, owner=owner, namespace=namespace)
    return [owner, group, *([] if phase == "Pending" else [member])]


def kai_queue(name: str, quota: float, limit: float = -1, used: str = "0", parent: str = "") -> Json:
    unlimited = {"quota": -1, "limit": -1}
    spec = {
        "parentQueue": parent,
        "resources": {"gpu": {"quota": quota, "limit": limit}, "cpu": unlimited, "memory": unlimited},
    }
    status = {"allocated": {GPU: used}, "allocatedNonPreemptible": {GPU: used}}
    return made(f"{KAI}/v2", "Queue", name, spec, status, namespace=None)


def kai_job(name: str, queue: str, gpus: int, refused: str = "") -> list[Json]:
    """A Job, its pod and its PodGroup. `refused` is KAI's reason for not placing it."""
    spec = template(gpus, schedulerName="kai-scheduler")
    owner = job(name, spec={"template": spec}, labels={"kai.scheduler/queue": queue})
    said = [{"type": "UnschedulableOnNodePool", "reasons": [{"reason": refused, "message": "as KAI puts it"}]}]
    status = {"schedulingConditions": said} if refused else {}
    group = made(f"{KAI}/v2alpha2", "PodGroup", f"pg-{name}", {"queue": queue, "minMember": 1}, status, owner=owner)
    member = unschedulable(f"{name}-0", spec, "", owner=owner) if refused else pod(f"{name}-0", spec=spec, owner=owner)
    return [owner, group, member]
