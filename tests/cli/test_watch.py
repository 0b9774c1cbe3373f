"""`runlens watch` on bad input, and on the bundled recording."""

import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from harness.paths import BINARY
from harness.verdicts import check_verdict

NOBODY = {"NOMAD_ADDR": "http://127.0.0.1:9"}
EVALUATION = "198935fc-f400-a513-b183-12d9c3d76c1c"


@pytest.mark.parametrize(
    ("stdin", "told"),
    [
        ("", "has probably failed"),
        ("Error submitting job: Unexpected response code: 500\n", "Error submitting job"),
        (b"\x00\xff\x1b[2J", "not the output of"),
        ("Job registration successful\nApproximate next launch time: 2030-01-01\n", "nothing runs yet"),
        ("Evaluation ID: ../../v1/jobs\n", "not the output of"),
        (f"Evaluation ID: {EVALUATION}\nEvaluation ID: 0badc0de\n", "2 evaluations"),
    ],
)
def test_input_that_is_no_submission(runlens, stdin, told):
    output = runlens("watch", "-", stdin=stdin, env=NOBODY, code=2)
    assert told in output.stderr
    assert "\x1b" not in output.stderr
    assert output.stdout == ""


@pytest.mark.parametrize(
    "stdin",
    [
        f"Job registration successful\nEvaluation ID: {EVALUATION}\n",
        f"Job registration successful\r\nEvaluation ID: {EVALUATION}\r\n".encode("utf-16"),
        "Dispatched Job ID = a/dispatch-1-2\nEvaluation ID     = 198935fc",
        '\x1b[0m==> 2030-01-01T00:00:00Z: Monitoring evaluation "198935fc"\x1b[0m\n',
    ],
)
def test_a_submission_is_understood_and_an_absent_agent_is_no_success(runlens, stdin):
    assert "Nomad at http://127.0.0.1:9" in runlens("watch", "-", stdin=stdin, env=NOBODY, code=4).stderr


@pytest.mark.parametrize(
    ("args", "told"),
    [
        ((), "takes one of"),
        (("web", "--eval", EVALUATION), "takes one of"),
        (("--eval", "web"), "not the ID of an evaluation"),
        (("web", "--until", "done"), "only be canary"),
        (("web", "--timeout", "soon"), "--timeout"),
        (("web", "--settle", "a while"), "--settle"),
        (("web", "--remote", "http://127.0.0.1:9"), "does not work with --remote"),
        (("web", "--nomad", "nomad.example:4646"), "must be a URL"),
        (("leaderbored", "--demo"), "did you mean"),
    ],
)
def test_bad_usage(runlens, args, told):
    assert told in runlens("watch", *args, env=NOBODY, code=2).stderr


@pytest.mark.parametrize(
    ("env", "told"),
    [
        ({"NOMAD_CACERT": "/nonexistent.pem"}, "NOMAD_CACERT: read /nonexistent.pem"),
        ({"NOMAD_CLIENT_CERT": "LICENSE"}, "not a PEM file"),
        ({"NOMAD_SKIP_VERIFY": "perhaps"}, "true or false"),
    ],
)
def test_bad_tls_variables(runlens, env, told):
    assert told in runlens("runs", env={"NOMAD_ADDR": "https://127.0.0.1:9", **env}, code=2).stderr


def test_a_password_in_the_address_is_not_shown(runlens):
    assert "hunter2" not in runlens("runs", "--nomad", "http://me:hunter2@127.0.0.1:9", code=4).stderr


@pytest.mark.parametrize(
    ("run", "code", "word", "told"),
    [
        ("embedding-server", 0, "DEPLOYED", "2 of 2"),
        ("long-context-32k", 1, "FAILED", "GPU memory"),
        ("moe-router-test", 6, "TIMED OUT", "trainig"),
    ],
)
def test_a_recording_is_looked_at_once(runlens, run, code, word, told):
    check_verdict(runlens("watch", run, "--demo", code=None), code, word, told)
    events = [json.loads(line) for line in runlens("watch", run, "--demo", "-o", "json", code=code).stdout.splitlines()]
    assert (events[-1]["type"], events[-1]["verdict"], events[-1]["exit_code"]) == ("verdict", word, code)


def test_a_terminal_gets_a_status_line_that_is_wiped_before_the_verdict(runlens):
    ours, theirs = pty.openpty()
    command = [BINARY, "watch", "moe-router-test", "--demo"]
    subprocess.run(command, env=runlens.environment({"TERM": "xterm"}), stdout=theirs, stderr=theirs, check=False)
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # How a terminal tells of its end.
        while piece := os.read(ours, 65536):
            shown += piece
    os.close(ours)
    status, _, verdict = shown.decode().rpartition("\x1b[K")
    assert "s  moe-router-test: " in status
    assert "TIMED OUT" in verdict
