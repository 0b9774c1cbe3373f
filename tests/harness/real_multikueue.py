"""A real Kueue as the manager of two workers, and the stages that tests/data/multikueue records."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from harness.bridge import Bridge
from harness.builders import FOREVER, KUEUE, Json, job, pod, replicated
from harness.kueue import GPU, cluster_queue, kueue_object, local_queue, start_kueue
from harness.lab import Lab, Namespace
from harness.waiting import wait_until

TEAM = "team"
QUEUED = {f"{KUEUE}/queue-name": "batch"}
TRAINS = "trap exit TERM; for i in $(seq 9000); do echo step $i/9000 loss 2.5; sleep 5 & wait; done"
OUT_OF_MEMORY = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
CRASHES = f"echo loading; until [ -e /tmp/go ]; do sleep 1; done; echo {OUT_OF_MEMORY}; exit 1"
RECORDED = (
    "nodes,clusterqueues,resourceflavors,admissionchecks,multikueueconfigs,multikueueclusters,"
    "localqueues,workloads,jobs,deployments,replicasets,statefulsets,pods,events"
)


@dataclass
class Federation:
    """The manager knows `east` as worker-a and `west` as worker-b. Only `east` has GPUs."""

    manager: Lab
    east: Lab
    west: Lab
    to_east: Bridge
    to_west: Bridge


def _add_queue(lab: Lab, name: str, gpus: int, **spec: Json) -> None:
    queue = cluster_queue(name, gpus)
    queue["spec"] |= spec
    lab.kubectl("create", "namespace", TEAM)
    lab.apply(kueue_object("ResourceFlavor", "gpu", {}), queue, local_queue(f"{TEAM}/batch", name))


def _add_workers(manager: Lab, bridges: dict[str, Bridge]) -> None:
    for name, bridge in bridges.items():
        secret = f"--from-literal=kubeconfig={json.dumps(bridge.kubeconfig())}"
        manager.kubectl("create", "secret", "generic", name, "-n", "kueue-system", secret)
        source = {"kubeConfig": {"locationType": "Secret", "location": name}}
        manager.apply(kueue_object("MultiKueueCluster", name, {"clusterSource": source}))
    parameters = {"apiGroup": KUEUE, "kind": "MultiKueueConfig", "name": "regions"}
    manager.apply(
        kueue_object("MultiKueueConfig", "regions", {"clusters": list(bridges)}),
        kueue_object("AdmissionCheck", "dispatch", {"controllerName": f"{KUEUE}/multikueue", "parameters": parameters}),
    )


@contextmanager
def federation(binary: str, manifests: str) -> Iterator[Federation]:
    with ExitStack() as stack, ThreadPoolExecutor() as pool:

        def start(nodes: int, gpus: int) -> Lab:
            # A manager watches with no resourceVersion, which the lab's etcd can serve only without WatchList.
            lab = stack.enter_context(Lab.started(nodes, gpus, ("WatchList=false",)))
            start_kueue(lab, binary, manifests, {"multiKueue": {"workerLostTimeout": "30s"}})
            return lab

        manager, east, west = pool.map(start, (1, 1, 0), (0, 24, 0))
        to_east, to_west = (stack.enter_context(Bridge(manager, worker)) for worker in (east, west))
        _add_queue(east, "east-gpus", 24)
        _add_queue(west, "west-gpus", 1)
        _add_workers(manager, {"worker-a": to_east, "worker-b": to_west})
        _add_queue(manager, "fleet", 64, admissionChecksStrategy={"admissionChecks": [{"name": "dispatch"}]})
        yield Federation(manager, east, west, to_east, to_west)


def _runs() -> list[Json]:
    """They take 22 of the 24 GPUs of `east`."""
    group = [pod(f"pair-{n}", gpus=2, labels={**QUEUED, f"{KUEUE}/pod-group-name": "pair"}) for n in range(2)]
    for member in group:
        member["metadata"]["annotations"] = {f"{KUEUE}/pod-group-total-count": "2"}
    gpus: Json = {"resources": {"limits": {GPU: 2}}, "readinessProbe": None}
    serving = [replicated(kind, name, **gpus) for kind, name in (("Deployment", "api"), ("StatefulSet", "store"))]
    for run in serving:
        run["metadata"]["labels"] = QUEUED
    typo = pod("typo", gpus=2, labels=QUEUED)
    typo["spec"]["containers"][0] |= {"image": "localhost/missing:lab", "imagePullPolicy": "Never"}
    nowhere: Json = {"nodeSelector": {"pool": "none"}}
    return [
        job("train", TRAINS, pods=2, gpus=2, labels=QUEUED),
        job("crash", CRASHES, gpus=2, labels=QUEUED),
        job("stuck", gpus=2, labels=QUEUED, template=nowhere),
        pod("notebook", f"echo serving; {FOREVER}", gpus=2, labels=QUEUED),
        pod("stray", gpus=2, labels=QUEUED, **nowhere),
        typo,
        *group,
        *serving,
    ]


def play(clusters: Federation) -> Iterator[str]:
    """Yields the name of each stage once the clusters have reached it."""
    manager, east, west = (Namespace(lab, TEAM) for lab in (clusters.manager, clusters.east, clusters.west))

    def running(space: Namespace) -> int:
        return len(space.get("pods", "--field-selector=status.phase=Running")["items"])

    def await_condition(space: Namespace, condition: str, *what: str) -> None:
        space.kubectl("wait", f"--for=condition={condition}", "--timeout=170s", *what)

    manager.apply(*_runs())
    wait_until(lambda: running(east) == 8 and running(manager) >= 4, "the pods to run", 90, 2)
    manager.apply(job("big", gpus=8, labels=QUEUED))
    wait_until(lambda: "job-big" in west.kubectl("get", "workloads", "-o", "name"), "the offer", interval=1)
    wait_until(lambda: all("insufficient" in w.kubectl("get", "workloads", "-o", "json") for w in (east, west)))
    yield "running"

    with clusters.to_east.stalled():
        east.kubectl("exec", "job/crash", "--", "touch", "/tmp/go")
        await_condition(east, "Failed", "job/crash")
        yield "failing"
    await_condition(manager, "Failed", "job/crash")
    wait_until(lambda: "crash" not in east.kubectl("get", "jobs,pods,workloads"), "Kueue to delete it", interval=1)
    yield "failed"

    clusters.to_east.cut()
    await_condition(manager, "Active=False", "multikueuecluster/worker-a")
    yield "unreachable"
    wait_until(lambda: bool(manager.get("job/train")["spec"]["suspend"]), "the eviction", 300, 2)
    yield "lost"
    clusters.to_west.cut()
    await_condition(manager, "Active=False", "clusterqueue/fleet")
    manager.apply(job("late", gpus=2, labels=QUEUED))
    wait_until(lambda: "is inactive" in manager.kubectl("get", "workloads", "-o", "json"), "a refusal", interval=1)
    yield "no-workers"


def record(lab: Lab, folder: Path) -> None:
    """Saves what kubectl gives, as a folder for `--from`."""
    team = Namespace(lab, TEAM)
    items = [item for item in team.get(RECORDED)["items"] if item.get("type") != "Normal"]
    folder.mkdir(parents=True)
    lines = ",\n".join(json.dumps(item, separators=(",", ":")) for item in items)
    (folder / "cluster.json").write_text(f'{{"apiVersion":"v1","kind":"List","items":[\n{lines}\n]}}\n')
    for name in (item["metadata"]["name"] for item in items if item["kind"] == "Pod" and "nodeName" in item["spec"]):
        with suppress(AssertionError):  # Its container has not started.
            if log := team.kubectl("logs", name, "--timestamps"):
                (folder / "logs" / TEAM / name).mkdir(parents=True)
                (folder / "logs" / TEAM / name / "main.log").write_text(log)
