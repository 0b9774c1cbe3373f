"""Real history stores: a SQLite file, and a database of a PostgreSQL server that the test starts."""

import itertools
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from harness.needs import unavailable
from harness.process import Process
from harness.waiting import wait_until

PASSWORD = "correct-horse"


@dataclass
class SqliteStore:
    path: Path

    @property
    def location(self) -> str:
        return str(self.path)

    def sql(self, statement: str) -> list[list[str]]:
        with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
            return [[str(column) for column in row] for row in database.execute(statement)]

    def load(self, script: str) -> None:
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript(script)

    def set_version(self, version: int) -> None:
        self.sql(f"PRAGMA user_version = {version}")


@dataclass
class Postgres:
    """It listens only on a socket in `folder`, which a program in a lab's network can reach too."""

    programs: Path
    folder: Path
    _server: Process | None = None
    _numbers: Iterator[int] = field(default_factory=itertools.count)

    def command(self, program: str, *args: str | Path) -> list[str | Path]:
        # PostgreSQL refuses to run as root.
        as_nobody = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] if os.geteuid() == 0 else []
        return [*as_nobody, self.programs / program, *args]

    def url(self, database: str) -> str:
        return f"postgres://runlens:{PASSWORD}@/{database}?host={self.folder}"

    def psql(self, database: str, script: str) -> list[list[str]]:
        command = [str(self.programs / "psql"), "-XAtq", "-F", "\t", "-v", "ON_ERROR_STOP=1", self.url(database)]
        done = subprocess.run(command, input=script, capture_output=True, text=True, env={"PATH": os.defpath})
        assert done.returncode == 0, done.stderr
        return [line.split("\t") for line in done.stdout.splitlines()]

    def start(self) -> None:
        options = ["-D", "data", "-k", str(self.folder), "-c", "listen_addresses=", "-c", "fsync=off"]
        self._server = Process(self.command("postgres", *options), {"PATH": os.defpath}, cwd=self.folder)
        wait_until(lambda: self.psql("postgres", "SELECT 1"), "PostgreSQL")

    def stop(self) -> None:
        if self._server:
            self._server.stop(signal.SIGINT)
            self._server.close()
        self._server = None

    def new_store(self) -> "PostgresStore":
        name = f"history_{next(self._numbers)}"
        self.psql("postgres", f"CREATE DATABASE {name}")
        return PostgresStore(self, name)


@dataclass
class PostgresStore:
    server: Postgres
    name: str

    @property
    def location(self) -> str:
        return self.server.url(self.name)

    def sql(self, statement: str) -> list[list[str]]:
        return self.server.psql(self.name, statement)

    def load(self, script: str) -> None:
        self.sql(script)

    def set_version(self, version: int) -> None:
        self.sql(f"INSERT INTO runlens_schema VALUES ({version})")


@contextmanager
def running_postgres() -> Iterator[Postgres]:
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        unavailable("needs postgresql; see scripts/packages/")
    with tempfile.TemporaryDirectory(prefix="runlens-pg-", dir="/tmp") as name:
        server = Postgres(Path(initdb).resolve().parent, Path(name))
        (server.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:
            shutil.chown(server.folder, "nobody")
        options = ["--no-sync", "-U", "runlens", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "data"]
        subprocess.run(
            server.command("initdb", *options), cwd=name, env={"PATH": os.defpath}, check=True, capture_output=True
        )
        server.start()
        try:
            yield server
        finally:
            server.stop()
