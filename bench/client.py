"""Requests over a connection that stays open, so that no handshake hides what a request costs."""

import http.client
import json
import ssl

from bench.context import expect
from bench.measure import seconds
from harness import Lab
from harness.builders import Json


class Client:
    def __init__(self, url: str, tls: ssl.SSLContext | None = None) -> None:
        address = url.partition("://")[2]
        self.connection = (
            http.client.HTTPSConnection(address, context=tls) if tls else http.client.HTTPConnection(address)
        )
        self.connection.connect()  # Now, in the network that this thread is in.

    @staticmethod
    def of_api_server(lab: Lab) -> "Client":
        tls = ssl.create_default_context(cafile=lab.pki / "ca.crt")
        tls.load_cert_chain(lab.pki / "admin.crt", lab.pki / "admin.key")
        with lab.network():
            return Client("https://127.0.0.1:6443", tls)

    def begin(self, path: str, method: str = "GET", body: Json | None = None) -> None:
        """Sends a request, whose reply `finish` reads."""
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        self.connection.request(method, path, json.dumps(body) if body else None, {"Content-Type": content_type})

    def finish(self, path: str) -> bytes:
        reply = self.connection.getresponse()
        text = reply.read()
        expect(f"status of {path}: {text[:200]!r}", reply.status // 100, 2)
        return text

    def send(self, path: str, method: str = "GET", body: Json | None = None) -> bytes:
        self.begin(path, method, body)
        return self.finish(path)

    def count(self, path: str) -> int:
        return len(json.loads(self.send(path))["items"])

    def milliseconds(self, path: str) -> float:
        return 1000 * seconds(lambda: self.send(path))

    def close(self) -> None:
        self.connection.close()
