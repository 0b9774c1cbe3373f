"""`/metrics` of `runlens serve`, what it sends to DogStatsD, and the rules and the dashboard in deploy/."""

import json
import re
import socket
from collections import Counter

import pytest
import yaml

from harness import DATA, ROOT, pod, wait_until
from harness.dogstatsd import Agent
from harness.kueue import GPU, admission, kueue_object, workload
from harness.prometheus import RULES, SCRAPES, exporting, prometheus, promtool, samples, values
from harness.recordings import record

FAST = ("--metrics-interval", "50ms")
TRUTH = json.loads((DATA / "research-cluster/truth.json").read_text())
FAILED = [run for run in TRUTH if run["lifecycle"] == "failed"]


def exposed(server, name, /, **labels):
    return values(server.get("/metrics").text, name, **labels)


@pytest.fixture(scope="module")
def server(module_runlens):
    server = module_runlens.serve("--from", DATA / "research-cluster", "--kueue-metrics", SCRAPES[1])
    wait_until(lambda: exposed(server, "runlens_kueue_scrape_up") == [1], "the first scrape")
    wait_until(lambda: sum(exposed(server, "runlens_run_failures_total")) == len(FAILED), "the diagnoses")
    return server


def test_promtool_finds_nothing_and_every_series_is_listed(server, runlens):
    reply = server.get("/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    assert promtool("check", "metrics", stdin=reply.text) == ""
    listed = {row["prometheus"]: set(row["tags"]) for row in runlens.json("metrics", "--list")["metrics"]}
    for sample in samples(reply.text):
        labels = listed[sample.name if sample.name in listed else sample.name.rpartition("_")[0]]
        assert set(sample.labels) - {"endpoint", "le", "quantile"} == labels - {"endpoint"}, sample


def test_curated_series_follow_prometheus_conventions(server):
    text = server.get("/metrics").text
    assert values(text, "kueue_admitted_workloads_total", kueue_cluster_queue="evals") == [2]
    assert values(text, "kueue_admission_wait_time_seconds_bucket", kueue_cluster_queue="evals", le="+Inf") == [2]
    assert values(text, "kueue_cluster_queue_nominal_quota_gpu", kueue_cluster_queue="a100-legacy") == [8]
    assert values(text, "kueue_cluster_queue_borrowing_limit_gpu", kueue_cluster_queue="a100-legacy") == []


def test_runs_and_gpus_agree_with_the_api(server):
    text, inventory = server.get("/metrics").text, server.json("inventory")
    runs = inventory["runs"]

    def queue_of(run):
        return (run["queue"] or {}).get("cluster") or ""

    counted = {tuple(s.labels.values()): s.value for s in samples(text) if s.name == "runlens_runs"}
    assert counted == Counter((r["namespace"], queue_of(r), r["lifecycle"], r["cause"] or "") for r in runs)
    gpus = {state: sum(values(text, "runlens_gpus", state=state)) for state in ("used", "free", "unusable")}
    assert {**gpus, "capacity": sum(values(text, "runlens_gpu_capacity"))} == inventory["cluster"]["gpus"]
    held = sum(run["gpus"]["held"] for run in runs if run["lifecycle"] == "failed")
    assert sum(values(text, "runlens_gpus_held_by_failing_runs")) == held > 0

    waiting = [run for run in runs if run["lifecycle"] == "waiting"]
    oldest = {queue: min(r["created_at"] for r in waiting if queue_of(r) == queue) for queue in map(queue_of, waiting)}
    ages = {queue: values(text, "runlens_queue_oldest_waiting_run_age_seconds", queue=queue)[0] for queue in oldest}
    assert len({round(oldest[queue] + ages[queue]) for queue in oldest}) == 1, "all count up to the same moment"
    # Its oldest run was admitted at first, and has waited only since it was preempted.
    assert 0 < values(text, "runlens_queue_longest_wait_seconds", queue="llm")[0] < ages["llm"]
    assert not {value for s in samples(text) if s.name.startswith("runlens_") for value in s.labels.values()} & {
        run["name"] for run in runs
    }


def test_failures_have_the_cause_in_their_logs_and_zeros_in_advance(server):
    counts = [s for s in samples(server.get("/metrics").text) if s.name == "runlens_run_failures_total"]
    found = {(s.labels["namespace"], s.labels["cause"]): s.value for s in counts}
    assert +Counter(found) == Counter((run["namespace"], run["cause"]) for run in FAILED)
    assert found["llm-research", "gpu_out_of_memory"] == 1
    assert found["eval-infra", "gpu_hardware_error"] == 0


def test_requests_are_counted_by_route_not_by_path(runlens):
    server = runlens.serve("--demo")
    for route in ("runs", "runs", "run", "/a", "/b"):
        server.get(route)
    counted = [s for s in samples(server.get("/metrics").text) if s.name == "runlens_http_requests_total"]
    got = {(s.labels["route"], s.labels["code"]): s.value for s in counted if s.labels["route"] != "/readyz"}
    assert got == {("/api/v1/inspect/runs", "200"): 2, ("/api/v1/inspect/run", "400"): 1, ("other", "404"): 2}


def test_quota_from_the_objects_is_what_kueue_itself_exports(server, runlens):
    def gauges(text):
        kept = (s for s in samples(text) if s.name.startswith("kueue_"))
        own = ("endpoint", "replica_role")
        return {(s.name, *sorted(item for item in s.labels.items() if item[0] not in own)): s.value for s in kept}

    without = "".join(line for line in SCRAPES[1].open() if not re.search("resource=|cluster_queue_status", line))
    with exporting(without) as kueue:
        partly = runlens.serve("--demo", "--kueue-metrics", kueue.url)
        wait_until(lambda: exposed(partly, "runlens_kueue_scrape_up") == [1])
    scraped, derived = gauges(server.get("/metrics").text), gauges(runlens.serve("--demo").get("/metrics").text)
    # Kueue has no count of Workloads for a queue that never had one.
    assert derived == {key: scraped.get(key, 0) for key in derived}
    assert {key for key in scraped if re.search("nominal|_limit|queue_resource_(usage|reserv)", key[0])} <= set(derived)
    assert gauges(partly.get("/metrics").text).items() >= derived.items() & scraped.items()
    assert len(exposed(partly, "kueue_admitted_active_workloads", kueue_cluster_queue="llm")) == 1


def test_a_failed_scrape_leaves_nothing_stale(runlens, tmp_path):
    with Agent(tmp_path / "dsd") as agent, exporting(SCRAPES[0].read_bytes()) as kueue:
        server = runlens.serve("--demo", "--kueue-metrics", kueue.url, "--dogstatsd", agent.address, *FAST)
        wait_until(lambda: agent.metrics("kueue.admitted.workloads.count"))
        kueue.replies = [SCRAPES[0].read_bytes()[:300_000] + b"\x00\n"]
        failed = wait_until(lambda: [one for one in agent.rounds() if one.check.status == 2][1:])
        assert failed[0].metrics == []
        assert re.match(r"line \d+: ", failed[0].check.message)
        assert (exposed(server, "runlens_kueue_scrape_up"), exposed(server, "kueue_pending_workloads")) == ([0], [])
        assert server.process.stderr.count("warning: scrape") == 1
        kueue.replies = [SCRAPES[1].read_bytes()]
        wait_until(lambda: exposed(server, "kueue_pending_workloads"))
        assert server.process.stop() == 0


def test_a_sink_that_is_stuck_or_gone_does_not_hold_up_the_server(runlens, tmp_path):
    path = tmp_path / "dsd"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as stuck:
        stuck.bind(str(path))
        server = runlens.serve("--demo", "--kueue-metrics", SCRAPES[1], "--dogstatsd", f"unix://{path}", *FAST)
        server.process.wait_for("it has stopped reading")
        assert len(server.json("runs")["runs"]) == 36
        assert exposed(server, "runlens_dogstatsd_messages_total", result="dropped")[0] > 0
    path.unlink()
    server.process.wait_for("no such file")
    with Agent(path) as agent:
        wait_until(agent.rounds)
        assert server.process.stop() == 0


def node(name, gpus, **labels):
    amounts = {GPU: str(gpus)}
    status = {"capacity": amounts, "allocatable": amounts}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status}


def test_topology_domains_and_goodput(runlens, tmp_path):
    def at(block, rack, pool="a"):
        return {"example.com/block": block, "rack": rack, "pool": pool, "nvidia.com/gpu.product": "NVIDIA-A100-80GB"}

    nodes = [node("n1", 8, **at("1", "1")), node("n2", 8, **at("1", "2")), node("n3", 8, **at("2", "1"))]
    nodes += [node("n4", 8, **at("2", "1")), node("no-gpus", 0, **at("3", "1")), node("other", 8, **at("4", "1", "b"))]
    nodes += [node("no-rack", 8, **{key: value for key, value in at("5", "1").items() if key != "rack"})]
    pods = [{**pod(name, gpus=8, nodeName=name), "status": {"phase": "Running"}} for name in ("n1", "n3")]
    pods += [{**pod("done", gpus=8, nodeName="n2"), "status": {"phase": "Succeeded"}}]
    labels = {"pool": "a", "nvidia.com/gpu.product": "NVIDIA-A100-80GB"}
    status = admission("cq", 4)
    status["conditions"].append({"type": "PodsReady", "status": "True", "reason": "Started"})
    kueue = [
        kueue_object("Topology", "t", {"levels": [{"nodeLabel": "example.com/block"}, {"nodeLabel": "rack"}]}),
        kueue_object("ResourceFlavor", "gpu", {"topologyName": "t", "nodeLabels": labels}),
        workload("team/w", "main", gpus=4, status=status),
    ]
    with Agent(tmp_path / "dsd") as agent:
        folder = record(tmp_path / "cluster", nodes + pods + kueue)
        server = runlens.serve("--from", folder, "--dogstatsd", agent.address, "--metrics-tag", "env:a", *FAST)
        admitted = wait_until(lambda: agent.metrics("gpu.scheduling.fully_admitted_time"))[0]
    assert admitted.type == "c"
    assert 0 < admitted.value < 4 * 120 / 3600
    queues = {"kueue_local_queue:main", "kueue_cluster_queue:cq", "job_scheduler_queue:cq", "job_scheduler:kueue"}
    names = {"kube_namespace:team", "kueue_workload:w", "job_scheduler_workload:w"}
    assert admitted.tags == {*queues, *names, "gpu_type:a100", "env:a"}
    assert agent.metrics("gpu.scheduling.badput_time", *admitted.tags)[0].value == 0

    states = ("total", "available", "partially_used", "fully_used")
    for label, short, want in (("example.com/block", "block", [2, 0, 2, 0]), ("rack", "rack", [3, 1, 1, 1])):
        tags = ("kueue_resource_flavor:gpu", f"domain:{label}", f"domain_short:{short}", "env:a")
        assert [agent.metrics(f"kueue.topology_domains.{state}", *tags)[0].value for state in states] == want
        assert exposed(server, "kueue_topology_domains", domain=label) == want[1:]


def test_the_rules_pass_their_cases():
    promtool("check", "rules", RULES)
    cases = RULES.with_name("rules_test.yaml")
    promtool("test", "rules", cases)
    alerts = {rule.get("alert") for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]}
    tests = [case for test in yaml.safe_load(cases.read_text())["tests"] for case in test["alert_rule_test"]]
    assert {case["alertname"] for case in tests if case.get("exp_alerts")} == alerts - {None}


def test_a_real_prometheus_answers_the_dashboard_and_has_all_that_the_rules_read(runlens, tmp_path):
    dashboard = json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())
    with Agent(tmp_path / "dsd") as agent:
        server = runlens.serve("--demo", "--kueue-metrics", SCRAPES[1], "--dogstatsd", agent.address)
        with prometheus(tmp_path, [server.url], rules=True) as peer:
            for query in (target["expr"] for panel in dashboard["panels"] for target in panel["targets"]):
                # No run fails anew in a recording.
                filled = query.replace("$queue", ".+").replace("$__rate_interval", "1m").removesuffix(" > 0")
                wait_until(lambda filled=filled: peer.query(filled), filled)
            variable = dashboard["templating"]["list"][1]["query"]
            metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable).groups()
            assert "llm" in peer.api(f"label/{label}/values", **{"match[]": metric})

            rules = [rule for group in peer.api("rules")["groups"] for rule in group["rules"]]
            assert {rule["health"] for rule in rules} <= {"ok", "unknown"}
            read = {name for rule in rules for name in re.findall(r"(?<![\w:])(?:kueue|runlens)_[\w:]+", rule["query"])}
            wait_until(lambda: read - {"kueue_cluster_queue"} <= set(peer.api("label/__name__/values")), str(read))
            wait_until(lambda: peer.query('ALERTS{alertname="KueueClusterQueueNotActive"}'))
