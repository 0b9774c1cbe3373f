"""Kubeconfig files with one context."""

import json
from pathlib import Path

from harness.builders import Json


def write_kubeconfig(path: Path, cluster: Json, user: Json | None = None, namespace: str = "default") -> Path:
    """Writes the context "test", which joins the cluster "east" and the user "ana"."""
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "east", "user": "ana", "namespace": namespace}}],
        "clusters": [{"name": "east", "cluster": cluster}],
        "users": [{"name": "ana", "user": user or {}}],
    }
    path.write_text(json.dumps(config))
    return path


def exec_user(script: str, **fields: object) -> Json:
    """A user whose credential plugin is a shell script."""
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never"}
    return {"exec": {**plugin, "command": "sh", "args": ["-c", script], **fields}}


def exec_credential(**status: str) -> str:
    return json.dumps({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status})
