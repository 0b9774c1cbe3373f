"""What every answer of `runlens why` has to be like."""

from pathlib import Path

from harness.program import Runlens


def check_why(
    runlens: Runlens, folder: Path, lifecycle: str, cause: str | None, culprit: str | None, *told: str
) -> None:
    """Asks about the run named "run" in a staged folder. The answer must hold each of `told`."""
    why = runlens.json("why", "run", "--from", folder)
    assert (why["lifecycle"], why["cause"], (why["culprit"] or {}).get("name")) == (lifecycle, cause, culprit), why
    text = "\n".join([why["summary"], *(e["text"] for e in why["evidence"]), *why["next_steps"], *why["errors"]])
    for words in told:
        assert words in text, f"{words!r} is not in:\n{text}"
    if lifecycle == "failed":
        assert why["next_steps"], why
    else:  # Only failures need logs, so the list must agree.
        assert [run["cause"] for run in runlens.json("runs", "--from", folder)["runs"] if run["name"] == "run"] == [
            cause
        ]
