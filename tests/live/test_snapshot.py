"""Snapshots of a real API server, and what its kubectl writes."""

import json

from harness import job, pod, wait_until

SECRET = "hunter2"


def fill(space):
    space.kubectl("create", "serviceaccount", "default")
    space.apply(job("train", f"train --token {SECRET}", pods=2, gpus=1, suspend=True), pod("shell", f"echo {SECRET}"))


def runs(runlens, *args):
    return {run["run_id"]: run for run in runlens.json("inventory", *args)["runs"]}


def test_a_snapshot_and_kubectls_files_give_the_live_runs(runlens, control_plane, control_plane_namespace, tmp_path):
    space = control_plane_namespace
    fill(space)
    live = runlens.inside(control_plane)
    want = runs(live, "-n", space.name)
    assert set(want) == {f"{space}/job/train", f"{space}/pod/shell"}

    live("snapshot", tmp_path / "all", "-A")
    assert runs(runlens, "--from", tmp_path / "all", "-n", space.name) == want
    assert SECRET not in (tmp_path / "all/cluster.json").read_text()
    coverage = json.loads((tmp_path / "all/snapshot.json").read_text())["coverage"]
    assert {"resource": "pods", "state": "complete"} in coverage
    assert {"resource": "xgboostjobs.kubeflow.org", "state": "not_installed"} in coverage

    live("snapshot", tmp_path / "one", "-n", space.name)
    assert set(runs(runlens, "--from", tmp_path / "one")) == set(want)

    for form in ("json", "yaml"):
        (tmp_path / form).write_text(space.kubectl("get", "pods,jobs", "-o", form))
        saved = runs(runlens, "--from", tmp_path / form)
        assert {key: run["lifecycle"] for key, run in saved.items()} == dict.fromkeys(want, "waiting")


def test_a_snapshot_remembers_what_was_forbidden(runlens, control_plane, control_plane_namespace, tmp_path):
    space = control_plane_namespace
    fill(space)
    live = runlens.inside(control_plane)
    assert "forbidden" in live("snapshot", tmp_path, "-n", space.name, "--as", "reader", code=4).stderr.lower()
    assert not list(tmp_path.iterdir())

    space.kubectl("create", "role", "reader", "--verb=list", "--resource=pods,jobs")
    space.kubectl("create", "rolebinding", "reader", "--role=reader", "--user=reader")
    wait_until(lambda: space.kubectl("get", "pods", "--as", "reader"), "the role to take effect")
    assert "nodes" in live("snapshot", tmp_path, "train", "-n", space.name, "--as", "reader").stderr
    saved = runlens.json("inventory", "--from", tmp_path)
    assert f"{space}/job/train" in [run["run_id"] for run in saved["runs"]]
    assert any("nodes" in line and "forbidden" in line.lower() for line in saved["errors"])
