"""Runs clang-tidy on what has not passed it before, in this checkout or any other."""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "runlens"
PASSED = CACHE / "clang-tidy"
# libstdc++ 12 uses a deprecated buffer inside ranges::stable_sort, which only clang reports.
IGNORED = ["-Wno-unknown-warning-option", "-Wno-deprecated-declarations"]
COMMAND = ["clang-tidy-19", "-p", "build/lint", "--quiet", *(f"--extra-arg={flag}" for flag in IGNORED)]
FINDING_START = re.compile(r"^(?=\S+:\d+:\d+: (?:error|warning): )", re.MULTILINE)


@functools.cache
def included_names(file: Path) -> list[str]:
    return re.findall(r'^\s*#\s*include\s*"(.+?)"', file.read_text(), re.MULTILINE)


@dataclass
class Unit:
    """A source file and how it is compiled."""

    source: Path
    flags: list[str]

    @property
    def options(self) -> list[str]:
        """The flags without the compiler, the source and the output."""
        return self.flags[1 : self.flags.index("-o")]

    @functools.cached_property
    def inputs(self) -> set[Path]:
        """The source, and the project's headers that it reaches."""
        folders = [Path(flag[2:]) for flag in self.flags if flag.startswith("-I")]
        found, unread = {self.source}, [self.source]
        while unread:
            file = unread.pop()
            for name in included_names(file):
                header = next((f / name for f in [file.parent, *folders] if (f / name).is_file()), None)
                if header and header.resolve() not in found:
                    found.add(header.resolve())
                    unread.append(header.resolve())
        return found

    def fingerprint(self, version: str) -> str:
        # Include folders count only through the headers found in them, so a new layer changes nothing here.
        flags = [flag for flag in self.flags if not flag.startswith("-I")]
        settings = [folder / ".clang-tidy" for folder in self.source.parents if folder.is_relative_to(ROOT)]
        files = [(str(file), file.read_text()) for file in sorted({*self.inputs, *filter(Path.exists, settings)})]
        everything = json.dumps([version, COMMAND, flags, files], ensure_ascii=False).replace(str(ROOT), "")
        return hashlib.sha256(everything.encode()).hexdigest()


def compiled_units() -> dict[Path, Unit]:
    subprocess.run(["cmake", "--preset", "lint"], check=True, stdout=subprocess.DEVNULL)
    entries = json.loads((ROOT / "build/lint/compile_commands.json").read_text())
    units = [Unit(Path(entry["file"]).resolve(), shlex.split(entry["command"])) for entry in entries]
    return {unit.source: unit for unit in units if not unit.source.is_relative_to(ROOT / "build")}


def units_covering(files: list[Path]) -> list[Unit]:
    """The units of `files`. A header is checked through one source that includes it."""
    units = compiled_units()
    chosen = [units[file] for file in files if file in units]
    for file in files:
        if any(file in unit.inputs for unit in chosen):
            continue
        if users := [unit for unit in units.values() if file in unit.inputs]:
            chosen.append(min(users, key=lambda unit: len(unit.inputs)))
        else:
            print(f"lint: nothing compiles {file.relative_to(ROOT)}, so clang-tidy cannot check it")
    return chosen


def batches(units: list[Unit]) -> list[list[Unit]]:
    """The sources of one folder of src/ go together, as in the build: most of a check's time is in the headers."""
    together: dict[object, list[Unit]] = {}
    for unit in units:
        is_united = unit.source.is_relative_to(ROOT / "src")
        together.setdefault((unit.source.parent, *unit.options) if is_united else unit.source, []).append(unit)
    return sorted(together.values(), key=len, reverse=True)


def findings(batch: list[Unit], marks: dict[Path, Path]) -> list[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".cc", dir=ROOT / "build/lint") as united:
        united.writelines(f'#include "{unit.source}"\n' for unit in batch)
        united.flush()
        what = [united.name, "--", *batch[0].options] if len(batch) > 1 else [str(batch[0].source)]
        done = subprocess.run([*COMMAND, *what], capture_output=True, text=True, errors="replace")
    if done.returncode == 0:
        for unit in batch:
            marks[unit.source].touch()
        return []
    report = (done.stdout or done.stderr).replace(f"{ROOT}/", "")
    return list(filter(None, FINDING_START.split(report))) or [f"clang-tidy crashed on {batch[0].source}\n"]


def tidy(files: list[str]) -> bool:
    PASSED.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([COMMAND[0], "--version"], text=True).splitlines()[0]
    units = units_covering([ROOT / file for file in files])
    marks = {unit.source: PASSED / unit.fingerprint(version) for unit in units}
    due = [unit for unit in units if not marks[unit.source].exists()]
    print(f"lint: clang-tidy checks {len(due)} of {len(marks)} sources; the others passed before", flush=True)
    shown: set[str] = set()  # A header's fault is found by each source that includes it.
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for found in pool.map(lambda batch: findings(batch, marks), batches(due)):
            print("".join(finding for finding in found if finding not in shown), end="", flush=True)
            shown.update(found)
    return not shown
