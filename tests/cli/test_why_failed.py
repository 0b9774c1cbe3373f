"""Failures that the recording does not have."""

import pytest

from harness.scenes import (
    INDEX,
    ago,
    condition,
    exited,
    job,
    machine,
    made,
    pod,
    printed,
    ranks,
    running,
    stage,
    stuck,
    template,
    unschedulable,
    warning,
)

WATCHDOG = "[rank0]: Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7) ran for 600001 milliseconds"
ECC = "RuntimeError: CUDA error: uncorrectable ECC error encountered"
TRACEBACK = ["Traceback (most recent call last):", '  File "train.py", line 9, in <module>', "    step()"]
LIMITED = template(resources={"memory": "1Gi"})
SERVER = template(resources={"memory": "1Gi"}, restartPolicy="Always")
LOOP = stuck("CrashLoopBackOff")


def failed(*states, reason="BackoffLimitExceeded", **fields):
    return ranks(job("run", len(states), "Failed", reason), states, **fields)


def disrupted(reason, message="", at=105):
    return {"conditions": [condition("DisruptionTarget", reason=reason, message=message, at=at)]}


def with_event(subject, *event, **fields):
    return [subject, warning(subject, *event, **fields)]


def with_rank(objects, rank, **status):
    objects[rank + 1]["status"] |= status
    return objects


def stalled(*pods):
    progress = condition("Progressing", False, "ProgressDeadlineExceeded")
    owner = made("apps/v1", "Deployment", "run", {"template": SERVER}, {"conditions": [progress]})
    return [owner, *(build(owner) for build in pods)]


def retried(*states):
    owner = job("run")
    ages = [ago(900 - 100 * attempt) for attempt in range(len(states))]
    return [owner, *(pod(f"try-{i}", s, owner=owner, creationTimestamp=ages[i]) for i, s in enumerate(states))]


def older_namesake_had(*event):
    return warning(pod("run", uid="an-earlier-pod"), *event)


# name: objects, logs, cause, culprit, words of the answer
CASES = {
    "the culprit exits last": (
        failed(exited(134, 110), exited(134, 109), exited(1, 90)),
        {"run-0": printed(WATCHDOG), "run-1": printed(WATCHDOG), "run-2": printed(*TRACEBACK, "KeyError: 'x'", at=91)},
        ("application_error", "run-2", "KeyError: 'x'"),
    ),
    "one root among 300 ranks": (
        failed(*(exited(1, 90 if rank == 277 else 100) for rank in range(300))),
        {f"run-{rank}": printed(ECC if rank == 277 else WATCHDOG) for rank in range(300)},
        ("gpu_hardware_error", "run-277", "on node gpu-1 and took 299 other ranks down"),
    ),
    "all ranks fail alike": (
        failed(exited(1), exited(1, 99)),
        {f"run-{rank}": printed(*TRACEBACK, f"FileNotFoundError: shard {rank}") for rank in range(2)},
        ("application_error", None, "each of its 2 ranks"),
    ),
    "all ranks time out": (
        failed(exited(134), exited(134, 99)),
        {"run-0": printed(WATCHDOG), "run-1": printed(WATCHDOG)},
        ("collective_timeout", None, "no earlier failure"),
    ),
    "one rank hangs": (
        ranks(job("run", 3), [exited(134), running(), exited(134)]),
        {"run-0": printed(WATCHDOG), "run-1": printed("step 9", at=800), "run-2": printed(WATCHDOG)},
        ("collective_timeout", "run-1", "rank 1 went silent"),
    ),
    "a hung rank is killed after its peers time out": (
        failed(exited(134), exited(137, 60), spec=LIMITED),
        {"run-0": printed(WATCHDOG), "run-1": printed("step 9", at=800)},
        ("collective_timeout", "run-1", "went silent"),
    ),
    "a rank is killed before its peers time out": (
        failed(exited(134), exited(137, 700), spec=LIMITED),
        {"run-0": printed(WATCHDOG), "run-1": printed("step 9", at=701)},
        ("memory_limit", "run-1", "probably"),
    ),
    "OOMKilled with any exit code": (failed(exited(1, reason="OOMKilled")), {}, ("memory_limit", "run-0", "killed")),
    "137 without a limit": (failed(exited(137)), {}, ("application_error", "run-0", "SIGKILL")),
    "without logs the first exit is blamed": (
        failed(exited(1, 90), exited(1, 120)),
        {},
        ("application_error", "run-1", "could not read the log"),
    ),
    "a termination message stands in for the log": (
        failed(exited(1, message="torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB")),
        {},
        ("gpu_out_of_memory", "run-0", "Tried to allocate"),
    ),
    "a quoted line has its token masked": (
        failed(exited(1)),
        {"run-0": printed("ERROR login failed for HF_TOKEN=hf_abcdefghijklmnopqrstuvwx")},
        ("application_error", "run-0", "HF_TOKEN=***"),
    ),
    "a drain": (
        failed(exited(137), spec=LIMITED, status=disrupted("EvictionByEvictionAPI")),
        {},
        ("disrupted", None, "gpu-1"),
    ),
    "a drain after the crash": (
        failed(exited(1, 500), status=disrupted("EvictionByEvictionAPI")),
        {},
        ("application_error", "run-0", "exited 1"),
    ),
    "a preemption outranks its peers' errors": (
        with_rank(failed(exited(1, 99), exited(143)), 1, **disrupted("PreemptionByScheduler")),
        {},
        ("disrupted", None, "preempted by the scheduler"),
    ),
    "a drain of a node whose GPU failed": (
        [
            *failed(exited(143), on="bad", spec=template(1), status=disrupted("EvictionByEvictionAPI")),
            machine("bad", problems=[condition("SysLogsXIDError", message="NVRM: Xid (PCI:0000:3b:00): 79,", at=130)]),
        ],
        {},
        ("gpu_hardware_error", "run-0", "node bad"),
    ),
    "a GPU fault from long before": (
        [
            *failed(exited(1), on="bad", spec=template(1)),
            machine("bad", problems=[condition("SysLogsXIDError", message="NVRM: Xid (PCI:0000:3b:00): 79,", at=9e4)]),
        ],
        {},
        ("application_error", "run-0", "exited 1"),
    ),
    "a reclaimed spot node": (
        failed(exited(137), status={"reason": "Terminated", "message": "in response to imminent node shutdown."}),
        {},
        ("node_lost", "gpu-1", "retry on another node"),
    ),
    "a deleted node": ([pod("run", on="gone")], {}, ("node_lost", "gone", "is gone")),
    "node pressure": (
        failed(exited(137), status={"reason": "Evicted", "message": "The node was low on resource: memory. Thres"}),
        {},
        ("node_pressure", "gpu-1", "low on memory"),
    ),
    "a failure policy": (failed(exited(42), reason="PodFailurePolicy"), {}, ("pod_failure_policy", "run-0", "42")),
    "a failure policy yields to a cause": (
        failed(exited(137, reason="OOMKilled"), reason="PodFailurePolicy"),
        {},
        ("memory_limit", "run-0", "memory"),
    ),
    "its pods are gone": ([job("run", 1, "Failed"), pod("other")], {}, ("unknown", None, "pods are gone")),
    "a Job that keeps retrying": (retried(exited(1, 850), exited(1, 750)), {}, ("crash_loop", "try-1", "exits 1")),
    "a loop at the memory limit": (
        [pod("run", LOOP, spec=SERVER, restarts=5, last=exited(137, reason="OOMKilled", ran=9))],
        {},
        ("memory_limit", "run", "5 restarts"),
    ),
    "a loop caught while it runs": (
        [pod("run", running(2), spec=SERVER, restarts=3, last=exited(1, 40, ran=5))],
        {},
        ("crash_loop", "run", "3 restarts"),
    ),
    "a crash outranks a failing probe": (
        with_event(
            pod("run", LOOP, spec=SERVER, restarts=3, last=exited(1, ran=9)), "Unhealthy", "Liveness probe failed: 500"
        ),
        {},
        ("crash_loop", "run", "exits 1"),
    ),
    "the probe of an earlier pod of that name": (
        [
            pod("run", LOOP, spec=SERVER, restarts=3, last=exited(137, ran=9)),
            older_namesake_had("Unhealthy", "Liveness probe failed: 500"),
        ],
        {},
        ("memory_limit", "run", "probably"),
    ),
    "a missing ConfigMap key": (
        [pod("run", stuck("CreateContainerConfigError", "couldn't find key lr in ConfigMap team/settings"))],
        {},
        ("config_missing", "run", "ConfigMap settings has no key lr"),
    ),
    "a missing Secret volume": (
        with_event(pod("run", stuck("ContainerCreating")), "FailedMount", 'volume "v" : secret "keys" not found'),
        {},
        ("secret_missing", "run", "Secret keys"),
    ),
    "no such command": (
        failed(exited(128, reason="StartError", message='exec: "trian": executable file not found in $PATH')),
        {},
        ("start_failed", "run-0", "not in the image"),
    ),
    "the wrong architecture": (
        failed(exited(255)),
        {"run-0": printed("exec /usr/bin/python: exec format error")},
        ("start_failed", "run-0", "exec format error"),
    ),
    "a rate limit": (
        [pod("run", stuck("ErrImagePull", "429 Too Many Requests - toomanyrequests"))],
        {},
        ("image_pull_failed", "run", "rate limit"),
    ),
    "a rollout that never becomes ready": (
        stalled(lambda owner: pod("new", spec=SERVER, status={"conditions": [condition("Ready", False)]}, owner=owner)),
        {},
        ("health_check_failed", "new", "readiness probe"),
    ),
    "a rollout that finds no node": (
        stalled(lambda owner: unschedulable("new", template(9), owner=owner)),
        {},
        ("deadline_exceeded", None, "the largest has 8"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_cause_and_culprit(runlens, tmp_path, name):
    objects, logs, (cause, culprit, words) = CASES[name]
    folder = stage(tmp_path, [machine("gpu-1"), *objects], logs)
    why = runlens.json("why", "run", "--from", folder)
    assert (why["lifecycle"], why["cause"], (why["culprit"] or {}).get("name")) == ("failed", cause, culprit), why
    assert words in str(why).replace("\\'", "'")
    assert why["next_steps"]


def test_a_replaced_rank_is_not_blamed_for_a_later_failure(runlens, tmp_path):
    objects = failed(exited(134, 99), exited(1))
    early = pod("early", exited(2, 2000), owner=objects[0], labels={INDEX: "0"}, creationTimestamp=ago(4000))
    logs = {"early": printed("ERROR cache is cold", at=2001), "run-0": printed(WATCHDOG), "run-1": printed("ERROR nan")}
    why = runlens.json("why", "run", "--from", stage(tmp_path, [*objects, early], logs))
    assert (why["culprit"]["name"], why["victims"]) == ("run-1", ["run-0"])


@pytest.mark.parametrize(("last_words_at", "is_silent"), [((2400, 2500), True), ((2400, 30), False)])
def test_a_running_job_is_called_silent_only_when_all_its_ranks_are(runlens, tmp_path, last_words_at, is_silent):
    logs = {f"run-{rank}": printed("step 9", at=at) for rank, at in enumerate(last_words_at)}
    folder = stage(tmp_path, ranks(job("run", 2), [running(), running()]), logs)
    (line,) = runlens("why", "run", "--from", folder).stdout.splitlines()
    assert ("printed nothing for 40m" in line) == is_silent


def test_cluster_text_cannot_move_the_cursor(runlens, tmp_path):
    hostile = "ERROR \x1b[2J\x1b]0;title\x07gone \x9b1A"
    folder = stage(tmp_path, failed(exited(1)), {"run-0": printed(hostile)})
    assert "ERROR gone" in (text := runlens("why", "run", "--from", folder).stdout)
    assert not set(text) & set("\x1b\x07\x9b")
