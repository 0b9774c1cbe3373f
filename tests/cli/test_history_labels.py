"""Labels and submitters in history and usage. A test that takes `store` runs on SQLite and on a real PostgreSQL."""

import csv
import io

from harness.past import at, attempt, load_sample, ran, recording_at, take_in
from harness.scenes import INDEX, job, with_metadata

SELECTORS = [
    *("sweep=lr", "sweep==lr", "sweep!=lr", "sweep", "!sweep", "sweep in (lr,wd)", "sweep notin (lr,wd)", "sweep="),
    *("role=leader", "role!=leader", "role=leader,zone=a", "role=leader,zone=b", "!role", "role,!sweep"),
    *("team=a", "team=b", "team!=a", "seed>1", "seed<2,sweep=lr", "nothing=here"),
]


def labelled(name, own, *of_pods, gpus=1, submitter=None):
    """A Job that ran for an hour, with a pod for each of `of_pods`."""
    annotations = {"runlens/submitter": submitter} if submitter else {}
    owner, _ = ran(name, gpus, -2, -1, labels=own, annotations=annotations)
    pods = (attempt(owner, f"{name}-{i}", gpus, -2, -1) for i in range(len(of_pods)))
    return [owner, *(with_metadata(pod, labels=labels) for pod, labels in zip(pods, of_pods, strict=True))]


RUNS = [
    *labelled("lr-1", {"sweep": "lr", "seed": "1", "team": "a"}, {"team": "b"}, submitter="Ada@example.com"),
    *labelled("lr-2", {"sweep": "lr", "seed": "2"}, {"team": "b"}, gpus=2, submitter="ada.at.example.com"),
    *labelled("wd", {}, {"sweep": "wd"}, gpus=4, submitter="grace"),
    *labelled("gang", {"sweep": ""}, {"role": "leader", "zone": "a"}, {"role": "worker", "zone": "b"}, {}),
    *labelled("plain", {}, {}, gpus=8),
    job("podless", labels={"team": "a"}, spec={"suspend": True}),
]


def names(reply):
    return sorted(run["name"] for run in reply["runs"])


def hours(reply):
    return {row["key"]: row["gpu_hours"] for row in reply["rows"]}


def test_a_selector_picks_the_same_runs_as_it_did_before_their_pods_and_they_were_deleted(runlens, store, tmp_path):
    recording = recording_at(tmp_path, 0, RUNS)
    live = runlens.serve("--from", recording)
    want = {selector: names(live.json("runs", selector=selector)) for selector in SELECTORS}
    assert want["role=leader,zone=a"] == ["gang"] and want["role=leader,zone=b"] == [] and want["team=b"] == ["lr-2"]
    take_in(runlens, store.location, recording)
    take_in(runlens, store.location, recording_at(tmp_path, 1, [item for item in RUNS if item["kind"] == "Job"]))
    take_in(runlens, store.location, gone := recording_at(tmp_path, 2, []))
    server = runlens.serve("--from", gone, "--history", store.location)
    for selector, runs in want.items():
        reply = server.json("history", selector=selector)
        assert (names(reply), reply["errors"]) == (runs, []), selector
        used = server.json("usage", selector=selector, by="run")["rows"]
        assert sorted(row["key"].split("/")[-1] for row in used) == runs, selector

    assert hours(server.json("usage", by="label:sweep")) == {"lr": 3, "wd": 4, None: 11}
    assert hours(server.json("usage", by="submitter")) == {"ada.at.example.com": 3, "grace": 4, None: 11}
    assert hours(server.json("usage", by="label:seed", submitter="ada@example.com")) == {"1": 1, "2": 2}
    assert names(server.json("history", submitter=["ADA@example.com", "grace"], selector="!seed")) == ["wd"]
    table = runlens("history", "--history", store.location, "--submitter", "grace", "-o", "csv").stdout
    assert [(row["name"], row["submitter"]) for row in csv.DictReader(io.StringIO(table))] == [("wd", "grace")]
    assert runlens("usage", "--remote", server.url, "--by", "label:sweep").stdout.split()[:2] == ["SWEEP", "GPU-HOURS"]


def test_pages_of_a_selector_that_no_index_serves_have_each_run_once(runlens, store, tmp_path):
    jobs = [
        job(f"job-{i}", ends="Complete", labels={"rare": "x"} if i % 110 == 0 else {}, creationTimestamp=at(-i // 9))
        for i in range(450)
    ]
    take_in(runlens, store.location, recording := recording_at(tmp_path, 0, jobs))
    server = runlens.serve("--from", recording, "--history", store.location)
    pages = [server.json("history", selector="rare", limit=2)]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(server.json("history", selector="rare", limit=2, cursor=cursor))
    assert [names(page) for page in pages] == [["job-0", "job-110"], ["job-220", "job-330"], ["job-440"]]
    assert len(server.json("history", selector="!rare", limit=0)["runs"]) == 445


def test_a_label_that_is_changed_after_the_end_counts_and_goes_with_its_run(runlens, store, tmp_path):
    for hour, project in enumerate(["old", "new"]):
        take_in(runlens, store.location, recording_at(tmp_path, hour, labelled("a", {"project": project}, {})))
    alone = runlens.with_env(RUNLENS_HISTORY=store.location)
    assert [names(alone.json("history", "-l", f"project={project}")) for project in ("old", "new")] == [[], ["a"]]
    assert hours(alone.json("usage", "--by", "label:project", "--until", at(2))) == {"new": 1}
    take_in(runlens, store.location, recording_at(tmp_path, 2, []))
    take_in(runlens, store.location, recording_at(tmp_path, 99, []), "--history-retention", "1d")
    assert store.sql("SELECT * FROM runlens_labels") == store.sql("SELECT * FROM runlens_tags") == []


def test_labels_are_kept_within_their_bound_and_masked(runlens, tmp_path):
    token = "hf_abcdefghijklmnopqrstuvwxyz"
    own = {"a": token, "big": "x" * 500} | {f"k{i:03}": "v" for i in range(200)}
    pods = [{INDEX: str(i), "role": "worker" if i < 299 else "leader"} for i in range(300)]
    history = tmp_path / "history.db"
    take_in(runlens, str(history), recording_at(tmp_path, 0, labelled("wide", own, *pods)))
    for selector, is_kept in {"k062": True, "k063": False, "big": False, "role=leader": True, INDEX: False}.items():
        assert bool(runlens.json("history", "--history", history, "-l", selector)["runs"]) == is_kept, selector
    assert token.encode() not in history.read_bytes()


def test_runs_from_before_labels_were_kept_are_not_passed_off_as_having_none(runlens, store, tmp_path):
    def is_doubted(*question):
        return "labels and submitters are not known" in str(runlens.json(*question, "--history", store.location))

    load_sample(store, 1)
    for _ in ("as it is", "migrated"):
        assert runlens.json("history", "--history", store.location, "-l", "team!=a")["runs"] == []
        assert is_doubted("history", "-l", "team!=a") and not is_doubted("history")
        assert is_doubted("usage", "--by", "submitter", "--until", at(5)) and not is_doubted("usage", "--until", at(5))
        take_in(runlens, store.location, recording_at(tmp_path, 5, []))
    assert not is_doubted("history", "-l", "team!=a", "--since", at(6))


def test_a_history_of_version_4_opens_whole(runlens, store):
    load_sample(store, 4)
    alone = runlens.with_env(RUNLENS_HISTORY=store.location)
    assert [run["submitter"] for run in alone.json("history", "-l", "sweep=lr,seed=1")["runs"]] == ["Ada@example.com"]
    assert names(alone.json("history", "-l", "role=leader,zone=a")) == ["gang"]
    assert hours(alone.json("usage", "--by", "label:sweep", "--until", at(1))) == {"lr": 1, None: 3}
