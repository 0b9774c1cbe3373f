"""What `why` promises a run that waits for quota, and how it reads Kueue 0.20 and Kueue's configuration."""

import json
from pathlib import Path

import pytest
import yaml

from harness.answers import check_why
from harness.builders import Json
from harness.program import Runlens
from harness.scenes import (
    GPU,
    admitted,
    condition,
    elsewhere,
    kueue,
    kueue_config,
    machine,
    queue,
    queued,
    stage,
    with_status,
)

CLUSTER = [machine("gpu-1"), machine("gpu-2"), kueue("ResourceFlavor", "h100", {}), elsewhere()]
BYPASSED = "Bypassed scheduling evaluation because an equivalent workload recently failed"
SHORT = f"couldn't assign flavors to pod set main: insufficient unused quota for {GPU} in flavor h100, 4 more needed"


def refused(reason: str, message: str, *more: Json) -> Json:
    return {"conditions": [condition("QuotaReserved", False, reason, message), *more]}


def with_spec(objects: list[Json], **fields: object) -> list[Json]:
    """Sets fields of the second, which is the Workload or the LocalQueue."""
    objects[1]["spec"] |= fields
    return objects


def handed_out(gpus: int | None, objects: list[Json]) -> list[Json]:
    groups = [] if gpus is None else queue("any", gpus)[0]["spec"]["resourceGroups"]
    return [with_status(objects[0], effectiveQuotas={"resourceGroups": groups}), *objects[1:]]


def only_its_namespace(status: Json) -> list[Json]:
    return [queue("q", 8)[1], *queued("run", "q", 4, status=status)]


def two_users() -> list[Json]:
    """One has used more GPUs, and the other more CPU."""
    shared, own = queue("q", 4, admissionScope={"admissionMode": "UsageBasedAdmissionFairSharing"})
    other = kueue("LocalQueue", "other", {"clusterQueue": "q"})
    usage = [(own, {GPU: "1500m", "cpu": "1"}), (other, {GPU: "1", "cpu": "20"})]
    feeders = [
        with_status(each, fairSharing={"admissionFairSharingStatus": {"consumedResources": used}})
        for each, used in usage
    ]
    return [shared, *feeders, *admitted("a", "q", 4), *queued("run", "q", 4), *queued("rival", "other", 4)]


def full_of_small_runs(nodes: int = 5) -> list[Json]:
    """Forty runs of one GPU hold all of queue q. Each is on the next node, so the first few to end empty none."""
    holders = [each for i in range(40) for each in admitted(f"held-{i:02}", "q", 1, on=f"gpu-{1 + i % 5}")]
    return [*queue("q", 40), *(machine(f"gpu-{i}") for i in range(3, nodes + 1)), *holders]


def small_waiters(count: int, age: int) -> list[Json]:
    return [each for i in range(count) for each in queued(f"small-{i}", "q", 1, age=age)]


THE_FIRST = "once held-00, held-01, held-02 and"
UNRESOLVED = condition("Requeued", False, "DRAResourcesUnresolved")
CASES = {
    "it is promised a start behind any number that would not take the quota": (
        [*queue("q", 8), *admitted("a", "q", 2), *admitted("b", "q", 6), *queued("run", "q", 2)]
        + [each for i in range(80) for each in queued(f"large-{i}", "q", 8, age=900)],
        ("waiting_for_quota", "q", "It fits once b ends, and then starts by itself."),
    ),
    "many must end": (
        [*full_of_small_runs(), *queued("run", "q", 1, pods=20)],
        ("waiting_for_quota", "q", f"It fits {THE_FIRST} 17 more end, and then starts by itself."),
    ),
    "many must end, for those ahead too": (
        [*full_of_small_runs(), *small_waiters(30, age=900), *queued("run", "q", 1)],
        ("waiting_for_quota", "q", f"It fits {THE_FIRST} 28 more end, and then starts by itself."),
    ),
    "smaller runs behind it take what the first of many leave": (
        [*full_of_small_runs(), *small_waiters(10, age=60), *queued("run", "q", 1, pods=20)],
        ("waiting_for_quota", "q", f"It fits {THE_FIRST} 27 more end, and then starts by itself."),
    ),
    "smaller runs behind it take all that many leave": (
        [*full_of_small_runs(), *small_waiters(30, age=60), *queued("run", "q", 1, pods=20)],
        ("waiting_for_quota", "q", "unless another waiting run takes the quota first."),
    ),
    "many end, and empty no node": (
        [*full_of_small_runs(), *queued("run", "q", 8, pods=3)],
        ("waiting_for_quota", "q", f"{THE_FIRST} 21 more end, but quota alone will not be enough: no node would"),
    ),
    "many end, and other nodes are empty": (
        [*full_of_small_runs(nodes=8), *queued("run", "q", 8, pods=3)],
        ("waiting_for_quota", "q", f"It fits {THE_FIRST} 21 more end, and then starts by itself."),
    ),
    "a smaller run would take what the first of two leaves": (
        [
            *queue("q", 8),
            *admitted("a", "q", 4),
            *admitted("b", "q", 4),
            *queued("run", "q", 8),
            *queued("small", "q", 2, age=60),
        ],
        ("waiting_for_quota", "q", "once a and b end (at the same time; otherwise another run takes the quota"),
    ),
    "it must preempt too": (
        [
            *queue("q", 8, preemption={"withinClusterQueue": "LowerPriority"}),
            *with_spec(admitted("peer", "q", 4), priority=5),
            *admitted("low", "q", 4),
            *with_spec(queued("run", "q", 8), priority=5),
        ],
        ("waiting_for_quota", "q", "It fits once peer ends, by preempting low,"),
    ),
    "a check comes after the quota": (
        [
            *queue("q", 4, admissionChecksStrategy={"admissionChecks": [{"name": "budget"}]}),
            *admitted("a", "q", 4),
            *queued("run", "q", 4),
        ],
        ("waiting_for_quota", "q", "and then waits for check budget"),
    ),
    "the nodes could never hold all its pods": (
        [*queue("q", 24), *admitted("a", "q", 4), *queued("run", "q", 8, pods=3)],
        ("waiting_for_quota", "q", "even when empty, the nodes can hold only 2 of its 3 pods of 8 GPUs"),
    ),
    "all resources weigh the same without the configuration": (
        two_users(),
        ("waiting_for_quota", "q", "It fits once a ends"),
    ),
    "the configuration's weights change the order": (
        [
            *two_users(),
            kueue_config({"admissionFairSharing": {"usageHalfLifeTime": "168h", "resourceWeights": {"cpu": 0}}}),
        ],
        (
            "waiting_for_quota",
            "q",
            "rival (4 GPUs, priority 0); the LocalQueue with the lowest usage",
            "only after runs ahead",
        ),
    ),
    "another ConfigMap is not Kueue's": (
        [*two_users(), kueue_config({"admissionFairSharing": {"resourceWeights": {"cpu": 0}}}, name="copy")],
        ("waiting_for_quota", "q", "It fits once a ends"),
    ),
    "quota that is handed out replaces the spec's": (
        [*handed_out(4, queue("q", 0)), *admitted("a", "q", 4), *queued("run", "q", 4)],
        ("waiting_for_quota", "q", "q uses 4, and its nominal quota is 4"),
    ),
    "none that is handed out leaves none": (
        [*handed_out(None, queue("q", 8)), *queued("run", "q", 4)],
        ("exceeds_max_quota", "q", "does not cover"),
    ),
    "a cohort's quota is handed out": (
        [*handed_out(2, [kueue("Cohort", "lab", {}, {})]), *queue("q", 1, cohortName="lab"), *queued("run", "q", 4)],
        ("exceeds_max_quota", "q", "never give more than 3"),
    ),
    "its cohorts form a cycle": (
        [
            with_status(
                queue("q", 8)[0], conditions=[condition("Active", False, "CohortCycleDetected", "cohort has a cycle")]
            ),
            *only_its_namespace({}),
        ],
        ("cluster_queue_inactive", "q", "cohort has a cycle"),
    ),
    "devices that Kueue cannot count outrank a full queue": (
        [
            *queue("q", 4),
            *admitted("a", "q", 4),
            *queued("run", "q", 4, status=refused("DRAResourcesUnresolved", "no mapping", UNRESOLVED)),
        ],
        ("invalid_spec", None, "no mapping"),
    ),
    "such a run does not block a strict queue": (
        [
            *queue("q", 4, queueingStrategy="StrictFIFO"),
            *admitted("a", "q", 4),
            *queued("broken", "q", 4, age=900, status=refused("DRAResourcesUnresolved", "no mapping", UNRESOLVED)),
            *queued("run", "q", 4),
        ],
        ("waiting_for_quota", "q", "It fits once a ends"),
    ),
    "the reason alone says that no flavor suits": (
        [*queue("q", 8), *queued("run", "q", 4, status=refused("NoMatchingFlavor", BYPASSED))],
        ("flavor_mismatch", "q"),
    ),
    "the reason alone says that the topology has no room": (
        [*queue("q", 8), *queued("run", "q", 4, status=refused("TopologyPlacementFailed", BYPASSED))],
        ("topology_unsatisfied", "q"),
    ),
    "the reason alone says that it never fits": (
        only_its_namespace(refused("ExceedsMaxQuota", BYPASSED)),
        ("exceeds_max_quota", "q", "queue q can never give all that it needs"),
    ),
    "the reason alone says that it waits": (
        only_its_namespace(refused("WaitingForQuota", BYPASSED)),
        ("waiting_for_quota", "q", "queue q is short of quota"),
    ),
    "it has not been tried": (
        only_its_namespace(refused("PendingEvaluation", "Workload is pending evaluation in the scheduling queue")),
        ("queued", None, "Kueue has not evaluated it yet"),
    ),
    "its victims are stopping": (
        only_its_namespace(
            refused("WaitingForPreemptedWorkloads", f"{SHORT}. Pending the preemption of 1 workload(s)")
        ),
        ("waiting_for_quota", "q", "for the runs that it preempts to stop"),
    ),
    "others' pods are not ready": (
        only_its_namespace(refused("WaitingForPodsReady", "waiting for all admitted workloads")),
        ("queued", None, "until the pods that it has admitted are ready"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_cause_and_promise(runlens: Runlens, tmp_path: Path, name: str) -> None:
    objects, wanted = CASES[name]
    check_why(runlens, stage(tmp_path, [*CLUSTER, *objects]), "waiting", *wanted)


def test_a_snapshot_keeps_only_the_needed_settings(runlens: Runlens, tmp_path: Path) -> None:
    settings = {"admissionFairSharing": {"resourceWeights": {"cpu": 0}}, "multiKueue": {"origin": "not-needed"}}
    folder = stage(
        tmp_path / "cluster",
        [*CLUSTER, *two_users(), kueue_config(settings), kueue_config({"word": "not-needed"}, name="app")],
    )
    runlens("snapshot", tmp_path / "saved", "--from", folder, "-n", "team", "--no-logs")
    text = (tmp_path / "saved/cluster.json").read_text()
    assert "not-needed" not in text
    (saved,) = [item for item in json.loads(text)["items"] if item["kind"] == "ConfigMap"]
    assert yaml.safe_load(saved["data"]["controller_manager_config.yaml"]) == {
        "admissionFairSharing": {"resourceWeights": {"cpu": 0}}
    }


def test_a_configuration_that_cannot_be_read_is_as_none(runlens: Runlens, tmp_path: Path) -> None:
    folder = stage(tmp_path, [*CLUSTER, *two_users(), kueue_config("admissionFairSharing: [")])
    check_why(runlens, folder, "waiting", "waiting_for_quota", "q", "It fits once a ends")
