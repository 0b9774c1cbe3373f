"""What a single pod's exit, its log and its Job say of a failure."""

import pytest

from harness.answers import check_why
from harness.log_lines import raised
from harness.scenes import LIMITED, ending, exited, failed, job, machine, pod, printed, stage, template, with_status


def ended_by_policy(message):
    """Its pods are gone. The other pod shows that pods were read."""
    return [
        with_status(job("run"), **ending("Failed", "PodFailurePolicy", f"{message} matching FailJob rule at index 0")),
        pod("other"),
    ]


# name: objects, logs, (lifecycle, cause, culprit, words of the answer)
CASES = {
    "OOMKilled with any exit code": (
        failed(exited(1, reason="OOMKilled")),
        {},
        ("failed", "memory_limit", "run-0", "killed"),
    ),
    "137 without a limit": (failed(exited(137)), {}, ("failed", "application_error", "run-0", "SIGKILL")),
    "a termination message stands in for the log": (
        failed(exited(1, message="torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB")),
        {},
        ("failed", "gpu_out_of_memory", "run-0", "Tried to allocate"),
    ),
    "a quoted line has its token masked": (
        failed(exited(1)),
        {"run-0": printed("ERROR login failed for HF_TOKEN=hf_abcdefghijklmnopqrstuvwx")},
        ("failed", "application_error", "run-0", "HF_TOKEN=***"),
    ),
    "a failure policy": (
        failed(exited(42), reason="PodFailurePolicy"),
        {},
        ("failed", "pod_failure_policy", "run-0", "42"),
    ),
    "a failure policy yields to a cause": (
        failed(exited(137, reason="OOMKilled"), reason="PodFailurePolicy"),
        {},
        ("failed", "memory_limit", "run-0", "memory"),
    ),
    "its pods are gone": ([job("run", 1, "Failed"), pod("other")], {}, ("failed", "unknown", None, "pods are gone")),
    "a failure policy on an exit code outlives the pod": (
        ended_by_policy("Container main for pod team/run-x failed with exit code 42"),
        {},
        ("failed", "pod_failure_policy", None, "exit code 42"),
    ),
    "a failure policy on a condition outlives the pod": (
        ended_by_policy("Pod team/run-x has condition DisruptionTarget"),
        {},
        ("failed", "pod_failure_policy", None, "DisruptionTarget"),
    ),
    "a lone pod's reset connection is its own error": (
        failed(exited(1)),
        {"run-0": raised("RuntimeError: Connection reset by peer")},
        ("failed", "application_error", "run-0", "reset by peer"),
    ),
    "a lone pod's closed connection is its own error": (
        failed(exited(1)),
        {"run-0": raised("redis.exceptions.ConnectionError: Connection closed by peer")},
        ("failed", "application_error", "run-0", "redis"),
    ),
    "a lone pod's NCCL error is still a collective's": (
        failed(exited(1)),
        {
            "run-0": raised(
                "torch.distributed.DistBackendError: NCCL error in: NCCLUtils.hpp:275, unhandled system error"
            )
        },
        ("failed", "collective_timeout", None, "NCCL errors"),
    ),
    "an old error line does not explain a kill": (
        failed(exited(137), spec=LIMITED),
        {"run-0": printed("ERROR could not reach metrics endpoint", at=800)},
        ("failed", "memory_limit", "run-0", "probably"),
    ),
    "the pod's own memory limit binds its containers": (
        failed(exited(137), spec={"spec": template()["spec"] | {"resources": {"limits": {"memory": "4Gi"}}}}),
        {},
        ("failed", "memory_limit", "run-0", "4Gi"),
    ),
    "TensorFlow gives its reason below the frames of a graph node": (
        failed(exited(1)),
        {
            "run-0": raised("tensorflow.python.framework.errors_impl.ResourceExhaustedError: Graph execution error:")
            + printed(
                "Detected at node 'dense/MatMul' defined at (most recent call last):",
                '    File "model.py", line 4, in call',
                "      dense(x)",
                "Node: 'dense/MatMul'",
                "OOM when allocating tensor with shape[4096,50000] on /device:GPU:0 by allocator GPU_0_bfc",
            )
        },
        ("failed", "gpu_out_of_memory", "run-0", "OOM when allocating"),
    ),
    "a script that cannot be run is not the image's architecture": (
        failed(exited(1)),
        {"run-0": raised("OSError: [Errno 8] Exec format error: './prepare.sh'")},
        ("failed", "application_error", "run-0", "prepare.sh"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_cause_and_culprit(runlens, tmp_path, name):
    objects, logs, wanted = CASES[name]
    check_why(runlens, stage(tmp_path, [machine("gpu-1"), *objects], logs), *wanted)


def test_cluster_text_cannot_move_the_cursor(runlens, tmp_path):
    hostile = "ERROR \x1b[2J\x1b]0;title\x07gone \x9b1A"
    folder = stage(tmp_path, failed(exited(1)), {"run-0": printed(hostile)})
    assert "ERROR gone" in (text := runlens("why", "run", "--from", folder).stdout)
    assert not set(text) & set("\x1b\x07\x9b")
