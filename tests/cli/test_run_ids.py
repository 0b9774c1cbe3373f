"""An id names one run, also where two API groups have a kind of one name."""

import pytest

from harness.recordings import NAMESPACE
from harness.scenes import completed, exited, job, machine, made, pod, stage, template, terminating


def owned_pod(api, kind, name="train", state=None):
    """A pod, whose owner is not in the file."""
    owner = made(api, kind, name, {}, uid=f"uid-of-{api}")
    return pod(f"{name}-{api.partition('/')[0]}", state, owner=owner)


def ids(runlens, folder, *flags):
    return {
        line.removeprefix(f"{NAMESPACE}/") for line in runlens("--from", folder, "-o", "name", *flags).stdout.split()
    }


@pytest.mark.parametrize(
    ("owners", "wanted"),
    [
        ([("batch.volcano.sh/v1alpha1", "Job")], {"job.batch.volcano.sh/train"}),
        ([("apps.kruise.io/v1beta1", "StatefulSet")], {"statefulset.apps.kruise.io/train"}),
        ([("kubeflow.org/v1", "Notebook")], {"notebook/train"}),
        (
            [("kubeflow.org/v1", "Notebook"), ("lab.example/v1", "Notebook")],
            {"notebook.kubeflow.org/train", "notebook.lab.example/train"},
        ),
    ],
)
def test_an_id_has_the_group_where_the_name_would_mean_another_kind(runlens, tmp_path, owners, wanted):
    folder = stage(tmp_path, [owned_pod(*owner) for owner in owners])
    assert ids(runlens, folder) == wanted
    for name in wanted:
        assert runlens.json("why", f"{NAMESPACE}/{name}", "--from", folder)["run_id"] == f"{NAMESPACE}/{name}"


@pytest.mark.parametrize("typed", [f"{NAMESPACE}/job/train", "job/train", "jobs.v1alpha1.batch.volcano.sh/train"])
def test_the_short_form_resolves_while_it_names_one_run(runlens, tmp_path, typed):
    folder = stage(tmp_path, [owned_pod("batch.volcano.sh/v1alpha1", "Job")])
    assert runlens.json("why", typed, "--from", folder)["run_id"] == f"{NAMESPACE}/job.batch.volcano.sh/train"


def test_a_group_chooses_between_namesakes(runlens, tmp_path):
    folder = stage(tmp_path, [job("train"), owned_pod("batch.volcano.sh/v1alpha1", "Job", state=exited(1))])
    assert "names 2 runs" in runlens("why", "job/train", "--from", folder, code=2).stderr
    assert runlens.json("why", "job.batch/train", "--from", folder)["run_id"] == f"{NAMESPACE}/job/train"
    assert ids(runlens, folder, "--kind", "job.batch") == {"job/train"}
    assert ids(runlens, folder, "--kind", "job") == {"job/train", "job.batch.volcano.sh/train"}


def test_the_pods_of_a_deleted_owner_are_a_run_while_they_hold_a_node(runlens, tmp_path):
    stopping = terminating(pod("saver-0", spec=template(7), owner=job("saver")))
    stopped = terminating(pod("done-0", completed(), spec=template(1), owner=job("done")))
    folder = stage(tmp_path, [machine("gpu-1"), job("other"), stopping, stopped])
    (run,) = runlens.json("runs", "--from", folder, "--lifecycle", "ended")["runs"]
    assert (run["name"], run["cause"], run["gpus"]["held"]) == ("saver", "stopped", 7)
    assert run["summary"] == "stopping: 1 deleted pod left, with 7 GPUs"
