"""What history remembers. A test that takes `store` runs on SQLite and on a real PostgreSQL."""

import csv
import io

import pytest

from harness.past import HOUR, at, await_recorded, ran, recording_at, take_in, unix
from harness.recordings import NAMESPACE, records
from harness.scenes import job, machine, printed, queue, queued, with_metadata

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
NODES = [machine("gpu-1"), machine("gpu-2")]


@pytest.fixture
def past(runlens, store, tmp_path):
    """`past(hours, objects)` records the cluster as it is at that time, and gives a runlens that has only history."""

    def record(hours, objects, logs=None, flags=()):
        take_in(runlens, store.location, recording_at(tmp_path, hours, [*NODES, *objects], logs), *flags)
        return runlens.with_env(RUNLENS_HISTORY=store.location)

    return record


def names(reply):
    return [run["name"] for run in reply["runs"]]


def test_a_deleted_failure_keeps_its_cause_line_node_and_log(past):
    before = ["HF_TOKEN=hf_abcdefghijklmnopqrstuvwxyz", "\x1b[31mstep 1\x00\x1b[0m", "'); DROP TABLE runlens_runs; --"]
    key = ["-----BEGIN RSA PRIVATE KEY-----", "MIIEowIBAAKCAQEA", "-----END RSA PRIVATE KEY-----"]
    log = printed(*before, *key, OOM, *(f"cleaning up {i} " + "x" * 900 for i in range(400)), at=HOUR)
    past(0, ran("train", 4, -2, -1, code=1, on="gpu-2"), {"train-0": log})
    runlens = past(1, [])

    why = runlens.json("why", "train")
    assert (why["cause"], why["lifecycle"], why["final"]) == ("gpu_out_of_memory", "failed", True)
    assert (why["culprit"]["name"], why["deleted_at"]) == ("train-0", unix(1))
    assert any(OOM in evidence["text"] for evidence in why["evidence"])
    assert "gpu-2" in str(why["evidence"]) and " ago" not in why["summary"]

    (run,) = runlens.json("history")["runs"]
    assert (run["cause"], run["nodes"], run["why"]["summary"]) == (why["cause"], ["gpu-2"], why["summary"])
    assert [(moment["event"], moment["at"]) for moment in run["timeline"]] == [
        ("created", unix(-2)),
        ("started", unix(-2)),
        ("ended", unix(-1)),
        ("deleted", unix(1)),
    ]

    output = runlens("logs", "train", "-o", "json")
    lines = [record["message"] for record in records(output)]
    assert lines[0] == "HF_TOKEN=***" and lines[2] == before[2] and OOM in lines
    assert lines[-1].startswith("cleaning up 399") and len("".join(lines)) < 65_536
    assert key[1] not in output.stdout and "only the end of the log of train-0/main" in output.stderr


def test_a_run_is_found_in_each_way_that_a_live_one_is(past):
    objects = ran("train", 1, -2, -1)
    past(0, objects)
    runlens = past(1, [])
    ways = ["train", "job/train", f"{NAMESPACE}/train", f"{NAMESPACE}/job/train", "train-0", "pod/train-0"]
    for way in [*ways, objects[0]["metadata"]["uid"]]:
        assert runlens.json("why", way)["run_id"] == f"{NAMESPACE}/job/train", way
    for way in (["deploy/train"], ["train", "-n", "other"], ["trai"]):
        assert not runlens("why", *way, code=4).stdout
    assert "history keeps log lines only of a failure" in runlens("logs", "train", code=4).stderr


def test_runs_that_had_one_name_stay_distinct(past, runlens, store, tmp_path):
    past(0, ran("train", 1, -2, -1, code=1, uid="first"), {"train-0": printed(OOM, at=HOUR)})
    second = ran("train", 1, 1, 2, on="gpu-2", uid="second")
    past(3, second)
    beside_it = ("--from", recording_at(tmp_path, 3, second), "--history", store.location)
    assert runlens.json("why", "train", *beside_it)["uid"] == "second"
    assert runlens.json("why", "first", *beside_it)["cause"] == "gpu_out_of_memory"

    alone = past(4, [])
    assert [(run["uid"], run["nodes"]) for run in alone.json("history", "train")["runs"]] == [
        ("second", ["gpu-2"]),
        ("first", ["gpu-1"]),
    ]
    refusal = alone("why", "train", code=2).stderr
    assert "names 2 past runs" in refusal and "first (" in refusal and "second (" in refusal


def test_a_pod_that_claims_the_uid_of_another_namespace_gets_its_own_record(past):
    theirs = ran("train", 1, -2, -1, code=1)
    past(0, theirs, {"train-0": printed(OOM, at=HOUR)})
    claim = ran("train", 1, 0, None, on="gpu-2", namespace="other", uid=theirs[0]["metadata"]["uid"])[1]
    runs = past(1, [*theirs, with_metadata(claim, uid="its-own")]).json("history")["runs"]
    assert [(run["namespace"], run["nodes"], run["cause"]) for run in runs] == [
        ("other", ["gpu-2"], None),
        (NAMESPACE, ["gpu-1"], "gpu_out_of_memory"),
    ]


def test_a_failure_outlives_its_pods_while_the_job_stays(past, runlens, store, tmp_path):
    owner, worker = ran("train", 1, -2, -1, code=1)
    past(0, [owner, worker], {"train-0": printed(OOM, at=HOUR)})
    past(1, [owner])
    source = ("--from", recording_at(tmp_path, 1, [owner]), "--history", store.location)
    assert runlens.json("why", "train", *source)["cause"] == "gpu_out_of_memory"
    assert OOM in runlens("logs", "train", *source).stdout


def test_an_end_that_nobody_saw_is_unknown_and_not_counted(past):
    past(0, ran("train", 2, -1, None))
    runlens = past(5, [])
    output = runlens("history", "-o", "json", "--until", at(5))
    (run,) = output.json()["runs"]
    assert (run["lifecycle"], run["cause"], run["gpus"]["held"]) == ("ended", "unknown", 0)
    assert output.json()["gaps"] == [{"from": unix(0), "to": unix(5)}]
    assert "nothing was recording for 5h" in output.stderr
    assert " 60m " in runlens("history").stdout, "elapsed until the gap began"
    assert runlens.json("usage", "--until", at(9))["total"]["gpu_hours"] == 2


def test_filters_and_pages(runlens, store, tmp_path):
    objects = [
        *ran("ancient", 1, -100, -99),
        *ran("long", 1, -90, -3),
        *ran("endless", 1, -80, None, on="gpu-2"),
        *ran("broken", 1, -5, -4, code=1, on="gpu-2"),
        *ran("theirs", 1, -2, -1.5, namespace="speech"),
        *queue("research", 0),
        *queued("queued", "research", 1, age=HOUR),
    ]
    server = runlens.serve("--from", recording_at(tmp_path, 0, [*NODES, *objects]), "--history", store.location)
    await_recorded(server)
    for query, want in [
        ({}, "queued theirs broken endless long ancient"),
        ({"namespace": "speech"}, "theirs"),
        ({"namespace": "nowhere"}, ""),
        ({"queue": "research"}, "queued"),
        ({"node": "gpu-2"}, "broken endless"),
        ({"node": "gpu-2", "lifecycle": "failed,waiting"}, "broken"),
        ({"cause": "application_error"}, "broken"),
        ({"name": ["long", "ancient"]}, "long ancient"),
        ({"search": "EN"}, "broken endless ancient"),
        ({"search": "speech/job/th"}, "theirs"),
        ({"search": "en", "node": "gpu-2", "lifecycle": "failed"}, "broken"),
        ({"search": "n", "since": at(-3.5)}, "endless long"),
        *(({"search": sign}, "") for sign in ("%", "l_ng", "!", "\\", "text:", "'")),
        ({"since": at(-3.5)}, "queued theirs endless long"),
        ({"since": at(-95), "until": at(-85)}, "long"),
        ({"node": "x' OR '1'='1"}, ""),
    ]:
        assert " ".join(names(server.json("history", **query))) == want, query

    for route in ("history", "usage"):
        assert server.json(route, namespace="speech", queue="research")["errors"] == []
        assert server.json(route, namespace="speach", queue="reserch")["errors"] == [
            'no recorded run has the namespace "speach"; did you mean speech?',
            'no recorded run has the queue "reserch"',
        ]
    assert server.json("history", until=at(-200))["recorded_since"] == unix(0)
    output = runlens("history", "anci", "--remote", server.url)
    assert "a search takes a part" in output.stderr and f"deleted before {at(0)} are not recorded" in output.stdout

    paged, cursor = [], ""
    while cursor is not None:
        page = server.json("history", limit=4, cursor=cursor)
        paged, cursor = [*paged, names(page)], page["next_cursor"]
    assert paged == [["queued", "theirs", "broken", "endless"], ["long", "ancient"]]
    for query in ({"cursor": "abc"}, {"since": "yesterday"}, {"lifecycle": "done"}):
        assert server.get("history", **query).json()["code"] == "invalid", query


def test_only_runs_deleted_before_the_retention_are_removed(past, store):
    kept = ran("kept", 1, -2, -1)
    past(0, [*kept, *ran("old", 1, -2, -1, code=1), *ran("recent", 1, -2, -1)], {"old-0": printed(OOM)})
    past(1, [*kept, *ran("recent", 1, -2, -1)])
    past(30, kept)
    runlens = past(40, kept, flags=("--history-retention", "1d"))
    assert sorted(names(runlens.json("history"))) == ["kept", "recent"]
    assert store.sql("SELECT count(*) FROM runlens_logs") == [["0"]]
    assert runlens.json("usage", "--since", at(-3), "--until", at(30))["gaps"] == [{"from": unix(-3), "to": unix(30)}]


def test_the_table_and_the_csv_keep_text_as_text(past):
    hostile = job("=cmd|' /C calc'!A0\x1b[2J", ends="Complete", creationTimestamp=at(-1))
    runlens = past(0, [hostile, *ran("train", 4, -2, -0.5)])
    table = runlens("history").stdout
    assert "\x1b" not in table and table.endswith("2 runs.\n")
    assert table.splitlines()[2].split()[:8] == [NAMESPACE, "train", "ended", "09-21", "12:13", "90m", "4", "gpu-1"]
    rows = list(csv.DictReader(io.StringIO(runlens("history", "-o", "csv").stdout)))
    assert [row["name"][:5] for row in rows] == ["'=cmd", "train"]
    assert "older ones" in runlens("history", "--limit", "1").stdout


def test_a_recording_is_its_own_history(runlens):
    listed = runlens.json("history", "--demo")["runs"]
    assert {run["run_id"] for run in listed} == {run["run_id"] for run in runlens.json("runs", "--demo")["runs"]}
    (failed,) = (run for run in listed if run["name"] == "long-context-32k")
    assert failed["cause"] == failed["why"]["cause"] == "gpu_out_of_memory"
    assert not list(runlens.home.rglob("*.db"))


def test_without_a_history_the_answer_says_how_to_get_one(runlens):
    assert "`runlens serve` records one" in runlens("history", "--demo", "--history", "off", code=2).stderr
    reply = runlens.serve("--demo", "--history", "off").get("usage")
    assert (reply.status, reply.json()["code"]) == (404, "not_found")
