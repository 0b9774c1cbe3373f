"""Manifests as users submit them, and `fit` on them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from harness.builders import KUEUE, Json
from harness.program import Runlens
from harness.recordings import NAMESPACE
from harness.scenes import elsewhere, stage, template

EXIT_CODES = {"starts": 0, "preempts": 0, "waits": 6, "unknown": 4, "never": 1}  # From best to worst.
NO_POLICIES = "The cluster was saved with no ResourceQuota or LimitRange, so its namespace is assumed to have none."


def manifest(api: str, kind: str, spec: Json, name: str = "new", queue: str = "", priority: str = "") -> Json:
    labels = {f"{KUEUE}/queue-name": queue, f"{KUEUE}/priority-class": priority}
    metadata = {"name": name, "namespace": NAMESPACE, "labels": {key: value for key, value in labels.items() if value}}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, "spec": spec}


def new_job(gpus: int = 1, pods: int = 1, of: Json | None = None, **names: str) -> Json:
    """`of` is its pods' template, in place of one with `gpus`. Other keywords are those of `manifest`."""
    spec = {"parallelism": pods, "completions": pods, "template": of or template(gpus)}
    return manifest("batch/v1", "Job", spec, **names)


def fit_all(runlens: Runlens, manifests: Iterable[Json], *flags: str | Path) -> Any:
    """The whole reply, once its exit code is seen to be that of the worst result."""
    done = runlens("fit", "-f", "-", "-o", "json", *flags, stdin=yaml.safe_dump_all(list(manifests)), code=None)
    assert done.stdout, done.stderr
    reply = done.json()
    worst = max((result["outcome"] for result in reply["results"]), key=list(EXIT_CODES).index)
    assert done.returncode == EXIT_CODES[worst]
    return reply


def fit_in(runlens: Runlens, objects: Iterable[Json], *manifests: Json) -> Any:
    """The last result, in a cluster of `objects`."""
    folder = stage(runlens.home / "cluster", [*objects, elsewhere()])
    return fit_all(runlens, manifests, "--from", folder)["results"][-1]
