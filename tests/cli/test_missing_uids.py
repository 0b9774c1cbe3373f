"""Objects that were saved without their UIDs are joined by kind, namespace and name."""

import pytest

from harness.scenes import job, machine, pod, stage


@pytest.mark.parametrize("stripped", [["owner"], ["reference"], ["owner", "reference"]])
def test_a_pod_finds_the_job_of_its_namespace(runlens, tmp_path, stripped):
    objects = [machine("gpu-1")]
    for namespace in ("audio", "vision"):
        owner = job("train", namespace=namespace)
        member = pod(f"of-{namespace}", owner=owner, namespace=namespace)
        holders = {"owner": owner["metadata"], "reference": member["metadata"]["ownerReferences"][0]}
        for holder in stripped:
            del holders[holder]["uid"]
        objects += [owner, member]
    runs = runlens.json("inventory", "-A", "--from", stage(tmp_path / "saved", objects))["runs"]
    assert sorted((run["run_id"], [member["name"] for member in run["pods"]]) for run in runs) == [
        ("audio/job/train", ["of-audio"]),
        ("vision/job/train", ["of-vision"]),
    ]


def test_two_real_uids_that_differ_stay_apart(runlens, tmp_path):
    leftover = pod("leftover", owner=job("train", uid="earlier"))
    objects = [machine("gpu-1"), job("train", uid="later"), job("other", uid=None), leftover]
    runs = runlens.json("inventory", "-A", "--from", stage(tmp_path / "saved", objects))["runs"]
    assert [run["pods"] for run in runs if run["uid"] == "later"] == [[]]
