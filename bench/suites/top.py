"""A cold `top -A` over 4,000 GPUs, with an hour of their series in a real Prometheus."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest
from pathlib import Path
from typing import Any

from bench.context import Bench, expect, note
from bench.measure import in_pairs, seconds
from bench.report import Ratio
from harness import request
from harness.gpu_series import FORM, Points, Series, gateway_to, prometheus_of

PAIRS = 7
GPUS_OF_NODE = 8
MODEL = "NVIDIA H100 80GB HBM3"
VALID_FOR = 1200  # Seconds. The series reach into the future, so that they stay fresh while this runs.
VALUES = {"GPU_UTIL": 96, "POWER_USAGE": 600, "FB_USED": 68400, "SM_CLOCK": 1950, "GPU_TEMP": 64, "XID_ERRORS": 0}


def series_of(inventory: Any) -> Iterator[Series]:
    """Of every GPU. Each pod of the lab holds one at most."""
    holders = defaultdict(list)
    for one in (one for one in inventory["runs"] if one["gpus"]["held"]):
        for pod in one["pods"]:
            holders[pod["node"]].append({"namespace": one["namespace"], "pod": pod["name"]})
    now = int(time.time())
    times = range(now - 3600, now + VALID_FOR, 60)
    for node in (node["name"] for node in inventory["cluster"]["nodes"]):
        for index, holder in zip_longest(range(GPUS_OF_NODE), holders[node]):
            labels = {"Hostname": node, "gpu": str(index), "UUID": f"GPU-{node:0>34}-{index}", "modelName": MODEL}
            for name, value in VALUES.items():
                points: Points = [(at, value + at // 60 % 3 if value and holder else 0) for at in times]
                yield f"DCGM_FI_DEV_{name}", labels | (holder or {}), points


def run(bench: Bench) -> Iterator[Ratio]:
    cluster = bench.filled()
    inventory = cluster.runlens.json("inventory", "-A")
    runs = [one for one in inventory["runs"] if one["gpus"]["held"]]
    gpus = sum(one["gpus"]["held"] for one in runs)
    capacity = cluster.totals["gpus"]
    note(f"loading the series of {capacity:,} GPUs, of which {gpus:,} are held")
    with (
        tempfile.TemporaryDirectory() as folder,
        cluster.lab.network(),
        prometheus_of(Path(folder), series_of(inventory)) as store,
    ):
        with gateway_to(store) as gateway:
            cluster.runlens("top", "-n", runs[0]["namespace"], "--gpu-metrics", f"prometheus:{gateway.url}")
            of_one_namespace = len(gateway.forms)
            gateway.forms.clear()
            top = cluster.runlens.json("top", "-A", "--gpu-metrics", f"prometheus:{gateway.url}")
        expect("totals", [top["totals"][key] for key in ("runs", "gpus", "measured")], [len(runs), gpus, gpus])

        def ask(form: str) -> None:
            expect("status", request(f"{store.url}/api/v1/query_range", "POST", form.encode(), FORM).status, 200)

        def allowance() -> float:
            with ThreadPoolExecutor(len(gateway.forms)) as threads:
                queries = seconds(lambda: list(threads.map(ask, gateway.forms)))
            return 2 * cluster.runlens_cost("runs", "-A").wall + queries

        ours, theirs = in_pairs(
            PAIRS, lambda: cluster.runlens_cost("top", "-A", "--gpu-metrics", f"prometheus:{store.url}").wall, allowance
        )
    yield Ratio(f"top -A, {len(runs):,} runs", len(gateway.forms), of_one_namespace, "queries", "one namespace", 1)
    yield Ratio.of_pairs(f"top -A, {capacity:,} GPUs, wall", ours, theirs, "s", "twice runs -A, plus the queries", 1)
