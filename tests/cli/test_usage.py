"""GPU-hours against totals worked by hand. Times are hours."""

import csv
import io
import time

import pytest

from harness.past import HOUR, at, attempt, ran, recording_at, take_in, unix
from harness.recordings import NAMESPACE
from harness.scenes import condition, created, machine, queue, queued, with_metadata, with_status

NODES = [
    machine("gpu-1", labels={"nvidia.com/gpu.product": "H100"}),
    machine("gpu-2", labels={"nvidia.com/gpu.product": "A100"}),
]
FIGURES = ("gpu_hours", "failed_gpu_hours", "preempted_gpu_hours", "waiting_hours")


def since(hours, kind, status=True, reason=""):
    return condition(kind, status, reason, at=-hours * HOUR)


def story():
    """`tune` takes 4 GPUs: it waits from -5, runs from -4, is preempted at 0.5, and runs again from 2 to 3."""
    owner, workload = (created(5 * HOUR, subject) for subject in queued("tune", "research", 4))
    active = owner | {"spec": owner["spec"] | {"suspend": False}}
    place = {"clusterQueue": "research", "podSetAssignments": [{"name": "main", "count": 1}]}
    others = [
        *NODES,
        *queue("research", 8),
        *ran("done", 2, -10, -6, on="gpu-2", namespace="speech"),
        *ran("bad", 8, -3, -2.5, 1),
    ]

    def admitted(hours, *more):
        conditions = [since(hours, "QuotaReserved"), since(hours, "Admitted"), *more]
        return with_status(workload, admission=place, conditions=conditions)

    evicted = [since(0.5, "Evicted", True, "Preempted"), since(0.5, "Requeued"), since(0.5, "Admitted", False)]
    stopped = with_metadata(attempt(owner, "tune-a", 4, -4, 0.5, code=143), deletionTimestamp=at(0.5))
    yield 0, [*others, active, admitted(-4), attempt(owner, "tune-a", 4, -4, None)]
    yield 1, [*others, owner, with_status(workload, conditions=evicted), stopped]
    again = admitted(2, since(2, "Evicted", False), since(0.5, "Requeued"), since(3, "Finished"))
    yield 4, [*NODES, with_status(active, conditions=[since(3, "Complete")]), again, attempt(owner, "tune-b", 4, 2, 3)]


def sums(reply):
    return {
        row["key"]: tuple(row[figure] for figure in FIGURES) for row in [*reply["rows"], reply["total"] | {"key": "*"}]
    }


def test_totals_across_a_preemption_and_the_edges_of_a_window(runlens, store, tmp_path):
    for hours, objects in story():
        recording = recording_at(tmp_path, hours, objects)
        for _ in range(2):  # A restart sees it all again.
            take_in(runlens, store.location, recording)

    def usage(start, end, *flags):
        return runlens.json("usage", "--history", store.location, "--since", at(start), "--until", at(end), *flags)

    tune, bad, done = (4 * 4.5 + 4 * 1, 0, 4 * 4.5, 1 + 1.5), (8 * 0.5, 4, 0, 0), (2 * 4, 0, 0, 0)
    total = (34, 4, 18, 2.5)
    assert sums(usage(-24, 24)) == {"research": tune, None: (12, 4, 0, 0), "*": total}
    assert sums(usage(-24, 24, "--by", "namespace")) == {NAMESPACE: (26, 4, 18, 2.5), "speech": done, "*": total}
    assert sums(usage(-24, 24, "--by", "accelerator")) == {"H100": (26, 4, 18, 2.5), "A100": done, "*": total}
    by_run = {f"{NAMESPACE}/job/tune": tune, "speech/job/done": done, f"{NAMESPACE}/job/bad": bad, "*": total}
    assert list(sums(usage(-24, 24, "--by", "run")).items()) == list(by_run.items())
    assert sums(usage(-24, 24, "-n", "speech"))["*"] == done
    assert sums(usage(-24, 24, "--queue", "research"))["*"] == tune

    assert sums(usage(-7, -4.5))["*"] == (2 * 1, 0, 0, 0.5)
    assert sums(usage(-2.75, 1))["*"] == (8 * 0.25 + 4 * 3.25, 2, 13, 0.5)
    assert sums(usage(1, 2.5))["*"] == (4 * 0.5, 0, 0, 1)
    assert sums(usage(3, 24)) == {"*": (0, 0, 0, 0)}

    stepped = usage(-7, 2.5, "--step", "1h", "--limit", "1")
    series = stepped["total"]["series"]
    assert (len(stepped["rows"]), stepped["rows_left_out"]) == (1, 1)
    assert [point["at"] for point in series] == list(range(unix(-7) // HOUR * HOUR, unix(2.5), HOUR))
    assert sum(point["gpu_hours"] for point in series) == pytest.approx(2 + 4 + 18 + 2)

    (run,) = runlens.json("history", "tune", "--history", store.location)["runs"]
    assert [(moment["event"], (moment["at"] - unix(0)) / HOUR) for moment in run["timeline"]] == [
        ("created", -5),
        ("admitted", -4),
        ("started", -4),
        ("evicted", 0.5),
        ("admitted", 2),
        ("started", 2),
        ("ended", 3),
    ]


def test_pods_that_outlive_their_job_are_counted_once(runlens, store, tmp_path):
    family = [*ran("over", 2, -3, -2), *ran("going", 1, -3, None)]
    orphans = [with_metadata(subject, ownerReferences=[]) for subject in family if subject["kind"] == "Pod"]
    for hours, objects in ((0, family), (2, orphans)):
        take_in(runlens, store.location, recording_at(tmp_path, hours, objects))
    assert runlens.json("usage", "--history", store.location, "--until", at(9))["total"]["gpu_hours"] == 2 * 1 + 1 * 5


def test_the_csv_is_safe_in_a_spreadsheet(runlens, tmp_path):
    recording = recording_at(tmp_path, 0, ran("a", 2, -1, None, namespace='=HYPERLINK("x"),1'))
    rows = list(csv.reader(io.StringIO(runlens("usage", "--from", recording, "--by", "namespace", "-o", "csv").stdout)))
    assert rows == [
        ["namespace", *FIGURES, "measured_gpu_hours", "idle_gpu_hours", "since", "until"],
        ['\'=HYPERLINK("x"),1', "2.000000", *["0.000000"] * 5, whole(-7 * 24), whole(0)],
    ]


def whole(hours):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(unix(hours)))


def test_each_line_of_a_stepped_csv_has_the_ends_of_what_it_counts(runlens, tmp_path):
    recording = recording_at(tmp_path, 0, ran("a", 2, -9, None))
    window = ("--since", at(-3), "--until", at(-1), "--step", "1h")
    rows = list(csv.DictReader(io.StringIO(runlens("usage", "--from", recording, *window, "-o", "csv").stdout)))
    assert [row["since"] for row in rows] + [whole(-1)] == [whole(-3)] + [row["until"] for row in rows]
    assert rows[0]["from"] < rows[0]["since"] and len(rows) == 3


def test_the_automatic_step_suits_the_window(runlens, tmp_path):
    server = runlens.serve("--from", recording_at(tmp_path, 0, ran("a", 2, -9, None)))
    day = 24 * HOUR
    for since, step in {"1m": 1, "1h": 60, "1d": HOUR, "7d": 3 * HOUR, "31d": day, "365d": 7 * day}.items():
        reply = server.json("usage", since=since, step="auto")
        assert reply["step"] == step, since
        assert sum(point["gpu_hours"] for point in reply["total"]["series"]) == pytest.approx(
            reply["total"]["gpu_hours"], abs=1e-4
        )
    assert len(server.json("usage", since="1970-01-02", step="auto")["total"]["series"]) < 100


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--by", "user"], "use one of queue, namespace, run, accelerator"),
        (["--by", "label"], "label:KEY"),
        (["--by", "queue:a"], "label:KEY"),
        (["-l", "a in ("], "selector"),
        (["--step", "1s"], "more than 2000 steps"),
        (["--step", "often"], "step"),
        (["--since", "2199-01-01"], "is in the future"),
    ],
)
def test_bad_questions_are_refused(runlens, flags, complaint):
    assert complaint in runlens("usage", "--demo", *flags, code=2).stderr
