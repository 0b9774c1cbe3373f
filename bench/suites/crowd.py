"""Ten times the waiting runs on ten times the nodes, from files."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from bench import crowds
from bench.context import Bench, expect
from bench.measure import in_pairs, measure, seconds
from bench.report import Ratio
from harness import Server
from harness.builders import Json
from harness.paths import BINARY
from harness.scenes import elsewhere, stage

NEEDS_LAB = False
PAIRS = 7
AT_MOST = 12
NO_ROOM = {"insufficient_resources", "gpu_fragmentation", "untolerated_taint", "node_selector_unmatched", "queued"}
NO_QUOTA = {"waiting_for_quota", "topology_unsatisfied", "local_queue_missing", "exceeds_max_quota"}
# Each with the causes that its runs must show, and one of those runs.
CROWDS: list[tuple[str, Callable[[int], Iterable[Json]], set[str], str]] = [
    ("alike", crowds.alike, {"insufficient_resources"}, "team/job/next-0-4"),
    ("varied", crowds.varied, NO_ROOM, "team/job/next-0-1"),
    ("in queues", crowds.in_queues, NO_QUOTA, "team-0/job/next-0-1"),
]


def run(bench: Bench) -> Iterator[Ratio]:
    home = Path(bench.cleanup.enter_context(tempfile.TemporaryDirectory()))
    few = bench.pods // 50
    peer = f"{few:,} nodes"
    for name, make, causes, one in CROWDS:
        folders = [stage(home / f"{name}-{nodes}", [*make(nodes), elsewhere()]) for nodes in (10 * few, few)]
        rows = bench.runlens.json("runs", "-A", "--from", folders[0])["runs"]
        waiting = [row["cause"] for row in rows if row["lifecycle"] == "waiting"]
        expect("waiting runs and causes", (len(waiting), set(waiting)), (crowds.WAITING * 10 * few, causes))

        commands = [["runs", "-A"], ["why", one], ["nodes"], ["nodes", "node-0"]]
        for command in commands + [["queues", "-A"], ["queues", "shared"]] * (causes == NO_QUOTA):
            large, small = (partial(cpu_of, bench, [*command, "--from", str(folder)]) for folder in folders)
            what = f"{name}: {'why' if one in command else ' '.join(command)}, CPU"
            yield Ratio.of_pairs(what, *in_pairs(PAIRS, large, small), "s", peer, AT_MOST)

        servers = [bench.runlens.serve("--from", folder) for folder in folders]
        for route in ("/api/v1/inspect/summary", "/metrics"):
            large, small = (partial(time_of, server, route) for server in servers)
            yield Ratio.of_pairs(f"{name}: {route.rpartition('/')[2]}, wall", *in_pairs(PAIRS, large, small), "s", peer)
        bench.runlens.close()


def cpu_of(bench: Bench, args: list[str]) -> float:
    return measure([BINARY, *args], bench.runlens.environment()).cpu


def time_of(server: Server, route: str) -> float:
    return seconds(lambda: expect("status", server.get(route).status, 200))
