"""`fit`: cold and from a server on a filled lab, and with ten times the queues and Workloads from files."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import crowds
from bench.client import Client
from bench.context import Bench, expect
from bench.measure import in_pairs, measure, seconds
from bench.report import Ratio
from bench.served import INSPECT, Served
from harness.builders import Json
from harness.manifests import EXIT_CODES, new_job
from harness.paths import BINARY
from harness.scenes import GPU, elsewhere, stage, with_metadata

PAIRS = 11


def run(bench: Bench) -> Iterator[Ratio]:
    home = Path(bench.cleanup.enter_context(tempfile.TemporaryDirectory()))
    yield from on_a_cluster(bench, home)
    yield from in_a_large_cohort(bench, home)


def saved(manifest: Json, path: Path) -> Path:
    path.write_text(json.dumps(manifest))
    return path


def on_a_cluster(bench: Bench, home: Path) -> Iterator[Ratio]:
    """The Job asks for all its queue's quota. So it waits, which is the dearest answer."""
    cluster = bench.filled()
    served = Served.start(cluster, home / "server")
    team = next(run["namespace"] for run in served.runs if run["lifecycle"] == "waiting")
    quotas = cluster.lab.get(f"clusterqueue/{team}")["spec"]["resourceGroups"][0]["flavors"][0]["resources"]
    whole = next(int(quota["nominalQuota"]) for quota in quotas if quota["name"] == GPU)
    manifest = with_metadata(new_job(gpus=1, pods=whole, queue=team), namespace=team)
    words = ("fit", "-f", str(saved(manifest, home / "job.json")))
    reply = cluster.runlens.json(*words, code=None)
    expect("answer", ([result["outcome"] for result in reply["results"]], reply["errors"]), (["waits"], []))

    def cold() -> float:
        with cluster.lab.network():
            return measure([BINARY, *words], cluster.runlens.environment(), code=EXIT_CODES["waits"]).wall

    def all_runs() -> float:
        return cluster.runlens_cost("runs", "-A").wall

    yield Ratio.of_pairs("fit, cold, wall", *in_pairs(PAIRS, cold, all_runs), "s", "runlens runs -A", 1)
    with cluster.lab.network():
        client = Client(served.server.url)
    ask = partial(client.send, f"{INSPECT}/fit", "POST", manifest)
    expect("the server's answer", json.loads(ask())["results"][0]["summary"], reply["results"][0]["summary"])
    warm = in_pairs(PAIRS, lambda: seconds(ask), all_runs)
    yield Ratio.of_pairs("fit, from a server, wall", *warm, "s", "runlens runs -A", 0.1)
    client.close()
    cluster.runlens.close()


def in_a_large_cohort(bench: Bench, home: Path) -> Iterator[Ratio]:
    few = max(bench.pods // 500, 2)
    folders = [stage(home / f"cohort-{n}", [*crowds.in_one_cohort(n), elsewhere()]) for n in (10 * few, few)]
    for outcome, priority in (("waits", ""), ("preempts", "high")):
        manifest = with_metadata(new_job(gpus=2, pods=2, queue="main", priority=priority), namespace="team-0")
        path = saved(manifest, home / f"{outcome}.json")
        commands: list[list[str | Path]] = [[BINARY, "fit", "-f", path, "--from", folder] for folder in folders]
        for command in commands:
            expect("outcome", bench.runlens.json(*command[1:], code=None)["results"][0]["outcome"], outcome)
        large, small = (partial(cpu_of, bench, command, EXIT_CODES[outcome]) for command in commands)
        what = f"{10 * few:,} queues, {outcome}"
        yield Ratio.of_pairs(f"{what}, cold, CPU", *in_pairs(PAIRS, large, small), "s", f"{few:,} queues", 12)
        clients = [Client(bench.runlens.serve("--from", folder).url) for folder in folders]
        large, small = (partial(seconds, partial(c.send, f"{INSPECT}/fit", "POST", manifest)) for c in clients)
        yield Ratio.of_pairs(f"{what}, from a server, wall", *in_pairs(PAIRS, large, small), "s", f"{few:,} queues", 12)
        bench.runlens.close()


def cpu_of(bench: Bench, command: list[str | Path], code: int) -> float:
    return measure(command, bench.runlens.environment(), code=code).cpu
