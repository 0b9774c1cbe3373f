"""Metrics and events of `runlens serve` as a real API server's objects change, and from a real Kueue."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import DATA, job, wait_until
from harness.dogstatsd import Agent
from harness.kueue import cluster_queue, kueue_object, local_queue, real_kueue, start_kueue, workload
from harness.prometheus import exporting, promtool, values

FAST = ("--metrics-interval", "200ms")
KUEUE_URL = "https://127.0.0.1:8443/metrics"


def role(name):
    return f'# TYPE kueue_pending_workloads gauge\nkueue_pending_workloads{{replica_role="{name}"}} 0\n'.encode()


def transitions(agent, name):
    return [event.tag("kueue_transition") for event in agent.events(f"kueue_workload:{name}")]


@pytest.fixture(scope="module")
def lab(start_lab):
    with start_lab(nodes=0) as lab:
        lab.install_kueue_crds()
        yield lab


def test_a_recorded_life_of_a_workload_gives_its_events(runlens, lab, tmp_path):
    watch = (DATA / "research-cluster/workloads.watch.jsonl").read_text().splitlines()
    states = [json.loads(line)["object"] for line in watch]
    name = next(s["metadata"]["name"] for s in states if "rope-ablation" in s["metadata"]["name"])
    states = [state for state in states if state["metadata"]["name"] == name]
    lab.apply(workload("default/older", "main"))
    with Agent(tmp_path / "dsd") as agent:
        runlens.inside(lab).serve("--dogstatsd", agent.address, "--metrics-tag", "env:a")
        wait_until(
            lambda: lab.apply(workload(f"default/mark-{len(lab.get('workloads')['items'])}", "q")) or agent.events()
        )
        lab.apply(kueue_object("Workload", f"default/{name}", states[0]["spec"]))
        for step, state in enumerate(states):
            lab.set_status(f"workload/{name}", status={"admission": None, **state.get("status", {})})
            # Its event shows that the server has seen this step.
            lab.apply(workload(f"default/step-{step}", "main"))
            wait_until(lambda step=step: transitions(agent, f"step-{step}") == ["created"])

    events = agent.events(f"kueue_workload:{name}")
    seen = [event.tag("kueue_transition") for event in events]
    turn = ["pending", "quota_reserved", "admitted", "running"]
    # Kueue reports its pods ready once more as the last of them ends.
    assert seen == ["created", *turn, "evicted", *turn, "running", "finished"]
    assert [event.tag("kueue_workload_event_index") for event in events] == [str(i) for i in range(len(events))]
    evicted = events[seen.index("evicted")]
    assert (evicted.title, evicted.alert_type) == (f"Kueue workload default/{name} evicted", "warning")
    assert evicted.text.endswith(" Eviction reason: Preempted. Preemption reason: InClusterQueue.")
    assert f"(UID: {evicted.tag('kueue_preempted_by')}, " in evicted.text
    assert evicted.key == evicted.tag("kueue_workload_uid") == lab.get("workload", name)["metadata"]["uid"]
    assert evicted.tags > {
        "kueue_cluster_queue:llm",
        "kueue_workload_priority_class:best-effort",
        "kube_namespace:default",
    }
    assert "env:a" not in evicted.tags
    assert events[-1].text.endswith("Finished reason: Succeeded.")
    assert transitions(agent, "older") == []


def test_events_wait_out_a_failed_scrape_and_a_follower_sends_none(runlens, lab, tmp_path):
    with lab.network(), Agent(tmp_path / "dsd") as agent, exporting(role("follower")) as kueue:
        server = runlens.inside(lab).serve("--kueue-metrics", kueue.url, "--dogstatsd", agent.address, *FAST)

        def settle():
            rounds = len(agent.rounds())
            wait_until(lambda: len(agent.rounds()) > rounds + 2)

        for name, reply in (("unsent", role("follower")), ("held", 500)):
            kueue.replies = [reply]
            settle()
            lab.apply(workload(f"default/{name}", "main"))
            wait_until(lambda name=name: server.get("run", run_id=name).status == 200)
            settle()
        assert agent.events() == []
        kueue.replies = [role("leader")]
        assert [event.tag("kueue_workload") for event in wait_until(agent.events)] == ["held"]


def test_events_can_be_narrowed_to_namespaces(runlens, lab, tmp_path):
    with lab.network(), Agent(tmp_path / "dsd") as agent:
        flags = ("--dogstatsd", agent.address, "--workload-events-namespace", "kube-public")
        runlens.inside(lab).serve(*flags, *FAST)
        numbers = itertools.count()

        def make_one_in_each():
            name = f"narrowed-{next(numbers)}"
            for namespace in ("default", "kube-public"):
                lab.apply(workload(f"{namespace}/{name}", "main"))
            return len(agent.events("kube_namespace:kube-public")) > 1

        wait_until(make_one_in_each)
    assert agent.events("kube_namespace:default") == []


def test_a_failure_counts_once_and_not_again_after_a_restart(runlens, lab):
    def fail(name):
        lab.apply(job(name))
        time = "2026-01-05T10:00:00Z"
        ending = {"status": "True", "reason": "DeadlineExceeded", "lastTransitionTime": time}
        conditions = [{"type": kind, **ending} for kind in ("FailureTarget", "Failed")]
        lab.set_status(f"job/{name}", status={"startTime": time, "conditions": conditions})

    def count(server):
        return values(
            server.get("/metrics").text, "runlens_run_failures_total", namespace="default", cause="deadline_exceeded"
        )

    first = runlens.inside(lab).serve()
    assert count(first) == [0]
    fail("one")
    wait_until(lambda: count(first) == [1])
    second = runlens.inside(lab).serve()
    lab.kubectl("label", "job/one", "touched=yes")
    fail("two")
    wait_until(lambda: count(first) == [2] and count(second) != [0])
    assert count(second) == [1]


def test_metrics_need_the_right_to_their_url(runlens, lab):
    lab.kubectl("create", "clusterrole", "scrape", "--verb=get", "--non-resource-url=/metrics")
    for name, role_name in (("scraper", "scrape"), ("viewer", "view")):
        lab.kubectl("create", "serviceaccount", name)
        lab.kubectl(
            "create", "clusterrolebinding", name, f"--clusterrole={role_name}", f"--serviceaccount=default:{name}"
        )
    scraper, viewer = (
        {"Authorization": "Bearer " + lab.kubectl("create", "token", name).strip()} for name in ("scraper", "viewer")
    )
    server = runlens.inside(lab).serve("--auth", "kubernetes")
    wait_until(lambda: server.get("/metrics", scraper).status == 200)
    assert [
        server.get("/metrics").status,
        server.get("/metrics", viewer).status,
        server.get("runs", scraper).status,
    ] == [401, 403, 403]


def test_an_outage_shows_as_staleness_and_pauses_the_quota(runlens, lab):
    lab.apply(cluster_queue("q", 2))
    server = runlens.inside(lab).serve()

    def state():
        text, queues = server.get("/metrics").text, {"resource": "clusterqueues.kueue.x-k8s.io"}
        is_stale = values(text, "runlens_source_stale_seconds", **queues) > [0]
        return (
            values(text, "runlens_source_up", **queues),
            is_stale,
            values(text, "kueue_cluster_queue_nominal_quota_gpu"),
        )

    wait_until(lambda: state() == ([1], False, [2]))
    with ThreadPoolExecutor() as pool:
        restarted = pool.submit(lab.restart_apiserver, 5)
        wait_until(lambda: state() == ([0], True, []))
        restarted.result()
    wait_until(lambda: state() == ([1], False, [2]))


@pytest.mark.skipif(not real_kueue(), reason="needs KUEUE_BIN and KUEUE_MANIFESTS")
def test_a_real_kueue(runlens, start_lab, tmp_path):
    with start_lab(nodes=0) as lab, Agent(tmp_path / "dsd") as agent:
        start_kueue(lab, *real_kueue())
        inside, token = runlens.inside(lab), tmp_path / "token"
        lab.kubectl("create", "serviceaccount", "reader")
        token.write_text(lab.kubectl("create", "token", "reader"))
        trust = ("--kueue-ca-file", lab.folder / "kueue/tls.crt")
        assert "HTTP 401" in inside("metrics", "--endpoint", KUEUE_URL, *trust, code=4).stderr
        flags = (*trust, "--kueue-token-file", token)
        lab.kubectl(
            "create",
            "clusterrolebinding",
            "reader",
            "--clusterrole=kueue-metrics-reader",
            "--serviceaccount=default:reader",
        )
        server = inside.serve(
            "--kueue-metrics", KUEUE_URL, *flags, "--dogstatsd", agent.address, "--metrics-interval", "1s"
        )
        wait_until(lambda: [one for one in agent.rounds() if one.check.status == 0])

        lab.apply(kueue_object("ResourceFlavor", "gpu", {}), cluster_queue("q", 2), local_queue("default/main", "q"))
        lab.apply(workload("default/first", "main", 2))
        wait_until(lambda: "admitted" in transitions(agent, "first"))
        lab.apply(workload("default/second", "main", 2))
        wait_until(lambda: "pending" in transitions(agent, "second"))
        queue = "kueue_cluster_queue:q"
        wait_until(
            lambda: 1 in [m.value for m in agent.metrics("kueue.pending_workloads", queue, "status:inadmissible")]
        )
        assert sum(m.value for m in agent.metrics("kueue.admitted.workloads.count", queue)) == 1
        usage = ("kueue.cluster_queue.resource_usage.gpu", queue, f"endpoint:{KUEUE_URL}")
        wait_until(lambda: 2 in [m.value for m in agent.metrics(*usage)])
        assert promtool("check", "metrics", stdin=server.get("/metrics").text) == ""
