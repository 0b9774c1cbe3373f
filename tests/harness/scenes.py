"""Objects with their status, as a cluster would hold them, for `--from`. Times are seconds before NOW."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.builders import KUEUE, Json, node
from harness.recordings import NAMESPACE, SECOND, record, rfc3339

NOW = 1_790_000_000
GPU = "nvidia.com/gpu"
INDEX = "batch.kubernetes.io/job-completion-index"


def ago(seconds: float) -> str:
    return rfc3339(int((NOW - seconds) * SECOND))


def condition(kind: str, status: bool | str = True, reason: str = "", message: str = "", at: float = 60) -> Json:
    return {"type": kind, "status": str(status), "reason": reason, "message": message, "lastTransitionTime": ago(at)}


def reference_to(owner: Json) -> Json:
    return {key: owner[key] for key in ("apiVersion", "kind")} | {
        key: owner["metadata"][key] for key in ("name", "uid")
    }


def made(api: str, kind: str, name: str, spec: Json, status: Json | None = None, **metadata: Any) -> Json:
    """Any object. `owner=` takes the owning object; other keywords are fields of its metadata."""
    parent = metadata.pop("owner", None)
    space = metadata.get("namespace", NAMESPACE)
    fields = {"name": name, "namespace": space, "uid": f"{space}-{kind}-{name}", "creationTimestamp": ago(3600)}
    if parent:
        fields["ownerReferences"] = [reference_to(parent) | {"controller": True}]
    fields = {key: value for key, value in (fields | metadata).items() if value is not None}
    return {"apiVersion": api, "kind": kind, "metadata": fields, "spec": spec, "status": status or {}}


def with_metadata(subject: Json, **fields: Any) -> Json:
    return subject | {"metadata": subject["metadata"] | fields}


def with_status(subject: Json, **fields: Any) -> Json:
    return subject | {"status": subject["status"] | fields}


def owned_by(owner: Json, child: Json, labels: Json | None = None, annotations: Json | None = None) -> Json:
    added = {"labels": labels, "annotations": annotations}
    tags = {key: child["metadata"].get(key, {}) | more for key, more in added.items() if more}
    return with_metadata(child, ownerReferences=[reference_to(owner) | {"controller": True}], **tags)


def family(owner: Json, *children: Json) -> list[Json]:
    return [owner, *(owned_by(owner, child) for child in children)]


def created(seconds_ago: float, subject: Json) -> Json:
    return with_metadata(subject, creationTimestamp=ago(seconds_ago))


def terminating(subject: Json) -> Json:
    """Deleted ten seconds ago, and still in its grace period."""
    return with_metadata(subject, deletionTimestamp=ago(-20), deletionGracePeriodSeconds=30)


def ending(kind: str, reason: str = "", message: str = "") -> Json:
    """A status with that one condition."""
    return {"conditions": [condition(kind, reason=reason, message=message)]}


def template(gpus: int = 0, resources: Json | None = None, **spec: Any) -> Json:
    limits = ({GPU: gpus} if gpus else {}) | (resources or {})
    main = {"name": "main", "image": "registry.example/train:1", "resources": {"limits": limits}}
    return {"spec": {"containers": [main], "restartPolicy": "Never", **spec}}


LIMITED = template(resources={"memory": "1Gi"})
SERVER = template(resources={"memory": "1Gi"}, restartPolicy="Always")
RESTARTING = template(1, restartPolicy="OnFailure")


def running(since: float = 3000) -> Json:
    return {"running": {"startedAt": ago(since)}}


def exited(code: int, at: float = 100, reason: str = "Error", ran: float = 900, message: str = "") -> Json:
    times = {"startedAt": ago(at + ran), "finishedAt": ago(at)}
    return {"terminated": {"exitCode": code, "reason": reason, "message": message, **times}}


def completed(at: float = 100) -> Json:
    return exited(0, at, "Completed")


def oom_killed(at: float = 100, ran: float = 900) -> Json:
    return exited(137, at, "OOMKilled", ran)


def stuck(reason: str, message: str = "") -> Json:
    return {"waiting": {"reason": reason, "message": message}}


LOOP = stuck("CrashLoopBackOff")


def disrupted(reason: str, at: float = 105) -> Json:
    """The status of a pod that is being taken away."""
    return {"conditions": [condition("DisruptionTarget", reason=reason, at=at)]}


def pod(
    name: str,
    state: Json | None = None,
    on: str | None = "gpu-1",
    spec: Json | None = None,
    status: Json | None = None,
    restarts: int = 0,
    last: Json | None = None,
    **metadata: Any,
) -> Json:
    """A pod whose one container is in `state`, running unless given. With `on=None` it has no node."""
    full_spec = (spec or template())["spec"]
    if on is None:
        return made("v1", "Pod", name, full_spec, {"phase": "Pending", **(status or {})}, **metadata)
    state = state or running()
    phase = "Pending" if "waiting" in state and not restarts else "Running"
    if "terminated" in state and full_spec["restartPolicy"] == "Never":
        phase = "Failed" if state["terminated"]["exitCode"] else "Succeeded"
    main = {"name": "main", "state": state, "lastState": last or {}, "restartCount": restarts}
    own = {"phase": phase, "containerStatuses": [main], "conditions": [condition("Ready", "running" in state)]}
    return made("v1", "Pod", name, {**full_spec, "nodeName": on}, own | (status or {}), **metadata)


def crashing(name: str, spec: Json = SERVER) -> Json:
    return pod(name, LOOP, spec=spec, restarts=5, last=exited(1, ran=9))


def container(name: str, state: Json, restarts: int = 0, last: Json | None = None) -> Json:
    """A container's status."""
    return {"name": name, "state": state, "restartCount": restarts, "lastState": last or {}}


def pod_of(
    name: str,
    phase: str,
    *containers: Json,
    init: Json | None = None,
    sidecar: Json | None = None,
    policy: str = "Never",
) -> Json:
    """A pod of several `container`s, each limited to 1Gi. A `sidecar` is an init container that keeps running."""

    def spec_of(status: Json) -> Json:
        restart = {"restartPolicy": "Always"} if status is sidecar else {}
        return {**LIMITED["spec"]["containers"][0], "name": status["name"], **restart}

    first = [status for status in (init, sidecar) if status]
    spec = {"containers": [*map(spec_of, containers)], "initContainers": [*map(spec_of, first)]}
    status = {"phase": phase, "containerStatuses": containers, "initContainerStatuses": first}
    return made("v1", "Pod", name, {**spec, "nodeName": "gpu-1", "restartPolicy": policy}, status)


def mounting(claim: str) -> Json:
    return template(volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": claim}}])


def unschedulable(name: str, spec: Json, message: str = "0/2 nodes are available", **metadata: Any) -> Json:
    status = {"conditions": [condition("PodScheduled", False, "Unschedulable", message)]}
    return pod(name, on=None, spec=spec, status=status, **metadata)


def job(name: str, pods: int = 1, ends: str = "", reason: str = "", spec: Json | None = None, **metadata: Any) -> Json:
    """`ends` is the type of its last condition: Complete or Failed."""
    own = {"parallelism": pods, "completions": pods, "template": template()} | (spec or {})
    status = {"conditions": [condition(ends, reason=reason)] if ends else []}
    return made("batch/v1", "Job", name, own, status, **metadata)


def ranks(owner: Json, states: Iterable[Json], **fields: Any) -> list[Json]:
    """The owner, and a pod of it in each of `states`, named <owner>-<rank>."""
    name = owner["metadata"]["name"]
    members = [pod(f"{name}-{i}", s, owner=owner, labels={INDEX: str(i)}, **fields) for i, s in enumerate(states)]
    return [owner, *members]


def failed(*states: Json, reason: str = "BackoffLimitExceeded", **fields: Any) -> list[Json]:
    """A failed Job named "run", with a rank in each of `states`."""
    return ranks(job("run", len(states), "Failed", reason), states, **fields)


def warning(subject: Json, reason: str, message: str, at: float = 30, count: int = 1) -> Json:
    about = {key: subject["metadata"][key] for key in ("name", "uid")} | {"kind": subject["kind"]}
    fields = {"type": "Warning", "reason": reason, "message": message, "count": count, "involvedObject": about}
    times = {"firstTimestamp": ago(at + 600 if count > 1 else at), "lastTimestamp": ago(at)}
    return made("v1", "Event", f"{about['name']}.{reason}.{at}", {}) | fields | times


def normal(subject: Json, reason: str, message: str, at: float = 30, count: int = 1) -> Json:
    return warning(subject, reason, message, at, count) | {"type": "Normal"}


def with_event(subject: Json, reason: str, message: str, at: float = 30, count: int = 1) -> list[Json]:
    return [subject, warning(subject, reason, message, at, count)]


def machine(name: str, gpus: int = 8, ready: str = "True", since: float = 9000, **fields: Any) -> Json:
    """A node. `problems=` takes more conditions; other keywords are those of `builders.node`."""
    problems = fields.pop("problems", [])
    built = node(name, gpus=gpus, **fields)
    built["status"]["conditions"] = [condition("Ready", ready, at=since), *problems]
    for side in ("capacity", "allocatable"):
        built["status"][side]["memory"] = "64Gi"
    return built


def kueue(kind: str, name: str, spec: Json, status: Json | None = None, **metadata: Any) -> Json:
    scope = {} if kind in ("Workload", "LocalQueue") else {"namespace": None}
    return made(f"{KUEUE}/v1beta2", kind, name, spec, status, **scope, **metadata)


def kueue_config(settings: Json | str, name: str = "kueue-manager-config") -> Json:
    data = {"controller_manager_config.yaml": settings if isinstance(settings, str) else json.dumps(settings)}
    return made("v1", "ConfigMap", name, {}, namespace="kueue-system") | {"data": data}


def queue(name: str, gpus: int | dict[str, int], limits: Json | None = None, **spec: Any) -> list[Json]:
    """A ClusterQueue with quota in flavor h100 or in several, and a LocalQueue of the same name."""
    quotas = gpus if isinstance(gpus, dict) else {"h100": gpus}
    flavors = [
        {"name": f, "resources": [{"name": GPU, "nominalQuota": n, **(limits or {})}]} for f, n in quotas.items()
    ]
    own = {"namespaceSelector": {}, "resourceGroups": [{"coveredResources": [GPU], "flavors": flavors}], **spec}
    active = {"conditions": [condition("Active")]}
    return [kueue("ClusterQueue", name, own, active), kueue("LocalQueue", name, {"clusterQueue": name}, active)]


def queued(
    name: str,
    into: str,
    gpus: int,
    pods: int = 1,
    age: float = 600,
    status: Json | None = None,
    **pod_spec: Any,
) -> list[Json]:
    """A suspended Job and its pending Workload."""
    spec = template(gpus, **pod_spec)
    owner = job(name, pods, spec={"suspend": True, "template": spec}, labels={f"{KUEUE}/queue-name": into})
    own = {"queueName": into, "podSets": [{"name": "main", "count": pods, "template": spec}]}
    return [owner, kueue("Workload", f"job-{name}", own, status, owner=owner, creationTimestamp=ago(age))]


def admitted(name: str, into: str, gpus: int, on: str | None = "gpu-1", flavor: str = "h100") -> list[Json]:
    """A Job that holds quota, its Workload and its pod."""
    assignment = {"name": "main", "count": 1, "flavors": {GPU: flavor}, "resourceUsage": {GPU: gpus}}
    status = {
        "admission": {"clusterQueue": into, "podSetAssignments": [assignment]},
        "conditions": [condition("QuotaReserved"), condition("Admitted")],
    }
    owner, workload = queued(name, into, gpus, status=status)
    owner["spec"]["suspend"] = False
    return [owner, workload, pod(f"{name}-0", on=on, spec=template(gpus), owner=owner)]


def printed(*lines: str, at: float = 101) -> bytes:
    return "".join(f"{ago(at)} {line}\n" for line in lines).encode()


def stage(folder: Path, objects: Iterable[Json], logs: dict[str, bytes] | None = None) -> Path:
    """A folder for `--from`, in which "now" is NOW."""
    clock = made("v1", "Namespace", NAMESPACE, {}, namespace=None, creationTimestamp=ago(0))
    return record(folder, json.loads(json.dumps([*objects, clock])), logs)


def elsewhere() -> Json:
    """An object of another namespace, which shows that a scene has the pods of all."""
    return made("v1", "PersistentVolumeClaim", "unrelated", {}, namespace="elsewhere")
