"""What history makes of runs that are taken away before they end, on real kubelets."""

import pytest

from harness import job, wait_until
from harness.builders import container, deployment, pod
from harness.past import recorded

NO_IMAGE = "localhost/missing:1"


@pytest.fixture
def server(runlens, cluster, namespace):
    return runlens.inside(cluster).serve("-n", namespace.name)


def seconds_held(server, name):
    rows = server.json("usage", by="run")["rows"]
    return sum(row["gpu_hours"] for row in rows if row["key"].endswith(f"/{name}")) * 3600


def test_pods_that_never_start_or_keep_crashing_are_counted_until_they_go(server, namespace):
    namespace.apply(
        pod("bare", containers=[container(gpus=1, image=NO_IMAGE)]),
        deployment("stuck", gpus=1, image=NO_IMAGE),
        deployment("loop", "echo 'ValueError: nan'; exit 1", gpus=1),
    )
    causes = {"bare": "image_pull_failed", "stuck": "image_pull_failed", "loop": "crash_loop"}
    for name, cause in causes.items():
        recorded(server, name, cause=cause, why=...)
    wait_until(lambda: all(seconds_held(server, name) >= 9 for name in causes), "some time to count")
    held = {name: seconds_held(server, name) for name in causes}

    namespace.kubectl("scale", "deployment/loop", "--replicas=0")
    namespace.kubectl("delete", "pod/bare", "deployment/stuck", "--cascade=foreground")
    wait_until(lambda: recorded(server, "loop", lifecycle="ended")["pods"][0]["deleted"], "the pod to go")
    for name in ("bare", "stuck"):
        run = recorded(server, name, deleted_at=...)
        why = server.json("why", run_id=name)
        assert (run["cause"], why["cause"]) == (causes[name],) * 2
        assert "was failing when it was deleted" in why["summary"]
        assert not [words for words in ("idle GPU", "in place") if words in str((why, run["summary"]))]
    assert all(seconds_held(server, name) >= before - 0.01 for name, before in held.items())


def test_the_last_pods_of_a_deleted_deployment_are_no_run_of_their_own(server, namespace):
    names = ["web-1", "web-2", "web-3"]
    namespace.apply(*(deployment(name, replicas=3, image=NO_IMAGE) for name in names))
    for name in names:
        recorded(server, name, lifecycle="failed")
    namespace.kubectl("delete", "deployment", *names)
    wait_until(lambda: not namespace.get("pods")["items"], "the pods to go")
    for name in names:
        recorded(server, name, deleted_at=...)
    assert sorted(run["name"] for run in server.json("history")["runs"]) == names


def test_a_job_that_fails_because_its_pod_is_deleted_says_so(server, namespace):
    namespace.apply(job("train"))
    name = recorded(server, "train", lifecycle="active")["pods"][0]["name"]
    namespace.kubectl("delete", "pod", name)
    recorded(server, "train", cause="disrupted", final=True)
    live = server.json("why", run_id="train")
    namespace.kubectl("delete", "job", "train")
    recorded(server, "train", deleted_at=...)
    for why in (live, server.json("why", run_id="train")):
        assert (why["cause"], why["culprit"]["name"]) == ("disrupted", name)
        assert "was deleted before it ended" in why["summary"]


def test_a_deadline_does_not_hide_the_image_that_held_the_job_up(server, namespace):
    namespace.apply(job("late", template={"containers": [container(image=NO_IMAGE)]}, activeDeadlineSeconds=15))
    recorded(server, "late", final=True)

    def tells_both():
        told = str(server.json("why", run_id="late"))
        return not namespace.get("pods")["items"] and "deadline" in told and "image" in told

    wait_until(tells_both, "both facts")
