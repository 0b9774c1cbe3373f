"""A program that runs beside a test."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Self

from harness.waiting import wait_until


def _contents(file: IO[bytes]) -> str:
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0).decode(errors="replace")


class Process:
    """Starts `command`; what it has printed so far is in `stdout` and `stderr`. Leaving a `with` block ends it."""

    def __init__(
        self, command: Sequence[str | Path], env: Mapping[str, str], stdin: str = "", cwd: Path | None = None
    ) -> None:
        self.command = [str(word) for word in command]
        self._stdout = tempfile.TemporaryFile()  # noqa: SIM115
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        with tempfile.TemporaryFile() as typed:
            typed.write(stdin.encode())
            typed.seek(0)
            self._child = subprocess.Popen(
                self.command, env=env, cwd=cwd, stdin=typed, stdout=self._stdout, stderr=self._stderr, process_group=0
            )
        self.pid = self._child.pid

    @property
    def stdout(self) -> str:
        return _contents(self._stdout)

    @property
    def stderr(self) -> str:
        return _contents(self._stderr)

    @property
    def returncode(self) -> int | None:
        return self._child.poll()

    def wait_for(self, pattern: str, timeout: float = 120) -> re.Match[str]:
        """Waits until stdout or stderr matches; `^` and `$` match at each line."""

        def printed() -> re.Match[str] | None:
            ended = self.returncode is not None
            found = re.search(pattern, self.stdout, re.MULTILINE) or re.search(pattern, self.stderr, re.MULTILINE)
            if ended and not found:
                raise RuntimeError(f"ended without printing {pattern!r}: {self}")
            assert found, str(self)
            return found

        return wait_until(printed, repr(pattern), timeout)

    def wait_until_idle(self) -> None:
        """Waits until no thread has work. One that only lacks a core counts as working, so load cannot fool this."""

        def is_idle() -> bool:
            time.sleep(0.015)
            try:
                threads = [stat.read_text() for stat in Path(f"/proc/{self.pid}/task").glob("*/stat")]
            except (FileNotFoundError, ProcessLookupError):  # A thread has just ended.
                return False
            return all(stat.rpartition(")")[2].split()[0] not in "RD" for stat in threads)

        wait_until(lambda: all(is_idle() for _ in range(3)), f"{self.command} to go idle", timeout=600)

    def wait(self, timeout: float = 120) -> int:
        try:
            return self._child.wait(timeout)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"did not end in {timeout:g}s: {self}") from None

    def stop(self, how: signal.Signals = signal.SIGTERM, timeout: float = 30) -> int:
        """Sends a signal, and returns the exit code."""
        self._child.send_signal(how)
        return self.wait(timeout)

    def close(self) -> None:
        """Ends it: politely first, so that a sanitizer gets to report."""
        if self.returncode is None:
            with contextlib.suppress(TimeoutError):
                self.stop(timeout=10)
        if self.returncode is None:
            os.killpg(self.pid, signal.SIGKILL)
            self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __str__(self) -> str:
        state = "running" if self.returncode is None else f"exit {self.returncode}"
        return f"{' '.join(self.command)} ({state})\nstdout: {self.stdout[-3000:]}\nstderr: {self.stderr[-3000:]}"
