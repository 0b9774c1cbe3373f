"""A server without --auth on a machine with several users. Only root can play them."""

import os
import re
import subprocess

import pytest

from harness import Process
from harness.needs import need_program, unavailable
from harness.paths import BINARY

OWNER, OTHER, NOBODY, ROOT = 4321, 4322, 65534, 0
ROUTES = ["/api/v1/inspect/runs", "/api/v1/inspect/changes", "/metrics", "/openapi.json", "/mcp", "/", "/nowhere"]


def as_user(uid):
    return [need_program("setpriv"), f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]


def ask(uid, url, *flags):
    command = [*as_user(uid), need_program("curl"), "-qsg", "--noproxy", "*", "-w", "%{http_code}", *flags, url]
    said = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout
    return int(said[-3:]), said[:-3]


@pytest.fixture
def serve():
    if os.geteuid() != 0:
        unavailable("needs root")
    started = []

    def start(*flags):
        # The capability lets it reach a binary in root's home.
        reach = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
        started.append(Process([*as_user(OWNER), *reach, BINARY, "serve", "--demo", *flags], {"HOME": "/nonexistent"}))
        return started[-1].wait_for(r"listening on (http://\S+).*\n")[1]

    yield start
    for process in started:
        process.close()


@pytest.mark.parametrize(
    ("listen", "host"), [("127.0.0.1", "127.0.0.1"), ("[::1]", "[::1]"), ("127.0.0.1", "[::ffff:127.0.0.1]")]
)
def test_only_the_owner_and_root_are_answered(serve, listen, host):
    url = re.sub(r"//.*:", f"//{host}:", serve("--listen", f"{listen}:0"))
    named = ("-H", "Host: localhost")
    for uid in (OWNER, ROOT):
        assert ask(uid, url + "/openapi.json", *named)[0] == 200
    for route in ROUTES:
        status, body = ask(OTHER, url + route, *named)
        assert (status, f"not uid {OTHER}" in body, "--auth" in body) == (403, True, True), route
    assert ask(NOBODY, url + ROUTES[0], *named)[0] == 403
    assert ask(OTHER, url + "/healthz", *named) == (200, "ok\n")
    assert ask(OTHER, url + "/readyz", *named)[0] in (200, 503)


def test_auth_shares_it(serve, tmp_path):
    (tmp_path / "tokens").write_text("team-token\n")
    url = serve("--listen", "127.0.0.1:0", "--auth", f"token:{tmp_path}/tokens") + "/metrics"
    assert ask(OTHER, url, "-H", "Authorization: Bearer team-token")[0] == 200
    assert ask(OWNER, url)[0] == 401
