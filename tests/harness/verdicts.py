"""What the output of every `runlens watch` has to be like."""

import json
from typing import Any

from harness.process import Process
from harness.program import Output, Runlens

MOST_LINES = 15
QUICK = ("--settle", "0")  # For a test that is not about settling.


def check_lines(stdout: str) -> list[str]:
    lines = stdout.splitlines()
    assert len(lines) <= MOST_LINES, stdout
    untimed = [line[10:] for line in lines[:-1]]
    assert len(set(untimed)) == len(untimed), f"it repeats itself:\n{stdout}"
    return lines


def check_verdict(watch: Output | Process, code: int, word: str, *told: str) -> None:
    """Waits for the end. The last line must begin with `word`, and hold each of `told`."""
    if isinstance(watch, Process):
        watch.wait(240)
    story = f"exit {watch.returncode}\n{watch.stdout}{watch.stderr}"
    print(story)  # pytest shows it on a failure, and with -s.
    assert watch.returncode == code, story
    last = check_lines(watch.stdout)[-1]
    assert last.startswith(word + " "), story
    for words in told:
        assert words in last, f"{words!r} is not in the last line: {story}"


def check_afterwards(runlens: Runlens, name: str, code: int, word: str, cause: str | None) -> Any:
    """Checks the verdict of a watch that starts late, and returns it as JSON."""
    lines = runlens("watch", name, "--timeout", "0", *QUICK, "-o", "json", code=code).stdout.splitlines()
    *_, verdict = (json.loads(line) for line in lines)
    assert (verdict["verdict"], verdict["exit_code"], verdict["cause"]) == (word, code, cause), verdict
    return verdict
