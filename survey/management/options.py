"""Giving a command the options that it shares with the API."""

from argparse import _ActionsContainer
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from survey.rules.options import Option


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def add_options(parser: _ActionsContainer, options: Iterable[Option]) -> None:
    for option in options:
        settings: dict[str, Any] = {"help": option.help}
        if option.kind == "switch":
            settings["action"] = "store_true"
        else:
            settings |= {"metavar": option.takes, "choices": option.choices}
            settings["type"] = Path if option.kind == "file" else str
        if option.repeats:
            settings |= {"nargs": "+"} if option.is_required else {"action": "append"}
        if option.is_required or option.by_place:
            # With nargs="?", argparse before 3.13 would not find it after a flag.
            parser.add_argument(option.name, **settings).required = option.is_required
        else:
            parser.add_argument(flag_of(option.name), default=option.default, **settings)
