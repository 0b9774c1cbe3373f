#!/usr/bin/python3
"""Rewrites the tables at the end of docs/metrics.md from `build/runlens metrics --list`."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
MARK = "<!-- scripts/metrics_doc.py writes the rest of this page. -->\n"
Row = dict[str, Any]

COLUMNS = {"datadog": "Datadog", "prometheus": "Prometheus", "source": "Kueue"}
# A row goes in the first table that takes it.
TABLES: list[tuple[str, Callable[[Row], bool]]] = [
    ("Runs, GPUs and runlens itself", lambda row: not row["datadog"]),
    ("Goodput and topology", lambda row: not row["source"]),
    ("LocalQueues", lambda row: "kueue_local_queue_" in row["source"]),
    ("ClusterQueues, cohorts and the scheduler", lambda row: "kueue_" in row["source"]),
    ("Kueue's controller and runtime", lambda row: True),
]


def line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def table(rows: list[Row]) -> str:
    names = [key for key in COLUMNS if rows[0][key]]
    headings = [*(COLUMNS[key] for key in names), "Type", "Unit", "Tags", "Meaning"]
    text = line(headings) + "|---" * len(headings) + "|\n"
    for row in rows:
        tags = ", ".join(f"`{tag}`" for tag in row["tags"])
        text += line([*(f"`{row[key]}`" for key in names), row["type"], row["unit"] or "", tags, row["help"]])
    return text


def with_tables(page: str, rows: list[Row]) -> str:
    page = page[: page.index(MARK)] + MARK
    for title, takes in TABLES:
        page += f"\n### {title}\n\n{table([row for row in rows if takes(row)])}"
        rows = [row for row in rows if not takes(row)]
    return page


if __name__ == "__main__":
    listed = subprocess.check_output([ROOT / "build/runlens", "metrics", "--list", "-o", "json"])
    path = ROOT / "docs/metrics.md"
    path.write_text(with_tables(path.read_text(), json.loads(listed)["metrics"]))
