"""Which token `--remote` sends, and where."""

import shlex
from http.server import BaseHTTPRequestHandler

import pytest

from harness import serving
from harness.certificates import issue_for_server, trusting
from harness.kubeconfig import exec_credential, exec_user, write_kubeconfig

TOKEN = "0123456789abcdef0123456789abcdef"
CLUSTER = {"server": "https://127.0.0.1:9"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("remote")
    (folder / "token").write_text(TOKEN + "\r\n")
    return folder


@pytest.fixture(scope="module")
def remote(module_runlens, folder):
    pair = issue_for_server(folder / "server")
    server = module_runlens.serve("--demo", "--auth", f"token:{folder}/token", *pair.flags, tls=trusting(pair))
    return ("--remote", server.url, "--remote-ca-file", pair.cert)


@pytest.fixture
def listener():
    """A URL on loopback, and the Authorization header of each request to it."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.headers["Authorization"])
            self.send_response(302)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with serving(Handler) as url:
        yield url, heard


def test_each_source_of_a_token_works(runlens, remote, folder, tmp_path):
    stored = write_kubeconfig(tmp_path / "stored", CLUSTER, {"token": TOKEN})
    plugin = write_kubeconfig(tmp_path / "plugin", CLUSTER, exec_user(f"echo '{exec_credential(token=TOKEN)}'"))
    for flags, env in [
        ((), {"RUNLENS_REMOTE_TOKEN": TOKEN}),
        (("--remote-token-file", folder / "token"), {"RUNLENS_REMOTE_TOKEN": "stale"}),
        (("--remote-kube-token",), {"KUBECONFIG": stored}),
        (("--remote-kube-token", "--kubeconfig", plugin), {}),
    ]:
        assert len(runlens.json("runs", *remote, *flags, env=env)["runs"]) == 36
    assert "CUDA" in runlens("logs", "long-context-32k", *remote, "--remote-token-file", "-", stdin=TOKEN).stdout


def test_a_command_that_why_suggests_can_be_pasted(runlens, remote, folder, tmp_path):
    kubeconfig = write_kubeconfig(tmp_path / "config", CLUSTER, {"token": TOKEN})
    for flags in [("--remote-token-file", folder / "token"), ("--remote-kube-token", "--kubeconfig", kubeconfig)]:
        suggested = runlens("why", "long-context-32k", *remote, *flags).stdout.splitlines()[-1]
        assert "CUDA out of memory" in runlens(*shlex.split(suggested)[1:]).stdout


def test_a_refusal_says_what_to_do(runlens, remote):
    assert "--remote-token-file" in runlens("runs", *remote, code=4).stderr
    assert "wrong or revoked" in runlens("runs", *remote, env={"RUNLENS_REMOTE_TOKEN": "wrong"}, code=4).stderr
    assert "--remote-ca-file" in runlens("runs", *remote[:2], env={"RUNLENS_REMOTE_TOKEN": TOKEN}, code=4).stderr


def test_the_kubeconfigs_token_goes_only_when_asked_and_follows_no_redirect(runlens, listener, tmp_path):
    url, heard = listener
    env = {"KUBECONFIG": write_kubeconfig(tmp_path / "config", CLUSTER, {"token": TOKEN})}
    runlens("runs", "--remote", url, env=env, code=4)
    runlens("runs", "--remote", url, "--remote-kube-token", env=env, code=4)
    assert heard == [None, f"Bearer {TOKEN}"]


@pytest.mark.parametrize("host", ["runlens.test", "localhost.runlens.test", "127.0.0.1.runlens.test:7878"])
def test_no_token_goes_unencrypted_beyond_loopback(runlens, listener, host):
    proxy, heard = listener  # Whatever is sent arrives here.
    env = {"RUNLENS_REMOTE_TOKEN": TOKEN, "HTTP_PROXY": proxy}
    assert "unencrypted" in runlens("runs", "--remote", f"http://{host}", env=env, code=2).stderr
    assert heard == []


def test_bad_settings_name_their_cause(runlens, remote, folder, tmp_path):
    (tmp_path / "two").write_text(f"{TOKEN}\n{TOKEN}\n")
    tokenless = write_kubeconfig(tmp_path / "config", CLUSTER)
    for flags, says in [
        (("--remote-token-file", tmp_path / "none"), "no such file"),
        (("--remote-token-file", tmp_path / "two"), "one token and nothing else"),
        (("--remote-token-file", folder / "token", "--remote-kube-token"), "exclude each other"),
        (("--remote-kube-token",), "needs a kubeconfig"),
        (("--remote-kube-token", "--kubeconfig", tokenless), "has no token"),
        (("--remote-ca-file", folder / "token"), "--remote-ca-file"),
    ]:
        [line] = runlens("runs", *remote[:2], *flags, code=2).stderr.splitlines()
        assert says in line and TOKEN not in line
