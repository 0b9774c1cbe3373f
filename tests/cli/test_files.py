"""--from, --demo and `snapshot` on saved data."""

import gzip
import json

import pytest

from harness import DATA

RECORDING = DATA / "research-cluster"
CASE = DATA / "cases/amd-gpus-uncounted/cluster.json"


def runs_by_id(runlens, *source):
    return {run["run_id"]: run for run in runlens.json("inventory", *source)["runs"]}


def test_the_demo_is_the_recording_and_three_runs_that_get_nowhere(runlens):
    demo, recorded = (runlens.json("inventory", *source)["runs"] for source in (["--demo"], ["--from", RECORDING]))
    assert len(recorded) == 33
    assert [run["run_id"] for run in demo if run["namespace"] != "speech-lab"] == [run["run_id"] for run in recorded]
    assert [run for run in demo if run not in recorded and run["namespace"] != "speech-lab"] == []
    causes = {run["name"]: run["cause"] for run in runlens.json("top", "--demo", "-n", "speech-lab")["runs"]}
    assert causes == {"tts-pretrain": "hung", "notebook-omar": "gpus_idle", "whisper-tune": "straggler"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "holds no data"),
        (CASE.read_bytes()[:2000], "cut short"),
        (gzip.compress(CASE.read_bytes())[:-30], "cut short"),
        (b"NAME    READY   STATUS\ntrain   1/1     Running\n", "kubectl get pods,jobs,nodes -A -o json"),
    ],
    ids=["missing", "empty", "truncated", "truncated gzip", "table"],
)
def test_an_unreadable_file_is_one_line_with_its_name_and_the_cause(runlens, tmp_path, content, cause):
    path = tmp_path / "saved.txt"
    if content is not None:
        path.write_bytes(content)
    output = runlens("--from", path, code=2)
    (line,) = output.stderr.splitlines()
    assert str(path) in line
    assert cause in line
    assert output.stdout == ""


def test_an_odd_object_is_a_warning_and_hides_no_other(runlens, tmp_path):
    odd = tmp_path / "odd.json"
    odd.write_text(json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "odd"}, "spec": []}))
    inventory = runlens.json("inventory", "--from", CASE, "--from", odd)
    assert inventory["errors"] == [
        'Pod default/odd: "spec" is not an object',
        *runlens.json("inventory", "--from", CASE)["errors"],
    ]
    assert inventory["runs"] == runlens.json("inventory", "--from", CASE)["runs"]


def test_a_snapshot_gives_the_same_answers_without_commands(runlens, tmp_path):
    runlens("snapshot", tmp_path, "--from", RECORDING)
    assert runlens.json("inventory", "--from", tmp_path) == runlens.json("inventory", "--from", RECORDING)
    for private in ('"env"', '"command"', "last-applied-configuration"):
        assert private in (RECORDING / "cluster.json").read_text()
        assert private not in (tmp_path / "cluster.json").read_text()


def test_a_snapshot_of_one_run_explains_it_and_says_what_it_lacks(runlens, tmp_path):
    everything = runs_by_id(runlens, "--demo")
    for run_id, run in everything.items():
        runlens("snapshot", tmp_path, run_id, "--demo")
        saved = runlens.json("inventory", "--from", tmp_path)
        assert run in saved["runs"]
        assert len(saved["runs"]) < (len(everything) if run["lifecycle"] == "waiting" else 2)
        assert any(run_id in line for line in saved["errors"])


def test_a_snapshot_of_one_namespace_says_so(runlens, tmp_path):
    runlens("snapshot", tmp_path, "--demo", "-n", "vision-lab")
    saved = runlens.json("inventory", "--from", tmp_path)
    assert {run["namespace"] for run in saved["runs"]} == {"vision-lab"}
    assert "outside namespace vision-lab: left out of the snapshot" in saved["errors"][0]


def test_snapshot_refusals_leave_the_folder_alone(runlens, tmp_path):
    new = tmp_path / "new"
    assert "sam-distill" in runlens("snapshot", new, "sam-distil", "--demo", code=2).stderr
    assert "--remote" in runlens("snapshot", new, "--remote", "http://127.0.0.1:9", code=2).stderr
    assert not new.exists()

    (tmp_path / "cluster.json").write_text("mine")
    assert "is not a snapshot" in runlens("snapshot", tmp_path, "--demo", code=2).stderr
    assert (tmp_path / "cluster.json").read_text() == "mine"
