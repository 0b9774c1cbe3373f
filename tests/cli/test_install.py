"""`make install` and `make package`, of the binary under test."""

import json
import re
import subprocess
import tarfile

import pytest

from harness import ROOT
from harness.needs import need_program
from harness.paths import BINARY

FILES = {
    "bin/runlens",
    "bin/kubectl-runlens",
    "bin/kubectl_complete-runlens",
    "share/bash-completion/completions/runlens",
    "share/fish/vendor_completions.d/runlens.fish",
    "share/doc/runlens/LICENSE",
    "share/doc/runlens/docs/why.md",
}


def output(*command, **options):
    return subprocess.check_output(command, text=True, timeout=300, **options)


def make(runlens, target, **variables):
    settings = [f"{name}={value}" for name, value in variables.items()]
    return output("make", target, f"RUNLENS_BIN={BINARY}", *settings, cwd=ROOT, env=runlens.environment(), umask=0o77)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or path.is_file()}


def check_installed(runlens, prefix):
    assert files_under(prefix) >= FILES
    assert all(path.stat().st_mode & 0o44 == 0o44 for path in prefix.rglob("*"))
    place = {
        "env": runlens.environment({"PATH": prefix / "bin", "RUNLENS_REQUEST_TIMEOUT": "100s"}),
        "cwd": runlens.home,
    }
    why = output("kubectl-runlens", "why", "long-context-32k", "--demo", "-o", "json", **place)
    assert json.loads(why)["cause"] == "gpu_out_of_memory"
    assert output("kubectl_complete-runlens", "why", "--demo", "long", **place).startswith("long-context-32k\t")
    page = output(need_program("man"), "-M", prefix / "share/man", "runlens", env=runlens.environment())
    assert "runlens why RUN" in page


def test_install_and_uninstall(runlens, tmp_path):
    place = {"DESTDIR": tmp_path / "a stage", "PREFIX": "/opt/tools"}
    for _ in range(2):
        make(runlens, "install", **place)
    prefix = tmp_path / "a stage/opt/tools"
    check_installed(runlens, prefix)
    assert (prefix / "share/zsh/site-functions/_runlens").read_text().startswith("#compdef runlens")
    make(runlens, "uninstall", **place)
    assert files_under(tmp_path) == set()


@pytest.fixture(scope="module")
def packages(module_runlens, tmp_path_factory):
    need_program("dpkg-shlibdeps")
    return make(module_runlens, "package", PACKAGE_DIR=tmp_path_factory.mktemp("packages")).splitlines()[-2:]


def test_the_deb_works_and_depends_on_each_library(runlens, packages, tmp_path):
    deb, _ = packages
    output("dpkg-deb", "--extract", deb, tmp_path)
    check_installed(runlens, tmp_path / "usr")
    assert (tmp_path / "usr/share/zsh/vendor-completions/_runlens").exists()
    assert output("dpkg-deb", "--field", deb, "Version").strip() == runlens.json("version")["version"]
    assert {line.split()[1] for line in output("dpkg-deb", "--contents", deb).splitlines()} == {"root/root"}
    depends = set(re.findall(r"(?:^|, )([\w.+-]+)", output("dpkg-deb", "--field", deb, "Depends")))
    needed = re.findall(r"NEEDED +(\S+)", output("objdump", "-p", BINARY))
    files = output("dpkg-query", "-S", *(f"*/{name}" for name in needed))
    owners = re.findall(rf"^(\S+):{output('dpkg', '--print-architecture').strip()}: ", files, re.M)
    assert {*owners, "libcurl4", "ca-certificates"} <= depends


def test_the_tarball_works_wherever_it_is_unpacked(runlens, packages, tmp_path):
    with tarfile.open(packages[1]) as tarball:
        tarball.extractall(tmp_path)
    (prefix,) = tmp_path.iterdir()
    check_installed(runlens, prefix)
    assert "libcurl4" in (prefix / "share/doc/runlens/DEPENDS").read_text()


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
