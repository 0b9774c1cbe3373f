"""Each folder of tests/data/gpus, against a real Prometheus."""

import json

import pytest

from harness import DATA, wait_until
from harness.gpu_series import gateway_to, prometheus_of, scripted

FOLDERS = sorted(path.parent for path in (DATA / "gpus").glob("*/truth.json"))
each_folder = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    scripts = [json.loads((folder / "series.json").read_text()) for folder in FOLDERS]
    with prometheus_of(
        tmp_path_factory.mktemp("series"), (s for script in scripts for s in scripted(script))
    ) as server:
        yield server


def case(name, prometheus):
    """Its answer, its run, and the flags that read it."""
    folder = DATA / "gpus" / name
    (want,) = json.loads((folder / "truth.json").read_text())["runs"]
    run_id = f"{want['namespace']}/{want['kind'].lower()}/{want['name']}"
    return want, run_id, ("--from", folder, "--gpu-metrics", f"prometheus:{prometheus.url}")


def check_use(reply, want):
    if want["utilization"] is None:
        assert reply["gpu_use"] is None
    else:
        assert want["utilization"][0] <= reply["gpu_use"]["utilization"] <= want["utilization"][1]


@each_folder
def test_why_and_top_give_the_answer(runlens, prometheus, folder):
    want, run_id, source = case(folder.name, prometheus)
    why = runlens.json("why", run_id, *source)
    assert (why["lifecycle"], why["cause"], why["errors"]) == (want["lifecycle"], want["cause"], []), why["summary"]
    assert (why["culprit"] or {}).get("name") in want.get("culprits_ok", [want.get("culprit")])
    assert want.get("node", "") in why["summary"]
    check_use(why, want)
    for arguments in (["-A"], [run_id]):
        (row,) = (row for row in runlens.json("top", *arguments, *source)["runs"] if row["run_id"] == run_id)
        assert (row["cause"], row["progress"]) == (want["cause"], why["progress"])
        check_use(row, want)


@each_folder
def test_a_snapshot_gives_the_same_answer_without_prometheus(runlens, prometheus, folder, tmp_path):
    _, run_id, source = case(folder.name, prometheus)
    runlens("snapshot", tmp_path / "saved", run_id, *source)
    live, saved = runlens.json("why", run_id, *source), runlens.json("why", run_id, "--from", tmp_path / "saved")
    assert saved | {"errors": []} == live  # It warns that it lacks the other runs.


def test_a_notebook_is_idle_since_its_last_work_which_is_before_the_first_query(runlens, prometheus):
    _, run_id, source = case("idle-notebook", prometheus)
    why = runlens.json("why", run_id, *source)
    last_work = 1794305127 + 4697
    assert abs(why["gpu_use"]["idle_since"] - last_work) <= 120
    assert why["gpu_use"]["memory_bytes"] == 2 * 68400 * 2**20
    assert "its 2 GPUs have done no work for 4h2" in why["summary"]
    assert runlens.json("why", run_id, *source, "--idle-after", "4h")["cause"] == "gpus_idle"
    assert runlens.json("why", run_id, *source, "--idle-after", "5h")["cause"] is None


@pytest.mark.parametrize(("name", "minutes"), [("previous-pod-was-idle", 8), ("starting-up", 18)])
def test_idleness_counts_only_from_the_pods_own_start(runlens, prometheus, name, minutes):
    _, run_id, source = case(name, prometheus)
    assert runlens.json("why", run_id, *source, "--idle-after", f"{minutes + 2}m")["cause"] is None
    assert runlens.json("why", run_id, *source, "--idle-after", f"{minutes - 3}m")["cause"] == "gpus_idle"


def test_top_of_a_run_marks_its_slow_device_and_only_its_own_xid(runlens, prometheus):
    def devices(name):
        _, run_id, source = case(name, prometheus)
        return runlens.json("top", run_id, *source)["runs"][0]["devices"]

    (slow,) = (device for device in devices("thermal-straggler") if device["throttled"])
    assert (slow["rank"], slow["node"], slow["temperature_celsius"]) == (1, "gpu-tm7w-2", 90)
    assert [(d["node"], d["xid"]) for d in devices("new-fatal-xid") if d["xid"]] == [("gpu-wf98-3", 74)]
    assert {device["xid"] for device in devices("inherited-xid")} == {None}


def test_the_table_shows_the_hour_and_the_problem(runlens, prometheus):
    _, run_id, source = case("only-repeats-an-error", prometheus)
    assert "████████▂▁▁▁" in runlens("top", "-A", *source).stdout
    _, run_id, source = case("thermal-straggler", prometheus)
    lines = runlens("top", run_id, *source).stdout.splitlines()
    assert "throttled by heat" in lines[0] and sum(line.endswith("throttled") for line in lines) == 1


def test_a_server_finds_the_cause_unasked(runlens, prometheus):
    _, run_id, source = case("thermal-straggler", prometheus)
    server = runlens.serve(*source)
    wait_until(lambda: [run["run_id"] for run in server.json("runs", cause="straggler")["runs"]] == [run_id])
    wait_until(lambda: 'cause="straggler"' in server.get("/metrics").text)
    assert server.json("run", run_id=run_id)["gpu_use"] == server.json("why", run_id=run_id)["gpu_use"] != None  # noqa: E711


def test_runs_asks_for_no_series(runlens, prometheus):
    with gateway_to(prometheus) as gateway:
        settings = {"RUNLENS_GPU_METRICS": f"prometheus:{gateway.url}"}
        runlens("runs", "-A", "--from", DATA / "gpus/idle-notebook", env=settings)
        assert gateway.queries == []
        runlens("top", "-A", "--from", DATA / "gpus/idle-notebook", env=settings)
        assert gateway.queries


def test_idle_gpu_hours_are_kept_once_however_often_they_are_seen(runlens, prometheus, store):
    _, _, source = case("idle-notebook", prometheus)
    for _ in range(2):
        server = runlens.serve(*source, "--history", store.location)
        wait_until(lambda at=server: at.json("usage")["total"]["idle_gpu_hours"] > 0, "the idle time")
        assert server.process.stop() == 0
    window = ("--history", store.location, "--until", "2026-11-10T16:00:00Z", "--by", "run")
    (row,) = runlens.json("usage", *window)["rows"]
    assert row["idle_gpu_hours"] == pytest.approx(2 * 262 / 60, abs=0.2)
    assert row["gpu_hours"] == pytest.approx(2 * (20417 - 611) / 3600, abs=0.1)
    assert row["measured_gpu_hours"] == pytest.approx(row["gpu_hours"], abs=0.3)
    assert "were idle" in runlens("usage", *window).stdout
