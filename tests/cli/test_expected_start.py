"""`expected_start`: when a queued run should start, from time limits or from the history of like runs."""

import json
from datetime import datetime

import pytest

from harness.mcp import stdio_agent
from harness.openapi import endpoints
from harness.past import take_in
from harness.scenes import NOW, elsewhere, kueue, machine, pod, printed, queue, stage, template
from harness.starts import HOUR, MINUTE, finished, holder, nightly_runs, waiter

FLAVOR = kueue("ResourceFlavor", "h100", {})
STRICT = {"queueingStrategy": "StrictFIFO"}


def scene(folder, *runs, nodes=None, **spec):
    objects = [FLAVOR, elsewhere(), *(nodes or [machine("gpu-1")]), *queue("q", 8, **spec)]
    return stage(folder, objects + [one for run in runs for one in run])


def start_of(runlens, folder, *flags):
    return runlens.json("why", "run", "--from", folder, *flags)["expected_start"]


def with_deadline_on_pods(run):
    run[-1]["spec"]["activeDeadlineSeconds"] = HOUR
    return run


BOUNDS = {
    "Kueue's limit": ([holder("a", 8, limit=HOUR)], {}, 40),
    "less its earlier admissions": ([holder("a", 8, limit=HOUR, ran_before=10 * MINUTE)], {}, 30),
    "a Job's deadline": ([holder("a", 8, deadline=HOUR)], {}, 40),
    "the nearer of both": ([holder("a", 8, limit=2 * HOUR, deadline=30 * MINUTE)], {}, 10),
    "both must end": ([holder("a", 4, limit=HOUR), holder("b", 4, limit=2 * HOUR)], {}, 100),
    "one has no limit": ([holder("a", 4, limit=HOUR), holder("b", 4)], {}, None),
    "no limits at all": ([holder("a", 8)], {}, None),
    "a Job makes a pod again after its deadline": ([with_deadline_on_pods(holder("a", 8))], {}, None),
    "a limit that is not enforced": ([holder("a", 8, limit=5 * MINUTE)], {}, None),
    "a limit of centuries": ([holder("a", 8, deadline=2**62)], {}, None),
    "a run ahead": ([holder("a", 8, limit=HOUR), waiter("b", 8, age=900, limit=HOUR)], {}, 100),
    "a run ahead with no limit": ([holder("a", 8, limit=HOUR), waiter("b", 8, age=900)], {}, None),
    "a small run behind cannot pass": ([holder("a", 8, limit=HOUR), waiter("b", 2, age=60)], {}, 40),
    "a small run passes if one ends early": (
        [holder("a", 4, limit=HOUR), holder("b", 4, limit=HOUR), waiter("c", 4, age=60, limit=HOUR)],
        {},
        100,
    ),
    "and may then never end": (
        [holder("a", 4, limit=HOUR), holder("b", 4, limit=HOUR), waiter("c", 4, age=60)],
        {},
        None,
    ),
    "but not in strict order": (
        [holder("a", 4, limit=HOUR), holder("b", 4, limit=HOUR), waiter("c", 4, age=60)],
        STRICT,
        40,
    ),
    "an admission check": (
        [holder("a", 8, limit=HOUR)],
        {"admissionChecksStrategy": {"admissionChecks": [{"name": "provisioning"}]}},
        None,
    ),
    "a stopped queue": ([holder("a", 8, limit=HOUR)], {"stopPolicy": "Hold"}, None),
}


@pytest.mark.parametrize(("others", "spec", "minutes"), BOUNDS.values(), ids=BOUNDS)
def test_limits_give_only_a_latest_and_only_where_it_holds(runlens, tmp_path, others, spec, minutes):
    start = start_of(runlens, scene(tmp_path, waiter("run", 8), *others, **spec))
    if minutes is None:
        assert start is None
    else:
        assert start | {"after": None} == {
            "earliest": None,
            "likely": None,
            "latest": NOW + minutes * MINUTE,
            "basis": "limits",
            "after": None,
        }


@pytest.mark.parametrize(
    "nodes",
    [[machine("gpu-1", 4), machine("gpu-2", 4)], [machine("gpu-1", 10), pod("outsider", spec=template(6))]],
    ids=["larger than any node", "a pod outside the queues has the GPUs"],
)
def test_quota_without_a_node_is_no_start(runlens, tmp_path, nodes):
    assert start_of(runlens, scene(tmp_path, waiter("run", 8), holder("a", 4, limit=HOUR), nodes=nodes)) is None


def assert_about_40_minutes(start):
    assert start["basis"] == "history"
    assert NOW + 25 * MINUTE < start["earliest"] < NOW + 39 * MINUTE < start["likely"]
    assert start["likely"] < NOW + 42 * MINUTE < start["latest"] < NOW + 55 * MINUTE


def test_finished_runs_that_are_still_there_give_a_range(runlens, tmp_path):
    folder = scene(tmp_path, waiter("run", 8), holder("nightly-99", 8), *nightly_runs())
    start = start_of(runlens, folder)
    assert_about_40_minutes(start)
    assert start["after"] == "team/job/nightly-99"
    assert start_of(runlens, folder) == start


def test_deleted_runs_give_the_same_range_from_the_history(runlens, tmp_path, store):
    take_in(runlens, store.location, scene(tmp_path / "before", *nightly_runs()))
    present = [waiter("run", 8), holder("nightly-99", 8)]
    folder = scene(tmp_path / "now", *present)
    assert start_of(runlens, folder) is None
    start = start_of(runlens, folder, "--history", store.location)
    assert_about_40_minutes(start)
    both = scene(tmp_path / "both", *present, *nightly_runs())
    assert start_of(runlens, both) == start
    assert start_of(runlens, both, "--history", store.location) == start


def test_a_limit_cuts_the_range(runlens, tmp_path):
    start = start_of(runlens, scene(tmp_path, waiter("run", 8), holder("nightly-99", 8, limit=1800), *nightly_runs()))
    assert start["earliest"] <= start["likely"] <= start["latest"] == NOW + 10 * MINUTE


UNSUPPORTED = {
    "too few like runs": [holder("nightly-99", 8), *nightly_runs()[:4]],
    "runs of one other program": [holder("pretrain", 8), *nightly_runs()],
    "it has outlasted them all": [holder("nightly-99", 8, age=3 * HOUR), *nightly_runs()],
    "one that must end has no like": [holder("nightly-99", 4), holder("pretrain", 4, age=60), *nightly_runs()],
    "a run ahead has no like": [holder("nightly-99", 8), waiter("pretrain", 8, age=900), *nightly_runs()],
}


@pytest.mark.parametrize("others", UNSUPPORTED.values(), ids=UNSUPPORTED)
def test_history_that_does_not_bear_on_it_gives_nothing(runlens, tmp_path, others):
    assert start_of(runlens, scene(tmp_path, waiter("run", 8), *others)) is None


def test_a_mix_of_programs_of_its_size_will_do(runlens, tmp_path):
    names = [f"{name}-{i}" for name in ("bert", "vit", "moe") for i in range(5)]
    past = [finished(name, 8, lasted=(53 + i) * MINUTE, days_ago=4 + i) for i, name in enumerate(reversed(names))]
    start = start_of(runlens, scene(tmp_path, waiter("run", 8), holder("pretrain", 8), *past))
    assert NOW + 15 * MINUTE < start["earliest"] < start["likely"] < start["latest"] < NOW + 55 * MINUTE


def test_every_front_end_gives_the_same_start(runlens, tmp_path):
    folder = scene(tmp_path, waiter("run", 8), waiter("next", 8, age=60), holder("nightly-99", 8), *nightly_runs())
    start = start_of(runlens, folder)
    assert_about_40_minutes(start)
    server = runlens.serve("--from", folder)
    rows = server.json("queues", name="q")["workloads"]
    assert [row["expected_start"] for row in rows] == [None, start, None]
    for route in endpoints(server.json("/openapi.json")):
        if route.path.endswith(("/why", "/run")):
            reply = server.get(route.path, run_id="run")
            route.check(reply)
            assert reply.json()["expected_start"] == start
            assert server.json(route.path, run_id="nightly-99")["expected_start"] is None
    assert all("expected_start" not in row for row in server.json("runs")["runs"])
    with stdio_agent(runlens, "--from", folder) as agent:
        told = agent.call("why", run_id="run")["expected_start"]
    assert datetime.fromisoformat(told["likely"]).timestamp() == start["likely"]


def test_fit_expects_each_manifest_after_the_last(runlens, tmp_path):
    folder = scene(tmp_path / "cluster", holder("pretrain", 8, limit=HOUR), queue("other", 8))
    jobs = [waiter(name, 8)[0] for name in ("first", "second")]
    jobs[0]["metadata"]["labels"]["kueue.x-k8s.io/max-exec-time-seconds"] = "1800"
    (tmp_path / "jobs.yaml").write_text("\n---\n".join(map(json.dumps, jobs)))
    asking = ("fit", "-f", tmp_path / "jobs.yaml", "--from", folder)
    results = runlens.json(*asking, code=6)["results"]
    assert [result["expected_start"]["latest"] for result in results] == [NOW + 40 * MINUTE, NOW + 70 * MINUTE]
    assert "within 40m, once pretrain ends" in runlens(*asking, code=6).stdout


def test_the_text_rounds_a_bound_up(runlens, tmp_path):
    folder = scene(tmp_path, waiter("run", 8), holder("pretrain", 8, limit=3 * HOUR))
    lines = runlens("why", "run", "--from", folder).stdout.splitlines()
    assert " ".join(lines[1].split()) == (
        "Expected start within 3h, once pretrain ends; based on time limits, unless a new run is admitted first"
    )
    assert len(lines) <= 15
    table = runlens("queues", "q", "--pending", "--from", folder).stdout
    assert "EXPECTED START" in table and "within 3h" in table


def test_the_text_gives_a_range_and_its_basis(runlens, tmp_path):
    past = [finished(f"nightly-{i}", 8, lasted=HOUR, days_ago=4 + i) for i in range(30)]
    folder = scene(tmp_path, waiter("run", 8), holder("nightly-99", 8), *past)
    told = "in about 40m (38m to 42m), once nightly-99 ends; from the history of similar runs"
    assert told in runlens("why", "run", "--from", folder).stdout


def training(folder, last_at=0, completions=1):
    """Its holder has 2,400 steps left, at one a second."""
    held = holder("a", 8)
    held[0]["spec"]["completions"] = completions
    log = b"".join(printed(f"step {600 - ago}/3000 loss 2.1", at=last_at + ago) for ago in range(200, -1, -10))
    objects = [FLAVOR, elsewhere(), machine("gpu-1"), *queue("q", 8), *held, *waiter("run", 8)]
    return stage(folder, objects, {"a-0": log})


def test_the_progress_of_the_holder_gives_a_range(runlens, tmp_path):
    folder = training(tmp_path)
    start = start_of(runlens, folder)
    assert (start["basis"], start["after"].rpartition("/")[2]) == ("progress", "a")
    assert NOW + 30 * MINUTE < start["earliest"] < NOW + 40 * MINUTE < start["latest"] < NOW + HOUR
    assert start["likely"] == pytest.approx(NOW + 40 * MINUTE, abs=MINUTE)
    assert "once a ends; from the progress" in runlens("why", "run", "--from", folder).stdout
    assert runlens.serve("--from", folder).json("run", run_id="run")["expected_start"] == start
    assert start in [row.get("expected_start") for row in runlens.json("queues", "q", "--from", folder)["workloads"]]


@pytest.mark.parametrize("how", [{"last_at": 15 * MINUTE}, {"completions": 5}], ids=["is hung", "has more pods to run"])
def test_there_is_no_start_from_a_holder_that(runlens, tmp_path, how):
    assert start_of(runlens, training(tmp_path, **how)) is None
