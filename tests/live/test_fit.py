"""`fit` says what a real API server and scheduler then do, without Kueue; and what it says under narrow rights."""

import json
from pathlib import Path
from typing import Any

import pytest

from harness import DATA, Lab, Namespace, Runlens, container, job, wait_until
from harness.builders import Json
from harness.kueue import GPU, kubeconfig_of
from harness.manifests import fit_all
from harness.rbac import NODES, QUEUES, RUNS, enrol


def fit(runlens: Runlens, space: Namespace, new: Json) -> Any:
    reply = fit_all(runlens.inside(space.lab), [new], "-n", space.name)
    assert reply["errors"] == []
    return reply["results"][0]


def bound_pods(space: Namespace, name: str) -> int:
    return sum("nodeName" in pod["spec"] for pod in space.get("pods", "-l", f"job-name={name}")["items"])


def await_warning(space: Namespace, words: str) -> None:
    wait_until(lambda: any(words in event["message"] for event in space.get("events")["items"]), words)


def policy(kind: str, spec: Json) -> Json:
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": "rules"}, "spec": spec}


def test_it_foretells_the_scheduler(runlens: Runlens, namespace: Namespace) -> None:
    wait_until(lambda: fit(runlens, namespace, job("all", pods=2, gpus=8))["outcome"] == "starts", "free nodes")
    assert namespace.get("jobs,pods")["items"] == []
    namespace.apply(job("first", pods=2, gpus=6))
    wait_until(lambda: bound_pods(namespace, "first") == 2, "the first Job's pods")

    scattered = fit(runlens, namespace, job("whole", gpus=4))
    assert (scattered["outcome"], scattered["cause"], scattered["admitted"]) == ("waits", "gpu_fragmentation", None)
    assert scattered["next_steps"][0] == "Ask for the same in 2 pods of 2 GPUs each."
    namespace.apply(job("whole", gpus=4))
    await_warning(namespace, f"Insufficient {GPU}")
    namespace.apply(job("halves", pods=2, gpus=2))
    wait_until(lambda: bound_pods(namespace, "halves") == 2, "the change to hold")
    assert bound_pods(namespace, "whole") == 0
    assert fit(runlens, namespace, job("huge", gpus=9))["outcome"] == "never"


def asking(**resources: Json) -> Json:
    return job("new", pods=2, template={"containers": [container(resources=resources)]})


DEFAULTS = policy("LimitRange", {"limits": [{"type": "Container", "max": {"cpu": "200m"}}]})
REFUSALS = {
    "a maximum": ([DEFAULTS], asking(limits={"cpu": "300m"}), "allows at most 200m CPU", "maximum cpu usage"),
    "a default limit": ([DEFAULTS], asking(requests={"cpu": "300m"}), "above its limit", "must be less than or equal"),
    "unset limits": (
        [policy("ResourceQuota", {"hard": {"limits.cpu": "9"}})],
        asking(),
        "does not set",
        "must specify",
    ),
    "defaults above a quota": (
        [DEFAULTS, policy("ResourceQuota", {"hard": {"requests.cpu": "300m"}})],
        *(asking(), "it needs 400m CPU, and ResourceQuota rules allows 300m", "exceeded quota"),
    ),
    "a runtime class": ([], job("new", template={"runtimeClassName": "none"}), "no RuntimeClass", "not found"),
    "a priority class": (
        [],
        job("new", template={"priorityClassName": "none"}),
        "no PriorityClass",
        "no PriorityClass",
    ),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_it_foretells_the_api_server(runlens: Runlens, namespace: Namespace, case: str) -> None:
    policies, new, foretold, said = REFUSALS[case]
    if policies:
        assert fit(runlens, namespace, new)["outcome"] == "starts"
        namespace.apply(*policies)
        wait_until(
            lambda: all(quota["status"] for quota in namespace.get("resourcequotas")["items"]), "the quota's sums"
        )
    result = fit(runlens, namespace, new)
    assert (result["outcome"], foretold in result["summary"]) == ("never", True), result
    namespace.apply(new)
    await_warning(namespace, said)


def test_rights_in_one_namespace_leave_open_only_what_rests_on_more(
    runlens: Runlens, namespace: Namespace, tmp_path: Path
) -> None:
    lab, home = namespace.lab, namespace.name
    namespace.apply(DEFAULTS)
    enrol(lab, "member", home, [{"apiGroups": ["", "apps", "batch"], "resources": ["pods", "*"], "verbs": ["list"]}])
    member = runlens.inside(lab).with_env(KUBECONFIG=kubeconfig_of(lab, home, "member", tmp_path / "config"))
    reply = fit_all(member, [asking(), asking(limits={"cpu": "300m"})])
    assert [(r["outcome"], r["schedulable"]) for r in reply["results"]] == [("unknown", None), ("never", False)]
    assert any("nodes" in error for error in reply["errors"])


def test_a_caller_learns_nothing_of_another_teams_victims(runlens: Runlens, control_plane: Lab) -> None:
    recording = DATA / "admissions/05"
    manifest = (recording / "job.yaml").read_bytes()
    server = runlens.inside(control_plane).serve("--from", recording / "cluster.json", "--auth", "kubernetes")
    admin = enrol(control_plane, "fit-admin", "nlp", everywhere=[RUNS, NODES, QUEUES])
    assert server.request("POST", "fit", manifest, admin).json()["results"][0]["victims"] == ["vision/job/tokenize-8"]

    member = enrol(control_plane, "fit-member", "nlp", [RUNS])
    reply = server.request("POST", "fit", manifest, member)
    (result,) = reply.json()["results"]
    assert (result["outcome"], result["victims"]) == ("preempts", [])
    assert "by preempting a run in another namespace" in result["summary"]
    assert ("vision" in reply.text, "tokenize" in reply.text) == (False, False)
    assert server.request("POST", "fit", manifest.replace(b": nlp", b": vision"), member).status == 403

    # Nor from what is masked in their own words.
    probe = job("new", labels={"kueue.x-k8s.io/queue-name": "vision/x"})
    probe["metadata"]["namespace"] = "nlp"
    assert "vision/x" in server.request("POST", "fit", json.dumps(probe).encode(), member).text
