"""Which rank of a distributed run failed first, on its own account."""

import pytest

from harness.answers import check_why
from harness.log_lines import CUDA_OOM, ECC, WATCHDOG, raised
from harness.scenes import (
    INDEX,
    LIMITED,
    ago,
    completed,
    condition,
    exited,
    failed,
    job,
    machine,
    oom_killed,
    pod,
    printed,
    ranks,
    running,
    stage,
    stuck,
    template,
    unschedulable,
)

PIP_WARNING = (
    "ERROR: pip's dependency resolver does not currently take into account all the packages that are installed."
)
NOBODY_JOINED = "torch.distributed.DistStoreError: Timed out after 901 seconds waiting for clients. 1/2 clients joined."


# name: objects, logs, (lifecycle, cause, culprit, words of the answer)
CASES = {
    "the culprit exits last": (
        failed(exited(134, 110), exited(134, 109), exited(1, 90)),
        {"run-0": printed(WATCHDOG), "run-1": printed(WATCHDOG), "run-2": raised("KeyError: 'x'", at=91)},
        ("failed", "application_error", "run-2", "KeyError: 'x'"),
    ),
    "one root among 300 ranks": (
        failed(*(exited(1, 90 if rank == 277 else 100) for rank in range(300))),
        {f"run-{rank}": printed(ECC if rank == 277 else WATCHDOG) for rank in range(300)},
        ("failed", "gpu_hardware_error", "run-277", "on node gpu-1 and took 299 other ranks down"),
    ),
    "all ranks fail alike": (
        failed(exited(1), exited(1, 99)),
        {f"run-{rank}": raised(f"FileNotFoundError: shard {rank}") for rank in range(2)},
        ("failed", "application_error", None, "each of its 2 ranks"),
    ),
    "all ranks time out": (
        failed(exited(134), exited(134, 99)),
        {"run-0": printed(WATCHDOG), "run-1": printed(WATCHDOG)},
        ("failed", "collective_timeout", None, "no earlier failure"),
    ),
    "one rank hangs": (
        ranks(job("run", 3), [exited(134), running(), exited(134)]),
        {"run-0": printed(WATCHDOG), "run-1": printed("step 9", at=800), "run-2": printed(WATCHDOG)},
        ("failed", "collective_timeout", "run-1", "rank 1 went silent"),
    ),
    "a hung rank is killed after its peers time out": (
        failed(exited(134), exited(137, 60), spec=LIMITED),
        {"run-0": printed(WATCHDOG), "run-1": printed("step 9", at=800)},
        ("failed", "collective_timeout", "run-1", "went silent"),
    ),
    "a rank is killed before its peers time out": (
        failed(exited(134), exited(137, 700), spec=LIMITED),
        {"run-0": printed(WATCHDOG), "run-1": printed("step 9", at=701)},
        ("failed", "memory_limit", "run-1", "probably"),
    ),
    "without logs the first exit is blamed": (
        failed(exited(1, 90), exited(1, 120)),
        {},
        ("failed", "application_error", "run-1", "could not read the log"),
    ),
    "two ranks run out of GPU memory and two time out": (
        failed(exited(1), exited(1, 99), exited(134, 90), exited(134, 90)),
        {
            "run-0": raised(CUDA_OOM),
            "run-1": raised(CUDA_OOM, 100),
            "run-2": printed(WATCHDOG, at=91),
            "run-3": printed(WATCHDOG, at=91),
        },
        ("failed", "gpu_out_of_memory", "run-0", "took 2 other ranks down", "within two seconds"),
    ),
    "a known cause outranks an earlier exit without a log": (
        failed(exited(1, 110), exited(1)),
        {"run-1": raised(CUDA_OOM)},
        ("failed", "gpu_out_of_memory", "run-1", "could not read the log of run-0"),
    ),
    "all ranks are killed at their limit": (
        failed(oom_killed(), oom_killed(), spec=LIMITED),
        {},
        ("failed", "memory_limit", None, "each of its 2 ranks"),
    ),
    "an OOM kill outranks a peer's reset connection in the same second": (
        failed(exited(1), oom_killed()),
        {"run-0": raised("ConnectionResetError: [Errno 104] Connection reset by peer", 100.4)},
        ("failed", "memory_limit", "run-1", "rank 1 was killed"),
    ),
    "a peer's old error line does not outrank an OOM kill": (
        failed(exited(137, 60), oom_killed()),
        {"run-0": printed("ERROR wandb: failed to upload artifact", at=400)},
        ("failed", "memory_limit", "run-1", "40s later"),
    ),
    "a peer's old error line does not outrank a full GPU": (
        failed(exited(137, 60), exited(1)),
        {"run-0": printed(PIP_WARNING, at=900), "run-1": raised(CUDA_OOM)},
        ("failed", "gpu_out_of_memory", "run-1", "40s later"),
    ),
    "independent shards are not each other's victims": (
        failed(exited(1, 2000), completed(1000), exited(1), reason="FailedIndexes"),
        {"run-0": raised("KeyError: 'a'", 2001), "run-2": raised("ValueError: b")},
        ("failed", "application_error", "run-0", "rank 0 exited 1.", "Rank 2 exited 1, 31m later"),
    ),
    "the awaited rank has no node": (
        [
            *ranks(job("run", 2), [exited(1)]),
            unschedulable("run-1", template(9), owner=job("run"), labels={INDEX: "1"}),
        ],
        {"run-0": raised(NOBODY_JOINED)},
        ("failed", "collective_timeout", "run-1", "the largest has 8"),
    ),
    "the awaited rank cannot pull its image": (
        ranks(job("run", 2), [exited(1), stuck("ImagePullBackOff", "train:1: not found")]),
        {"run-0": raised(NOBODY_JOINED)},
        ("failed", "image_pull_failed", "run-1", "took 1 other rank down"),
    ),
    "a rank that is told of a timeout is a victim": (
        failed(exited(1, 104), exited(1, 100)),
        {
            "run-0": printed("Received a dump signal due to a collective timeout from rank 3", at=105),
            "run-1": raised("KeyError: 'labels'"),
        },
        ("failed", "application_error", "run-1", "labels"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_cause_and_culprit(runlens, tmp_path, name):
    objects, logs, wanted = CASES[name]
    check_why(runlens, stage(tmp_path, [machine("gpu-1"), *objects], logs), *wanted)


def wide_failure(runlens, folder, count, others):
    """Rank 5 raises an error, and nine seconds later all others exit with that code too."""
    objects = failed(*(exited(1, 100 if rank == 5 else 91) for rank in range(count)))
    logs = {f"run-{rank}": others for rank in range(count)} | {"run-5": raised("KeyError: 'speaker'")}
    why = runlens.json("why", "run", "--from", stage(folder, objects, logs))
    return why, {evidence["label"]: evidence["text"] for evidence in why["evidence"]}


def test_all_victims_are_counted(runlens, tmp_path):
    why, evidence = wide_failure(runlens, tmp_path, 64, printed(WATCHDOG, at=92))
    assert "rank 5 exited 1 and took 63 other ranks down" in why["summary"]
    assert len(why["victims"]) == 63
    assert "Same failure" not in evidence


def test_victims_whose_logs_were_not_read_make_the_count_a_lower_bound(runlens, tmp_path):
    why, evidence = wide_failure(runlens, tmp_path, 200, printed(WATCHDOG, at=92))
    assert "rank 5 exited 1 and took at least 143 other ranks down" in why["summary"]
    assert evidence["Also"] == "56 ranks exited 1, 9s later; their logs were not read."
    assert "Same failure" not in evidence


def test_an_error_of_all_ranks_that_were_read_has_no_culprit(runlens, tmp_path):
    why, _ = wide_failure(runlens, tmp_path, 200, raised("KeyError: 'speaker'", 92))
    assert "at least 144 of its 200 ranks exited 1" in why["summary"]
    assert why["culprit"] is None


def on_a_node_with_its_clock(rank, exit_at, ahead=0):
    """A rank that was bound 1000 seconds ago, and started two seconds later."""
    status = {"startTime": ago(1000 - ahead), "conditions": [condition("PodScheduled", at=1000)]}
    state = exited(1, exit_at - ahead, ran=998 - exit_at)
    fields = {"owner": job("run"), "labels": {INDEX: str(rank)}, "creationTimestamp": ago(1000)}
    return pod(f"run-{rank}", state, on=f"gpu-{rank}", status=status, **fields)


@pytest.mark.parametrize(
    ("errors", "told"),
    [
        ((0, 0, 0), None),
        ((-120, 0, 0), "the clock of gpu-0 seems to be 2m behind"),
        ((0, 120, 0), "the clock of gpu-1 seems to be 2m ahead"),
        ((-120, -120, -120), None),
    ],
)
def test_a_node_with_a_wrong_clock_does_not_change_the_culprit(runlens, tmp_path, errors, told):
    members = [on_a_node_with_its_clock(rank, 400 if rank == 1 else 391, errors[rank]) for rank in range(3)]
    why = runlens.json("why", "run", "--from", stage(tmp_path, [job("run", 3, "Failed"), *members]))
    assert why["culprit"]["name"] == "run-1"
    assert "9s later" in str(why["evidence"])
    assert told in str(why["evidence"]) if told else "clock" not in str(why["evidence"])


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
