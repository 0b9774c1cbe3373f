"""Completion: what the program offers, and what a Tab makes of that in the real shells."""

import os
import pty
import re
import select
import socket
import subprocess
from contextlib import contextmanager

import pytest

from harness import scenes, wait_until
from harness.kubeconfig import write_kubeconfig
from harness.needs import need_program
from harness.paths import BINARY

# Each loads the script as the manual says, and has Ctrl-T write the line to ~/line and clear it.
SHELLS = {
    "bash": (
        ["--norc", "-i"],
        """source <(runlens completion bash)
        show() { echo "$READLINE_LINE" >~/line; READLINE_LINE=; }; bind -x '"\\C-t": show'""",
    ),
    "zsh": (
        ["-f", "-i"],
        """autoload -U compinit; compinit -u -D; source <(runlens completion zsh)
        show() { print -r -- "$BUFFER" >~/line; BUFFER=; }; zle -N show; bindkey '^T' show""",
    ),
    "fish": (
        ["--no-config", "-i"],
        """runlens completion fish | source; set -g fish_autosuggestion_enabled 0
        bind \\t complete; bind \\ct 'commandline >~/line; commandline ""'""",
    ),
}
TABS = [
    ("runlens wh", "y"),
    ("runlens --demo why long-c", "ontext-32k"),
    ("kubectl-runlens logs --demo -n eval-infra lead", "erboard"),
    ("runlens why --demo vision-lab/job/vit-h", "uge-finetune"),
    ("runlens logs --sev", "erity"),
    ("runlens --lifecycle=wai", "ting"),
    ("runlens why --from='my files' --log-store loki:http://127.0.0.1:9 tw", "o"),
    ("runlens why --from ~/copy tw", "o"),
    ("runlens --kubeconfig kube", "config"),
    ("runlens --kubeconfig=kube", "config"),
    ("runlens why --from ~/copy odd", ""),
]


@pytest.fixture
def runlens(runlens):
    """A busy machine must not make a Tab give up."""
    return runlens.with_env(RUNLENS_REQUEST_TIMEOUT="100s")


@contextmanager
def terminal(command, runlens):
    ours, theirs = pty.openpty()
    env = runlens.environment({"TERM": "xterm"})
    env["PATH"] = f"{runlens.home}/bin:{env['PATH']}"
    shell = subprocess.Popen(
        ["setsid", "--ctty", *command], stdin=theirs, stdout=theirs, stderr=theirs, env=env, cwd=runlens.home
    )
    line = runlens.home / "line"

    def written():
        while select.select([ours], [], [], 0)[0]:
            os.read(ours, 65536)
        return line.exists() and line.read_text()

    def press(keys):
        line.unlink(missing_ok=True)
        os.write(ours, keys.encode())
        return wait_until(written, f"the line after {keys!r}").rstrip()

    try:
        yield press
    finally:
        shell.kill()
        shell.wait()
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize("shell", SHELLS)
def test_a_tab_completes(runlens, shell):
    home = runlens.home
    (home / "bin").mkdir()
    for name in ("runlens", "kubectl-runlens"):
        (home / "bin" / name).symlink_to(BINARY)
    for folder in ("my files", "copy"):
        scenes.stage(home / folder, [scenes.pod("two"), scenes.pod("odd$(date)")])
    (home / "kubeconfig").touch()
    flags, set_up = SHELLS[shell]
    (home / "set-up").write_text(set_up + "\n")
    with terminal([need_program(shell), *flags], runlens) as press:
        press("source ./set-up; echo ready >line\n")
        for typed, added in TABS:
            assert press(f"{typed}\t\x14") == typed + added


def offered(runlens, *words):
    *lines, directive = runlens("__complete", *words).stdout.splitlines()
    assert directive == ":4"
    return [line.split("\t")[0] for line in lines]


def test_every_command_and_flag_of_the_help_is_offered(runlens):
    commands = re.findall(r"^  (\w+)  ", runlens("--help").stdout, re.M)
    assert offered(runlens, "") == sorted(commands)
    for command in commands:
        flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", runlens(command, "--help").stdout, re.M)
        assert offered(runlens, command, "--") == sorted({*flags, "--help"})


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("-n ", ["eval-infra", "llm-research", "speech-lab", "vision-lab"]),
        ("-nvision-lab why de", ["decode-video-shards", "depth-pretrain", "detr-finetune"]),
        ("-neval-infra why de", []),
        ("why llama-8b-sft ", []),
        ("snapshot out llama-8b-sft long", ["long-context-32k"]),
        ("logs long-context-32k --pod long-context-32k-2", ["long-context-32k-2-8t8j4"]),
        ("nodes ", ["gpu-1", "gpu-2", "gpu-3", "gpu-4"]),
        ("queues ll", ["llm"]),
        ("--cause gpu_out", ["gpu_out_of_memory"]),
        ("watch -o ", ["json", "table"]),
        ("completion ", ["bash", "fish", "zsh"]),
        ("help wh", ["why"]),
        ("nonsense ", []),
    ],
)
def test_values_are_offered(runlens, words, wanted):
    assert offered(runlens, "--demo", *words.split(" ")) == wanted


def test_namesakes_contexts_and_a_servers_runs_are_offered(runlens, tmp_path):
    folder = scenes.stage(tmp_path, [scenes.pod("web"), scenes.pod("web", namespace="west")])
    server = runlens.serve("--from", folder)
    assert offered(runlens.with_env(RUNLENS_REMOTE=server.url), "why", "") == ["team/pod/web", "web", "west/pod/web"]
    config = write_kubeconfig(tmp_path / "kubeconfig", {"server": "https://127.0.0.1:9"})
    assert len(offered(runlens, "--kubeconfig", config, "--context", "")) == 1


def test_a_source_that_is_missing_or_silent_offers_nothing(runlens):
    assert offered(runlens, "why", "") == []
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert offered(runlens.with_env(RUNLENS_REQUEST_TIMEOUT=None), "why", "--remote", url, "") == []


def test_an_unknown_shell_is_refused(runlens):
    assert "bash, zsh, fish" in runlens("completion", "tcsh", code=2).stderr
