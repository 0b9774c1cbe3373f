"""Two real API servers behind one command, one server and one agent."""

import json
import socket
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import Lab, Runlens, job, pod, wait_until
from harness.bridge import Bridge
from harness.browser import chromium
from harness.builders import node
from harness.kubeconfig import exec_user
from harness.mcp import stdio_agent
from harness.openapi import endpoints
from harness.rbac import RUNS, binding, cluster_role, enrol, namespace, service_account

pytestmark = pytest.mark.xdist_group("clusters")

WEST = "arn:aws:eks:us-west-2:1:cluster/west"
BOTH = ("--context", "east", "--context", WEST)
ALL_RUNS = {
    ("east", "vision/job/train"),
    ("east", "vision/pod/holder"),
    ("east", "speech/job/listen"),
    (WEST, "vision/job/train"),
    (WEST, "vision/job/tune"),
    (WEST, "vision/pod/keeper"),
}


def runs_in(reply):
    found = [(run["cluster"], run["run_id"]) for run in reply["runs"]]
    assert len(found) == len(set(found))
    return set(found)


def states_in(reply):
    return {cluster["name"]: cluster["state"] for cluster in reply["clusters"]}


def start_pod(lab, name, gpus, **labels):
    lab.apply(pod(name, gpus=gpus, labels=labels, nodeName="gpu-1"), namespace="vision")
    started = lab.get("pod", name, "-n", "vision")["metadata"]["creationTimestamp"]
    running = {"name": "main", "ready": True, "state": {"running": {"startedAt": started}}}
    status = {"phase": "Running", "startTime": started, "containerStatuses": [running]}
    lab.set_status(f"pod/{name}", "-n", "vision", status=status | {"conditions": [{"type": "Ready", "status": "True"}]})


@dataclass
class Fleet:
    east: Lab
    west: Lab
    runlens: Runlens
    folder: Path
    entries: dict

    def with_contexts(self, name, **contexts):
        """runlens, with a kubeconfig of east, west and these: each a cluster, a user and a namespace."""
        config = {"current-context": "east", "clusters": [], "users": [], "contexts": []}
        for number, (context, (cluster, user, home)) in enumerate((self.entries | contexts).items()):
            key = f"entry-{number}"
            config["clusters"].append({"name": key, "cluster": cluster})
            config["users"].append({"name": key, "user": user})
            config["contexts"].append({"name": context, "context": {"cluster": key, "user": key, "namespace": home}})
        (self.folder / name).write_text(json.dumps(config))
        return self.runlens.with_env(KUBECONFIG=self.folder / name, XDG_STATE_HOME=self.folder / f"{name}-state")


def entry_of(config):
    return config["clusters"][0]["cluster"], config["users"][0]["user"], "vision"


@pytest.fixture(scope="module")
def fleet(start_lab, module_runlens, tmp_path_factory):
    """East has 2 of 8 GPUs free, and west 12 of 16. Each has a job called train."""
    with start_lab(nodes=0) as east, start_lab(nodes=0) as west, Bridge(east, west) as bridge:
        for lab, gpus in ((east, 8), (west, 16)):
            lab.apply(namespace("vision"), namespace("speech"), service_account("default", "vision"))
            lab.apply(node("gpu-1", gpus=gpus))
            lab.kubectl("taint", "node", "gpu-1", "node.kubernetes.io/not-ready-")
            lab.apply(job("train", labels={"sweep": "a"}, suspend=True), namespace="vision")
        east.apply(job("listen"), namespace="speech")
        west.apply(job("tune", labels={"sweep": "b"}, suspend=True), namespace="vision")
        start_pod(east, "holder", 6)
        start_pod(west, "keeper", 4)
        of_east = json.loads(east.kubectl("config", "view", "--raw", "-o", "json"))
        entries = {"east": entry_of(of_east), WEST: entry_of(bridge.kubeconfig())}
        made = Fleet(east, west, module_runlens.inside(east), tmp_path_factory.mktemp("fleet"), entries)
        made.runlens = made.with_contexts("two")
        yield made
        module_runlens.close()


@pytest.fixture(scope="module")
def server(fleet):
    return fleet.runlens.serve("--all-contexts")


def test_runs_of_all_clusters_are_listed_with_their_cluster(fleet):
    reply = fleet.runlens.json("runs", "-A", *BOTH)
    assert runs_in(reply) == ALL_RUNS
    assert (reply["errors"], states_in(reply)) == ([], {"east": "ok", WEST: "ok"})
    assert reply["gpus"] == {"capacity": 24, "used": 10, "free": 14, "unusable": 0}
    table = fleet.runlens("runs", "--all-contexts").stdout.splitlines()
    assert table[0].split()[:3] == ["CLUSTER", "NAMESPACE", "NAME"]
    assert {tuple(line.split()[:3]) for line in table if "train" in line} == {
        ("east", "vision", "train"),
        (WEST, "vision", "train"),
    }


@pytest.mark.parametrize("command", ["runs", "inventory", "nodes", "top", "queues"])
@pytest.mark.parametrize("output", ["table", "csv"])
def test_each_list_names_both_clusters(fleet, command, output):
    done = fleet.runlens(command, *BOTH, "-o", output)
    shown = done.stdout + (done.stderr if command == "queues" else "")
    assert "east" in shown
    assert WEST in shown


def test_one_context_gives_no_cluster_field(fleet):
    reply = fleet.runlens.json("runs", "--context", WEST, "--context", WEST)
    assert "clusters" not in reply
    assert [run for run in reply["runs"] if "cluster" in run] == []


def test_a_name_finds_its_cluster_and_its_commands_go_there(fleet):
    why = fleet.runlens.json("why", "tune", *BOTH)
    assert (why["cluster"], why["run_id"], why["errors"]) == (WEST, "vision/job/tune", [])
    commands = [line for line in fleet.runlens("why", "tune", *BOTH).stdout.splitlines() if "kubectl" in line]
    assert commands
    assert all(line.count("--context") == 1 and WEST in line for line in commands)
    assert fleet.runlens.json("why", "speech/listen", *BOTH)["cluster"] == "east"
    assert fleet.runlens.json("top", "keeper", *BOTH)["runs"][0]["cluster"] == WEST
    assert "tune" in fleet.runlens("watch", "tune", "--timeout", "0s", *BOTH, code=6).stdout


@pytest.mark.parametrize("command", ["why", "logs", "watch", "top"])
def test_an_ambiguous_name_lists_the_choices(fleet, command):
    refusal = fleet.runlens(command, "train", *BOTH, code=2).stderr
    assert "vision/job/train --context east" in refusal
    assert WEST in refusal


def test_a_sweep_is_explained_across_clusters(fleet):
    sweep = fleet.runlens.json("why", "-l", "sweep=a", *BOTH)
    assert sweep["total"] == 2
    assert {group["cluster"] for group in sweep["groups"]} == {"east", WEST}


def test_a_sweep_is_watched_and_read_across_clusters(fleet):
    watched = fleet.runlens("watch", "-l", "sweep=a", "--timeout", "0", *BOTH, code=6).stdout
    assert "train in east" in watched and f"train in {WEST}" in watched
    assert "2 runs match sweep=a" in watched.splitlines()[-1]
    warnings = fleet.runlens("logs", "-l", "sweep=a", *BOTH).stderr
    assert 'cluster "east": ' in warnings and f'cluster "{WEST}": ' in warnings


def test_fit_names_the_cluster_where_it_starts(fleet, tmp_path):
    def fit(gpus, code):
        (tmp_path / "job.json").write_text(json.dumps(job("new", gpus=gpus)))
        (result,) = fleet.runlens.json("fit", "-f", tmp_path / "job.json", *BOTH, code=code)["results"]
        return [(one["cluster"], one["outcome"]) for one in (result, *result["elsewhere"])]

    assert fit(2, 0) == [("east", "starts"), (WEST, "starts")]
    assert fit(8, 0) == [(WEST, "starts"), ("east", "waits")]
    assert fit(16, 6) == [(WEST, "waits"), ("east", "never")]
    assert WEST in fleet.runlens("fit", "-f", tmp_path / "job.json", *BOTH, code=6).stdout.splitlines()[0]
    fit(32, 1)
    down = fleet.with_contexts("fit", down=({"server": "https://127.0.0.1:9"}, {}, "vision"))
    down("fit", "-f", tmp_path / "job.json", "--all-contexts", code=4)


def test_two_contexts_of_one_cluster_count_once(fleet):
    cluster, user, _ = fleet.entries["east"]
    with Bridge(fleet.east, fleet.east) as tunnel:
        runlens = fleet.with_contexts("twins", tunnel=entry_of(tunnel.kubeconfig()), speech=(cluster, user, "speech"))
        everywhere = runlens.json("runs", "-A", "--all-contexts")
        assert runs_in(everywhere) == ALL_RUNS
        assert everywhere["gpus"]["capacity"] == 24
        assert states_in(everywhere) == {"east": "ok", WEST: "ok", "speech": "duplicate", "tunnel": "duplicate"}
        # Each context has its own namespace.
        at_home = runlens.json("runs", "--all-contexts")
        assert len(runs_in(at_home)) == len(ALL_RUNS)
        assert at_home["gpus"]["capacity"] == 24
        assert len(runlens.json("nodes", "--all-contexts")["nodes"]) == 2
        assert runlens.json("why", "holder", "--all-contexts")["cluster"] == "east"
        twins = runlens.serve("--all-contexts")
        assert twins.json("summary")["runs"]["total"] == len(ALL_RUNS)
        assert runs_in(twins.json("runs", cluster="tunnel")) == {run for run in ALL_RUNS if run[0] == "east"}
        assert 'cluster="tunnel"' not in twins.get("/metrics").text
        twins.process.stop()


def test_clusters_that_cannot_answer_are_named_and_hide_no_other(fleet):
    cluster, _, _ = fleet.entries["east"]
    with fleet.east.network(), socket.create_server(("127.0.0.1", 0)) as silent:
        runlens = fleet.with_contexts(
            "troubled",
            down=({"server": "https://127.0.0.1:9"}, {}, "vision"),
            silent=({"server": f"https://127.0.0.1:{silent.getsockname()[1]}"}, {}, "vision"),
            login=(cluster, exec_user("exec sleep 600"), "vision"),
            broken=(cluster, {"tokenFile": "/no/such/file"}, "vision"),
        )
        troubled = {"down", "silent", "login", "broken"}
        reply = runlens.json("runs", "-A", "--all-contexts")
        assert runs_in(reply) == ALL_RUNS
        assert {name for name, state in states_in(reply).items() if state == "unavailable"} == troubled
        assert {error.split('"')[1] for error in reply["errors"]} == troubled
        why = runlens.json("why", "tune", "--all-contexts", "--cluster-timeout", "8s")
        assert {error.split('"')[1] for error in why["errors"]} == troubled
    assert '"down"' in runlens("why", "nothing", "--context", "east", "--context", "down", code=4).stderr
    runlens("why", "nothing", *BOTH, code=2)
    runlens("runs", "--context", "down", "--context", "broken", code=4)
    assert "unavailable" in runlens("clusters", "--context", "east", "--context", "down", code=4).stdout
    assert "eats" in runlens("runs", "--context", "eats", "--context", WEST, code=2).stderr


def test_check_passes_only_if_every_cluster_does(fleet):
    fleet.runlens("check", "--min-gpus", "8", "--timeout", "0", *BOTH)
    report = fleet.runlens.json("check", "--min-gpus", "16", "--timeout", "0", *BOTH, code=1)
    assert {one["cluster"]: one["passed"] for one in report["clusters"]} == {"east": False, WEST: True}


def test_a_snapshot_is_of_one_cluster(fleet, tmp_path):
    assert "single --context" in fleet.runlens("snapshot", tmp_path / "saved", *BOTH, code=2).stderr


@pytest.mark.parametrize("limit", [1, 2, 4])
@pytest.mark.parametrize(
    ("route", "rows", "query"),
    [("runs", "runs", {}), ("runs", "runs", {"sort": "-name"}), ("nodes", "nodes", {}), ("history", "runs", {})],
)
def test_pages_add_up_to_the_whole_list(server, route, rows, query, limit):
    wait_until(lambda: runs_in(server.json("history")) == ALL_RUNS, "both histories")
    pages = [server.json(route, limit=limit, **query)]
    while pages[-1]["next_cursor"]:
        pages.append(server.json(route, limit=limit, cursor=pages[-1]["next_cursor"], **query))
    assert all(len(page[rows]) == limit for page in pages[:-1])
    whole = server.json(route, **query)[rows]
    assert [(row["cluster"], row["name"]) for page in pages for row in page[rows]] == [
        (row["cluster"], row["name"]) for row in whole
    ]
    if query:
        assert [row["name"] for row in whole] == sorted((row["name"] for row in whole), reverse=True)


def test_merged_replies_are_as_the_api_describes_them(server):
    wait_until(lambda: runs_in(server.json("history")) == ALL_RUNS, "both histories")
    for endpoint in endpoints(server.json("/openapi.json")):
        name = endpoint.path.removeprefix("/api/v1/inspect/")
        if name in ("changes", "logs") or "/" in name or endpoint.method != "GET":
            continue
        reply = server.get(name, **({"run_id": "tune"} if name in ("run", "why") else {}))
        assert reply.status == 200, name
        endpoint.check(reply)
        assert endpoint.undescribed_fields(reply) == set(), name


def test_each_cluster_has_its_history_and_usage_adds_them_up(fleet, server):
    def hours():
        usage = server.json("usage", by="cluster")
        by_cluster = {row["key"]: row["gpu_hours"] for row in usage["rows"]}
        assert usage["total"]["gpu_hours"] == pytest.approx(sum(by_cluster.values()))
        return by_cluster.keys() == {"east", WEST} and all(by_cluster.values())

    wait_until(hours, "GPU-hours in both")
    assert [row["key"] for row in server.json("usage", by="namespace")["rows"]].count("vision") == 1
    assert runs_in(fleet.runlens.json("history", "-A", *BOTH)) == ALL_RUNS
    alone = fleet.runlens.json("history", "-A", "--context", WEST)["runs"]
    assert {run["run_id"] for run in alone} == {run_id for cluster, run_id in ALL_RUNS if cluster == WEST}


def test_a_client_and_an_agent_choose_clusters(fleet, server):
    of_west = {run for run in ALL_RUNS if run[0] == WEST}
    remote = ("--remote", server.url)
    assert runs_in(fleet.runlens.json("runs", "-A", *remote)) == ALL_RUNS
    assert runs_in(fleet.runlens.json("runs", "-A", *remote, "--context", WEST)) == of_west
    assert fleet.runlens.json("why", "train", *remote, "--context", "east")["cluster"] == "east"
    assert WEST in fleet.runlens("runs", *remote, "--context", "north", code=2).stderr
    with stdio_agent(fleet.runlens, *BOTH) as agent:
        assert runs_in(agent.call("runs", cluster=[WEST])) == of_west
        assert agent.refusal("why", run_id="train")["code"] == "ambiguous"
        assert agent.call("why", run_id="train", cluster=[WEST])["cluster"] == WEST


def test_the_dashboard_opens_each_namesake_in_its_own_cluster(fleet, server, tmp_path):
    with fleet.east.network(), chromium(tmp_path) as browser:
        browser.open(f"{server.url}/#/runs?search=train")
        wait_until(lambda: len(browser.texts("tbody tr")) == 2, "both rows")
        links = browser.run("return [...document.querySelectorAll('tbody a[href*=\"#/run?\"]')].map((a) => a.href)")
        heads = []
        for link in links:
            browser.open(link)
            browser.see("train", "h1")
            heads += browser.texts(".page-head")
        assert sorted(("east" in head, "west" in head) for head in heads) == [(False, True), (True, False)]
        for page in ("", "top", "queues", "nodes", "history", "usage?by=cluster"):
            browser.open(f"{server.url}/#/{page}")
            browser.settle()
            assert [text for text in browser.texts("[role=alert]") if "GPU exporter" not in text] == [], page
        assert browser.complaints() == []


def test_a_lost_cluster_is_never_shown_as_current(fleet):
    with Bridge(fleet.east, fleet.west) as link:
        runlens = fleet.with_contexts("lost", **{WEST: entry_of(link.kubeconfig())})
        server = runlens.serve("--all-contexts", "--history", "off")
        follower = runlens.start("runs", "-A", "-w", "--all-contexts", "-o", "json")
        wait_until(lambda: follower.stdout.count("\n") == len(ALL_RUNS), "the first round")
        assert runs_in({"runs": list(map(json.loads, follower.stdout.splitlines()))}) == ALL_RUNS
        assert f'runlens_gpu_capacity{{cluster="{WEST}"' in server.get("/metrics").text
        link.cut()
        wait_until(lambda: states_in(server.json("clusters")) == {"east": "ok", WEST: "stale"}, "the loss")
        reply = server.json("runs")
        assert {(run["cluster"], run.get("stale", False)) for run in reply["runs"]} == {("east", False), (WEST, True)}
        assert reply["gpus"]["capacity"] == 8
        assert WEST in reply["errors"][0]
        assert server.json("why", run_id="tune")["stale"]
        assert server.get("/readyz").status == 200
        assert f'runlens_cluster_up{{cluster="{WEST}"}} 0' in server.get("/metrics").text
        assert "stale" in runlens("runs", "--remote", server.url).stdout
        follower.wait_for(f'cluster "{WEST}": stale')
        follower.stop()
        server.process.stop()


def token_reviews(lab):
    lines = lab.kubectl("get", "--raw", "/metrics").splitlines()
    counters = [line for line in lines if line.startswith("apiserver_request_total") and '"tokenreviews"' in line]
    return sum(int(line.split()[-1]) for line in counters)


def test_each_clusters_rbac_decides_and_sees_only_its_own_tokens(fleet):
    """Two service accounts of one name are different callers."""
    of_east = enrol(fleet.east, "member", "speech", [RUNS])
    of_west = enrol(fleet.west, "member", "speech", everywhere=[RUNS])
    server = fleet.runlens.serve(*BOTH, "--auth", "kubernetes", "--history", "off")

    reply = server.json("runs", of_east)
    assert runs_in(reply) == {("east", "speech/job/listen")}
    assert states_in(reply) == {"east": "ok", WEST: "forbidden"}
    assert server.get("runs", of_east, cluster=WEST).status == 403
    refusal = server.get("why", of_east, run_id="tun")
    assert (refusal.status, "tune" in refusal.text) == (404, False)
    assert token_reviews(fleet.west) == 0

    before = token_reviews(fleet.east)
    assert runs_in(server.json("runs", of_west)) == {run for run in ALL_RUNS if run[0] == WEST}
    assert token_reviews(fleet.east) == before

    guest = {"kind": "User", "name": "runlens:east:system:serviceaccount:speech:member"}
    fleet.west.apply(cluster_role("guest", [RUNS]), binding("guest", guest, "guest", within="vision"))
    wait_until(lambda: (WEST, "vision/job/tune") in runs_in(server.json("runs", of_east)), "the binding")
    with server.stream("changes", of_east) as events:
        rows = []
        while (line := events.readline()) != b"event: summary\n":
            rows += [json.loads(events.readline().removeprefix(b"data: "))] if line == b"event: run\n" else []
    assert runs_in({"runs": rows}) == {run for run in ALL_RUNS if run[0] == WEST or "listen" in run[1]}
    server.process.stop()


def test_a_token_is_not_shown_to_a_cluster_that_it_may_not_be_of(fleet, tmp_path):
    """The server acts as a user who may not read the clusters' signing keys."""
    everything = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}
    for lab in (fleet.east, fleet.west):
        lab.apply(cluster_role("keyless", [everything]), binding("keyless", {"kind": "User", "name": "k"}, "keyless"))
    keyless = {name: (cluster, user | {"as": "k"}, home) for name, (cluster, user, home) in fleet.entries.items()}
    runlens = fleet.with_contexts("keyless", **keyless, alias=keyless[WEST])
    of_west = enrol(fleet.west, "visitor", "speech", everywhere=[RUNS])
    server = runlens.serve("--all-contexts", "--auth", "kubernetes", "--history", "off")

    def ask(token, cluster=None):
        return server.get("runs", token | ({"Runlens-Token-Cluster": cluster} if cluster else {}))

    before = token_reviews(fleet.east)
    for refusal, words in [
        (ask({"Authorization": "Bearer of-a-person"}, "north"), "no cluster of that name"),
        (ask({"Authorization": "Bearer of-a-person"}), "only to the one that issued it"),
        (ask(of_west, "north"), "no cluster of that name"),
        (ask(of_west), "cannot tell which cluster signed"),
    ]:
        assert (refusal.status, words in refusal.text) == (401, True)
    assert [ask(of_west, name).status for name in (WEST, "alias")] == [200, 200]
    with fleet.east.network(), chromium(tmp_path) as browser:
        token = of_west["Authorization"].removeprefix("Bearer ")
        browser.open(f"{server.url}/#/runs")
        browser.type_into("input[type=password]", token)
        browser.click("Sign in")
        browser.type_into("input[name=cluster]", WEST)
        browser.type_into("input[type=password]", token)
        browser.click("Sign in")
        browser.see("tune", "tbody")
    assert token_reviews(fleet.east) == before
    server.process.stop()
