"""Each way to reach and sign in to a real API server."""

import base64
import json
import select
import socket
import ssl
from http.server import BaseHTTPRequestHandler

import pytest

from harness import Process, job, request, serving, wait_until
from harness.kubeconfig import exec_credential, exec_user, write_kubeconfig
from harness.paths import BINARY

SERVER = "https://127.0.0.1:6443"
OURS = "credentials-ours"
THEIRS = "credentials-theirs"
TRAIN = f"{OURS}/job/train"


def role(name, kind="ClusterRole", verbs=("get", "list", "watch")):
    """Lets the service account `name` read everything: in one namespace for a Role."""
    common = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": f"credentials-{name}"}}
    return [
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}},
        {**common, "kind": kind, "rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": verbs}]},
        {
            **common,
            "kind": f"{kind}Binding",
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": f"credentials-{name}"},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": OURS}],
        },
    ]


@pytest.fixture(scope="module")
def lab(control_plane):
    for namespace in (OURS, THEIRS):
        control_plane.kubectl("create", "namespace", namespace)
        control_plane.apply(job("train", suspend=True), namespace=namespace)
    control_plane.apply(*role("reader"), *role("member", "Role"), namespace=OURS)
    yield control_plane
    for namespace in (OURS, THEIRS):
        control_plane.kubectl("delete", "jobs", "--all", "-n", namespace)


def token_of(lab, account):
    return lab.kubectl("create", "token", account, "-n", OURS).strip()


@pytest.fixture(scope="module")
def token(lab):
    return token_of(lab, "reader")


@pytest.fixture
def admin(lab):
    return {"client-certificate": str(lab.pki / "admin.crt"), "client-key": str(lab.pki / "admin.key")}


@pytest.fixture
def signed_in(runlens, lab, tmp_path):
    """`signed_in(user, cluster)` is runlens with a kubeconfig of those fields. None removes a field."""

    def program(user, cluster=None):
        fields = {"server": SERVER, "certificate-authority": str(lab.pki / "ca.crt"), **(cluster or {})}
        return runlens.inside(lab).with_env(KUBECONFIG=write_kubeconfig(tmp_path / "config", fields, user, OURS))

    return program


def run_ids(reply):
    return sorted(run["run_id"] for run in reply["runs"] if run["namespace"] in (OURS, THEIRS))


def assert_reads(program, *flags):
    reply = program.json("runs", *flags)
    assert (run_ids(reply), reply["errors"]) == ([TRAIN], [])


def refusal(program, *flags):
    output = program("runs", *flags, code=4)
    assert output.stdout == ""
    (line,) = output.stderr.splitlines()
    return line


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def test_certificates_in_place_and_in_files_beside_the_kubeconfig(signed_in, lab, tmp_path):
    files = {"certificate-authority": "ca.crt", "client-certificate": "admin.crt", "client-key": "admin.key"}
    in_place = {f"{key}-data": encoded(lab.pki / name) for key, name in files.items()}
    assert_reads(signed_in(in_place, {**in_place, "certificate-authority": None}))
    for name in files.values():
        (tmp_path / name).write_bytes((lab.pki / name).read_bytes().replace(b"\n", b"\r\n"))
    assert_reads(signed_in(files, files))


def test_each_kind_of_token(signed_in, token, tmp_path):
    (tmp_path / "token").write_text(token + "\n")
    assert_reads(signed_in({"token": token}))
    assert_reads(signed_in({"tokenFile": "token", "token": "outdated"}))
    assert_reads(signed_in({"auth-provider": {"name": "oidc", "config": {"id-token": token}}}))


def test_a_plugin_runs_once_and_is_told_of_the_cluster(signed_in, token, tmp_path):
    user = exec_user(
        f'echo "$KUBERNETES_EXEC_INFO" >>{tmp_path}/runs; echo "$REPLY"',
        env=[{"name": "REPLY", "value": exec_credential(token=token)}],
        provideClusterInfo=True,
    )
    assert_reads(signed_in(user))
    (info,) = (tmp_path / "runs").read_text().splitlines()
    assert json.loads(info)["spec"]["cluster"]["server"] == SERVER


def test_a_plugin_runs_again_after_a_401_and_may_give_a_certificate(signed_in, lab, tmp_path):
    pems = {"clientCertificateData": "admin.crt", "clientKeyData": "admin.key"}
    (tmp_path / "reply").write_text(exec_credential(token="revoked"))
    (tmp_path / "next").write_text(exec_credential(**{key: (lab.pki / name).read_text() for key, name in pems.items()}))
    assert_reads(signed_in(exec_user(f"cd {tmp_path}; echo >>runs; cat reply; cp next reply")))
    assert (tmp_path / "runs").read_text() == "\n\n"


def test_the_servers_certificate_is_verified(signed_in, admin, lab):
    assert "unknown authority" in refusal(signed_in(admin, {"certificate-authority": None}))
    assert "unknown authority" in refusal(signed_in(admin, {"certificate-authority": str(lab.pki / "proxy-ca.crt")}))
    assert "other.test" in refusal(signed_in(admin, {"tls-server-name": "other.test"}))
    assert_reads(signed_in(admin, {"tls-server-name": "localhost", "disable-compression": True}))
    assert_reads(signed_in(admin, {"certificate-authority": None, "insecure-skip-tls-verify": True}))


class Tunnel(BaseHTTPRequestHandler):
    """An HTTP and SOCKS5 proxy that knows one name for the lab's API server."""

    rbufsize = 0

    def handle(self):
        if self.connection.recv(1, socket.MSG_PEEK) != b"\x05":
            super().handle()
            return
        self.connection.recv(64)
        self.wfile.write(b"\x05\x00")
        if self.connection.recv(300) == b"\x05\x01\x00\x03\x08api.test" + (6443).to_bytes(2):
            self.relay(b"\x05\x00\x00\x01" + bytes(6))

    def do_CONNECT(self):
        if self.headers["Proxy-Authorization"] != "Basic " + base64.b64encode(b"ana:s3cret").decode():
            self.send_error(407)
        elif self.path == "api.test:6443":
            self.relay(b"HTTP/1.1 200 OK\r\n\r\n")

    def relay(self, greeting):
        with socket.create_connection(("127.0.0.1", 6443)) as server:
            self.wfile.write(greeting)
            other = {server: self.connection, self.connection: server}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


def test_proxies(signed_in, admin, lab):
    cluster = {"server": "https://api.test:6443", "tls-server-name": "localhost"}
    with lab.network(), serving(Tunnel) as url:
        proxy = url.replace("//", "//ana:s3cret@")
        assert_reads(signed_in(admin, {**cluster, "proxy-url": proxy}))
        assert_reads(signed_in(admin, {**cluster, "proxy-url": url.replace("http", "socks5")}))
        # NO_PROXY is about the server's address, not about the name on its certificate.
        assert_reads(signed_in(admin, cluster).with_env(HTTPS_PROXY=proxy, NO_PROXY="localhost"))
        line = refusal(signed_in(admin, {**cluster, "proxy-url": url.replace("//", "//ana:mistyped@")}))
        assert "proxy authentication required" in line
        assert "mistyped" not in line
        assert_reads(signed_in(admin).with_env(HTTPS_PROXY=url))


def test_a_path_prefix(signed_in, token, lab):
    upstream = ssl.create_default_context(cafile=lab.pki / "ca.crt")

    class Gateway(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith("/k8s/c-1/api"):
                self.send_error(404)
                return
            reply = request(SERVER + self.path.removeprefix("/k8s/c-1"), headers=self.headers, tls=upstream)
            self.send_response(reply.status)
            for name in {"Content-Type", "Content-Encoding"} & set(reply.headers):
                self.send_header(name, reply.headers[name])
            self.send_header("Content-Length", str(len(reply.body)))
            self.end_headers()
            self.wfile.write(reply.body)

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(lab.pki / "apiserver.crt", lab.pki / "apiserver.key")
    with lab.network(), serving(Gateway, tls) as url:
        assert_reads(signed_in({"token": token}, {"server": url + "/k8s/c-1/"}))
        assert "/k8s/c-2 answered HTTP 404" in refusal(signed_in({"token": token}, {"server": url + "/k8s/c-2"}))


def test_impersonation(signed_in, admin, token):
    member = f"system:serviceaccount:{OURS}:member"
    assert run_ids(signed_in(admin).json("runs", "-A")) == [TRAIN, f"{THEIRS}/job/train"]
    assert run_ids(signed_in(admin).json("runs", "-A", "--as", member)) == [TRAIN]
    assert "forbidden" in refusal(signed_in({**admin, "as": "nobody"}))
    assert_reads(signed_in({**admin, "as": "nobody", "as-uid": "7", "as-groups": ["system:masters"]}))
    assert "cannot impersonate" in refusal(signed_in({"token": token}), "--as", "root")


def test_rights_in_one_namespace_give_a_partial_answer(signed_in, lab):
    program = signed_in({"token": token_of(lab, "member")})
    reply = program.json("runs", "-A")
    assert run_ids(reply) == [TRAIN]
    assert any("pods" in error and "forbidden" in error for error in reply["errors"])
    assert "forbidden" in program("runs", "-A").stderr
    assert "forbidden" in refusal(program, "-n", THEIRS)


def test_a_server_picks_up_a_right_that_is_granted_while_it_runs(signed_in, lab):
    lab.apply(*role("newcomer", "Role"), namespace=OURS)
    server = signed_in({"token": token_of(lab, "newcomer")}).serve()
    assert run_ids(server.json("runs")) == [TRAIN]
    lab.apply(*role("newcomer"), namespace=OURS)
    wait_until(lambda: not server.json("runs")["errors"])
    assert run_ids(server.json("runs")) == [TRAIN, f"{THEIRS}/job/train"]


def test_an_expired_certificate(signed_in, lab, tmp_path):
    signing = ["-CA", lab.pki / "ca.crt", "-CAkey", lab.pki / "ca.key", "-days", "0"]
    asked = lab.run("openssl", "req", "-new", "-key", lab.pki / "admin.key", "-subj", "/CN=admin/O=system:masters")
    lab.run("openssl", "x509", "-req", *signing, "-out", tmp_path / "old.crt", stdin=asked)
    program = signed_in({"client-certificate": "old.crt", "client-key": str(lab.pki / "admin.key")})
    wait_until(lambda: 'the client certificate of user "ana" expired at 20' in refusal(program))


def test_an_expired_token(signed_in, token, lab, tmp_path):
    def part(data):
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    header, claims, _ = token.split(".")
    old = {**json.loads(base64.urlsafe_b64decode(claims + "==")), "iat": 1, "nbf": 1, "exp": 1700000000}
    signed = f"{header}.{part(json.dumps(old).encode())}"
    lab.run("openssl", "dgst", "-sha256", "-sign", lab.pki / "accounts.key", "-out", tmp_path / "sig", stdin=signed)
    line = refusal(signed_in({"token": f"{signed}.{part((tmp_path / 'sig').read_bytes())}"}))
    assert 'the token of user "ana" expired at 2023-11-14T22:13:20Z' in line
    assert header not in line


def test_other_credentials_that_do_not_work(signed_in, admin, lab):
    assert "rejected the token" in refusal(signed_in({"token": "wrong"}))
    assert "without credentials" in refusal(signed_in({}))
    mismatched = signed_in({**admin, "client-key": str(lab.pki / "proxy.key")})
    assert "does not belong to the client certificate" in mismatched("runs", code=2).stderr


def test_a_pods_own_credentials(runlens, token, lab, tmp_path):
    (tmp_path / "token").write_text(token)
    (tmp_path / "namespace").write_text(OURS)
    (tmp_path / "ca.crt").write_bytes((lab.pki / "ca.crt").read_bytes())
    folder = "/var/run/secrets/kubernetes.io"
    mount = f'mount -t tmpfs tmpfs /var/run && mkdir -p {folder} && ln -s "$0" {folder}/serviceaccount && exec "$@"'
    command = ["unshare", "--mount", "--propagation=private", "sh", "-c", mount, tmp_path, BINARY, "runs", "-o", "json"]
    env = runlens.environment({"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": "6443"})
    with lab.network(), Process(command, env) as process:
        assert process.wait() == 0, str(process)
        assert run_ids(json.loads(process.stdout)) == [TRAIN]
