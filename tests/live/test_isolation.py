"""Service accounts of different teams ask one server about a recorded cluster, whose runs wait for each other.
A real API server decides each right."""

import json
import re
import shutil
import time

import pytest

from harness import DATA, openrl, pod, serving, wait_until
from harness.fake_google import FakeGoogle, gke_entry
from harness.fake_loki import Entry, FakeLoki
from harness.kueue import local_queue, running_path
from harness.nomad import Nomad, batch
from harness.rbac import LOGS, NODES, QUEUES, RUNS, enrol
from harness.recordings import NAMESPACE, SECOND, record, running_job
from harness.redis import Redis
from harness.scenes import machine, stage
from harness.sweep import leaks, names_of, sweep, words

LLM, VISION, EVALS = "llm-research", "vision-lab", "eval-infra"
RUNNING = {"apiGroups": ["visibility.kueue.x-k8s.io"], "resources": ["localqueues/runningworkloads"], "verbs": ["get"]}
METRICS = {"nonResourceURLs": ["/metrics"], "verbs": ["get"]}


def impostor(objects, of, name, phase="Running"):
    """A pod of VISION, whose unknown owner has the UID of another team's Job."""
    (real,) = (item["metadata"] for item in objects if item["kind"] == "Job" and item["metadata"]["name"] == of)
    owner = {"apiVersion": "example.test/v1", "kind": "Copy", "name": name, "uid": real["uid"], "controller": True}
    place = {"namespace": VISION, "uid": f"uid-{phase}", "creationTimestamp": real["creationTimestamp"]}
    item = pod(f"impostor-{phase.lower()}", nodeName="gpu-1") | {"status": {"phase": phase}}
    item["metadata"] |= place | {"ownerReferences": [owner]}
    return item


def with_shared_queues():
    """The research cluster, with two queues shared: their holders, heads and a preemptor are then of another team."""
    moves = {"llama-8b-sft": EVALS, "release-candidate-eval": EVALS, "dpo-13b": EVALS, "gsm8k-smoke": LLM}
    objects = json.loads((DATA / "research-cluster/cluster.json").read_text())["items"]
    for place in (item[key] for item in objects for key in ("metadata", "involvedObject") if key in item):
        place |= next(({"namespace": team} for name, team in moves.items() if name in place["name"]), {})
    added = [local_queue(f"{EVALS}/training", "llm"), local_queue(f"{LLM}/benchmarks", "evals")]
    undecodable = pod("garbled", containers=[{"name": "main", "resources": {"limits": {"cpu": "lots"}}}])
    undecodable["metadata"]["namespace"] = EVALS
    copies = [impostor(objects, "long-context-32k", "copy", "Failed"), impostor(objects, "push-to-hub", "push-to-hub")]
    return [*objects, *added, undecodable, *copies]


OBJECTS = with_shared_queues()


@pytest.fixture(scope="module")
def server(module_runlens, control_plane, tmp_path_factory):
    folder = record(tmp_path_factory.mktemp("recording"), OBJECTS)
    shutil.copytree(DATA / "research-cluster/logs", folder / "logs")
    flags = ("--from", folder, "--history", folder / "history.db", "--auth", "kubernetes", "--max-caller-rate", "0")
    return module_runlens.inside(control_plane).serve(*flags)


@pytest.fixture(scope="module")
def callers(control_plane):
    return {
        "admin": enrol(control_plane, "admin", EVALS, everywhere=[RUNS, LOGS, NODES, QUEUES, METRICS]),
        "no logs": enrol(control_plane, "no-logs", EVALS, everywhere=[RUNS, NODES, QUEUES]),
        LLM: enrol(control_plane, "member", LLM, [RUNS, LOGS, RUNNING]),
        VISION: enrol(control_plane, "member", VISION, [RUNS, LOGS, RUNNING], everywhere=[NODES, QUEUES]),
    }


@pytest.fixture(scope="module")
def runs(server, callers):
    """Once all are recorded, and each failure with its verdict."""
    runs = server.json("runs", callers["admin"], pods="true")["runs"]

    def is_recorded():
        past = server.json("history", callers["admin"])["runs"]
        return len(past) == len(runs) and all(run["why"] for run in past if run["lifecycle"] == "failed")

    wait_until(is_recorded, "the history")
    return runs


def of_teams(*teams):
    return [item for item in OBJECTS if item["metadata"].get("namespace") in teams]


def of_kinds(*kinds):
    return [item for item in OBJECTS if item["kind"] in kinds]


def hidden_from(team):
    others = {LLM, VISION, EVALS} - {team}
    hidden = names_of(of_teams(*others)) - names_of(of_kinds("ClusterQueue"))
    hidden -= words(json.dumps([item["metadata"].get("ownerReferences") for item in of_teams(team)]))
    if team == LLM:
        hidden |= names_of(of_kinds("ClusterQueue"))
        hidden -= {item["spec"]["clusterQueue"] for item in of_teams(team) if item["kind"] == "LocalQueue"}
    return hidden - names_of(of_teams(team))


def candidates(runs, team):
    runs = sorted(runs, key=lambda run: (run["namespace"] != team, not run["pods"]))
    others = [run for run in runs if run["namespace"] != team and run["pods"] and run["workloads"]][::4]
    near = [name for run in others for name in (run["name"], run["name"][:-1], run["run_id"][:-1])]
    members = [name for run in others for name in (run["uid"], run["pods"][0]["name"], run["workloads"][0])]
    local = [f"{item['metadata']['namespace']}/{item['metadata']['name']}" for item in of_kinds("LocalQueue")]
    queues = ["training", "llm", "vision", "evals", "eval", "benchmark", "legac", "burs"]
    return {
        "run_id": [run["run_id"] for run in runs] + near + members,
        "namespace": [team, LLM, VISION, EVALS, "eval-infr"],
        "name": [*queues, *local, "gpu-1", "gpu-2", "gpu-3", *near[:3]],
        "queue": queues,
        "node": ["gpu-1", "gpu-3", "gpu-9"],
        "search": ["e"],
        "selector": ["a!=b"],
        "pod": ["client", *members[1::3]],
        "step": ["1h"],
    }


@pytest.mark.parametrize("team", [LLM, VISION])
def test_no_reply_names_anything_of_another_team(server, callers, runs, team):
    answers = sweep(server, callers[team], candidates(runs, team))
    assert leaks(answers, hidden_from(team)) == []
    never_answered = {answer.route for answer in answers} - {a.route for a in answers if not a.is_refusal}
    needs_nodes = {"/api/v1/inspect/nodes", "tool nodes"} if team == LLM else set()
    assert never_answered == {"/metrics", running_path("{name}"), *needs_nodes}


def test_the_same_search_finds_those_names_in_an_administrators_replies(server, callers, runs):
    few = {name: values[:2] for name, values in candidates(runs, EVALS).items()}
    answers = sweep(server, callers["admin"], few)
    hidden = hidden_from(LLM)
    telling = {answer.route.rpartition("/")[2] for answer in answers if answer.names(hidden)}
    assert {"runs", "why", "logs", "changes", "queues", "nodes", "metrics", "tool runs", "tool why"} <= telling
    assert {"history", "usage", "tool history", "tool usage"} <= telling


@pytest.mark.parametrize("team", [LLM, VISION])
def test_a_team_sees_all_its_runs_with_their_true_causes(server, callers, runs, team):
    own = [run for run in runs if run["namespace"] == team]
    assert [run["run_id"] for run in server.json("runs", callers[team])["runs"]] == [run["run_id"] for run in own]
    for run in own:
        told, whole = (server.json("why", callers[name], run_id=run["run_id"]) for name in (team, "admin"))
        assert (told["lifecycle"], told["cause"]) == (whole["lifecycle"], whole["cause"])
        assert "[hidden]" not in told["summary"]
        assert quoted_lines(told) == quoted_lines(whole)


def quoted_lines(why):
    return [row["text"] for row in why["evidence"] if row["source"] == "log"]


@pytest.mark.parametrize(
    ("team", "run", "other", "says"),
    [
        (LLM, "reward-model-a", "llama-8b-sft", "tokenizer-distill 2 GPUs (2m), a run in another namespace"),
        (LLM, "lr-sweep-7", "release-candidate-eval", "ago by a run in another namespace"),
        (LLM, "gsm8k-smoke", "mmlu-full", "a run in another namespace, at its head"),
        (VISION, "vit-huge-finetune", "llama-8b-sft", "once a run in another namespace ends"),
    ],
)
def test_another_teams_run_in_a_verdict_has_no_name(server, callers, team, run, other, says):
    told, whole = (server.get("why", callers[name], run_id=run).text for name in (team, "admin"))
    assert f"{EVALS}/job/{other}" in whole
    assert says in told


def streamed_summary(server, caller):
    with server.stream("changes", caller) as stream:
        assert b"event: summary\n" in iter(stream.readline, b"")
        return json.loads(stream.readline().removeprefix(b"data: "))


@pytest.mark.usefixtures("runs")
@pytest.mark.parametrize("team", [LLM, VISION])
def test_counts_are_of_the_callers_runs_alone(server, callers, team):
    told, own = server.json("summary", callers[team]), server.json("summary", callers["admin"], namespace=team)
    assert (told["runs"], told["causes"]) == (own["runs"], own["causes"])
    assert (told["gpus"]["used"], told["gpus"]["free"]) == (None, None)
    assert (told["nodes"] is None, told["gpus"]["capacity"] is None) == (team == LLM, team == LLM)
    assert server.json("runs", callers[team], sort="name", limit=1)["total"] == own["runs"]["total"]
    assert len(server.json("history", callers[team])["runs"]) == own["runs"]["total"]
    used, by_it, by_all = (
        server.json("usage", caller, **query)["total"]
        for caller, query in ((callers[team], {}), (callers["admin"], {"namespace": team}), (callers["admin"], {}))
    )
    assert used == by_it != by_all
    streamed = streamed_summary(server, callers[team])
    assert (streamed["runs"], streamed["causes"], streamed["gpus"]) == (told["runs"], told["causes"], told["gpus"])


def test_what_is_left_out_is_said_and_never_shown_as_free(server, callers):
    nodes = server.json("nodes", callers[VISION])
    assert {(node["gpu_used"], node["gpu_free"]) for node in nodes["nodes"]} == {(None, None)}
    assert "as you may not list all pods" in " ".join(nodes["errors"])
    assert server.json("nodes", callers[VISION], name="gpu-1")["nodes"][0]["drain"]["blocked"] is None
    queues = server.json("queues", callers[LLM])
    assert (queues["cluster_queues"], queues["cohorts"], queues["gpus"]) == ([], [], None)
    assert "as you may not list ClusterQueues" in " ".join(queues["errors"])
    assert {run["queue"]["position"] for run in server.json("runs", callers[LLM])["runs"] if run["queue"]} == {None}
    assert "garbled" in " ".join(server.json("runs", callers["admin"])["errors"])
    assert server.json("runs", callers[LLM])["errors"] == []
    assert server.get("runs", callers[LLM], namespace=VISION).status == 403


@pytest.mark.parametrize(
    ("route", "parameter", "form"),
    [
        *((route, "run_id", "{}/job/{}") for route in ("run", "why", "logs")),
        ("why", "run_id", "{1}"),
        ("why", "run_id", "{}/{}"),
        ("runs", "namespace", "{}"),
        ("runs", "search", "{1}"),
        ("queues", "name", "{}/legacy"),
    ],
)
def test_what_is_hidden_is_answered_like_what_does_not_exist(server, callers, route, parameter, form):
    def ask(space, name):
        reply = server.get(route, callers[LLM], **{parameter: form.format(space, name)})
        return reply.status, reply.text.replace(space, "SPACE").replace(name, "NAME")

    assert ask(VISION, "sam-distill") == ask("nobody-has", "no-such-run")


@pytest.mark.usefixtures("runs")
def test_a_run_that_claims_anothers_uid_gets_nothing_of_it(server, callers):
    assert server.json("run", callers[LLM], run_id="long-context-32k")["cause"] == "gpu_out_of_memory"
    for route in ("run", "why", "logs"):
        for name in ("impostor-failed", "impostor-running"):
            reply = server.get(route, callers[VISION], run_id=name)
            assert reply.status == 200
            assert not re.search(f"{LLM}|long-context|out.?of.?(GPU.)?memory|hf-cred", reply.text, re.I), reply.text


def test_progress_needs_the_right_to_logs(server, callers):
    for route in ("why", "run"):
        told, whole = (server.json(route, callers[name], run_id="tokenizer-distill") for name in ("no logs", "admin"))
        assert whole["progress"]["step"] > 0
        assert told["progress"] is None
        assert "step" not in told["summary"]


def test_log_lines_need_their_own_right(server, callers, runs):
    lines, history = 0, server.json("history", callers["no logs"])
    for run in runs:
        told, whole = (server.json("why", callers[name], run_id=run["run_id"]) for name in ("no logs", "admin"))
        row = server.get("run", callers["no logs"], run_id=run["run_id"]).json()
        assert (told["cause"], quoted_lines(told)) == (whole["cause"], [])
        for line in quoted_lines(whole):
            lines += 1
            assert json.dumps(line)[1:-1] not in json.dumps([told, row, history])
            assert "as you may not read them" in " ".join(told["errors"])
    assert lines > 3
    refusal = server.get("logs", callers["no logs"], run_id="leaderboard")
    assert refusal.status == 403
    assert refusal.json()["error"].endswith(f'may not get pods/log in namespace "{EVALS}"')


def test_metrics_need_their_own_right_and_name_no_run(server, callers, runs):
    assert [server.get("/metrics", callers[name]).status for name in (LLM, "no logs", "admin")] == [403, 403, 200]
    said = words(server.get("/metrics", callers["admin"]).text)
    assert not said & {name for run in runs for name in (run["name"], *(member["name"] for member in run["pods"]))}


@pytest.mark.parametrize("store", ["loki", "cloud-logging"])
def test_a_log_store_is_not_searched_for_a_client_in_other_namespaces(runlens, control_plane, tmp_path, store):
    """A cursor would otherwise tell whether hidden lines match a text. Both stores are fakes."""
    start = (int(time.time()) - 3600) * SECOND
    folder = record(tmp_path, running_job("grpo", ["grpo-bbbbb"], start, labels={"openrl.client_log_id": "c1"}))
    fake = FakeLoki() if store == "loki" else FakeGoogle(tmp_path)
    for number, space in enumerate(["other"] * 3000 + [NAMESPACE]):
        at, text = start + 1 + number * SECOND, f"printed in {space}"
        entry = Entry(at, text, {"namespace": space, "pod": "driver", "container": "main", "openrl_client": "c1"})
        google = gke_entry(at, space, "driver", text, labels={"k8s-pod/openrl_client": "c1"})
        fake.entries.append(entry if store == "loki" else google)
    member = enrol(control_plane, "member", NAMESPACE, [RUNS, LOGS])
    with control_plane.network(), serving(fake.handler()) as fake.url:
        flags = [f"loki:{fake.url}"] if store == "loki" else [store, "--cloud-logging-endpoint", fake.url]
        program = runlens.inside(control_plane).with_env(GCE_METADATA_HOST=fake.url.removeprefix("http://"))
        server = program.serve("--from", folder, "--auth", "kubernetes", "--log-store", *flags)

        def queries_for_the_client():
            """The server also reads the run's own pods unasked, for their progress."""
            return sum("openrl_client" in str(query) for query in (fake.queries if store == "loki" else fake.requests))

        def search(text):
            before = queries_for_the_client()
            page = server.json("logs", member, run_id="grpo", pod="client", q=text, limit=5)
            asked = queries_for_the_client() - before
            assert asked > 0
            return [line["message"] for line in page["records"]], page["next_cursor"], page["errors"], asked

        assert search("printed")[:3] == ([f"printed in {NAMESPACE}"], None, [])
        assert search("in other") == search("nowhere")


def test_a_nomad_namespace_is_granted_by_name(runlens, control_plane, nomad):
    cli, mine, others = Nomad(nomad), "granted", "withheld"
    for space in (mine, others):
        cli("namespace", "apply", space)
        cli.submit(batch(f"{space}-etl", f"echo 'ValueError: {space}-line' >&2; exit 1", Namespace=space))
    runs = {"apiGroups": ["runlens"], "resources": ["nomadnamespaces"], "resourceNames": [mine], "verbs": ["get"]}
    reader = enrol(control_plane, "reader", others, [RUNS, LOGS], [runs, runs | {"resources": ["nomadnamespaces/log"]}])
    viewer = enrol(control_plane, "viewer", mine, [LOGS], [runs])
    server = runlens.inside(control_plane).inside(nomad).serve("--auth", "kubernetes", "--max-caller-rate", "0")

    wait_until(lambda: f"{mine}-line" in server.get("why", reader, run_id=f"{mine}-etl").text, "the failure")
    assert [run["run_id"] for run in server.json("runs", reader)["runs"]] == [f"{mine}/nomad/{mine}-etl"]
    names = {"run_id": [f"{mine}-etl", f"{others}-et"], "namespace": [mine], "name": ["none"], "step": ["1h"]}
    assert leaks(sweep(server, reader, names), {f"{others}-etl", f"{others}-line"}) == []
    assert server.get("why", reader, run_id=f"{others}/nomad/{others}-etl").status == 404
    assert f"{mine}-line" not in str(server.json("why", viewer, run_id=f"{mine}-etl"))
    assert "get nomadnamespaces" in server.get("logs", viewer, run_id=f"{mine}-etl").json()["error"]


@pytest.mark.parametrize("home", [None, "rl"])
def test_openrls_runs_are_for_those_of_its_namespace(runlens, control_plane, tmp_path, home):
    """The only workers in sight are an outsider's, and have the labels of OpenRL's shared ones."""
    folder = stage(tmp_path / "site", [machine("gpu-1"), *openrl.worker("trainer", "a")])
    member = enrol(control_plane, "member", home or "openrl-system", [RUNS, LOGS])
    outsider = enrol(control_plane, "outsider", NAMESPACE, [RUNS, LOGS], [NODES, QUEUES])
    with Redis(tmp_path, control_plane) as redis:
        openrl.create_run(redis, openrl.ANNA, name="annas-sft")
        redis("SET", f"open_rl:model_meta:{openrl.BORIS}", "garbled")
        flags = ["--from", folder, "--openrl", redis.url, *(["--openrl-namespace", home] if home else [])]
        server = runlens.inside(control_plane).serve(*flags, "--auth", "kubernetes", "--max-caller-rate", "0")

        assert [run["uid"] for run in server.json("runs", member)["runs"]] == [openrl.ANNA]
        assert "some of OpenRL's records are unreadable" in server.json("runs", member)["errors"]
        assert streamed_summary(server, member)["runs"]["total"] == 1
        assert "[hidden]" not in str(server.json("why", member, run_id=openrl.ANNA))
        own = server.json("runs", outsider)["runs"][0]["run_id"]
        names = {"run_id": [own, openrl.ANNA[:8], "annas-sf"], "namespace": [NAMESPACE], "name": ["gpu-1"]}
        hidden = {openrl.ANNA, openrl.BORIS, "annas-sft", f"sess-{openrl.ANNA[:8]}"}
        assert leaks(sweep(server, outsider, names), hidden) == []
        assert server.get("why", outsider, run_id=openrl.ANNA).status == 404
