"""`runlens watch` against a real Nomad agent. The scenarios mostly wait, so they all run side by side."""

import functools
import re
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import Runlens, wait_until
from harness.nomad import SECOND, UNHURRIED, Nomad, batch, evaluation_in, group, quick_update, service, side_by_side
from harness.verdicts import QUICK, check_afterwards, check_lines, check_verdict

SCENARIOS = {}


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


@dataclass
class Desk:
    nomad: Nomad
    runlens: Runlens
    folder: Path

    def follow(self, job, *flags, submit=(), settle=QUICK):
        return self.watch(self.nomad.submit(job, *submit), *flags, settle=settle)

    def watch(self, submission, *flags, settle=QUICK):
        return self.runlens("watch", "-", *flags, *settle, stdin=submission, code=None, timeout=240)

    def deploy(self, job, submit=()):
        check_verdict(self.follow(job, submit=submit), 0, "DEPLOYED")

    def start(self, job, *flags, settle=QUICK):
        return self.runlens.start("watch", "-", *flags, *settle, stdin=self.nomad.submit(job))


@scenario
def a_revert_that_fails_too(desk):
    gate = desk.folder / "gate"
    gate.touch()
    desk.deploy("05-revertfails-v0", submit=("-var", f"gate={gate}"))
    gate.unlink()
    told = ("exited 4", "migration 42 aborted", "revert to v0, as v2, failed too", "exited 5", "schema 42 is newer")
    check_verdict(desk.follow("05-revertfails-v1"), 1, "FAILED", *told, "Nothing runs")
    assert check_afterwards(desk.runlens, "s05", 1, "FAILED", "crash_loop")["revert"]["worked"] is False


@scenario
def a_crashing_canary_is_reverted(desk):
    desk.deploy("02-crash-v0")
    watch = desk.start("02-crash-v1")
    watch.wait_for("DATABASE_URL is not set")
    assert "failed" not in watch.stdout, "the cause has to come before the deadline"
    check_verdict(watch, 3, "REVERTED", "s02 v1 was not deployed", "exited 3", "DATABASE_URL", "v0 runs again, as v2")
    assert "v2 is a copy of v0" in watch.stdout
    assert "v1 changed web.app.config.args" in watch.stdout
    assert not re.search(r"success|DEPLOYED", watch.stdout)
    verdict = check_afterwards(desk.runlens, "s02", 3, "REVERTED", "crash_loop")
    assert verdict["revert"] == {"restored": "v0", "as": "v2", "worked": True}
    check_verdict(desk.follow("02-crash-v0"), 0, "UNCHANGED", "s02 v2")


@scenario
def a_failing_check_keeps_its_output(desk):
    check_verdict(desk.follow("03-check-v0", settle=("--settle", "1h")), 0, "DEPLOYED")  # Its check vouches for it.
    told = ("check ready of s03-web got 503", "cache backend unreachable", "v0 runs again, as v2")
    watch = desk.start("03-check-v1")
    watch.wait_for("got 503")
    assert "cache backend unreachable" in desk.runlens("why", "s03").stdout
    check_verdict(watch, 3, "REVERTED", *told)
    check_afterwards(desk.runlens, "s03", 3, "REVERTED", "health_check_failed")


@scenario
def a_late_start_blames_no_check(desk):
    job = service("late", MinHealthyTime=28 * SECOND, HealthyDeadline=30 * SECOND, ProgressDeadline=35 * SECOND)
    job["TaskGroups"][0]["Tasks"] += group("sleep 4", Name="prepare", Lifecycle={"Hook": "prestart"})["Tasks"]
    check_verdict(desk.follow(job), 1, "FAILED", "task app ran, but was not healthy by the healthy deadline")
    why = desk.runlens("why", "late").stdout
    assert "nomad alloc status" in why and "alloc checks" not in why


@scenario
def a_failure_without_revert(desk):
    desk.deploy("04-norevert-v0")
    told = ("exited 2", "unknown flag --workers", "1 of 2 still runs, on v0")
    check_verdict(desk.follow("04-norevert-v1"), 1, "FAILED", *told)
    check_verdict(desk.follow("04-norevert-v1"), 1, "UNCHANGED", *told)
    check_afterwards(desk.runlens, "s04", 1, "FAILED", "crash_loop")


@scenario
def a_system_job(desk):
    desk.deploy("10-system-v0")
    check_verdict(desk.follow("10-system-v1"), 1, "FAILED", "exited 6", "cannot open collector.conf", "Nothing runs")


@scenario
def a_batch_job_that_fails_every_try(desk):
    output = desk.follow("09-batch-fail")
    check_verdict(output, 1, "FAILED", "exited 1", "KeyError: 'customer_id'")
    assert "3 allocations failed" in output.stdout
    check_verdict(desk.follow("09-batch-fail"), 1, "UNCHANGED", "KeyError: 'customer_id'", "Nothing ran")
    check_afterwards(desk.runlens, "s09-fail", 1, "FAILED", "application_error")


def fails(file, name, cause, *told):
    def run(desk):
        check_verdict(desk.follow(file), 1, "FAILED", *told)
        check_afterwards(desk.runlens, name, 1, "FAILED", cause)

    SCENARIOS[file] = run


fails("10-system-noupdate", "s10-plain", "crash_loop", "exited 6", "collector.conf")
fails("12-binary", "s12-binary", "start_failed", "/nonexistent/server")
fails("12-artifact", "s12-artifact", "start_failed", "artifact", "connection refused")
fails("12-template-error", "s12-template-error", "start_failed", "parseInt")
fails("12-template-missing", "s12-template-missing", "start_failed", "nomad/jobs/s12-template-missing")
fails("10-system-memory", "s10-memory", "insufficient_resources", "MB of memory", "Nothing runs")


def is_blocked(file, name, cause, told):
    def run(desk):
        check_verdict(desk.follow(file, "--timeout", "8s"), 6, "TIMED OUT", told)
        check_afterwards(desk.runlens, name, 6, "TIMED OUT", cause)

    SCENARIOS[file] = run


is_blocked("06-memory", "s06-memory", "insufficient_resources", "900000 MB")
is_blocked("06-constraint", "s06-constraint", "node_selector_unmatched", "${meta.rack} = r9")
is_blocked("06-gpu", "s06-gpu", "insufficient_resources", "nvidia/gpu")


@scenario
def a_blocked_job_deploys_once_a_node_suits(desk):
    job = {**service("unblocked"), "Constraints": [{"LTarget": "${meta.shelf}", "RTarget": "top", "Operand": "="}]}
    watch = desk.start(job)
    watch.wait_for("cannot be placed")
    desk.nomad("node", "meta", "apply", "shelf=top")
    check_verdict(watch, 0, "DEPLOYED")


@scenario
def a_healthy_service(desk):
    check_verdict(desk.follow("01-healthy"), 0, "DEPLOYED", "s01 v0", "2 of 2")
    check_verdict(desk.follow("01-healthy"), 0, "UNCHANGED", "s01 v0")
    check_afterwards(desk.runlens, "default/nomad/s01", 0, "DEPLOYED", None)


@scenario
def a_batch_job_that_succeeds(desk):
    check_verdict(desk.follow("09-batch-ok"), 0, "SUCCEEDED")
    assert desk.nomad.get("job/s09-ok/allocations")[0]["ClientStatus"] == "complete"
    check_verdict(desk.follow("09-batch-ok"), 0, "UNCHANGED", "Nothing ran")


@scenario
def canaries_await_promotion(desk):
    desk.deploy("07-manual-v0")
    watch = desk.start("07-manual-v1")
    check_verdict(desk.runlens("watch", "s07", "--until", "canary", *QUICK), 0, "SUCCEEDED", "await promotion")
    check_afterwards(desk.runlens, "s07", 6, "TIMED OUT", "awaiting_promotion")
    desk.nomad(*watch.wait_for(r"nomad (deployment promote \w+)")[1].split())
    check_verdict(watch, 0, "DEPLOYED", "s07 v1")


@scenario
def a_superseded_version(desk):
    desk.deploy("08-superseded-v0")
    first = desk.nomad.submit("08-superseded-v1")
    watch = desk.runlens.start("watch", "--eval", evaluation_in(first)[:8])
    watch.wait_for("deploying s08 v1")
    desk.deploy("08-superseded-v2")
    check_verdict(watch, 5, "CANCELLED", "superseded by v2")
    assert "exited" not in watch.stdout, "Nomad's own kill is no crash"
    check_verdict(desk.runlens("watch", "-", stdin=first, code=None), 5, "CANCELLED", "superseded by v2")


@scenario
def stopped_and_purged_jobs(desk):
    for name, flags, told in (("stopped", (), "was stopped"), ("purged", ("-purge",), "was purged")):
        watch = desk.start(service(name, **UNHURRIED))
        watch.wait_for("deploying")
        desk.nomad("job", "stop", "-detach", *flags, name)
        check_verdict(watch, 5, "CANCELLED", told)
    check_afterwards(desk.runlens, "stopped", 5, "CANCELLED", None)


@scenario
def a_revert_by_hand(desk):
    desk.deploy({**service("by-hand"), "Meta": dict.fromkeys("abcdefghijkl", "in no fixed order")})
    watch = desk.start(service("by-hand", "echo no config >&2; exit 9", **UNHURRIED))
    watch.wait_for("no config")
    desk.nomad("job", "revert", "-detach", "by-hand", "0")
    check_verdict(watch, 3, "REVERTED", "exited 9", "v0 runs again, as v2")


@scenario
def a_revert_while_it_settles(desk):
    desk.deploy(service("unsettled"))
    submission, settle = desk.nomad.submit(service("unsettled", "exec sleep 3601")), ("--settle", "30s")
    watch = desk.runlens.start("watch", "-", *settle, stdin=submission)
    watch.wait_for("must stay up")
    desk.nomad("job", "revert", "-detach", "unsettled", "0")
    told = ("rolled back", "v0 runs again, as v2")
    check_verdict(watch, 3, "REVERTED", *told)
    check_verdict(desk.watch(submission, settle=settle), 3, "REVERTED", *told)
    check_verdict(desk.runlens("watch", "unsettled", *settle, code=None), 3, "REVERTED", *told)
    check_verdict(desk.watch(submission), 0, "DEPLOYED", "v2 has since replaced it")


@scenario
def a_version_that_is_scaled_or_stopped_while_it_settles(desk):
    """Scaling gives its allocations a newer version, and a stop is a version too."""
    for name, change, told in (("rescaled", ("scale", "2"), "superseded by v1"), ("halted", ("stop",), "was stopped")):
        submission = desk.nomad.submit(service(name))
        check_verdict(desk.watch(submission), 0, "DEPLOYED")
        desk.nomad("job", change[0], "-detach", name, *change[1:])
        check_verdict(desk.watch(submission, settle=("--settle", "1h")), 5, "CANCELLED", told)
        check_verdict(desk.watch(submission), 0, "DEPLOYED")


def crash_once_deployed(desk, name, restart_delay=None):
    """Deploys v0 and v1, and makes v1's task exit once. Returns v1's submission."""
    desk.deploy(service(name))
    gate = desk.folder / name
    job = service(name, f"until rm {gate} 2>/dev/null; do sleep 0.5; done; echo no config >&2; exit 9")
    job["TaskGroups"][0]["ReschedulePolicy"] = {"Attempts": 0, "Unlimited": False}
    if restart_delay:
        job["TaskGroups"][0]["RestartPolicy"] = {"Attempts": 2, "Delay": restart_delay * SECOND, "Mode": "fail"}
    submission = desk.nomad.submit(job)
    check_verdict(desk.watch(submission), 0, "DEPLOYED")
    gate.touch()
    await_event(desk, name, "Restarting" if restart_delay else "Not Restarting")
    return submission


def await_event(desk, name, kind, times=1):
    def count():
        tasks = [a["TaskStates"]["app"] for a in desk.nomad.get(f"job/{name}/allocations") if a["JobVersion"] == 1]
        return sum(event["Type"] == kind for task in tasks for event in task["Events"])

    wait_until(lambda: count() >= times, timeout=120, interval=1)


def is_reverted_after_a_crash(name, restart_delay):
    def run(desk):
        submission = crash_once_deployed(desk, name, restart_delay)
        desk.nomad("job", "revert", "-detach", name, "0")
        told = ("did not stay up", "exited 9", "no config", "v0 runs again, as v2")
        check_verdict(desk.watch(submission), 3, "REVERTED", *told)
        check_verdict(desk.runlens("watch", name, *QUICK, code=None), 3, "REVERTED", *told)

    SCENARIOS[name] = run


is_reverted_after_a_crash("reverted-when-dead", None)
is_reverted_after_a_crash("reverted-before-its-restart", 300)


@scenario
def a_newer_version_does_not_hide_a_crash(desk):
    submission = crash_once_deployed(desk, "fixed-forward")
    desk.deploy(service("fixed-forward", "exec sleep 3601"))
    check_verdict(desk.watch(submission), 1, "FAILED", "did not stay up", "exited 9", "runs, on v2")


@scenario
def a_crash_that_it_got_over_does_not_count(desk):
    submission = crash_once_deployed(desk, "recovered", restart_delay=1)
    await_event(desk, "recovered", "Started", times=2)
    desk.nomad("job", "revert", "-detach", "recovered", "0")
    check_verdict(desk.runlens("watch", "recovered", *QUICK, code=None, timeout=240), 0, "DEPLOYED", "v2")
    check_verdict(desk.watch(submission), 0, "DEPLOYED", "v2 has since replaced it")


@scenario
def fail_fast_names_the_group_and_no_env_value(desk):
    def job(script, password, update):
        groups = [group(name="api", update=update), group(script, "worker", update=update, Env={"DB": password})]
        return {"ID": "two-groups", "Type": "service", "TaskGroups": groups}

    desk.deploy(job("exec sleep 3600", "swordfish-1", quick_update()))
    output = desk.follow(
        job(r"printf '\033[2Jboom\n' >&2; exit 7", "swordfish-2", quick_update(**UNHURRIED)), "--fail-fast"
    )
    check_verdict(output, 1, "FAILED", "group worker", "exited 7", "boom")
    assert "worker.app.env.DB" in output.stdout
    assert "swordfish" not in output.stdout + output.stderr
    assert "\x1b" not in output.stdout


@scenario
def a_service_without_deployments(desk):
    check_verdict(desk.follow(service("plain", MaxParallel=0), settle=("--settle", "2s")), 0, "DEPLOYED")
    check_verdict(desk.follow(service("plain", "sleep 8; exit 8", MaxParallel=0), settle=()), 1, "FAILED", "exited 8")


def crashes_late(name, job, *flags):
    def run(desk):
        if flags:
            desk.deploy(service(name))
        output = desk.follow(job, *flags, settle=())
        check_verdict(output, 1, "FAILED", "did not stay up", "exited 8", "no model")
        assert "it must stay up for 15s (--settle), as group web has no health check" in output.stdout
        check_afterwards(desk.runlens, name, 1, "FAILED", "application_error")

    SCENARIOS[name] = run


LATE = "sleep 9; echo no model >&2; exit 8"
crashes_late("late-service", service("late-service", LATE))
crashes_late("late-system", {**service("late-system", LATE), "Type": "system"})
crashes_late("late-canary", service("late-canary", LATE, Canary=1), "--until", "canary")


@scenario
def a_version_without_a_check_settles(desk):
    job = service("settles")
    job["TaskGroups"][0]["Tasks"].append(
        {**group("true")["Tasks"][0], "Name": "tidy", "Lifecycle": {"Hook": "poststop"}}
    )
    watch = desk.start(job, settle=("--settle", "1h"))
    watch.wait_for("must stay up")
    check_verdict(
        desk.runlens("watch", "settles", "--settle", "1h", "--timeout", "0", code=6), 6, "TIMED OUT", "up for"
    )
    check_verdict(desk.runlens("watch", "settles"), 0, "DEPLOYED")
    check_verdict(desk.runlens("watch", "settles", "--timeout", "0", "--settle", "10s"), 0, "DEPLOYED")
    desk.nomad("job", "stop", "-detach", "settles")
    check_verdict(watch, 5, "CANCELLED", "was stopped")


@scenario
def dispatched_and_periodic_jobs(desk):
    parameters = {"ParameterizedJob": {"MetaRequired": ["code"]}}
    registered = desk.nomad.submit(batch("task", 'exit "$NOMAD_META_code"', **parameters))
    assert "nothing runs yet" in desk.runlens("watch", "-", stdin=registered, code=2).stderr
    assert "has not started anything" in desk.runlens("watch", "task", code=2).stderr
    for code, word in ((0, "SUCCEEDED"), (1, "FAILED")):
        dispatched = desk.nomad("job", "dispatch", "-detach", "-meta", f"code={code}", "task")
        check_verdict(desk.runlens("watch", "-", stdin=dispatched, code=None), code, word, "task/dispatch-")
    check_afterwards(desk.runlens, "task", 1, "FAILED", "application_error")

    desk.nomad.submit(batch("yearly", "true", count=2, Periodic={"Spec": "0 0 29 2 *", "SpecType": "cron"}))
    forced = desk.nomad("job", "periodic", "force", "-detach", "yearly")
    check_verdict(desk.runlens("watch", "-", stdin=forced), 0, "SUCCEEDED", "yearly/periodic-", "2 of 2")


@scenario
def system_batch_jobs(desk):
    for name, script, code, word in (("sweep-ok", "true", 0, "SUCCEEDED"), ("sweep-bad", "exit 2", 1, "FAILED")):
        check_verdict(desk.follow({"ID": name, "Type": "sysbatch", "TaskGroups": [group(script)]}), code, word)


@scenario
def an_interrupt_changes_nothing(desk):
    watch = desk.start(service("interrupted", MinHealthyTime=20 * SECOND))
    watch.wait_for("deploying")
    assert watch.stop(signal.SIGINT) == 130
    check_lines(watch.stdout)
    wait_until(lambda: desk.nomad.get("job/interrupted/deployment")["Status"] == "successful", interval=3)


@scenario
def what_does_not_exist(desk):
    assert "no run" in desk.runlens("watch", "no-such-job", code=2).stderr
    for unknown in ("0badc0de", "00000000-0000-0000-0000-000000000000"):
        assert "no evaluation" in desk.runlens("watch", "--eval", unknown, code=2).stderr


@pytest.fixture(scope="module")
def outcomes(request, nomad, module_runlens, tmp_path_factory):
    desk = Desk(Nomad(nomad), module_runlens.inside(nomad), tmp_path_factory.mktemp("watch"))
    chosen = [item.callspec.params["name"] for item in request.session.items if item.function is test_scenario]
    with side_by_side({name: functools.partial(SCENARIOS[name], desk) for name in chosen}, at_once=12) as futures:
        yield futures


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(outcomes, name):
    outcomes[name].result()
