"""What the import commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from survey.importers.reader import MAX_BYTES, InputTable, check_size, naming, read_table

CORRECTIONS = {
    "type": "number, category or text",
    "role": "feature, detail, outcome, score, held_out, or skip to leave the column out",
    "protected": "yes or no",
    "label": "what pages call the column",
}


def read_file(path: Path, *, has_header: bool = True) -> InputTable:
    content = read_bytes(path)
    with naming(path.name):
        return read_table(content, has_header=has_header)


def read_bytes(path: Path) -> bytes:
    with naming(path.name), path.open("rb") as file:
        check_size(path.stat().st_size)
        return file.read(MAX_BYTES + 1)  # a pipe has no size to check first


def add_column_options(parser: ArgumentParser) -> None:
    """Those that say what the cases' columns are."""
    several: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("--outcome", metavar="COLUMN", default="", help="what really happened")
    parser.add_argument(
        "--positive",
        metavar="VALUE",
        default="",
        help="which of the outcome's two values is the event that scores predict",
    )
    for aspect, values in CORRECTIONS.items():
        parser.add_argument(
            f"--{aspect}", type=pair, metavar="COLUMN=VALUE", help=values, **several
        )
    parser.add_argument(
        "--missing", metavar="VALUE", help="one that means “missing”, such as Unknown", **several
    )


def corrections_in(options: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    corrections: dict[str, dict[str, str]] = {}
    for aspect in CORRECTIONS:
        for name, value in options[aspect]:
            corrections.setdefault(name, {})[aspect] = value
    return corrections


def pair(argument: str) -> tuple[str, str]:
    """An argument of the form OLD=NEW."""
    left, equals, right = argument.rpartition("=")
    if not (left and equals):
        raise ArgumentTypeError(f"“{argument}” needs a name, then “=”, then a value")
    return left.strip(), right.strip()
