"""Makes the copies that `fill` writes differ as the objects of a real cluster do. It is seeded."""

import copy
import json
import random
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

Json = dict[str, Any]
KINDS = ("Job", "Deployment", "Job", "PyTorchJob", "Job", "StatefulSet", "Job", "Job", "Deployment", "Job", "Pod")
WORDS = "DATA MODEL NCCL TORCH WANDB CACHE EVAL BATCH SEED LOG HF CUDA OMP CHECKPOINT TOKENIZER SHARD".split()  # noqa: SIM905
ENDINGS = ("DIR", "PATH", "SIZE", "LEVEL", "MODE", "URL", "NAME", "TIMEOUT")
SIDECARS = ("istio-proxy", "log-shipper", "gcs-fuse")
EPOCH = datetime(2026, 1, 1, tzinfo=UTC)


def is_failing(number: int) -> bool:
    return number % 10 == 3


class Variety:
    """The choices for one run."""

    def __init__(self, number: int) -> None:
        self.random = random.Random(number)
        self.number = number
        self.created = EPOCH + timedelta(seconds=self.random.randrange(14 * 86400))
        self.image = f"registry.test/project-{self.random.randrange(60)}/trainer:{self.hex(7)}"
        self.image_id = f"{self.image.partition(':')[0]}@sha256:{self.hex(64)}"
        names = {"_".join([*self.random.sample(WORDS, 2), self.random.choice(ENDINGS)]) for _ in range(60)}
        count = self.random.randint(10, 50)
        self.env = [{"name": name, "value": self.value()} for name in sorted(names)[:count]]
        self.command = ["python", "train.py", f"--lr={self.random.random():.5f}", f"--out=/data/{self.hex(12)}"]
        self.sidecars = self.random.sample(SIDECARS, self.random.choice((0, 0, 1, 1, 2)))
        self.labels = {"project": f"project-{self.random.randrange(60)}", "git-commit": self.hex(12)}
        self.user = f"user-{self.random.randrange(200)}"

    def hex(self, digits: int) -> str:
        return f"{self.random.getrandbits(4 * digits):0{digits}x}"

    def uid(self) -> str:
        return str(uuid.UUID(self.hex(32)))

    def value(self) -> str:
        return self.random.choice(("1", "true", str(self.random.randrange(4096)), f"s3://bucket/{self.hex(16)}"))

    def later(self, seconds: int) -> str:
        return f"{self.created + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"

    def fill_in(self, template: Json) -> None:
        """Of a pod, or of an owner's template for pods."""
        template["metadata"].setdefault("labels", {}).update(self.labels)
        template["metadata"].setdefault("annotations", {})["runlens/submitter"] = self.user
        spec = template["spec"]
        main = spec["containers"][0]
        main.update(image=self.image, command=self.command, env=main.get("env", []) + self.env)
        main["volumeMounts"] = [{"name": "shm", "mountPath": "/dev/shm"}, {"name": "data", "mountPath": "/data"}]
        claim = {"name": "data", "persistentVolumeClaim": {"claimName": self.labels["project"]}}
        spec.update(restartPolicy="OnFailure", volumes=[{"name": "shm", "emptyDir": {"medium": "Memory"}}, claim])
        spec["containers"] += [{"name": name, "image": f"registry.test/{name}:1.4"} for name in self.sidecars]

    def vary_pod(self, pod: Json) -> None:
        self.fill_in(pod)
        metadata, status = pod["metadata"], pod["status"]
        metadata["creationTimestamp"] = status["startTime"] = self.later(1)
        owned = metadata["managedFields"][0]["fieldsV1"]["f:spec"]["f:containers"]['k:{"name":"trainer"}']["f:env"]
        for variable in self.env:
            owned[f'k:{{"name":"{variable["name"]}"}}'] = {".": {}, "f:name": {}, "f:value": {}}
        address = "10." + ".".join(str(self.random.randrange(1, 255)) for _ in range(3))
        status.update(podIP=address, podIPs=[{"ip": address}])
        started = self.later(self.random.randrange(2, 90))
        for condition in status["conditions"]:
            condition["lastTransitionTime"] = started
        main = status["containerStatuses"][0]
        main.update(image=self.image, imageID=self.image_id, state={"running": {"startedAt": started}})
        sidecar = main | {"resources": {}, "allocatedResources": {}}
        status["containerStatuses"] += [sidecar | {"name": name} for name in self.sidecars]
        for container in status["containerStatuses"]:
            container["containerID"] = f"containerd://{self.hex(64)}"
        if is_failing(self.number):
            self.crash(pod)

    def crash(self, pod: Json) -> None:
        code, reason = ((1, "Error"), (137, "OOMKilled"), (139, "Error"))[self.number % 3]
        ended = {"exitCode": code, "reason": reason, "startedAt": self.later(600), "finishedAt": self.later(640)}
        message = f"back-off 5m0s restarting failed container=trainer pod={pod['metadata']['name']}"
        state = {"waiting": {"reason": "CrashLoopBackOff", "message": message}}
        main = pod["status"]["containerStatuses"][0]
        main.update(ready=False, started=False, restartCount=7, state=state, lastState={"terminated": ended})
        for condition in pod["status"]["conditions"]:
            if condition["type"] in ("Ready", "ContainersReady"):
                condition.update(status="False", reason="ContainersNotReady")

    def events_of(self, pod: Json) -> Iterator[Json]:
        """A cluster keeps them for an hour, so most pods that are well have none."""
        stories = [("Normal", "Pulled", f'Container image "{self.image}" already present on machine')]
        if is_failing(self.number):
            stories.append(("Warning", "BackOff", "Back-off restarting failed container trainer"))
        elif self.number % 5:
            return
        about = {key: pod["metadata"][key] for key in ("name", "namespace", "uid")}
        for level, reason, message in stories:
            metadata = about | {"name": f"{about['name']}.{self.hex(16)}", "uid": self.uid()}
            event = {"apiVersion": "v1", "kind": "Event", "metadata": metadata, "source": {"component": "kubelet"}}
            event |= {"involvedObject": about | {"apiVersion": "v1", "kind": "Pod"}, "type": level, "reason": reason}
            yield event | {"message": message, "firstTimestamp": self.later(90), "lastTimestamp": self.later(700)}


def adopt(child: Json, owner: Json) -> None:
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {"controller": True}
    child["metadata"]["ownerReferences"] = [reference | {key: owner["metadata"][key] for key in ("name", "uid")}]


def owners_of_kind(kind: str, job: Json, variety: Variety) -> list[Json]:
    """In the Job's place, from the outermost in."""
    template, size = job["spec"]["template"], job["spec"]["parallelism"]
    if kind == "PyTorchJob":
        spec = {"pytorchReplicaSpecs": {"Worker": {"replicas": size, "template": template}}}
        running = {"type": "Running", "status": "True", "lastTransitionTime": variety.later(90)}
        status: Json = {"conditions": [running], "replicaStatuses": {"Worker": {"active": size}}}
        return [job | {"apiVersion": "kubeflow.org/v1", "kind": kind, "spec": spec, "status": status}]
    ready = 0 if is_failing(variety.number) else size
    status = {"replicas": size, "updatedReplicas": size, "readyReplicas": ready, "availableReplicas": ready}
    spec = {"replicas": size, "selector": job["spec"]["selector"], "template": template}
    owner: Json = job | {
        "apiVersion": "apps/v1",
        "kind": kind,
        "spec": spec,
        "status": status | {"observedGeneration": 2},
    }
    del owner["metadata"]["labels"]["kueue.x-k8s.io/queue-name"]
    if kind == "StatefulSet":
        return [owner]
    replicas: Json = copy.deepcopy(owner) | {"kind": "ReplicaSet"}
    replicas["metadata"].update(name=f"{owner['metadata']['name']}-{variety.hex(9)}", uid=variety.uid())
    adopt(replicas, owner)
    return [owner, replicas]


def vary(number: int, job: Json, workload: Json, *pods: Json) -> Iterator[Json]:
    """What stands for one Job of the uniform cluster: one run, on the same nodes and GPUs."""
    variety = Variety(number)
    kind = KINDS[number % len(KINDS)] if pods else "Job"
    for template in (job["spec"]["template"], workload["spec"]["podSets"][0]["template"]):
        template.setdefault("metadata", {})
        variety.fill_in(template)
    job["metadata"]["creationTimestamp"] = workload["metadata"]["creationTimestamp"] = variety.later(0)
    job["metadata"]["labels"].update(variety.labels)
    job["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] = json.dumps(job["spec"])
    for pod in pods:
        variety.vary_pod(pod)
    if kind == "Pod" and len(pods) == 1:
        del pods[0]["metadata"]["ownerReferences"]
        owners = []
    else:
        owners = [job] if kind in ("Job", "Pod") else owners_of_kind(kind, job, variety)
    is_queued = bool(owners) and owners[0]["kind"] in ("Job", "PyTorchJob")
    if is_queued:
        adopt(workload, owners[0])
        yield workload
    yield from owners
    for pod in pods:
        if owners:
            adopt(pod, owners[-1])
        if not is_queued:
            for part in (pod["metadata"][name] for name in ("labels", "annotations")):
                for key in [key for key in part if key.startswith("kueue.")]:
                    del part[key]
        yield pod
        yield from variety.events_of(pod)
