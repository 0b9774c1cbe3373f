"""Two teams share one server of a living cluster, with real pods, logs and service accounts."""

import http.client
import json
from dataclasses import dataclass

import pytest

from harness import Lab, Namespace, Server, job, pod, wait_until
from harness.builders import FOREVER
from harness.rbac import LOGS, NODES, QUEUES, RUNS, binding, cluster_role, enrol, subject
from harness.sweep import leaks, names_of, sweep, words

RED, BLUE = "team-red", "team-blue"
CLIENT = {"openrl_client": "c1"}


@dataclass
class Teams:
    lab: Lab
    server: Server
    red: dict
    blue: dict

    def hidden(self, team):
        objects = self.lab.get("jobs,pods", "-n", team)["items"]
        return names_of(objects) | {f"{team}-secret"}

    def why(self, caller, name):
        return self.server.json("why", caller, run_id=name)


def printing(team):
    return f"echo {team}-secret; {FOREVER}"


@pytest.fixture(scope="module")
def teams(module_runlens, cluster):
    """Blue holds all GPUs of gpu-1, which a run of red waits for. Each has a pod that is the client of red's run."""
    red, blue = (enrol(cluster, "member", team, [RUNS, LOGS], [NODES, QUEUES]) for team in (RED, BLUE))
    on_first = {"nodeSelector": {"kubernetes.io/hostname": "gpu-1"}}
    Namespace(cluster, BLUE).apply(
        job("whale", printing(BLUE), gpus=8, template=on_first),
        job("squid", f"echo ValueError: {BLUE}-secret; exit 1"),
        pod("dolphin", printing(BLUE), labels=CLIENT),
    )
    server = module_runlens.inside(cluster).serve("--auth", "kubernetes", "--max-caller-rate", "0")
    teams = Teams(cluster, server, red, blue)
    wait_until(lambda: teams.why(blue, f"{BLUE}/job/whale")["lifecycle"] == "active", "blue's run")
    Namespace(cluster, RED).apply(
        job("cardinal", gpus=4, template=on_first),
        job("robin", printing(RED), labels={"openrl.client_log_id": "c1"}),
        pod("finch", printing(RED), labels=CLIENT),
    )
    for caller, name in ((red, f"{RED}/job/robin"), (red, "finch"), (blue, "dolphin"), (blue, "squid")):
        wait_until(lambda caller=caller, name=name: server.json("logs", caller, run_id=name)["records"], name)
    wait_until(lambda: teams.why(red, "cardinal")["cause"] == "insufficient_resources", "the scheduler")
    wait_until(lambda: teams.why(blue, "squid")["final"], "the failure")
    yield teams
    for team in (RED, BLUE):
        cluster.kubectl("delete", "jobs", "--all", "-n", team, "--wait=false")
        cluster.kubectl("delete", "pods", "--all", "-n", team, "--now")
    cluster.kubectl("delete", "namespace", RED, BLUE, "--wait=false")


def candidates(*names):
    return {
        "run_id": [*names, *(name[:-1] for name in names)],
        "namespace": [RED, BLUE],
        "name": ["gpu-1", "gpu-2", *names],
        "node": ["gpu-1"],
        "pod": ["client", "dolphin", "finch"],
        "q": ["secret"],
        "search": ["a"],
        "step": ["1h"],
    }


def test_neither_team_hears_a_name_of_the_other(teams):
    reds, blues = ("robin", "cardinal", "finch"), ("whale", "squid", "dolphin")
    for caller, names, own, other in ((teams.red, reds + blues, RED, BLUE), (teams.blue, blues + reds, BLUE, RED)):
        answers = sweep(teams.server, caller, candidates(*names))
        assert leaks(answers, teams.hidden(other)) == []
        assert leaks(answers, {f"{own}-secret"}), "the sweep reads the caller's own logs"
    assert "once a run in another namespace ends" in " ".join(teams.why(teams.red, "cardinal")["next_steps"])


def test_a_deleted_run_stays_with_its_team(teams):
    viewer = enrol(teams.lab, "viewer", BLUE, [RUNS])
    Namespace(teams.lab, BLUE).apply(job("narwhal", f"echo ValueError: {BLUE}-secret; exit 1"))
    wait_until(lambda: "secret" in teams.server.get("history", teams.blue, name="narwhal").text, "the record")
    run = teams.server.json("run", teams.blue, run_id="narwhal")
    teams.lab.kubectl("delete", "job", "narwhal", "-n", BLUE, "--cascade=foreground")
    wait_until(lambda: teams.why(teams.blue, "narwhal")["deleted_at"], "the deletion")

    for name in (run["name"], run["run_id"], run["uid"], run["pods"][0]["name"]):
        for route in ("run", "why", "logs"):
            replies = [teams.server.get(route, caller, run_id=name) for caller in (teams.blue, viewer, teams.red)]
            assert [reply.status for reply in replies] == [200, 403 if route == "logs" else 200, 404], (route, name)
            assert route == "run" or "secret" in replies[0].text
            assert "secret" not in replies[1].text
    assert "secret" not in teams.server.get("history", viewer).text
    for route, query in (("history", {}), ("history", {"name": "narwhal"}), ("usage", {"by": "run"})):
        assert not words(str(teams.server.json(route, teams.red, **query))) & {"narwhal", BLUE}


def test_a_client_is_read_only_where_the_caller_may_read_logs(teams):
    def clients(caller):
        return {line["pod"] for line in teams.server.json("logs", caller, run_id="robin", pod="client")["records"]}

    both = enrol(teams.lab, "both", RED, [RUNS])
    logs = [binding("teams-logs", subject("both", RED), "teams-logs", within=team) for team in (RED, BLUE)]
    teams.lab.apply(cluster_role("teams-logs", [LOGS]), *logs)
    assert clients(teams.red) == {"finch"}
    wait_until(lambda: clients(both) == {"finch", "dolphin"}, "the roles")


def read_until(stream, wanted):
    said = b""
    while wanted not in said:
        line = stream.readline()
        assert line, f"the stream ended before {wanted}"
        said += line
    return said.decode()


def test_the_change_stream_tells_only_of_the_callers_runs(teams):
    with teams.server.stream("changes", teams.red) as red, teams.server.stream("changes", teams.blue) as blue:
        said = read_until(red, b"event: summary")
        Namespace(teams.lab, RED).apply(job("wren", suspend=True))
        Namespace(teams.lab, BLUE).apply(job("orca", suspend=True))
        said += read_until(red, b"job/wren")
        read_until(blue, b"job/orca")
        teams.lab.kubectl("delete", "job", "orca", "-n", BLUE)
        read_until(blue, b"event: removed")
        teams.lab.kubectl("delete", "job", "wren", "-n", RED)
        said += read_until(red, b"event: removed") + red.readline().decode()
    assert said.endswith(f'{{"run_id":"{RED}/job/wren"}}\n')
    assert not words(said) & {"orca", BLUE}
    assert {json.loads(line[6:])["runs"]["total"] for line in said.splitlines() if '"causes"' in line} <= {3, 4}


def test_a_revoked_right_ends_open_streams(teams):
    leaver = enrol(teams.lab, "leaver", RED, [RUNS, LOGS])
    reader = enrol(teams.lab, "reader", RED, [RUNS, LOGS])
    changes = teams.server.stream("changes", leaver)
    logs = teams.server.stream("logs", reader, run_id="robin", follow="true")
    with changes, logs:
        read_until(changes, b"event: summary")
        read_until(logs, b"secret")
        teams.lab.kubectl("delete", "rolebinding", f"{RED}-leaver", "-n", RED)
        teams.lab.apply(cluster_role(f"{RED}-reader", [RUNS]))
        for stream in (changes, logs):
            with pytest.raises(http.client.IncompleteRead):
                wait_until(lambda stream=stream: not stream.read1(), "the stream to break off", timeout=60)
    assert teams.server.get("changes", leaver).status == 403
    assert [teams.server.get(route, reader, run_id="robin").status for route in ("logs", "why")] == [403, 200]
