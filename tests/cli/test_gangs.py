"""Runs under Volcano, KAI and coscheduling: why they wait, and their queues."""

import pytest

from harness.gangs import kai_job, kai_queue, volcano_job, volcano_queue
from harness.scenes import GPU, elsewhere, job, machine, made, normal, pod, stage, template, unschedulable

HOLDER = volcano_job("pretrain", "research", 6, "Running", namespace="other")
WAITER = volcano_job("run", "research", 4)
KAI_HOLDER = kai_job("serve", "nlp", 2)


def kept_out(message):
    return [volcano_queue("research"), *WAITER, normal(WAITER[1], "Unschedulable", message)]


def coscheduled(minimum, *jobs):
    group = made("scheduling.x-k8s.io/v1alpha1", "PodGroup", "g", {"minMember": minimum}, {"phase": "Pending"})
    labels = {"scheduling.x-k8s.io/pod-group": "g"}
    return [
        group,
        *(
            o
            for name in jobs
            for o in (job(name), unschedulable(f"{name}-0", template(), "", owner=job(name), labels=labels))
        ),
    ]


# objects, cause, culprit, words of the answer
CASES = {
    "a full queue": (
        [volcano_queue("research", 8, 6), *HOLDER, *WAITER],
        "waiting_for_quota",
        "research",
        [
            "6 GPUs in use of its capability of 8 GPUs",
            "other/job.batch.volcano.sh/pretrain (6 GPUs)",
            "release 2 GPUs",
        ],
    ),
    "room promised to another group": (
        [volcano_queue("research", 8), *volcano_job("first", "research", 6, "Inqueue"), *WAITER],
        "waiting_for_quota",
        "research",
        ["6 GPUs in use"],
    ),
    "a full parent": (
        [volcano_queue("lab", 8, 6), volcano_queue("research", parent="lab"), *HOLDER, *WAITER],
        "waiting_for_quota",
        "lab",
        ["queue lab has", "pretrain"],
    ),
    "a small queue": (
        [volcano_queue("research", 2), *WAITER],
        "exceeds_max_quota",
        "research",
        ["Waiting will not help"],
    ),
    "a closed queue": (
        [volcano_queue("research", state="Closed"), *WAITER],
        "queue_stopped",
        "research",
        ["is closed"],
    ),
    "a misspelled queue": (
        [volcano_queue("reserch"), *WAITER],
        "local_queue_missing",
        "research",
        ["did you mean reserch"],
    ),
    "unread queues": (WAITER, "queued", None, ["has not let its PodGroup into queue research"]),
    "a share that only a Normal event tells": (
        kept_out(f"queue resource quota insufficient: insufficient {GPU}"),
        "waiting_for_quota",
        "research",
        ["It needs 4 GPUs"],
    ),
    "an overused cluster": (
        kept_out(f"resource in cluster is overused: overused {GPU}"),
        "insufficient_resources",
        None,
        ["overused"],
    ),
    "a ResourceQuota": (
        kept_out("resource quota insufficient, requested: 4, used: 6, limited: 8"),
        "resource_quota_exceeded",
        None,
        ["limited: 8"],
    ),
    "a gang larger than the cluster": (
        [volcano_queue("research"), *volcano_job("run", "research", 64)],
        "insufficient_resources",
        None,
        ["all nodes together have 16"],
    ),
    "KAI's quota": (
        [kai_queue("nlp", 2.5, used="2"), *KAI_HOLDER, *kai_job("run", "nlp", 1, "NonPreemptibleOverQuota")],
        "waiting_for_quota",
        "nlp",
        ["2 GPUs in use of its quota of 2.5 GPUs", "serve (2 GPUs)", "release 0.5 GPUs"],
    ),
    "more than KAI's limit": (
        [kai_queue("nlp", 2, 4), *kai_job("run", "nlp", 8, "OverLimit")],
        "exceeds_max_quota",
        "nlp",
        ["limit of 4 GPUs"],
    ),
    "the limit of KAI's parent": (
        [kai_queue("lab", 2, 2, "2"), kai_queue("nlp", 2, parent="lab"), *kai_job("run", "nlp", 1, "OverLimit")],
        "waiting_for_quota",
        "lab",
        ["limit of 2 GPUs"],
    ),
    "no queue of KAI": (
        kai_job("run", "nlp", 1, "QueueDoesNotExist"),
        "local_queue_missing",
        "nlp",
        ['queue "nlp" does not exist'],
    ),
    "a group that lacks members": (
        coscheduled(3, "run", "peer"),
        "pod_group_incomplete",
        None,
        ["needs 3 pods, and has only 2"],
    ),
    "a group whose members are of two runs": (coscheduled(2, "run", "peer"), "queued", None, ["not yet placed"]),
}


def staged(folder, objects):
    return stage(folder, [machine("gpu-1"), machine("gpu-2"), pod("bystander"), elsewhere(), *objects])


@pytest.mark.parametrize("case", CASES)
def test_why_it_waits(runlens, tmp_path, case):
    objects, cause, culprit, words = CASES[case]
    folder = staged(tmp_path / "in", objects)
    runlens("snapshot", tmp_path / "saved", "run", "--from", folder)
    for source in (folder, tmp_path / "saved"):
        why = runlens.json("why", "run", "--from", source)
        assert (why["lifecycle"], why["cause"], (why["culprit"] or {}).get("name")) == ("waiting", cause, culprit)
        text = " ".join(runlens("why", "run", "--from", source).stdout.split())
        assert [word for word in words if word not in text] == [], text


@pytest.fixture
def both(tmp_path):
    kai = [kai_queue("research", 2.5, used="1500m"), *kai_job("serve", "research", 1)]
    return staged(tmp_path, [volcano_queue("research", 8, 6), *HOLDER, *WAITER, *kai])


def test_queues_are_listed_in_each_schedulers_terms(runlens, both):
    volcano, kai = runlens.json("queues", "--from", both)["gang_queues"]
    assert (volcano["scheduler"], volcano["running"], volcano["pending"]) == ("volcano", 1, 1)
    assert volcano["quotas"][0].items() >= {"resource": GPU, "allocated": 6, "limit": 8, "guaranteed": None}.items()
    assert kai["quotas"][0].items() >= {"resource": GPU, "allocated": 1.5, "limit": None, "guaranteed": 2.5}.items()
    table = runlens("queues", "--from", both).stdout
    assert "CAPABILITY" in table and "NOT PREEMPTIBLE" in table and "not installed" not in table
    assert runlens("queues", "--from", both, "-o", "name").stdout.split() == ["volcano/research", "kai/research"]
    assert f"VolcanoQueue,,research,,open,1,,1,,,{GPU},,6,,," in runlens("queues", "--from", both, "-o", "csv").stdout


def test_a_named_queue_lists_its_runs(runlens, both):
    def rows(*words):
        return [
            (row["state"], row["name"], row["cause"])
            for row in runlens.json("queues", *words, "--from", both)["workloads"]
        ]

    assert rows("volcano/research") == [("running", "pretrain", None), ("pending", "run", "waiting_for_quota")]
    assert rows("volcano/research", "--pending") == [("pending", "run", "waiting_for_quota")]
    assert rows("kai/research") == [("running", "serve", None)]
