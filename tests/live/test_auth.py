"""`serve --auth kubernetes` against a real API server, under a service account with only the documented rights."""

import base64
import http.client
import json
import subprocess
import time
import urllib.parse
from dataclasses import dataclass, replace

import pytest

from harness import Server, wait_until
from harness.certificates import Pair, issue, issue_for_server, trusting
from harness.mcp import rpc
from harness.openapi import endpoints
from harness.rbac import LOGS, NODES, QUEUES, RUNS, binding, cluster_role, namespace, service_account, subject

SPACE = "auth"
LAB_ADDRESS = "10.88.0.1"
PROBE = "v1.probe.runlens.test"
OVERVIEW = [RUNS, NODES, QUEUES]
LEAF = "basicConstraints=CA:FALSE"
AS_ADMIN = {"X-Remote-User": "someone", "X-Remote-Group": "system:masters"}


@dataclass
class Site:
    server: Server
    pair: Pair
    tokens: dict

    def bearer(self, name):
        return {"Authorization": f"Bearer {self.tokens[name]}"}

    def presenting(self, client):
        return replace(self.server, tls=trusting(self.pair, client))


def start_site(runlens, lab, folder, as_account="runlens"):
    names = ("runlens", "reader", "nobody", "leaver")
    server_account = subject("runlens", SPACE)
    lab.apply(
        namespace(SPACE),
        *(service_account(name, SPACE) for name in names),
        cluster_role("auth-overview", OVERVIEW),
        cluster_role("auth-everything", [*OVERVIEW, LOGS]),
        binding("auth-leaver", subject("leaver", SPACE), "auth-overview"),
        binding("auth-team", {"kind": "Group", "name": "auth-team"}, "auth-overview"),
        binding("auth-runlens", server_account, "system:auth-delegator"),
        binding("auth-runlens", server_account, "extension-apiserver-authentication-reader", "Role", "kube-system"),
        binding("auth-reader", subject("reader", SPACE), "auth-everything"),
    )
    tokens = {name: lab.kubectl("create", "token", name, "-n", SPACE).strip() for name in names}
    config = json.loads(lab.kubectl("config", "view", "--raw", "--flatten", "-o", "json"))
    config["users"][0]["user"] = {"token": tokens[as_account]}
    (folder / "kubeconfig").write_text(json.dumps(config))

    pair = issue_for_server(folder / "server", f"DNS:runlens.{SPACE}.svc")
    flags = ("--demo", "--auth", "kubernetes", *pair.flags, "--listen", "0.0.0.0:0")
    server = runlens.inside(lab).serve(*flags, env={"KUBECONFIG": folder / "kubeconfig"}, ready=False)
    return Site(replace(server, url=server.url.replace("0.0.0.0", "127.0.0.1"), tls=trusting(pair)), pair, tokens)


@pytest.fixture(scope="module")
def site(module_runlens, control_plane, tmp_path_factory):
    site = start_site(module_runlens, control_plane, tmp_path_factory.mktemp("site"))
    wait_until(lambda: site.server.get("summary", site.bearer("reader")).status == 200, "the roles to take effect")
    return site


@pytest.fixture(scope="module")
def routes(site):
    paths = site.server.json("/openapi.json", site.bearer("reader"))["paths"]
    return [path for path, methods in paths.items() if path.startswith("/api/v1/inspect/") and "get" in methods]


def status(server, route, headers=None):
    with server.stream(route, headers) as reply:
        return reply.status


def test_a_token_with_the_rights_is_answered(site, routes):
    assert len(site.server.json("runs", site.bearer("reader"))["runs"]) == 36
    # Some routes lack a parameter here.
    assert {status(site.server, route, site.bearer("reader")) for route in routes} == {200, 400}


def signed_again(token, lab, expires_in):
    """The same token with another lifetime, signed with the lab's key. The API server issues none under ten minutes."""
    header, claims, _ = token.split(".")
    start = int(time.time()) - 7200
    times = {"iat": start, "nbf": start, "exp": int(time.time()) + expires_in}
    claims = json.dumps(json.loads(base64.urlsafe_b64decode(claims + "==")) | times)
    text = f"{header}.{unpadded(claims.encode())}"
    sign = ["openssl", "dgst", "-sha256", "-sign", lab.pki / "accounts.key"]
    return f"{text}.{unpadded(subprocess.check_output(sign, input=text.encode()))}"


def unpadded(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def statuses_of_guarded_routes(server, document, headers):
    def ask(endpoint):
        if endpoint.method == "GET":
            return status(server, endpoint.target({}), headers)
        body, kind = json.dumps(rpc("tools/list")).encode(), {"Content-Type": "application/json"}
        return server.request(endpoint.method, endpoint.path, body, headers | kind).status

    return {endpoint.path: ask(endpoint) for endpoint in endpoints(document) if not endpoint.is_public}


def test_a_wrong_expired_or_missing_token_is_refused_on_every_route(site, control_plane):
    document, good = site.server.json("/openapi.json", site.bearer("reader")), site.tokens["reader"]
    public = {endpoint.path for endpoint in endpoints(document) if endpoint.is_public}
    assert {"/healthz", "/readyz"} <= public <= {"/healthz", "/readyz", "/", "/assets/{name}"}
    assert status(site.server, "runs", {"Authorization": f"Bearer {signed_again(good, control_plane, 3600)}"}) == 200
    expired = signed_again(good, control_plane, -3600)
    forged = site.tokens["nobody"].rpartition(".")[0] + "." + good.rpartition(".")[2]
    for credential in (None, "Bearer", "Bearer wrong", f"Bearer {forged}", f"Bearer {expired}", f"Basic {good}"):
        headers = {"Authorization": credential} if credential else {}
        statuses = statuses_of_guarded_routes(site.server, document, headers)
        assert {"/mcp", "/metrics", "/api/v1/inspect/changes"} < statuses.keys()
        assert set(statuses.values()) == {401}, statuses
        assert status(site.server, "/missing", headers) == 401
    reply = site.server.get("runs")
    assert (reply.json()["code"], reply.headers["WWW-Authenticate"]) == ("unauthenticated", "Bearer")
    assert site.server.get("/apis").json()["reason"] == "Unauthorized"


def test_a_token_for_another_audience_is_refused(site, control_plane):
    token = control_plane.kubectl("create", "token", "reader", "-n", SPACE, "--audience=vault").strip()
    assert status(site.server, "runs", {"Authorization": f"Bearer {token}"}) == 401


def test_a_caller_without_rights_is_refused_and_not_shown_an_empty_cluster(site, routes):
    for route in routes:
        query = "?run_id=leaderboard" if status(site.server, route, site.bearer("reader")) == 400 else ""
        assert status(site.server, route + query, site.bearer("nobody")) == 403, route
    user = f"system:serviceaccount:{SPACE}:nobody"
    assert site.server.get("runs", site.bearer("nobody")).json() == {
        "error": f'user "{user}" may not list pods in any namespace that this server reads',
        "code": "forbidden",
    }


def test_the_front_proxy_speaks_for_a_user(site, control_plane):
    proxy = site.presenting(Pair.at(control_plane.pki / "proxy"))
    assert status(proxy, "runs", {"X-Remote-User": "someone", "X-Remote-Group": "auth-team"}) == 200
    assert status(proxy, "runs", {"X-Remote-User": "someone"}) == 403
    assert status(proxy, "runs", {"X-Remote-User": "system:anonymous", "X-Remote-Group": "auth-team"}) == 401
    assert status(proxy, "runs") == 401


def test_the_front_proxy_can_have_an_intermediate_authority(site, control_plane, tmp_path):
    middle = issue(tmp_path / "middle", "/CN=middle", issuer=Pair.at(control_plane.pki / "proxy-ca"))
    proxy = issue(tmp_path / "proxy", "/CN=front-proxy-client", LEAF, issuer=middle)
    proxy.cert.write_text(proxy.cert.read_text() + middle.cert.read_text())
    assert status(site.presenting(proxy), "runs", AS_ADMIN) == 200


def test_identity_headers_from_anyone_else_count_for_nothing(site, control_plane, tmp_path):
    users, proxies = Pair.at(control_plane.pki / "ca"), Pair.at(control_plane.pki / "proxy-ca")
    name = "/CN=front-proxy-client"
    clients = {
        "no certificate": None,
        "an administrator's": Pair.at(control_plane.pki / "admin"),
        "a user with the proxy's name": issue(tmp_path / "user", name, LEAF, issuer=users),
        "one that signs itself": issue(tmp_path / "own", name),
        "a name that is not allowed": issue(tmp_path / "other", "/CN=other", LEAF, issuer=proxies),
        "one for servers only": issue(tmp_path / "web", name, LEAF, "extendedKeyUsage=serverAuth", issuer=proxies),
    }
    for what, client in clients.items():
        server = site.presenting(client)
        assert status(server, "runs", AS_ADMIN) == 401, what
        assert status(server, "runs", AS_ADMIN | site.bearer("nobody")) == 403, what
        assert status(server, "runs", site.bearer("reader")) == 200, what


def test_a_revoked_right_ends_an_open_stream(site, control_plane):
    with site.server.stream("changes", site.bearer("leaver")) as stream:
        assert b"event: summary\n" in iter(stream.readline, b"")
        stream.readline()
        control_plane.kubectl("delete", "clusterrolebinding", "auth-leaver")
        with pytest.raises(http.client.IncompleteRead):
            stream.read(100)  # Heartbeats would fill this in two minutes.
    assert status(site.server, "changes", site.bearer("leaver")) == 403


def test_a_server_that_may_not_ask_refuses_and_tells_its_operator(runlens, control_plane, tmp_path):
    site = start_site(runlens, control_plane, tmp_path, as_account="nobody")
    reply = site.server.get("runs", site.bearer("reader"))
    assert reply.status == 503
    assert "nobody" not in reply.text
    assert status(site.presenting(Pair.at(control_plane.pki / "proxy")), "runs", AS_ADMIN) == 503
    site.server.process.wait_for("cannot check a caller: create a TokenReview: .*tokenreviews")
    assert not any(token in site.server.process.stderr for token in site.tokens.values())


def register_with_aggregator(lab, site):
    port = {"name": "https", "port": urllib.parse.urlsplit(site.server.url).port}
    metadata = {"name": "runlens", "namespace": SPACE, "labels": {"kubernetes.io/service-name": "runlens"}}
    endpoints = {"addressType": "IPv4", "ports": [port], "endpoints": [{"addresses": [LAB_ADDRESS]}]}
    api = {"group": "probe.runlens.test", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100}
    api["service"] = {"namespace": SPACE, "name": "runlens", "port": port["port"]}
    api["caBundle"] = base64.b64encode(site.pair.cert.read_bytes()).decode()
    lab.apply(
        {"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"ports": [port]}},
        {"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "metadata": metadata, **endpoints},
        {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": PROBE}, "spec": api},
    )


def test_the_real_aggregator_is_known_as_the_front_proxy(site, control_plane):
    register_with_aggregator(control_plane, site)

    def condition():
        return str(control_plane.get("apiservice", PROBE)["status"])

    try:
        # Only an authenticated caller learns that there is no such API here; a stranger gets 401.
        wait_until(lambda: "/apis/probe.runlens.test/v1: 404" in condition(), "the aggregator's probe")
    finally:
        control_plane.kubectl("delete", "apiservice", PROBE)


def test_it_follows_the_cluster_and_refuses_once_that_is_gone(runlens, start_lab, tmp_path):
    with start_lab(nodes=0) as lab:
        site = start_site(runlens, lab, tmp_path)
        new_authority = issue(tmp_path / "new-ca", "/CN=new-ca")
        new_proxy = site.presenting(issue(tmp_path / "new", "/CN=front-proxy-client", LEAF, issuer=new_authority))
        wait_until(lambda: status(new_proxy, "runs", AS_ADMIN) == 401, "the settings to be read")

        # The API server puts back whatever is removed here, and keeps what is added.
        target = ("configmap", "extension-apiserver-authentication", "-n", "kube-system")
        key = "requestheader-client-ca-file"
        bundle = lab.get(*target)["data"][key] + new_authority.cert.read_text()
        lab.kubectl("patch", *target, "-p", json.dumps({"data": {key: bundle}}))
        wait_until(lambda: status(new_proxy, "runs", AS_ADMIN) == 200, "the new authority to count")
        document = site.server.json("/openapi.json", site.bearer("reader"))
        stream = site.server.stream("changes", site.bearer("reader"))

        with lab.network(), stream:
            assert stream.status == 200
            lab.control("down")
            outside = replace(site.server, lab=None)
            wait_until(lambda: status(outside, "runs", site.bearer("reader")) == 503, "the cached answer to lapse")
            assert status(replace(new_proxy, lab=None), "runs", AS_ADMIN) == 503
            wait_until(lambda: status(outside, "/openapi.json", site.bearer("reader")) == 503, "the token to lapse")
            assert set(statuses_of_guarded_routes(outside, document, site.bearer("reader")).values()) == {503}
            with pytest.raises(http.client.IncompleteRead):
                stream.read()
            assert status(outside, "/healthz") == 200
