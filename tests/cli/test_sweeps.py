"""Many runs as one thing: `why -l`, `watch -l`, and the errors in a server's rows."""

import csv
import io
import json

import pytest

from harness import wait_until
from harness.mcp import stdio_agent
from harness.past import ran
from harness.scenes import admitted, crashing, machine, printed, queue, queued, stage, with_metadata

SWEEP = {"sweep": "lr"}
OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate {}."
SENTENCE = (
    "12 runs match sweep=lr: 4 failed with FloatingPointError; 2 out of GPU memory; 1 failed with KeyError; "
    "2 waiting for quota; 3 succeeded."
)


def raised(error):
    return printed("step 10 loss 2.5", "Traceback (most recent call last):", '  File "train.py", line 9', error)


def trials(folder, logs, more=()):
    """A finished Job of the sweep for each log. Those whose name starts with "ok" succeeded."""
    jobs = [ran(name, 1, -2, -1, code=0 if name.startswith("ok") else 1, labels=SWEEP) for name in logs]
    objects = [machine("gpu-1"), *(one for job in jobs for one in job), *more]
    return stage(folder, objects, {f"{name}-0": log for name, log in logs.items()})


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    logs = {f"nan-{i}": raised(f"FloatingPointError: loss is nan at step {i}07 (lr {i}e-3)") for i in range(4)}
    logs |= {"oom-0": raised(OOM.format("2.00 GiB")), "oom-1": raised(OOM.format("512.00 MiB"))}
    logs |= {"key-0": raised("KeyError: 'lr' with hf_abcdefghijklmnopqrstuvwxyz")}
    logs |= {f"ok-{i}": printed("done") for i in range(3)}
    waiting = [queued(f"late-{i}", "main", 4) for i in range(2)]
    for job, _ in waiting:
        job["metadata"]["labels"] |= SWEEP
    others = [*queue("main", 4), *admitted("holder", "main", 4), *ran("other", 1, -2, -1, code=1)]
    return trials(tmp_path_factory.mktemp("sweep"), logs, [*others, *(one for pair in waiting for one in pair)])


@pytest.fixture(scope="module")
def server(module_runlens, sweep):
    return module_runlens.serve("--from", sweep, "--history", "off")


def summaries(runlens, folder):
    return [group["summary"] for group in runlens.json("why", "-l", "sweep", "--from", folder)["groups"]]


def test_runs_are_grouped_by_cause_and_error(runlens, sweep):
    why = runlens.json("why", "-l", "sweep=lr", "--from", sweep)
    assert (why["summary"], why["total"]) == (SENTENCE, 12)
    assert [(group["lifecycle"], group["cause"], group["count"]) for group in why["groups"]] == [
        ("failed", "application_error", 4),
        ("failed", "gpu_out_of_memory", 2),
        ("failed", "application_error", 1),
        ("waiting", "waiting_for_quota", 2),
        ("ended", None, 3),
    ]
    assert [run_id.rpartition("/")[2] for run_id in why["groups"][0]["run_ids"]] == [f"nan-{i}" for i in range(4)]
    assert why["groups"][2]["error"] == "KeyError: 'lr' with ***"


def test_an_example_is_the_whole_answer_for_that_run(runlens, sweep):
    for group in runlens.json("why", "-l", "sweep=lr", "--from", sweep)["groups"]:
        alone = runlens.json("why", group["run_ids"][0], "--from", sweep)
        del alone["observed_at"]
        assert group["example"] == alone


def test_the_text_has_one_example_of_each_group(runlens, sweep):
    text = runlens("why", "-l", "sweep=lr", "--from", sweep).stdout
    assert text.startswith(SENTENCE + "\n")
    assert text.count("FloatingPointError: loss is nan") == 1 and "nan-3" in text
    assert f"runlens logs nan-0 -n {runlens.json('--from', sweep)['runs'][0]['namespace']} --from {sweep}" in text
    rows = list(csv.DictReader(io.StringIO(runlens("why", "-l", "sweep=lr", "--from", sweep, "-o", "csv").stdout)))
    assert len(rows) == 12 and rows[0]["pattern"] == "FloatingPointError: loss is # at step # (lr #)"


@pytest.mark.parametrize(
    ("logs", "expected"),
    [
        pytest.param(
            {"a": raised("ValueError: bad shape"), "b": raised("ValueError: empty dataset")},
            ["1 failed with ValueError", "1 failed with ValueError"],
            id="one exception with two messages",
        ),
        pytest.param(
            {name: raised(f"OSError: cannot write /ckpt/{name}/last.pt for {name}") for name in ("misty", "brave")},
            ["2 failed with OSError"],
            id="paths and the run's own name",
        ),
        pytest.param(
            {"a": raised("botocore.S3UploadError: denied"), "b": raised("botocore.S4UploadError: denied")},
            ["1 failed with S3UploadError", "1 failed with S4UploadError"],
            id="a digit in an exception's name",
        ),
        pytest.param(
            {"ok-a": printed("done"), "ok-b": raised("KeyError: 'lr'")},
            ["1 succeeded", "1 exited 0 after KeyError"],
            id="a crash that a script hid",
        ),
        pytest.param(
            {"a": printed("no such preset"), "b": printed("no such preset"), "c": b""},
            ['2 failed with "no such preset"', "1 exited with an error"],
            id="a last line, and no line",
        ),
    ],
)
def test_what_makes_runs_alike(runlens, tmp_path, logs, expected):
    assert summaries(runlens, trials(tmp_path, logs)) == expected


def test_logs_that_cannot_be_read_are_reported_once(runlens, tmp_path):
    jobs = [one for i in range(5) for one in ran(f"run-{i}", 1, -2, -1, code=1, labels=SWEEP)]
    why = runlens.json("why", "-l", "sweep", "--from", stage(tmp_path, [machine("gpu-1"), *jobs]))
    assert [group["count"] for group in why["groups"]] == [5]
    assert len([error for error in why["errors"] if "log" in error]) == 1


def test_a_selector_that_matches_nothing_is_no_success(runlens, sweep):
    assert runlens("why", "-l", "sweep=typo", "--from", sweep, code=2).stdout == "No run matches sweep=typo.\n"
    assert "no run matches sweep=typo" in runlens("watch", "-l", "sweep=typo", "--from", sweep, code=2).stderr


@pytest.mark.parametrize("command", ["why", "watch"])
@pytest.mark.parametrize("words", [(), ("nan-0", "-l", "sweep"), ("-l", "a in (")])
def test_bad_usage(runlens, sweep, command, words):
    assert not runlens(command, *words, "--from", sweep, code=2).stdout


def test_a_server_and_an_agent_give_the_same_groups(runlens, server, sweep):
    assert server.json("why", selector="sweep=lr")["summary"] == SENTENCE
    assert runlens("why", "-l", "sweep=lr", "--remote", server.url).stdout.startswith(SENTENCE)
    with stdio_agent(runlens, "--from", sweep) as agent:
        assert agent.call("why", selector="sweep=lr")["summary"] == SENTENCE


def rows_once_read(server, name):
    def rows():
        found = {row["name"]: row for row in server.json("runs")["runs"]}
        assert all(row["error"] for key, row in found.items() if key.startswith(name))
        return found

    return wait_until(rows, "the logs to be read")


def test_the_rows_of_a_server_tell_failures_apart(server):
    rows = rows_once_read(server, ("nan", "oom", "key"))
    assert rows["nan-2"]["error"] == "FloatingPointError: loss is nan at step 207 (lr 2e-3)"
    assert rows["nan-2"]["summary"] == "exited 1: " + rows["nan-2"]["error"]
    assert rows["key-0"]["summary"] == "exited 1: KeyError: 'lr' with ***"
    assert rows["oom-0"]["summary"] == "ran out of GPU memory"
    assert (rows["ok-0"]["error"], rows["other"]["error"]) == (None, None)


def test_the_row_of_a_crash_loop_has_its_restarts_and_its_error(runlens, tmp_path):
    folder = stage(tmp_path, [machine("gpu-1"), with_metadata(crashing("api"))], {"api": raised("KeyError: 'DB'")})
    row = rows_once_read(runlens.serve("--from", folder, "--history", "off"), "api")["api"]
    assert row["summary"].endswith("5 restarts: KeyError: 'DB'")


def test_watch_gives_one_verdict(runlens, sweep):
    lines = runlens("watch", "-l", "sweep=lr", "--from", sweep, code=1).stdout.splitlines()
    assert len(lines) == 13
    assert lines[-1] == "FAILED    " + SENTENCE.replace("waiting for quota", "unfinished (waiting for quota)")
    output = runlens("watch", "-l", "sweep=lr", "--from", sweep, "-o", "json", code=1).stdout
    *members, verdict = map(json.loads, output.splitlines())
    assert {event["type"] for event in members} == {"run_verdict"}
    assert (verdict["type"], verdict["run_id"], verdict["exit_code"]) == ("verdict", None, 1)


def test_watch_succeeds_only_if_all_do(runlens, tmp_path):
    logs = {"ok-a": b"", "ok-b": b""}
    done = runlens("watch", "-l", "sweep", "--from", trials(tmp_path / "done", logs))
    assert done.stdout.splitlines()[-1] == "SUCCEEDED  2 runs match sweep: 2 succeeded."
    going = trials(tmp_path / "going", logs, ran("slow", 1, -2, None, labels=SWEEP))
    last = runlens("watch", "-l", "sweep", "--from", going, code=6).stdout.splitlines()[-1]
    assert last == "TIMED OUT  3 runs match sweep: 1 unfinished; 2 succeeded."
