"""Which rank of a distributed run failed first, on its own account."""

import pytest

from harness.answers import check_why
from harness.log_lines import CUDA_OOM, ECC, WATCHDOG, raised
from harness.scenes import (
    INDEX,
    LIMITED,
    ago,
    completed,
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
        ("failed", "gpu_out_of_memory", "run-0", "took 2 other ranks down", "It is close"),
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
