"""`queues` and the visibility routes, on the recording and on small saved clusters."""

import csv
import json
import random
import re
from fractions import Fraction

import pytest

from harness import DATA, pod
from harness.kueue import (
    GPU,
    VISIBILITY,
    admission,
    cluster_queue,
    gpu_quota,
    kueue_object,
    local_queue,
    running_path,
    workload,
)

RECORDING = DATA / "research-cluster"
OBJECTS = json.loads((RECORDING / "cluster.json").read_text())["items"]
CLUSTER_QUEUES = {item["metadata"]["name"]: item for item in OBJECTS if item["kind"] == "ClusterQueue"}
FROM = ("--from", RECORDING)


def recorded(name):
    return json.loads((RECORDING / "visibility" / f"{name}.json").read_text())


def quantity(text):
    number, unit = re.fullmatch(r"(\d+)(\D*)", text).groups()
    return float(int(number) * {"": 1, "m": Fraction(1, 1000), "Mi": 2**20, "Gi": 2**30}[unit])


def gpus_by_name(reply):
    nodes = reply["cohorts"] + reply["cluster_queues"]
    return {node["name"]: quota for node in nodes for quota in node["quotas"] if quota["resource"] == GPU}


def saved(tmp_path, *objects):
    (tmp_path / "objects.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    return ("--from", tmp_path / "objects.json")


def using(queue, gpus):
    return workload(f"a/in-{queue}", "main", gpus, status=admission(queue, gpus))


@pytest.fixture(scope="module")
def server(module_runlens):
    return module_runlens.serve(*FROM)


@pytest.mark.parametrize("name", CLUSTER_QUEUES)
def test_the_computed_order_is_the_one_that_kueue_gave(runlens, name):
    reply = runlens.json("queues", name, "--pending", *FROM)
    got = [(w["name"], w["position"], w["priority"]) for w in reply["workloads"] if w["state"] == "pending"]
    items = recorded(f"clusterqueue-{name}")["items"]
    assert got == [(i["metadata"]["name"], i["positionInClusterQueue"] + 1, i["priority"]) for i in items]
    assert reply["queue"]["positions_estimated"]


@pytest.mark.parametrize("status_is_hidden", [False, True])
def test_usage_and_counts_equal_the_status_that_kueue_wrote(runlens, tmp_path, status_is_hidden):
    hidden = [{**item, "status": {}} if item["kind"] == "ClusterQueue" else item for item in OBJECTS]
    reply = runlens.json("queues", *(saved(tmp_path, *hidden) if status_is_hidden else FROM))
    assert {queue["name"] for queue in reply["cluster_queues"]} == set(CLUSTER_QUEUES)
    for queue in reply["cluster_queues"]:
        status = CLUSTER_QUEUES[queue["name"]]["status"]
        counts = [queue["running"], queue["running"] + queue["reserved"], queue["pending"]]
        assert counts == [status[f"{state}Workloads"] for state in ("admitted", "reserving", "pending")]
        assert {(q["flavor"], q["resource"]): (q["used"], q["borrowed"]) for q in queue["quotas"]} == {
            (flavor["name"], resource["name"]): (quantity(resource["total"]), quantity(resource["borrowed"]))
            for flavor in status["flavorsReservation"]
            for resource in flavor["resources"]
        }


def test_it_opens_with_sums_that_add_up(runlens):
    lines = runlens("queues", *FROM).stdout.splitlines()
    assert lines[:2] == [
        "24 GPUs = 17 running + 1 held by failing runs + 2 held outside any queue + 4 free.",
        "38 GPUs of quota in use = 18 on nodes + 4 reserved for runs that cannot be scheduled"
        " + 16 awaiting admission checks.",
    ]
    for line in lines[:2]:
        total, *parts = map(int, re.findall(r"\d+", line))
        assert total == sum(parts)


def test_the_table_shows_the_tree_and_reads_without_colour(runlens):
    rows = [" ".join(line.split()) for line in runlens("queues", *FROM).stdout.splitlines()]
    assert "research h100 nvidia.com/gpu 20 20 - - 0 [##########]" in rows
    assert "llm h100 nvidia.com/gpu 14 12 2 - 0 [#########+]" in rows
    assert "vision h100 nvidia.com/gpu 6 8 - 2 0 [########~~]" in rows
    assert "evals h100 nvidia.com/gpu 2 4 - - 2 [#####.....]" in rows
    assert "a100-legacy a100-80gb nvidia.com/gpu 0 8 - - 0 [..........]" in rows
    assert any(row.startswith("a100-legacy inactive 0 1") and "missing ResourceFlavor" in row for row in rows)
    assert any(row.startswith("nightly stopped 0 1") for row in rows)


def test_a_queue_lists_who_runs_and_who_waits(runlens):
    running = runlens("queues", "llm", "--running", *FROM).stdout
    assert re.search(r"llm-research +llama-8b-sft +8 +\d+ +\S+ ago +active", running)
    assert "lr-sweep-7" not in running
    pending = runlens("queues", "llm", "--pending", *FROM).stdout
    assert re.search(r"~4 +llm-research +lr-sweep-7 +4 ", pending)
    assert "estimate" in pending
    assert "llama-8b-sft  " not in pending
    assert re.search(r"reserved +llm-research +pretrain-3b-burst +16", runlens("queues", "cloud-burst", *FROM).stdout)


def test_a_workload_has_the_reason_and_position_of_its_run(server):
    runs = {run["run_id"]: run for run in server.json("runs")["runs"]}
    rows = [row for name in CLUSTER_QUEUES for row in server.json("queues", name=name)["workloads"]]
    assert len(rows) > 20
    for row in rows:
        run = runs[row["run_id"]]
        assert (row["cause"], row["summary"]) == (run["cause"], run["summary"])
        assert row["position"] == run["queue"]["position"]


def test_every_format_gives_the_same_queues(runlens, server):
    assert runlens.json("queues", "llm", *FROM) == server.json("queues", name="llm")
    assert runlens("queues", "llm", "--remote", server.url).stdout == runlens("queues", "llm", *FROM).stdout
    assert "installed: true" in runlens("queues", "-o", "yaml", *FROM).stdout
    assert "job-lr-sweep-7-16b8e" in runlens("queues", "llm", "-o", "wide", *FROM).stdout
    assert "llm-research/job/llama-8b-sft" in runlens("queues", "llm", "-o", "name", *FROM).stdout.split()
    for name in runlens("queues", "-o", "name", *FROM).stdout.split():
        assert server.json("queues", name=name)["queue"]["name"] == name.rpartition("/")[2]
    quotas = list(csv.DictReader(runlens("queues", "-o", "csv", *FROM).stdout.splitlines()))
    assert [q["borrowed"] for q in quotas if (q["name"], q["resource"]) == ("llm", GPU)] == ["2"]
    rows = list(csv.DictReader(runlens("queues", "llm", "--pending", "-o", "csv", *FROM).stdout.splitlines()))
    assert [(row["position"], row["position_estimated"]) for row in rows] == [(n, "true") for n in "1234"]


def test_a_limit_is_per_state_and_is_told(server):
    reply = server.json("queues", name="llm", limit=2)
    assert [row["state"] for row in reply["workloads"]] == ["running"] * 2 + ["pending"] * 2
    assert reply["queue"]["truncated"]
    assert not server.json("queues", name="llm", pending="true", limit=4)["queue"]["truncated"]


def test_names(runlens, tmp_path):
    locals_ = [local_queue(name, "main") for name in ("a/main", "a/batch", "b/batch")]
    source = saved(tmp_path, cluster_queue("main", 1), *locals_)
    for args, found in {
        ("main",): (None, "main"),
        ("main", "-n", "a"): ("a", "main"),
        ("main", "-n", "b"): (None, "main"),
        ("clusterqueue/main", "-n", "a"): (None, "main"),
        ("lq/main",): ("a", "main"),
        ("b/batch",): ("b", "batch"),
    }.items():
        queue = runlens.json("queues", *args, *source)["queue"]
        assert (queue["namespace"], queue["name"]) == found, args
    assert "a/batch and b/batch" in runlens("queues", "batch", *source, code=2).stderr
    assert "did you mean a/batch or b/batch?" in runlens("queues", "bacth", *source, code=2).stderr
    assert "need a queue's name" in runlens("queues", "--pending", *source, code=2).stderr


def test_lending_and_borrowing_through_a_tree_of_cohorts(runlens, tmp_path):
    source = saved(
        tmp_path,
        kueue_object("Cohort", "all", gpu_quota(2)),
        kueue_object("Cohort", "left", {"parentName": "all"}),
        kueue_object("Cohort", "right", {"parentName": "all"}),
        cluster_queue("greedy", 4, "left", borrowingLimit=10),
        cluster_queue("wary", 10, "right", lendingLimit=2),
        cluster_queue("open", 8, "right"),
        using("greedy", 11),
    )
    quotas = gpus_by_name(runlens.json("queues", *source))
    figures = ("nominal", "used", "borrowed", "lent", "available")
    assert {name: [quota[key] for key in figures] for name, quota in quotas.items()} == {
        "all": [24, 11, 0, 0, 5],
        "left": [4, 11, 7, 0, 5],
        "greedy": [4, 11, 7, 0, 3],
        "right": [18, 0, 0, 5, 5],
        "open": [8, 0, 0, 4, 5],
        "wary": [10, 0, 0, 1, 13],
    }
    assert re.search(
        r"^all .*\n  left .*\n    greedy .*\n  right .*\n    open ", runlens("queues", *source).stdout, re.M
    )


def test_what_is_lent_in_a_cohort_is_what_is_borrowed_there(runlens, tmp_path):
    rng = random.Random(5)
    objects = []
    for cohort in range(40):
        nominals = [rng.randrange(20) for _ in range(5)]
        left = sum(nominals)
        for index, nominal in enumerate(nominals):
            used = rng.randint(0, min(left, 25))
            left -= used
            objects += [cluster_queue(f"q{cohort}-{index}", nominal, f"c{cohort}"), using(f"q{cohort}-{index}", used)]
    quotas = gpus_by_name(runlens.json("queues", *saved(tmp_path, *objects)))
    for cohort in range(40):
        members = [quotas[f"q{cohort}-{index}"] for index in range(5)]
        assert sum(q["lent"] for q in members) == sum(q["borrowed"] for q in members)
        assert all(q["lent"] <= max(q["nominal"] - q["used"], 0) for q in members)


def test_the_sum_adds_up_on_a_node_that_lost_gpus(runlens, tmp_path):
    status = {"capacity": {GPU: "2"}, "allocatable": {GPU: "2"}, "conditions": [{"type": "Ready", "status": "True"}]}
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}, "status": status}
    source = saved(tmp_path, node, pod("big", gpus=3, nodeName="n"), cluster_queue("q", 2), using("q", 1))
    assert runlens.json("queues", *source)["summary"] == [
        "2 GPUs = 0 running + 3 held outside any queue + 0 free - 1 that their nodes no longer have",
        "1 GPU of quota in use = 0 on nodes + 1 with no pod to use them",
    ]


def test_workloads_outside_the_order_come_last_with_no_position(runlens, tmp_path):
    gated = workload("a/gated", "main", priority=9)
    gated["metadata"]["annotations"] = {"kueue.x-k8s.io/admission-gated-by": "example.com/gate"}
    source = saved(tmp_path, cluster_queue("q", 0), local_queue("a/main", "q"), gated, workload("a/next", "main"))
    rows = runlens.json("queues", "q", *source)["workloads"]
    assert [(row["name"], row["position"]) for row in rows] == [("next", 1), ("gated", None)]


def test_missing_input_is_never_an_empty_queue(runlens, tmp_path):
    source = saved(tmp_path, *(item for item in OBJECTS if item["kind"].endswith("Queue")))
    reply = runlens.json("queues", "llm", *source)
    assert (reply["gpus"], reply["gpu_quota"], gpus_by_name(reply)["llm"]["used"]) == (None, None, 14)
    assert [queue["pending"] for queue in reply["cluster_queues"]] == [4, 1]
    output = runlens("queues", "llm", *source)
    assert "Nothing that could be read is running" in output.stdout
    assert "not all Workloads were read" in output.stderr
    assert runlens.serve(*source).get(running_path("llm")).json()["reason"] == "ServiceUnavailable"


def test_without_kueue_it_says_so(runlens, tmp_path):
    source = saved(tmp_path, pod("alone"))
    assert runlens("queues", *source).stdout.startswith("Kueue is not installed")
    assert runlens.json("queues", *source)["installed"] is False
    assert "Kueue is not installed" in runlens("queues", "llm", *source, code=2).stderr


def test_names_from_the_cluster_stay_text(runlens, tmp_path):
    source = saved(tmp_path, cluster_queue("=q\x1b[2J", 1, "@c\x1b[2J"), using("=q\x1b[2J", 1))
    for args in ([], ["=q\x1b[2J"], ["-o", "name"], ["-o", "csv"]):
        assert "\x1b" not in runlens("queues", *args, *source).stdout
    assert ",'=q" in runlens("queues", "-o", "csv", *source).stdout


@pytest.mark.parametrize("name", CLUSTER_QUEUES)
def test_running_workloads_are_the_admitted_and_unfinished_oldest_first(server, name):
    want = []
    for item in (item for item in OBJECTS if item["kind"] == "Workload"):
        true = {c["type"]: c for c in item.get("status", {}).get("conditions", []) if c["status"] == "True"}
        if "Admitted" in true and "Finished" not in true and item["status"]["admission"]["clusterQueue"] == name:
            metadata = {key: item["metadata"][key] for key in ("name", "namespace", "creationTimestamp")}
            metadata["ownerReferences"] = [
                {key: owner[key] for key in ("apiVersion", "kind", "name", "uid")}
                for owner in item["metadata"]["ownerReferences"]
            ]
            row = {"priority": item["spec"]["priority"], "localQueueName": item["spec"]["queueName"]}
            at = true["Admitted"]["lastTransitionTime"]
            want.append((at, item["metadata"]["uid"], {"metadata": metadata, **row, "admissionTime": at}))
    assert len(want) == CLUSTER_QUEUES[name]["status"]["admittedWorkloads"]
    assert server.json(running_path(name)) == {
        "kind": "RunningWorkloadsSummary",
        "apiVersion": "visibility.kueue.x-k8s.io/v1alpha1",
        "metadata": {},
        "items": [row for _, _, row in sorted(want)],
    }


def test_offset_and_limit_behave_as_in_kueue(runlens, tmp_path):
    tied = [workload(f"a/w{number}", "main", status=admission("q")) for number in range(1100)]
    server = runlens.serve(*saved(tmp_path, cluster_queue("q", 1), local_queue("a/main", "q"), *tied))
    for path in (running_path("q"), running_path("a/main")):
        everyone = server.json(path, limit=2**63 - 1)["items"]
        assert len({item["metadata"]["name"] for item in everyone}) == 1100
        for query, page in {
            "": everyone[:1000],
            "limit=0": everyone[:1000],
            "limit=-1": [],
            "offset=-5&limit=2": everyone[:2],
            "offset=1&limit=%2B2&limit=7&timeout=32s": everyone[1:3],
            "offset=1000": everyone[1000:],
            f"offset={2**63 - 1}&limit={2**63 - 1}": [],
        }.items():
            assert server.json(f"{path}?{query}")["items"] == page, query
        for query in ("limit=abc", "limit=", "offset=1.5", f"offset={2**63}", "limit=%2B-1"):
            reply = server.get(f"{path}?{query}")
            assert (reply.status, reply.json()["kind"], reply.json()["reason"]) == (400, "Status", "BadRequest"), query


def test_a_list_that_may_lack_a_broken_workload_carries_a_warning(runlens, server, tmp_path):
    broken = workload("a/broken", "main", priority="high", status=admission("q"))
    reply = runlens.serve(*saved(tmp_path, cluster_queue("q", 2), using("q", 1), broken)).get(running_path("q"))
    assert [item["metadata"]["name"] for item in reply.json()["items"]] == ["in-q"]
    assert "could not decode some Workloads" in reply.headers["Warning"]
    assert "Warning" not in server.get(running_path("llm")).headers


def test_unknown_queues_and_discovery_look_like_kueues(server):
    for queue, kind in {"no-such-queue": "clusterqueue", "llm-research/trainig": "localqueue"}.items():
        reply = server.get(running_path(queue))
        assert (reply.status, reply.json()) == (404, recorded(f"error-unknown-{kind}"))
    theirs = json.dumps(recorded("discovery-v1beta2")).replace("v1beta2", "v1alpha1")
    ours = json.loads(theirs.replace("pending", "running").replace("Pending", "Running"))
    assert server.json(f"{VISIBILITY}/v1alpha1") == ours
    assert server.json("/apis")["groups"] == [server.json(VISIBILITY)]
