"""Reading and printing a scrape of 1,000 queues."""

import re
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.context import Bench, expect, note
from bench.measure import in_pairs, measure
from bench.report import Ratio
from harness.paths import BINARY
from harness.prometheus import SCRAPES, samples

QUEUES = 1000
PAIRS = 5
QUEUE_LABEL = re.compile(r'(cluster_queue="llm|(?<=[{,])name="training)"')
MEASURES = (("wall", "wall", "s", 1 / 5), ("peak memory", "memory", "MiB", None))


def large_scrape() -> str:
    """The recorded one, with copies of its busiest ClusterQueue and of that queue's LocalQueue."""
    lines: list[str] = []
    for family in re.split(r"(?m)^(?=# HELP )", SCRAPES[1].read_text()):
        copied = "".join(line for line in family.splitlines(keepends=True) if QUEUE_LABEL.search(line))
        lines += [family, *(QUEUE_LABEL.sub(rf'\1-{number}"', copied) for number in range(QUEUES))]
    return "".join(lines)


def run(bench: Bench) -> Iterator[Ratio]:
    text = large_scrape()
    path = Path(bench.cleanup.enter_context(tempfile.TemporaryDirectory())) / "scrape.txt"
    path.write_text(text)
    reply = bench.runlens.json("metrics", "--endpoint", path)
    expect("samples", reply["health"][0]["samples"], sum(not line.startswith("#") for line in text.splitlines()))
    source = "kueue_cluster_queue_nominal_quota"
    quotas = samples("\n".join(line for line in text.splitlines() if line.startswith(source)))
    expect(
        "GPU quota",
        sum(row["value"] for row in reply["metrics"] if row["name"] == "kueue.cluster_queue.nominal_quota.gpu"),
        sum(sample.value for sample in quotas if sample.labels["resource"] == "nvidia.com/gpu"),
    )
    note(f"the scrape has {reply['health'][0]['samples']:,} samples in {len(text) / 1e6:.0f} MB")

    env = bench.runlens.environment()
    # It exits 3 when it has read everything and has remarks on names.
    promtool = ["sh", "-c", 'promtool check metrics <"$0" || [ $? = 3 ]', str(path)]
    for output in ("table", "json"):
        command = [str(BINARY), "metrics", "--endpoint", str(path), "-o", output]
        costs = in_pairs(PAIRS, partial(measure, command, env), partial(measure, promtool, env))
        for what, part, unit, at_most in MEASURES:
            ours, theirs = ([getattr(cost, part) for cost in side] for side in costs)
            yield Ratio.of_pairs(f"metrics -o {output}, {what}", ours, theirs, unit, "promtool", at_most)
