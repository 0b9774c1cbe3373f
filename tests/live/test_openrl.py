"""OpenRL's objects in the lab, with its records in a real Redis. The tests stand in for OpenRL's own controllers."""

import time

import pytest

from harness import pod, wait_until
from harness.builders import FOREVER, schemaless_crd
from harness.openrl import (
    ANNA,
    BORIS,
    DRIVER,
    REDIS_PASSWORD,
    SHARED_OWNER,
    SOLO,
    create_run,
    gpu_slice,
    placed_status,
    pod_labels,
    unplaced,
    worker,
    workload,
)
from harness.rbac import LOGS, RUNS, enrol
from harness.recordings import records
from harness.redis import Redis
from harness.scenes import pod as saved_pod
from harness.scenes import printed, reference_to, stage

WORKLOADS = "workloads.openrl.io"
DRA = "resource.k8s.io/v1"
GPU_CLASS = {"apiVersion": DRA, "kind": "DeviceClass", "metadata": {"name": DRIVER}, "spec": {}}


@pytest.fixture(scope="module")
def openrl(cluster):
    cluster.apply(schemaless_crd("openrl.io", "Workload", versions=("v1alpha1",)), GPU_CLASS, gpu_slice("gpu-1", 8))
    cluster.kubectl("wait", "--for=condition=Established", f"crd/{WORKLOADS}")
    yield
    cluster.kubectl("delete", f"crd/{WORKLOADS}", f"deviceclass/{DRIVER}", "resourceslice/gpu-1")


@pytest.fixture
def redis(cluster, openrl, tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis"), cluster) as server:
        yield server


def create(namespace, built, status):
    name = built["metadata"]["name"]
    namespace.apply({"metadata": {"name": name}, **{key: built[key] for key in ("apiVersion", "kind", "spec")}})
    namespace.lab.set_status(f"{WORKLOADS}/{name}", "-n", namespace.name, status=status)
    return namespace.get(f"{WORKLOADS}/{name}")


def start_worker(namespace, built, claim, node, **spec):
    owner = create(namespace, built, placed_status(built, claim, node))
    member = pod(owner["status"]["podName"], f"echo I am the {built['spec']['role']}; {FOREVER}", **spec)
    member["metadata"] |= {"labels": pod_labels(built), "ownerReferences": [reference_to(owner) | {"controller": True}]}
    namespace.apply(member)


def openrl_runs(reply):
    return {run["uid"]: run for run in reply["runs"] if run["kind"] == "OpenRL"}


def test_shared_runs(runlens, cluster, namespace, redis, tmp_path):
    live = runlens.inside(cluster).with_env(RUNLENS_OPENRL=redis.url)
    server = live.serve()
    create_run(redis, ANNA, created_at=time.time(), client_log_id="c1")
    create_run(redis, BORIS, created_at=time.time())
    # A kubelet starts no pod with a claim whose driver is missing, so only the Workloads tell of these GPUs.
    for role in ("trainer", "sampler"):
        start_worker(namespace, workload(role), f"claim-{role}", "gpu-2", nodeName="gpu-2")
    namespace.apply(pod("driver", f"echo I am the client; {FOREVER}", labels={"openrl_client": "c1"}))
    namespace.kubectl("wait", "pods", "--all", "--for=condition=Ready", "--timeout=120s")

    def states(reply):
        return {uid: (r["lifecycle"], r["nodes"], r["gpus"]["held"]) for uid, r in openrl_runs(reply).items()}

    want = dict.fromkeys((ANNA, BORIS), ("active", ["gpu-2"], 2))
    wait_until(lambda: states(server.json("inventory")) == want, "both runs")
    # The context's namespace is not that of the workers.
    assert states(live.json("inventory")) == want
    assert server.json("run", run_id=ANNA)["run_id"] == f"{namespace}/openrl/{ANNA}"

    def lines(*args):
        return sorted(line["message"] for line in records(live("logs", *args, "-o", "json")))

    wait_until(lambda: lines(BORIS) == ["I am the sampler", "I am the trainer"], "the workers' lines")
    wait_until(lambda: lines(ANNA, "--pod", "client") == ["I am the client"], "the client's line")

    live("snapshot", tmp_path, "-n", namespace.name)
    assert states(runlens.json("inventory", "--from", tmp_path)) == want
    assert REDIS_PASSWORD not in (tmp_path / "cluster.json").read_text()

    redis.stop()
    wait_until(lambda: "stale" in "".join(server.json("inventory")["errors"]), "the outage to show")
    assert states(server.json("inventory")) == want
    cold = live.json("inventory", "-A")
    assert "connection refused" in cold["errors"][0]
    assert states(cold) == {f"{namespace}/openrl/{SHARED_OWNER}": want[ANNA]}
    namespace.kubectl("delete", WORKLOADS, "--all")


def test_an_exclusive_run_from_its_wait_to_its_end(runlens, cluster, namespace, redis):
    live = runlens.inside(cluster).with_env(RUNLENS_OPENRL=redis.url)
    server = live.serve("-n", namespace.name)
    fields = {"fine_tuning_type": "full", "exclusive": True, "trainer_gpus": 2, "created_at": time.time()}
    create_run(redis, SOLO, **fields)
    waiting = unplaced("trainer", SOLO, "WaitingForCapacity", "every GPU that fits is taken")
    create(namespace, waiting, waiting["status"])
    wait_until(lambda: server.json("why", run_id=SOLO)["cause"] == "insufficient_resources", "its cause")
    assert "every GPU that fits is taken" in live("why", SOLO).stdout

    # The real scheduler gives each claim its devices.
    for role, devices in (("trainer", 2), ("sampler", 1)):
        request = {"name": "gpu", "exactly": {"deviceClassName": DRIVER, "count": devices}}
        spec = {"devices": {"requests": [request]}}
        namespace.apply({"apiVersion": DRA, "kind": "ResourceClaim", "metadata": {"name": role}, "spec": spec})
        claims = [{"name": "gpu", "resourceClaimName": role}]
        start_worker(namespace, workload(role, SOLO, devices), role, "gpu-1", resourceClaims=claims)

    def allocated():
        gpus = server.json("run", run_id=SOLO)["gpus"]
        return gpus if sum(name.startswith(f"{DRIVER}/gpu-1/") for name in gpus["devices"]) == 3 else None

    assert wait_until(allocated, "its devices")["held"] == 3
    run = openrl_runs(live.json("inventory"))[SOLO]
    assert (run["lifecycle"], run["nodes"], run["shared_runtime"], run["gpus"]["held"]) == (
        "placed",
        ["gpu-1"],
        False,
        3,
    )

    create_run(redis, SOLO, status="completed", completed_at=time.time(), **fields)
    namespace.kubectl("delete", WORKLOADS, "--all")
    namespace.kubectl("delete", "pods", "--all", "--force")
    wait_until(lambda: server.json("run", run_id=SOLO)["gpus"]["held"] == 0, "its GPUs to be free")
    wait_until(lambda: server.json("run", run_id=SOLO)["lifecycle"] == "ended", "its end")
    assert server.json("run", run_id=SOLO)["run_id"] == f"{namespace}/openrl/{SOLO}"


def test_a_caller_reads_the_client_only_where_they_may_read_logs(runlens, control_plane, tmp_path):
    homes = ("team", "other")
    clients = [saved_pod("driver", namespace=home, labels={"openrl_client": "c1"}) for home in homes]
    folder = stage(tmp_path, [*worker("trainer", "a"), *clients])
    for home in homes:
        (folder / "logs" / home / "driver").mkdir(parents=True)
        (folder / "logs" / home / "driver/main.log").write_bytes(printed(f"in {home}"))
    member = enrol(control_plane, "openrl-member", "team", [RUNS, LOGS])
    viewer = enrol(control_plane, "openrl-viewer", "team", [RUNS])
    admin = enrol(control_plane, "openrl-admin", "team", everywhere=[RUNS, LOGS])
    with Redis(tmp_path, control_plane) as redis:
        create_run(redis, ANNA, client_log_id="c1")
        flags = ("--from", folder, "--openrl", redis.url, "--openrl-namespace", "team", "--auth", "kubernetes")
        server = runlens.inside(control_plane).serve(*flags)

        def lines(caller):
            return sorted(r["message"] for r in server.json("logs", caller, run_id=ANNA, pod="client")["records"])

        assert (lines(admin), lines(member)) == (["in other", "in team"], ["in team"])
        assert server.get("logs", viewer, run_id=ANNA, pod="client").status == 403
