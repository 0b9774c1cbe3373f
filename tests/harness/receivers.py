"""What notifications are sent to: a plain webhook, and a fake of Slack's incoming webhooks."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import Any, Self

from harness.waiting import wait_until
from harness.web import serving

SECRET_PATH = "/services/T0000/B0000/s3cr3tpartoftheurl"
Answer = tuple[int, str, dict[str, str]]


@dataclass
class Receiver:
    """It gives the answers in `refusals` first, then `outage` while that is set, and otherwise takes what comes."""

    url: str = ""
    refusals: list[Answer] = field(default_factory=list)
    outage: Answer | None = None
    hangs: bool = False
    attempts: list[tuple[float, Any]] = field(default_factory=list)
    taken: list[Any] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _closed: threading.Event = field(default_factory=threading.Event)

    def check(self, body: Any) -> Answer | None:
        """Why it is refused, if it is."""
        return None

    def answer(self, path: str, content_type: str, raw: bytes) -> Answer:
        if path != SECRET_PATH:
            return 404, "no_service", {}
        if content_type != "application/json":
            return 400, "invalid_payload", {}
        body = json.loads(raw)
        self.attempts.append((time.monotonic(), body))
        if self.hangs:
            self._closed.wait()
        with self._lock:
            if refusal := (self.refusals.pop(0) if self.refusals else self.outage or self.check(body)):
                return refusal
            self.taken.append(body)
        return 200, "ok", {}

    def wait_for(self, count: int) -> list[Any]:
        wait_until(lambda: len(self.taken) >= count, f"{count} notifications; there are {self.taken}")
        return self.taken

    @contextmanager
    def listening(self, network: AbstractContextManager[None] | None = None) -> Iterator[Self]:
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                raw = self.rfile.read(int(self.headers["Content-Length"]))
                status, text, headers = receiver.answer(self.path, self.headers["Content-Type"], raw)
                self.send_response(status)
                for name, value in (headers | {"Content-Length": str(len(text))}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text.encode())

            def log_message(self, *_: Any) -> None:
                pass

        with ExitStack() as stack:
            with network or ExitStack():
                self.url = stack.enter_context(serving(Handler)) + SECRET_PATH
            stack.callback(self._closed.set)
            yield self


@dataclass
class FakeSlack(Receiver):
    """Refuses what Slack's reference for incoming webhooks, blocks, text objects and rate limits rules out."""

    _taken_at: float = 0

    def check(self, body: Any) -> Answer | None:
        blocks = body.get("blocks", [])
        if not body.get("text") and not blocks:
            return 400, "no_text", {}
        if len(blocks) > 50 or not all(map(_is_valid_section, blocks)):
            return 400, "invalid_blocks", {}
        if time.monotonic() - self._taken_at < 1:
            return 429, "rate_limited", {"Retry-After": "1"}
        self._taken_at = time.monotonic()
        return None


def _is_valid_section(block: Any) -> bool:
    text = block.get("text", {})
    option = {"plain_text": "emoji", "mrkdwn": "verbatim"}.get(text.get("type"))
    has_valid_fields = option is not None and set(text) <= {"type", "text", option}
    return block["type"] == "section" and has_valid_fields and 1 <= len(text["text"]) <= 3000


def texts_of(message: Any, kind: str = "plain_text") -> list[str]:
    return [block["text"]["text"] for block in message["blocks"] if block["text"]["type"] == kind]
