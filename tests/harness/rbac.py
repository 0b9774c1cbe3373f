"""Service accounts and their rights, in a lab."""

import json
from collections.abc import Sequence
from functools import partial

from harness.builders import Json
from harness.lab import Lab
from harness.waiting import wait_until

RBAC = "rbac.authorization.k8s.io"
RUNS: Json = {"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}
LOGS: Json = {"apiGroups": [""], "resources": ["pods/log"], "verbs": ["get"]}
NODES: Json = {"apiGroups": [""], "resources": ["nodes"], "verbs": ["list"]}
QUEUES: Json = {"apiGroups": ["kueue.x-k8s.io"], "resources": ["clusterqueues"], "verbs": ["list"]}


def namespace(name: str) -> Json:
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def service_account(name: str, home: str) -> Json:
    return {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name, "namespace": home}}


def subject(name: str, home: str) -> Json:
    return {"kind": "ServiceAccount", "name": name, "namespace": home}


def cluster_role(name: str, rules: list[Json]) -> Json:
    return {"apiVersion": f"{RBAC}/v1", "kind": "ClusterRole", "metadata": {"name": name}, "rules": rules}


def binding(name: str, who: Json, role: str, role_kind: str = "ClusterRole", within: str | None = None) -> Json:
    """Cluster-wide, unless `within` names a namespace."""
    return {
        "apiVersion": f"{RBAC}/v1",
        "kind": "RoleBinding" if within else "ClusterRoleBinding",
        "metadata": {"name": name, **({"namespace": within} if within else {})},
        "roleRef": {"apiGroup": RBAC, "kind": role_kind, "name": role},
        "subjects": [who],
    }


def enrol(
    lab: Lab, name: str, home: str, at_home: Sequence[Json] = (), everywhere: Sequence[Json] = ()
) -> dict[str, str]:
    """Makes a service account with those rules, and returns its header. Its bindings are called HOME-NAME."""
    key, who = f"{home}-{name}", subject(name, home)
    lab.apply(
        namespace(home),
        service_account(name, home),
        cluster_role(f"{key}-wide", list(everywhere)),
        binding(key, who, f"{key}-wide"),
        cluster_role(key, list(at_home)),
        binding(key, who, key, within=home),
    )
    # runlens would remember a "no" from before the API server had taken the roles in.
    for rule in (*everywhere[:1], *at_home[:1]):
        wait_until(partial(_allows, lab, f"system:serviceaccount:{home}:{name}", home, rule), "the roles")
    return {"Authorization": "Bearer " + lab.kubectl("create", "token", name, "-n", home).strip()}


def _allows(lab: Lab, user: str, home: str, rule: Json) -> bool:
    if "nonResourceURLs" in rule:
        asked: Json = {"nonResourceAttributes": {"path": rule["nonResourceURLs"][0], "verb": "get"}}
    else:
        resource, _, subresource = rule["resources"][0].partition("/")
        what = {"group": rule["apiGroups"][0], "resource": resource, "subresource": subresource, "namespace": home}
        asked = {"resourceAttributes": what | {"verb": rule["verbs"][0], "name": rule.get("resourceNames", [""])[0]}}
    review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": {"user": user, **asked}}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    answer = lab.kubectl("create", "--raw", path, "-f", "-", stdin=json.dumps(review))
    return bool(json.loads(answer)["status"]["allowed"])
