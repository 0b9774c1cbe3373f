"""A DogStatsD server that refuses whatever the protocol's description does not allow."""

import re
import socket
import struct
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

METRIC = re.compile(r"([A-Za-z][A-Za-z0-9_.]*):(-?\d+(?:\.\d+)?)\|([gc])(?:\|#([^|]+))?")
CHECK = re.compile(r"_sc\|([A-Za-z0-9_.]+)\|([0-3])\|#([^|]+)(?:\|m:([^|]+))?")
EVENT_HEAD = re.compile(rb"_e\{(\d+),(\d+)\}:")
EVENT_TAIL = re.compile(r"\|d:(\d+)\|k:([^|]+)\|s:\w+\|t:(error|warning|info|success)\|#([^|]+)")
UDP_BYTES, UNIX_BYTES = 1432, 8192


@dataclass(frozen=True)
class Metric:
    name: str
    value: float
    type: str
    tags: frozenset[str]


@dataclass(frozen=True)
class Check:
    name: str
    status: int
    tags: frozenset[str]
    message: str


@dataclass(frozen=True)
class Event:
    title: str
    text: str
    time: int
    key: str
    alert_type: str
    tags: frozenset[str]

    def tag(self, name: str) -> str | None:
        return next((tag.partition(":")[2] for tag in self.tags if tag.startswith(f"{name}:")), None)


@dataclass
class Round:
    """The metrics of one endpoint's scrape, and the check that ends them."""

    check: Check
    metrics: list[Metric] = field(default_factory=list)

    def value(self, name: str, *tags: str) -> float:
        (found,) = (metric.value for metric in self.metrics if metric.name == name and metric.tags >= set(tags))
        return found


def _tags(text: str | None) -> frozenset[str]:
    tags = text.split(",") if text else []
    assert all(0 < len(tag.encode()) <= 200 for tag in tags), f"an empty or long tag in {text!r}"
    assert len(set(tags)) == len(tags), f"a tag twice in {text!r}"
    return frozenset(tags)


def parse(message: bytes) -> Metric | Check | Event:
    text = message.decode()
    assert not re.search(r"[\x00-\x1f\x7f]", text), f"a control character in {text!r}"
    if head := EVENT_HEAD.match(message):
        title_end = head.end() + int(head[1])
        text_end = title_end + 1 + int(head[2])
        tail = EVENT_TAIL.fullmatch(message[text_end:].decode())
        assert tail and message[title_end : title_end + 1] == b"|", f"wrong lengths or fields in {text!r}"
        title, body = message[head.end() : title_end].decode(), message[title_end + 1 : text_end].decode()
        return Event(title, body.replace("\\n", "\n"), int(tail[1]), tail[2], tail[3], _tags(tail[4]))
    if check := CHECK.fullmatch(text):
        assert "m:" not in (check[4] or ""), f"an unescaped m: in {text!r}"
        return Check(check[1], int(check[2]), _tags(check[3]), (check[4] or "").replace("m\\:", "m:"))
    metric = METRIC.fullmatch(text)
    assert metric, f"not a message: {text!r}"
    return Metric(metric[1], float(metric[2]), metric[3], _tags(metric[4]))


class Agent:
    """Listens on loopback UDP, or at `path` on a Unix socket. Use it in a `with` block."""

    def __init__(self, path: Path | None = None, stream: bool = False, port: int = 0) -> None:
        kind = socket.SOCK_STREAM if stream else socket.SOCK_DGRAM
        self._socket = socket.socket(socket.AF_UNIX if path else socket.AF_INET, kind)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8 << 20)
        self._socket.bind(str(path) if path else ("127.0.0.1", port))
        self._socket.settimeout(0.05)
        if stream:
            self._socket.listen()
        self.address = f"unix://{path}" if path else f"udp://127.0.0.1:{self._socket.getsockname()[1]}"
        self._limit = UNIX_BYTES if path else UDP_BYTES
        self._payloads: list[bytes] = []
        self._messages: list[Metric | Check | Event] = []
        self._parsed = 0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._listen, args=(stream,), daemon=True)
        self._thread.start()

    def _listen(self, stream: bool) -> None:
        while True:
            was_closing = self._closing.is_set()  # Read first, so that all that was sent before it gets taken.
            try:
                if stream:
                    self._read_frames(self._socket.accept()[0])
                else:
                    self._payloads.append(self._socket.recv(1 << 16))
            except TimeoutError:
                if was_closing:
                    return

    def _read_frames(self, connection: socket.socket) -> None:
        with connection, connection.makefile("rb") as frames:
            while length := frames.read(4):
                self._payloads.append(frames.read(struct.unpack("<I", length)[0]))

    def messages(self) -> list[Metric | Check | Event]:
        for payload in self._payloads[self._parsed :]:
            assert len(payload) <= self._limit, f"a payload of {len(payload)} bytes"
            self._messages += [parse(message) for message in payload.split(b"\n")]
            self._parsed += 1
        return self._messages

    def metrics(self, name: str, *tags: str) -> list[Metric]:
        return [m for m in self.messages() if isinstance(m, Metric) and m.name == name and m.tags >= set(tags)]

    def events(self, *tags: str) -> list[Event]:
        return [m for m in self.messages() if isinstance(m, Event) and m.tags >= set(tags)]

    def rounds(self) -> list[Round]:
        rounds: list[Round] = []
        metrics: list[Metric] = []
        for message in self.messages():
            if isinstance(message, Check):
                rounds.append(Round(message, metrics))
                metrics = []
            elif isinstance(message, Metric):
                metrics.append(message)
        return rounds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Takes what has been sent so far, and checks all of it."""
        self._closing.set()
        self._thread.join()
        self._socket.close()
        self.messages()
