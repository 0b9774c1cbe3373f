"""Real failures on real kubelets. They all start at once, and each test waits for its own verdict."""

import copy

import pytest

from harness import Namespace, container, job, pod, wait_until
from harness.builders import node

WATCHDOG = "[rank$JOB_COMPLETION_INDEX]: Watchdog caught collective operation timeout: WorkNCCL(SeqNum=3)"
OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
# Each rank keeps its pod, as a launcher that waits for its peers would.
EACH_RANK = {"backoffLimit": None, "backoffLimitPerIndex": 0}


def rank_does(rank, script, others):
    return f'if [ "$JOB_COMPLETION_INDEX" = {rank} ]; then {script}; else {others}; fi'


def main(**fields):
    return {"containers": [container(**fields)]}


def deployment(name, **fields):
    template = {"metadata": {"labels": {"app": name}}, "spec": {"terminationGracePeriodSeconds": 1, **main(**fields)}}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template, "progressDeadlineSeconds": 10}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def from_key(kind, name):
    return [{"name": "X", "valueFrom": {f"{kind}KeyRef": {"name": name, "key": "absent"}}}]


def volume(source):
    return {**main(volumeMounts=[{"name": "v", "mountPath": "/v"}]), "volumes": [{"name": "v", **source}]}


FAILING_PROBE = {"exec": {"command": ["false"]}, "periodSeconds": 1, "failureThreshold": 2}
APART = {"labelSelector": {"matchLabels": {"job-name": "apart"}}, "topologyKey": "kubernetes.io/hostname"}
FAIL_ON_42 = {"rules": [{"action": "FailJob", "onExitCodes": {"operator": "In", "values": [42]}}]}

# object, cause, start of the culprit's name, words of the answer
SCENES = [
    (deployment("crash", script="echo 'FATAL: no DATABASE_URL'; echo bye; exit 3"), "crash_loop", "crash-", "FATAL"),
    (job("image", template=main(image="localhost:5000/nope:1")), "image_pull_failed", "image-0-", "unreachable"),
    (job("secret", template=main(env=from_key("secret", "keys"))), "secret_missing", "secret-0-", "Secret keys"),
    (job("too-large", gpus=9), "insufficient_resources", None, "the largest has 8"),
    (
        job(
            "ranks",
            rank_does(1, f"echo '{OOM}'; sleep 4; exit 1", f'sleep 1; echo "{WATCHDOG}"; exit 134'),
            3,
            **EACH_RANK,
        ),
        "gpu_out_of_memory",
        "ranks-1-",
        "took 2 other ranks down",
    ),
    (
        job("hang", rank_does(2, "sleep 9999", f'echo "{WATCHDOG}"; exit 134'), 3, **EACH_RANK),
        "collective_timeout",
        "hang-2-",
        "rank 2 went silent",
    ),
    (
        job("first-out", rank_does(0, "sleep 3; echo 'ValueError: nan'; exit 1", "sleep 9999"), 2),
        "application_error",
        "first-out-0-",
        "ValueError",
    ),
    (job("bad-name", template=main(image="Not/Valid::1")), "image_pull_failed", "bad-name-0-", "bad image name"),
    (job("typo", template=main(command=["trian"])), "start_failed", "typo-0-", "not in the image"),
    (
        job("config", template=main(env=from_key("configMap", "kube-root-ca.crt"))),
        "config_missing",
        "config-0-",
        "no key absent",
    ),
    (
        job("config-volume", template=volume({"configMap": {"name": "absent"}})),
        "config_missing",
        "config-volume-0-",
        "ConfigMap absent",
    ),
    (
        job("claim", template=volume({"persistentVolumeClaim": {"claimName": "data"}})),
        "volume_unavailable",
        "data",
        "does not exist",
    ),
    (
        job("host-path", template=volume({"hostPath": {"path": "/absent", "type": "Directory"}})),
        "volume_unavailable",
        None,
        "hostPath",
    ),
    (job("as-root", template=main(securityContext={"runAsNonRoot": True})), "start_failed", "as-root-0-", "as root"),
    (deployment("hook", lifecycle={"postStart": {"exec": {"command": ["false"]}}}), "start_failed", "hook-", "hook"),
    (deployment("liveness", livenessProbe=FAILING_PROBE), "health_check_failed", "liveness-", "liveness probe"),
    (deployment("readiness", readinessProbe=FAILING_PROBE), "health_check_failed", "readiness-", "readiness probe"),
    (deployment("returns", script="echo done"), "crash_loop", "returns-", "keeps running"),
    (
        job("memory", template=main(script="tail /dev/zero", resources={"limits": {"memory": "32Mi"}})),
        "memory_limit",
        "memory-0-",
        "32Mi",
    ),
    (
        job("init", template={"initContainers": [container("echo 'ERROR bad sum'; exit 2", name="check")]}),
        "application_error",
        "init-0-",
        "init container check",
    ),
    (job("deadline", activeDeadlineSeconds=3), "deadline_exceeded", None, "deadline of 3s"),
    (
        job("policy", "exit 42", backoffLimit=3, podFailurePolicy=FAIL_ON_42),
        "pod_failure_policy",
        "policy-0-",
        "exit 42",
    ),
    (
        job("retried", "exit 1", template={"restartPolicy": "OnFailure"}, backoffLimit=1),
        "unknown",
        None,
        "pods are gone",
    ),
    (job("selector", template={"nodeSelector": {"pool": "b200"}}), "node_selector_unmatched", None, "pool=b200"),
    (
        job(
            "apart",
            pods=3,
            template={"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [APART]}}},
        ),
        "node_selector_unmatched",
        None,
        "anti-affinity",
    ),
    (job("priority", template={"priorityClassName": "urgent"}), "pod_creation_denied", None, "PriorityClass urgent"),
    (job("scheduler", template={"schedulerName": "volcano"}), "queued", None, "scheduler volcano"),
    (pod("pinned", gpus=9, nodeName="gpu-1"), "node_rejected", "gpu-1", "refused by node gpu-1"),
]


@pytest.fixture(scope="module")
def scenes(cluster):
    space = Namespace(cluster, "why")
    cluster.kubectl("create", "namespace", space.name)
    space.apply(*(copy.deepcopy(scene[0]) for scene in SCENES))
    yield space
    space.kubectl("delete", "jobs,deployments,replicasets,pods", "--all", "--force", "--wait=false")


@pytest.mark.parametrize(("made", "cause", "culprit", "words"), SCENES, ids=[s[0]["metadata"]["name"] for s in SCENES])
def test_why(runlens, cluster, scenes, made, cause, culprit, words):
    name = f"{made['kind']}/{made['metadata']['name']}"

    def is_explained():
        why = runlens.inside(cluster).json("why", name, "-n", scenes.name)
        assert why["cause"] == cause, why
        assert why["culprit"]["name"].startswith(culprit) if culprit else why["culprit"] is None, why
        assert words in str(why), why
        return True

    wait_until(is_explained, f"the verdict on {name}")


def test_a_user_who_cannot_read_logs_or_nodes_gets_the_plainer_cause(runlens, cluster, scenes):
    scenes.kubectl("create", "role", "viewer", "--verb=list", "--resource=pods,jobs")
    scenes.kubectl("create", "rolebinding", "viewer", "--role=viewer", "--user=guest")

    def is_explained():
        why = runlens.inside(cluster).json("why", "ranks", "-n", scenes.name, "--as", "guest")
        assert (why["cause"], why["final"]) == ("application_error", True), why
        assert "could not read the log" in str(why["errors"])
        assert "nodes" in str(why["errors"])
        return True

    wait_until(is_explained, "the plainer verdict")


def test_a_server_follows_a_crash_loop_that_changes_its_error(runlens, control_plane, control_plane_namespace):
    space = control_plane_namespace
    space.apply(pod("loop", restartPolicy="Always", nodeName="loop-node"), node("loop-node"))
    server = runlens.inside(control_plane).serve("-n", space.name)
    for minute, words, cause in ((1, OOM, "gpu_out_of_memory"), (2, "ModuleNotFoundError: trl", "crash_loop")):
        last = {"terminated": {"exitCode": 1, "message": words, "finishedAt": f"2026-01-01T00:0{minute}:00Z"}}
        main = {"name": "main", "restartCount": minute, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
        status = {"phase": "Running", "containerStatuses": [{**main, "lastState": last, "image": "", "imageID": ""}]}
        control_plane.set_status("pod/loop", "-n", space.name, status=status)
        wait_until(lambda cause=cause: server.json("runs", cause=cause)["runs"], cause)
    control_plane.kubectl("delete", "node", "loop-node")
