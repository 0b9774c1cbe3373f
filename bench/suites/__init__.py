"""Each file here is one benchmark, named after the file: `def run(bench: Bench) -> Iterable[Ratio]`."""
