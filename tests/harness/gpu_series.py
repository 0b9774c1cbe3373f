"""GPU series from a short script, as an exporter's text or in a real Prometheus.

A script has `start` (Unix seconds), `interval`, `labels` for all its series, and:

    holders  name -> the labels that say which pod has the device
    states   name -> metrics, each with a `name`, a `value`, and perhaps `labels` and `noise`, the most that it strays
    devices  each with `labels` and `segments`. A segment has a `holder` and `states`, and lasts `until` so many
             seconds after the start
"""

import json
import random
import urllib.parse
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from harness.builders import Json
from harness.needs import need_program
from harness.process import Process
from harness.prometheus import Prometheus, promtool
from harness.waiting import wait_until
from harness.web import request, serving

Points = list[tuple[int, float]]
Series = tuple[str, Mapping[str, str], Points]


def label_text(labels: Mapping[str, str]) -> str:
    return ",".join(f"{key}={json.dumps(value)}" for key, value in sorted(labels.items()))


def scripted(script: Json) -> Iterator[Series]:
    for device in script["devices"]:
        labels = script["labels"] | device["labels"]
        dice = random.Random(label_text(labels))
        next_time = script["start"]
        for segment in device["segments"]:
            times = range(next_time, script["start"] + segment["until"], script["interval"])
            next_time += len(times) * script["interval"]
            held = labels | script["holders"][segment["holder"]]
            for metric in (metric for state in segment["states"] for metric in script["states"][state]):
                value, noise = metric["value"], metric.get("noise", 0)
                digits = None if isinstance(value, int) else 3
                points = [(time, round(value + dice.uniform(-noise, noise), digits)) for time in times]
                yield metric["name"], held | metric.get("labels", {}), points


def steady(labels: Mapping[str, str], start: int, end: int, **values: float) -> list[Series]:
    """Each metric at one value, every 30 s."""
    return [(name, labels, [(at, value) for at in range(start, end, 30)]) for name, value in values.items()]


def open_metrics(series: Iterable[Series]) -> Iterator[str]:
    """It wants the samples of a metric, and within it of a series, side by side."""
    metrics: dict[str, dict[str, Points]] = defaultdict(lambda: defaultdict(list))
    for name, labels, points in series:
        metrics[name][label_text(labels)] += points
    for name, by_labels in metrics.items():
        yield f"# TYPE {name} gauge\n"
        for text, points in by_labels.items():
            yield from (f"{name}{{{text}}} {value} {time}\n" for time, value in points)
    yield "# EOF\n"


@contextmanager
def prometheus_of(folder: Path, series: Iterable[Series]) -> Iterator[Prometheus]:
    with (folder / "series.txt").open("w") as text:
        text.writelines(open_metrics(series))
    promtool(
        "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=60h", folder / "series.txt", folder / "db"
    )
    flags = ["--config.file=/dev/null", f"--storage.tsdb.path={folder}/db", "--storage.tsdb.retention.time=100y"]
    with Process([need_program("prometheus"), *flags, "--web.listen-address=127.0.0.1:0"], {}) as process:
        server = Prometheus("http://" + process.wait_for(r'msg="Listening on" address=(\S+)')[1])
        wait_until(lambda: request(f"{server.url}/-/ready").status == 200, "Prometheus")
        yield server


@dataclass
class Gateway:
    """Stands in front of a Prometheus, as Thanos or Mimir would. `extra` is added to each reply."""

    url: str = ""
    extra: Json = field(default_factory=dict)
    refusal: tuple[int, str] | None = None
    headers: list[Any] = field(default_factory=list)
    forms: list[str] = field(default_factory=list)

    @property
    def queries(self) -> list[str]:
        return [urllib.parse.parse_qs(form)["query"][0] for form in self.forms]


FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@contextmanager
def gateway_to(server: Prometheus, **settings: Any) -> Iterator[Gateway]:
    gateway = Gateway(**settings)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path, _, form = self.path.partition("?")
            form = form or self.rfile.read(int(self.headers["Content-Length"])).decode()
            gateway.headers.append(self.headers)
            gateway.forms.append(form)
            reply = request(server.url + path, "POST", form.encode(), FORM)
            text = json.dumps(reply.json() | gateway.extra) if gateway.extra else reply.text
            status, text = gateway.refusal or (reply.status, text)
            self.send_response(status)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

        def do_POST(self) -> None:
            self.do_GET()

        def log_message(self, *_: object) -> None:
            pass

    with serving(Handler) as gateway.url:
        yield gateway
