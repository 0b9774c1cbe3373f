"""A MultiKueue run across two real API servers. The tests do by hand what Kueue's manager does."""

import json
from dataclasses import dataclass

import pytest

from harness import Lab, Namespace, Runlens, job, wait_until
from harness.bridge import Bridge, kubeconfig_of_all
from harness.builders import FOREVER, KUEUE, schemaless_crd
from harness.kueue import START, admission, cluster_queue, kueue_object, local_queue, workload
from harness.real_multikueue import CRASHES, OUT_OF_MEMORY

pytestmark = pytest.mark.xdist_group("multikueue")

BOTH = ("--context", "hub", "--context", "east")
ORIGIN = {f"{KUEUE}/multikueue-origin": "multikueue"}


def condition(kind, status="True", reason="", message=""):
    return {"type": kind, "status": status, "reason": reason or kind, "message": message, "lastTransitionTime": START}


def add_workload(space, name, gpus, status, owner=None, labels=None):
    made = workload(f"job-{name}-1a2b3", "batch", gpus)
    made["metadata"]["labels"] = labels or {}
    if owner:
        uid = space.get("job", owner)["metadata"]["uid"]
        reference = {"apiVersion": "batch/v1", "kind": "Job", "name": owner, "uid": uid, "controller": True}
        made["metadata"]["ownerReferences"] = [reference]
    space.apply(made)
    space.lab.set_status(f"workload/job-{name}-1a2b3", "-n", space.name, status=status)


@dataclass
class Pair:
    """The manager's context is hub. It calls its worker worker-a, whose context is east."""

    hub: Namespace
    east: Namespace
    runlens: Runlens

    def offer(self, name, gpus):
        self.hub.apply(job(name, gpus=gpus, managedBy=f"{KUEUE}/multikueue", suspend=True))
        status = admission("fleet", gpus) | {"conditions": [condition("QuotaReserved")]}
        status["admissionChecks"] = [{"name": "dispatch", "state": "Pending"}]
        add_workload(self.hub, name, gpus, status | {"nominatedClusterNames": ["worker-a"]}, name)
        refused = condition("QuotaReserved", "False", "Pending", "insufficient unused quota")
        add_workload(self.east, name, gpus, {"conditions": [refused]}, labels=ORIGIN)

    def admit(self, name, gpus, script):
        copy = job(name, script, gpus=gpus, labels=ORIGIN)
        copy["metadata"]["annotations"] = {f"{KUEUE}/prebuilt-workload-name": f"job-{name}-1a2b3"}
        self.east.apply(copy)
        add_workload(self.east, name, gpus, admission("east-gpus", gpus), name, ORIGIN)
        sent = {"clusterName": "worker-a", "nominatedClusterNames": None}
        sent["admissionChecks"] = [{"name": "dispatch", "state": "Ready"}]
        self.hub.lab.set_status(f"workload/job-{name}-1a2b3", "-n", "team", status=admission("fleet", gpus) | sent)
        self.hub.kubectl("patch", "job", name, "-p", '{"spec": {"suspend": false}}')
        self.hub.lab.set_status(f"job/{name}", "-n", "team", status={"active": 1, "ready": 1, "startTime": START})
        wait_until(lambda: self.east.kubectl("logs", f"job/{name}"), "its first line")

    def finish(self, name):
        """Copies the Job's failure back, and deletes it from the worker."""
        self.east.kubectl("wait", "--for=condition=Failed", f"job/{name}", "--timeout=120s")
        status = self.east.get("job", name)["status"] | {"active": 0}
        del status["startTime"]
        self.hub.lab.set_status(f"job/{name}", "-n", "team", status=status)
        conditions = [condition("QuotaReserved"), condition("Admitted"), condition("Finished", reason="Failed")]
        self.hub.lab.set_status(f"workload/job-{name}-1a2b3", "-n", "team", status={"conditions": conditions})
        self.east.kubectl("delete", f"job/{name}", f"workload/job-{name}-1a2b3", "--ignore-not-found")
        wait_until(lambda: name not in self.east.kubectl("get", "pods"), "its pod to go")

    def set_link(self, *state):
        self.hub.lab.set_status("multikueuecluster/worker-a", status={"conditions": [condition("Active", *state)]})


def add_queue(lab: Lab, name, gpus):
    lab.install_kueue_crds()
    lab.kubectl("create", "namespace", "team")
    lab.apply(kueue_object("ResourceFlavor", "gpu", {}), cluster_queue(name, gpus), local_queue("team/batch", name))


@pytest.fixture(scope="module")
def pair(start_lab, module_runlens, tmp_path_factory):
    with start_lab(nodes=0) as hub, start_lab(nodes=1) as east, Bridge(hub, east) as bridge:
        hub.apply(schemaless_crd(KUEUE, "MultiKueueCluster", "Cluster", ("v1beta2",)))
        add_queue(hub, "fleet", 64)
        add_queue(east, "east-gpus", 8)
        check = kueue_object("AdmissionCheck", "dispatch", {"controllerName": f"{KUEUE}/multikueue"})
        hub.apply(check, kueue_object("MultiKueueCluster", "worker-a", {}))
        config = kubeconfig_of_all(tmp_path_factory.mktemp("pair") / "config", "team", hub, {"east": bridge})
        made = Pair(
            Namespace(hub, "team"), Namespace(east, "team"), module_runlens.inside(hub).with_env(KUBECONFIG=config)
        )
        made.set_link("True")
        made.offer("train", 4)
        made.admit("train", 4, f"echo step 1/10; {FOREVER}")
        made.offer("big", 6)
        yield made
        module_runlens.close()


@pytest.fixture(scope="module")
def server(pair):
    return pair.runlens.serve("--all-contexts")


def places(reply, *names):
    return sorted((run["name"], run["cluster"]) for run in reply["runs"] if not names or run["name"] in names)


def test_each_run_is_listed_once_where_it_is(pair):
    assert places(pair.runlens.json("runs", *BOTH)) == [("big", "hub"), ("train", "east")]
    assert places(pair.runlens.json("runs", *BOTH, "--lifecycle", "waiting")) == [("big", "hub")]
    top = pair.runlens.json("top", *BOTH)
    assert (places(top), top["totals"]["gpus"]) == ([("train", "east")], 4)
    assert not any("MultiKueue" in error for error in top["errors"])


def test_a_sweep_is_watched_on_its_manager(pair):
    watched = pair.runlens("watch", "-l", "!absent", "--timeout", "0", *BOTH, code=6).stdout
    assert ("2 runs" in watched, "hub" in watched, "east" in watched) == (True, True, False), watched


def test_counts_and_pages_agree(server):
    counts = server.json("summary")["runs"]
    assert (counts["total"], counts["active"], counts["waiting"]) == (2, 1, 1)
    first = server.json("runs", limit=1)
    second = server.json("runs", limit=1, cursor=first["next_cursor"])
    assert (sorted(places(first) + places(second)), second["next_cursor"]) == (places(server.json("runs")), None)
    assert places(server.json("runs", cluster="hub")) == [("big", "hub"), ("train", "hub")]


def test_quota_that_both_reserve_counts_once(pair):
    quota = pair.runlens.json("queues", "-A", *BOTH)["gpu_quota"]
    assert (quota["reserved"], quota["on_nodes"], quota["awaiting_checks"], quota["without_pods"]) == (10, 4, 6, 0)


def test_why_gives_each_workers_reason(pair):
    why = pair.runlens.json("why", "big", *BOTH)
    assert (why["cluster"], why["cause"], why["errors"]) == ("hub", "admission_check_pending", [])
    assert [(copy["cluster"], copy["cause"]) for copy in why["copies"]] == [("east", "waiting_for_quota")]
    assert why["evidence"][0]["label"] == "In east"
    assert pair.runlens.json(*why["next_steps"][-1].split()[1:])["cause"] == "waiting_for_quota"


def test_why_logs_and_top_follow_the_run(pair, server):
    why = pair.runlens.json("why", "train", *BOTH)
    assert (why["cluster"], why["lifecycle"]) == ("east", "active")
    assert "step 1/10" in pair.runlens("logs", "train", *BOTH).stdout
    assert pair.runlens.json("top", "train", *BOTH)["totals"]["gpus"] == 4
    assert server.json("logs", run_id="team/job/train", cluster="hub")["records"][0]["message"] == "step 1/10"


def test_the_manager_alone_reads_no_other_context(pair):
    why = pair.runlens.json("why", "train")
    assert "worker-a" in why["summary"]
    assert pair.runlens.json(*why["next_steps"][-1].split()[1:])["cluster"] == "east"
    assert any("MultiKueue" in error for error in pair.runlens.json("top")["errors"])


def test_a_worker_that_the_manager_has_lost_is_the_cause(pair, server):
    pair.set_link("False", "ClientConnectionFailed", "connection refused")
    try:
        why = pair.runlens.json("why", "train", *BOTH)
        assert (why["cluster"], why["cause"]) == ("hub", "worker_unavailable")
        assert [(copy["cluster"], copy["lifecycle"]) for copy in why["copies"]] == [("east", "active")]
        wait_until(lambda: places(server.json("runs", cause="worker_unavailable"), "train") == [("train", "hub")])
    finally:
        pair.set_link("True")
    wait_until(lambda: places(server.json("runs"), "train") == [("train", "east")])


def test_a_server_keeps_a_failure_that_kueue_deletes(pair, server):
    shown = set()
    stream = server.stream("changes")

    def follow_until(*wanted):
        kind = ""
        for line in map(bytes.decode, stream):
            if line.startswith("event:"):
                kind = line.split()[1]
            if not line.startswith("data:"):
                continue
            data = json.loads(line.removeprefix("data:"))
            if kind in ("run", "removed") and "crash" in data["run_id"]:
                (shown.add if kind == "run" else shown.discard)((data["run_id"], data["cluster"]))
            if kind == "summary" and shown == set(wanted) and data["runs"]["total"] == 3:
                return
        raise AssertionError("the stream ended")

    pair.offer("crash", 2)
    follow_until(("team/job/crash", "hub"))
    pair.admit("crash", 2, CRASHES)
    follow_until(("team/job/crash", "east"))
    pair.east.kubectl("exec", "job/crash", "--", "touch", "/tmp/go")
    wait_until(lambda: "gpu_out_of_memory" in str(server.json("history", name="crash")), "its log to be read")
    pair.finish("crash")
    follow_until(("team/job/crash", "hub"))

    def has_kept_it():
        (row,) = server.json("runs", search="crash")["runs"]
        assert (row["cluster"], row["cause"]) == ("hub", "gpu_out_of_memory")
        assert places(server.json("history", name="crash")) == [("crash", "east")]
        return server.json("why", run_id="team/job/crash")["cause"] == "gpu_out_of_memory"

    wait_until(has_kept_it, "the cause", timeout=30)
    assert OUT_OF_MEMORY in pair.runlens("logs", "crash", *BOTH).stdout
    assert pair.runlens.json("why", "crash", *BOTH)["cause"] == "gpu_out_of_memory"
    usage = {row["key"]: row for row in server.json("usage", by="cluster")["rows"]}
    assert usage["hub"]["gpu_hours"] == 0 < usage["east"]["gpu_hours"]
    assert not any("workload" in row["key"] for row in server.json("usage", by="run")["rows"])

    pair.hub.kubectl("delete", "job/crash", "workload/job-crash-1a2b3")
    wait_until(lambda: not server.json("runs", search="crash")["runs"])
    assert server.json("why", run_id="team/job/crash")["cause"] == "gpu_out_of_memory"
