"""A real Redis on loopback, or on a lab's."""

import socket
import subprocess
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Self

from harness.lab import Lab
from harness.needs import need_program
from harness.paths import search_path
from harness.process import Process


class Redis:
    """Calling it runs one command. Its port and its keys last over `stop` and `start`."""

    def __init__(self, folder: Path, lab: Lab | None = None) -> None:
        self._folder = folder
        self._lab = lab
        self._process: Process | None = None
        # Bound but not listening, it keeps others off the port while Redis is down, and lets Redis bind it.
        with self._network():
            self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self.port: int = self._reservation.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}"

    def _network(self) -> AbstractContextManager[None]:
        return self._lab.network() if self._lab else nullcontext()

    def start(self) -> None:
        # The tests' own commands go through a socket file, which no lab hides.
        where = ["--bind", "127.0.0.1", "--port", str(self.port), "--unixsocket", "redis.sock", "--dir", "."]
        with self._network():
            self._process = Process([need_program("redis-server"), *where], {"PATH": search_path()}, cwd=self._folder)
        self._process.wait_for("(?i)ready to accept connections")

    def stop(self) -> None:
        if self._process:
            self._process.close()

    def __call__(self, *words: str, database: int = 0, password: str = "") -> str:
        command = [need_program("redis-cli"), "-e", "-s", "redis.sock", "-n", str(database), *words]
        env = {"REDISCLI_AUTH": password} if password else {}
        return subprocess.run(command, cwd=self._folder, env=env, capture_output=True, text=True, check=True).stdout

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._reservation.close()
