"""Runs the runlens binary as a user would, but with none of the user's own settings."""

import glob
import http.client
import json
import os
import re
import ssl
import subprocess
import urllib.parse
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from harness.lab import Lab
from harness.paths import BINARY, PACKAGED, ROOT, search_path
from harness.process import Process
from harness.waiting import wait_until
from harness.web import Reply, open_request, request

Environment = Mapping[str, str | Path | None]  # None removes a variable.
SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|WARNING: ThreadSanitizer|: runtime error: ")


def clean_environment(home: Path) -> dict[str, str]:
    sanitizers = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
    # Nothing listens on the discard port, so a search for Google credentials ends on this machine.
    fixed = {"GCE_METADATA_HOST": "127.0.0.1:9", "LANG": "C.UTF-8", "TZ": "UTC"}
    return {"PATH": search_path(), "HOME": str(home), **fixed, **sanitizers}


@dataclass
class Output:
    returncode: int
    stdout: str
    stderr: str

    def json(self) -> Any:
        return json.loads(self.stdout)


@dataclass
class Server:
    """A running `runlens serve`. A route that does not start with a slash is under /api/v1/inspect/."""

    process: Process
    url: str
    lab: Lab | None = None
    tls: ssl.SSLContext | None = None

    def address(self, route: str, **query: object) -> str:
        path = route if route.startswith("/") else f"/api/v1/inspect/{route}"
        return self.url + path + (f"?{urllib.parse.urlencode(query, doseq=True)}" if query else "")

    def request(
        self, method: str, route: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
    ) -> Reply:
        with _network(self.lab):
            return request(self.address(route), method, body, headers, self.tls)

    def get(self, route: str, headers: Mapping[str, str] | None = None, **query: object) -> Reply:
        with _network(self.lab):
            return request(self.address(route, **query), headers=headers, tls=self.tls)

    def json(self, route: str, headers: Mapping[str, str] | None = None, **query: object) -> Any:
        """The reply of a GET that must succeed."""
        reply = self.get(route, headers, **query)
        assert reply.status == 200, f"GET {route} {query}: {reply.status} {reply.text}"
        return reply.json()

    def stream(self, route: str, headers: Mapping[str, str] | None = None, **query: object) -> http.client.HTTPResponse:
        """An open reply to read line by line."""
        with _network(self.lab):
            return open_request(self.address(route, **query), headers=headers, tls=self.tls)


@dataclass
class Runlens:
    """Calling it runs one command from the repository's root: `runlens("runs", "--demo").stdout`."""

    home: Path
    lab: Lab | None = None
    env: Environment = field(default_factory=dict)
    command: tuple[str | Path, ...] = (BINARY,)
    _started: list[Process] = field(default_factory=list)

    def inside(self, lab: Lab) -> "Runlens":
        """The same, in a lab's network and pointed at its cluster, or at its Nomad."""
        return replace(self, lab=lab, env={**self.env, **lab.source})

    def with_env(self, **env: str | Path | None) -> "Runlens":
        return replace(self, env={**self.env, **env})

    def with_clock(self, offset: str) -> "Runlens":
        """The same, on a machine whose clock is off by `offset`, such as "+3h"."""
        (library,) = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
        # Nothing can be preloaded into the static program.
        shared = replace(self, command=(ROOT / "build/runlens",)) if BINARY == PACKAGED else self
        return shared.with_env(LD_PRELOAD=library, FAKETIME=offset, FAKETIME_DONT_FAKE_MONOTONIC="1")

    def environment(self, extra: Environment | None = None) -> dict[str, str]:
        merged: dict[str, object] = {**clean_environment(self.home), **self.env, **(extra or {})}
        return {name: str(value) for name, value in merged.items() if value is not None}

    def __call__(
        self,
        *args: str | Path,
        code: int | None = 0,
        stdin: str | bytes = b"",
        env: Environment | None = None,
        timeout: float = 120,
    ) -> Output:
        """Runs to the end, and checks that the exit code is `code` unless that is None."""
        typed = stdin.encode() if isinstance(stdin, str) else stdin
        with _network(self.lab):
            done = subprocess.run(
                [*self.command, *args],
                input=typed,
                env=self.environment(env),
                cwd=ROOT,
                capture_output=True,
                timeout=timeout,
            )
        output = Output(done.returncode, done.stdout.decode(), done.stderr.decode())
        story = f"runlens {' '.join(map(str, args))}: exit {output.returncode}\n{output.stdout[-3000:]}{output.stderr}"
        assert not SANITIZER_REPORT.search(output.stderr), story
        assert code in (None, output.returncode), story
        return output

    def json(self, *args: str | Path, code: int | None = 0, env: Environment | None = None) -> Any:
        return self(*args, "-o", "json", code=code, env=env).json()

    def start(self, *args: str | Path, stdin: str = "", env: Environment | None = None) -> Process:
        """Starts a command that keeps running. `close` ends it at the latest."""
        with _network(self.lab):
            self._started.append(Process([*self.command, *args], self.environment(env), stdin, ROOT))
        return self._started[-1]

    def serve(
        self, *args: str | Path, env: Environment | None = None, ready: bool = True, tls: ssl.SSLContext | None = None
    ) -> Server:
        """Starts `runlens serve` on a free port and, if `ready`, waits for its first sync."""
        listen = [] if "--listen" in args else ["--listen", "127.0.0.1:0"]
        process = self.start("serve", *listen, *args, env=env)
        server = Server(process, process.wait_for(r"^runlens: listening on (https?://\S+).*\n")[1], self.lab, tls)
        if ready:
            wait_until(lambda: server.get("/readyz").status == 200, "/readyz")
        # Rows get sharper as it reads the logs, so two replies about one recording agree only after that.
        # One that scrapes at a short interval may never rest on a slow machine.
        if ready and {"--from", "--demo"} & set(args) and "--metrics-interval" not in args:
            process.wait_until_idle()
        return server

    def close(self) -> None:
        for process in self._started:
            process.close()
        for process in self._started:
            assert not SANITIZER_REPORT.search(process.stderr), process.stderr


def _network(lab: Lab | None) -> AbstractContextManager[None]:
    return lab.network() if lab else nullcontext()
