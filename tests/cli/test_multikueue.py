"""A manager or a worker by itself, on what a real Kueue left there (tests/data/multikueue)."""

import json
import shutil

import pytest

from harness.paths import ROOT

RECORDING = ROOT / "tests/data/multikueue"


def told(why):
    return "\n".join([why["summary"], *(e["text"] for e in why["evidence"]), *why["next_steps"], *why["errors"]])


def edited(folder, stage, change):
    """The recording, with each object as `change` leaves it. It drops one for which it returns False."""
    shutil.copytree(RECORDING / stage, folder, dirs_exist_ok=True)
    saved = json.loads((folder / "cluster.json").read_text())
    saved["items"] = [item for item in saved["items"] if change(item) is not False]
    (folder / "cluster.json").write_text(json.dumps(saved))
    return folder


def check(runlens, folder, name, lifecycle, cause, *words):
    why = runlens.json("why", name, "-n", "team", "--from", folder)
    assert (why["lifecycle"], why["cause"]) == (lifecycle, cause), why
    for expected in words:
        assert expected in told(why), told(why)
    (row,) = (run for run in runlens.json("runs", "-A", "--from", folder)["runs"] if run["run_id"] == why["run_id"])
    assert row["lifecycle"] == lifecycle
    assert lifecycle == "failed" or row["cause"] == cause
    return why


@pytest.mark.parametrize(
    ("stage", "name", "lifecycle", "cause", "words"),
    [
        ("running", "train", "active", None, ["worker-a", "2 of 2 pods ready", "why train -n team --all-contexts"]),
        ("running", "notebook", "active", None, ["worker-a", "1 of 1 pod running"]),
        ("running", "pair", "active", None, ["worker-a", "2 of 2 pods running"]),
        ("running", "api", "active", None, ["worker-a"]),
        ("running", "store", "placed", None, ["worker-a", "not copied back"]),
        ("running", "stuck", "placed", None, ["not known to be running", "0 of 1 pod ready"]),
        ("running", "stray", "waiting", "queued", ["worker-a", "not known to be running"]),
        ("running", "typo", "failed", "image_pull_failed", ["worker-a", "--all-contexts"]),
        ("running", "big", "waiting", "admission_check_pending", ["worker-a and worker-b", "dispatch", "--context"]),
        ("failed", "crash", "failed", "unknown", ["worker-a", "runlens serve", "--all-contexts"]),
        ("unreachable", "train", "active", "worker_unavailable", ["state is unknown", "ClientConnectionFailed"]),
        ("unreachable", "notebook", "active", "worker_unavailable", ["worker-a"]),
        ("unreachable", "big", "waiting", "admission_check_pending", ["worker-b has not", "worker-a is inactive"]),
        ("lost", "train", "waiting", "worker_unavailable", ["evicted", "worker-a is inactive", "keeps its quota"]),
        ("lost", "store", "waiting", "admission_check_pending", ["worker-b", "lost the worker"]),
        ("no-workers", "big", "waiting", "worker_unavailable", ["cannot use workers worker-a and worker-b"]),
        ("no-workers", "late", "waiting", "cluster_queue_inactive", ["cannot use workers worker-a and worker-b"]),
    ],
)
def test_a_manager_alone(runlens, stage, name, lifecycle, cause, words):
    why = check(runlens, RECORDING / stage / "manager", name, lifecycle, cause, *words)
    assert not any(alarm in told(why) for alarm in ("not resumed", "may be down", "no pod yet")), told(why)


def test_the_admission_check_alone_shows_an_unreachable_worker(runlens, tmp_path):
    folder = edited(tmp_path, "unreachable/manager", lambda item: not item["kind"].startswith("MultiKueue"))
    why = check(runlens, folder, "train", "active", "worker_unavailable", "worker-a is inactive")
    assert why["culprit"]["name"] == "worker-a"


def test_nominations_are_told_without_the_right_to_read_checks(runlens, tmp_path):
    folder = edited(tmp_path, "running/manager", lambda item: "namespace" in item["metadata"])
    check(runlens, folder, "big", "waiting", "admission_check_pending", "worker-a and worker-b")


def test_an_older_kueue_names_the_worker_only_in_its_check(runlens, tmp_path):
    def as_older(item):
        if item["kind"] == "Workload" and (worker := item["status"].pop("clusterName", None)):
            item["status"]["admissionChecks"][0]["message"] = f'The workload got reservation on "{worker}"'

    check(runlens, edited(tmp_path, "running/manager", as_older), "notebook", "active", None, "worker-a")


def test_a_job_left_to_multikueue_in_a_queue_that_has_no_check_gets_no_pods(runlens, tmp_path):
    def admitted_here(item):
        if item["kind"] == "Workload":
            item["status"].pop("clusterName", None)
            item["status"].pop("admissionChecks")
        if item["kind"] == "Job":
            item["status"] = {}

    check(runlens, edited(tmp_path, "running/manager", admitted_here), "train", "waiting", "invalid_spec", "managedBy")


@pytest.mark.parametrize("name", ["train", "notebook"])
def test_a_manager_says_where_the_logs_are(runlens, name):
    refusal = runlens("logs", name, "-n", "team", "--from", RECORDING / "running/manager", code=None)
    assert refusal.returncode != 0
    assert "worker worker-a" in refusal.stderr
    assert "--all-contexts" in refusal.stderr


def test_a_snapshot_keeps_what_explains_a_lost_worker(runlens, tmp_path):
    runlens("snapshot", tmp_path, "-A", "--from", RECORDING / "no-workers/manager")
    check(runlens, tmp_path, "big", "waiting", "worker_unavailable", "ClientConnectionFailed")


@pytest.mark.parametrize(("worker", "cause"), [("east", "waiting_for_quota"), ("west", "exceeds_max_quota")])
def test_an_offer_is_explained_as_one(runlens, worker, cause):
    folder = RECORDING / "running" / worker
    (offer,) = (run for run in runlens.json("runs", "-A", "--from", folder)["runs"] if run["kind"] == "Workload")
    assert offer["summary"].startswith("offered by MultiKueue")
    check(runlens, folder, offer["name"], "waiting", cause, "A manager offers this Workload")


def test_an_admitted_offer_waits_for_its_job(runlens, tmp_path):
    def before_its_pods(item):
        if item["metadata"]["name"] == "pair":
            del item["metadata"]["ownerReferences"]
        return not item["metadata"]["name"].startswith("pair-")

    check(runlens, edited(tmp_path, "running/east", before_its_pods), "pair", "waiting", "queued", "not sent the job")


def test_a_copy_has_its_own_verdict(runlens):
    check(runlens, RECORDING / "failing/east", "crash", "failed", "gpu_out_of_memory", "on its manager")
    check(runlens, RECORDING / "running/east", "stuck", "waiting", "node_selector_unmatched", "This is a copy")
