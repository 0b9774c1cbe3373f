"""Installing the program with make, and checking what that leaves."""

import json
import subprocess
from pathlib import Path
from typing import Any

from harness.needs import need_program
from harness.paths import CACHE, ROOT
from harness.program import Runlens

FILES = {
    "bin/runlens",
    "bin/kubectl-runlens",
    "bin/kubectl_complete-runlens",
    "share/bash-completion/completions/runlens",
    "share/fish/vendor_completions.d/runlens.fish",
    "share/doc/runlens/LICENSE",
    "share/doc/runlens/docs/why.md",
}


def output(*command: str | Path, **options: Any) -> str:
    return str(subprocess.check_output(command, text=True, timeout=300, **options))


def make(runlens: Runlens, target: str, binary: Path, **variables: object) -> str:
    settings = [f"{name}={value}" for name, value in variables.items()]
    env = runlens.environment({"XDG_CACHE_HOME": CACHE.parent})
    return output("make", target, f"RUNLENS_BIN={binary}", *settings, cwd=ROOT, env=env, umask=0o77)


def files_under(folder: Path) -> set[str]:
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or path.is_file()}


def check_installed(runlens: Runlens, prefix: Path) -> None:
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
    assert "runlens why" in page
