"""An HTTP proxy in front of an API server or a Nomad agent, which misbehaves when it is told to."""

import http.client
import json
import queue
import random
import re
import socket
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum
from http.server import BaseHTTPRequestHandler

from harness.waiting import wait_until

NOT_PASSED_ON = {"authorization", "connection", "content-length", "host", "transfer-encoding"}


class Fault(Enum):
    CUT = "cut"  # Each body ends in the middle of what comes next: with a reset, a close, or as if it were whole.
    STALL = "stall"  # Each connection goes silent, and stays so after the fault.
    GONE = "410"  # Each watch is taken back to a version that the server has forgotten.
    BUSY = "429"
    BROKEN = "500"
    EXPIRED = "expired token"


class Signal(Enum):
    END = "the reply is over"
    LOST = "the server broke off"
    BREAK = "the test wants this exchange to meet the fault now"


Inbox = queue.SimpleQueue[http.client.HTTPResponse | bytes | Signal]


@dataclass(frozen=True)
class Refusal:
    status: int
    body: str
    headers: dict[str, str] = field(default_factory=dict)


def _status(code: int, reason: str, message: str) -> Refusal:
    status = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "message": message, "reason": reason}
    return Refusal(code, json.dumps({**status, "code": code}), {"Content-Type": "application/json"})


KUBERNETES_REFUSALS = {
    Fault.BUSY: Refusal(429, "Too many requests, please try again later.\n", {"Retry-After": "1"}),
    Fault.BROKEN: _status(500, "InternalError", "etcdserver: request timed out"),
    Fault.EXPIRED: _status(401, "Unauthorized", "Unauthorized"),
}
NOMAD_REFUSALS = {
    Fault.BUSY: Refusal(429, "Your IP is issuing too many concurrent connections, please rate limit your calls\n"),
    Fault.BROKEN: Refusal(500, "No cluster leader"),
    Fault.EXPIRED: Refusal(403, "ACL token expired"),
}


@dataclass
class FaultProxy:
    """Serve `handler()` with `serving`. `connect` opens a connection to the real server, with its own credentials."""

    connect: Callable[[], http.client.HTTPConnection]
    refusals: dict[Fault, Refusal]
    chance: random.Random
    token: str | None = None  # If set, any other bearer token has expired.
    fault: Fault | None = None
    open_exchanges: set[Inbox] = field(default_factory=set)

    @contextmanager
    def injecting(self, fault: Fault) -> Iterator[None]:
        """On leaving, the client has given up each exchange that began before the end of the block."""
        self.fault = fault
        if fault is not Fault.CUT:  # A cut waits for an object to cut.
            self._break_open_exchanges()
        yield
        broken = self._break_open_exchanges()
        wait_until(lambda: broken.isdisjoint(self.open_exchanges.copy()), f"the client to notice the {fault.value}")

    def mend(self) -> None:
        self.fault = None

    def handler(self) -> type[BaseHTTPRequestHandler]:
        return type("Handler", (_Exchange,), {"proxy": self})

    def _break_open_exchanges(self) -> set[Inbox]:
        inboxes = self.open_exchanges.copy()
        for inbox in inboxes:
            inbox.put(Signal.BREAK)
        return inboxes


class _Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    proxy: FaultProxy

    def handle(self) -> None:
        with suppress(OSError):  # The client may hang up at any time.
            super().handle()

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        inbox = Inbox()
        self.proxy.open_exchanges.add(inbox)
        try:
            self._answer(inbox)
        finally:
            self.proxy.open_exchanges.discard(inbox)

    def _answer(self, inbox: Inbox) -> None:
        fault = self.proxy.fault
        if self.proxy.token and self.headers["Authorization"] != f"Bearer {self.proxy.token}":
            fault = Fault.EXPIRED
        if fault in self.proxy.refusals:
            self._refuse(self.proxy.refusals[fault])
            return
        is_forgotten = fault is Fault.GONE and "watch=" in self.path
        path = re.sub(r"resourceVersion=\d+", "resourceVersion=1", self.path) if is_forgotten else self.path
        self.close_connection = True
        upstream = self.proxy.connect()
        upstream.request("GET", path, headers={k: v for k, v in self.headers.items() if k.lower() not in NOT_PASSED_ON})
        line = upstream.sock
        threading.Thread(target=_pump, args=(upstream, inbox), daemon=True).start()
        try:
            self._relay(inbox)
        finally:
            with suppress(OSError):
                socket.socket.shutdown(line, socket.SHUT_RDWR)  # Wakes the pump, and leaves its TLS state alone.

    def _refuse(self, refusal: Refusal) -> None:
        self.send_response(refusal.status)
        for name, value in {**refusal.headers, "Content-Length": str(len(refusal.body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(refusal.body.encode())

    def _relay(self, inbox: Inbox) -> None:
        while True:
            news, fault = inbox.get(), self.proxy.fault
            if fault is Fault.STALL:
                self.rfile.read()  # Until the client gives up.
                return
            if isinstance(news, http.client.HTTPResponse):
                self._send_head(news)
            elif isinstance(news, bytes) and fault is Fault.CUT and len(news) > 2:
                self._cut(news)
                return
            elif isinstance(news, bytes):
                self._send_chunk(news)
            else:
                if news is Signal.END:
                    self._send_chunk(b"")
                    self.close_connection = False
                return

    def _send_head(self, response: http.client.HTTPResponse) -> None:
        self.send_response_only(response.status)
        for name, value in response.getheaders():
            if name.lower() not in NOT_PASSED_ON:
                self.send_header(name, value)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    def _send_chunk(self, piece: bytes) -> None:
        self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def _cut(self, piece: bytes) -> None:
        self._send_chunk(piece[: self.proxy.chance.randrange(1, len(piece) - 1)])
        ending = self.proxy.chance.choice(["reset", "close", "as if whole"])
        if ending == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.rfile.close()
            self.connection.close()
        elif ending == "as if whole":
            self._send_chunk(b"")


def _pump(upstream: http.client.HTTPConnection, inbox: Inbox) -> None:
    try:
        with upstream.getresponse() as response:
            inbox.put(response)
            while piece := response.read1():
                inbox.put(piece)
        inbox.put(Signal.END)
    except (OSError, http.client.HTTPException):
        inbox.put(Signal.LOST)
    finally:
        upstream.close()
