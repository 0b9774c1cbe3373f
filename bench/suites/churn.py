"""Whether a server's memory stays flat while runs come and go, 200 streams follow them, and wrk asks questions."""

import itertools
import json
import re
import selectors
import socket
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from bench.client import Client
from bench.context import Bench, expect, note
from bench.report import Ratio
from bench.served import INSPECT, Served
from harness import job, pod
from harness.builders import KUEUE, Json

ONLY_BY_NAME = True
STREAMS = 200
TEAMS = 20
RUNS_ALIVE = 10
PODS_OF_A_RUN = 4
RUNNING = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
WRK_SCRIPT = """
local paths, at = {{{paths}}}, 0
request = function() at = at % #paths + 1 return wrk.format("GET", paths[at]) end
"""


def run(bench: Bench) -> Iterator[Ratio]:
    cluster = bench.filled(10 * bench.pods)
    served = Served.start(cluster, bench.runlens.home / "churn")
    note(f"synced, in {served.megabytes():.0f} MB; now {bench.minutes} minutes of churn")
    wrk = [
        "wrk",
        "-t1",
        "-c8",
        "--timeout",
        "60s",
        f"-d{bench.minutes}m",
        "-s",
        write_script(served, bench.runlens.home),
    ]
    stop = threading.Event()
    samples: list[float] = []
    with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        # Half follow one team each, and half the whole cluster.
        queries = [f"namespace=team-{i % TEAMS}" if i < STREAMS // 2 else "" for i in range(STREAMS)]
        streams = [stack.enter_context(served.open_changes(query)) for query in queries]
        draining, churning = pool.submit(drain, streams, stop), pool.submit(churn, served, stop)
        try:
            with cluster.lab.start(*wrk, served.server.url) as load:
                while load.returncode is None and not draining.done() and not churning.done():
                    samples.append(served.megabytes())
                    time.sleep(1)
        finally:
            stop.set()
        note(f"{churning.result():,} runs came and went")
        expect("streams that heard of a deleted run", draining.result(), STREAMS)
    expect("faults that wrk saw", re.findall(r"Non-2xx.*|Socket errors.*", load.stdout), [])
    note("wrk: " + re.findall(r"\d+ requests in .*", load.stdout)[0])
    tenths = [max(samples[len(samples) * i // 10 : len(samples) * (i + 1) // 10]) for i in range(10)]
    note("most MB in each tenth of the time: " + " ".join(f"{most:.1f}" for most in tenths))
    yield Ratio("most memory in the last tenth", tenths[-1], tenths[2], "MB", "in the third tenth", 1.02)


def write_script(served: Served, folder: Path) -> str:
    asked = zip(
        served.about_runs("run", 500),
        served.about_runs("why", 500, lifecycle="waiting"),
        served.pages(500),
        strict=True,
    )
    paths = [*itertools.chain.from_iterable(asked), f"{INSPECT}/summary", "/metrics"]
    script = folder / "churn.lua"
    script.write_text(WRK_SCRIPT.format(paths=",".join(map(json.dumps, paths))))
    return str(script)


def drain(streams: list[socket.socket], stop: threading.Event) -> int:
    """Reads all that the streams send, and gives the number that told of a removal."""
    told: set[int] = set()
    with selectors.DefaultSelector() as selector:
        for stream in streams:
            selector.register(stream, selectors.EVENT_READ, stream)
        while not stop.is_set():
            for key, _ in selector.select(1):
                piece = key.data.recv(1 << 20)
                expect("an open stream", bool(piece), True)
                if key.fd not in told and b"event: removed" in piece:
                    told.add(key.fd)
    return len(told)


def churn(served: Served, stop: threading.Event) -> int:
    """Starts a run each second and deletes the oldest, and gives their number. No name comes twice."""
    alive: deque[list[str]] = deque()
    started = 0
    with closing(Client.of_api_server(served.cluster.lab)) as api:
        try:
            while not stop.is_set():
                due_at = time.monotonic() + 1
                alive.append([])
                start_run(api, started, served.cluster.totals["nodes"], alive[-1])
                started += 1
                if len(alive) > RUNS_ALIVE:
                    delete(api, alive.popleft())
                stop.wait(due_at - time.monotonic())
        finally:
            for paths in alive:
                delete(api, paths)
    return started


def start_run(api: Client, number: int, nodes: int, made: list[str]) -> None:
    """A Job whose Workload joins a queue and is admitted, and whose pods then run. Adds their paths to `made`."""
    space, name = f"team-{number % TEAMS}", f"churn-{time.time_ns()}"

    def create(group: str, plural: str, thing: Json, *statuses: Json) -> Json:
        collection = f"{group}/namespaces/{space}/{plural}"
        created: Json = json.loads(api.send(collection, "POST", thing))
        made.append(f"{collection}/{thing['metadata']['name']}")
        for status in statuses:
            api.send(f"{made[-1]}/status", "PATCH", {"status": status})
        return created

    owner = create("/apis/batch/v1", "jobs", job(name, pods=PODS_OF_A_RUN))
    reference = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": owner["metadata"]["uid"]}
    owned: Json = {"ownerReferences": [reference | {"controller": True}]}
    pod_set = {"name": "main", "count": PODS_OF_A_RUN, "template": owner["spec"]["template"]}
    workload = {"apiVersion": f"{KUEUE}/v1beta2", "kind": "Workload", "metadata": {"name": name, **owned}}
    admitted = {
        "admission": {"clusterQueue": space},
        "conditions": [{"type": kind, "status": "True"} for kind in ("QuotaReserved", "Admitted")],
    }
    spec = {"queueName": space, "podSets": [pod_set]}
    create(f"/apis/{KUEUE}/v1beta2", "workloads", workload | {"spec": spec}, admitted)
    for rank in range(PODS_OF_A_RUN):
        member = pod(f"{name}-{rank}", nodeName=f"gpu-{(number * PODS_OF_A_RUN + rank) % nodes}")
        member["metadata"] |= owned
        create("/api/v1", "pods", member, RUNNING)


def delete(api: Client, paths: list[str]) -> None:
    for path in reversed(paths):
        api.send(f"{path}?gracePeriodSeconds=0&propagationPolicy=Background", "DELETE")
