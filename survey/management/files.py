"""What the import commands share."""

from argparse import ArgumentTypeError
from pathlib import Path

from survey.importers.reader import MAX_BYTES, InputTable, check_size, naming, read_table


def read_file(path: Path) -> InputTable:
    with naming(path.name):
        check_size(path.stat().st_size)
        with path.open("rb") as file:
            return read_table(file.read(MAX_BYTES + 1))  # a pipe has no size to check first


def pair(argument: str) -> tuple[str, str]:
    """An argument of the form OLD=NEW."""
    left, equals, right = argument.rpartition("=")
    if not (left and equals):
        raise ArgumentTypeError(f"“{argument}” needs a name, then “=”, then a value")
    return left.strip(), right.strip()
