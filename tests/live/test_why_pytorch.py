"""`why` on the logs of real PyTorch: torchrun and Gloo, one pod a rank, and one fault of pytorch_training.py a Job.

The answers are model-labelled, from the fault and not from what runlens says.
"""

import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import ROOT, container, job, wait_until
from harness.builders import Json
from harness.needs import unavailable
from harness.paths import TOOLS
from harness.verdicts import MOST_LINES

pytestmark = pytest.mark.soak

PYTORCH = TOOLS / "pytorch"
PROGRAM = Path(__file__).with_name("pytorch_training.py")
FIRST_PORT = 29500


@dataclass
class Case:
    fault: str
    lifecycle: str
    cause: str | None
    culprit_rank: int | None
    quoted: str | None  # A regex for a line that the answer must quote.
    told: str = ""  # A regex for what else it must say.
    ranks: int = 2
    absent_ranks: int = 0  # torchrun waits for these, and the Job has no pod for them.
    stuck_ranks: int = 0


CASES = [
    Case("healthy", "ended", None, None, None),
    # Each rank logs a traceback for a missing checkpoint, and then trains to the end.
    Case("recovered", "ended", None, None, None),
    # Rank 0 cannot save the model, prints the traceback and exits 0.
    Case("swallowed", "ended", None, None, "Parent directory /checkpoints does not exist"),
    Case("bad-label", "failed", "application_error", 1, "Target 12 is out of bounds", ranks=3),
    Case("stall", "failed", "collective_timeout", 1, "Timed out waiting 20000ms", ranks=3, stuck_ranks=1),
    # The error's first line names no tensor.
    Case("other-checkpoint", "failed", "application_error", None, "size mismatch for weight"),
    Case("nan-gradient", "failed", "application_error", 1, "'SqrtBackward0' returned nan"),
    # Its last words have no traceback, and no word such as "error".
    Case("gives-up", "failed", "application_error", 1, "shard 0007 has 311 records"),
    Case("shared-memory", "failed", "storage_limit", 1, "shared memory|No space left", told="shared memory|/dev/shm"),
    Case("leak", "failed", "memory_limit", 1, None, told="1Gi"),
    # Rank 1 runs out of data and exits 0, while the others wait for its gradients.
    Case("short-shard", "failed", "collective_timeout", 1, "Connection (closed|reset) by peer", ranks=3),
    Case("absent-rank", "failed", "collective_timeout", None, "2/3 clients joined", absent_ranks=1),
]
DEADLOCK = Case("deadlock", "active", "hung", None, "step 4 loss")
BAR = Case("bar", "active", "hung", None, "/100000", ranks=1)
ACTIVE_CASES = [DEADLOCK, BAR]


@pytest.fixture(scope="module")
def pytorch(start_lab):
    """Installs it here, so that only those who run this test download it."""
    subprocess.run([ROOT / "scripts/setup", "pytorch"], check=True)
    if not (PYTORCH / "bin/torchrun").exists():
        unavailable("needs PyTorch, which micromamba installs")


def training_job(case: Case) -> Json:
    """The lab has no DNS, so the ranks meet on the node's loopback. Its image has no libc, so they use the host's."""
    torchrun = [
        f"exec {PYTORCH}/bin/torchrun --nnodes={case.ranks + case.absent_ranks} --node-rank=$JOB_COMPLETION_INDEX",
        f"--master-addr=127.0.0.1 --master-port={FIRST_PORT + (CASES + ACTIVE_CASES).index(case)}",
        f"--rdzv-conf=timeout={30 if case.absent_ranks else 120} /program/train.py {case.fault}",
    ]
    folders = [str(folder) for folder in (PYTORCH, Path("/lib"), Path("/lib64")) if folder.exists()]
    sources = {folder: {"hostPath": {"path": folder}} for folder in folders}
    sources["/program"] = {"configMap": {"name": "program"}}
    env = {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo", "PYTHONUNBUFFERED": "1", "USER": "trainer"}
    trainer = container(
        " ".join(torchrun),
        name="trainer",
        env=[{"name": name, "value": value} for name, value in env.items()],
        resources={"limits": {"memory": "1Gi"}} if case.fault == "leak" else {},
        volumeMounts=[{"name": f"v{i}", "mountPath": path, "readOnly": True} for i, path in enumerate(sources)],
    )
    volumes = [{"name": f"v{i}", **source} for i, source in enumerate(sources.values())]
    template = {"containers": [trainer], "volumes": volumes, "hostNetwork": True}
    # With a limit for each index, the first failure does not delete the other ranks and their logs.
    return job(case.fault, pods=case.ranks, template=template, backoffLimit=None, backoffLimitPerIndex=0)


def submit(namespace, case: Case) -> None:
    program = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "program"}}
    namespace.apply({**program, "data": {"train.py": PROGRAM.read_text()}}, training_job(case))


def run_to_its_end(namespace, case: Case) -> None:
    submit(namespace, case)

    def has_ended():
        status = namespace.get("job", case.fault)["status"]
        if case.stuck_ranks:
            return status.get("failed") == case.ranks - case.stuck_ranks
        return any(condition["type"] in ("Complete", "Failed") for condition in status.get("conditions", []))

    wait_until(has_ended, f"the end of {case.fault}", timeout=300, interval=1)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.fault)
def test_why(pytorch, runlens, cluster, namespace, tmp_path, case):
    run_to_its_end(namespace, case)
    runlens = runlens.inside(cluster)
    run = (case.fault, "-n", namespace.name)
    runlens("snapshot", tmp_path, *run)
    logs = namespace.kubectl("logs", "-l", f"job-name={case.fault}", "--tail=-1")
    assert re.search(case.quoted or "step 4", logs), f"the run did not go as planned:\n{logs}"

    why, text = runlens.json("why", *run), runlens("why", *run).stdout
    print(f"{text}The run is saved in {tmp_path}")  # pytest shows it on a failure, and with -s.
    culprit = why["culprit"] and why["culprit"]["name"].rpartition("-")[0]
    expected_culprit = None if case.culprit_rank is None else f"{case.fault}-{case.culprit_rank}"
    assert (why["lifecycle"], why["cause"], culprit) == (case.lifecycle, case.cause, expected_culprit)
    quotes = "\n".join(evidence["text"] for evidence in why["evidence"] if evidence["source"] == "log")
    assert re.search(case.quoted or "", quotes)
    assert re.search(case.told, " ".join(text.split()))
    assert "SOCKET_IFNAME" not in text, "it blames the network, which no fault here touches"
    assert len(text.splitlines()) <= (MOST_LINES if case.cause or case.quoted else 1)


def test_ranks_that_deadlock_are_hung_until_they_are_started_anew(pytorch, runlens, cluster, namespace):
    submit(namespace, DEADLOCK)
    server = runlens.inside(cluster).serve("-n", namespace.name, "--stall-after", "10s")
    (row,) = wait_until(lambda: server.json("runs", cause="hung")["runs"], "the hang", timeout=300, interval=1)
    why = server.json("why", run_id=row["run_id"])
    assert (why["lifecycle"], why["cause"], why["culprit"], why["progress"]["step"]) == ("active", "hung", None, 4)
    assert DEADLOCK.quoted in str(why["evidence"])
    assert runlens.inside(cluster).json("why", "deadlock", "-n", namespace.name)["cause"] is None, "it is too early"

    namespace.kubectl("delete", "pods", "--all", "--grace-period=1")
    wait_until(lambda: not server.json("runs", cause="hung")["runs"], "the end of the hang")


def test_a_bar_that_containerd_holds_back_is_hung_only_once_it_has_stopped(pytorch, runlens, cluster, namespace):
    """It draws 800 steps in 90 seconds, which reach the log about 25 seconds apart."""
    submit(namespace, BAR)
    server = runlens.inside(cluster).serve("-n", namespace.name, "--stall-after", "5s")
    seen = {}

    def hang():
        why = server.json("why", run_id="bar")
        if why["progress"]:
            seen.setdefault(why["progress"]["step"], time.time())
            assert why["progress"]["total"] == 100_000
            assert 4 < why["progress"]["steps_per_second"] < 10
        return why if why["cause"] == "hung" else None

    why = wait_until(hang, "the hang", timeout=400, interval=1)
    print(why["summary"], seen)
    assert len(seen) >= 2, "no piece of the bar came between the first and the hang"
    assert 800 - 330 < why["progress"]["step"] <= 800
    steps_unseen = 800 - why["progress"]["step"]
    stopped_at = why["progress"]["last_step_at"] + steps_unseen / why["progress"]["steps_per_second"]
    assert time.time() > stopped_at, "it was called hung while it still drew"
