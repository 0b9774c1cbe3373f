"""A slow link to a lab's API server, as a TCP proxy on this machine's loopback."""

import asyncio
import json
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from harness.builders import Json
from harness.lab import Lab

API_SERVER = ("127.0.0.1", 6443)


@dataclass
class Traffic:
    """`round_trips` is the longest chain of exchanges, each of which began after the one before had been answered."""

    round_trips: int = 0
    connections: int = 0
    bytes_received: int = 0


@dataclass
class FarLink:
    """Delays each byte by half of `round_trip`, and a new connection by a whole one more, as TCP's handshake does.

    TLS passes through it, and so pays for its own handshake. It has no limit on bandwidth.
    """

    lab: Lab
    url: str
    round_trip: float  # seconds
    traffic: Traffic = field(default_factory=Traffic)

    def measure(self, command: Callable[[], object]) -> Traffic:
        self.traffic = Traffic()
        command()
        return Traffic(**vars(self.traffic))


class _Passage(asyncio.Protocol):
    """One end of a connection. What it receives is written to the other end, later and in order."""

    def __init__(self) -> None:
        self.received: asyncio.Queue[tuple[float, int, bytes]] = asyncio.Queue()
        self.depth: Callable[[], int] = lambda: 0

    def data_received(self, data: bytes) -> None:
        self.received.put_nowait((asyncio.get_running_loop().time(), self.depth(), data))

    def connection_lost(self, _: Exception | None) -> None:
        self.data_received(b"")

    async def pass_on(
        self, to: asyncio.Transport, delay: float, on_arrival: Callable[[int, bytes], None], not_before: float = 0
    ) -> None:
        while True:
            sent_at, depth, data = await self.received.get()
            if (wait := max(sent_at, not_before) + delay - asyncio.get_running_loop().time()) > 0:
                await asyncio.sleep(wait)
            if not data or to.is_closing():
                to.close()
                return
            on_arrival(depth, data)
            to.write(data)


async def _carry(link: FarLink, accepted: socket.socket) -> None:
    loop, traffic, delay = asyncio.get_running_loop(), link.traffic, link.round_trip / 2
    traffic.connections += 1
    connected_at, handshake = loop.time() + link.round_trip, traffic.round_trips + 1
    asked = 0

    def reach_server(depth: int, _: bytes) -> None:
        nonlocal asked
        asked = depth

    def reach_client(depth: int, data: bytes) -> None:
        traffic.round_trips = max(traffic.round_trips, depth)
        traffic.bytes_received += len(data)

    client, server = _Passage(), _Passage()
    client.depth = lambda: max(traffic.round_trips, handshake) + 1
    server.depth = lambda: asked
    accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    to_client, _ = await loop.connect_accepted_socket(lambda: client, accepted)
    try:
        with suppress(OSError):
            to_server, _ = await loop.create_connection(lambda: server, *API_SERVER)
            await asyncio.gather(
                client.pass_on(to_server, delay, reach_server, connected_at),
                server.pass_on(to_client, delay, reach_client),
            )
    finally:
        to_client.close()


async def _accept(link: FarLink, listener: socket.socket) -> None:
    passages = set()  # The loop itself holds tasks only weakly.
    with suppress(OSError):  # The listener was shut down.
        while True:
            accepted, _ = await asyncio.get_running_loop().sock_accept(listener)
            passages.add(task := asyncio.create_task(_carry(link, accepted)))
            task.add_done_callback(passages.discard)


@contextmanager
def far_link(lab: Lab, round_trip: float) -> Iterator[FarLink]:
    """It listens outside the lab, so that one command can reach several labs."""
    with socket.create_server(("127.0.0.1", 0), backlog=256) as listener:
        listener.setblocking(False)
        link = FarLink(lab, f"https://127.0.0.1:{listener.getsockname()[1]}", round_trip)
        thread = threading.Thread(target=lambda: asyncio.run(_accept(link, listener)), daemon=True)
        with lab.network():
            thread.start()
        try:
            yield link
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()


def write_far_kubeconfig(path: Path, links: dict[str, FarLink], namespace: str, user: Json | None = None) -> Path:
    """A context for each link, by its name. The first is the current one, and the user is each lab's admin."""
    config: Json = {"apiVersion": "v1", "kind": "Config", "current-context": next(iter(links))}
    config |= {"clusters": [], "users": [], "contexts": []}
    for name, link in links.items():
        pki = link.lab.pki
        admin = {"client-certificate": f"{pki}/admin.crt", "client-key": f"{pki}/admin.key"}
        cluster = {"server": link.url, "certificate-authority": f"{pki}/ca.crt"}
        config["clusters"].append({"name": name, "cluster": cluster})
        config["users"].append({"name": name, "user": user or admin})
        config["contexts"].append({"name": name, "context": {"cluster": name, "user": name, "namespace": namespace}})
    path.write_text(json.dumps(config))
    return path
