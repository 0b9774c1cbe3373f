"""What `watch` makes of a version that has only just come up, and of a long line, in a recording."""

import json

import pytest

from harness import scenes
from harness.scenes import created, made, pod, running, stage, template
from harness.verdicts import check_verdict

PROBE = {"exec": {"command": ["true"]}}


def serving(kind, *ages, fields=None, spec=None, restarts=0, node_lag=0):
    """A complete rollout, with a pod that has been up for each of `ages` seconds."""
    pods = template(restartPolicy="Always")
    pods["spec"]["containers"][0] |= fields or {}
    count = len(ages)
    counts = ("replicas", "updatedReplicas", "availableReplicas", "readyReplicas")
    if kind == "DaemonSet":
        counts = ("desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled", "numberAvailable")
    own = {"replicas": count, "template": pods, **(spec or {})}
    api = "apps/v1"
    if kind == "LeaderWorkerSet":
        api, own = "leaderworkerset.x-k8s.io/v1", {"replicas": count, "leaderWorkerTemplate": {"workerTemplate": pods}}
    owners = [created(max(ages), made(api, kind, "web", own, dict.fromkeys(counts, count)))]
    if kind == "Deployment":
        first = {"deployment.kubernetes.io/revision": "1"}
        owners.append(made(api, "ReplicaSet", "web-1", own, owner=owners[0], annotations=first))
    members = [
        created(age, pod(f"web-{i}", running(age + node_lag), spec=pods, restarts=restarts, owner=owners[-1]))
        for i, age in enumerate(ages)
    ]
    return owners + members


WAITS = {
    **{kind: serving(kind, 5) for kind in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "LeaderWorkerSet")},
    "the last of its pods": serving("Deployment", 60, 5),
    "a liveness probe does not hold back readiness": serving("Deployment", 5, fields={"livenessProbe": PROBE}),
    "a node whose clock is behind": serving("Deployment", 5, node_lag=120),
    "a clean replica does not excuse one that restarted": serving("Deployment", 900, 5, restarts=1),
    "an export without pods": serving("StatefulSet", 5)[:1],
}
IS_DONE = {
    "it has been up for long": serving("Deployment", 20),
    "a readiness probe": serving("Deployment", 5, fields={"readinessProbe": PROBE}),
    "a startup probe": serving("StatefulSet", 5, fields={"startupProbe": PROBE}),
    "a replica has joined an old version": serving("Deployment", 900, 5),
    **{
        f"minReadySeconds of a {kind}": serving(kind, 5, spec={"minReadySeconds": 3})
        for kind in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")
    },
}


@pytest.mark.parametrize("name", WAITS)
def test_what_nothing_vouches_for_must_stay_up(runlens, tmp_path, name):
    watch = ("watch", "web", "--from", stage(tmp_path, WAITS[name]))
    check_verdict(runlens(*watch, code=None), 6, "TIMED OUT", "has been up for 4s", "stay up for 15s (--settle)")
    for settle in ("0", "3s"):
        check_verdict(runlens(*watch, "--settle", settle), 0, "DEPLOYED")


@pytest.mark.parametrize("name", IS_DONE)
def test_what_needs_no_wait(runlens, tmp_path, name):
    check_verdict(runlens("watch", "web", "--from", stage(tmp_path, IS_DONE[name]), code=None), 0, "DEPLOYED")


def test_a_snapshot_keeps_that_there_is_a_probe_but_not_its_command(runlens, tmp_path):
    probed = serving("Deployment", 5, fields={"readinessProbe": {"exec": {"command": ["swordfish"]}}})
    runlens("snapshot", tmp_path / "out", "--from", stage(tmp_path / "in", probed))
    assert "swordfish" not in (tmp_path / "out" / "cluster.json").read_text()
    check_verdict(runlens("watch", "web", "--from", tmp_path / "out", code=None), 0, "DEPLOYED")


@pytest.mark.parametrize("filler", [" ".join(map(str, range(200))), "путь/训练/" * 100, "weights/shard-1 " * 2000])
def test_a_long_line_keeps_its_cause(runlens, tmp_path, filler):
    log = scenes.printed(f"OSError: cannot read {filler}: Permission denied")
    source = ("--from", stage(tmp_path, scenes.failed(scenes.exited(1)), {"run-0": log}))
    verdict = json.loads(runlens("watch", "run", *source, "-o", "json", code=1).stdout.splitlines()[-1])
    quote = next(one for one in runlens.json("why", "run", *source)["evidence"] if one["source"] == "log")
    shown = " ".join(runlens("why", "run", *source).stdout.replace("│", "").split())
    for text in (runlens("watch", "run", *source, code=1).stdout, verdict["message"], quote["text"], shown):
        assert "OSError: cannot read" in text
        assert ": Permission denied" in text
        assert "\ufffd" not in text
