"""Whose a run is, by what its objects claim."""

import csv
import io

import pytest

from harness.past import ran
from harness.scenes import admitted, machine, queue, queued, stage, with_metadata

ARGO = "workflows.argoproj.io/"
OWN = "runlens/submitter"


def claimed(name, on_job=None, on_pod=None):
    job, pod = ran(name, 1, -2, None)
    return [with_metadata(job, **(on_job or {})), with_metadata(pod, **(on_pod or {}))]


def by(name):
    return {"annotations": {OWN: name}}


CLAIMS = {
    "own": ({"annotations": {OWN: "ada@example.com", "user": "other"}}, None, "ada@example.com"),
    "argo": (
        {"labels": {ARGO + "creator": "u-1", ARGO + "creator-email": "Ada.at.example.com"}},
        None,
        "Ada@example.com",
    ),
    "skypilot": (None, {"labels": {"skypilot-user": "ada"}}, "ada"),
    "runai": ({"annotations": {"user": "grace"}}, None, "grace"),
    "top-first": ({"labels": {"ray.io/user": "grace"}}, by("somebody"), "grace"),
    "controller": (None, by("system:serviceaccount:kube-system:job-controller"), None),
    "deployer": (by("system:serviceaccount:ci:deployer"), None, "system:serviceaccount:ci:deployer"),
    "custom": ({"annotations": {"example.com/owner": "lin"}}, None, None),
    "too-long": (by("x" * 300), None, None),
    "hostile": (by("=cmd()\x1b[2J"), None, "=cmd()\x1b[2J"),
}


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    objects = [one for name, (on_job, on_pod, _) in CLAIMS.items() for one in claimed(name, on_job, on_pod)]
    return stage(tmp_path_factory.mktemp("scene"), [machine("gpu-1", 16), *objects])


def submitters(runlens, *args):
    return {run["name"]: run["submitter"] for run in runlens.json(*args)["runs"]}


def test_each_launchers_key_is_read(runlens, scene):
    assert submitters(runlens, "--from", scene) == {name: claim[2] for name, claim in CLAIMS.items()}


def test_a_key_of_your_own_comes_first_and_is_kept_in_a_snapshot(runlens, scene, tmp_path):
    keys = ("--submitter-key", "example.com/owner", "--submitter-key", "user")
    runlens("snapshot", tmp_path / "saved", "--from", scene, *keys)
    for source in (scene, tmp_path / "saved"):
        found = submitters(runlens, "--from", source, *keys)
        assert (found["custom"], found["own"], found["skypilot"]) == ("lin", "other", "ada")


@pytest.mark.parametrize("command", ["runs", "top"])
def test_filters(runlens, scene, command):
    def names(program, *words):
        return sorted(submitters(program, command, "--from", scene, *words))

    assert names(runlens, "--submitter", "ADA@example.com") == ["argo", "own"]
    assert names(runlens, "--submitter", "ada,grace") == ["runai", "skypilot", "top-first"]
    assert names(runlens.with_env(USER="grace"), "--mine") == ["runai", "top-first"]


def test_mine_never_falls_back_to_everybody(runlens, scene):
    assert "--submitter" in runlens.with_env(USER=None)("--from", scene, "--mine", code=2).stderr


def test_a_misspelled_name_is_not_taken_for_a_quiet_one(runlens, scene):
    assert "did you mean grace?" in runlens("--from", scene, "--submitter", "graec").stderr


def test_why_explains_all_of_one_persons_runs(runlens, scene):
    summary = runlens.json("why", "--submitter", "grace", "--from", scene)["summary"]
    assert summary == "2 runs match grace as submitter: 2 running."


def test_a_name_stays_text(runlens, scene):
    table = runlens("--from", scene).stdout
    assert "SUBMITTER" in table and "\x1b" not in table
    rows = csv.DictReader(io.StringIO(runlens("--from", scene, "-o", "csv").stdout))
    assert next(row for row in rows if row["name"] == "hostile")["submitter"].startswith("'=")


def test_those_in_the_way_are_named(runlens, tmp_path):
    job, *rest = admitted("holder", "main", 4)
    objects = [
        machine("gpu-1"),
        *queue("main", 4),
        with_metadata(job, **by("grace")),
        *rest,
        *queued("late", "main", 4),
    ]
    source = ("--from", stage(tmp_path, objects))
    assert "holder 4 GPUs (by grace, " in runlens("why", "late", *source).stdout
    rows = runlens.json("queues", "main", *source)["workloads"]
    assert [(row["state"], row["submitter"]) for row in rows] == [("running", "grace"), ("pending", None)]
    assert "grace" in runlens("queues", "main", *source).stdout
