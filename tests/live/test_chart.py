"""The Helm chart, installed by Helm, with the image that `make image` builds."""

import base64
import json
import ssl
import time

import pytest

from harness import Namespace, job, request, serving, wait_until
from harness.builders import schemaless_crd
from harness.chart import CHART, LAB_VALUES, install, prepare, ready_pods, service_address
from harness.fake_loki import Entry, FakeLoki
from harness.kueue import LAB_ADDRESS, admission, cluster_queue, local_queue, running_path, workload
from harness.nomad import Nomad, batch
from harness.relay import relaying
from harness.stores import PASSWORD

pytestmark = pytest.mark.xdist_group("chart")
ACCOUNT = "system:serviceaccount:runlens:runlens"
OUT_OF_MEMORY = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 7.83 GiB"
CRASH = "team/job/crash"
TOKEN = "0123456789abcdef0123456789abcdef"


class ForTheService(ssl.SSLContext):
    """Checks the certificate for the name of the Service, since the lab has no DNS."""

    def wrap_socket(self, sock, **_):
        return super().wrap_socket(sock, server_hostname="runlens.runlens.svc")


class Pod:
    def __init__(self, lab, address, token, has_tls=True, port=8443):
        self.lab, self.token, self.tls = lab, token, None
        self.url = f"{'https' if has_tls else 'http'}://{address}:{port}"
        if has_tls:
            self.tls = ForTheService(ssl.PROTOCOL_TLS_CLIENT)
            self.tls.load_verify_locations(cadata=authority_of(lab))

    def get(self, route, token=None):
        path = route if route.startswith("/") else f"/api/v1/inspect/{route}"
        with self.lab.network():
            return request(self.url + path, headers={"Authorization": f"Bearer {token or self.token}"}, tls=self.tls)

    def json(self, route):
        reply = self.get(route)
        assert reply.status == 200, reply.text
        return reply.json()


def authority_of(lab):
    return base64.b64decode(lab.get("secret/runlens-tls", "-n", "runlens")["data"]["ca.crt"]).decode()


def add_secret(lab, name, **data):
    lab.apply(
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}, namespace="runlens"
    )
    return {"name": name}


def token_with(lab, role):
    """Of an account that has only one of the chart's roles for callers."""
    lab.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": role}}, namespace="team")
    binding = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {"name": role}}
    binding["roleRef"] = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": f"runlens-{role}"}
    lab.apply(binding | {"subjects": [{"kind": "ServiceAccount", "namespace": "team", "name": role}]})
    right = ("get", "/metrics") if role == "metrics-reader" else ("list", "nodes")
    wait_until(lambda: lab.kubectl("auth", "can-i", *right, f"--as=system:serviceaccount:team:{role}"), "the role")
    return lab.kubectl("create", "token", role, "-n", "team").strip()


def fail_and_delete(lab, name, pod):
    """Returns once `pod` has recorded both."""

    def recorded(key):
        return [run[key] for run in pod.json(f"history?name={name}")["runs"]]

    team = Namespace(lab, "team")
    team.apply(job(name, f"echo '{OUT_OF_MEMORY}'; sleep 1; exit 1"))
    wait_until(lambda: recorded("cause") == ["gpu_out_of_memory"] and all(recorded("final")), "the failure")
    team.kubectl("delete", "job", name)
    wait_until(lambda: all(recorded("deleted_at")), "the deletion")


def add_volume(lab):
    """A local volume, which like a cloud's disk belongs to root until the kubelet hands it to the pod's group."""
    (lab.folder / "disk").mkdir()
    anywhere = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}
    spec = {"capacity": {"storage": "10Gi"}, "accessModes": ["ReadWriteOnce"], "local": {"path": f"{lab.folder}/disk"}}
    spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [anywhere]}}
    lab.apply({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "disk"}, "spec": spec})


@pytest.fixture(scope="module")
def lab(start_lab):
    """A lab of its own, because the chart installs an APIService and cluster-wide roles."""
    with start_lab(nodes=1) as lab:
        team = Namespace(lab, "team")
        lab.kubectl("create", "namespace", team.name)
        team.apply(job("crash", f"echo '{OUT_OF_MEMORY}'; sleep 1; exit 1"))
        operators = [schemaless_crd("monitoring.coreos.com", kind) for kind in ("ServiceMonitor", "PrometheusRule")]
        lab.apply(schemaless_crd("ray.io", "RayJob"), *operators)
        lab.install_kueue_crds()
        running = workload("team/busy", "main")
        lab.apply(cluster_queue("shared", 4), local_queue("team/main", "shared"), running)
        lab.set_status("workload/busy", "-n", "team", status=admission("shared"))
        add_volume(lab)
        prepare(lab)
        team.kubectl("wait", "job/crash", "--for=condition=Failed", "--timeout=170s")
        yield lab


@pytest.fixture(scope="class")
def pod(lab):
    """Of a release with the default values and all the extras, reached through its Service."""
    extras = {name: {"enabled": True} for name in ("apiService", "serviceMonitor", "prometheusRule")}
    install(lab, LAB_VALUES | extras)
    served = Pod(lab, service_address(lab), token_with(lab, "viewer"), port=443)
    wait_until(lambda: served.get("/readyz").status == 200, "the Service")
    return served


class TestDefaults:
    def test_its_rights_suffice_for_every_answer(self, pod):
        for route in ("inventory", "queues", "queues?name=shared", "nodes", "nodes?name=gpu-1", f"run?run_id={CRASH}"):
            assert pod.json(route)["errors"] == [], route
        verdict = pod.json(f"why?run_id={CRASH}")
        assert (verdict["cause"], verdict["errors"]) == ("gpu_out_of_memory", [])
        assert [record["message"] for record in pod.json(f"logs?run_id={CRASH}")["records"]] == [OUT_OF_MEMORY]

    def test_callers_need_its_roles_and_are_logged(self, lab, pod):
        scraper = token_with(lab, "metrics-reader")
        assert "runlens_synced 1" in pod.get("/metrics", scraper).text
        refusals = [pod.get("/metrics"), pod.get("runs", scraper), pod.get("runs", "wrong")]
        assert [reply.status for reply in refusals] == [403, 403, 401]
        log = lab.kubectl("logs", "-n", "runlens", "deployment/runlens")
        assert '"caller":"system:serviceaccount:team:metrics-reader"' in log
        assert scraper not in log and "warning" not in log

    def test_its_account_can_read_no_secret_and_change_nothing(self, lab, pod):
        for namespace in ("runlens", "kube-system"):
            review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectRulesReview"}
            command = ("create", "--validate=false", "-f", "-", "-o", "json", "--as", ACCOUNT)
            reply = lab.kubectl(*command, stdin=json.dumps(review | {"spec": {"namespace": namespace}}))
            rules = json.loads(reply)["status"]["resourceRules"]
            assert any("pods" in rule["resources"] for rule in rules)
            for rule in rules:
                assert not {"secrets", "*"} & set(rule["resources"]), rule
                is_question = all(name.endswith("reviews") for name in rule["resources"])
                assert is_question or set(rule["verbs"]) <= {"get", "list", "watch"}, rule

    def test_the_aggregator_trusts_it_and_it_the_aggregator(self, lab, pod):
        reply = wait_until(lambda: lab.kubectl("get", "--raw", running_path("shared")), "the APIService")
        assert [item["metadata"]["name"] for item in json.loads(reply)["items"]] == ["busy"]

    def test_a_browser_can_sign_in(self, pod):
        assert "<script" in pod.get("/", "wrong").text
        assert pod.get("summary", "wrong").status == 401
        assert pod.json("summary")["available"]

    def test_an_upgrade_keeps_the_certificate(self, lab, pod):
        before = authority_of(lab)
        lab.run("helm", "upgrade", "runlens", CHART, "--namespace=runlens", "--reuse-values")
        assert authority_of(lab) == before

    def test_history_outlives_the_pod(self, lab, pod):
        """The last of its class, because it replaces the pod."""
        fail_and_delete(lab, "earlier", pod)
        lab.kubectl("delete", "pods", "--all", "-n", "runlens")
        wait_until(lambda: ready_pods(lab), "a new pod")
        wait_until(lambda: pod.get("/readyz").status == 200, "the Service")
        assert pod.json("why?run_id=team/job/earlier")["cause"] == "gpu_out_of_memory"


def test_two_replicas_share_a_history_in_postgres(lab, postgres):
    with relaying(lab, postgres.folder / ".s.PGSQL.5432") as server:
        url = f"postgres://runlens:{PASSWORD}@{server}/{postgres.new_store().name}"
        history = {"store": "postgres", "postgres": {"urlSecret": add_secret(lab, "history", url=url)}}
        addresses = install(lab, LAB_VALUES | {"replicas": 2, "history": history})
        token = token_with(lab, "viewer")
        first, second = (Pod(lab, address, token) for address in addresses)
        fail_and_delete(lab, "shared", first)
        for pod in (first, second):
            reply = pod.json("history?name=shared")
            assert [(run["name"], run["cause"]) for run in reply["runs"]] == [("shared", "gpu_out_of_memory")]
        assert PASSWORD not in lab.kubectl("get", "pods", "-n", "runlens", "-o", "json")


def test_tokens_nomad_and_loki_are_set_up_from_secrets(lab):
    Nomad(lab.start_nomad()).submit(batch("report", "exit 3"))
    labels = {
        "namespace": "team",
        "pod": lab.get("pods", "-n", "team", "-l", "job-name=crash")["items"][0]["metadata"]["name"],
    }
    line = Entry(time.time_ns(), "kept by Loki", labels | {"container": "main"})
    loki = FakeLoki([line], tenant="7", authorization="Bearer for-loki")
    with lab.network(), serving(loki.handler(), host=LAB_ADDRESS) as url, relaying(lab, 4646) as nomad:
        store = {"url": url, "tenant": 7, "tokenSecret": add_secret(lab, "loki", token="for-loki")}
        values = {
            "auth": {"method": "token", "tokenSecret": add_secret(lab, "callers", tokens=f"ana: {TOKEN}")},
            "tls": {"enabled": False},
            "history": {"store": "none"},
            "nomad": {"address": f"http://{nomad}"},
            "logs": {"store": "loki", "loki": store},
        }
        (address,) = install(lab, LAB_VALUES | values)
        pod = Pod(lab, address, TOKEN, has_tls=False)
        assert {CRASH, "default/nomad/report"} <= {run["run_id"] for run in pod.json("runs")["runs"]}
        assert [record["message"] for record in pod.json(f"logs?run_id={CRASH}")["records"]] == [line.line]
        assert pod.get("runs", "wrong").status == 401
