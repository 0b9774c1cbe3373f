"""`serve --auth token:FILE`, the limits on each caller, and the access log."""

import http.client
import json
import os
import threading
import urllib.parse
from contextlib import ExitStack, closing

import pytest

from harness import wait_until
from harness.openapi import endpoints

ANA, BO, OTHER = (letter * 8 + "0123456789abcdef" for letter in "abc")


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
def tokens(tmp_path):
    (tmp_path / "tokens").write_text(f"ana: {ANA}\nbo: {BO}\n")
    return tmp_path / "tokens"


@pytest.fixture
def serve(runlens, tokens):
    return lambda *flags: runlens.serve("--demo", "--auth", f"token:{tokens}", *flags)


def statuses(server, *tokens):
    return [server.get("summary", bearer(token)).status for token in tokens]


def log_lines(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def test_a_wrong_or_missing_token_is_refused_on_every_route(serve):
    server = serve()
    guarded = [route for route in endpoints(server.json("/openapi.json", bearer(ANA))) if not route.is_public]
    assert {"/metrics", "/openapi.json", "/api/v1/inspect/changes"} <= {route.path for route in guarded}
    wrong = [{}, bearer(""), bearer("ana"), bearer(ANA[:-1]), bearer(ANA + "0"), {"Authorization": f"Basic {ANA}"}]
    for route in guarded:
        for headers in wrong:
            reply = server.request(route.method, route.target({"access_token": ANA}), headers=headers)
            assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer"), route.path
            route.check(reply)
    assert len(server.json("runs", bearer(BO))["runs"]) == 36
    assert server.json("why", bearer(BO), run_id="long-context-32k")["cause"] == "gpu_out_of_memory"
    assert server.get("/metrics", bearer(BO)).status == 200


@pytest.mark.parametrize(
    ("saved", "caller"),
    [
        (ANA.encode(), "token-1"),
        (f"# Team\r\n\r\n{BO}\r\n  {ANA}  # CI\r\n".encode("utf-8-sig"), "token-2"),
        (f'Ana Ruiz:\t"{ANA}"\r\n'.encode("utf-16"), "Ana Ruiz"),
        (f"bo: {BO}\rana: {ANA}\r".encode(), "ana"),
    ],
)
def test_reads_the_file_as_people_save_it(serve, tokens, saved, caller):
    tokens.write_bytes(saved)
    server = serve()
    assert statuses(server, ANA) == [200]
    server.process.wait_for(f'"caller":"{caller}"')


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("# none yet\n", "it holds no token"),
        (f"tokens\n{ANA}\n", "line 1: a token needs 16 characters"),
        (f"{BO}\n{ANA}: ana\n", "line 2: a token needs 16 characters"),
        (f"\nana {ANA}\n", 'line 2: it must be "TOKEN" or "NAME: TOKEN"'),
        ("someone-with-no-token:\n", "line 1: it must be"),
        (f"ana: {ANA}\nbo: {ANA}\n", "line 2: an earlier line has the same token"),
        (f"ana: \u201c{ANA}\u201d\n", "not printable ASCII"),
        (None, "no such file"),
    ],
)
def test_a_bad_file_is_refused_without_quoting_it(runlens, tokens, text, says):
    tokens.unlink() if text is None else tokens.write_text(text)
    [line] = runlens("serve", "--demo", "--auth", f"token:{tokens}", code=2).stderr.splitlines()
    assert says in line and str(tokens) in line and ANA not in line


def test_a_lone_short_token_works_with_a_warning(serve, tokens):
    tokens.write_text("s3cret\n")
    server = serve()
    assert statuses(server, "s3cret", "s3cre") == [200, 401]
    assert "can be guessed" in server.process.stderr


def test_follows_the_file_and_refuses_all_while_it_is_broken(serve, tokens):
    server = serve()
    with server.stream("changes", bearer(BO)) as stream:
        tokens.write_text(f"ana: {ANA}\nother: {OTHER}\n")
        wait_until(lambda: statuses(server, ANA, BO, OTHER) == [200, 401, 200], "the new tokens")
        with pytest.raises(http.client.IncompleteRead):
            stream.read()
    for spoil in (lambda: tokens.write_text(f"ana {ANA}\n"), tokens.unlink):
        spoil()
        wait_until(lambda: statuses(server, ANA) == [503], "the refusal")
        tokens.write_text(ANA)
        assert statuses(server, ANA, OTHER) == [200, 401]
    assert "line 1: it must be" in server.process.stderr
    assert ANA not in server.process.stderr


def test_a_pipe_is_read_once(serve, tokens):
    tokens.unlink()
    os.mkfifo(tokens)
    threading.Thread(target=tokens.write_text, args=[ANA], daemon=True).start()
    server = serve()
    tokens.unlink()
    assert statuses(server, ANA, BO) == [200, 401]


def test_a_caller_past_its_rate_is_refused_and_others_are_not(runlens, serve):
    server = serve("--max-caller-rate", "1")
    replies = [server.get("summary", bearer(ANA)) for _ in range(60)]
    assert [reply.status for reply in replies[:10]] == [200] * 10
    refusal = next(reply for reply in replies if reply.status != 200)
    assert (refusal.status, refusal.json()["code"], refusal.headers["Retry-After"]) == (429, "rate_limited", "1")
    assert statuses(server, BO) == [200]
    assert "llama-8b-sft" in runlens("runs", "--remote", server.url, env={"RUNLENS_REMOTE_TOKEN": ANA}).stdout


def test_wrong_tokens_are_limited_too_and_lock_no_user_out(serve):
    server = serve("--max-caller-rate", "1")
    assert statuses(server, ANA) == [200]
    assert set(statuses(server, *(f"wrong-{number}" for number in range(60)))) == {401, 429}
    assert statuses(server, ANA) == [200]


def test_a_callers_streams_are_limited_and_given_back(serve):
    server = serve("--max-caller-streams", "2", "--max-streams", "3")
    with ExitStack() as streams:
        opened = [streams.enter_context(server.stream("changes", bearer(t))) for t in (ANA, ANA, ANA, BO, BO)]
        assert [stream.status for stream in opened] == [200, 200, 429, 200, 503]
        assert statuses(server, ANA) == [200]
    wait_until(lambda: server.request("HEAD", "changes", headers=bearer(ANA)).status == 200, "a free stream")
    server.process.wait_for('"caller":"bo".*"status":503')


@pytest.mark.parametrize(
    "flags", [("--max-streams", "0"), ("--max-caller-rate", "fast"), ("--access-log", "/none/log")]
)
def test_bad_limits_are_refused(runlens, flags):
    assert flags[0] in runlens("serve", "--demo", *flags, code=2).stderr


def test_the_size_of_a_body_is_a_setting(serve):
    server = serve("--max-body-bytes", "10")
    assert [server.request("POST", "runs", b"x" * size, bearer(ANA)).status for size in (10, 11)] == [405, 413]


def test_the_access_log_names_the_caller_and_holds_no_token(serve):
    server = serve()
    server.get("why", bearer(ANA), run_id="long-context-32k")
    server.get("runs", bearer(OTHER), access_token=BO, namespace=BO)
    server.get(f"/{BO}", bearer(BO))
    server.get("runs", bearer(BO), namespace=BO)
    server.request(BO, "runs")
    assert server.process.stop() == 0
    lines = log_lines(server.process.stderr)
    assert [(line["caller"], line["method"], line["route"], line["status"]) for line in lines] == [
        ("ana", "GET", "/api/v1/inspect/why", 200),
        (None, "GET", "/api/v1/inspect/runs", 401),
        ("bo", "GET", "other", 404),
        ("bo", "GET", "/api/v1/inspect/runs", 200),
        (None, "other", "other", 401),
    ]
    assert (lines[0]["run_id"], lines[0]["peer"]) == ("long-context-32k", "127.0.0.1")
    assert not any(token in server.process.stderr for token in (ANA, BO, OTHER))


def test_the_access_log_can_be_a_file_that_rotates(serve, tmp_path):
    log = tmp_path / "access.log"
    server = serve("--access-log", log)
    for token, caller in ((ANA, "ana"), (BO, "bo")):
        statuses(server, token)
        lines = wait_until(lambda: log.exists() and log_lines(log.read_text()), "a line")
        assert [line["caller"] for line in lines] == [caller]
        log.rename(tmp_path / "old.log")
    assert not log_lines(server.process.stderr)


def test_an_access_log_that_nobody_reads_holds_up_nothing(serve, tmp_path):
    os.mkfifo(tmp_path / "log")
    unread = os.open(tmp_path / "log", os.O_RDONLY | os.O_NONBLOCK)
    server = serve("--access-log", tmp_path / "log")
    with closing(http.client.HTTPConnection(urllib.parse.urlsplit(server.url).netloc, timeout=120)) as connection:
        for _ in range(1000):  # Twice what a pipe holds.
            connection.request("GET", "/api/v1/inspect/summary")
            assert b"unauthenticated" in connection.getresponse().read()
    assert server.process.stop() == 0
    os.close(unread)
