"""Where the repository, the binary and the installed tools are."""

import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data"
BINARY = Path(os.environ.get("RUNLENS_BIN") or ROOT / "build/runlens").resolve()
# The static program: the tuned one if that is under test, as in `make test-shipped`.
PACKAGED = BINARY if BINARY == ROOT / "build/tuned/runlens" else ROOT / "build/static/runlens"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "runlens"
TOOLS = Path(os.environ.get("RUNLENS_TOOLS") or CACHE / "tools")


def search_path() -> str:
    """PATH, with what scripts/setup installed for the lab and the benchmarks in front."""
    installed = [str(TOOLS / group / "bin") for group in ("lab", "test", "bench")]
    return os.pathsep.join([*installed, os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])


def find_program(name: str) -> str | None:
    return shutil.which(name, path=search_path())
