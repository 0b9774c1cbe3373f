"""Lets programs in one lab reach another lab's API server."""

import json
import select
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from harness.builders import Json
from harness.lab import Lab

API_SERVER = ("127.0.0.1", 6443)


class Bridge:
    """A port on the loopback of `near` that leads to the API server of `far`. Use it in a `with` block."""

    def __init__(self, near: Lab, far: Lab) -> None:
        self._far = far
        self._is_cut = False
        self._flowing = threading.Event()
        self._flowing.set()
        carry = self._carry

        class Handler(socketserver.BaseRequestHandler):
            def handle(self) -> None:
                carry(self.request)

        with near.network():
            self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self._server.daemon_threads = True

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.cut()
        self._server.shutdown()
        self._server.server_close()

    def kubeconfig(self) -> Json:
        """That of the far lab, for use in the near one."""
        config: Json = json.loads(self._far.kubectl("config", "view", "--raw", "-o", "json"))
        config["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{self._server.server_address[1]}"
        return config

    def cut(self) -> None:
        """Closes its connections, and each later one."""
        self._is_cut = True

    @contextmanager
    def stalled(self) -> Iterator[None]:
        """Holds back what is sent, in both directions."""
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()

    def _carry(self, near: socket.socket) -> None:
        with suppress(OSError):
            with self._far.network():
                far = socket.create_connection(API_SERVER)
            with far:
                while not self._is_cut:
                    for source in select.select([near, far], [], [], 0.5)[0]:
                        self._flowing.wait()
                        if not (data := source.recv(1 << 16)):
                            return
                        (far if source is near else near).sendall(data)


def kubeconfig_of_all(path: Path, namespace: str, near: Lab, others: dict[str, Bridge]) -> Path:
    """Writes a kubeconfig for use in `near`, whose context is the current one and is called hub."""
    configs = {"hub": json.loads(near.kubectl("config", "view", "--raw", "-o", "json"))}
    configs |= {name: bridge.kubeconfig() for name, bridge in others.items()}
    merged = {
        "current-context": "hub",
        "clusters": [{**config["clusters"][0], "name": name} for name, config in configs.items()],
        "users": [{**config["users"][0], "name": name} for name, config in configs.items()],
        "contexts": [{"name": n, "context": {"cluster": n, "user": n, "namespace": namespace}} for n in configs],
    }
    path.write_text(json.dumps(merged))
    return path
