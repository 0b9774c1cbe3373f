"""`runlens logs` and its route, on recordings."""

import csv
import gzip
import io
import json
import os
import pty
import subprocess

import pytest

from harness.paths import BINARY
from harness.recordings import SECOND, record, records, rfc3339, running_job, running_pod

START = 1_767_607_200 * SECOND


def stamped(*lines):
    return b"".join(
        rfc3339(START + number * SECOND).encode() + b" " + line + b"\n" for number, line in enumerate(lines)
    )


def one_pod(folder, text):
    return record(folder, running_job("train", ["train-x2b9k"], START), {"train-x2b9k": text})


@pytest.fixture(scope="module")
def demo(module_runlens):
    return module_runlens.serve("--demo")


def test_ranks_are_merged_in_time_order(runlens):
    lines = records(runlens("logs", "long-context-32k", "--demo", "-o", "json"))
    assert {line["rank"] for line in lines} == {0, 1, 2, 3}
    assert [line["timestamp"] for line in lines] == sorted(line["timestamp"] for line in lines)
    text = runlens("logs", "long-context-32k", "--demo", "--grep", "cuda OUT of memory").stdout
    assert text.startswith("long-context-32k-2-8t8j4 rank 2 gpu-3 | [rank2]: torch.OutOfMemoryError: CUDA out of")


def test_a_pod_can_be_chosen_in_three_ways(runlens):
    pod = "long-context-32k-2-8t8j4"
    by_name = runlens("logs", pod, "--demo").stdout
    assert {line.split()[0] for line in by_name.splitlines()} == {pod}
    assert runlens("logs", "long-context-32k", "--demo", "--rank", "2").stdout == by_name
    assert runlens("logs", "long-context-32k", "--demo", "--pod", pod).stdout == by_name


def test_init_sidecar_and_crashed_containers_are_included(runlens):
    lines = records(runlens("logs", "dino-linear-probe", "--demo", "-o", "json"))
    assert {line["container"] for line in lines} == {"unpack-dataset", "metrics-agent", "trainer"}
    assert "/metrics-agent " in runlens("logs", "dino-linear-probe", "--demo").stdout
    assert runlens("logs", "leaderboard", "--demo").stdout.count("KeyError") == 1
    assert runlens("logs", "leaderboard", "--demo", "-p", "-o", "raw").stdout.startswith("leaderboard 1.5.0 starting\n")


@pytest.mark.parametrize(
    ("flags", "want"),
    [
        (["--tail", "2"], "cd"),
        (["--tail", "0"], ""),
        (["--tail=-1"], "abcd"),
        (["--since", "1767607201", "--until", "2026-01-05T10:00:02Z"], "bc"),
        (["--since", "1s", "--until", "2026-01-05T11:00:03+01:00"], "cd"),
        (["--severity", "warning"], "b"),
        (["--severity", "warning+"], "bc"),
        (["--severity", "info,unknown", "--tail", "5", "-f"], "ad"),
    ],
)
def test_filters(runlens, tmp_path, flags, want):
    folder = one_pod(tmp_path, stamped(b"INFO a", b"level=warn b", b"E0105 10:00:02.000000 1 x.go:1] c", b"d"))
    assert "".join(line[-1] for line in runlens("logs", "train", "--from", folder, *flags).stdout.splitlines()) == want


def test_awkward_lines_are_shown_safely(runlens, tmp_path):
    bar = b"".join(b"\r%3d%%|###| [00:01, 3.00it/s]" % (step // 1000) for step in range(100_001))
    folder = one_pod(tmp_path, stamped(bar, b"\x1b[2J\x1b]0;x\x07bad \xff\x00", b"x" * 10_000_000, b"=1+1"))
    text = runlens("logs", "train", "--from", folder, "-o", "raw").stdout
    assert text.split("\n") == ["100%|###| [00:01, 3.00it/s]", "bad ��", "x" * 16384 + " [truncated]", "=1+1", ""]
    lines = records(runlens("logs", "train", "--from", folder, "-o", "json"))
    assert [line["message_truncated"] for line in lines] == [False, False, True, False]
    rows = list(csv.DictReader(io.StringIO(runlens("logs", "train", "--from", folder, "-o", "csv").stdout)))
    assert rows[-1]["message"] == "'=1+1"


def test_a_match_past_the_cut_of_a_long_line_is_shown(runlens, tmp_path):
    folder = one_pod(tmp_path, stamped(("é" * 20_000 + " Loss=0.5273 " + "é" * 99).encode()))
    (line,) = records(runlens("logs", "train", "--from", folder, "--grep", "loss=0.5273", "-o", "json"))
    assert line["match"] == "é" * 30 + " Loss=0.5273 " + "é" * 30
    assert "Loss=0.5273" in runlens("logs", "train", "--from", folder, "--grep", "0.5273").stdout


def test_a_snapshot_of_one_run_has_its_whole_log(runlens, tmp_path):
    runlens("snapshot", tmp_path / "one", "llama-8b-sft", "--demo")
    assert "other runs" in runlens("runs", "--from", tmp_path / "one").stderr
    assert runlens("logs", "llama-8b-sft", "--from", tmp_path / "one").stderr == ""


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.decode().encode("utf-16"),
        lambda text: b"\xef\xbb\xbf" + text.rstrip(),
        gzip.compress,
        lambda _: b"one\n\ntwo\n",
    ],
)
def test_logs_are_read_as_people_save_them(runlens, tmp_path, saved):
    folder = one_pod(tmp_path, saved(stamped(b"one", b"", b"two")))
    assert runlens("logs", "train", "--from", folder / "cluster.json", "-o", "raw").stdout == "one\n\ntwo\n"


def test_a_snapshot_keeps_logs_but_no_secrets(runlens, tmp_path):
    key = [b"-----BEGIN PRIVATE KEY-----", b"MIIEvQIBADANBgkqhkiG9w0BAQEFAASC", b"-----END PRIVATE KEY-----"]
    folder = one_pod(tmp_path / "in", stamped(b"token=\x1b[1mabcdefgh12345678", *key, b"max_tokens=4096"))
    for source in (folder, tmp_path / "out"):
        runlens("snapshot", tmp_path / "out", "--from", source)
        saved = runlens("logs", "train", "--from", tmp_path / "out", "-o", "raw").stdout
        assert saved == "token=***\n***\n***\n-----END PRIVATE KEY-----\nmax_tokens=4096\n"
    runlens("snapshot", tmp_path / "out", "--from", folder, "--no-logs")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["cluster.json", "snapshot.json"]


def test_a_terminal_gets_short_coloured_prefixes(runlens):
    terminal, end = pty.openpty()
    command = [BINARY, "logs", "long-context-32k", "--demo", "--rank", "2", "--tail", "1"]
    subprocess.run(command, stdout=end, env=runlens.environment(), check=True)
    assert os.read(terminal, 4096).decode().startswith("\x1b[36m2-8t8j4 rank 2 gpu-3 │\x1b[0m ")


def test_the_client_is_found_by_its_label(runlens, tmp_path):
    objects = running_job("grpo", ["grpo-x2b9k"], START, labels={"openrl.client_log_id": "c1"})
    objects += [running_pod(name, START, {"openrl_client": name[-2:]}) for name in ("of-c1", "of-c2")]
    folder = record(tmp_path, objects, {name: stamped(name.encode()) for name in ("grpo-x2b9k", "of-c1", "of-c2")})
    assert runlens("logs", "grpo", "--from", folder, "--pod", "client").stdout == "of-c1 client gpu-1 | of-c1\n"
    assert "openrl.client_log_id" in runlens("logs", "of-c2", "--from", folder, "--pod", "client", code=4).stderr


def test_a_missing_log_is_named_and_hides_no_other(runlens, tmp_path):
    objects = running_job("train", ["train-bbbbb", "train-ccccc"], START)
    output = runlens("logs", "train", "--from", record(tmp_path, objects, {"train-ccccc": stamped(b"here")}))
    assert output.stdout.endswith("| here\n")
    assert "train-bbbbb/main" in output.stderr
    assert "train-bbbbb/main" in runlens("logs", "train-bbbbb", "--from", tmp_path, code=4).stderr


@pytest.mark.parametrize(
    ("args", "code", "says"),
    [
        (["gsm8k-smoke"], 0, "has no pods yet"),
        (["sam-distill"], 0, "no container has started"),
        (["llama-8b-sft", "-p"], 0, "no container has restarted"),
        (["llama-8b-sft", "--grep", "no such text"], 0, "no line matches"),
        (["llama-8b-sft", "--pod", "grpo-client"], 0, 'has no pod "grpo-client"'),
        (["llama-8b-sft", "-c", "trainr"], 2, "its containers are trainer"),
        (["llama-8b-sft", "--rank", "9"], 2, "no pod of rank 9"),
        (["llama-8b-sft", "--since", "yesterday"], 2, "since must be"),
        (["llama-8b-sft", "--tail", "many"], 2, "tail must be"),
        (["llama-8b-sft", "--severity", "loud"], 2, 'unknown severity "loud"'),
        (["llama-8b-sft", "-f", "-p"], 2, "follow cannot be combined with previous"),
        (["llama-8b-sft", "--log-store", "splunk"], 2, 'no store "splunk"'),
        (["llama-8b-sft", "--log-store", "loki"], 2, "give Loki's base URL"),
        (["llama-8b-sft", "--log-store", "cloud-logging:projects/p/locations/l/buckets/b"], 2, "views/V"),
        (["llama-8b"], 2, "llama-8b-sft"),
    ],
)
def test_no_lines_come_with_a_reason(runlens, args, code, says):
    output = runlens("logs", "--demo", *args, code=code)
    assert (output.stdout, says in output.stderr) == ("", True), output.stderr


def test_the_route_pages_newest_first(demo, runlens):
    page = demo.json("logs", run_id="llama-8b-sft", limit=3)
    assert (page["run_id"], page["source"], page["available"]) == ("llm-research/job/llama-8b-sft", "files", True)
    assert page["records"][::-1] == records(runlens("logs", "llama-8b-sft", "--demo", "--tail", "3", "-o", "json"))
    assert demo.get("logs", run_id="long-context-32k", cursor=page["next_cursor"]).status == 400
    assert demo.get("logs", run_id="llama-8b-sft", q="loss", cursor=page["next_cursor"]).status == 400


@pytest.mark.parametrize(
    "query", [{"limit": 0}, {"limit": 1001}, {"since": "soon"}, {"until": "x"}, {"cursor": "AAAA"}, {"tail": 1}]
)
def test_the_route_refuses_a_bad_parameter_by_name(demo, query):
    reply = demo.get("logs", run_id="llama-8b-sft", **query)
    assert (reply.status, reply.json()["error"].split()[0]) == (400, *query)


def test_a_stream_is_one_record_a_line(demo, runlens):
    reply = demo.get("logs", run_id="llama-8b-sft", stream="true")
    assert reply.headers["Content-Type"].startswith("application/x-ndjson")
    assert reply.text == runlens("logs", "llama-8b-sft", "--demo", "-o", "json").stdout
    failure = json.loads(demo.get("logs", run_id="llama-8b-sft", pod="client", follow="true").text)
    assert failure["available"] is False


@pytest.mark.parametrize(
    "args",
    [["dino-linear-probe"], ["leaderboard", "-o", "json", "-f"], ["gsm8k-smoke"], ["leaderboard", "--pod", "client"]],
)
def test_remote_gives_the_same(demo, runlens, args):
    assert runlens("logs", *args, "--remote", demo.url, code=None) == runlens("logs", *args, "--demo", code=None)
