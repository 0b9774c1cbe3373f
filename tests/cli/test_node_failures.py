"""Which failures count against a node, and how it shows a run that is stopping."""

import pytest

from harness.scenes import (
    LIMITED,
    exited,
    job,
    machine,
    oom_killed,
    pod,
    printed,
    ranks,
    stage,
    template,
    terminating,
)

KEY_ERROR = ("Traceback (most recent call last):", '  File "train.py", line 3, in <module>', "KeyError: 'lr'")
ECC = "RuntimeError: CUDA error: uncorrectable ECC error encountered"
NO_GPU = "RuntimeError: No CUDA GPUs are available"
WATCHDOG = "[Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE)"


def ended(reason, message=""):
    return {"state": exited(137), "status": {"reason": reason, "message": message}}


def start_error(message):
    return {"state": exited(128, reason="StartError", message=message)}


# name: fields of the pod, its log, whether it counts
FAILURES = {
    "a Python error": ({"state": exited(1)}, KEY_ERROR, False),
    "exit 1 and no log": ({"state": exited(1)}, (), False),
    "out of GPU memory": ({"state": exited(1)}, ["torch.OutOfMemoryError: CUDA out of memory."], False),
    "its own memory limit": ({"state": oom_killed(), "spec": LIMITED}, (), False),
    "its own storage limit": (ended("Evicted", "Pod ephemeral local storage usage exceeds the total limit"), (), False),
    "its own deadline": (ended("DeadlineExceeded"), (), False),
    "a wrong command": (start_error('exec: "pyton": executable file not found in $PATH'), (), False),
    "too little shared memory": ({"state": exited(135)}, ["RuntimeError: unable to allocate shared memory"], False),
    "no GPU, and none asked for": ({"state": exited(1), "spec": template()}, [NO_GPU], False),
    "no GPU, though it was given one": ({"state": exited(1)}, [NO_GPU], True),
    "an ECC error in the log": ({"state": exited(1)}, [ECC], True),
    "an ECC error in the status": ({"state": exited(1, message=ECC)}, (), True),
    "a collective's timeout": ({"state": exited(1)}, [WATCHDOG], True),
    "a bus error": ({"state": exited(135)}, (), True),
    "the node's memory": ({"state": oom_killed()}, (), True),
    "node pressure": (ended("Evicted", "The node was low on resource: memory."), (), True),
    "a refusal by the kubelet": (ended("UnexpectedAdmissionError"), (), True),
    "the GPU runtime": (start_error("nvidia-container-cli: device error: unknown device"), (), True),
    "a container that vanished": ({"state": exited(137, reason="ContainerStatusUnknown")}, (), True),
}


@pytest.mark.parametrize("case", FAILURES)
def test_only_what_can_be_its_fault_counts(runlens, tmp_path, case):
    fields, log, counts = FAILURES[case]
    pods = [pod(name, **{"spec": template(1), **fields}) for name in "abc"]
    stage(tmp_path, [machine("gpu-1"), *pods], {name: printed(*log) for name in "abc" if log})
    [row] = runlens.json("nodes", "--from", tmp_path)["nodes"]
    assert row["problems"] == (["3 runs failed here"] if counts else [])
    assert (row["suspect"], len(row["failed_runs"])) == (counts, 3 if counts else 0)


def test_the_peers_of_a_rank_with_a_bug_do_not_count(runlens, tmp_path):
    objects, logs = [machine("gpu-1"), machine("gpu-2")], {}
    for name in "abc":
        owner, culprit, peer = ranks(job(name, 2, "Failed"), [exited(1, at=99), exited(1)], spec=template(1))
        peer["spec"]["nodeName"] = "gpu-2"
        objects += [owner, culprit, peer]
        logs |= {f"{name}-0": printed(*KEY_ERROR, at=110), f"{name}-1": printed(WATCHDOG)}
    assert runlens.json("nodes", "--problems", "--from", stage(tmp_path, objects, logs))["nodes"] == []


def test_a_node_names_the_deleted_run_that_still_holds_it(runlens, tmp_path):
    stage(tmp_path, [machine("gpu-1"), terminating(pod("saver-0", spec=template(7), owner=job("saver"))), job("other")])
    assert "saver (stopping)" in runlens("nodes", "--from", tmp_path).stdout
    [row] = runlens.json("nodes", "gpu-1", "--from", tmp_path)["nodes"]
    assert [(run["run_id"], run["gpus"], run["stopping"]) for run in row["runs"]] == [("team/job/saver", 7, True)]
    assert [run["outcome"] for run in row["drain"]["runs"]] == ["wait"]
    assert "it is stopping" in runlens("nodes", "gpu-1", "--from", tmp_path).stdout
