"""Small clusters behind a link with a round trip of 100 ms."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench.context import Bench, expect, note
from bench.measure import in_pairs, measure
from bench.report import Ratio
from harness import Lab, Runlens
from harness.far_cluster import HOME, VERDICTS, install_operators, start_runs
from harness.far_link import far_link, write_far_kubeconfig
from harness.lab import SCRIPTS
from harness.paths import BINARY

PAIRS = 7
ROUND_TRIP = 0.1
CLUSTERS = 5
PODS_OF_EACH = 300


def run(bench: Bench) -> Iterator[Ratio]:
    yield from against_kubectl(bench.runlens)
    yield several_clusters(bench.runlens)


def wall(runlens: Runlens, *command: str | Path) -> float:
    return measure(command, runlens.environment()).wall


def against_kubectl(runlens: Runlens) -> Iterator[Ratio]:
    with Lab.started(nodes=1) as lab, far_link(lab, ROUND_TRIP) as link:
        install_operators(lab)
        start_runs(lab)
        runlens = runlens.with_env(KUBECONFIG=write_far_kubeconfig(runlens.home / "far", {"far": link}, HOME))
        listed = runlens.json("runs")
        lifecycles = {row["name"]: row["lifecycle"] for row in listed["runs"]}
        expect("runs", (lifecycles, listed["errors"]), ({name: v[0] for name, v in VERDICTS.items()}, []))

        def compare(what: str, ours: tuple[str, ...], theirs: tuple[str, ...], peer: str, at_most: float) -> Ratio:
            sides = partial(wall, runlens, BINARY, *ours), partial(wall, runlens, "kubectl", *theirs)
            pairs = in_pairs(PAIRS, *sides)
            note(f"{what}: {' against '.join(str(link.measure(side).round_trips) for side in sides)} round trips")
            return Ratio.of_pairs(f"{what}, wall", *pairs, "s", peer, at_most)

        yield compare("runs", ("runs",), ("get", "pods"), "kubectl get pods", 1.3)
        for name, (lifecycle, cause) in VERDICTS.items():
            why = runlens.json("why", name)
            expect("verdict", (why["lifecycle"], why["cause"], why["errors"]), (lifecycle, cause, []))
            yield compare(
                f"why, {cause or lifecycle}", ("why", name), ("describe", "job", name), "kubectl describe job", 1.1
            )


def fill(lab: Lab) -> None:
    lab.control("enter", SCRIPTS / "fill", str(PODS_OF_EACH))
    install_operators(lab)


def several_clusters(runlens: Runlens) -> Ratio:
    note(f"starting {CLUSTERS} labs")
    with ExitStack() as cleanup:
        with ThreadPoolExecutor(CLUSTERS) as pool:
            labs = list(pool.map(lambda _: cleanup.enter_context(Lab.started(nodes=0)), range(CLUSTERS)))
            list(pool.map(fill, labs))
        links = {f"far-{i}": cleanup.enter_context(far_link(lab, ROUND_TRIP)) for i, lab in enumerate(labs)}
        runlens = runlens.with_env(KUBECONFIG=write_far_kubeconfig(runlens.home / "fleet", links, "team-2"))
        contexts = [word for name in links for word in ("--context", name)]
        of_one = runlens.json("runs")["runs"]
        of_all = runlens.json("runs", *contexts)
        expect("errors", of_all["errors"], [])
        rows = sorted((row["cluster"], row["run_id"], row["lifecycle"]) for row in of_all["runs"])
        expect("rows", rows, sorted((name, row["run_id"], row["lifecycle"]) for name in links for row in of_one))
        expect("lifecycles", {row["lifecycle"] for row in of_one}, {"active", "waiting"})
        pairs = in_pairs(
            PAIRS, partial(wall, runlens, BINARY, "runs", *contexts), partial(wall, runlens, BINARY, "runs")
        )
    return Ratio.of_pairs(f"runs, {CLUSTERS} clusters, wall", *pairs, "s", "one cluster", 1.3)
