"""A real Prometheus on loopback, its text format, and a stand-in for Kueue's endpoint."""

import json
import re
import ssl
import subprocess
import urllib.parse
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from harness.needs import need_program
from harness.paths import DATA, ROOT
from harness.process import Process
from harness.waiting import wait_until
from harness.web import request, serving

SCRAPES = [DATA / f"research-cluster/kueue-metrics-{number}.txt" for number in (1, 2)]
RULES = ROOT / "deploy/prometheus/rules.yaml"
OPEN_METRICS = "application/openmetrics-text; version=1.0.0; charset=utf-8"
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


@dataclass
class Sample:
    name: str
    labels: dict[str, str]
    value: float


def samples(text: str) -> list[Sample]:
    """Of well-formed text without timestamps. Label values stay escaped."""
    lines = (line.rpartition(" ") for line in text.split("\n") if line and not line.startswith("#"))
    return [Sample(series.partition("{")[0], dict(LABEL.findall(series)), float(value)) for series, _, value in lines]


def values(text: str, name: str, /, **labels: str) -> list[float]:
    return [s.value for s in samples(text) if s.name == name and s.labels.items() >= labels.items()]


def promtool(*args: str | Path, stdin: str = "") -> str:
    """What it prints. It must succeed."""
    done = subprocess.run([need_program("promtool"), *args], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@dataclass
class Prometheus:
    url: str

    def api(self, path: str, **query: object) -> Any:
        reply = request(f"{self.url}/api/v1/{path}?{urllib.parse.urlencode(query)}")
        assert reply.status == 200, f"{path} {query}: {reply.text}"
        return reply.json()["data"]

    def query(self, expression: str) -> Any:
        return self.api("query", query=expression)["result"]


@contextmanager
def prometheus(folder: Path, targets: Sequence[str], rules: bool = False) -> Iterator[Prometheus]:
    """Scrapes each URL of `targets` twice a second as the job "runlens". Yields once all are up."""
    urls = [urllib.parse.urlsplit(target) for target in targets]
    groups = [{"targets": [url.netloc], "labels": {"__metrics_path__": url.path or "/metrics"}} for url in urls]
    config = {
        "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
        "rule_files": [str(RULES)] if rules else [],
        "scrape_configs": [{"job_name": "runlens", "static_configs": groups}],
    }
    (folder / "prometheus.json").write_text(json.dumps(config))
    flags = [f"--config.file={folder}/prometheus.json", f"--storage.tsdb.path={folder}/tsdb"]
    with Process([need_program("prometheus"), *flags, "--web.listen-address=127.0.0.1:0"], {}) as process:
        server = Prometheus("http://" + process.wait_for(r'msg="Listening on" address=(\S+)')[1])
        wait_until(lambda: len(server.query("up == 1")) == len(targets), "Prometheus's first scrapes")
        yield server


@dataclass
class Exporter:
    """Gives `replies` in turn and then repeats the last. A number is an HTTP status."""

    replies: list[bytes | int]
    token: str | None = None
    content_type: str = "text/plain; version=0.0.4; charset=utf-8"
    url: str = ""
    tokens_seen: list[str] = field(default_factory=list)

    def reply(self, authorization: str) -> bytes | int:
        self.tokens_seen.append(authorization.removeprefix("Bearer "))
        if self.token is not None and authorization != f"Bearer {self.token}":
            return 401
        return self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]


@contextmanager
def exporting(*replies: str | bytes | int, tls: ssl.SSLContext | None = None, **settings: Any) -> Iterator[Exporter]:
    exporter = Exporter([reply.encode() if isinstance(reply, str) else reply for reply in replies], **settings)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            reply = exporter.reply(self.headers.get("Authorization", ""))
            status, body = (reply, self.responses[reply][0].encode()) if isinstance(reply, int) else (200, reply)
            self.send_response(status)
            self.send_header("Content-Type", exporter.content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with serving(Handler, tls) as url:
        exporter.url = f"{url}/metrics"
        yield exporter
