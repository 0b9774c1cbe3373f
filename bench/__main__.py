"""Runs benchmarks, and exits 1 if one misses its target."""

import argparse
import importlib
import pkgutil
import signal
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from bench import suites
from bench.context import Bench, note
from bench.report import Ratio, hardware, rewrite_table, table
from harness import Runlens
from harness.lab import why_no_lab
from harness.paths import ROOT


def main() -> int:
    known = {m.name: importlib.import_module(f"bench.suites.{m.name}") for m in pkgutil.iter_modules(suites.__path__)}
    usual = [name for name, suite in known.items() if not getattr(suite, "ONLY_BY_NAME", False)]
    parser = argparse.ArgumentParser(prog="make bench BENCH=NAME ARGS=OPTIONS", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"of {', '.join(known)}; by default {', '.join(usual)}"
    )
    parser.add_argument("--pods", type=int, default=15_000, help="the cluster's size (default: %(default)s)")
    parser.add_argument("--minutes", type=int, default=20, help="how long churn lasts (default: %(default)s)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep filled labs in DIR, and reuse them")
    parser.add_argument("--trace", type=Path, metavar="FILE", help="the jobs that starts replays")
    parser.add_argument("--write", action="store_true", help="put the figures into docs/performance.md")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"no benchmark named {', '.join(unknown)}; there are: {', '.join(known)}")
    needs_lab = any(getattr(known[name], "NEEDS_LAB", True) for name in options.names or usual)
    if needs_lab and (reason := why_no_lab()):
        parser.error(reason)

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that servers end too.
    note(hardware())
    missed = False
    with ExitStack() as cleanup:
        home = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        runlens = cleanup.enter_context(closing(Runlens(home)))
        kept = options.keep and options.keep.resolve()
        bench = Bench(runlens, options.pods, options.minutes, cleanup, kept, options.trace)
        for name in options.names or usual:
            ratios: list[Ratio] = []
            try:
                ratios.extend(known[name].run(bench))
            finally:
                print(f"\n{name}\n{table(ratios)}", flush=True)
            if options.write:
                rewrite_table(ROOT / "docs/performance.md", name, ratios)
            runlens.close()  # One benchmark's server would take time from the next.
            missed |= any(ratio.missed for ratio in ratios)
    return 1 if missed else 0


sys.exit(main())
