"""Reads the README and the manual: their examples and links."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.paths import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)


@dataclass
class Example:
    page: Path
    command: str
    shown: list[str]  # The output that the page gives for it.

    def __str__(self) -> str:
        return f"{self.page.name}: {self.command}"


def blocks(page: Path, *languages: str) -> list[str]:
    return [text for language, text in _BLOCK.findall(page.read_text()) if language in languages]


def prose(page: Path) -> str:
    return _BLOCK.sub("", page.read_text())


def examples(page: Path) -> Iterator[Example]:
    """In a block with prompts, a command follows each "$ ". In another, each line is one. An `export` lasts."""
    for block in blocks(page, "", "sh", "console"):
        text = block.replace("\\\n", "")
        exports = ""
        for entry in re.split(r"^\$ ", text, flags=re.M)[1:] or text.splitlines():
            command, *shown = entry.split("\n")
            command = exports + re.sub(r"(^|\s+)# .*", "", command)
            if entry.startswith("export "):
                exports = f"{command} && "
            else:
                yield Example(page, command, [line for line in shown if line.strip()])


def first_line_not_printed(shown: list[str], printed: str) -> str | None:
    """Lines must come in order, but others can lie between. "..." stands for any text, and spacing is free."""
    lines = (" ".join(line.split()) for line in printed.splitlines())
    for line in shown:
        pattern = ".*".join(re.escape(part.strip()) for part in " ".join(line.split()).split("..."))
        if line.strip() != "..." and not any(re.fullmatch(pattern, candidate) for candidate in lines):
            return line
    return None


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> Iterator[tuple[Path, str]]:
    """The file and the anchor of each link within the repository."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor
