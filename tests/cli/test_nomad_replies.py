"""What one real agent cannot be made to do: GPUs, lost nodes, memory kills, preemption and a silent stream."""

import json
import threading
import time
import urllib.parse
from http.server import BaseHTTPRequestHandler

import pytest

from harness import serving, wait_until
from harness.verdicts import check_afterwards, check_verdict

NOW = time.time_ns()
DAY = 86_400 * 10**9
TOKEN = "5ec2e700-0000-0000-0000-000000000000"


def node(name, number, status="ready", healthy=(True, True, True, False), **fields):
    cards = [{"ID": f"GPU-{i}", "Healthy": works} for i, works in enumerate(healthy)]
    devices = [{"Vendor": "nvidia", "Type": "gpu", "Name": "Tesla T4", "Instances": cards}, {"Type": "fpga"}]
    identity = {"ID": f"{number:08}-node", "Name": name, "CreateIndex": number, "ModifyIndex": number}
    return {**identity, "Status": status, "NodeResources": {"Devices": devices}, "Meta": None, **fields}


def job(name, kind="batch", status="dead"):
    task = {"Name": "app", "Resources": {"MemoryMB": 64, "Devices": [{"Name": "nvidia/gpu/Tesla T4", "Count": 2}]}}
    indexes = {"CreateIndex": 5, "JobModifyIndex": 5, "SubmitTime": NOW, "Version": 0}
    groups = [{"Name": "g", "Count": 1, "Tasks": [task]}]
    return {"ID": name, "Namespace": "default", "Type": kind, "Status": status, "TaskGroups": groups, **indexes}


def summary(whole):
    return {key: value for key, value in whole.items() if key not in ("TaskGroups", "Version")}


def allocation(name, identity, status, *events, **fields):
    timed = [{**event, "Time": NOW + i} for i, event in enumerate([{"Type": "Started"}, *events])]
    task = {"State": "running" if status in ("running", "lost") else "dead", "Events": timed}
    gpus = {"Tasks": {"app": {"Devices": [{"Type": "gpu", "DeviceIDs": ["GPU-0", "GPU-1"]}]}}}
    place = {"Namespace": "default", "JobID": name, "TaskGroup": "g", "Name": f"{name}.g[0]", "NodeName": "gpu-1"}
    state = {"ClientStatus": status, "TaskStates": {"app": task}, "AllocatedResources": gpus}
    return {
        "ID": identity,
        "JobVersion": 0,
        "CreateIndex": 6,
        "ModifyIndex": 7,
        "CreateTime": NOW,
        **place,
        **state,
        **fields,
    }


class Agent:
    def __init__(self):
        killed = {"Type": "Terminated", "ExitCode": 137, "Details": {"oom_killed": "true"}}
        stopped = [{"Type": "Killing"}, {"Type": "Terminated", "ExitCode": 130, "Signal": 2}]
        evicted = {"DesiredStatus": "evict", "PreemptedByAllocation": "feedface-1"}
        self.index = 10
        self.changed = threading.Condition()
        self.nodes = [node("gpu-1", 1, "down"), node("gpu-1", 2), node("gpu-2", 3, SchedulingEligibility="ineligible")]
        self.jobs = [job("trains", status="running"), job("oom"), job("lost"), job("preempted")]
        self.allocations = [
            allocation("trains", "aaaaaaaa-1", "running"),
            allocation("oom", "aaaaaaaa-2", "failed", killed),
            allocation("lost", "cccccccc-1", "lost", DesiredStatus="stop"),
            allocation("preempted", "dddddddd-1", "complete", *stopped, **evicted),
        ]

    def finish(self):
        with self.changed:
            self.jobs[0]["Status"] = "dead"
            self.allocations[0] = allocation("trains", "aaaaaaaa-1", "complete", {"Type": "Terminated", "ExitCode": 0})
            self.index += 1
            self.changed.notify_all()

    def replies(self):
        replies = {"nodes": self.nodes, "jobs": [*map(summary, self.jobs)], "allocations": self.allocations}
        replies |= {"deployments": [], "evaluations": None, **{f"node/{one['ID']}": one for one in self.nodes}}
        for one in self.jobs:
            path = f"job/{one['ID']}"
            own = [a for a in self.allocations if a["JobID"] == one["ID"]]
            replies |= {path: one, f"{path}/versions": {"Versions": [one]}, f"{path}/allocations": own}
            replies |= {f"{path}/evaluations": [], f"{path}/deployments": []}
        return replies


def handler_of(agent, blocked):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urllib.parse.urlsplit(self.path)
            path, query = url.path.removeprefix("/v1/"), dict(urllib.parse.parse_qsl(url.query))
            if self.headers["X-Nomad-Token"] != TOKEN:
                return self.send_error(403, "Permission denied")
            if path == "event/stream":
                self.send_response(200)
                self.end_headers()
                return self.rfile.read(1)
            if "index" in query:
                blocked.set()
                with agent.changed:
                    agent.changed.wait_for(lambda: agent.index > int(query["index"]), 5)
            return self.reply(path, query) if path in agent.replies() else self.send_error(404)

        def reply(self, path, query):
            """A server may give fewer than `per_page`, and this one gives two."""
            body = agent.replies()[path]
            self.send_response(200)
            self.send_header("X-Nomad-Index", str(agent.index))
            if body and "per_page" in query and "/" not in path:
                start = int(query.get("next_token", "a b/0")[4:])
                if start + 2 < len(body):
                    self.send_header("X-Nomad-Nexttoken", f"a b/{start + 2}")
                body = body[start : start + 2]
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    return Handler


@pytest.fixture
def fake(runlens):
    agent, blocked = Agent(), threading.Event()
    with serving(handler_of(agent, blocked)) as url:
        yield runlens.with_env(NOMAD_ADDR=url, NOMAD_TOKEN=TOKEN), agent, blocked


def test_gpus_namesakes_and_short_ids(fake):
    inventory = fake[0].json("inventory")
    assert inventory["cluster"]["gpus"] == {"capacity": 12, "used": 2, "free": 1, "unusable": 9}
    nodes = {
        one["name"]: (one["ready"], one["schedulable"], one["accelerator"]) for one in inventory["cluster"]["nodes"]
    }
    assert nodes["gpu-1"] == (True, True, "Tesla T4")
    assert nodes["gpu-2"][:2] == (True, False)
    assert nodes["gpu-1-00000001"][0] is False
    runs = {run["name"]: run for run in inventory["runs"]}
    assert runs["trains"]["gpus"] == {"requested": 2, "held": 2}
    assert (runs["oom"]["gpus"], runs["oom"]["pod_counts"]["wanted"]) == ({"requested": 2, "held": 0}, 1)
    assert [runs[name]["pods"][0]["name"] for name in ("trains", "oom")] == ["aaaaaaaa", "aaaaaaaa-2"]


@pytest.mark.parametrize(
    ("name", "cause", "told"),
    [
        ("oom", "memory_limit", "at its memory limit"),
        ("lost", "node_lost", "node gpu-1 was lost"),
        ("preempted", "disrupted", "preempted by allocation feedface"),
    ],
)
def test_why_and_watch_agree(fake, name, cause, told):
    why = fake[0].json("why", name)
    assert (why["lifecycle"], why["cause"]) == ("failed", cause)
    assert told in why["summary"]
    check_verdict(fake[0]("watch", name, code=None), 1, "FAILED", told)


def test_a_job_killed_at_max_run_duration_has_failed(fake, tmp_path):
    runlens, agent, _ = fake
    words = "allocation exceeded max_run_duration"
    killed = [{"Type": "Killing", "DisplayMessage": words}, {"Type": "Terminated", "ExitCode": 0}]
    agent.jobs = [job("slow")]
    agent.jobs[0]["TaskGroups"][0]["ReschedulePolicy"] = {"Attempts": 1, "Interval": DAY}
    agent.allocations = [allocation("slow", "eeeeeeee-1", "complete", *killed, ClientDescription=words)]
    history = ("--history", tmp_path / "history.db")
    server = runlens.serve(*history)
    past = wait_until(lambda: server.json("history")["runs"], "its record")
    for told in (runlens.json("runs")["runs"][0], runlens.json("why", "slow"), past[0]):
        assert (told["lifecycle"], told["final"], told["cause"]) == ("failed", True, "deadline_exceeded")
    check_verdict(runlens("watch", "slow", code=None), 1, "FAILED", "max_run_duration")
    check_afterwards(runlens, "slow", 1, "FAILED", "deadline_exceeded")


def test_a_restart_by_a_check_suggests_the_checks(fake):
    runlens, agent, _ = fake
    restarted = {"Type": "Restart Signaled", "DisplayMessage": 'healthcheck: check "ready" unhealthy'}
    agent.jobs = [job("web", "service", "running")]
    stopped = [{"Type": "Terminated", "ExitCode": 130, "Signal": 2}, {"Type": "Restarting"}]
    agent.allocations = [allocation("web", "eeeeeeee-1", "pending", restarted, *stopped)]
    agent.allocations[0]["TaskStates"]["app"] |= {"State": "pending", "Restarts": 3}
    why = runlens("why", "web").stdout
    assert "task app was restarted" in why and "nomad alloc checks" in why


def retried(*ago):
    return {"RescheduleTracker": {"Events": [{"RescheduleTime": NOW - time} for time in ago]}}


@pytest.mark.parametrize(
    ("policy", "fields", "is_over"),
    [
        ({"Attempts": 0}, {}, True),
        ({"Attempts": 1, "Interval": DAY}, {}, False),
        ({"Attempts": 1, "Interval": DAY}, {"FollowupEvalID": "f0110e00", "ModifyIndex": 7}, False),
        ({"Attempts": 1, "Interval": DAY}, retried(1000), True),
        ({"Attempts": 1, "Interval": DAY}, retried(2 * DAY), False),
        ({"Unlimited": True}, retried(1000, 2000), False),
    ],
)
def test_a_dead_job_is_not_over_while_a_retry_is_due(fake, policy, fields, is_over):
    runlens, agent, _ = fake
    agent.jobs = [job("flaky")]
    agent.jobs[0]["TaskGroups"][0]["ReschedulePolicy"] = policy
    exited = {"Type": "Terminated", "ExitCode": 1}
    agent.allocations = [allocation("flaky", "eeeeeeee-1", "failed", exited, **{"ModifyIndex": agent.index, **fields})]
    assert runlens.json("why", "flaky")["final"] is is_over
    check_afterwards(runlens, "flaky", *((1, "FAILED") if is_over else (6, "TIMED OUT")), "application_error")


def test_a_silent_stream_gives_way_to_blocking_queries(fake):
    runlens, agent, blocked = fake
    watch = runlens.start("watch", "trains")
    assert blocked.wait(60)
    agent.finish()
    check_verdict(watch, 0, "SUCCEEDED")


def test_following_gets_the_lines_that_reach_the_file_after_their_task_has_ended(runlens):
    """Nomad calls a task dead before it has flushed its output."""
    agent, ending, reads_since_the_end = Agent(), threading.Event(), []

    class Handler(handler_of(agent, threading.Event())):
        def do_GET(self):
            if "event/stream" in self.path:
                self.send_response(200)
                self.end_headers()
                self.wfile.write(b"{}\n")
                ending.wait(120)
                payloads = {"Allocation": agent.allocations[0], "Job": agent.jobs[0]}
                events = [{"Topic": topic, "Index": 11, "Payload": {topic: one}} for topic, one in payloads.items()]
                self.wfile.write(json.dumps({"Events": events}).encode() + b"\n")
                return self.rfile.read(1)
            if "/client/fs/logs/" not in self.path:
                return super().do_GET()
            query = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.path).query))
            is_output = query["type"] == "stdout" and query["plain"] == "true"
            if is_output and ending.is_set():
                reads_since_the_end.append(self.path)
            text = b"first\nlast\n" if len(reads_since_the_end) > 1 else b"first\n"
            self.send_response(200)
            self.end_headers()
            return self.wfile.write(text[int(query["offset"]) :] if is_output else b"")

    with serving(Handler) as url:
        follower = runlens.start("logs", "trains", "-f", "-o", "raw", env={"NOMAD_ADDR": url, "NOMAD_TOKEN": TOKEN})
        follower.wait_for("first")
        agent.finish()
        ending.set()
        assert (follower.wait(), follower.stdout) == (0, "first\nlast\n")


def test_a_stream_undoes_no_list_and_its_end_shows_before_the_next_list_fails(runlens):
    agent, broken = Agent(), threading.Event()
    collected = {"Topic": "Allocation", "Index": 10, "Payload": {"Allocation": allocation("oom", "e-1", "running")}}
    submitted = {"Topic": "Job", "Index": 11, "Payload": {"Job": job("new", status="pending")}}

    class Handler(handler_of(agent, threading.Event())):
        def do_GET(self):
            if broken.is_set():
                return self.rfile.read(1)
            if "event/stream" not in self.path:
                return super().do_GET()
            self.send_response(200)
            self.end_headers()
            events = [collected, submitted] if "topic=Job" in self.path else []
            self.wfile.write(json.dumps({"Events": events}).encode() + b"\n")
            return broken.wait(120)

    with serving(Handler) as url:
        server = runlens.serve(env={"NOMAD_ADDR": url, "NOMAD_TOKEN": TOKEN})
        wait_until(lambda: server.get("run", run_id="new").status == 200, "the new job")
        before = server.json("inventory")
        broken.set()
        errors = wait_until(lambda: server.json("inventory")["errors"], "a gap")
        after = server.json("inventory")
        assert server.process.stop() == 0
    assert [len(run["pods"]) for run in before["runs"] if run["name"] == "oom"] == [1]
    assert before["errors"] == []
    assert errors[0].startswith("stale for") and errors[0].endswith("the event stream ended")
    assert len(after["runs"]) == len(before["runs"]) == 5
