"""What history makes of runs that are taken away before they end, on real kubelets."""

import json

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
        assert not [
            words
            for words in ("idle GPU", "by itself", "Update it", "no need to submit")
            if words in str((why, run["summary"]))
        ]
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


def test_a_drain_of_finished_pods_changes_no_figure(server, namespace):
    namespace.apply(job("good", "sleep 2", gpus=4), job("bad", "echo 'ValueError: nan'; sleep 2; exit 1", gpus=2))
    recorded(server, "good", final=True)
    recorded(server, "bad", final=True, why=..., summary="exited 1: ValueError: nan")

    def told():
        runs = server.json("history")["runs"]
        return server.json("usage")["total"], [(run["cause"], run["summary"], run["timeline"]) for run in runs]

    before = told()
    assert before[0]["gpu_hours"] > before[0]["failed_gpu_hours"] > before[0]["preempted_gpu_hours"] == 0
    for subject in namespace.get("pods")["items"]:
        name = subject["metadata"]["name"]
        eviction = json.dumps({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}})
        path = f"/api/v1/namespaces/{namespace.name}/pods/{name}/eviction"
        namespace.kubectl("create", "--raw", path, "-f", "-", stdin=eviction)
    for name in ("good", "bad"):
        wait_until(lambda: recorded(server, name)["pods"][0]["deleted"], "the pod to go")  # noqa: B023
    assert told() == before


def test_the_pods_of_a_deleted_owner_are_counted_until_they_go(server, namespace):
    stubborn, grace = "trap '' TERM; sleep 3000", {"terminationGracePeriodSeconds": 600}
    web = deployment("web", stubborn, gpus=1)
    web["spec"]["template"]["spec"] |= grace
    namespace.apply(web, *(job(name, stubborn, gpus=1, template=grace) for name in ("saver", "again")))
    uids = [recorded(server, name, lifecycle="active")["uid"] for name in ("web", "saver", "again")]

    def held():
        seconds = {row["uid"]: row["gpu_hours"] * 3600 for row in server.json("usage", by="run")["rows"]}
        return [seconds.get(uid, 0) for uid in uids]

    def past():
        return [run for run in server.json("history")["runs"] if run["uid"] in uids]

    namespace.kubectl("delete", "deployment/web", "job/saver", "job/again")
    namespace.apply(job("again", suspend=True))
    wait_until(lambda: [run["cause"] for run in past()] == ["stopped"] * 3, "the owners to go")
    at_deletion = held()
    wait_until(lambda: all(now >= then + 5 for now, then in zip(held(), at_deletion, strict=True)), "more GPU time")
    namespace.kubectl("delete", "pods", "--all", "--force")
    wait_until(lambda: all(run["deleted_at"] for run in past()), "the pods to go")

    assert [run["summary"] for run in past()] == ["deleted while running"] * 3
    assert sorted(run["name"] for run in server.json("history")["runs"]) == ["again", "again", "saver", "web"]
    lives = [pod["ended_at"] - pod["placed_at"] for run in past() for pod in run["pods"]]
    assert len(lives) == 3 and server.json("usage")["total"]["gpu_hours"] * 3600 == pytest.approx(sum(lives), abs=0.1)
    assert all(now >= then + 5 for now, then in zip(held(), at_deletion, strict=True))
