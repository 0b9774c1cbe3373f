"""`make install`, of the binary under test."""

import re
import subprocess

from harness import ROOT
from harness.installed import check_installed, files_under, make
from harness.needs import need_program
from harness.paths import BINARY


def test_install_and_uninstall(runlens, tmp_path):
    place = {"DESTDIR": tmp_path / "a stage", "PREFIX": "/opt/tools"}
    for _ in range(2):
        make(runlens, "install", BINARY, **place)
    prefix = tmp_path / "a stage/opt/tools"
    check_installed(runlens, prefix)
    assert (prefix / "share/zsh/site-functions/_runlens").read_text().startswith("#compdef runlens")
    make(runlens, "uninstall", BINARY, **place)
    assert files_under(tmp_path) == set()


def test_the_man_page_has_each_command_flag_and_exit_code(runlens):
    shown = subprocess.run(
        [need_program("man"), "--warnings=w", "-l", "-"],
        input=runlens("man").stdout,
        capture_output=True,
        text=True,
        env=runlens.environment({"MANWIDTH": "200"}),
    )
    assert (shown.returncode, shown.stderr) == (0, "")
    for command in re.findall(r"^  (\w+)  ", runlens("--help").stdout, re.M):
        text = runlens(command, "--help").stdout
        wanted = re.findall(r"^Usage: (.*)", text, re.M) + re.findall(r"^  ((?:-\w, )?--[\w-]+)", text, re.M)
        assert [words for words in wanted if words not in shown.stdout] == []
    documented = re.findall(r"^\| (\d+) \|", (ROOT / "docs/settings.md").read_text(), re.M)
    assert re.findall(r"^ +(\d+)  ", shown.stdout.partition("EXIT STATUS")[2], re.M) == documented
