"""CPU time and peak memory to back up, restore, package and import made-up judgments.

Run: python -m benchmarks.backup_scale [--sizes 100000 1000000]

Each figure is from a fresh process of the real command on SQLite, start-up included. The peer is
Django's `dumpdata`, which is run at the first size only.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.export_scale import FILL, measure
from tests.support.installation import Installation


def run_at(size: int, folder: Path, *, with_peer: bool) -> None:
    source, restored, reader = (
        Installation(folder / name, PYTHONPATH=str(Path(__file__).parents[1]))
        for name in ("source", "restored", "reader")
    )
    source.run("setup")
    reader.run("setup")
    measure(source, "shell", "--no-imports", "--command", FILL.format(sizes=[size]))
    backup, package, dump = (folder / name for name in ("backup.zip", "package.zip", "dump.jsonl"))
    steps = [
        (source, ["backup"], backup),
        (restored, ["restore"], backup),
        *([(source, ["dumpdata", "--format=jsonl", "--output"], dump)] if with_peer else []),
        (source, ["export_package", f"n{size}"], package),
        (reader, ["import_package"], package),
    ]
    for site, command, file in steps:
        seconds, peak = measure(site, *command, str(file))
        megabytes = file.stat().st_size / 1e6
        print(f"{command[0]:16}{size:>10,}{seconds:8.1f}{peak:9.0f}{megabytes:9.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[100_000, 1_000_000])
    sizes = parser.parse_args().sizes
    print(f"{'':16}{'judgments':>10}{'CPU s':>8}{'peak MB':>9}{'file MB':>9}", flush=True)
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            run_at(size, Path(folder), with_peer=size == sizes[0])


if __name__ == "__main__":
    main()
