"""A server on a filled lab: what it costs, and the questions to ask it."""

import os
import random
import re
import socket
import time
import urllib.parse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.context import Cluster, expect
from harness import Server, wait_until

INSPECT = "/api/v1/inspect"
PAGE = 200


@dataclass
class Served:
    cluster: Cluster
    server: Server
    runs: list[Any]
    cpu_at_start: float = 0

    @staticmethod
    def start(cluster: Cluster, home: Path) -> "Served":
        """With the default settings, so it records history under `home`. Returns once it has gone quiet."""
        home.mkdir()
        server = cluster.runlens.with_env(HOME=home).serve(ready=False)
        wait_until(lambda: server.get("/readyz").status == 200, "/readyz", timeout=900)
        served = Served(cluster, server, [])
        wait_until(served.is_quiet, "the server to go quiet", timeout=900)
        served.cpu_at_start = served.cpu_seconds()
        served.runs = server.json("runs", limit=0)["runs"]
        expect("runs", len(served.runs), cluster.totals["active"] + cluster.totals["waiting"])
        return served

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.server.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, peak: bool = False) -> float:
        """Resident, in units of a million bytes."""
        status = Path(f"/proc/{self.server.process.pid}/status").read_text()
        return int(re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status)[0]) * 1024 / 1e6

    def is_quiet(self) -> bool:
        before = self.cpu_seconds()
        time.sleep(2)
        return self.cpu_seconds() - before < 0.05

    def about_runs(self, route: str, count: int, **fields: str) -> list[str]:
        """Paths that ask about runs with these `fields`, drawn widely so that few are in the CPU's cache."""
        runs = random.Random(1).choices([run for run in self.runs if fields.items() <= run.items()], k=count)
        return [f"{INSPECT}/{route}?run_id={urllib.parse.quote(run['run_id'])}" for run in runs]

    def pages(self, count: int) -> list[str]:
        """Paths of full pages, from all over the list."""
        cursors = [""]
        while cursor := self.server.json("runs", limit=PAGE, cursor=cursors[-1])["next_cursor"]:
            cursors.append(cursor)
        drawn = random.Random(1).choices(cursors[:-1], k=count)
        return [f"{INSPECT}/runs?limit={PAGE}&cursor={urllib.parse.quote(cursor)}" for cursor in drawn]

    def open_changes(self, query: str = "") -> socket.socket:
        """A socket that yields the event stream as it is sent, for `select`."""
        address = urllib.parse.urlsplit(self.server.url)
        with self.cluster.lab.network():
            stream = socket.create_connection((address.hostname, address.port or 80))
        stream.sendall(f"GET {INSPECT}/changes?{query} HTTP/1.1\r\nHost: {address.netloc}\r\n\r\n".encode())
        return stream
