"""Failures of JobSets, Kubeflow's jobs, RayJobs and Argo's Workflows."""

import pytest

from harness.answers import check_why
from harness.log_lines import CUDA_OOM, ECC, PEER_CLOSED, raised
from harness.operators import job_set, mpi_job, on_ray_cluster, pytorch_job, ray_job, replicated_job, workflow
from harness.scenes import (
    LOOP,
    RESTARTING,
    SERVER,
    completed,
    container,
    crashing,
    created,
    ending,
    exited,
    machine,
    oom_killed,
    pod,
    pod_of,
    printed,
    running,
    stage,
    stuck,
    template,
    unschedulable,
)

FAILED = ending("Failed")
ACTOR_DIED = "ray.exceptions.ActorDiedError: The actor died because its node has died"
ENTRYPOINT_FAILED = "Job entrypoint command failed with exit code 1, last available logs (truncated to 20,000 chars):"


def failed_ray_job(last_line):
    return ray_job("Failed", "FAILED", reason="AppFailed", message=f"{ENTRYPOINT_FAILED}\n{last_line}")


def restarted(name, last, since, spec=RESTARTING):
    return pod(name, running(since), spec=spec, restarts=1, last=last)


def step(name, main, wait, age=3000):
    """An Argo pod that has ended: the step runs in `main`, and `wait` saves its outputs."""
    phase = "Failed" if any(state["terminated"]["exitCode"] for state in (main, wait)) else "Succeeded"
    return created(age, pod_of(name, phase, container("wait", wait), container("main", main)))


# name: objects, logs, (lifecycle, cause, culprit, words of the answer)
CASES = {
    "a JobSet counts ranks across its Jobs": (
        job_set(
            replicated_job("node", 0, pod("a"), pod("b")),
            replicated_job("node", 1, pod("c", exited(1)), pod("d", exited(137, 90)), ends="Failed"),
            status=FAILED,
        ),
        {"c": raised(CUDA_OOM)},
        ("failed", "gpu_out_of_memory", "c", "rank 2 ran out"),
    ),
    "a crash in a JobSet outranks another Job's deadline": (
        job_set(
            replicated_job("node", 0, pod("greedy", oom_killed(700)), ends="Failed"),
            replicated_job("node", 1, ends="Failed", reason="DeadlineExceeded"),
            status=FAILED,
        ),
        {},
        ("failed", "memory_limit", "greedy", "lack of memory"),
    ),
    "a JobSet with two ranks 0 is asked for logs by pod": (
        job_set(
            replicated_job("driver", 0, pod("driver", exited(1, 90)), ends="Failed"),
            replicated_job("node", 0, pod("greedy", oom_killed(700)), pod("peer", exited(1, 95)), ends="Failed"),
            status=FAILED,
        ),
        {"driver": raised(PEER_CLOSED, 91), "peer": raised(PEER_CLOSED, 96)},
        ("failed", "memory_limit", "greedy", "--pod greedy"),
    ),
    "a PyTorchJob's master restarted once, and its workers loop": (
        pytorch_job(
            restarted("master", oom_killed(), 20),
            *(pod(name, LOOP, spec=RESTARTING, restarts=3, last=exited(1, 30, ran=20)) for name in "ab"),
        ),
        {name: raised(PEER_CLOSED, 31) for name in "ab"},
        ("failed", "memory_limit", "master", "took 2 other ranks down"),
    ),
    "a failed PyTorchJob whose pods run again": (
        pytorch_job(
            restarted("master", exited(1, 72), 70),
            restarted("greedy", oom_killed(), 70),
            restarted("peer", exited(1, 72), 70),
            status=FAILED,
        ),
        {},
        ("failed", "memory_limit", "greedy", "rank 1 was killed"),
    ),
    "an MPI worker takes the launcher down": (
        mpi_job(
            pod("launcher", exited(255, 95)),
            pod("peer"),
            pod("greedy", oom_killed()),
            status=FAILED,
            launcher_ends="Failed",
        ),
        {"launcher": printed("ORTE has lost communication with a remote daemon.", at=96)},
        ("failed", "memory_limit", "greedy", "launcher exited 255"),
    ),
    "an MPI launcher loops while a worker has no node": (
        mpi_job(
            crashing("launcher", template(restartPolicy="OnFailure")),
            pod("placed"),
            unschedulable("unplaced", template(9)),
        ),
        {"launcher": printed("ORTE was unable to reliably start one or more daemons.")},
        ("failed", "insufficient_resources", None, "unable to reliably start", "the largest has 8"),
    ),
    "MPI workers are killed after a success": (
        mpi_job(
            pod("launcher", completed()),
            pod("worker", exited(137, 60)),
            status=ending("Succeeded"),
            launcher_ends="Complete",
        ),
        {},
        ("ended", None, None, "succeeded"),
    ),
    "a RayJob's status stands in for the log": (
        on_ray_cluster(
            failed_ray_job(CUDA_OOM), pod("head"), pod("worker"), [pod("submitter", completed(90))], "Complete"
        ),
        {},
        ("failed", "gpu_out_of_memory", None, "Tried to allocate"),
    ),
    "a Ray head that restarted took the submitter down": (
        on_ray_cluster(
            ray_job("Failed", reason="SubmissionFailed"),
            restarted("head", oom_killed(112), 110, SERVER),
            pod("worker"),
            [pod("submitter", exited(1))],
            "Failed",
        ),
        {"submitter": raised("aiohttp.client_exceptions.ServerDisconnectedError: Server disconnected")},
        ("failed", "memory_limit", "head", "the head was killed"),
    ),
    "a Ray worker that restarted took the job down": (
        on_ray_cluster(
            failed_ray_job(ACTOR_DIED),
            pod("head"),
            restarted("worker", oom_killed(112), 110, SERVER),
            [pod("submitter", exited(1))],
            "Failed",
        ),
        {"submitter": raised(ACTOR_DIED)},
        ("failed", "memory_limit", "worker", "limit of 1Gi"),
    ),
    "a Ray submitter's refused retries do not hide its first error": (
        on_ray_cluster(
            ray_job("Failed", reason="SubmissionFailed"),
            pod("head"),
            pod("worker"),
            [
                created(3000, pod("first", exited(1, 300))),
                created(290, pod("second", exited(1, 280, ran=5))),
                created(260, pod("third", exited(1, 250, ran=5))),
            ],
            "Failed",
        ),
        {
            "first": raised(CUDA_OOM, 301),
            "second": raised("ValueError: Job with submission_id run-x7k2p already exists. Please use another.", 281),
            "third": raised("ValueError: Job with submission_id run-x7k2p already exists. Please use another.", 251),
        },
        ("failed", "gpu_out_of_memory", "first", "Tried to allocate"),
    ),
    "a Ray submitter's retry works": (
        on_ray_cluster(
            ray_job("Running"),
            pod("head"),
            pod("worker"),
            [created(3000, pod("first", exited(1, 2000))), created(1990, pod("second"))],
        ),
        {},
        ("active", None, None, "after 1 failed pod"),
    ),
    "a Ray head cannot pull its image": (
        on_ray_cluster(
            ray_job("Initializing"),
            pod("head", stuck("ErrImagePull", "ray:9: not found")),
            pod("worker", stuck("PodInitializing")),
        ),
        {},
        ("failed", "image_pull_failed", "head", "no such image"),
    ),
    "an Argo step whose retry worked is not blamed": (
        workflow(
            "Failed",
            {
                "fetch(0)": step("fetch-0", exited(7, 2900, ran=9), completed(2899)),
                "fetch(1)": step("fetch-1", completed(2500), completed(2499), age=2890),
                "train": step("train", oom_killed(), completed(99), age=2400),
            },
        ),
        {"fetch-0": raised("ConnectionError: 503", 2901)},
        ("failed", "memory_limit", "train", "--pod train -c main"),
    ),
    "an Argo step's last try is what ended it": (
        workflow(
            "Failed",
            {
                "train(0)": step("first", exited(1, 2000), completed(1999)),
                "train(1)": step("last", exited(1), completed(99), age=1990),
            },
        ),
        {"first": raised(ECC, 2001), "last": raised("KeyError: 'x'")},
        ("failed", "application_error", "last", "KeyError"),
    ),
    "Argo cannot save a step's outputs": (
        workflow("Error", {"train": step("train", completed(110), exited(1))}),
        {"train/wait": printed('level=fatal msg="failed to put file: Access Denied"')},
        ("failed", "application_error", "train", "in container wait", "Access Denied"),
    ),
    "an Argo step fails before its wait container": (
        workflow("Failed", {"train": step("train", exited(1, 101), exited(1))}),
        {"train": raised(CUDA_OOM, 102)},
        ("failed", "gpu_out_of_memory", "train", "-c main"),
    ),
    "a Workflow waits for a lock": (
        [*workflow("Pending", message="Waiting for team/ConfigMap/locks/train lock. Lock status: 0/1"), pod("other")],
        {},
        ("waiting", "queued", None, "Lock status: 0/1"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_cause_and_culprit(runlens, tmp_path, name):
    objects, logs, wanted = CASES[name]
    check_why(runlens, stage(tmp_path, [machine("gpu-1"), *objects], logs), *wanted)


RELAY = pod("relay", exited(1), on="cpu")
GPU_WORKER = pod("worker", spec=template(1))
# name: objects, the log of the pod that relays its workers' output
RELAYS = {
    "an MPI launcher": (
        mpi_job(RELAY, GPU_WORKER, status=FAILED, launcher_ends="Failed"),
        printed(f"[1,1]<stderr>:{ECC}", "mpirun detected that one or more processes exited with non-zero status"),
    ),
    "a Ray submitter": (on_ray_cluster(failed_ray_job(ECC), pod("head"), GPU_WORKER, [RELAY], "Failed"), raised(ECC)),
}


@pytest.mark.parametrize("name", RELAYS)
def test_a_relayed_gpu_fault_is_not_laid_on_the_relays_node(runlens, tmp_path, name):
    objects, log = RELAYS[name]
    folder = stage(tmp_path, [machine("gpu-1"), machine("cpu", 0), *objects], {"relay": log})
    check_why(
        runlens, folder, "failed", "gpu_hardware_error", None, "a worker hit an uncorrectable ECC error on node gpu-1"
    )
    assert "cordon cpu" not in runlens("why", "run", "--from", folder).stdout
