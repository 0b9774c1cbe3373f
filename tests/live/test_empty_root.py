"""The static program, alone in a root folder that has only what a test puts there."""

import json
import shutil
import socketserver
import struct
import threading
from contextlib import contextmanager
from dataclasses import replace

import pytest

from harness import job, wait_until
from harness.kubeconfig import exec_credential
from harness.needs import need_packaged, need_program
from harness.relay import relaying
from harness.stores import PASSWORD


class Root:
    def __init__(self, folder, runlens, lab):
        self.folder, self.lab = folder, lab
        shutil.copy(need_packaged(), folder / "runlens")
        inside = runlens.inside(lab).with_env(HOME="/home/ana", KUBECONFIG="/kubeconfig")
        self.runlens = replace(inside, command=(need_program("chroot"), folder, "/runlens"))

    def write(self, path, text):
        file = self.folder / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def write_kubeconfig(self, host="127.0.0.1", has_authority=True, user=None):
        config = json.loads(self.lab.kubectl("config", "view", "--raw", "-o", "json"))
        cluster = config["clusters"][0]["cluster"]
        cluster |= {"server": f"https://{host}:6443", "tls-server-name": "localhost"}
        if not has_authority:
            del cluster["certificate-authority-data"]
        if user:
            config["users"][0]["user"] = user
        self.write("/kubeconfig", json.dumps(config))

    def run_names(self, namespace):
        return [run["name"] for run in self.runlens.json("runs", "-n", namespace.name)["runs"]]


@pytest.fixture
def root(tmp_path, runlens, control_plane):
    return Root(tmp_path, runlens, control_plane)


@pytest.fixture
def team(control_plane_namespace):
    control_plane_namespace.apply(job("train", "true"))
    return control_plane_namespace


@contextmanager
def name_server(lab):
    """On the lab's loopback. Every name is 127.0.0.1."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            query, sender = self.request
            question = query[12 : query.index(b"\0", 12) + 5]
            is_for_ipv4 = question[-4:-2] == b"\0\1"
            record = struct.pack("!HHHIH4B", 0xC00C, 1, 1, 60, 4, 127, 0, 0, 1) * is_for_ipv4
            head = query[:2] + struct.pack("!5H", 0x8180, 1, is_for_ipv4, 0, 0)
            sender.sendto(head + question + record, self.client_address)

    with lab.network():
        server = socketserver.UDPServer(("127.0.0.53", 53), Handler)
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield "127.0.0.53"
        finally:
            server.shutdown()


def test_the_demo_and_its_server_need_no_other_file(root):
    assert root.runlens.json("why", "long-context-32k", "--demo")["cause"] == "gpu_out_of_memory"
    server = root.runlens.serve("--demo")
    assert server.json("summary")["available"] and "<script" in server.get("/").text


def test_names_resolve_whatever_modules_the_machine_asks_for(root, team):
    root.write("/etc/nsswitch.conf", "hosts: sss resolve [!UNAVAIL=return] myhostname\npasswd: sss\n")
    root.write("/etc/hosts", "127.0.0.1 listed.test\n")
    with name_server(root.lab) as address:
        root.write("/etc/resolv.conf", f"nameserver {address}\n")
        for host in ("listed.test", "looked-up.test"):
            root.write_kubeconfig(host)
            assert root.run_names(team) == ["train"], host


@pytest.mark.parametrize(
    "bundle",
    [
        "/etc/ssl/certs/ca-certificates.crt",
        "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/ssl/ca-bundle.pem",
        "/etc/ssl/cert.pem",
    ],
)
def test_it_trusts_the_authorities_of_each_distribution(root, team, bundle):
    root.write_kubeconfig(has_authority=False)
    assert "unknown authority" in root.runlens("runs", code=4).stderr
    root.write(bundle, (root.lab.pki / "ca.crt").read_text())
    root.write("/etc/ssl/certs/0badc0de.0", (root.lab.pki / "proxy-ca.crt").read_text())
    assert root.run_names(team) == ["train"]


def test_a_credential_plugin_runs(root, team):
    shutil.copy(need_program("busybox"), root.folder / "cat")
    cert, key = ((root.lab.pki / f"admin.{part}").read_text() for part in ("crt", "key"))
    root.write("/login", exec_credential(clientCertificateData=cert, clientKeyData=key))
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never"}
    root.write_kubeconfig(user={"exec": plugin | {"command": "/cat", "args": ["/login"]}})
    assert root.run_names(team) == ["train"]


def check_history(root, team, *flags):
    root.write_kubeconfig()
    server = root.runlens.serve(*flags)
    wait_until(lambda: server.json("history", namespace=team.name)["runs"], "the first record")
    root.runlens.close()
    assert [run["name"] for run in root.runlens.json("history", "-n", team.name, *flags)["runs"]] == ["train"]


def test_history_in_sqlite(root, team):
    check_history(root, team)


def test_history_in_postgres(root, team, postgres):
    with relaying(root.lab, postgres.folder / ".s.PGSQL.5432") as address:
        host, port = address.split(":")
        root.write("/etc/hosts", f"{host} db.test\n")
        url = f"postgres://runlens:{PASSWORD}@db.test:{port}/{postgres.new_store().name}"
        check_history(root, team, "--history", url)
