"""From version 1 of a history, as its release wrote it, to today's."""

import gzip
import json
import signal
import sqlite3
import time
from contextlib import closing

from harness import DATA, wait_until
from harness.past import HOUR, at, contents, load_sample, recording_at, take_in, unix
from harness.stores import SqliteStore

LAST_RUN = "(SELECT max(id) FROM runlens_runs)"
# These hold the migration at its last record, after it has made the tables and rewritten the others.
SQLITE_STALL = f"""CREATE TRIGGER stall BEFORE UPDATE ON runlens_runs WHEN old.id = {LAST_RUN} BEGIN
  SELECT (WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM endless)
  SELECT count(*) FROM endless); END"""
POSTGRES_STALL = f"""CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS
  $$ BEGIN IF old.id = {LAST_RUN} THEN PERFORM pg_sleep(300); END IF; RETURN new; END $$;
  CREATE TRIGGER stall BEFORE UPDATE ON runlens_runs FOR EACH ROW EXECUTE FUNCTION stall()"""
SLEEPERS = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"


def is_stalled(store):
    if not isinstance(store, SqliteStore):
        return store.sql(f"SELECT pid {SLEEPERS}")
    with closing(sqlite3.connect(store.path, timeout=1)) as database:
        try:
            database.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    time.sleep(0.1)
    return False


def test_a_migration_that_is_killed_changes_nothing_and_the_next_keeps_everything(runlens, store, tmp_path):
    def told():
        alone = runlens.with_env(RUNLENS_HISTORY=store.location)
        runs = alone.json("history")["runs"]
        kept = ("uid", "name", "kind", "cause", "summary", "created_at", "completed_at", "nodes", "pod_counts")
        verdict = alone.json("why", "bad")
        total = alone.json("usage", "--until", at(5))["total"]
        return [[run[key] for key in kept] for run in runs], verdict["evidence"][:2], alone("logs", "bad").stdout, total

    load_sample(store, 1)
    is_sqlite, recording = isinstance(store, SqliteStore), recording_at(tmp_path, 5, [])
    rows, answers = contents(store), told()
    store.load(SQLITE_STALL if is_sqlite else POSTGRES_STALL)
    server = runlens.start("serve", "--from", recording, "--history", store.location, "--listen", "127.0.0.1:0")
    wait_until(lambda: is_stalled(store), "the migration to reach its last record")
    server.stop(signal.SIGKILL)
    if not is_sqlite:
        store.sql(f"SELECT pg_terminate_backend(pid) {SLEEPERS}")
    assert (contents(store), told()) == (rows, answers)

    store.sql("DROP TRIGGER stall" + ("" if is_sqlite else " ON runlens_runs"))
    take_in(runlens, store.location, recording)
    heads = [json.loads(record)["head"] for (record,) in store.sql("SELECT record FROM runlens_runs")]
    assert [("row" in head, head["title"] in ("tune", "bad", "done")) for head in heads] == [(False, True)] * 3
    assert told() == answers


def test_version_3_becomes_version_4_and_keeps_its_rows(runlens, store, tmp_path):
    load_sample(store, 3)
    want = json.loads((DATA / "history-v3/usage.json").read_text())
    usage = ("usage", "--history", store.location, "--since", str(want["since"]), "--until", str(want["until"]))
    take_in(runlens, store.location, recording_at(tmp_path, (want["until"] - unix(0)) / HOUR + 1, []))
    is_sqlite = isinstance(store, SqliteStore)
    assert store.sql("PRAGMA user_version" if is_sqlite else "SELECT max(version) FROM runlens_schema") == [["4"]]
    assert runlens.json(*usage)["total"] == want["total"]


def within(old, new):
    """`new`, without the fields that `old` lacks."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: within(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [within(*pair) for pair in zip(old, new, strict=True)]
    return new


def test_deleted_runs_of_many_causes_read_as_their_release_told_them(runlens, tmp_path):
    store = SqliteStore(tmp_path / "history.db")
    store.load(gzip.decompress((DATA / "history-v1/demo.sql.gz").read_bytes()).decode())
    want = json.loads(gzip.decompress((DATA / "history-v1/demo-runs.json.gz").read_bytes()))
    assert within(want, runlens.json("history", "--history", store.location)["runs"]) == want
    take_in(runlens, store.location, DATA / "history-v1/later.json")
    assert store.sql("PRAGMA user_version") == [["4"]]
    assert within(want, runlens.json("history", "--history", store.location)["runs"]) == want
