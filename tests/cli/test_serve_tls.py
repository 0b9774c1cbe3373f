"""`serve --tls-cert --tls-key`."""

import gzip
import subprocess
from dataclasses import replace

import pytest

from harness import wait_until
from harness.certificates import Pair, issue, issue_for_server, trusting
from harness.needs import need_program


@pytest.fixture
def pair(tmp_path):
    return issue_for_server(tmp_path / "server")


def test_serves_replies_and_streams_with_or_without_a_client_certificate(runlens, pair, tmp_path):
    server = runlens.serve("--demo", *pair.flags, tls=trusting(pair))
    assert server.url.startswith("https://127.0.0.1:")
    with pytest.raises(ConnectionError):
        replace(server, url=server.url.replace("https", "http")).get("/healthz")
    stranger = replace(server, tls=trusting(pair, issue(tmp_path / "stranger", "/CN=stranger")))
    assert len(server.json("inventory")["runs"]) == len(stranger.json("inventory")["runs"]) == 36
    with server.stream("changes") as stream:
        assert stream.readline() == b"event: reset\n"
        assert server.process.stop() == 0
        assert stream.read().endswith(b"\n\n")


def test_a_renewed_pair_takes_over_only_once_it_is_whole(runlens, pair, tmp_path):
    server = runlens.serve("--demo", *pair.flags, tls=trusting(pair))
    renewed = issue_for_server(tmp_path / "renewed")
    new_client = replace(server, tls=trusting(renewed))

    renewed.cert.replace(pair.cert)
    wait_until(lambda: server.get("/healthz") and "does not belong" in server.process.stderr, "the warning")
    assert server.get("/healthz").status == 200

    renewed.key.replace(pair.key)

    def serves_renewed():
        try:
            return new_client.get("/healthz").status == 200
        except OSError:
            return False

    wait_until(serves_renewed, "the new certificate")


@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda pem: pem, id="as it is"),
        pytest.param(lambda pem: b"\xef\xbb\xbf" + pem.replace(b"\n", b"\r\n"), id="from Notepad"),
        pytest.param(lambda pem: pem.decode().encode("utf-16"), id="from PowerShell"),
        pytest.param(lambda pem: b"subject=CN = server\n\n" + pem.strip(), id="with remarks and no last newline"),
        pytest.param(gzip.compress, id="packed"),
    ],
)
def test_one_file_can_hold_both_however_it_was_saved(runlens, pair, tmp_path, save):
    both = tmp_path / "both.pem"
    both.write_bytes(save(pair.key.read_bytes() + pair.cert.read_bytes()))
    assert runlens.serve("--demo", *Pair(both, both).flags, tls=trusting(pair)).get("/healthz").text == "ok\n"


def test_unusable_files_are_named(runlens, pair, tmp_path):
    cut, empty, locked = tmp_path / "cut", tmp_path / "empty", tmp_path / "locked"
    cut.write_text(pair.cert.read_text() + pair.cert.read_text()[:200])
    empty.touch()
    lock = ["pkey", "-in", pair.key, "-out", locked, "-aes128", "-passout", "pass:word"]
    subprocess.run([need_program("openssl"), *lock], check=True)
    cases = [
        (("--tls-cert", pair.cert), "--tls-cert and --tls-key go together"),
        (Pair(tmp_path / "missing", pair.key).flags, "missing: no such file or directory"),
        (Pair(pair.key, pair.cert).flags, "server.key: it holds no PEM certificate"),
        (Pair(empty, pair.key).flags, "empty: it holds no PEM certificate"),
        (Pair(cut, pair.key).flags, "cut: certificate 2 is damaged or cut short"),
        (Pair(pair.cert, empty).flags, "empty: it holds no whole PEM private key"),
        (Pair(pair.cert, locked).flags, "locked: it is protected by a password"),
        (Pair(pair.cert, issue_for_server(tmp_path / "other").key).flags, "does not belong to the certificate"),
    ]
    for flags, message in cases:
        assert message in runlens("serve", "--demo", "--listen", "127.0.0.1:0", *flags, code=2).stderr
