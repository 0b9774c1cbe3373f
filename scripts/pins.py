"""What `make pins` does: adds the program's new public names to tests/data/interface. It never removes one.

It also makes the dashboard's types for the replies again.
"""

import tempfile
from contextlib import closing
from pathlib import Path

from harness import Runlens
from harness.api_types import API_TYPES, api_types
from harness.interface import PARTS, PINS, Interface, lacking, pinned


def main() -> None:
    with tempfile.TemporaryDirectory() as home, closing(Runlens(Path(home))) as runlens:
        interface = Interface(runlens, runlens.serve("--demo"))
        API_TYPES.write_text(api_types(interface.document))
        for part, read in PARTS.items():
            old, found = pinned(part), set(read(interface))
            redundant = {line.partition(": ")[0] for line in found if ": " in line}
            new = lacking(old, found - redundant)
            (PINS / f"{part}.txt").write_text("".join(f"{line}\n" for line in sorted(old | new)))
            print(f"{part}: {len(new)} added")


if __name__ == "__main__":
    main()
