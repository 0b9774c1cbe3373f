"""What the Helm chart renders. tests/live/test_chart.py runs it."""

import base64
import json
import re

import pytest
import yaml

from harness import ROOT, wait_until
from harness.certificates import Pair
from harness.chart import CHART, Rendered, helm_offline, render
from harness.image import instruction
from harness.prometheus import promtool

SECRET = {"name": "mine"}
OWN_CERTIFICATE = {"tls": {"secretName": "mine"}}  # Spares Helm making keys.
EVERYTHING = {
    "replicas": 2,
    "nomad": {"address": "https://nomad.test:4646", "tokenSecret": SECRET, "caSecret": SECRET},
    "openrl": {"urlSecret": SECRET},
    "notifications": {
        "sinks": [{"type": "slack", "urlSecret": SECRET}, {"type": "webhook", "namespace": "a", "urlSecret": SECRET}],
        "events": ["failed", "ended"],
        "externalUrl": "https://runlens.test",
    },
    "history": {"store": "postgres", "postgres": {"urlSecret": SECRET}},
    "logs": {
        "store": "loki",
        "loki": {"url": "https://loki.test", "tenant": 7, "labels": "otlp", "selector": 'a="b: c"', "user": "me"}
        | {"passwordSecret": SECRET, "tokenSecret": SECRET, "caSecret": SECRET},
    },
    "gpuMetrics": {
        "store": "prometheus",
        "prometheus": {"url": "https://mimir.test/prometheus", "tenant": 7, "selector": "cluster=east", "user": "me"}
        | {"passwordSecret": SECRET, "caSecret": SECRET},
    },
    "kueueMetrics": {"url": "https://kueue.test/metrics", "caSecret": SECRET, "insecureSkipTLSVerify": True},
    "apiService": {"enabled": True},
    "serviceMonitor": {"enabled": True},
    "prometheusRule": {"enabled": True},
}
VARIANTS = {
    "default": {},
    "everything": EVERYTHING,
    "nomad only": {
        "kubernetes": {"enabled": False},
        "nomad": {"address": "http://nomad.test:4646"},
        "auth": {"method": "token", "tokenSecret": SECRET},
        "tls": {"enabled": False},
        "history": {"store": "none"},
    },
    "managed": {
        "tls": {"issuerRef": {"kind": "ClusterIssuer", "name": "mine"}},
        "apiService": {"enabled": True},
        "logs": {"store": "cloud-logging", "cloudLogging": {"resource": "projects/mine", "cluster": "east"}},
        "kueueMetrics": {"dogstatsd": "udp://$(HOST_IP):8125"},
    },
}


@pytest.fixture(scope="module")
def charts():
    return {name: render(values) for name, values in VARIANTS.items()}


def grants(role):
    """Each as (verb, resource.group), or (verb, URL)."""
    found = set()
    for rule in role["rules"]:
        names = [f"{name}.{group}".rstrip(".") for group in rule.get("apiGroups", []) for name in rule["resources"]]
        found |= {(verb, name) for verb in rule["verbs"] for name in names + rule.get("nonResourceURLs", [])}
    return found


@pytest.mark.parametrize("variant", VARIANTS)
def test_it_passes_lint(variant):
    done = helm_offline("lint", "--strict", values=VARIANTS[variant])
    assert done.returncode == 0, done.stdout + done.stderr


def test_its_version_is_the_programs(runlens):
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] in runlens("version").stdout.split()


def test_the_server_may_read_what_it_watches_and_no_more(charts, runlens, tmp_path):
    runlens("snapshot", tmp_path / "saved", "--demo", "--no-logs")
    watched = [row["resource"] for row in json.loads((tmp_path / "saved/snapshot.json").read_text())["coverage"]]
    reading = {(verb, resource) for verb in ("list", "watch") for resource in watched}
    reading |= {("get", f"{of}queues/pendingworkloads.visibility.kueue.x-k8s.io") for of in ("cluster", "local")}
    reviews = {
        ("create", "tokenreviews.authentication.k8s.io"),
        ("create", "subjectaccessreviews.authorization.k8s.io"),
    }
    reading.add(("get", "pods/log"))
    assert grants(charts["default"].one("ClusterRole")) == reading | reviews
    assert grants(charts["everything"].one("ClusterRole")) == reading | reviews | {("get", "/metrics")}
    assert not any(name.startswith("secrets") for name in watched)
    rules = [rule for rule in charts["default"].one("ClusterRole")["rules"] if "configmaps" in rule["resources"]]
    assert [rule["resourceNames"] for rule in rules] == [["kueue-manager-config"]]
    assert charts["nomad only"].all("ClusterRole") == []
    assert charts["nomad only"].pod["automountServiceAccountToken"] is False


def test_the_proxy_is_granted_only_in_the_exporters_namespace(charts):
    chart = render(OWN_CERTIFICATE | {"gpuMetrics": {"exporters": {"namespace": "gpu-operator"}}})
    role, binding = (chart.one(kind, "runlens-gpu-exporters") for kind in ("Role", "RoleBinding"))
    assert grants(role) == {("get", "pods/proxy")}
    assert role["metadata"]["namespace"] == binding["metadata"]["namespace"] == "gpu-operator"
    assert "--gpu-metrics=exporters:gpu-operator" in chart.container["args"]
    assert all("pods/proxy" not in json.dumps(other.objects) for other in charts.values())
    assert "--gpu-metrics=prometheus:https://mimir.test/prometheus" in charts["everything"].container["args"]


def test_the_usual_overrides_reach_every_object():
    digest = "sha256:" + "a" * 64
    names = {"fullnameOverride": "lens", "serviceAccount": {"name": "reader"}, "image": {"digest": digest}}
    chart = render(EVERYTHING | OWN_CERTIFICATE | {"apiService": {"enabled": True, "caBundle": "x"}} | names)
    assert chart.one("Service", "lens") and chart.one("ServiceAccount", "reader")
    pod = chart.one("Deployment", "lens")["spec"]["template"]["spec"]
    assert (pod["serviceAccountName"], pod["containers"][0]["image"]) == ("reader", f"localhost/runlens@{digest}")
    bindings = chart.all("ClusterRoleBinding") + chart.all("RoleBinding")
    assert [subject["name"] for binding in bindings for subject in binding["subjects"]] == ["reader", "reader"]
    assert chart.one("ClusterRole", chart.all("ClusterRoleBinding")[0]["roleRef"]["name"])
    assert render(OWN_CERTIFICATE | {"serviceAccount": {"create": False}}).all("ServiceAccount") == []


def test_one_release_name_in_two_namespaces_shares_no_object():
    values = OWN_CERTIFICATE | {"gpuMetrics": {"exporters": {"namespace": "gpu-operator"}}}
    first, second = (
        {(item["kind"], item["metadata"].get("namespace"), item["metadata"]["name"]) for item in chart.objects}
        for chart in (render(values), render(values, namespace="vision"))
    )
    assert first.isdisjoint(second)
    assert ("ClusterRole", None, "vision:runlens-viewer") in second


def test_the_container_is_locked_down_and_probed(charts):
    for chart in charts.values():
        user = chart.pod["securityContext"]
        assert user["runAsNonRoot"] and instruction("USER") == f"{user['runAsUser']}:{user['runAsGroup']}"
        assert chart.container["securityContext"] == {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        }
        scheme = "HTTPS" if any(word.startswith("--tls-cert") for word in chart.container["args"]) else "HTTP"
        probes = [chart.container[name]["httpGet"] for name in ("livenessProbe", "readinessProbe")]
        assert [(probe["path"], probe["scheme"]) for probe in probes] == [("/healthz", scheme), ("/readyz", scheme)]


def test_each_setting_is_the_servers_and_each_file_is_mounted(charts, runlens):
    known = set(re.findall(r"--[a-z-]+", runlens("serve", "--help").stdout))
    for chart in charts.values():
        command, *flags = chart.container["args"]
        variables = [row["name"] for row in chart.container["env"] if row["name"].startswith("RUNLENS_")]
        flags += ["--" + name.removeprefix("RUNLENS_").lower().replace("_", "-") for name in variables]
        assert command == "serve" and {flag.partition("=")[0] for flag in flags} <= known
        sources = [
            source for volume in chart.pod["volumes"] for source in volume.get("projected", {}).get("sources", [])
        ]
        mounted = {item["path"] for source in sources for item in source["secret"]["items"]}
        assert set(re.findall(r"/etc/runlens/([\w.-]+)", json.dumps(chart.container))) == mounted


def test_credentials_come_from_secrets(charts):
    from_secrets = {row["name"] for row in charts["everything"].container["env"] if "secretKeyRef" in str(row)}
    assert from_secrets == {"NOMAD_TOKEN", "RUNLENS_HISTORY", "RUNLENS_OPENRL"}
    assert [word for word in charts["everything"].container["args"] if word.startswith("--notify=")] == [
        "--notify=slack:file:/etc/runlens/notify-0",
        "--notify=a=webhook:file:/etc/runlens/notify-1",
    ]


def test_other_settings_pass_as_they_were_typed():
    settings = {"max-body-bytes": 1000000, "max-caller-rate": 0, "metrics-tag": ["a:b", 'c: "d"\n- e']}
    settings |= {"no-goodput": True, "no-workload-events": False, "access-log": False}
    arguments = render(OWN_CERTIFICATE | {"settings": settings}).container["args"]
    assert [word for word in arguments if not word.startswith(("serve", "--auth", "--listen", "--tls"))] == [
        "--access-log=off",
        "--max-body-bytes=1000000",
        "--max-caller-rate=0",
        "--metrics-tag=a:b",
        '--metrics-tag=c: "d"\n- e',
        "--no-goodput",
    ]


@pytest.mark.parametrize(
    ("values", "says"),
    [
        ({"replicas": 2}, "replicas cannot share a volume"),
        ({"history": {"store": "postgres"}}, "needs history.postgres.urlSecret.name"),
        ({"auth": {"method": "token"}}, "needs auth.tokenSecret.name"),
        ({"auth": {"method": "none"}}, "/auth/method"),
        ({"kubernetes": {"enabled": False}}, "set nomad.address"),
        ({"logs": {"store": "loki"}}, "needs logs.loki.url"),
        ({"logs": {"store": "loki", "loki": {"url": "https://me:hunter2@loki.test"}}}, "would show a password"),
        ({"apiService": {"enabled": True}}, "needs apiService.caBundle"),
        ({"apiService": {"enabled": True}, "tls": {"enabled": False}}, "apiService needs tls.enabled"),
        ({"settings": {"notify": "slack:https://slack.test/hunter2"}}, "use notifications.sinks"),
        (EVERYTHING | {"history": {"store": "none"}, "apiService": {}}, "would send every notification"),
        ({"replicaCount": 2}, "replicaCount"),
    ],
)
def test_values_that_could_not_work_are_refused(values, says):
    done = helm_offline("template", values=OWN_CERTIFICATE | values)
    assert done.returncode != 0 and says in done.stderr and "hunter2" not in done.stderr


def test_the_extras_are_off_until_asked_for(charts):
    extras = {"APIService", "ServiceMonitor", "PrometheusRule", "PodDisruptionBudget", "RoleBinding"}
    assert not extras & {item["kind"] for item in charts["default"].objects}
    assert extras <= {item["kind"] for item in charts["everything"].objects}


def test_the_monitor_finds_the_service_and_trusts_its_certificate(charts):
    chart = charts["everything"]
    monitor, service = chart.one("ServiceMonitor")["spec"], chart.one("Service")
    (endpoint,) = monitor["endpoints"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert [port["name"] for port in service["spec"]["ports"]] == [endpoint["port"]]
    authority = endpoint["tlsConfig"]["ca"]["secret"]
    secret = chart.one("Secret", authority["name"])
    assert authority["key"] in secret["data"]
    assert endpoint["tlsConfig"]["serverName"] in json.loads(secret["metadata"]["annotations"]["runlens/names"])


def test_the_command_trusts_helms_certificate_through_a_forwarded_port(charts, runlens, tmp_path):
    for name, data in charts["default"].one("Secret", "runlens-tls")["data"].items():
        (tmp_path / name).write_bytes(base64.b64decode(data))
    server = runlens.serve("--demo", *Pair.at(tmp_path / "tls").flags, ready=False)
    remote = ("--remote", server.url.replace("127.0.0.1", "localhost"), "--remote-ca-file", tmp_path / "ca.crt")
    assert "llama-8b-sft" in wait_until(lambda: runlens("runs", *remote).stdout, "an answer", timeout=30)


def test_cert_manager_issues_the_mounted_secret_and_tells_the_aggregator(charts):
    chart = charts["managed"]
    assert chart.all("Secret") == [] and chart.one("Certificate")["spec"]["secretName"] in str(chart.pod["volumes"])
    (service,) = chart.all("APIService")
    assert service["metadata"]["annotations"] == {"cert-manager.io/inject-ca-from": "runlens/runlens"}


def test_the_alerts_are_the_tested_ones(charts, tmp_path):
    rules = charts["everything"].one("PrometheusRule")["spec"]
    assert rules == yaml.safe_load((ROOT / "deploy/prometheus/rules.yaml").read_text())
    (tmp_path / "rules.yaml").write_text(json.dumps(rules))
    assert "SUCCESS" in promtool("check", "rules", tmp_path / "rules.yaml")


def test_the_viewer_roles_match_the_plain_manifests(charts):
    plain = Rendered(list(yaml.safe_load_all((ROOT / "deploy/visibility/viewer-roles.yaml").read_text())))
    assert len(plain.objects) == 2
    for role in plain.objects:
        ours = charts["everything"].one("ClusterRole", role["metadata"]["name"])
        assert (
            ours["rules"] == role["rules"] and ours["metadata"]["labels"].items() >= role["metadata"]["labels"].items()
        )
