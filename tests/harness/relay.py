"""Lets a lab's pods reach a server that listens on the lab's loopback or on a Unix socket."""

import select
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.kueue import LAB_ADDRESS
from harness.lab import Lab


def _pass_both_ways(near: socket.socket, far: socket.socket) -> None:
    while True:
        for source in select.select([near, far], [], [])[0]:
            if not (data := source.recv(1 << 16)):
                return
            (far if source is near else near).sendall(data)


@contextmanager
def relaying(lab: Lab, target: int | Path) -> Iterator[str]:
    """Yields the "HOST:PORT" that leads to a port of the lab's loopback, or to a socket's path."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            is_port = isinstance(target, int)
            with socket.socket(socket.AF_INET if is_port else socket.AF_UNIX) as far, suppress(OSError):
                far.connect(("127.0.0.1", target) if is_port else str(target))
                _pass_both_ways(self.request, far)

    with lab.network():
        server = socketserver.ThreadingTCPServer((LAB_ADDRESS, 0), Handler)
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
    with server:
        try:
            yield f"{LAB_ADDRESS}:{server.server_address[1]}"
        finally:
            server.shutdown()
