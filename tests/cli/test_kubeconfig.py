"""Kubeconfigs that are broken, and servers that cannot be read: one line that names the cause."""

import base64
import json
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from harness import serving
from harness.kubeconfig import exec_user, write_kubeconfig


def only_line(runlens, config, *flags, code):
    output = runlens("runs", "--kubeconfig", config, *flags, code=code)
    assert output.stdout == ""
    (line,) = output.stderr.splitlines()
    return line


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


class EmptyCluster(BaseHTTPRequestHandler):
    def do_GET(self):
        kind = "APIGroupList" if self.path == "/apis" else "List"
        self.answer(200, json.dumps({"kind": kind, "metadata": {"resourceVersion": "1"}, "items": []}))

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "no such file"),
        ("", "has no contexts"),
        ("clusters:\n- name: a\n  cluster: [\n", "line "),
        ("apiVersion: v1\nkind: Pod\n", "not a kubeconfig"),
        ("current-context: gone\n", 'has no context "gone"'),
    ],
)
def test_a_broken_kubeconfig_is_named(runlens, tmp_path, text, cause):
    config = tmp_path / "config"
    if text is not None:
        config.write_text(text)
    line = only_line(runlens, config, code=2)
    assert str(config) in line
    assert cause in line


def test_a_mistyped_context_gets_a_suggestion(runlens, tmp_path, closed_port):
    config = write_kubeconfig(tmp_path / "config", {"server": f"https://127.0.0.1:{closed_port}"})
    assert 'did you mean "test"?' in only_line(runlens, config, "--context", "tset", code=2)


def test_a_refused_connection(runlens, tmp_path, closed_port):
    server = f"https://127.0.0.1:{closed_port}"
    config = write_kubeconfig(tmp_path / "config", {"server": server})
    assert f"cannot reach {server}: connection refused" in only_line(runlens, config, code=4)


def test_a_server_that_never_answers(runlens, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        config = write_kubeconfig(tmp_path / "config", {"server": f"http://127.0.0.1:{silent.getsockname()[1]}"})
        assert "timed out after 1s" in only_line(runlens, config, "--request-timeout", "1s", code=4)


@pytest.mark.parametrize(
    ("status", "body", "headers", "cause"),
    [
        (200, "<html>Sign in</html>", {"Content-Type": "text/html"}, "not with the Kubernetes API"),
        (302, "", {"Location": "/login?state=1"}, "HTTP 302, a redirect to /login"),
        (502, "<html>Bad gateway</html>", {}, "answered HTTP 502"),
        (429, "Too many requests", {"Retry-After": "3600"}, "HTTP 429: Too many requests"),
        (200, '{"kind": "List", "items": [', {"Content-Length": 99}, "closed before the reply was complete"),
    ],
)
def test_something_else_answers(runlens, tmp_path, status, body, headers, cause):
    class Other(EmptyCluster):
        def do_GET(self):
            self.answer(status, body, headers)

    with serving(Other) as url:
        assert cause in only_line(runlens, write_kubeconfig(tmp_path / "config", {"server": url}), code=4)


def test_a_busy_server_is_asked_again(runlens, tmp_path):
    first = threading.Lock()

    class Busy(EmptyCluster):
        def do_GET(self):
            if first.acquire(blocking=False):
                self.answer(429, "Too many requests", {"Retry-After": "1"})
            else:
                super().do_GET()

    with serving(Busy) as url:
        config = write_kubeconfig(tmp_path / "config", {"server": url})
        assert runlens.json("runs", "--kubeconfig", config)["errors"] == []


def test_a_missing_plugin_shows_its_install_hint(runlens, tmp_path, closed_port):
    user = exec_user("", command="cloud-login", installHint="Install it with:\n  apt install cloud-login")
    config = write_kubeconfig(tmp_path / "config", {"server": f"https://127.0.0.1:{closed_port}"}, user)
    assert "cloud-login: not found. Install it with:" in only_line(runlens, config, code=4)


def test_a_failing_plugin_speaks_once(runlens, tmp_path, closed_port):
    user = exec_user("echo Please sign in >&2; exit 1")
    config = write_kubeconfig(tmp_path / "config", {"server": f"https://127.0.0.1:{closed_port}"}, user)
    theirs, ours = runlens("runs", "--kubeconfig", config, code=4).stderr.splitlines()
    assert theirs == "Please sign in"
    assert "credential plugin sh: exited with status 1" in ours


def test_a_password_is_sent_only_behind_tls(runlens, tmp_path):
    class Guarded(EmptyCluster):
        def do_GET(self):
            if self.headers["Authorization"] == "Basic " + base64.b64encode(b"ana:s3cret").decode():
                super().do_GET()
            else:
                self.answer(401, "")

    pem = tmp_path / "server.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", tmp_path / "key", "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem, tmp_path / "key")
    user = {"username": "ana", "password": "s3cret"}
    with serving(Guarded, tls) as url:
        config = write_kubeconfig(tmp_path / "config", {"server": url}, user)
        assert runlens.json("runs", "--kubeconfig", config, env={"SSL_CERT_FILE": pem})["errors"] == []
    with serving(Guarded) as url:
        assert "unauthorized" in only_line(runlens, write_kubeconfig(config, {"server": url}, user), code=4)
