"""What a recording may do to a history, and what a history keeps of runs that have ended."""

import json

import pytest

from harness import DATA
from harness.past import HOUR, at, attempt, await_recorded, contents, load_sample, ran, recording_at, take_in
from harness.recordings import NAMESPACE, records
from harness.scenes import condition, job, machine, made, printed, with_metadata, with_status

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."


def ids(reply):
    return sorted(run["run_id"] for run in reply["runs"])


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("named_by", ["flag", "variable", "settings file"])
def test_no_recording_alters_the_history_of_a_cluster(runlens, store, tmp_path, version, named_by):
    load_sample(store, version)
    store.sql("UPDATE runlens_watches SET ended_at = ended_at + 60")  # As a server of a live cluster leaves them.
    before = contents(store)
    (tmp_path / "settings.yaml").write_text(json.dumps({"history": store.location}))
    flags = {"flag": ["--history", store.location], "settings file": ["--config", tmp_path / "settings.yaml"]}
    named = runlens.with_env(RUNLENS_HISTORY=store.location) if named_by == "variable" else runlens
    for source in (["--demo"], ["--from", recording_at(tmp_path, 9000, ran("train", 1, -2, -1))]):
        server = named.serve(*source, *flags.get(named_by, []), "--history-retention", "1s")
        await_recorded(server)
        assert ids(server.json("history")) == ids(server.json("runs"))
        assert server.json("summary")["errors"] == []
        assert server.process.stop() == 0
        assert ("no recording may alter" in server.process.stderr) == (named_by == "flag")
    assert contents(store) == before


def test_a_recording_does_not_take_the_place_that_a_variable_keeps_for_a_cluster(runlens, tmp_path):
    named = runlens.with_env(RUNLENS_HISTORY=tmp_path / "history.db")
    await_recorded(named.serve("--demo"))
    assert named.json("history", "--demo")["runs"]
    assert not list(tmp_path.iterdir())


def test_a_history_of_version_1_is_read_as_it_is_and_masked_anew(runlens, store):
    load_sample(store, 1)
    for table, column in (("logs", "log"), ("runs", "record")):
        store.sql(f"UPDATE runlens_{table} SET {column} = replace({column}, 'Tried to', 'password=hunter2hunter2 to')")
    before = contents(store)
    alone = runlens.with_env(RUNLENS_HISTORY=store.location)
    for command in (["history"], ["why", "bad"], ["logs", "bad"]):
        told = alone(*command, "-o", "json").stdout
        assert "password=***" in told and "hunter2" not in told, command
    assert contents(store) == before


def test_a_history_of_version_2_opens_whole(runlens, store):
    load_sample(store, 2)
    alone = runlens.with_env(RUNLENS_HISTORY=store.location)
    runs = {run["run_id"]: (run["cause"], len(run["pods"])) for run in alone.json("history")["runs"]}
    assert runs == {"shop/job/pricing": ("gpu_out_of_memory", 1), "shop/job/embed": (None, 1)}
    assert OOM in alone("why", "pricing").stdout
    assert [record["message"] for record in records(alone("logs", "pricing", "-o", "json"))] == [OOM]
    want = json.loads((DATA / "history-v2/usage.json").read_text())
    total = alone.json("usage", "--since", str(want["since"]), "--until", str(want["until"]))["total"]
    assert total == want["total"] | {"measured_gpu_hours": 0, "idle_gpu_hours": 0}


def test_a_history_of_version_3_opens_whole(runlens, store):
    load_sample(store, 3)
    want = json.loads((DATA / "history-v3/usage.json").read_text())
    window = ("--since", str(want["since"]), "--until", str(want["until"]))
    assert runlens.json("usage", "--history", store.location, *window)["total"] == want["total"]
    assert 0 < want["total"]["idle_gpu_hours"] < want["total"]["measured_gpu_hours"] <= want["total"]["gpu_hours"]


def drained(pod, hours):
    marked = condition("DisruptionTarget", True, "EvictionByEvictionAPI", at=-hours * HOUR)
    return with_status(pod, conditions=[*pod["status"]["conditions"], marked])


@pytest.mark.parametrize("was_seen_before", [True, False])
def test_a_drain_changes_nothing_of_what_has_ended(runlens, store, tmp_path, was_seen_before):
    good, bad = ran("good", 4, -3, -1), ran("bad", 2, -3, -2, code=1)
    logs = {"bad-0": printed(OOM, at=2 * HOUR)}

    def told(location):
        runs = runlens.json("history", "--history", location)["runs"]
        total = runlens.json("usage", "--history", location, "--since", at(-5), "--until", at(5))["total"]
        return total, [(run["cause"], run["summary"], run["timeline"], run["pod_counts"]) for run in runs]

    take_in(runlens, tmp_path / "calm.db", recording_at(tmp_path, 0, [machine("gpu-1"), *good, *bad], logs))
    want = told(tmp_path / "calm.db")
    assert (want[0]["gpu_hours"], want[0]["failed_gpu_hours"], want[0]["preempted_gpu_hours"]) == (10, 2, 0)
    marked = [drained(good[1], 1), drained(bad[1], 1)]
    stages = [[with_metadata(pod, deletionTimestamp=at(1)) for pod in marked], []]
    if was_seen_before:
        # By the clocks alone, this eviction came before the end.
        stages = [[good[1], bad[1]], [drained(good[1], -1), drained(bad[1], -2)], marked, *stages]
    for hours, pods in enumerate(stages, 1):
        take_in(
            runlens, store.location, recording_at(tmp_path, hours, [machine("gpu-1"), good[0], bad[0], *pods], logs)
        )
        assert told(store.location) == want, hours


def test_a_pod_that_a_drain_ends_is_still_preempted_whatever_its_exit(runlens, tmp_path):
    owner = job("train", creationTimestamp=at(-3))
    pods = [drained(attempt(owner, f"train-{code}", 1, -3, -1, code), -1) for code in (0, 143)]
    total = runlens.json("usage", "--from", recording_at(tmp_path, 0, [owner, *pods]))["total"]
    assert total["gpu_hours"] == total["preempted_gpu_hours"] == 4


def test_a_past_run_is_found_with_and_without_its_api_group(runlens, store, tmp_path):
    def volcano(name):
        owner = made("batch.volcano.sh/v1alpha1", "Job", name, {}, uid=f"volcano-{name}")
        return [attempt(owner, f"{name}-worker-0", 1, -2, None)]

    take_in(runlens, store.location, recording_at(tmp_path, 0, [*ran("train", 1, -2, -1), *volcano("train")]))
    take_in(runlens, store.location, recording_at(tmp_path, 1, volcano("tune")))
    take_in(runlens, store.location, recording_at(tmp_path, 2, []))
    alone = runlens.with_env(RUNLENS_HISTORY=store.location)
    for typed, uid in {
        f"{NAMESPACE}/job/train": f"{NAMESPACE}-Job-train",
        "job.batch/train": f"{NAMESPACE}-Job-train",
        f"{NAMESPACE}/job.batch.volcano.sh/train": "volcano-train",
        f"{NAMESPACE}/job.batch.volcano.sh/tune": "volcano-tune",
        f"{NAMESPACE}/job/tune": "volcano-tune",
    }.items():
        assert alone.json("why", typed)["uid"] == uid, typed
    assert "names 2 past runs" in alone("why", "train", code=2).stderr
    assert not alone("why", "job.batch/tune", code=4).stdout
    assert alone("history", "--search", "job/tune", "-o", "name").stdout == f"{NAMESPACE}/job.batch.volcano.sh/tune\n"
