"""Small Kubernetes objects for the lab, so that a test shows only what matters to it."""

from typing import Any

Json = dict[str, Any]
IMAGE = "localhost/busybox:lab"
FOREVER = "trap exit TERM; sleep 86400 & wait"
# Only its last line takes a log past the kubelet's 10 MiB, so a rotation cannot come before that line. With the 40
# bytes that containerd puts before it, each line takes 16,000.
FILL_LOG = f"seq 656 | sed 's/.*/{'x' * 15_959}/'"
KUEUE = "kueue.x-k8s.io"
KUEUE_SCOPES = {
    "Workload": "Namespaced",
    "LocalQueue": "Namespaced",
    "ClusterQueue": "Cluster",
    "Cohort": "Cluster",
    "ResourceFlavor": "Cluster",
    "AdmissionCheck": "Cluster",
    "WorkloadPriorityClass": "Cluster",
}


def container(script: str = FOREVER, name: str = "main", gpus: int = 0, **fields: Any) -> Json:
    resources = {"limits": {"nvidia.com/gpu": gpus}} if gpus else {}
    return {"name": name, "image": IMAGE, "command": ["sh", "-c", script], "resources": resources, **fields}


def pod_spec(script: str = FOREVER, gpus: int = 0, **fields: Any) -> Json:
    defaults = {"restartPolicy": "Never", "terminationGracePeriodSeconds": 1}
    return {"containers": [container(script, gpus=gpus)], **defaults, **fields}


def pod(name: str, script: str = FOREVER, gpus: int = 0, labels: Json | None = None, **spec: Any) -> Json:
    """A pod that runs a shell script. Other keywords are fields of its spec."""
    metadata = {"name": name, "labels": labels or {}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod_spec(script, gpus, **spec)}


def job(
    name: str,
    script: str = FOREVER,
    pods: int = 1,
    gpus: int = 0,
    labels: Json | None = None,
    template: Json | None = None,
    **spec: Any,
) -> Json:
    """An indexed Job with no retries. `template` holds fields of its pods' spec; other keywords, of its own."""
    defaults = {"completions": pods, "parallelism": pods, "completionMode": "Indexed", "backoffLimit": 0}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, "labels": labels or {}},
        "spec": {**defaults, "template": {"spec": pod_spec(script, gpus, **(template or {}))}, **spec},
    }


def node(name: str, labels: Json | None = None, gpus: int = 0, conditions: Json | None = None, **spec: Any) -> Json:
    """A ready node. `conditions` maps a type to its status; other keywords are fields of its spec."""
    resources = {"cpu": "8", "pods": "110", "nvidia.com/gpu": str(gpus)}
    listed = [{"type": kind, "status": status} for kind, status in {"Ready": "True", **(conditions or {})}.items()]
    status = {"capacity": resources, "allocatable": dict(resources), "conditions": listed}
    metadata = {"name": name, "labels": labels or {}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": spec, "status": status}


def replicated(kind: str, name: str, script: str = FOREVER, spec: Json | None = None, **fields: Any) -> Json:
    """A Deployment, StatefulSet or DaemonSet. Other keywords are fields of its container."""
    labels = {"app": name}
    fields.setdefault("readinessProbe", {"exec": {"command": ["true"]}, "initialDelaySeconds": 2, "periodSeconds": 2})
    pods = {"containers": [container(script, **fields)], "terminationGracePeriodSeconds": 1}
    template = {"metadata": {"labels": labels}, "spec": pods}
    shared = {"selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": {**shared, **(spec or {})}}


def deployment(name: str, script: str = FOREVER, replicas: int = 1, deadline: int = 600, **fields: Any) -> Json:
    return replicated("Deployment", name, script, {"replicas": replicas, "progressDeadlineSeconds": deadline}, **fields)


def schemaless_crd(group: str, kind: str, scope: str = "Namespaced", versions: tuple[str, ...] = ("v1",)) -> Json:
    plural = kind.lower() + ("es" if kind.endswith("s") else "s")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = [
        {"name": name, "served": True, "storage": name == versions[0], "schema": schema, "subresources": {"status": {}}}
        for name in versions
    ]
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}", "annotations": {"api-approved.kubernetes.io": "unapproved"}},
        "spec": {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": served},
    }


def kueue_crds(versions: tuple[str, ...]) -> list[Json]:
    return [schemaless_crd(KUEUE, kind, scope, versions) for kind, scope in KUEUE_SCOPES.items()]
