"""Exporters behind the real API server's proxy. They are scripted, and the pods' statuses are written by the test."""

import json
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler

import pytest

from harness import pod, rbac, serving, wait_until
from harness.builders import node as machine
from harness.gpu_series import label_text

LAB_ADDRESS = "10.88.0.1"  # It exists only inside the lab.
PROXY = {"apiGroups": [""], "resources": ["pods/proxy"], "verbs": ["get"]}


def gpu(number, space, holder, util):
    labels = label_text({"gpu": str(number), "UUID": f"GPU-{number}", "namespace": space, "pod": holder})
    values = {"GPU_UTIL": util, "FB_USED": 2048, "POWER_USAGE": 120 + 5 * util}
    return "".join(f"DCGM_FI_DEV_{name}{{{labels}}} {value}\n" for name, value in values.items())


def start(lab, space, made, node):
    made["spec"]["nodeName"] = node
    lab.apply(rbac.namespace(space), rbac.service_account("default", space))
    lab.apply(made, namespace=space)
    since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 60))
    main = {"name": "main", "ready": True, "restartCount": 0, "image": "x", "imageID": "x"}
    status = {"phase": "Running", "podIP": LAB_ADDRESS, "startTime": since}
    status |= {"conditions": [{"type": "Ready", "status": "True"}]}
    status |= {"containerStatuses": [main | {"state": {"running": {"startedAt": since}}}]}
    lab.set_status(f"pod/{made['metadata']['name']}", "-n", space, status=status)


@pytest.fixture(scope="module")
def replies():
    """What each node's exporter says. The second also claims a pod of the first node."""
    return {
        "node-1": gpu(0, "red", "busy", 90) + gpu(1, "red", "busy", 70) + gpu(2, "blue", "notebook", 0),
        "node-2": gpu(7, "red", "busy", 0) + gpu(3, "red", "other", 50),
    }


@pytest.fixture(scope="module")
def lab(start_lab, replies):
    with start_lab(nodes=0) as lab, ExitStack() as exporters:
        for name in (*replies, "node-3"):
            lab.apply(machine(name, gpus=8))
            lab.set_status(f"node/{name}", status=machine(name, gpus=8)["status"])
        for node in replies:

            class Handler(BaseHTTPRequestHandler):
                of = node

                def do_GET(self):
                    self.send_response(200 if self.path == "/metrics" and replies[self.of] else 500)
                    self.end_headers()
                    self.wfile.write(replies[self.of].encode())

                def log_message(self, *_):
                    pass

            with lab.network():
                url = exporters.enter_context(serving(Handler, host=LAB_ADDRESS))
            exporter = pod(f"dcgm-{node}", labels={"app": "nvidia-dcgm-exporter"})
            exporter["spec"]["containers"][0]["ports"] = [{"name": "metrics", "containerPort": int(url.split(":")[2])}]
            start(lab, "gpu-operator", exporter, node)
        start(lab, "red", pod("busy", gpus=2), "node-1")
        start(lab, "red", pod("other", gpus=1), "node-2")
        start(lab, "red", pod("cpu-only"), "node-1")
        start(lab, "blue", pod("notebook", gpus=1), "node-1")
        start(lab, "green", pod("unwatched", gpus=1), "node-3")
        yield lab


pytestmark = pytest.mark.xdist_group("gpu_exporters")


def utilizations(top):
    return {run["name"]: (run["gpu_use"] or {}).get("utilization") for run in top["runs"]}


def test_they_are_found_with_no_set_up_and_believed_only_about_their_own_node(runlens, lab):
    inside = runlens.inside(lab)
    assert utilizations(inside.json("top", "-A")) == {"notebook": 0, "other": 0.5, "busy": 0.8, "unwatched": None}
    why = inside.json("why", "busy", "-n", "red")
    want = {"utilization": 0.8, "memory_bytes": 2**32, "power_watts": 1040, "idle_since": None, "devices": 2}
    assert (why["gpu_use"], why["errors"]) == (want, [])
    # One sample proves no idleness, and a node without an exporter is no error.
    for run_id in ("blue/pod/notebook", "green/pod/unwatched"):
        why = inside.json("why", run_id, "--idle-after", "10s")
        assert (why["cause"], why["errors"]) == (None, [])


def test_without_the_right_to_them_why_is_as_it_was_and_top_says_what_is_missing(runlens, lab):
    def as_user(name):
        return ("-n", "red", "--as", f"system:serviceaccount:red:{name}")

    inside = runlens.inside(lab)
    rbac.enrol(lab, "local", "red", at_home=[rbac.RUNS])
    rbac.enrol(lab, "viewer", "red", everywhere=[rbac.RUNS])
    for name, right in (("local", "list their pods"), ("viewer", "get pods/proxy")):
        why, off = (inside.json("why", "busy", *as_user(name), *flags) for flags in ([], ["--gpu-metrics", "off"]))
        assert why | {"observed_at": ""} == off | {"observed_at": ""}
        assert any(right in error for error in inside.json("top", *as_user(name))["errors"])

    role = rbac.cluster_role("exporters", [rbac.RUNS, PROXY])
    lab.apply(role, rbac.binding("exporters", rbac.subject("local", "red"), "exporters", within="gpu-operator"))
    wait_until(lambda: utilizations(inside.json("top", *as_user("local"))) == {"other": 0.5, "busy": 0.8})


def test_an_exporter_that_fails_is_named_and_the_others_still_count(runlens, lab, replies, monkeypatch):
    monkeypatch.setitem(replies, "node-2", "")
    top = runlens.inside(lab).json("top", "-n", "red")
    assert utilizations(top) == {"busy": 0.8, "other": None}
    assert any("could not read the GPU exporter on node-2" in error for error in top["errors"])


def test_a_server_keeps_its_own_window_and_shows_each_caller_only_their_devices(runlens, lab, replies, monkeypatch):
    red, blue = (rbac.enrol(lab, "member", team, at_home=[rbac.RUNS]) for team in ("red", "blue"))
    server = runlens.inside(lab).serve("--auth", "kubernetes", "--idle-after", "6s")

    def causes():
        return [run["cause"] for run in server.json("runs", blue)["runs"]]

    wait_until(lambda: causes() == ["gpus_idle"], "the notebook to be idle", timeout=60)
    wait_until(lambda: server.json("usage", blue)["total"]["idle_gpu_hours"] > 0, "its idle time", timeout=60)
    assert server.json("usage", red)["total"]["idle_gpu_hours"] == 0
    top = server.json("top", red)
    assert (utilizations(top), top["totals"]["gpus"]) == ({"other": 0.5, "busy": 0.8}, 3)
    own = server.json("top", red, run_id="red/pod/busy")
    assert [device["uuid"] for device in own["runs"][0]["devices"]] == ["GPU-0", "GPU-1"]
    assert "notebook" not in json.dumps([top, own])
    assert server.get("top", red, run_id="blue/pod/notebook").status == 404

    monkeypatch.setitem(replies, "node-1", gpu(2, "blue", "notebook", 35))
    wait_until(lambda: causes() == [None], "it to be at work again", timeout=60)


def test_top_keeps_refreshing(runlens, lab):
    watching = runlens.inside(lab).start("top", "-n", "blue", "-w", "--interval", "1s", "--idle-after", "3s")
    watching.wait_for("its GPU is idle")
    assert watching.stop() == 0
