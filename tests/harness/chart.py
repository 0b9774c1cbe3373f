"""The Helm chart, rendered or installed in a lab."""

import json
import subprocess
import tempfile
from dataclasses import dataclass

import yaml

from harness.builders import Json
from harness.image import load_image
from harness.kueue import LAB_ADDRESS
from harness.lab import Lab
from harness.needs import need_program
from harness.paths import ROOT

CHART = ROOT / "deploy/helm"
ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount"

# What a cluster gives each pod. The lab mounts no account's token unasked.
ACCOUNT_FILES = [{"serviceAccountToken": {"path": "token"}}, {"configMap": {"name": "kube-root-ca.crt"}}]
LAB_VALUES: Json = {
    "extraEnv": [
        {"name": "KUBERNETES_SERVICE_HOST", "value": LAB_ADDRESS},
        {"name": "KUBERNETES_SERVICE_PORT", "value": "6443"},
    ],
    "extraVolumes": [{"name": "account", "projected": {"sources": ACCOUNT_FILES}}],
    "extraVolumeMounts": [{"name": "account", "mountPath": ACCOUNT_FOLDER, "readOnly": True}],
}


def helm_offline(*args: str, values: Json, namespace: str = "runlens") -> subprocess.CompletedProcess[str]:
    """For `lint` and `template`, which need no cluster."""
    command = [need_program("helm"), *args, str(CHART), f"--namespace={namespace}", "--values=-"]
    with tempfile.TemporaryDirectory() as home:
        return subprocess.run(command, input=json.dumps(values), env={"HOME": home}, capture_output=True, text=True)


@dataclass
class Rendered:
    objects: list[Json]

    def all(self, kind: str) -> list[Json]:
        return [item for item in self.objects if item["kind"] == kind]

    def one(self, kind: str, name: str = "runlens") -> Json:
        (found,) = (item for item in self.all(kind) if item["metadata"]["name"] == name)
        return found

    @property
    def pod(self) -> Json:
        return dict(self.one("Deployment")["spec"]["template"]["spec"])

    @property
    def container(self) -> Json:
        (only,) = self.pod["containers"]
        return dict(only)


def render(values: Json, namespace: str = "runlens") -> Rendered:
    """As the release runlens."""
    done = helm_offline("template", "runlens", values=values, namespace=namespace)
    assert done.returncode == 0, done.stderr
    return Rendered([item for item in yaml.safe_load_all(done.stdout) if item])


def prepare(lab: Lab) -> None:
    """Loads the image, makes Services work, and makes a namespace that admits only the most restricted pods."""
    need_program("helm")
    load_image(lab)
    lab.control("service-proxy")
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    lab.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "runlens", "labels": labels}})


def install(lab: Lab, values: Json) -> list[str]:
    """Installs or upgrades the release, and returns the addresses of its new pods once their probes pass."""
    command = ("helm", "upgrade", "--install", "runlens", CHART, "--namespace=runlens", "--values=-")
    lab.run(*command, stdin=json.dumps(values))
    return ready_pods(lab)


def service_address(lab: Lab) -> str:
    return str(lab.get("service/runlens", "-n", "runlens")["spec"]["clusterIP"])


def ready_pods(lab: Lab) -> list[str]:
    try:
        lab.kubectl("rollout", "status", "-n", "runlens", "deployment/runlens", "--timeout=170s")
    except AssertionError as error:
        raise AssertionError(lab.kubectl("describe", "pods,replicasets", "-n", "runlens")) from error
    pods = lab.get("pods", "-n", "runlens")["items"]
    return [pod["status"]["podIP"] for pod in pods if "deletionTimestamp" not in pod["metadata"]]
