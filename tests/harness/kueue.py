"""Kueue's objects, and runlens behind a lab's API aggregator."""

import base64
import json
import os
from dataclasses import replace
from pathlib import Path

from harness.builders import KUEUE, Json
from harness.certificates import issue_for_server, trusting
from harness.lab import SCRIPTS, Lab
from harness.paths import ROOT
from harness.program import Runlens, Server
from harness.waiting import wait_until

GPU = "nvidia.com/gpu"
VISIBILITY = "/apis/visibility.kueue.x-k8s.io"
APISERVICE = "apiservice/v1alpha1.visibility.kueue.x-k8s.io"
LAB_ADDRESS = "10.88.0.1"  # It exists only inside a lab.
START = "2026-01-05T10:00:00Z"


def running_path(queue: str) -> str:
    """For a ClusterQueue, or a LocalQueue as namespace/name."""
    namespace, _, name = queue.rpartition("/")
    scope = f"namespaces/{namespace}/localqueues" if namespace else "clusterqueues"
    return f"{VISIBILITY}/v1alpha1/{scope}/{name}/runningworkloads"


def kueue_object(kind: str, name: str, spec: Json, status: Json | None = None) -> Json:
    namespace, _, name = name.rpartition("/")
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    parts = {"metadata": metadata, "spec": spec, **({"status": status} if status else {})}
    return {"apiVersion": f"{KUEUE}/v1beta2", "kind": kind, **parts}


def gpu_quota(nominal: int, **limits: int) -> Json:
    flavors = [{"name": "gpu", "resources": [{"name": GPU, "nominalQuota": nominal, **limits}]}]
    return {"resourceGroups": [{"coveredResources": [GPU], "flavors": flavors}]}


def cluster_queue(name: str, gpus: int, cohort: str = "", **limits: int) -> Json:
    membership = {"cohortName": cohort} if cohort else {}
    return kueue_object("ClusterQueue", name, {"namespaceSelector": {}, **gpu_quota(gpus, **limits), **membership})


def local_queue(name: str, feeds: str) -> Json:
    return kueue_object("LocalQueue", name, {"clusterQueue": feeds})


def admission(queue: str, gpus: int = 1, at: str = START) -> Json:
    """The status of a Workload that was admitted to a ClusterQueue."""
    assignment = {"name": "main", "count": 1, "flavors": {GPU: "gpu"}, "resourceUsage": {GPU: str(gpus)}}
    conditions = [
        {"type": kind, "status": "True", "reason": kind, "message": "", "lastTransitionTime": at}
        for kind in ("QuotaReserved", "Admitted")
    ]
    return {"admission": {"clusterQueue": queue, "podSetAssignments": [assignment]}, "conditions": conditions}


def workload(name: str, queue: str, gpus: int = 1, priority: int = 0, status: Json | None = None) -> Json:
    main = {"name": "main", "image": "none", "resources": {"requests": {GPU: gpus}, "limits": {GPU: gpus}}}
    pod_set = {"name": "main", "count": 1, "template": {"spec": {"restartPolicy": "Never", "containers": [main]}}}
    return kueue_object("Workload", name, {"queueName": queue, "priority": priority, "podSets": [pod_set]}, status)


def real_kueue() -> tuple[str, str] | None:
    """A Kueue controller and its release manifests, if the environment names them."""
    binary, manifests = os.environ.get("KUEUE_BIN"), os.environ.get("KUEUE_MANIFESTS")
    return (binary, manifests) if binary and manifests else None


def start_kueue(lab: Lab, binary: str, manifests: str, settings: Json | None = None) -> None:
    lab.run(SCRIPTS / "kueue-up", binary, manifests, json.dumps(settings), timeout=600)
    wait_until(lambda: lab.kubectl("get", "--raw", f"{VISIBILITY}/v1beta2"), "Kueue's visibility API")


def kubeconfig_of(lab: Lab, namespace: str, account: str, path: Path) -> Path:
    config = json.loads(lab.kubectl("config", "view", "--raw", "--flatten", "-o", "json"))
    config["users"][0]["user"] = {"token": lab.kubectl("create", "token", account, "-n", namespace).strip()}
    config["contexts"][0]["context"]["namespace"] = namespace
    path.write_text(json.dumps(config))
    return path


def route_service(lab: Lab, service: str, port: int) -> None:
    """Sends a Service of the namespace runlens to a port outside any pod."""
    endpoints = {
        "apiVersion": "discovery.k8s.io/v1",
        "kind": "EndpointSlice",
        "metadata": {"name": service, "labels": {"kubernetes.io/service-name": service}},
        "addressType": "IPv4",
        "ports": [{"name": "https", "port": port}],
        "endpoints": [{"addresses": [LAB_ADDRESS], "conditions": {"ready": True}}],
    }
    lab.apply(endpoints, namespace="runlens")


def serve_behind_aggregator(runlens: Runlens, lab: Lab, folder: Path) -> Server:
    """Installs deploy/visibility, with a server outside any pod that has only the rights given there."""
    manifests = ROOT / "deploy/visibility"
    lab.kubectl("create", "namespace", "runlens")
    lab.kubectl("create", "serviceaccount", "runlens", "-n", "runlens")
    lab.kubectl("apply", "-f", manifests / "server-roles.yaml", "-f", manifests / "viewer-roles.yaml")
    pair = issue_for_server(folder / "server", "DNS:runlens-visibility.runlens.svc")
    env = {"KUBECONFIG": kubeconfig_of(lab, "runlens", "runlens", folder / "server-kubeconfig")}
    flags = ("--auth", "kubernetes", *pair.flags, "--listen", "0.0.0.0:8444")
    server = runlens.inside(lab).serve(*flags, env=env, ready=False)
    server = replace(server, url=server.url.replace("0.0.0.0", "127.0.0.1"), tls=trusting(pair))

    lab.kubectl("apply", "-f", manifests / "apiservice.yaml")
    trust = {"insecureSkipTLSVerify": False, "caBundle": base64.b64encode(pair.cert.read_bytes()).decode()}
    lab.kubectl("patch", APISERVICE, "-p", json.dumps({"spec": trust}))
    lab.kubectl("patch", "service/runlens-visibility", "-n", "runlens", "-p", '{"spec": {"selector": null}}')
    route_service(lab, "runlens-visibility", 8444)
    wait_until(lambda: lab.kubectl("get", "--raw", f"{VISIBILITY}/v1alpha1"), "the APIService to be available")
    wait_until(lambda: server.get("/readyz").status == 200, "/readyz")
    return server
