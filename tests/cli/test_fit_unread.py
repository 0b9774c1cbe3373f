"""`fit` promises no start that rests on something it may not list."""

import json

import pytest

from harness import scenes as s
from harness.manifests import NO_POLICIES, fit_in, new_job
from harness.paths import ROOT

NODES = [s.machine("gpu-1"), s.pod("idle")]
REFUSALS = {
    "exceeded quota: gpus, requested: requests.nvidia.com/gpu=8, used: requests.nvidia.com/gpu=0": "ResourceQuota",
    "failed quota: compute: must specify limits.cpu for: main": "ResourceQuota",
    "maximum memory usage per Container is 1Gi, but limit is 2Gi": "LimitRange",
    "minimum cpu usage per Pod is 200m.  No request is specified": "LimitRange",
}


def test_a_start_is_unknown_while_resource_quotas_are_forbidden(runlens, tmp_path):
    def first_result():
        manifests = ROOT / "tests/data/manifests/demo.yaml"
        return runlens.json("fit", "-f", manifests, "--from", tmp_path, code=None)["results"][0]

    runlens("snapshot", tmp_path, "--demo", "--no-logs")
    assert first_result()["outcome"] == "starts"

    saved = json.loads((tmp_path / "snapshot.json").read_text())
    next(row for row in saved["coverage"] if row["resource"] == "resourcequotas").update(
        state="forbidden", error="forbidden"
    )
    (tmp_path / "snapshot.json").write_text(json.dumps(saved))
    result = first_result()
    assert result["outcome"] == "unknown" and any("ResourceQuotas" in line for line in result["unknowns"])


def refusal(words):
    return s.warning(s.pod("idle"), "FailedCreate", f'Error creating: pods "earlier-0" is forbidden: {words}')


def test_an_export_without_policies_is_said_to_be_taken_at_its_word(runlens):
    result = fit_in(runlens, NODES, new_job())
    assert result["outcome"] == "starts" and NO_POLICIES in result["unknowns"]


@pytest.mark.parametrize(("words", "kind"), REFUSALS.items())
def test_a_start_is_unknown_if_an_event_shows_a_policy_that_the_export_lacks(runlens, words, kind):
    result = fit_in(runlens, [*NODES, refusal(words)], new_job())
    assert result["outcome"] == "unknown"
    assert f"A {kind} has refused pods in its namespace, and is not in the input." in result["unknowns"]


def test_a_refusal_in_another_namespace_changes_nothing(runlens):
    event = refusal(next(iter(REFUSALS)))
    event["metadata"]["namespace"] = "elsewhere"
    assert fit_in(runlens, [*NODES, event], new_job())["outcome"] == "starts"


def test_a_snapshot_that_read_them_needs_no_assumption(runlens):
    results = runlens.json("fit", "-f", ROOT / "tests/data/manifests/demo.yaml", "--demo", code=6)["results"]
    assert [result["outcome"] for result in results] == ["starts", "waits"]
    assert not any(NO_POLICIES in result["unknowns"] for result in results)
