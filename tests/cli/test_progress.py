"""How far a run has got, and whether it is hung, from its logs."""

import json
import shutil

import pytest

from harness import DATA, wait_until
from harness.prometheus import values
from harness.scenes import NOW, job, pod, printed, ranks, running, stage

FOLDERS = sorted(path.parent for path in DATA.glob("progress/*/truth.json"))


def stepping(last_at, count=20, gap=20):
    """Its last line is step 10 * count of 9,000."""
    return b"".join(
        printed(f"step {10 * i}/9000 loss 2.1", at=last_at + gap * (count - i)) for i in range(1, count + 1)
    )


def training(folder, *logs):
    objects = ranks(job("run", len(logs)), [running(since=9000)] * len(logs))
    return stage(folder, objects, {f"run-{rank}": log for rank, log in enumerate(logs) if log is not None})


QUIET = printed("process group ready", at=8000)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_step_and_the_total_are_the_labelled_ones(runlens, folder):
    (truth,) = json.loads((folder / "truth.json").read_text())["runs"]
    why = runlens.json("why", truth["name"], "--from", folder)
    progress = why["progress"] or {}
    found = [progress.get("step"), progress.get("total")]
    for value, fair in zip(found, (truth["step"], truth["total"]), strict=True):
        assert value in (fair if isinstance(fair, list) else [fair]), why
    assert found in truth.get("pairs", [found])
    assert (why["lifecycle"], why["cause"]) == ("active", None)
    assert len(runlens("why", truth["name"], "--from", folder).stdout.splitlines()) == 1


def test_a_resumed_run_has_its_true_pace(runlens):
    progress = runlens.json("why", "fill-middle", "--from", DATA / "progress/trainer-resumed")["progress"]
    assert 8 < progress["steps_per_second"] < 10


def test_why_and_run_give_the_same_progress(runlens, tmp_path):
    folder = training(tmp_path, QUIET, QUIET, stepping(last_at=10))
    server = runlens.serve("--from", folder)
    expected = {"step": 200, "total": 9000, "unit": "steps", "steps_per_second": 0.5}
    expected |= {"last_step_at": NOW - 10, "expected_end": NOW - 10 + 17600}
    assert server.json("why", run_id="run")["progress"] == server.json("run", run_id="run")["progress"] == expected
    assert server.json("run", run_id="run", brief="true")["progress"] is None
    assert "at step 200 of 9,000, 2.0s/step, about 4h left." in runlens("why", "run", "--from", folder).stdout


def test_a_hang_says_where_it_stopped_and_for_how_long(runlens, tmp_path):
    why = runlens.json("why", "run", "--from", training(tmp_path, stepping(last_at=1440), QUIET))
    assert (why["lifecycle"], why["cause"], why["culprit"]) == ("active", "hung", None)
    assert why["summary"].endswith("is hung at step 200 of 9,000: it has printed nothing for 24m.")
    assert why["progress"]["expected_end"] is None


def test_the_one_rank_that_repeats_an_error_is_blamed(runlens, tmp_path):
    errors = b"".join(printed("ERROR read failed, token=hunter2hunter2; retrying", at=at) for at in range(1400, 0, -30))
    why = runlens.json("why", "run", "--from", training(tmp_path, stepping(last_at=1440), errors))
    assert (why["cause"], why["culprit"]["name"]) == ("hung", "run-1")
    assert "ERROR read failed" in str(why["evidence"])
    assert "hunter2" not in str(why)


@pytest.mark.parametrize(
    "other",
    [printed("sampled a reply", at=30), printed("saving the checkpoint", at=1439), None],
    ids=["still prints", "saves a first checkpoint", "cannot be read"],
)
def test_it_is_not_hung_while_a_rank_in_the_middle(runlens, tmp_path, other):
    why = runlens.json("why", "run", "--from", training(tmp_path, stepping(last_at=1440), other, QUIET))
    assert (why["cause"], why["progress"]["step"]) == (None, 200)
    assert ("could not tell whether it is making progress" in str(why["errors"])) == (other is None)


def test_a_log_without_timestamps_has_a_step_and_no_times(runlens, tmp_path):
    bar = "".join(f"\r 1%|# | {i}/900 [00:{i:02}<10:00, 1.00it/s]" for i in range(50))
    why = runlens.json("why", "run", "--from", training(tmp_path, f"{bar}\n".encode()))
    assert (why["cause"], why["progress"]["step"], why["progress"]["last_step_at"]) == (None, 49, None)


def test_a_bar_that_outgrew_the_tail_is_not_hung(runlens, tmp_path):
    frames = (
        f"\r 1%|{' ' * 40}| {i}/90000 [{i // 3600}:{i // 60 % 60:02}:{i % 60:02}<9:00:00, 1.00it/s]"
        for i in range(8900)
    )
    why = runlens.json("why", "run", "--from", training(tmp_path, printed("".join(frames), at=8900)))
    assert (why["cause"], why["progress"]["step"]) == (None, 8899)


def test_a_server_that_counts_its_batches_is_never_hung(runlens, tmp_path):
    spec = {"spec": {"containers": [{"name": "main"}], "restartPolicy": "Always"}}
    log = b"".join(printed(f"batch {i} done", at=5000 - i) for i in range(50))
    why = runlens.json("why", "api", "--from", stage(tmp_path, [pod("api", running(9000), spec=spec)], {"api": log}))
    assert (why["cause"], why["progress"]) == (None, None)


@pytest.mark.parametrize(("limit", "last_at", "cause"), [("2m", 150, "hung"), ("1h", 1440, None)])
def test_stall_after_sets_the_limit(runlens, tmp_path, limit, last_at, cause):
    folder = training(tmp_path, stepping(last_at))
    assert runlens.json("why", "run", "--from", folder, "--stall-after", limit)["cause"] == cause


@pytest.mark.parametrize("limit", ["soon", "0"])
def test_a_bad_stall_after_is_refused(runlens, limit):
    assert "--stall-after" in runlens("why", "run", "--demo", "--stall-after", limit, code=2).stderr


def test_a_server_finds_a_hang_unasked(runlens, tmp_path):
    server = runlens.serve("--from", training(tmp_path, stepping(last_at=1440)))
    (row,) = wait_until(lambda: server.json("runs", cause="hung")["runs"], "the hung row")
    assert (row["lifecycle"], row["summary"]) == ("active", "hung at step 200 of 9,000")
    assert server.json("summary")["causes"] == {"hung": 1}
    assert values(server.get("/metrics").text, "runlens_runs", lifecycle="active", cause="hung") == [1]


def test_an_agent_beside_the_trainer_does_not_hide_a_hang(runlens, tmp_path):
    folder = shutil.copytree(DATA / "research-cluster", tmp_path / "recording")
    (log,) = (path for path in folder.glob("logs/*/dino-*/*.log") if " step 50 " in path.read_text())
    log.write_text(log.read_text().partition(" step 50 ")[0].rpartition("\n")[0] + "\n")
    why = runlens.json("why", "dino-linear-probe", "--from", folder, "--stall-after", "1m")
    assert (why["cause"], why["progress"]["step"]) == ("hung", 40)
