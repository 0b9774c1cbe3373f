"""What an owner's own status says counts, and what is past or normal does not."""

import pytest

from harness.operators import deployment
from harness.scenes import ago, family, machine, made, pod, stage

KSERVE, KNATIVE = "serving.kserve.io/v1beta1", "serving.knative.dev/v1"
SPARK, VOLCANO = "sparkoperator.k8s.io/v1beta2", "batch.volcano.sh/v1alpha1"
TASKS = {"queue": "research", "tasks": [{"name": "w", "replicas": 1}]}


def owner(api, kind, status, spec=None):
    return made(api, kind, "run", spec or {}, status)


def with_pod(parent, age):
    return [parent, pod("run-w-0", owner=parent, creationTimestamp=ago(age))]


def ready(status, reason=""):
    return {"conditions": [{"type": "Ready", "status": status, "reason": reason, "message": "no route"}]}


def restarted(times):
    return owner(VOLCANO, "Job", {"state": {"phase": "Running"}, "retryCount": times}, TASKS)


READY = owner(KNATIVE, "Service", ready("True"))
SUBMISSION = {
    "applicationState": {"state": "SUBMISSION_FAILED", "errorMessage": "no such jar, password=hunter2hunter2"}
}
CASES = {
    "an idle service": (family(READY, deployment(0)[0]), "ended", "stopped", "scaled to zero"),
    "a service whose pods were not found": ([READY], "active", None, "ready by its own status"),
    "a failed service": ([owner(KSERVE, "InferenceService", ready("False", "X"))], "failed", "not_serving", "no route"),
    "a service on its way": ([owner(KNATIVE, "Service", ready("Unknown"))], "waiting", "queued", "no pod yet"),
    "a failed submission": ([owner(SPARK, "SparkApplication", SUBMISSION)], "failed", "start_failed", "password=***"),
    "a gang outside its queue": ([owner(VOLCANO, "Job", {}, TASKS)], "waiting", "queued", "queue research"),
    "restarts that go on": (with_pod(restarted(9), 60), "failed", "crash_loop", "9 times"),
    "restarts that are past": (with_pod(restarted(9), 1800), "active", None, "1 of 1 pod running"),
    "one restart": (with_pod(restarted(1), 60), "active", None, "1 of 1 pod running"),
}


@pytest.mark.parametrize("case", CASES)
def test_verdict(runlens, tmp_path, case):
    objects, lifecycle, cause, words = CASES[case]
    folder = stage(tmp_path, [machine("gpu-1"), pod("other"), *objects])
    why = runlens.json("why", "run", "--from", folder)
    assert (why["lifecycle"], why["cause"]) == (lifecycle, cause)
    assert words in runlens("why", "run", "--from", folder).stdout
