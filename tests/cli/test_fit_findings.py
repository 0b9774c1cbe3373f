"""The scenarios in which a real Kueue once did something else than `fit` foretold, and what Kueue's settings change."""

import json
from pathlib import Path

import pytest

from harness.admissions import compare_with_fit
from harness.manifests import fit_in, new_job
from harness.paths import ROOT
from harness.program import Runlens
from harness.scenes import GPU, admitted, kueue, kueue_config, machine, pod, queue, template

FINDINGS = sorted(path.parent for path in (ROOT / "tests/data/admissions/findings").glob("*/truth.json"))
CLUSTER = [machine("gpu-1"), pod("bystander"), kueue("ResourceFlavor", "h100", {})]
CREDITS = "example.com/credits"


@pytest.mark.parametrize("folder", FINDINGS, ids=lambda folder: folder.name)
def test_it_agrees_but_for_races(runlens: Runlens, folder: Path) -> None:
    finding = compare_with_fit(runlens, folder)
    assert finding is None or (folder.name.startswith("race-") and finding.race), finding


def in_credits(objects: object) -> list[dict[str, object]]:
    return list(json.loads(json.dumps(objects).replace(GPU, CREDITS)))


@pytest.mark.parametrize(("gpus", "outcome"), [(4, "starts"), (5, "never")])
def test_quota_is_charged_what_kueue_transforms_a_request_into(runlens: Runlens, gpus: int, outcome: str) -> None:
    rule = {"input": GPU, "strategy": "Replace", "outputs": {CREDITS: "2500m"}}
    config = kueue_config({"resources": {"transformations": [rule], "excludeResourcePrefixes": ["mem"]}})
    job = new_job(of=template(gpus, resources={"memory": "1Gi"}), queue="q")
    assert fit_in(runlens, [*CLUSTER, *in_credits(queue("q", 10)), config], job)["outcome"] == outcome


def test_a_transformation_whose_factor_was_not_read_leaves_it_unknown(runlens: Runlens) -> None:
    owner, workload, its_pod = admitted("a", "q", 2)
    (workload["status"],) = in_credits([workload["status"]])
    result = fit_in(runlens, [*CLUSTER, *in_credits(queue("q", 10)), owner, workload, its_pod], new_job(1, queue="q"))
    assert result["outcome"] == "unknown"


@pytest.mark.parametrize(("strategy", "outcome"), [("BlockUndeclared", "never"), ("IgnoreUndeclared", "starts")])
def test_a_resource_without_quota_goes_by_the_strategy(runlens: Runlens, strategy: str, outcome: str) -> None:
    config = kueue_config({"resources": {"quotaCheckStrategy": strategy}})
    job = new_job(of=template(1, resources={"memory": "1Gi"}), queue="q")
    assert fit_in(runlens, [*CLUSTER, *queue("q", 8), config], job)["outcome"] == outcome


def test_no_start_is_promised_that_usage_since_the_last_sample_gives_to_another(runlens: Runlens) -> None:
    told = runlens(
        "why", "s274/job/a1", "--from", ROOT / "tests/data/admissions/findings/unsampled-usage-promise"
    ).stdout
    assert "Waiting now" in told and "once b0 ends" not in told
