"""No secret in a log line or a cluster's message reaches what runlens quotes, stores or sends."""

import json
import re

import pytest

from harness import DATA
from harness.mcp import HttpAgent
from harness.past import await_recorded
from harness.recordings import NAMESPACE, SECOND, record, rfc3339, running_job

START = 1_767_607_200 * SECOND
SECRET_LINES = (DATA / "secrets/masked.txt").read_text().splitlines()
HARMLESS_LINES = (DATA / "secrets/harmless.txt").read_text().splitlines()
LEAK = "no reply from redis://app:FAKE-pass@cache:6379"


def saved_lines(runlens, folder, lines):
    log = "".join(f"{rfc3339(START)} {line}\n" for line in lines).encode()
    record(folder / "in", running_job("train", ["train-0"], START), {"train-0": log})
    runlens("snapshot", folder / "out", "--from", folder / "in")
    saved = (folder / "out/logs" / NAMESPACE / "train-0/main.log").read_text()
    return [line.partition(" ")[2] for line in saved.splitlines()]


def test_each_form_of_secret_is_masked_whole_and_once(runlens, tmp_path):
    masked = saved_lines(runlens, tmp_path, SECRET_LINES)
    for line, got in zip(SECRET_LINES, masked, strict=True):
        before, *_, after = got.split("***")
        assert "FAKE" not in got and line.startswith(before) and line.endswith(after), got
        assert not re.search(r"\*\*\*[A-Za-z0-9]", got), got
    assert saved_lines(runlens, tmp_path, masked) == masked


def test_harmless_lines_stay(runlens, tmp_path):
    assert saved_lines(runlens, tmp_path, HARMLESS_LINES) == HARMLESS_LINES


def test_a_value_on_the_line_after_its_name_is_masked(runlens, tmp_path):
    lines = ["- name: DB_PASSWORD", "  value: FAKEpass", "- name: EPOCHS", "  value: three"]
    assert saved_lines(runlens, tmp_path, lines) == [line.replace("FAKEpass", "***") for line in lines]


@pytest.fixture
def leaky(tmp_path):
    """A failed Job with a secret in each kind of message."""
    owner, member = running_job("train", ["train-0"], START)
    condition = {"status": "True", "message": LEAK, "lastTransitionTime": rfc3339(START)}
    owner["status"] = {"failed": 1, "conditions": [{"type": "Failed", "reason": "BackoffLimitExceeded", **condition}]}
    state = {"exitCode": 128, "reason": "StartError", "message": LEAK, "finishedAt": rfc3339(START)}
    member["status"] = {
        "phase": "Failed",
        "message": LEAK,
        "conditions": [{"type": "Ready", **condition, "status": "False"}],
        "containerStatuses": [{"name": "main", "state": {"terminated": state}}],
    }
    subject = {"kind": "Pod", **member["metadata"]}
    event = {"kind": "Event", "type": "Warning", "reason": "Unhealthy", "eventTime": rfc3339(START)}
    others = [
        {"apiVersion": "v1", "involvedObject": subject, "message": LEAK, **event},
        {"apiVersion": "events.k8s.io/v1", "regarding": subject, "note": LEAK, **event},
        {"apiVersion": "ray.io/v1", "kind": "RayCluster", "status": {"state": "failed", "reason": LEAK}},
        {"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "status": {"phase": "Failed", "message": LEAK}},
        {
            "apiVersion": "kueue.x-k8s.io/v1beta2",
            "kind": "Workload",
            "status": {"admissionChecks": [{"name": "stock", "state": "Pending", "message": LEAK}]},
        },
    ]
    for number, other in enumerate(others):
        other["metadata"] = {"name": f"other-{number}", "namespace": NAMESPACE, "creationTimestamp": rfc3339(START)}
    return record(tmp_path / "in", [owner, member, *others])


def test_a_snapshot_masks_every_message(runlens, leaky, tmp_path):
    runlens("snapshot", tmp_path / "out", "--from", leaky)
    saved = (tmp_path / "out/cluster.json").read_text()
    assert saved.count("redis://app:***@cache:6379") == (leaky / "cluster.json").read_text().count(LEAK)


def test_answers_and_history_have_only_masked_messages(runlens, leaky, tmp_path):
    server = runlens.serve("--from", leaky, "--history", tmp_path / "history.db")
    await_recorded(server)
    answers = [
        server.json("inventory"),
        server.json("history"),
        runlens("watch", "train", "--from", leaky, code=1).stdout,
    ]
    for run in server.json("runs")["runs"]:
        for question in ("run", "why"):
            answers += [
                server.json(question, run_id=run["run_id"]),
                HttpAgent(server).call(question, run_id=run["run_id"]),
            ]
    assert server.process.stop() == 0
    said = json.dumps(answers)
    assert "FAKE" not in said and "redis://app:***@cache" in said
    assert not any(b"FAKE" in path.read_bytes() for path in tmp_path.glob("history.db*"))
