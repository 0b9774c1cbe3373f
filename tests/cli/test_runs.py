"""`runs` and `inventory` as commands: filters, formats, names, settings and bad usage."""

import csv
import json
import subprocess

import pytest

from harness.paths import BINARY
from harness.scenes import job, machine, pod, stage


def names(output):
    return sorted(line.rpartition("/")[2] for line in output.stdout.split())


def test_the_table_puts_trouble_first_and_ends_with_the_totals(runlens):
    heading, *rows, totals = runlens("--demo").stdout.splitlines()
    assert heading.split() == ["NAMESPACE", "NAME", "LIFECYCLE", "GPUS", "AGE", "REASON"]
    assert [row.split()[2] for row in rows] == ["failed"] * 7 + ["waiting"] * 12 + ["placed"] + ["active"] * 12 + [
        "ended"
    ] * 4
    assert rows[0].split(None, 5)[3:] == ["-", "3m29s", "new version exits 1, 4 restarts; 2 old pods serve"]
    assert totals == "36 runs: 7 failed, 12 waiting, 1 placed, 12 active, 4 ended. GPUs: 28 of 32 used, 4 free."


@pytest.mark.parametrize("columns", [40, 80, 120])
@pytest.mark.parametrize("output", ["table", "wide"])
def test_the_table_fits_the_terminal(runlens, columns, output):
    lines = runlens("inventory", "--demo", "-o", output, env={"COLUMNS": str(columns)}).stdout.splitlines()
    assert max(len(line) for line in lines if not line.startswith("36 runs")) <= columns


@pytest.mark.parametrize(
    ("flags", "want"),
    [
        (["--lifecycle", "placed,ended", "-n", "llm-research"], ["quantize-70b", "rope-ablation"]),
        (["--cause", "preempted", "--cause=queue_stopped"], ["lr-sweep-7", "regression-suite"]),
        (["--queue", "evals", "--lifecycle", "waiting"], ["gsm8k-smoke", "mmlu-full"]),
        (["--queue", "burst"], ["pretrain-3b-burst"]),
        (["--node", "gpu-3", "--kind", "deploy"], ["embedding-server", "leaderboard"]),
        (["-l", "openrl_client"], ["grpo-client"]),
        (["-l", "job-name in (dpo-13b, fetch-mmlu)"], ["fetch-mmlu"]),
        (["--search", "REWARD"], ["reward-model-a", "reward-model-b"]),
    ],
)
@pytest.mark.parametrize("command", ["runs", "inventory"])
def test_filters(runlens, command, flags, want):
    assert names(runlens("--demo", "-o=name", command, *flags)) == want
    assert names(runlens(*flags, "--demo", "-w", "-oname")) == want


def test_every_format_says_the_same(runlens, tmp_path):
    runs = runlens.json("--demo")["runs"]
    assert runlens("--demo", "-o", "name").stdout.split() == [run["run_id"] for run in runs]
    rows = csv.DictReader(runlens("--demo", "-o", "csv").stdout.splitlines())
    assert [(row["run_id"], row["summary"]) for row in rows] == [(run["run_id"], run["summary"]) for run in runs]
    assert runlens("--demo", "-o", "yaml").stdout.count("\n- run_id: ") == len(runs)
    assert [json.loads(line) for line in runlens("--demo", "-w", "-o", "json").stdout.splitlines()] == sorted(
        runs, key=lambda run: run["run_id"]
    )
    assert runlens.json("--demo", "-n", "empty")["runs"] == []


def test_a_server_gives_the_same_answers(runlens):
    server = runlens.serve("--demo")
    # A server adds to a failed run's row what it has read in the log.
    unfailed = ["inventory", "-n", "eval-infra", "--lifecycle", "waiting,active,ended"]
    for question in (["--lifecycle", "waiting", "-o", "wide"], unfailed, ["why", "dpo-13b"]):
        assert runlens(*question, "--remote", server.url).stdout == runlens(*question, "--demo").stdout
    assert "did you mean" in runlens("why", "dpo-13", "--remote", server.url, code=2).stderr
    server.process.close()
    assert "cannot reach" in runlens("--remote", server.url, code=4).stderr


def test_names_stay_text_in_a_terminal_and_a_spreadsheet(runlens, tmp_path):
    folder = stage(tmp_path, [pod("=cmd|x\x1b[2J\n")])
    assert "\x1b" not in runlens("--from", folder).stdout
    (row,) = csv.DictReader(runlens("--from", folder, "-o", "csv").stdout.splitlines())
    assert row["name"].startswith("'=")


@pytest.mark.parametrize(
    "asked",
    [
        "dpo-13b",
        "job/dpo-13b",
        "Jobs.batch/dpo-13b",
        "llm-research/dpo-13b",
        "llm-research/job/dpo-13b",
        "job-dpo-13b-6bea1",
    ],
)
def test_a_run_answers_to_each_of_its_names(runlens, asked):
    assert runlens("why", asked, "--demo", "-o", "name").stdout == "llm-research/job/dpo-13b\n"


def test_a_run_answers_to_its_uid_and_its_pods(runlens):
    (run,) = runlens.json("inventory", "--demo", "--search", "grpo-rollouts")["runs"]
    for asked in (run["uid"], run["pods"][0]["name"], "pod/" + run["pods"][1]["name"]):
        assert runlens.json("why", asked, "--demo")["run_id"] == "llm-research/podgroup/grpo-rollouts"


def test_several_matches_are_listed(runlens, tmp_path):
    folder = stage(tmp_path, [job("train"), pod("train"), pod("train", namespace="other")])
    assert (
        "other/pod/train, team/job/train and team/pod/train" in runlens("why", "train", "--from", folder, code=2).stderr
    )
    assert "job/train" in runlens("--from", folder).stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "there is no kubeconfig"),
        (["--no-kubernetes"], "turned off"),
        (["wyh", "x"], "did you mean why?"),
        (["--demo", "--lifecyle", "failed"], "did you mean --lifecycle?"),
        (["--demo", "--lifecycle", "running"], "use one of failed, waiting"),
        (["--demo", "--cause", "crashloop"], "did you mean crash_loop?"),
        (["--demo", "-l", "a b"], "is not a label selector"),
        (["--demo", "-o", "xml"], 'no format "xml"'),
        (["--demo", "--from", "x"], "exclude each other"),
        (["why", "--demo"], "needs a RUN"),
        (["why", "a", "b", "--demo"], '"b"'),
        (["why", "leaderbord", "--demo"], "did you mean eval-infra/deployment/leaderboard?"),
        (["--remote", "localhost:7878"], "needs a URL"),
    ],
)
def test_bad_usage_gets_one_line_and_exit_2(runlens, words, message):
    output = runlens(*words, code=2)
    assert (output.stdout, output.stderr.count("\n")) == ("", 1)
    assert message in output.stderr


def test_a_flag_beats_a_variable_which_beats_the_file(runlens):
    settings = runlens.home / ".config/runlens/config.yaml"
    settings.parent.mkdir(parents=True)
    settings.write_text("version: 1\ndemo: true\nnamespace: eval-infra\noutput: name\n")
    variable = {"RUNLENS_NAMESPACE": "vision-lab"}
    assert runlens().stdout.startswith("eval-infra/")
    assert runlens(env=variable).stdout.startswith("vision-lab/")
    assert runlens("-n", "llm-research", env=variable).stdout.startswith("llm-research/")
    assert len(runlens("-A", env=variable).stdout.split()) == 36
    assert "no such file" in runlens("--from", "absent", code=2).stderr


def test_a_settings_file_of_version_1_opens(runlens):
    assert names(runlens("--config", "tests/data/settings-v1.yaml", "--kind", "podgroup")) == ["grpo-rollouts"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 2", "its version is 2"),
        ("namespce: a", "did you mean namespace?"),
        ("demo: maybe", "true or false"),
        ("- a", "map of settings"),
        ("a: [", "line"),
    ],
)
def test_a_bad_settings_file_is_named(runlens, tmp_path, text, message):
    (tmp_path / "settings.yaml").write_text(text)
    error = runlens("--config", tmp_path / "settings.yaml", code=2).stderr
    assert "settings.yaml" in error
    assert message in error


@pytest.mark.parametrize(
    ("objects", "words", "code", "message"),
    [
        ([machine("gpu-1")], ["runs"], 0, "the input holds no pods"),
        ([pod("a")], ["nodes"], 4, "the input holds no nodes"),
        ([pod("a")], ["check", "--ready"], 4, "the input holds no nodes"),
        ([pod("a")], ["runs", "--queue", "llm"], 0, "ClusterQueues were not read"),
        ([pod("a"), machine("gpu-1")], ["runs", "--node", "gpu1"], 0, "did you mean gpu-1?"),
        ([pod("a")], ["runs", "--node", "gpu1"], 0, "did you mean gpu-1?"),
        ([pod("a")], ["runs", "--kind", "pdo"], 0, "did you mean Pod?"),
        ([pod("a")], ["runs", "-n", "taem"], 0, "did you mean team?"),
    ],
)
def test_an_empty_answer_says_what_the_input_lacks(runlens, tmp_path, objects, words, code, message):
    assert message in runlens(*words, "--from", stage(tmp_path, objects), code=code).stderr


def test_a_server_of_one_namespace_does_not_pass_for_all(runlens):
    server = runlens.serve("--demo", "-n", "eval-infra")
    assert "reads only namespace eval-infra" in runlens("-A", "--remote", server.url).stderr
    assert "--as does not work" in runlens("--as", "guest", "--remote", server.url, code=2).stderr


def test_output_that_cannot_be_written_is_an_error(runlens):
    with open("/dev/full", "w") as full:
        done = subprocess.run([BINARY, "--demo"], env=runlens.environment(), stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (2, b"runlens: write the output: no space left on device\n")
