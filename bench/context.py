"""What benchmarks share: the binary, and labs that are filled once."""

import json
import sys
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from bench.measure import Cost, measure
from harness import Lab, Runlens, wait_until
from harness.lab import SCRIPTS
from harness.paths import BINARY

LISTS = ("api/v1/pods", "api/v1/nodes", "apis/batch/v1/jobs", "apis/kueue.x-k8s.io/v1beta2/workloads")
PATIENCE = 900  # Seconds, for an API server to read a large cluster.
# Left to itself, the API server of 150,000 pods grows to 15 GB and leaves kubectl no room.
LAB_SETTINGS = {"NODES": "0", "PATIENCE": str(PATIENCE), "GOMEMLIMIT": "9GiB"}


@dataclass
class Cluster:
    """A filled lab. `totals` has the true pods, nodes, gpus, gpus_used, and active and waiting runs."""

    lab: Lab
    totals: dict[str, int]
    runlens: Runlens

    def cost(self, *command: str | Path) -> Cost:
        with self.lab.network():
            return measure(command, self.runlens.environment())

    def runlens_cost(self, *args: str | Path) -> Cost:
        return self.cost(BINARY, *args)


@dataclass
class Bench:
    runlens: Runlens
    pods: int
    minutes: int
    cleanup: ExitStack
    kept_lab: Path | None = None
    trace: Path | None = None
    _clusters: dict[str, Cluster] = field(default_factory=dict)

    def filled(self, pods: int | None = None, is_varied: bool = False) -> Cluster:
        """A control plane with that many pods, or with `--pods`. Benchmarks leave it as they found it."""
        pods = pods or self.pods
        name = f"{pods}-varied" if is_varied else str(pods)
        if name not in self._clusters:
            lab = self._start_lab(name)
            lab.settings |= LAB_SETTINGS
            totals = lab.folder / "totals.json"
            if not totals.exists():
                note(f"filling a lab with {pods:,} pods")
                totals.write_text(lab.control("enter", SCRIPTS / "fill", *["--varied"] * is_varied, str(pods)))
            await_caches(lab)
            self._clusters[name] = Cluster(lab, json.loads(totals.read_text()), self.runlens.inside(lab))
        return self._clusters[name]

    def _start_lab(self, name: str) -> Lab:
        if not self.kept_lab:
            return self.cleanup.enter_context(Lab.started(nodes=0))
        lab = Lab(self.kept_lab / name, settings=dict(LAB_SETTINGS))
        lab.control("resume" if (lab.folder / "totals.json").exists() else "up")
        note(f"this lab stays up; end it with: LAB_DIR={lab.folder} tests/lab/lab down")
        return lab


def await_caches(lab: Lab) -> None:
    """An API server that has just started answers 429 until it has read etcd."""
    lists = [f"/{path}?resourceVersion=0&labelSelector=none" for path in LISTS]
    wait_until(lambda: all(lab.kubectl("get", "--raw", one) for one in lists), "the server's caches", PATIENCE)


def note(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr, flush=True)


def expect(what: str, got: object, want: object) -> None:
    """A fast wrong answer is no result."""
    if got != want:
        raise SystemExit(f"bench: wrong {what}: got {got}, want {want}")
