"""Folders for `--from`, and ways to read logs back."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness.builders import Json, job, pod
from harness.program import Output, Server

SECOND = 10**9
NAMESPACE = "team"


def rfc3339(nanoseconds: int) -> str:
    """With as few fraction digits as it takes, as Google writes it."""
    fraction = f".{nanoseconds % SECOND:09}".rstrip("0").rstrip(".")
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(nanoseconds // SECOND)) + fraction + "Z"


def running_job(name: str, pods: list[str], created: int, ranks: int = 0, labels: Json | None = None) -> list[Json]:
    """A Job with those pods. It is indexed if it has `ranks`, and a pod's name then holds its rank."""
    place = {"namespace": NAMESPACE, "creationTimestamp": rfc3339(created)}
    owner = job(name, pods=ranks or 1, labels=labels, completionMode="Indexed" if ranks else "NonIndexed")
    owner["metadata"] |= {"uid": f"uid-{name}", **place}
    reference = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": f"uid-{name}", "controller": True}
    members = [running_pod(pod_name, created) for pod_name in pods]
    for member in members:
        member["metadata"]["ownerReferences"] = [reference]
        if ranks:
            member["metadata"]["labels"] = {
                "batch.kubernetes.io/job-completion-index": member["metadata"]["name"].split("-")[-2]
            }
    return [owner, *members]


def running_pod(name: str, created: int, labels: Json | None = None) -> Json:
    member = pod(name, labels=labels, nodeName="gpu-1")
    member["metadata"] |= {"uid": f"uid-{name}", "namespace": NAMESPACE, "creationTimestamp": rfc3339(created)}
    status = {"name": "main", "ready": True, "state": {"running": {"startedAt": rfc3339(created)}}}
    return {**member, "status": {"phase": "Running", "containerStatuses": [status]}}


def record(folder: Path, objects: list[Json], logs: dict[str, bytes] | None = None) -> Path:
    """Writes `objects`, and `logs` by pod (for its container `main`), pod/container or pod/container.previous."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "cluster.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    for name, text in (logs or {}).items():
        log = folder / "logs" / NAMESPACE / (f"{name}.log" if "/" in name else f"{name}/main.log")
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(text)
    return folder


def records(output: Output) -> list[Json]:
    """Of `runlens logs -o json`."""
    return [json.loads(line) for line in output.stdout.split("\n") if line]


def all_pages(
    servers: list[Server], limit: Callable[[], int], between: Callable[[], object] = lambda: None, **query: Any
) -> list[Json]:
    """The records of every page of the logs route, asking the servers in turn."""
    found: list[Json] = []
    for number in range(10_000):
        page = servers[number % len(servers)].json("logs", limit=limit(), **query)
        assert (page["available"], page["errors"]) == (True, []), page.get("error")
        found += page["records"]
        if not page["next_cursor"]:
            return found
        query |= {"cursor": page["next_cursor"], "since": page["since"], "until": page["until"]}
        between()
    raise AssertionError("the pages never end")
