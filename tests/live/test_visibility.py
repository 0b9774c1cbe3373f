"""`runningworkloads` through a real API server's aggregator, and `queues` against a real cluster."""

import json
import ssl
import threading
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from harness import DATA, Lab, Server, serving, wait_until
from harness.certificates import Pair, trusting
from harness.kueue import (
    APISERVICE,
    LAB_ADDRESS,
    VISIBILITY,
    admission,
    cluster_queue,
    kubeconfig_of,
    kueue_object,
    local_queue,
    real_kueue,
    route_service,
    running_path,
    serve_behind_aggregator,
    start_kueue,
    workload,
)

pytestmark = pytest.mark.xdist_group("visibility")
CQ_VIEWER, LQ_VIEWER = "runlens-running-workloads-cq-viewer", "runlens-running-workloads-lq-viewer"


@dataclass
class Site:
    lab: Lab
    server: Server
    folder: Path

    def ask(self, path, *flags):
        """What kubectl prints for a GET through the API server: the reply, or else its complaint."""
        with self.lab.start("kubectl", "get", "--raw", path, *flags) as kubectl:
            return json.loads(kubectl.stdout) if kubectl.wait(120) == 0 else kubectl.stderr

    def running(self, queue, *flags):
        reply = self.ask(running_path(queue), *flags)
        return reply if isinstance(reply, str) else [item["metadata"]["name"] for item in reply["items"]]


def add(lab, *objects):
    lab.apply(*objects)
    for item in (item for item in objects if "status" in item):
        lab.set_status(
            f"workload/{item['metadata']['name']}", "-n", item["metadata"]["namespace"], status=item["status"]
        )


def namespace(name):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def discovers_cleanly(lab):
    with lab.start("kubectl", "api-resources") as kubectl:
        assert (kubectl.wait(120), kubectl.stderr) == (0, "")
        return "ClusterQueue" in kubectl.stdout


@pytest.fixture(scope="module")
def site(module_runlens, start_lab, tmp_path_factory):
    """A lab of its own, because an APIService outlives the server behind it."""
    with start_lab(nodes=0) as lab:
        lab.install_kueue_crds()
        add(
            lab,
            *map(namespace, ("a", "b", "llm-research")),
            cluster_queue("shared", 4),
            cluster_queue("llm", 12),
            local_queue("a/main", "shared"),
            local_queue("b/main", "shared"),
            local_queue("llm-research/training", "llm"),
            workload("a/newer", "main", status=admission("shared", at="2026-01-05T11:00:00Z")),
            workload("b/older", "main", 3, status=admission("shared", 3)),
            workload("a/patient", "main"),
            workload("b/urgent", "main", priority=10),
        )
        folder = tmp_path_factory.mktemp("site")
        site = Site(lab, serve_behind_aggregator(module_runlens, lab, folder), folder)
        wait_until(lambda: site.running("shared") == ["older", "newer"], "the running workloads")
        yield site


def test_a_queue_with_both_lists_only_its_running_workloads(site, runlens):
    assert (site.running("a/main"), site.running("b/main")) == (["newer"], ["older"])
    (item,) = site.ask(running_path("shared") + "?offset=1&limit=1")["items"]
    assert (item["metadata"]["name"], item["admissionTime"]) == ("newer", "2026-01-05T11:00:00Z")
    assert "(NotFound)" in site.running("missing")
    assert "(BadRequest)" in site.ask(running_path("shared") + "?limit=abc")

    reply = runlens.inside(site.lab).json("queues", "shared")
    rows = [(row["name"], row["state"], row["position"]) for row in reply["workloads"]]
    assert rows == [
        ("older", "running", None),
        ("newer", "running", None),
        ("urgent", "pending", 1),
        ("patient", "pending", 2),
    ]
    assert (reply["errors"], reply["queue"]["positions_estimated"]) == ([], True)


def test_it_follows_the_recording_through_admission_eviction_and_the_end(site):
    lab, admitted, history = site.lab, {}, []
    admin = trusting(Pair.at(lab.pki / "ca"), Pair.at(lab.pki / "admin"))
    api = replace(site.server, url="https://127.0.0.1:6443", tls=admin)

    def write(method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        url = f"/apis/kueue.x-k8s.io/v1beta2/namespaces/llm-research/workloads{path}"
        reply = api.request(method, url, body and json.dumps(body).encode(), {"Content-Type": kind})
        assert reply.status < 300, reply.text
        return reply.json()

    def listed(queue):
        return {item["metadata"]["name"]: item["admissionTime"] for item in api.json(running_path(queue))["items"]}

    for line in (DATA / "research-cluster/workloads.watch.jsonl").read_text().splitlines():
        event = json.loads(line)
        item, name = event["object"], event["object"]["metadata"]["name"]
        true = {c["type"]: c for c in item.get("status", {}).get("conditions", []) if c["status"] == "True"}
        admitted.pop(name, None)
        if event["type"] == "DELETED":
            write("DELETE", f"/{name}")
        elif event["type"] == "ADDED":
            write("POST", "", {**item, "metadata": {"name": name}})
        else:
            stored = write("PATCH", f"/{name}", {"spec": item["spec"]})
            write("PUT", f"/{name}/status", {**stored, "status": item.get("status", {})})
            if "Admitted" in true and "Finished" not in true:
                admitted[name] = true["Admitted"]["lastTransitionTime"]
        wait_until(lambda: listed("llm") == listed("llm-research/training") == admitted, f"{name} to be {list(true)}")
        if name.startswith("job-rope-ablation") and history[-1:] != [admitted.get(name)]:
            history.append(admitted.get(name))
    pending, first, evicted, second, finished = history
    assert pending is evicted is finished is None
    assert first < second


def test_only_a_viewer_role_lets_a_user_in(site):
    site.lab.kubectl("create", "clusterrolebinding", "overseer", "--clusterrole", CQ_VIEWER, "--user=overseer")
    site.lab.kubectl("create", "rolebinding", "tenant", "-n", "a", "--clusterrole", LQ_VIEWER, "--user=tenant")
    proxy = replace(site.server, tls=trusting(Pair.at(site.folder / "server"), Pair.at(site.lab.pki / "proxy")))
    allowed = {("overseer", "shared"): ["older", "newer"], ("tenant", "a/main"): ["newer"]}
    wait_until(lambda: all(site.running(q, f"--as={user}") == names for (user, q), names in allowed.items()), "roles")
    for user in ("overseer", "tenant", "nobody"):
        for queue in ("shared", "a/main", "b/main", "b/missing"):
            # The API server refuses first; runlens must come to the same answer by itself.
            direct = proxy.get(running_path(queue), {"X-Remote-User": user})
            if (user, queue) in allowed:
                assert direct.status == 200
            else:
                assert "(Forbidden)" in site.running(queue, f"--as={user}")
                assert (direct.status, direct.json()["reason"]) == (403, "Forbidden")


def test_identity_headers_without_the_proxys_certificate_count_for_nothing(site):
    headers = {"X-Remote-User": "someone", "X-Remote-Group": "system:masters"}
    for client in (None, Pair.at(site.lab.pki / "admin")):
        server = replace(site.server, tls=trusting(Pair.at(site.folder / "server"), client))
        for path in (running_path("shared"), running_path("a/main"), f"{VISIBILITY}/v1alpha1"):
            reply = server.get(path, headers)
            assert (reply.status, reply.json()["reason"]) == (401, "Unauthorized")


def test_discovery_role_aggregation_and_namespace_deletion_work(site):
    lab = site.lab
    lab.kubectl("wait", "--for=condition=Available", APISERVICE)
    wait_until(lambda: "visibility.kueue.x-k8s.io/v1alpha1" in lab.kubectl("api-versions"), "discovery")
    wait_until(lambda: discovers_cleanly(lab), "kubectl api-resources")
    assert "clusterqueue.kueue.x-k8s.io/shared" in lab.kubectl("get", "clusterqueues", "-o", "name")
    controllers = "--controllers=namespace-controller,clusterrole-aggregation-controller"
    alone = ("--leader-elect=false", "--secure-port=0")
    with lab.start("kube-controller-manager", "--kubeconfig", lab.kubeconfig, controllers, *alone):
        add(lab, namespace("brief"), local_queue("brief/main", "llm"))
        lab.kubectl("create", "rolebinding", "viewer", "-n", "a", "--clusterrole=view", "--user=viewer")
        lab.kubectl("delete", "namespace", "brief", "--timeout=120s")
        wait_until(lambda: site.running("a/main", "--as=viewer") == ["newer"], "the role view to take ours in")


def test_a_user_of_one_namespace_sees_it_and_is_told_of_the_rest(site, runlens, tmp_path):
    lab = site.lab
    lab.kubectl("create", "serviceaccount", "member", "-n", "a")
    lab.kubectl(
        "create",
        "role",
        "member",
        "-n",
        "a",
        "--verb=list,watch",
        "--resource=workloads,localqueues.kueue.x-k8s.io,pods",
    )
    lab.kubectl("create", "rolebinding", "member", "-n", "a", "--role=member", "--serviceaccount=a:member")
    member = runlens.inside(lab).with_env(KUBECONFIG=kubeconfig_of(lab, "a", "member", tmp_path / "kubeconfig"))
    overview = wait_until(lambda: member.json("queues"), "the role to take effect")
    assert [(q["name"], q["running"], q["pending"]) for q in overview["local_queues"]] == [("main", 1, 1)]
    assert (overview["installed"], overview["gpus"], overview["cluster_queues"]) == (True, None, [])
    for name in ("main", "shared"):
        reply = member.json("queues", name)
        # Others may be ahead unseen, so no position is claimed.
        assert [(row["name"], row["position"]) for row in reply["workloads"]] == [("newer", None), ("patient", None)]
        assert "outside namespace a" in " ".join(reply["errors"])
    assert "could not read" in member("queues", "llm", code=4).stderr

    server = member.serve()
    assert server.get(running_path("a/main")).status == 200
    assert [server.get(running_path(queue)).status for queue in ("shared", "b/main")] == [503, 503]


def test_kueues_order_wins_and_an_estimate_stands_in_when_it_hangs(site, runlens):
    """A stand-in for an old Kueue, which has only v1beta1, and whose order differs from the computed one."""
    order, hangs, over = [("a", "patient"), ("b", "unseen"), ("b", "urgent")], threading.Event(), threading.Event()
    items = [
        {"metadata": {"namespace": space, "name": name}, "localQueueName": "main", "positionInClusterQueue": place}
        for place, (space, name) in enumerate(order)
    ]
    discovery = json.loads((DATA / "research-cluster/visibility/discovery-v1beta1.json").read_text())
    root = f"{VISIBILITY}/v1beta1"
    replies = {root: discovery, f"{root}/clusterqueues/shared/pendingworkloads": {"items": items}}

    class OldKueue(BaseHTTPRequestHandler):
        def do_GET(self):
            reply = replies.get(self.path.partition("?")[0])
            if hangs.is_set() and "pendingworkloads" in self.path:
                over.wait(120)
                return
            self.send_response(200 if reply else 404)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(json.dumps(reply))))
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    def places():
        reply = runlens.inside(site.lab).json("queues", "shared", "--pending")
        return [(row["name"], row["position"]) for row in reply["workloads"]], reply["queue"]["why_estimated"]

    pair, tls = Pair.at(site.folder / "server"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pair.cert, pair.key)
    group, name = "visibility.kueue.x-k8s.io", "v1beta1.visibility.kueue.x-k8s.io"
    with site.lab.network(), serving(OldKueue, tls, host=LAB_ADDRESS) as url:
        service = {"namespace": "runlens", "name": "old-kueue"}
        ports = {"ports": [{"name": "https", "port": 443}]}
        site.lab.apply({"apiVersion": "v1", "kind": "Service", "metadata": service, "spec": ports})
        route_service(site.lab, "old-kueue", int(url.rpartition(":")[2]))
        spec = {"group": group, "version": "v1beta1", "service": service, "insecureSkipTLSVerify": True}
        spec |= {"groupPriorityMinimum": 100, "versionPriority": 100}
        kind = {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService"}
        site.lab.apply({**kind, "metadata": {"name": name}, "spec": spec})
        try:
            site.lab.kubectl("wait", "--for=condition=Available", f"apiservice/{name}", "--timeout=120s")
            assert places() == ([("patient", 1), ("unseen", 2), ("urgent", 3)], None)
            hangs.set()
            assert places() == ([("urgent", 1), ("patient", 2)], "ask Kueue's visibility API: no reply in 5s")
        finally:
            over.set()
            site.lab.kubectl("delete", "apiservice", name)


def test_no_kueue_and_a_stale_view_are_never_an_empty_list(runlens, start_lab):
    with start_lab(nodes=0) as lab:
        inside = runlens.inside(lab)
        assert inside("queues").stdout == 'Kueue is not installed in cluster "lab".\n'
        lab.install_kueue_crds()
        assert inside("queues").stdout == "No queues were found.\n"
        lab.apply(cluster_queue("q", 1))
        server = replace(inside.serve(), lab=None)
        with lab.network():
            assert server.json(running_path("q"))["items"] == []
            lab.control("down")
            wait_until(lambda: server.get(running_path("q")).status == 503, "the view to go stale")
            assert "stale" in server.get(running_path("q")).json()["message"]
            assert "stale" in " ".join(server.json("queues")["errors"])
            unsynced = replace(inside, lab=None).serve(ready=False)
            assert [unsynced.get(route).status for route in (running_path("q"), "queues")] == [503, 503]
            assert unsynced.get(f"{VISIBILITY}/v1alpha1").status == 200


@pytest.mark.skipif(not real_kueue(), reason="needs KUEUE_BIN and KUEUE_MANIFESTS")
def test_beside_a_real_kueue(runlens, start_lab, tmp_path):
    with start_lab(nodes=0) as lab:
        start_kueue(lab, *real_kueue())
        site = Site(lab, serve_behind_aggregator(runlens, lab, tmp_path), tmp_path)
        queues = (cluster_queue("q", 2), local_queue("a/main", "q"), local_queue("b/main", "q"))
        lab.apply(namespace("a"), namespace("b"), kueue_object("ResourceFlavor", "gpu", {}), *queues)
        lab.apply(workload("a/first", "main", 2))
        wait_until(lambda: site.running("q") == ["first"], "Kueue to admit it")
        lab.apply(workload("a/low", "main", 2), workload("b/high", "main", 2, priority=10))

        def places(program, name):
            reply = program.json("queues", name, "--pending")
            assert not reply["queue"]["positions_estimated"], reply["queue"]
            return [(row["name"], row["position"]) for row in reply["workloads"]]

        wait_until(lambda: places(runlens.inside(lab), "q") == [("high", 1), ("low", 2)], "Kueue's order")
        assert "~" not in runlens.inside(lab)("queues", "q", "--pending").stdout
        group = site.ask(VISIBILITY)
        assert [version["version"] for version in group["versions"]] == ["v1beta2", "v1beta1", "v1alpha1"]
        wait_until(lambda: discovers_cleanly(lab), "kubectl api-resources")

        # Kueue knows a position that a user of one namespace could not work out.
        lab.kubectl("create", "serviceaccount", "member", "-n", "a")
        for role in ("localqueue-viewer", "workload-viewer", "pending-workloads-lq-viewer"):
            grant = (f"--clusterrole=kueue-{role}-role", "--serviceaccount=a:member")
            lab.kubectl("create", "rolebinding", role, "-n", "a", *grant)
        member = runlens.inside(lab).with_env(KUBECONFIG=kubeconfig_of(lab, "a", "member", tmp_path / "member"))
        wait_until(lambda: places(member, "main") == [("low", 2)], "the member's position")

        lab.kubectl("delete", "workload", "first", "-n", "a")
        wait_until(lambda: site.running("q") == ["high"], "the next to be admitted")
