"""Nomad as a source, against a real agent: runs, why, logs and serve; TLS, ACLs and a restart."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from harness import Lab, wait_until
from harness.lab import SCRIPTS
from harness.nomad import SECOND, UNHURRIED, Nomad, batch, evaluation_in, group, quick_update, service
from harness.verdicts import QUICK, check_verdict

SPACE = "source"
RUNS = {
    "serves": ("active", None),
    "done": ("ended", None),
    "raises": ("failed", "application_error"),
    "crashes": ("failed", "crash_loop"),
    "no-binary": ("failed", "start_failed"),
    "needs-gpu": ("waiting", "insufficient_resources"),
    "no-rack": ("waiting", "node_selector_unmatched"),
    "halted": ("ended", "stopped"),
}


def by_name(reply):
    return {run["name"]: run for run in reply["runs"]}


def states(reply):
    return {name: (run["lifecycle"], run["cause"]) for name, run in by_name(reply).items()}


@pytest.fixture(scope="module")
def cli(nomad):
    Nomad(nomad)("namespace", "apply", SPACE)
    return Nomad(nomad, {"NOMAD_NAMESPACE": SPACE})


@pytest.fixture(scope="module")
def lens(cli, nomad, module_runlens):
    """runlens, pointed at a namespace that has a job in each state of RUNS."""
    secret = {"Env": {"DB": "swordfish"}, "Templates": [{"DestPath": "local/a", "EmbeddedTmpl": "swordfish"}]}
    looping = {**group("echo bad flag >&2; exit 2"), "RestartPolicy": {"Attempts": 2, "Delay": SECOND, "Mode": "fail"}}
    stays_down = {"ReschedulePolicy": {"Attempts": 0, "Unlimited": False}}
    gpu = {"CPU": 20, "MemoryMB": 16, "Devices": [{"Name": "nvidia/gpu", "Count": 2}]}
    for job in (
        {"ID": "serves", "TaskGroups": [group("echo up; exec sleep 3600", count=2, update=quick_update(), **secret)]},
        batch("done", "seq 1 250; printf 'no newline' >&2"),
        batch("raises", "echo 'ValueError: bad row 7' >&2; exit 1"),
        {"ID": "crashes", "TaskGroups": [looping | stays_down]},
        {"ID": "no-binary", "TaskGroups": [group(Config={"command": "/nonexistent/server"}) | stays_down]},
        {"ID": "needs-gpu", "Type": "batch", "TaskGroups": [group(Resources=gpu)]},
        {**service("no-rack"), "Constraints": [{"LTarget": "${meta.rack}", "RTarget": "r9", "Operand": "="}]},
        service("halted"),
    ):
        cli.submit(job)
    cli("job", "stop", "-detach", "halted")
    lens = module_runlens.inside(nomad).with_env(NOMAD_NAMESPACE=SPACE)

    def is_settled():
        assert states(lens.json("runs")) == RUNS
        return True

    wait_until(is_settled, interval=1)
    return lens


def test_jobs_are_runs_and_allocations_are_pods(lens, cli):
    inventory = lens.json("inventory")
    runs = by_name(inventory)
    assert inventory["errors"] == []
    assert runs["serves"]["run_id"] == f"{SPACE}/nomad/serves"
    allocations = cli.get(f"job/serves/allocations?namespace={SPACE}")
    assert {pod["name"] for pod in runs["serves"]["pods"]} == {allocation["ID"][:8] for allocation in allocations}
    assert runs["serves"]["nodes"] == ["lab1"]
    assert runs["needs-gpu"]["gpus"] == {"requested": 2, "held": 0}
    assert [(node["name"], node["ready"]) for node in inventory["cluster"]["nodes"]] == [("lab1", True)]
    assert "swordfish" not in json.dumps(inventory)
    assert "serves" not in by_name(lens.json("runs", "-n", "default"))
    assert "serves" in by_name(lens.json("runs", env={"NOMAD_NAMESPACE": "*"}))


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("raises", "ValueError: bad row 7"),
        ("crashes", "bad flag"),
        ("no-binary", "/nonexistent/server"),
        ("needs-gpu", "2 nvidia/gpu"),
        ("no-rack", "${meta.rack} = r9"),
    ],
)
def test_why(lens, name, told):
    assert lens.json("why", name)["cause"] == RUNS[name][1]
    shown = lens("why", name).stdout
    assert told in shown
    assert "kubectl" not in shown


def test_logs_have_both_streams_whatever_store_kubernetes_uses(lens):
    lines = lens("logs", "done", "-o", "json", "--log-store", "loki:http://127.0.0.1:9").stdout.splitlines()
    assert [json.loads(line)["message"] for line in lines] == [*map(str, range(1, 251)), "no newline"]
    assert re.findall(r"\| (.*)", lens("logs", "done", "--tail", "2").stdout) == ["250", "no newline"]


def test_followed_logs_survive_rotation(lens, cli):
    pad = "x" * 1000
    script = f"for i in $(seq 1 8); do sleep 1; seq -f 'line %g {pad}' $((i*500-499)) $((i*500)); done"
    job = batch("rotates", script)
    job["TaskGroups"][0]["Tasks"][0]["LogConfig"] = {"MaxFiles": 3, "MaxFileSizeMB": 1}
    cli.submit(job)
    printed = lens("logs", "rotates", "-f").stdout
    assert "are gone: Nomad has rotated its stdout" in lens("logs", "rotates").stderr
    cli("job", "stop", "-purge", "-detach", "rotates")
    assert [int(number) for number in re.findall(r"line (\d+) x{1000}$", printed, re.MULTILINE)] == [*range(1, 4001)]


def check_follows_a_job(server, cli, name):
    def state():
        return states(server.json("runs")).get(name)

    gate = cli.lab.folder / f"{name}.gate"
    cli.submit(batch(name, f"until [ -e {gate} ]; do sleep 0.2; done"))
    wait_until(lambda: state() == ("active", None), "it to run", timeout=60)
    gate.touch()
    wait_until(lambda: state() == ("ended", None), "it to end", timeout=60)
    cli("job", "stop", "-purge", "-detach", name)
    wait_until(lambda: state() is None, "it to go", timeout=60)


def test_a_server_follows_the_event_stream_and_pages_logs(lens, cli):
    server = lens.serve()
    check_follows_a_job(server, cli, "streamed")
    first = server.json("logs", run_id=f"{SPACE}/nomad/done")
    second = server.json("logs", run_id=f"{SPACE}/nomad/done", cursor=first["next_cursor"])
    assert (first["source"], second["next_cursor"]) == ("nomad", None)
    messages = [record["message"] for record in first["records"] + second["records"]]
    assert messages == ["no newline", *map(str, range(250, 0, -1))]


def test_a_job_that_is_purged_while_it_runs_leaves_a_server(lens, cli):
    server = lens.serve()
    cli.submit(service("purged"))
    wait_until(lambda: states(server.json("runs")).get("purged") == ("active", None), "the job to run")
    cli("job", "stop", "-purge", "-detach", "purged")
    wait_until(lambda: "purged" not in states(server.json("runs")), "the job to go", timeout=60)


def test_one_source_does_not_hide_the_other(lens, nomad, tmp_path):
    both = lens.with_env(KUBECONFIG=nomad.kubeconfig)
    assert "serves" in by_name(both.json("runs"))
    without_nomad = both.json("runs", "-A", "--nomad", "http://127.0.0.1:9")
    assert any("Nomad jobs" in error and "refused" in error for error in without_nomad["errors"])
    (tmp_path / "config").write_text("clusters: [")
    without_kubernetes = both.json("runs", env={"KUBECONFIG": tmp_path / "config"})
    assert "serves" in by_name(without_kubernetes)
    assert any("Kubernetes" in error for error in without_kubernetes["errors"])
    assert "no region" in lens("runs", env={"NOMAD_REGION": "mars"}, code=4).stderr


@dataclass
class SecuredAgent:
    """An agent with mutual TLS and ACLs, whose state outlives a restart."""

    lab: Lab

    @property
    def env(self):
        pki = self.lab.pki
        files = {"NOMAD_CACERT": "ca.crt", "NOMAD_CLIENT_CERT": "admin.crt", "NOMAD_CLIENT_KEY": "admin.key"}
        return {"NOMAD_ADDR": "https://127.0.0.1:4646", **{name: str(pki / file) for name, file in files.items()}}

    @contextmanager
    def running(self):
        folder, pki = self.lab.folder, self.lab.pki
        (folder / "secured.hcl").write_text(f"""
            acl {{ enabled = true }}
            tls {{
              http                = true
              verify_https_client = true
              ca_file             = "{pki}/ca.crt"
              cert_file           = "{pki}/apiserver.crt"
              key_file            = "{pki}/apiserver.key"
            }}""")
        agent = f"nomad agent -config {SCRIPTS}/nomad.hcl -config {folder}/secured.hcl -data-dir {folder}/nomad"
        with self.lab.start(SCRIPTS / "lab", "enter", "sh", "-c", f'echo "pid $$"; exec {agent}') as process:
            pid = process.wait_for(r"^pid (\d+)")[1]
            try:
                process.wait_for("cluster leadership acquired")
                yield
            finally:
                self.lab.control("enter", "sh", "-c", f"kill -9 {pid}")


def token_for(admin, name, rules):
    admin("acl", "policy", "apply", name, "-", stdin=rules)
    return json.loads(admin("acl", "token", "create", "-policy", name, "-json"))["SecretID"]


@pytest.mark.xdist_group("secured_nomad")
def test_a_secured_agent_that_restarts(runlens, start_lab):
    with start_lab(nodes=0) as lab:
        agent = SecuredAgent(lab)
        anonymous = runlens.inside(lab).with_env(KUBECONFIG=None, **agent.env)
        with agent.running():
            root = wait_until(lambda: json.loads(Nomad(lab, agent.env)("acl", "bootstrap", "-json")), interval=1)
            admin = Nomad(lab, {**agent.env, "NOMAD_TOKEN": root["SecretID"]})
            # It can read one namespace, which is too little for a stream of all of them; and no logs or nodes.
            reader = anonymous.with_env(NOMAD_TOKEN=token_for(admin, "reader", 'namespace "default" {policy = "read"}'))
            admin("namespace", "apply", "other")
            check_verdict(reader("watch", "-", *QUICK, stdin=admin.submit(service("first"))), 0, "DEPLOYED")
            reverted = admin.submit(service("first", "exit 3", AutoRevert=True, **UNHURRIED | {"ProgressDeadline": 0}))
            check_verdict(reader("watch", "-", *QUICK, stdin=reverted, code=None), 3, "REVERTED", "exited 3")
            admin("system", "gc")
            wait_until(lambda: len(admin.get("job/first/deployments")) == 1, "the old deployments to go", interval=1)
            check_verdict(reader("watch", "first", *QUICK, code=None), 3, "REVERTED", "v0 runs again, as v2")
            check_refusals(anonymous, reader, admin)
            server = reader.serve()
            check_follows_a_job(server, admin, "polled")

            slow = service("slow", MinHealthyTime=15 * SECOND, HealthyDeadline=200 * SECOND, ProgressDeadline=0)
            watch = reader.start("watch", "-", *QUICK, stdin=admin.submit(slow))
            watch.wait_for("deploying slow")
            # An agent that is killed while it starts a task may never find it healthy.
            wait_until(lambda: [one["ClientStatus"] for one in admin.get("job/slow/allocations")] == ["running"])
        watch.wait_for("trying again")
        wait_until(lambda: any("stale" in error for error in server.json("runs")["errors"]))
        with agent.running():
            check_verdict(watch, 0, "DEPLOYED", "slow v0")
            wait_until(lambda: not any("stale" in error for error in server.json("runs")["errors"]))


def check_refusals(anonymous, reader, admin):
    submitted = admin.submit(batch("fails", "exit 3"))
    for token, told in ((None, "NOMAD_TOKEN is not set"), ("00000000-0000-0000-0000-000000000000", "NOMAD_TOKEN")):
        for command in (("runs",), ("watch", "first"), ("watch", "--eval", evaluation_in(submitted))):
            assert told in anonymous(*command, env={"NOMAD_TOKEN": token}, code=4).stderr
    without_logs = reader("watch", "-", stdin=submitted, code=None)
    check_verdict(without_logs, 1, "FAILED", "exited 3")
    assert "read-logs" in without_logs.stderr
    for token, is_partial in ((reader, True), (anonymous.with_env(NOMAD_TOKEN=admin.env["NOMAD_TOKEN"]), False)):
        assert any("only the namespaces" in error for error in token.json("runs", "-A")["errors"]) == is_partial
    assert "namespaces" not in str(reader.json("runs")["errors"])
    assert any("Nomad nodes" in error for error in reader.json("inventory")["errors"])
    assert "certificate" in reader("runs", env={"NOMAD_CACERT": None}, code=4).stderr
    assert "certificate" in reader("runs", env={"NOMAD_TLS_SERVER_NAME": "other.example"}, code=4).stderr
    reader("runs", env={"NOMAD_CLIENT_CERT": None, "NOMAD_CLIENT_KEY": None}, code=4)
    reader("runs", env={"NOMAD_CACERT": None, "NOMAD_SKIP_VERIFY": "true"})
    reader("runs", env={"NOMAD_CACERT": None, "NOMAD_CAPATH": admin.lab.pki})
