"""Recordings at chosen times, and a server that takes each into a history. Times are hours after NOW."""

import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.builders import Json
from harness.paths import DATA
from harness.program import Runlens, Server
from harness.recordings import NAMESPACE, record
from harness.scenes import NOW, ago, condition, job, made, pod, template
from harness.stores import PostgresStore, SqliteStore
from harness.waiting import wait_until

HOUR = 3600


def at(hours: float) -> str:
    return ago(-hours * HOUR)


def unix(hours: float) -> int:
    return int(NOW + hours * HOUR)


def attempt(
    owner: Json, name: str, gpus: int, start: float, end: float | None, code: int = 0, on: str = "gpu-1"
) -> Json:
    """A pod of `owner` that runs from `start` to `end`, or still does."""
    state: Json = {"running": {"startedAt": at(start)}}
    if end is not None:
        times = {"startedAt": at(start), "finishedAt": at(end)}
        state = {"terminated": {"exitCode": code, "reason": "Error" if code else "Completed", **times}}
    names = {"namespace": owner["metadata"]["namespace"], "uid": f"{owner['metadata']['uid']}-{name}"}
    status = {"conditions": [condition("Ready", end is None, at=-start * HOUR)]}
    return pod(name, state, on, template(gpus), status, owner=owner, creationTimestamp=at(start), **names)


def ran(
    name: str, gpus: int, start: float, end: float | None, code: int = 0, on: str = "gpu-1", **metadata: Any
) -> list[Json]:
    """A Job and its one pod, <name>-0."""
    owner = job(name, spec={"template": template(gpus)}, creationTimestamp=at(start), **metadata)
    if end is not None:
        ending = ("Failed", True, "BackoffLimitExceeded") if code else ("Complete", True, "")
        owner["status"]["conditions"] = [condition(*ending, at=-end * HOUR)]
    return [owner, attempt(owner, f"{name}-0", gpus, start, end, code, on)]


def recording_at(folder: Path, hours: float, objects: Iterable[Json], logs: dict[str, bytes] | None = None) -> Path:
    """A new folder for `--from`."""
    clock = made("v1", "Namespace", NAMESPACE, {}, namespace=None, creationTimestamp=at(hours))
    return record(Path(tempfile.mkdtemp(dir=folder)), json.loads(json.dumps([*objects, clock])), logs)


def await_recorded(server: Server) -> None:
    """Waits until history has each run that exists as it now is, with the verdict on those that have failed."""

    def caught_up() -> bool:
        stored = [run for run in server.json("history", limit=0)["runs"] if run["deleted_at"] is None]
        live = {(run["run_id"], run["lifecycle"]) for run in server.json("runs", limit=0)["runs"]}
        assert {(run["run_id"], run["lifecycle"]) for run in stored} == live
        return all(run["why"] for run in stored if run["lifecycle"] == "failed")

    wait_until(caught_up, "history to catch up")


def recorded(server: Server, name: str, **wanted: object) -> Any:
    """Waits until the newest record of that name has those members. `...` stands for anything but null."""

    def found() -> Any:
        runs = server.json("history", name=name)["runs"]
        assert runs and all(runs[0][k] is not None if v is ... else runs[0][k] == v for k, v in wanted.items()), runs
        return runs[0]

    return wait_until(found, f"{name} in history")


def take_in(runlens: Runlens, location: str, recording: Path, *flags: str) -> None:
    server = runlens.serve("--from", recording, "--history", location, *flags)
    await_recorded(server)
    assert server.process.stop() == 0


def load_sample(store: SqliteStore | PostgresStore, version: int) -> None:
    store.load(
        (DATA / f"history-v{version}/{'sqlite' if isinstance(store, SqliteStore) else 'postgres'}.sql").read_text()
    )


def contents(store: SqliteStore | PostgresStore) -> dict[str, list[list[str]]]:
    """The rows of each table."""
    in_sqlite = "SELECT name FROM sqlite_master WHERE type = 'table'"
    in_postgres = "SELECT tablename FROM pg_tables WHERE tablename LIKE 'runlens%' AND tablename <> 'runlens_schema'"
    tables = store.sql(in_sqlite if isinstance(store, SqliteStore) else in_postgres)
    return {table: sorted(store.sql(f"SELECT * FROM {table}")) for (table,) in tables}


def turn_into_version_1(store: SqliteStore | PostgresStore) -> None:
    """Takes away all that says whose it is."""
    for table in ("marks", "tenants", "labels", "sightings", "deliveries", "sinks"):
        store.sql(f"DROP TABLE runlens_{table}")
    store.sql(
        "PRAGMA user_version = 1" if isinstance(store, SqliteStore) else "DELETE FROM runlens_schema WHERE version > 1"
    )
