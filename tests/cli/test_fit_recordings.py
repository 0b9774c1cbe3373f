"""`fit` against what a real Kueue and scheduler did with each manifest."""

import json
from pathlib import Path

import pytest
import yaml

from harness import DATA, Runlens
from harness.builders import KUEUE, Json
from harness.manifests import fit_all

RECORDINGS = sorted(path.parent for path in (DATA / "admissions").glob("*/truth.json"))
CAUSES = {
    "above-maximum": "exceeds_max_quota",
    "fits-no-node": "insufficient_resources",
    "fragmented": "gpu_fragmentation",
    "no-such-queue": "local_queue_missing",
    "stopped-queue": "queue_stopped",
    "strict-fifo": "blocked_by_queue_head",
}


def true_outcome(truth: Json) -> str:
    if truth["can_ever_be_admitted"] is False or "fits-no-node" in truth["features"]:
        return "never"
    if not truth["admitted"] or not truth["pods_scheduled"]:
        return "waits"
    return "preempts" if truth["victims"] else "starts"


def fit(runlens: Runlens, recording: str, *jobs: Json) -> list[Json]:
    return list(fit_all(runlens, jobs, "--from", DATA / "admissions" / recording / "cluster.json")["results"])


def job_of(recording: str) -> Json:
    return dict(yaml.safe_load((DATA / "admissions" / recording / "job.yaml").read_text()))


@pytest.mark.parametrize("folder", RECORDINGS, ids=lambda folder: folder.name)
def test_it_foretells_what_happened(runlens: Runlens, folder: Path) -> None:
    truth = json.loads((folder / "truth.json").read_text())
    reply = fit_all(runlens, yaml.safe_load_all((folder / "job.yaml").read_text()), "--from", folder / "cluster.json")
    result = reply["results"][-1]
    assert reply["errors"] == []
    assert result["outcome"] == true_outcome(truth), result
    assert (result["admitted"], result["victims"]) == (truth["admitted"], sorted(truth["victims"]))
    assert result["flavors"] == truth["flavors"]
    if truth["admitted"]:
        assert result["schedulable"] == truth["pods_scheduled"]
    for feature in CAUSES.keys() & truth["features"] if result["outcome"] in ("waits", "never") else ():
        assert result["cause"] == CAUSES[feature]


def test_all_twenty_are_there() -> None:
    assert {f"{number:02}" for number in range(1, 21)} <= {folder.name for folder in RECORDINGS}


def test_a_misspelled_queue_gets_the_right_one(runlens: Runlens) -> None:
    job = job_of("09")
    (result,) = fit(runlens, "09", job)
    assert 'no LocalQueue "mani", but there is "main".' in result["summary"]
    assert result["next_steps"] == ["Use queue main."]
    job["metadata"]["labels"][f"{KUEUE}/queue-name"] = "main"
    assert fit(runlens, "09", job)[0]["outcome"] == "starts"


def test_a_tainted_flavor_is_offered(runlens: Runlens) -> None:
    job = job_of("03")
    assert "Tolerate spot=true:NoSchedule of flavor a100." in fit(runlens, "03", job)[0]["next_steps"]
    job["spec"]["template"]["spec"]["tolerations"] = [{"key": "spot", "operator": "Exists"}]
    (result,) = fit(runlens, "03", job)
    assert (result["outcome"], result["flavors"]["nvidia.com/gpu"]) == ("starts", "a100")
