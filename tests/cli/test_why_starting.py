"""Pods that have a node and do not start."""

import pytest

from harness.answers import check_why
from harness.scenes import (
    condition,
    exited,
    failed,
    family,
    job,
    machine,
    mounting,
    pod,
    printed,
    stage,
    stuck,
    terminating,
    with_event,
)


def past_its_mounts(spec=None):
    """The sandbox is made only once the volumes are mounted."""
    return pod(
        "run",
        stuck("ContainerCreating"),
        spec=spec,
        status={"conditions": [condition("PodReadyToStartContainers", at=500)]},
    )


# name: objects, logs, (lifecycle, cause, culprit, words of the answer)
CASES = {
    "a missing ConfigMap key": (
        [pod("run", stuck("CreateContainerConfigError", "couldn't find key lr in ConfigMap team/settings"))],
        {},
        ("failed", "config_missing", "run", "ConfigMap settings has no key lr"),
    ),
    "a missing Secret volume": (
        with_event(pod("run", stuck("ContainerCreating")), "FailedMount", 'volume "v" : secret "keys" not found'),
        {},
        ("failed", "secret_missing", "run", "Secret keys"),
    ),
    "no such command": (
        failed(exited(128, reason="StartError", message='exec: "trian": executable file not found in $PATH')),
        {},
        ("failed", "start_failed", "run-0", "not in the image"),
    ),
    "the wrong architecture": (
        failed(exited(255)),
        {"run-0": printed("exec /usr/bin/python: exec format error")},
        ("failed", "start_failed", "run-0", "exec format error"),
    ),
    "a rate limit": (
        [pod("run", stuck("ErrImagePull", "429 Too Many Requests - toomanyrequests"))],
        {},
        ("failed", "image_pull_failed", "run", "rate limit"),
    ),
    "a Secret that could not be fetched is not missing": (
        [
            pod(
                "run",
                stuck("CreateContainerConfigError", "failed to sync secret cache: timed out waiting for the condition"),
            )
        ],
        {},
        ("failed", "start_failed", "run", "secret cache"),
    ),
    "a missing image outranks the deadline that it ran into": (
        family(
            job("run", 1, "FailureTarget", "DeadlineExceeded"),
            terminating(pod("run-0", stuck("ImagePullBackOff", "train:1: not found"))),
        ),
        {},
        ("failed", "image_pull_failed", "run-0", "no such image"),
    ),
    "a volume that cannot be attached": (
        with_event(pod("run", stuck("ContainerCreating"), spec=mounting("data")), "FailedAttachVolume", "Multi-Attach"),
        {},
        ("placed", "volume_unavailable", "data", "Multi-Attach"),
    ),
    "a volume that has since been attached": (
        with_event(past_its_mounts(mounting("data")), "FailedAttachVolume", "Multi-Attach", at=900),
        {},
        ("placed", None, None, "starting containers"),
    ),
    "a Secret that has since been created": (
        with_event(past_its_mounts(), "FailedMount", 'volume "v" : secret "keys" not found', at=600, count=5),
        {},
        ("placed", None, None, "starting containers"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_cause_and_culprit(runlens, tmp_path, name):
    objects, logs, wanted = CASES[name]
    check_why(runlens, stage(tmp_path, [machine("gpu-1"), *objects], logs), *wanted)
