"""OpenRL's records and objects, as its API server and its scheduler write them."""

import json
from typing import Any

from harness.builders import Json
from harness.redis import Redis
from harness.scenes import NOW, ago, condition, made, pod, template

MODEL = "Qwen/Qwen3-8B"
SHARED_OWNER = "qwen-qwen3-8b-a82fd547"  # That of the model's shared LoRA workers.
ANNA = "3f2b8c1e-7a40-4d5e-9b61-0c2d4e6f8a10"
BORIS = "9d1e0a77-2b3c-4f5a-8e6d-7c8b9a0f1e2d"
SOLO = "c0ffee00-1111-4222-8333-444455556666"
DRIVER = "gpu.nvidia.com"
REDIS_PASSWORD = "hunter2"


def create_run(redis: Redis, run_id: str, live: bool = True, database: int = 0, **fields: Any) -> None:
    """A shared LoRA run, unless `fields` say otherwise."""
    session = f"sess-{run_id[:8]}"
    record = {"base_model": MODEL, "created_at": NOW - 3599.5, "session_ids": [session], **fields}
    redis("SET", f"open_rl:model_meta:{run_id}", json.dumps(record), database=database)
    if live:
        redis("SET", f"open_rl:session:{session}", '{"user_metadata": "private"}', database=database)


def workload(role: str, run_id: str | None = None, devices: int = 1, **status: Any) -> Json:
    """A shared LoRA worker or, with `run_id`, a worker of that full fine-tuning run."""
    owner = run_id or SHARED_OWNER
    spec = {
        "role": role,
        "trainingKind": "fft" if run_id else "lora",
        "modelID": run_id or MODEL,
        "ownerID": owner,
        "accelerator": {"type": "GPU", "memory": "40Gi", "devices": devices},
        "template": {
            "spec": {"containers": [{"env": [{"name": "REDIS_URL", "value": f"redis://:{REDIS_PASSWORD}@r"}]}]}
        },
    }
    name = f"fft-{owner}-{role}" if run_id else f"lora-{owner}-0-{role}"
    return made("openrl.io/v1alpha1", "Workload", name, spec, status)


def unplaced(role: str, run_id: str | None, reason: str, message: str, phase: str = "Pending") -> Json:
    return workload(role, run_id, phase=phase, reason=message, conditions=[condition("Placed", False, reason, message)])


def placed_status(of: Json, claim_name: str, node: str) -> Json:
    where = {"podName": f"orw-{of['metadata']['name']}", "nodeName": node, "claimName": claim_name}
    return {"phase": "Running", **where, "deviceCount": of["spec"]["accelerator"]["devices"], "placedAt": ago(3000)}


def pod_labels(of: Json) -> Json:
    return {"timeslice.io/owner": of["spec"]["ownerID"], "openrl.io/role": of["spec"]["role"]}


def worker(role: str, claim_name: str, run_id: str | None = None, devices: int = 1, **of_pod: Any) -> list[Json]:
    """A Workload that is placed on gpu-1, and its pod. Other keywords are those of `scenes.pod`."""
    owner = workload(role, run_id, devices)
    owner["status"] = placed_status(owner, claim_name, "gpu-1")
    spec = template(restartPolicy="OnFailure", resourceClaims=[{"name": "gpu", "resourceClaimName": claim_name}])
    return [owner, pod(owner["status"]["podName"], spec=spec, owner=owner, labels=pod_labels(owner), **of_pod)]


def claim(name: str, *devices: int) -> Json:
    """One that holds those GPUs of gpu-1."""
    results = [{"request": "gpu", "driver": DRIVER, "pool": "gpu-1", "device": f"gpu-{i}"} for i in devices]
    return made("resource.k8s.io/v1", "ResourceClaim", name, {}, {"allocation": {"devices": {"results": results}}})


def gpu_slice(node: str, gpus: int) -> Json:
    pool = {"name": node, "generation": 1, "resourceSliceCount": 1}
    spec = {"driver": DRIVER, "nodeName": node, "pool": pool, "devices": [{"name": f"gpu-{i}"} for i in range(gpus)]}
    return {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": node}, "spec": spec}
