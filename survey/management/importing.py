"""What the import commands share: their options and files, and what they print."""

from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from shlex import quote

from survey.domain.imports.judgment_imports import Plan, commit_import
from survey.importers.doubts import Doubt, Undecided, Way
from survey.importers.judgments.overview import Overview
from survey.importers.reader import MAX_BYTES, RawFile, check_size, naming, printable
from survey.management.base import LikewiseCommand
from survey.models import Researcher
from survey.rules.refusal import Refusal

# Each option that may be given several times: what it takes, and what it does.
LISTS = {
    "only": ("COLUMN=VALUE", "read just these rows"),
    "skip": ("COLUMN=VALUE", "leave these rows out"),
    "missing": ("VALUE", "one that means “missing”, such as Unknown"),
    "rename": ("OLD=NEW", "what a column holds; OLD= leaves it out"),
    "code": ("QUESTION:CODE=OPTION", "what a value means, such as bail:2=no or finished:Klaar=yes"),
    "new_question": ("COLUMN=TYPE", "scale, yes_no, choice, number, probability or text"),
    "scale": ("COLUMN=1..7", "a new scale's ends"),
    "split": ("COLUMN=BY", "the column that says which question an answer is to; or order"),
    "task_columns": ("NAME=A,B", "in a conjoint export, a question's column for each task"),
    "question": ("KEY", "what each one-question file answers, in order"),
    "type": ("COLUMN=TYPE", "number, category or text"),
    "role": ("COLUMN=ROLE", "feature, detail, outcome, score, held_out, or skip to leave it out"),
    "protected": ("COLUMN=VALUE", "yes or no"),
    "label": ("COLUMN=TEXT", "what pages call the column"),
}


def add_lists(parser: ArgumentParser, *fields: str) -> None:
    for field in fields:
        takes, does = LISTS[field]
        parser.add_argument(_flag(field), metavar=takes, help=does, action="append", default=[])


def add_column_options(parser: ArgumentParser) -> None:
    """Those that say what the cases' columns are."""
    parser.add_argument("--outcome", metavar="COLUMN", default="", help="what really happened")
    parser.add_argument(
        "--positive",
        metavar="VALUE",
        default="",
        help="which of the outcome's two values is the event that scores predict",
    )
    add_lists(parser, "type", "role", "protected", "label")


def add_answer_options(parser: ArgumentParser) -> None:
    add_lists(parser, "rename", "code", "missing", "only", "skip")
    add = parser.add_argument
    add(
        "--similar-ids",
        choices=["same", "different"],
        help="whether ids such as ANNA and anna, or 7 and 7.0, are one participant's",
    )
    add("--time-zone", metavar="ZONE", help="of times that state none; UTC if not given")
    add("--dates", choices=["dmy", "mdy"], help="how to read 01/02/2024")
    add("--dry-run", action="store_true", help="show what would be stored, and store nothing")


def raw_file(path: Path) -> RawFile:
    with naming(path.name), path.open("rb") as file:
        check_size(path.stat().st_size)
        return RawFile(path.name, file.read(MAX_BYTES + 1))  # a pipe has no size to check first


@contextmanager
def naming_options() -> Iterator[None]:
    """Add to a refusal the options that settle it."""
    try:
        yield
    except Undecided as undecided:
        faults = _with_option(undecided.faults) if undecided.faults else []
        raise Refusal(*faults, *map(with_options, undecided.doubts)) from None
    except Refusal as refusal:
        raise Refusal(*_with_option(refusal)) from None


def with_options(doubt: Doubt) -> str:
    return " ".join([doubt.question, *(f"{way.words}: {_advice(way)}." for way in doubt.ways)])


def carry_out(command: LikewiseCommand, plan: Plan, user: Researcher, *, dry_run: bool) -> None:
    for line in (*plan.preview.notes, *(f"Skipped. {what}" for what in plan.preview.skipped)):
        command.say(line)
    if not dry_run:
        commit_import(plan=plan, user=user)
    elif (overview := plan.preview.overview()).rows:
        command.stdout.write("\n".join(map(printable, _lines(overview))))
    done, slug = "Would import" if dry_run else "Imported", plan.destination.slug
    where = slug if plan.destination.study else f"the new study {slug}"
    command.stdout.write(f"{done} into {where}: {plan.preview.gain}.")


def _flag(field: str) -> str:
    return f"--{field.replace('_', '-')}"


def _with_option(refusal: Refusal) -> list[str]:
    if refusal.field in ("", "file", "slug"):
        return list(refusal.reasons)
    return [*refusal.reasons, f"The option for this is {_flag(refusal.field)}."]


def _advice(way: Way) -> str:
    """As it can be pasted into a shell, where argparse takes a leading hyphen for an option."""
    flag = _flag(way.field)
    options = " ".join(
        f"{flag}{'=' if value.startswith('-') else ' '}{quote(printable(value))}"
        for value in way.values
    )
    return f"for example, {options}" if way.is_example else f"add {options}"


def _lines(overview: Overview) -> Iterator[str]:
    yield from ("", overview.caption, *_aligned([overview.header, *overview.rows]))
    for tally in overview.tallies:
        rows = [[value, f"{count:,}"] for value, count in tally.counts]
        yield from ("", *_aligned([[tally.question, "Count"], *rows]))
    yield from ("", "")


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
