"""Makes data/demo: the recording in tests/data/research-cluster, and three scripted runs that get nowhere.

The recording is minutes long and had no real GPUs, so those runs, their node and all GPU series are made up here.
"""

import itertools
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ROOT = Path(__file__).resolve().parent.parent
RECORDING, DEMO = ROOT / "tests/data/research-cluster", ROOT / "data/demo"
NOW = 1_798_178_804  # That of the recording.
MINUTE, HOUR = 60, 3600
NODE, SPACE, GPU = "gpu-4", "speech-lab", "nvidia.com/gpu"
INDEX = "batch.kubernetes.io/job-completion-index"

MEASURES = ("utilization", "power_watts", "clock_mhz", "temperature_celsius")
STATES = {
    "training": (0.96, 610, 1965, 66),
    "serving": (0.34, 260, 1980, 48),
    "idle": (0, 122, 1980, 37),
    "spinning": (1, 128, 1980, 39),
    "held back": (0.99, 315, 1980, 52),
    "hot": (0.99, 345, 735, 90),
}
Change = tuple[int, str]  # How many seconds ago a device went from training to that state.


def stamp(ago: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(NOW - ago))


def made(api: str, kind: str, name: str, age: int, **rest: Any) -> Json:
    metadata = {"name": name, "uid": str(uuid.uuid5(uuid.NAMESPACE_DNS, kind + name)), "creationTimestamp": stamp(age)}
    metadata |= {} if kind in ("Node", "Namespace") else {"namespace": SPACE}
    return {"apiVersion": api, "kind": kind, "metadata": metadata | rest.pop("metadata", {}), **rest}


def spec_of(container: str, gpus: int) -> Json:
    main = {
        "name": container,
        "image": f"registry.example.com/{container}:3",
        "resources": {"limits": {GPU: str(gpus)}},
    }
    return {"containers": [main], "restartPolicy": "Never"}


def pod(name: str, age: int, spec: Json, **metadata: Any) -> Json:
    state = {"running": {"startedAt": stamp(age - 10)}}
    status = {
        "phase": "Running",
        "startTime": stamp(age),
        "conditions": [
            {"type": c, "status": "True", "lastTransitionTime": stamp(age)} for c in ("PodScheduled", "Ready")
        ],
        "containerStatuses": [
            {"name": spec["containers"][0]["name"], "ready": True, "restartCount": 0, "state": state}
        ],
    }
    return made("v1", "Pod", name, age, metadata=metadata, spec=spec | {"nodeName": NODE}, status=status)


def training(name: str, age: int, gpus: int) -> list[Json]:
    spec = spec_of("trainer", gpus)
    own = {"parallelism": 2, "completions": 2, "completionMode": "Indexed", "template": {"spec": spec}}
    job = made("batch/v1", "Job", name, age, spec=own, status={"active": 2, "ready": 2, "startTime": stamp(age)})
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": job["metadata"]["uid"], "controller": True}
    return [job, *(pod(f"{name}-{i}", age, spec, ownerReferences=[owner], labels={INDEX: str(i)}) for i in (0, 1))]


def scripted_objects() -> list[Json]:
    room = {"cpu": "2", "memory": "24Gi", "pods": "110", GPU: "8"}
    labels = {"kubernetes.io/hostname": NODE, f"{GPU}.product": "NVIDIA-H100-80GB-HBM3"}
    labels["aiinfra/nccl-healthcheck-result"] = "pass"
    ready = {"type": "Ready", "status": "True", "reason": "KubeletReady", "lastTransitionTime": stamp(6 * HOUR)}
    status = {"capacity": room, "allocatable": room, "conditions": [ready]}
    return [
        made("v1", "Node", NODE, 6 * HOUR, metadata={"labels": labels}, spec={}, status=status),
        made("v1", "Namespace", SPACE, 6 * HOUR),
        pod("notebook-omar", 5 * HOUR, spec_of("jupyter", 2)),
        *training("whisper-tune", 2 * HOUR, 2),
        *training("tts-pretrain", 90 * MINUTE, 1),
    ]


def steps(age: int, change: int, later_gap: int | None) -> Iterator[tuple[int, str]]:
    """A line a minute until `change` seconds ago, and then one for each `later_gap`, if any."""
    ago, step = age - 2 * MINUTE, 30
    while ago > (0 if later_gap else change):
        yield ago, f"step {step}/6000 loss {1.1 + 40 / (step + 20) ** 0.7:.3f}"
        ago, step = ago - (later_gap if later_gap and ago <= change else MINUTE), step + 30


SLOWED, STOPPED = 38 * MINUTE, 24 * MINUTE
LOGS = {
    "notebook-omar/jupyter": [
        (5 * HOUR - 15, "[I ServerApp] Jupyter Server is running"),
        (4 * HOUR, "[I ServerApp] Saving file at /vad.ipynb"),
    ],
    "whisper-tune-0/trainer": list(steps(2 * HOUR, SLOWED, 156)),
    "whisper-tune-1/trainer": [(2 * HOUR - 30, "[rank 1] process group ready")],
    "tts-pretrain-0/trainer": list(steps(90 * MINUTE, STOPPED - 1, None)),
    "tts-pretrain-1/trainer": [(90 * MINUTE - 30, "[rank 1] process group ready")],
}
CHANGES: dict[str, list[Change]] = {
    "notebook-omar": [(4 * HOUR, "idle")] * 2,
    "whisper-tune-0": [(SLOWED, "held back")] * 2,
    "whisper-tune-1": [(SLOWED, "held back"), (SLOWED, "hot")],
    "tts-pretrain-0": [(STOPPED, "spinning")],
    "tts-pretrain-1": [(STOPPED, "idle")],
}


def series(age: int, change: Change, dice: random.Random) -> Json:
    """By two minutes for the last hour, and in two points before that."""
    ends = sorted(
        {ago for ago in (*range(0, HOUR + 1, 2 * MINUTE), change[0], age - 15) if ago <= age - 15}, reverse=True
    )
    device: Json = {"memory_bytes": [[NOW, age - 15, 67 * 2**30]]}
    for start, end in itertools.pairwise(ends):
        for measure, value in zip(MEASURES, STATES[change[1] if start <= change[0] else "training"], strict=True):
            noisy = value if value in (1, 1980) else value * dice.uniform(0.97, 1.01)
            device.setdefault(measure, []).append([NOW - end, start - end, round(noisy, 2 if value <= 1 else None)])
    return device | {"peak_utilization": device["utilization"]}


def devices(objects: list[Json]) -> Iterator[Json]:
    taken: dict[str, int] = {}
    for one in (o for o in objects if o["kind"] == "Pod" and o["status"]["phase"] == "Running"):
        name, node = one["metadata"]["name"], one["spec"]["nodeName"]
        age = NOW - int(datetime.fromisoformat(one["status"]["startTime"]).timestamp())
        gpus = sum(int(c["resources"].get("limits", {}).get(GPU, 0)) for c in one["spec"]["containers"])
        for change in CHANGES.get(name, [(age, "serving" if "server" in name else "training")] * gpus):
            index = taken[node] = taken.get(node, -1) + 1
            card = f"GPU-{uuid.uuid5(uuid.NAMESPACE_DNS, f'{node}/{index}')}"
            names = {"namespace": one["metadata"]["namespace"], "pod": name, "card": card, "index": str(index)}
            yield names | {"model": "NVIDIA H100 80GB HBM3", "host": node} | series(age, change, random.Random(card))


def declare_no_policies(description: Path) -> None:
    """The demo has no LimitRange or ResourceQuota, which an export has no way to say."""
    unread = r'(\{"resource":"(?:limitranges|resourcequotas)","state":)"unread"'
    description.write_text(re.sub(unread, r'\1"complete"', description.read_text()))


def main() -> None:
    objects = scripted_objects()
    recorded = json.loads((RECORDING / "cluster.json").read_text())["items"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "cluster.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
        (folder / "gpu-series.json").write_text(
            json.dumps({"version": 1, "devices": list(devices(recorded + objects))})
        )
        program = os.environ.get("RUNLENS_BIN", ROOT / "build/runlens")
        subprocess.run([program, "snapshot", DEMO, "--no-logs", "--from", RECORDING, "--from", folder], check=True)
    declare_no_policies(DEMO / "snapshot.json")
    shutil.copytree(RECORDING / "logs", DEMO / "logs", dirs_exist_ok=True)
    for path, lines in LOGS.items():
        log = DEMO / f"logs/{SPACE}/{path}.log"
        log.parent.mkdir(parents=True)
        log.write_text("".join(f"{stamp(ago)} {line}\n" for ago, line in lines))


if __name__ == "__main__":
    main()
