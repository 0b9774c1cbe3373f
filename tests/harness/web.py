"""HTTP requests and stand-in servers, on loopback. Inside `with lab.network():` that is the lab's loopback."""

import http.client
import json
import ssl
import threading
import urllib.parse
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()

    def json(self) -> Any:
        return json.loads(self.body)


def open_request(
    url: str,
    method: str = "GET",
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    tls: ssl.SSLContext | None = None,
) -> http.client.HTTPResponse:
    """Sends a request and returns once the headers are in. No proxy is used, and no redirect followed."""
    parts = urllib.parse.urlsplit(url)
    connection = (
        http.client.HTTPSConnection(parts.netloc, timeout=120, context=tls)
        if parts.scheme == "https"
        else http.client.HTTPConnection(parts.netloc, timeout=120)
    )
    connection.request(method, parts._replace(scheme="", netloc="").geturl() or "/", body, dict(headers or {}))
    socket = connection.sock
    response = connection.getresponse()
    socket.close()  # The response holds it open until it is closed itself.
    return response


def request(
    url: str,
    method: str = "GET",
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    tls: ssl.SSLContext | None = None,
) -> Reply:
    with open_request(url, method, body, headers, tls) as response:
        return Reply(response.status, response.headers, response.read())


class _StandIn(ThreadingHTTPServer):
    request_queue_size = 128  # runlens opens many connections at once, and each that is dropped costs a second.


@contextmanager
def serving(
    handler: type[BaseHTTPRequestHandler], tls: ssl.SSLContext | None = None, port: int = 0, host: str = "127.0.0.1"
) -> Iterator[str]:
    """Serves `handler` from threads for the length of the block, and yields its URL."""
    with _StandIn((host, port), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://{host}:{server.server_port}"
        finally:
            server.shutdown()
