"""A page of history with a million stored runs, against the same page with 10,000."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from bench.context import Bench, expect, note
from bench.measure import in_pairs, seconds
from bench.report import Ratio
from harness.past import HOUR, at, ran, recording_at, take_in

RUNS = 10_000
COPIES = 100
HOURS = 20  # In which those runs are created, so that a million of them span 83 days.
PAIRS = 51

# Each copy is as much older again, and has ids and UIDs of its own.
MULTIPLY = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000;
CREATE TEMP TABLE copies AS WITH RECURSIVE n(k) AS (SELECT 1 UNION SELECT k + 1 FROM n WHERE k < {last})
  SELECT k, k * {span} AS age FROM n;
INSERT INTO runlens_runs SELECT id + k, over_at - age,
  json_set(record, '$.uid', k || (record ->> 'uid'), '$.created_at', (record ->> 'created_at') - age)
  FROM runlens_runs, copies ORDER BY 1;
INSERT INTO runlens_tags
  SELECT iif(tag LIKE 'midnight:%', 'midnight:' || (substr(tag, 10) - age), tag), at - age, run + k
  FROM runlens_tags, copies ORDER BY 1, 2, 3;
INSERT INTO runlens_labels SELECT run + k, labels FROM runlens_labels, copies ORDER BY 1;
"""


def run(bench: Bench) -> Iterator[Ratio]:
    folder = Path(bench.cleanup.enter_context(tempfile.TemporaryDirectory()))
    small, large = folder / "small.db", folder / "large.db"
    note(f"recording {RUNS:,} runs")
    take_in(bench.runlens, str(small), recording_at(folder, 1, (item for i in range(RUNS) for item in finished_job(i))))
    nothing = recording_at(folder, 2, [])
    take_in(bench.runlens, str(small), nothing)
    note(f"copying them {COPIES} times")
    shutil.copy(small, large)
    with closing(sqlite3.connect(large)) as database:
        database.executescript(MULTIPLY.format(last=COPIES - 1, span=HOURS * HOUR))
        expect("stored runs", database.execute("SELECT count(*) FROM runlens_runs").fetchone()[0], RUNS * COPIES)
    note(f"{large.stat().st_size / RUNS / COPIES:,.0f} bytes a run")

    few, many = (bench.runlens.serve("--from", nothing, "--history", file) for file in (small, large))
    pages: dict[str, tuple[dict[str, str], dict[str, str]]] = {
        "newest": ({}, {}),
        "halfway back": ({"until": at(-HOURS / 2)}, {"until": at(-HOURS * COPIES / 2)}),
        "last 3 hours": ({"since": at(-3)},) * 2,
        "one namespace": ({"namespace": "team-3"},) * 2,
        "one node": ({"node": "gpu-7"},) * 2,
        "one cause": ({"cause": "application_error"},) * 2,
        "part of an id": ({"search": "job-1"},) * 2,
        "one label": ({"selector": "sweep=s-7"},) * 2,
        "all but one label": ({"selector": "sweep!=s-7"},) * 2,
        "one submitter": ({"submitter": "user-3"},) * 2,
        "failed in one namespace": ({"namespace": "team-3", "lifecycle": "failed"},) * 2,
    }
    for name, (of_few, of_many) in pages.items():
        expect(
            f"rows, {name}",
            [len(few.json("history", None, **of_few)["runs"]), len(many.json("history", None, **of_many)["runs"])],
            [200, 200],
        )
        ours, theirs = in_pairs(
            PAIRS,
            partial(seconds, partial(many.get, "history", None, **of_many)),
            partial(seconds, partial(few.get, "history", None, **of_few)),
        )
        yield Ratio.of_pairs(f"page of {RUNS * COPIES:,} runs, {name}", ours, theirs, "s", f"of {RUNS:,}", 2)
    # It has to look at every id, so it has no target.
    ours, theirs = in_pairs(3, *(partial(seconds, partial(one.get, "history", search="none")) for one in (many, few)))
    yield Ratio.of_pairs("a search that finds nothing", ours, theirs, "s", f"of {RUNS:,}")


def finished_job(number: int) -> list[dict[str, object]]:
    start = -HOURS * (number + 1) / RUNS
    place = {"on": f"gpu-{number % 41}", "namespace": f"team-{number % 7}"}
    labels = {"sweep": f"s-{number % 43}", "runlens/submitter": f"user-{number % 11}"}
    return ran(f"job-{number}", 4, start, start + 0.5, int(number % 5 == 0), labels=labels, **place)
