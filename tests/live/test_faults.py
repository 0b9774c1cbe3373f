"""A server under seeded random faults: never empty, never calm while it is behind, and in the end right."""

import difflib
import json
import os
import random
import re
import threading
import time
from contextlib import contextmanager

import pytest

from harness import wait_until
from harness.builders import pod
from harness.fault_proxy import Fault
from harness.fault_subjects import KubernetesSubject, NomadSubject

SUBJECTS = {"kubernetes": KubernetesSubject, "nomad": NomadSubject}
# etcd restarts too quickly to be sure of being missed.
OUTAGES = {"restart the API server", "restart Nomad"}


@pytest.fixture(scope="module")
def lab(start_lab):
    with start_lab(nodes=0) as started:
        started.control("nomad", "lasting")
        yield started


class Onlooker:
    """Reads the inventory all the time, as a dashboard would."""

    def __init__(self, server, lasting):
        self.server = server
        self.lasting = lasting
        self.due = set()  # The runs that an answer must have, unless it says that it is stale.
        self.saw_stale = False
        self.complaints = []

    def look(self):
        due = self.due
        reply = self.server.json("inventory")
        due = due & self.due  # The next step may have begun meanwhile.
        names = {run["name"] for run in reply["runs"]}
        is_stale = any(error.startswith("stale for") for error in reply["errors"])
        self.saw_stale |= is_stale
        if missing := (self.lasting if is_stale else self.lasting | due) - names:
            self.complaints.append(f"{missing} missing, with the errors {reply['errors']}")

    @contextmanager
    def looking(self):
        done = threading.Event()

        def keep_looking():
            while not done.wait(0.1):
                try:
                    self.look()
                except (AssertionError, OSError) as error:
                    self.complaints.append(repr(error))

        thread = threading.Thread(target=keep_looking)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def comparable(inventory):
    for run in inventory["runs"]:
        if run["lifecycle"] == "failed":  # A server sharpens these with what the logs say.
            run.update(cause=None, summary=None)
    return json.dumps({**inventory, "observed_at": None}, indent=1).splitlines()


def await_fresh(server, direct):
    def is_fresh():
        served = server.json("inventory")
        assert served["errors"] == []
        differences = list(difflib.unified_diff(comparable(served), comparable(direct.json("inventory", "-A")), n=12))
        if differences:
            raise AssertionError("\n".join(differences[:100]))
        return True

    wait_until(is_fresh, "the server to agree with a fresh read", timeout=150, interval=1)


def stated_age(server):
    ages = re.findall(r"stale for (\d+)(\w)", str(server.json("inventory")["errors"]))
    return max(int(number) * {"s": 1, "m": 60}[unit] for number, unit in ages)


def suffer(subject, onlooker, fault, upset):
    """One step: a fault of the proxy, something that happens to the system itself, or both at once."""
    onlooker.saw_stale, onlooker.due = False, set()
    began = time.monotonic()
    act = subject.upsets().get(upset, lambda: None)
    if fault is None:
        act()
        subject.change()
    else:
        with subject.proxy.injecting(fault):
            act()
            subject.change()
    if fault or upset in OUTAGES:
        wait_until(lambda: onlooker.saw_stale, "the inventory to be marked stale")
    if fault is Fault.STALL:  # The age counts from the last news, not from when the silence was noticed.
        silent_for = time.monotonic() - began
        assert stated_age(onlooker.server) >= min(silent_for - 5, 120)
    if fault:
        onlooker.due = set(subject.runs)
        subject.mend()


def run_sequence(runlens, lab, folder, subject, steps, **env):
    source = {"NOMAD_ADDR": subject.address} if isinstance(subject, NomadSubject) else lab.source
    direct = runlens.with_env(**source)
    with lab.network(), subject.proxied(folder) as through_proxy:
        subject.add_lasting()
        server = runlens.serve(env={**through_proxy, "RUNLENS_HISTORY": "off", **env})
        await_fresh(server, direct)
        onlooker = Onlooker(server, subject.lasting)
        with onlooker.looking():
            for fault, upset in steps:
                print("step:", fault, upset, flush=True)
                suffer(subject, onlooker, fault, upset)
                await_fresh(server, direct)
                onlooker.look()
                assert onlooker.complaints == []
        assert server.process.stop() == 0


@pytest.mark.parametrize("system", SUBJECTS)
def test_each_fault_once(runlens, lab, tmp_path, system):
    chance = random.Random(1)
    subject = SUBJECTS[system](lab, chance)
    # It takes 40 seconds to notice a stall, so that is left to the long sequences.
    steps = [(fault, None) for fault in subject.faults if fault is not Fault.STALL]
    steps += [(None, upset) for upset in subject.upsets()]
    steps += [step for step in steps if "CRD" in str(step)]
    chance.shuffle(steps)
    run_sequence(runlens, lab, tmp_path, subject, steps)


@contextmanager
def etcd_frozen(lab):
    pid = (lab.folder / "etcd.pid").read_text().strip()
    lab.control("enter", "kill", "-STOP", pid)
    try:
        yield
    finally:
        lab.control("enter", "kill", "-CONT", pid)


def test_a_server_is_stale_while_etcd_is_down(runlens, lab):
    lab.apply(pod("kept"), namespace="default")
    server = runlens.inside(lab).serve(env={"RUNLENS_HISTORY": "off"})
    assert server.json("summary")["stale"] is False
    with etcd_frozen(lab):
        wait_until(lambda: server.json("summary")["stale"], "the server to be stale", timeout=60)
        listed = server.json("runs")
        assert "etcd is down" in str(listed["errors"])
        assert "kept" in [run["name"] for run in listed["runs"]]
        once = runlens.inside(lab)("runs", "--request-timeout", "10s")
        assert "etcd is down" in once.stderr
        assert "kept" in once.stdout
    wait_until(lambda: server.json("runs")["errors"] == [], "the server to be current again", timeout=60)
    assert server.json("summary")["stale"] is False


@pytest.mark.soak
@pytest.mark.parametrize(("system", "wire"), [("kubernetes", "protobuf"), ("kubernetes", "json"), ("nomad", "json")])
def test_a_long_sequence_of_faults_that_overlap(runlens, start_lab, tmp_path, system, wire):
    chance = random.Random(f"{os.environ.get('FAULT_SEED', '1')} {system} {wire}")
    with start_lab(nodes=0) as lab:
        if system == "nomad":
            lab.control("nomad", "lasting")
        subject = SUBJECTS[system](lab, chance)
        faults = [*subject.faults, None] * 2
        upsets = [*subject.upsets()] * 2
        upsets += [None] * (len(faults) - len(upsets))
        chance.shuffle(faults)
        chance.shuffle(upsets)
        run_sequence(runlens, lab, tmp_path, subject, zip(faults, upsets, strict=True), RUNLENS_WIRE_FORMAT=wire)
