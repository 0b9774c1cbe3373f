"""The admission policy in deploy/submitter, and `--mine`, on a real API server."""

import json

import pytest

from harness import job, wait_until
from harness.builders import schemaless_crd
from harness.paths import ROOT

KEY = "runlens/submitter"
ADA, GRACE = "oidc:ada@example.com", "grace"


def acting(user):
    return ("--as", user, "--as-group", "system:masters", "-n", "default")


def create(lab, user, subject, *flags):
    return json.loads(lab.kubectl("create", "-f", "-", "-o", "json", *acting(user), *flags, stdin=json.dumps(subject)))


def stamp_of(subject):
    return subject["metadata"].get("annotations", {}).get(KEY)


@pytest.fixture(scope="module")
def lab(start_lab):
    with start_lab(nodes=0, gates=("MutatingAdmissionPolicy",)) as started:
        policy = (ROOT / "deploy/submitter/policy.yaml").read_text()
        started.kubectl("apply", "-f", "-", stdin=policy.replace("k8s.io/v1\n", "k8s.io/v1beta1\n"))
        wait_until(lambda: stamp_of(create(started, ADA, job("probe"), "--dry-run=server")), "the policy")
        yield started


def test_the_creator_is_stamped_and_nobody_can_change_it(lab):
    forged = job("forged")
    forged["metadata"]["annotations"] = {KEY: ADA}
    assert stamp_of(create(lab, GRACE, forged)) == GRACE
    for change in (f"{KEY}=somebody", f"{KEY}-"):
        lab.kubectl("annotate", "--overwrite", "job/forged", change, *acting(ADA))
        assert stamp_of(lab.get("job/forged", "-n", "default")) == GRACE


def test_the_jobs_of_a_cronjob_and_custom_kinds_are_stamped(lab):
    spec = {"schedule": "@daily", "jobTemplate": {"spec": job("")["spec"]}}
    cron = {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "nightly"}, "spec": spec}
    assert stamp_of(create(lab, ADA, cron)["spec"]["jobTemplate"]) == ADA
    lab.apply(schemaless_crd("ray.io", "RayJob"))
    ray = {"apiVersion": "ray.io/v1", "kind": "RayJob", "metadata": {"name": "tune"}}
    wait_until(lambda: stamp_of(create(lab, ADA, ray, "--dry-run=server")) == ADA, "the kind's schema")


def test_mine_is_whom_the_api_server_takes_you_for(runlens, lab):
    labels = {"case": "mine"}
    create(lab, ADA, job("of-ada", labels=labels))
    create(lab, GRACE, job("of-grace", labels=labels))
    copied = job("launched", labels=labels | {"skypilot-user": "ada"})
    create(lab, "system:serviceaccount:kube-system:launcher", copied)
    runlens = runlens.inside(lab).with_env(USER=GRACE)
    mine = runlens.json("--mine", "-l", "case=mine", *acting(ADA))["runs"]
    assert {run["name"]: run["submitter"] for run in mine} == {"of-ada": ADA, "launched": "ada"}
