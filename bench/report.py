"""Results, and the table that shows them against their targets."""

import os
import platform
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Ratio:
    """What runlens took over what a peer took, so less is better."""

    what: str
    ours: float
    theirs: float
    unit: str
    peer: str
    at_most: float | None = None  # None where the figure is only for information.
    paired: float | None = None
    at_least: float = 0

    @staticmethod
    def of_pairs(
        what: str, ours: Sequence[float], theirs: Sequence[float], unit: str, peer: str, at_most: float | None = None
    ) -> "Ratio":
        """The median of the pairs' own ratios, which a slow spell of the machine does not move."""
        paired = statistics.median(a / b for a, b in zip(ours, theirs, strict=True))
        return Ratio(what, statistics.median(ours), statistics.median(theirs), unit, peer, at_most, paired)

    @property
    def value(self) -> float:
        return self.ours / self.theirs if self.paired is None else self.paired

    @property
    def missed(self) -> bool:
        return self.at_most is not None and not self.at_least <= self.value <= self.at_most


def _fraction(value: float) -> str:
    return f"1/{1 / value:.0f}" if 0 < value < 0.1 else f"{value:.2f}"


def _target(ratio: Ratio, at_most: float) -> str:
    return f"{_fraction(ratio.at_least)} to {_fraction(at_most)}" if ratio.at_least else _fraction(at_most)


def _amount(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def table(ratios: Sequence[Ratio]) -> str:
    rows = [["MEASURE", "RUNLENS", "PEER", "", "RATIO", "TARGET", ""]]
    for r in ratios:
        target = ["-", ""] if r.at_most is None else [_target(r, r.at_most), "MISSED" if r.missed else "met"]
        rows.append([r.what, _amount(r.ours, r.unit), _amount(r.theirs, r.unit), r.peer, _fraction(r.value), *target])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def rewrite_table(page: Path, suite: str, ratios: Sequence[Ratio]) -> None:
    """Replaces what stands between the suite's marks in the manual."""
    lines = ["| Measure | runlens | Peer | Ratio | Target |", "|---|---|---|---|---|"]
    for r in ratios:
        target = "none" if r.at_most is None else _target(r, r.at_most) + ", missed" * r.missed
        cells = [r.what, _amount(r.ours, r.unit), f"{r.peer}, {_amount(r.theirs, r.unit)}", _fraction(r.value), target]
        lines.append(f"| {' | '.join(cells)} |")
    mark = f"<!-- make bench BENCH={suite} ARGS=--write -->\n"
    before, _, rest = page.read_text().partition(mark)
    after = rest[rest.index("<!-- end -->") :]
    page.write_text(before + mark + "\n" + "\n".join(lines) + "\n\n" + after)


def hardware() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {model[1] if model else platform.machine()}, load {os.getloadavg()[0]:.1f}"
