"""The store itself: its versions, what is not one, and being killed."""

import random
import signal
import stat
from contextlib import suppress

import pytest

from harness import wait_until
from harness.past import at, await_recorded, contents, load_sample, ran, recording_at, take_in
from harness.stores import PASSWORD, SqliteStore


def test_a_history_of_version_1_opens_whole(runlens, store, tmp_path):
    load_sample(store, 1)
    take_in(runlens, store.location, recording_at(tmp_path, 5, []))
    alone = runlens.with_env(RUNLENS_HISTORY=store.location)
    runs = {run["name"]: run for run in alone.json("history")["runs"]}
    assert {name: (run["cause"], run["nodes"], len(run["timeline"])) for name, run in runs.items()} == {
        "tune": (None, ["gpu-1"], 8),
        "bad": ("gpu_out_of_memory", ["gpu-1"], 4),
        "done": (None, ["gpu-2"], 4),
    }
    assert alone("history", "--search", "un", "-o", "name").stdout == "team/job/tune\n"
    assert "CUDA out of memory" in alone("why", "bad").stdout
    assert "CUDA out of memory" in alone("logs", "bad-0").stdout
    total = alone.json("usage", "--until", at(5))["total"]
    assert (total["gpu_hours"], total["preempted_gpu_hours"], total["waiting_hours"]) == (34, 18, 2.5)


def test_a_newer_schema_is_refused_untouched(runlens, store, tmp_path):
    take_in(runlens, store.location, recording_at(tmp_path, 0, ran("train", 1, -2, -1)))
    store.set_version(999)
    before = (contents(store), [file.read_bytes() for file in tmp_path.glob("history.db")])
    for command in (["serve", "--demo", "--listen", "127.0.0.1:0"], ["history"], ["usage"]):
        refusal = runlens(*command, "--history", store.location, code=2).stderr
        assert "schema version 999" in refusal and PASSWORD not in refusal
    assert (contents(store), [file.read_bytes() for file in tmp_path.glob("history.db")]) == before


def test_kills_at_any_moment_leave_what_one_clean_run_does(runlens, store, tmp_path):
    jobs = [subject for i in range(700) for subject in ran(f"job-{i}", 1 + i % 4, -3, None if i % 2 else -1)]
    recording = recording_at(tmp_path, 0, jobs)
    chance = random.Random(9)

    def stored():
        with suppress(Exception):  # The tables can be yet to come.
            return int(store.sql("SELECT count(*) FROM runlens_runs")[0][0])
        return 0

    for enough in (0, 0, *sorted(chance.sample(range(1, 700), 3))):
        process = runlens.start("serve", "--listen", "127.0.0.1:0", "--from", recording, "--history", store.location)
        wait_until(lambda: stored() >= enough, "some runs", interval=0.01)  # noqa: B023
        process.stop(signal.SIGKILL)
    take_in(runlens, store.location, recording)
    usage = runlens.json("usage", "--history", store.location, "--until", at(0))
    assert usage["total"]["gpu_hours"] == 175 * ((1 + 3) * 2 + (2 + 4) * 3)
    clean = SqliteStore(tmp_path / "clean.db")
    take_in(runlens, clean.location, recording)
    assert contents(store) == contents(clean)


def test_a_file_that_is_deleted_is_made_and_filled_again(runlens, tmp_path):
    file = tmp_path / "state/history.db"
    server = runlens.serve("--demo", "--history", file)
    await_recorded(server)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    for part in list(file.parent.iterdir()):
        part.unlink()
    server.process.wait_for("runs are being recorded again")
    wait_until(lambda: len(server.json("history")["runs"]) == len(server.json("runs")["runs"]), "all runs again")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [(b"notes\n" * 100, "not a SQLite database"), ("CREATE TABLE accounts (id)", "database of another program")],
)
def test_another_file_is_refused_untouched(runlens, tmp_path, content, complaint):
    file = tmp_path / "file"
    file.write_bytes(content) if isinstance(content, bytes) else SqliteStore(file).sql(content)
    before = file.read_bytes()
    assert complaint in runlens("serve", "--demo", "--listen", "127.0.0.1:0", "--history", file, code=2).stderr
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("location", "code", "complaint"),
    [
        ("absent.db", 2, "no such file"),
        ("docs", 2, "it is a folder"),
        (f"mysql://me:{PASSWORD}@127.0.0.1/db", 2, "mysql:// is not known"),
        (f"postgres://me:a/{PASSWORD}@127.0.0.1:9/db", 2, "not a valid PostgreSQL URL"),
        (f"postgres://me:{PASSWORD}@127.0.0.1:9/db", 4, "Connection refused"),
    ],
)
def test_a_wrong_location_is_named_without_its_password(runlens, location, code, complaint):
    refusal = runlens("history", "--history", location, code=code).stderr
    assert complaint in refusal and PASSWORD not in refusal
