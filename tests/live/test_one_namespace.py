"""A day's work with only the stock `view` or `edit` role in one namespace, with and without Kueue's roles."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import Lab, Namespace, Runlens, job, wait_until
from harness.builders import KUEUE, container, deployment
from harness.kueue import cluster_queue, kubeconfig_of, kueue_object, local_queue, workload
from harness.rbac import binding, cluster_role, namespace, service_account, subject

TEAM = "team"
# What Kueue 0.19 aggregates into both `view` and `edit`.
KUEUE_RULES = [{"apiGroups": [KUEUE], "resources": ["workloads", "localqueues"], "verbs": ["get", "list", "watch"]}]
# What it writes in a pending Workload's condition, and in a Warning event.
REFUSAL = (
    "couldn't assign flavors to pod set main: insufficient unused quota for nvidia.com/gpu in flavor gpu, 2 more needed"
)
TRAINING = 'i=0; trap exit TERM; while :; do i=$((i+1)); echo "step $i/9000 loss 1.5"; sleep 0.5; done'
USERS = ["view", "edit", "view-kueue", "edit-kueue"]


@dataclass
class User:
    name: str
    lab: Lab
    kubeconfig: Path
    runlens: Runlens

    @property
    def edits(self):
        return self.name.startswith("edit")

    @property
    def sees_kueue(self):
        return self.name.endswith("kueue")

    def kubectl(self, *args, stdin=""):
        return self.lab.kubectl("--kubeconfig", self.kubeconfig, *args, stdin=stdin)


def queued(name, queue, gpus=4):
    return job(name, gpus=gpus, suspend=True, labels={f"{KUEUE}/queue-name": queue})


def refuse(team, name):
    """Does to a Job what Kueue does when its queue is full."""
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "controller": True}
    pending = workload(f"{TEAM}/job-{name}-84d90", "training", gpus=4)
    pending["metadata"]["ownerReferences"] = [owner | {"uid": team.get("job", name)["metadata"]["uid"]}]
    team.apply(pending)
    made = team.get("workload", pending["metadata"]["name"])["metadata"]
    at = made["creationTimestamp"]
    refusal = {"reason": "Pending", "message": REFUSAL}
    condition = {"type": "QuotaReserved", "status": "False", "lastTransitionTime": at, **refusal}
    team.lab.set_status(f"workload/{made['name']}", "-n", TEAM, status={"conditions": [condition]})
    about = {"kind": "Workload", "namespace": TEAM, "name": made["name"], "uid": made["uid"]}
    event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": name}, "involvedObject": about}
    team.apply({**event, "type": "Warning", "lastTimestamp": at, **refusal})


@pytest.fixture(scope="module")
def users(start_lab, module_runlens, tmp_path_factory):
    with start_lab(nodes=1) as lab:
        lab.install_kueue_crds()
        lab.apply(namespace(TEAM), cluster_role("kueue", KUEUE_RULES), cluster_queue("shared", 2))
        team, users = Namespace(lab, TEAM), {}
        for name in USERS:
            who, roles = subject(name, TEAM), name.split("-")
            team.apply(service_account(name, TEAM), *(binding(f"{name}-{r}", who, r, within=TEAM) for r in roles))
            config = kubeconfig_of(lab, TEAM, name, tmp_path_factory.mktemp(name) / "kubeconfig")
            users[name] = User(name, lab, config, module_runlens.inside(lab).with_env(KUBECONFIG=config))
        stopped = kueue_object("LocalQueue", f"{TEAM}/night", {"clusterQueue": "shared", "stopPolicy": "Hold"})
        team.apply(local_queue(f"{TEAM}/training", "shared"), stopped, workload(f"{TEAM}/nightly", "night"))
        needs_secret = {"containers": [container(envFrom=[{"secretRef": {"name": "hub"}}])]}
        paused = deployment("api")
        paused["spec"]["paused"] = True
        runs = [job("train", TRAINING, gpus=2), job("crash", "echo 'ValueError: bad shape'; exit 1")]
        runs += [job("upload", template=needs_secret), job("held", suspend=True), job("huge", gpus=16), paused]
        runs += [queued("waits", "training"), queued("typo", "trainig")]
        manifests = json.dumps({"apiVersion": "v1", "kind": "List", "items": runs})
        wait_until(lambda: users["edit"].kubectl("apply", "-f", "-", stdin=manifests), "the stock roles")
        refuse(team, "waits")
        ask = users["view-kueue"].runlens.json
        settled = {"crash": "application_error", "upload": "secret_missing", "huge": "insufficient_resources"}
        wait_until(lambda: settled.items() <= {r["name"]: r["cause"] for r in ask("runs")["runs"]}.items(), "the runs")
        wait_until(lambda: ask("why", "train")["progress"] and ask("why", "crash")["final"], "progress and a failure")
        yield users


@pytest.fixture(params=USERS)
def user(users, request):
    return users[request.param]


def commands_of(why):
    return [shlex.split(step["text"]) for step in why["steps"] if step["kind"] == "command"]


@pytest.mark.parametrize(
    "question", ["runs", "runs -A", "why waits", "why huge", "why crash", "why train", "why typo", "why held"]
)
def test_what_is_forbidden_is_said_once_and_briefly(user, question):
    (line,) = user.runlens.json(*question.split())["errors"]
    assert line.startswith("could not read nodes") and line.endswith(": forbidden") and len(line) < 160, line
    assert ("outside namespace team" in line) == (question == "runs -A")
    assert user.sees_kueue or "workloads" in line


def test_a_wait_for_quota_is_explained_from_the_workload_or_its_event(user):
    why = user.runlens.json("why", "waits")
    (row,) = user.runlens.json("runs", "--search", "waits")["runs"]
    assert why["cause"] == row["cause"] == "waiting_for_quota"
    assert "is short of 2 GPUs" in why["summary"]
    assert any(REFUSAL in evidence["text"] for evidence in why["evidence"])
    assert any("ask a cluster administrator" in step for step in why["next_steps"]) == (not user.sees_kueue)


def test_an_event_of_another_run_is_no_evidence(users):
    assert users["view"].runlens.json("why", "typo")["cause"] == "queued"


@pytest.mark.parametrize(
    ("name", "verb", "request_"),
    [
        ("held", "patch", "resume job held: you may not patch jobs."),
        ("upload", "create", "create Secret hub: you may not create secrets."),
        ("api", "rollout", "resume deployment api: you may not patch deployments."),
        ("typo", "label", "relabel job typo: you may not patch jobs."),
    ],
)
def test_a_command_is_advised_only_to_a_user_who_may_run_it(users, name, verb, request_):
    viewer = users["view-kueue"].runlens.json("why", name)
    assert commands_of(viewer) == []
    assert viewer["next_steps"][-1] == f"Ask someone with more rights in namespace team to {request_}"
    editor = users["edit-kueue"]
    (command,) = commands_of(editor.runlens.json("why", name))
    assert command[:2] == ["kubectl", verb]
    if verb != "rollout":  # It has no dry run.
        assert editor.kubectl(*command[1:], "--dry-run=server")


def test_a_stopped_queue_is_left_to_an_administrator(users, module_runlens):
    editor = users["edit-kueue"]
    why = editor.runlens.json("why", "nightly")
    assert (why["cause"], commands_of(why)) == ("queue_stopped", [])
    assert why["next_steps"][-1].startswith("Ask a cluster administrator to resume LocalQueue night")
    (command,) = commands_of(module_runlens.inside(editor.lab).json("why", "nightly", "-n", TEAM))
    assert command[:4] == ["kubectl", "patch", "localqueue", "night"]


def test_a_team_server_advises_by_each_callers_rights(users, module_runlens):
    lab = users["view"].lab
    server = module_runlens.inside(lab).serve("--auth", "kubernetes", "--history", "off")
    for name, count in (("view", 0), ("edit", 1)):
        token = {"Authorization": "Bearer " + lab.kubectl("create", "token", name, "-n", TEAM).strip()}
        assert len(commands_of(server.json("why", token, run_id=f"{TEAM}/job/held"))) == count
    server.process.close()


def test_a_failure_has_its_error_and_its_logs(user):
    why = user.runlens.json("why", "crash")
    assert "ValueError: bad shape" in [evidence["text"] for evidence in why["evidence"]]
    (command,) = commands_of(why)
    assert "ValueError: bad shape" in user.runlens(*command[1:]).stdout
    assert "ValueError: bad shape" in user.runlens("watch", "crash", code=1).stdout


@pytest.mark.parametrize("name", ["view", "edit"])
def test_watch_names_a_command_only_to_a_user_who_may_run_it(users, name):
    with users[name].runlens.start("watch", "api") as watch:
        assert ("kubectl" in watch.wait_for(r"paused until.*")[0]) == users[name].edits


def test_fit_claims_nothing_about_what_it_could_not_read(user, tmp_path):
    def fit(manifest, code):
        (tmp_path / "job.json").write_text(json.dumps(manifest))
        return user.runlens("fit", "-f", tmp_path / "job.json", code=code)

    plain = fit(job("new", gpus=16), 4)
    assert "It would start as soon as the nodes have room." in plain.stdout
    assert len(plain.stderr.splitlines()) == 1
    in_queue = fit(queued("new", "training"), 4).stdout
    assert ("training has 0 Workloads admitted and 1 pending." in in_queue) == user.sees_kueue
    fit(queued("new", "trainig"), 1 if user.sees_kueue else 4)


def test_top_has_progress_without_gpu_metrics(user):
    top = user.runlens.json("top")
    (row,) = top["runs"]
    assert (row["name"], row["progress"]["total"], row["gpu_use"]) == ("train", 9000, None)
    assert any(line.startswith("GPU use is not known") for line in top["errors"])


def test_queues_and_nodes_answer_or_name_a_command_that_does(user):
    assert "`runlens runs -o wide`" in user.runlens("nodes", code=4).stderr
    assert "gpu-1" in user.runlens("runs", "-o", "wide").stdout
    if user.sees_kueue:
        queue = user.runlens("queues", "training")
        assert "waits" in queue.stdout and len(queue.stderr.splitlines()) == 1
    else:
        assert "`runlens runs --queue NAME`" in user.runlens("queues", code=4).stderr
        assert user.runlens("runs", "--queue", "training", "-o", "name").stdout == "team/job/waits\n"


def test_a_snapshot_gives_the_same_answer(user, tmp_path):
    user.runlens("snapshot", tmp_path / "saved")
    for name in ("waits", "crash"):
        live, saved = (user.runlens.json("why", name, *source) for source in ([], ["--from", tmp_path / "saved"]))
        assert (saved["cause"], saved["reason"]) == (live["cause"], live["reason"])


def test_a_viewers_own_server_remembers_a_deleted_run(users, tmp_path):
    viewer, editor = users["view"].runlens, users["edit"]
    history = ("--history", tmp_path / "history.db")
    server = viewer.serve(*history)
    editor.kubectl("apply", "-f", "-", stdin=json.dumps(job("gone", "echo 'KeyError: lr'; exit 1")))
    wait_until(lambda: server.json("history", name="gone")["runs"][:1] and viewer.json("why", "gone")["final"])
    wait_until(lambda: "KeyError: lr" in json.dumps(server.json("history", name="gone")), "the recorded error")
    editor.kubectl("delete", "job", "gone", "--cascade=foreground")
    wait_until(lambda: viewer.json("why", "gone", *history)["deleted_at"], "the deletion")
    assert "KeyError: lr" in viewer("why", "gone", *history).stdout
    assert "gone" in viewer("history", *history).stdout
    assert "GPU-hours" in viewer("usage", *history).stdout
    server.process.close()
