"""Real Jobs on real kubelets, as the CLI and the server show them."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import container, job, pod, wait_until

UNTIL_TOLD = "until [ -e /tmp/exit ]; do sleep 0.2; done; exit $(cat /tmp/exit)"
# Its pods stay `placed` while the init container waits to be told.
GATED = {"initContainers": [container(UNTIL_TOLD, name="gate")]}


def tell(namespace, run, code, which="main"):
    """Makes a container that runs UNTIL_TOLD exit, in each pod of a run."""
    # Delayed, because the container's end would break off this command.
    script = f"echo {code} >/tmp/code; (sleep 1; mv /tmp/code /tmp/exit) >/dev/null 2>&1 &"
    for one in run["pods"]:
        command = ("exec", one["name"], "-c", which, "--", "sh", "-c", script)
        wait_until(lambda command=command: namespace.kubectl(*command) == "", "the container to start")


def by_name(reply):
    return {run["name"]: run for run in reply["runs"]}


def lifecycles(reply):
    return {run["name"]: run["lifecycle"] for run in reply["runs"]}


class Views:
    """One namespace through a new CLI process each time, and through one long-lived server."""

    def __init__(self, runlens, namespace):
        self.runlens, self.namespace = runlens, namespace.name
        self.server = runlens.serve()

    def cli(self):
        return self.own_part(self.runlens.json("inventory", "-A"))

    def http(self):
        return self.own_part(self.server.json("inventory"))

    def own_part(self, reply):
        return {**reply, "runs": [run for run in reply["runs"] if run["namespace"] == self.namespace]}

    def reach(self, holds=lambda runs: True, **want):
        """Waits until both show these lifecycles, and no errors. Returns the runs."""

        def both_agree():
            for reply in (self.http(), self.cli()):
                assert (lifecycles(reply), reply["errors"]) == (want, [])
                assert holds(by_name(reply)), reply
            return by_name(reply)

        return wait_until(both_agree, f"the runs to be {want}")


@pytest.fixture
def views(runlens, cluster, namespace):
    return Views(runlens.inside(cluster), namespace)


def test_jobs_go_from_waiting_to_active_to_ended_or_failed(views, namespace):
    watch = views.runlens.start("runs", "-w", "-n", namespace.name)
    namespace.apply(
        job("good", UNTIL_TOLD, pods=2, gpus=5, suspend=True, template=GATED), job("bad", UNTIL_TOLD, suspend=True)
    )
    good = views.reach(good="waiting", bad="waiting")["good"]
    assert (good["run_id"], good["pods"], good["final"]) == (f"{namespace}/job/good", [], False)
    assert good["gpus"] == {"requested": 10, "held": 0}
    watch.wait_for(r"\bgood\s.*\bwaiting\b")

    for name in ("good", "bad"):
        namespace.kubectl("patch", "job", name, "-p", '{"spec": {"suspend": false}}')
    tell(namespace, views.reach(good="placed", bad="active")["good"], 0, "gate")
    runs = views.reach(good="active", bad="active")
    assert sorted(one["rank"] for one in runs["good"]["pods"]) == [0, 1]
    assert (runs["good"]["nodes"], runs["good"]["gpus"]["held"]) == (["gpu-1", "gpu-2"], 10)
    assert views.cli()["cluster"]["gpus"] == {"capacity": 16, "used": 10, "free": 6, "unusable": 0}
    watch.wait_for(r"\bgood\s.*\bactive\b")

    tell(namespace, runs["good"], 0)
    tell(namespace, runs["bad"], 3)
    runs = views.reach(lambda runs: all(run["final"] for run in runs.values()), good="ended", bad="failed")
    assert runs["good"]["cause"] is None
    assert runs["good"]["completed_at"] >= runs["good"]["created_at"]
    assert views.cli()["cluster"]["gpus"]["used"] == 0
    watch.wait_for(r"\bgood\s.*\bended\b")
    watch.wait_for(r"\bbad\s.*\bfailed\b")

    namespace.kubectl("delete", "job", "good")
    views.reach(bad="failed")
    assert views.server.json("run", run_id=good["run_id"])["deleted_at"]


def test_a_missing_secret_volume_fails_a_run_until_it_is_there(views, namespace):
    mounts = [container(volumeMounts=[{"name": "token", "mountPath": "/token"}])]
    volumes = [{"name": "token", "secret": {"secretName": "hub-token"}}]
    namespace.apply(job("needy", template={"containers": mounts, "volumes": volumes}))
    needy = views.reach(needy="failed")["needy"]
    assert not needy["final"]
    assert "hub-token" in needy["pods"][0]["problem"]

    namespace.kubectl("create", "secret", "generic", "hub-token")
    assert views.reach(needy="active")["needy"]["pods"][0]["problem"] is None


def test_a_server_is_stale_while_the_api_server_is_down_and_then_converges(views, cluster, namespace):
    namespace.apply(job("stays"), job("goes", suspend=True))
    views.reach(stays="active", goes="waiting")

    with ThreadPoolExecutor() as pool:
        restart = pool.submit(cluster.restart_apiserver, down_seconds=6)
        stale = wait_until(lambda: (reply := views.http())["errors"] and reply, "the outage to show")
        cold = views.runlens("runs", "-n", namespace.name, code=None)
        restart.result()
    assert lifecycles(stale) == {"stays": "active", "goes": "waiting"}
    assert "stale" in " ".join(stale["errors"])
    assert cold.returncode == 4 or "stays" in cold.stdout, "an outage must not look like an empty cluster"

    namespace.kubectl("delete", "job", "goes")
    namespace.apply(job("comes", suspend=True))
    views.reach(stays="active", comes="waiting")


def test_protobuf_and_json_give_the_same_inventory(views, namespace):
    sidecar = container(name="agent", gpus=1, restartPolicy="Always")
    namespace.apply(
        job("train", pods=2, gpus=1, template={"initContainers": [sidecar], "tolerations": [{"operator": "Exists"}]}),
        job("done", "true"),
        job("crashed", "echo no luck >/dev/termination-log; exit 7"),
        job("huge", gpus=9),
        job("held", suspend=True),
        pod("gated", schedulingGates=[{"name": "example.com/wait"}]),
        pod("unpulled", containers=[container(image="localhost/absent:1", imagePullPolicy="Never")]),
    )
    namespace.kubectl("create", "deployment", "web", "--image", "localhost/busybox:lab")
    waiting = dict.fromkeys(("huge", "held", "gated"), "waiting")
    views.reach(train="active", web="active", done="ended", crashed="failed", unpulled="failed", **waiting)

    def read(**env):
        reply = views.runlens.json("inventory", "-A", env=env)
        return json.dumps({**reply, "observed_at": None}, indent=1).splitlines()

    def same():  # The cluster may move between two reads, but not for long.
        assert read(RUNLENS_WIRE_FORMAT="json") == read()
        return True

    wait_until(same, "both readers to agree", timeout=30)


def resident_mib(process):
    with open(f"/proc/{process.pid}/statm") as pages:
        return int(pages.read().split()[1]) / 256


@pytest.mark.soak
def test_a_server_stays_right_and_small_through_churn_and_restarts(runlens, control_plane, control_plane_namespace):
    space = control_plane_namespace
    server = runlens.inside(control_plane).serve("-n", space.name, env={"RUNLENS_HISTORY": "off"})
    sizes = []
    deadline = time.monotonic() + float(os.environ.get("SOAK_MINUTES", "20")) * 60
    while time.monotonic() < deadline or len(sizes) < 12:
        lap = len(sizes)
        names = [f"lap-{lap}-{i}" for i in range(200)]
        space.apply(*(job(name, labels={"lap": str(lap), "own": name}, suspend=True) for name in names))
        if lap % 5 == 2:
            control_plane.restart_apiserver()
        space.kubectl("delete", "jobs", "-l", f"lap!={lap}", "--wait=false")
        wait_until(lambda names=names: set(lifecycles(server.json("inventory"))) == set(names), f"lap {lap}")
        sizes.append(resident_mib(server.process))
    settled = max(sizes[: len(sizes) // 2])
    assert sizes[-1] < settled * 1.1 + 2, sizes
