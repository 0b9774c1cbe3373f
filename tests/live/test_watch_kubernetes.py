"""`runlens watch` against real controllers and kubelets. The scenarios mostly wait, so they run side by side."""

import functools
from dataclasses import dataclass

import pytest

from harness import Namespace, Runlens, job
from harness.builders import FOREVER, deployment, replicated
from harness.nomad import side_by_side
from harness.verdicts import check_afterwards, check_verdict

SCENARIOS = {}
CRASH = "printf 'FATAL: %s is not set\\n' DATABASE_URL >&2; exit 3"


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


@dataclass
class Desk:
    space: Namespace
    runlens: Runlens

    def start(self, manifest, *flags):
        self.space.apply(manifest)
        return self.runlens.start("watch", f"{manifest['kind']}/{manifest['metadata']['name']}", *flags)

    def deploy(self, manifest, *told):
        check_verdict(self.start(manifest, "--settle", "1h"), 0, "DEPLOYED", *told)  # Its probe vouches for it.


@scenario
def a_crashing_deployment_fails_and_is_undone(desk):
    desk.deploy(deployment("crash"))
    watch = desk.start(deployment("crash", CRASH, deadline=35, env=[{"name": "DB", "value": "swordfish"}]))
    check_verdict(watch, 1, "FAILED", "revision 2", "DATABASE_URL is not set", "1 of 1 still runs, on revision 1")
    assert "containers.main.command and containers.main.env.DB" in watch.stdout
    assert "swordfish" not in watch.stdout
    check_afterwards(desk.runlens, "crash", 1, "FAILED", "crash_loop")
    desk.space.kubectl("rollout", "undo", "deployment/crash")
    check_verdict(desk.runlens.start("watch", "crash"), 3, "REVERTED", "revision 1 runs again, as revision 3")
    check_afterwards(desk.runlens, "crash", 3, "REVERTED", "crash_loop")


@scenario
def a_crash_that_kubernetes_can_take_for_ready(desk):
    manifest = deployment("flicker", CRASH, deadline=30, readinessProbe=None)
    check_verdict(desk.start(manifest), 1, "FAILED", "DATABASE_URL is not set")


def crashes_late(kind):
    def run(desk):
        manifest = replicated(kind, f"late-{kind.lower()}", "sleep 12; " + CRASH, readinessProbe=None)
        watch = desk.start(manifest, "--settle", "1h")
        check_verdict(watch, 1, "FAILED", "did not stay up", "DATABASE_URL is not set")
        assert "it must stay up for 60m (--settle), as container main has no readiness probe" in watch.stdout

    SCENARIOS[f"a_{kind}_that_crashes_late"] = run


crashes_late("Deployment")
crashes_late("StatefulSet")
crashes_late("DaemonSet")


@scenario
def a_version_without_a_probe_settles_and_so_does_its_undo(desk):
    watch = desk.start(deployment("bare", readinessProbe=None), "--settle", "1h", "--timeout", "1h")
    watch.wait_for("must stay up for")
    check_verdict(desk.runlens.start("watch", "bare", "--settle", "1h", "--timeout", "1s"), 6, "TIMED OUT", "up for")
    check_verdict(desk.runlens.start("watch", "bare"), 0, "DEPLOYED")
    check_verdict(desk.runlens.start("watch", "bare", "--timeout", "0", "--settle", "10s"), 0, "DEPLOYED")
    second = desk.start(deployment("bare", FOREVER + " # 2", readinessProbe=None), "--settle", "0")
    check_verdict(second, 0, "DEPLOYED", "revision 2")
    check_verdict(watch, 5, "CANCELLED", "superseded by revision 2")
    desk.space.kubectl("rollout", "undo", "deployment/bare")
    undo = desk.runlens.start("watch", "bare", "--settle", "1h")
    undo.wait_for("revision 3: it must stay up")
    check_verdict(desk.runlens.start("watch", "bare", "--settle", "2s"), 3, "REVERTED", "as revision 3")
    undo.stop()


@scenario
def min_ready_seconds_vouches(desk):
    for kind in ("Deployment", "StatefulSet", "DaemonSet"):
        manifest = replicated(kind, f"patient-{kind.lower()}", spec={"minReadySeconds": 1}, readinessProbe=None)
        check_verdict(desk.start(manifest, "--settle", "1h"), 0, "DEPLOYED")


@scenario
def a_bad_image(desk):
    watch = desk.start(deployment("image", deadline=25, image="localhost/no-such-image:1"))
    check_verdict(watch, 1, "FAILED", "no-such-image", "Nothing runs")
    check_afterwards(desk.runlens, "image", 1, "FAILED", "image_pull_failed")


@scenario
def an_undo_during_the_watch(desk):
    desk.deploy(deployment("undone", replicas=2))
    watch = desk.start(deployment("undone", CRASH, replicas=2))
    watch.wait_for("DATABASE_URL is not set")
    check_verdict(desk.runlens.start("watch", "undone", "--fail-fast"), 1, "FAILED", "DATABASE_URL")
    desk.space.kubectl("rollout", "undo", "deployment/undone")
    check_verdict(watch, 3, "REVERTED", "revision 2 was not deployed", "DATABASE_URL", "revision 1 runs again")
    assert "revision 3 is a copy of revision 1" in watch.stdout


@scenario
def a_good_deployment_and_its_updates(desk):
    desk.deploy(deployment("good", replicas=2), "good revision 1", "2 of 2")
    second = deployment("good", FOREVER + " # 2", replicas=2)
    desk.deploy(second, "good revision 2")
    desk.space.kubectl("rollout", "undo", "deployment/good")
    check_verdict(desk.runlens.start("watch", "good"), 3, "REVERTED", "as revision 3")
    desk.space.kubectl("rollout", "undo", "deployment/good")
    check_verdict(desk.runlens.start("watch", "good"), 0, "DEPLOYED", "revision 4")


@scenario
def superseded_and_deleted(desk):
    never_ready = {
        "readinessProbe": {"exec": {"command": ["sh", "-c", "echo cache is cold; false"]}, "periodSeconds": 2}
    }
    watch = desk.start(deployment("slow", **never_ready))
    watch.wait_for("cache is cold")
    check_afterwards(desk.runlens, "slow", 6, "TIMED OUT", "health_check_failed")
    second = desk.start(deployment("slow", FOREVER + " # 2", **never_ready))
    check_verdict(watch, 5, "CANCELLED", "superseded by revision 2")
    second.wait_for("deploying slow revision 2")
    desk.space.kubectl("delete", "deployment/slow", "--wait=false")
    check_verdict(second, 5, "CANCELLED", "deleted")


@scenario
def a_stateful_set(desk):
    desk.deploy(replicated("StatefulSet", "db", spec={"replicas": 2}), "2 of 2")
    staged = {"replicas": 2, "updateStrategy": {"rollingUpdate": {"partition": 1}}}
    desk.deploy(replicated("StatefulSet", "db", FOREVER + " # 2", spec=staged), "revision 2", "partition of 1")


@scenario
def a_daemon_set_is_undone(desk):
    desk.deploy(replicated("DaemonSet", "agent"), "2 of 2")
    watch = desk.start(replicated("DaemonSet", "agent", CRASH))
    watch.wait_for("DATABASE_URL is not set")
    desk.space.kubectl("rollout", "undo", "daemonset/agent")
    check_verdict(watch, 3, "REVERTED", "DATABASE_URL", "revision 1 runs again, as revision 3")


@scenario
def a_job_that_fails(desk):
    watch = desk.start(job("fails", "echo \"KeyError: 'customer_id'\" >&2; exit 1", backoffLimit=1))
    check_verdict(watch, 1, "FAILED", "KeyError: 'customer_id'")
    check_afterwards(desk.runlens, "fails", 1, "FAILED", "application_error")


@scenario
def a_job_waits_and_succeeds(desk):
    watch = desk.start(job("works", "sleep 1", pods=2, suspend=True))
    watch.wait_for("suspended")
    desk.space.kubectl("patch", "job/works", "-p", '{"spec":{"suspend":false}}')
    check_verdict(watch, 0, "SUCCEEDED", "works")


@scenario
def a_job_that_fits_nowhere(desk):
    check_verdict(desk.start(job("huge", gpus=64), "--timeout", "8s"), 6, "TIMED OUT", "64 GPUs")


@pytest.fixture(scope="module")
def outcomes(request, cluster, module_runlens):
    space = Namespace(cluster, "watch")
    cluster.kubectl("create", "namespace", space.name)
    desk = Desk(space, module_runlens.inside(cluster).with_env(RUNLENS_NAMESPACE=space.name))
    chosen = [item.callspec.params["name"] for item in request.session.items if item.function is test_scenario]
    with side_by_side({name: functools.partial(SCENARIOS[name], desk) for name in chosen}, at_once=6) as futures:
        yield futures
    cluster.kubectl("delete", "namespace", space.name, "--wait=false")


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(outcomes, name):
    outcomes[name].result()


def test_a_restart_of_the_api_server_changes_no_verdict(runlens, start_lab):
    with start_lab(nodes=0) as lab:
        lab.apply(job("steady"), namespace="default")
        watch = runlens.inside(lab).start("watch", "steady")
        watch.wait_for("following steady")
        lab.restart_apiserver(3)
        assert watch.returncode is None, str(watch)
        at = "2030-01-01T00:00:00Z"
        conditions = [{"type": name, "status": "True"} for name in ("SuccessCriteriaMet", "Complete")]
        done = {"succeeded": 1, "completedIndexes": "0", "startTime": at, "completionTime": at}
        lab.set_status("job/steady", status={**done, "conditions": conditions})
        check_verdict(watch, 0, "SUCCEEDED")
