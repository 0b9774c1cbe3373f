"""`runlens logs -l` and the route's `selector`, on a recording and on the fakes of Loki and Cloud Logging."""

import csv
import io
import time

import pytest

from harness import serving
from harness.fake_google import FakeGoogle, gke_entry
from harness.fake_loki import Entry, FakeLoki
from harness.recordings import NAMESPACE, SECOND, all_pages, record, records, rfc3339, running_job

START = (int(time.time()) - 3600) * SECOND
SWEEP = {"sweep": "lr"}
# The name of one run is the start of the others'.
PODS = {"lr": "lr-bbbbb", "lr-1": "lr-1-bbbbb", "lr-2": "lr-2-bbbbb", "other": "other-bbbbb"}
LINES = [(START + (1 + number) * SECOND, list(PODS)[number % 4], f"line {number}") for number in range(40)]
WANT = [(f"{NAMESPACE}/job/{run}", text) for _, run, text in LINES if run != "other"]


def objects():
    jobs = [running_job(run, [pod], START, labels={} if run == "other" else SWEEP) for run, pod in PODS.items()]
    return [item for items in jobs for item in items]


@pytest.fixture
def files(tmp_path):
    logs = {pod: "".join(f"{rfc3339(at)} {text}\n" for at, of, text in LINES if of == run) for run, pod in PODS.items()}
    return ["--from", record(tmp_path, objects(), {pod: text.encode() for pod, text in logs.items()})]


@pytest.fixture
def fake_loki():
    return FakeLoki([Entry(at, text, {"namespace": NAMESPACE, "pod": PODS[run]}) for at, run, text in LINES])


@pytest.fixture
def loki(tmp_path, fake_loki):
    with serving(fake_loki.handler()) as url:
        yield ["--from", record(tmp_path, objects()), "--log-store", f"loki:{url}"]


@pytest.fixture
def google(tmp_path, runlens):
    fake = FakeGoogle(tmp_path)
    fake.entries += [gke_entry(at, NAMESPACE, PODS[run], text) for at, run, text in LINES]
    with serving(fake.handler()) as fake.url:
        runlens.env = {**fake.environment(), "OPEN_RL_LOG_STORE": "cloud-logging"}
        yield ["--from", record(tmp_path, objects()), "--cloud-logging-endpoint", fake.url]


def told(lines):
    return [(line["run_id"], line["message"]) for line in lines]


@pytest.mark.parametrize("store", ["files", "loki", "google"])
def test_the_matching_runs_are_merged_and_each_line_names_its_run(runlens, request, store):
    flags = request.getfixturevalue(store)
    output = runlens("logs", "-l", "sweep=lr", *flags, "-o", "json")
    assert (told(records(output)), output.stderr) == (WANT, "")
    server = runlens.serve(*flags)
    assert told(all_pages([server], lambda: 7, selector="sweep=lr")) == WANT[::-1]
    remote = runlens("logs", "-l", "sweep=lr", "--remote", server.url, "-o", "json", "--tail", "4", "--grep", "line 1")
    assert told(records(remote)) == [line for line in WANT if "line 1" in line[1]][-4:]
    cursor = server.json("logs", selector="sweep=lr", limit=1)["next_cursor"]
    assert server.get("logs", selector="sweep", cursor=cursor).status == 400


def test_a_store_is_asked_once_for_all_runs_and_their_deleted_pods(runlens, loki, fake_loki):
    fake_loki.entries.append(Entry(START + 99 * SECOND, "deleted", {"namespace": NAMESPACE, "pod": "lr-2-zzzzz"}))
    runlens("logs", "lr-1", *loki)
    for_one_run = len(fake_loki.queries)
    lines = records(runlens("logs", "-l", "sweep", *loki, "-o", "json"))
    assert told(lines) == [*WANT, (f"{NAMESPACE}/job/lr-2", "deleted")]
    assert len(fake_loki.queries) == 2 * for_one_run


def test_text_and_csv_name_the_run(runlens, files):
    assert runlens("logs", "-l", "sweep", *files, "--tail", "1").stdout == "lr-2 lr-2-bbbbb gpu-1 | line 38\n"
    rows = csv.DictReader(io.StringIO(runlens("logs", "-l", "sweep", *files, "-o", "csv").stdout))
    assert told(rows) == WANT


def test_past_the_limit_the_oldest_runs_are_left_out_by_name(runlens, tmp_path):
    pods = {run: [f"{run}-{number}" for number in range(200)] for run in ("old", "new", "newest")}
    jobs = [running_job(run, pods[run], START + i * SECOND, labels=SWEEP) for i, run in enumerate(pods)]
    logs = {pod: f"{rfc3339(START + 9 * SECOND)} {run}\n".encode() for run in pods for pod in pods[run]}
    folder = record(tmp_path, [item for items in jobs for item in items], logs)
    output = runlens("logs", "-l", "sweep", "--from", folder, "-o", "raw")
    assert set(output.stdout.split()) == {"new", "newest"}
    assert "left out team/job/old: at most 500 pods" in output.stderr


@pytest.mark.parametrize(
    ("args", "code", "says"),
    [
        (["-l", "sweep=none"], 0, 'no run matches the selector "sweep=none"'),
        (["-l", "sweep", "-n", "elsewhere"], 0, "no run matches"),
        (["-l", "sweep", "--grep", "no such text"], 0, "no line matches"),
        (["-l", "sweep in ("], 2, "selector"),
        (["-l", "sweep", "lr"], 2, "not both"),
        (["-l", "sweep", "--pod", "client"], 2, "for one run"),
        ([], 2, "name a run"),
    ],
)
def test_no_lines_come_with_a_reason(runlens, files, args, code, says):
    output = runlens("logs", *files, *args, code=code)
    assert (output.stdout, says in output.stderr) == ("", True), output.stderr
