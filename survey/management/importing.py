"""What the import commands share: what they print, and how they name an option."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from shlex import quote
from typing import Any

from survey.domain.imports.from_options import ImportOrder, Outcome
from survey.importers.doubts import Doubt, Undecided, Way
from survey.importers.judgments.overview import Overview
from survey.importers.reader import printable
from survey.management.base import LikewiseCommand, admin_user
from survey.management.options import add_options, flag_of
from survey.models import Study
from survey.rules.options import Option
from survey.rules.refusal import Refusal

SLUG = Option("slug", "the study's short name", is_required=True)


class ImportCommand(LikewiseCommand):
    takes: Sequence[Option]
    carry_out: Callable[[ImportOrder], Outcome]

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_options(parser, self.takes)

    def handle(self, *args: Any, **given: Any) -> None:
        with naming_options(self.takes):
            study = self.study_named(given.get("slug", ""))
            order = ImportOrder(given, admin_user(), study, on_left_out=self.mention)
            outcome = self.carry_out(order)
        for note in outcome.notes:
            self.say(note)
        self.describe(outcome)
        self.stdout.write(outcome.note)

    @staticmethod
    def study_named(slug: str) -> Study | None:
        return Study.objects.filter(slug=slug).first()

    def mention(self, doubt: Doubt) -> None:
        self.say(f"Left out. {with_options(doubt._replace(ways=doubt.ways[:1]))}")

    def describe(self, outcome: Outcome) -> None:
        if outcome.overview and outcome.overview.rows:
            self.stdout.write("\n".join(map(printable, _lines(outcome.overview))))


@contextmanager
def naming_options(options: Sequence[Option]) -> Iterator[None]:
    """Add to a refusal the options that settle it."""
    # Not the arguments that have no flag, nor a file that was given and is at fault itself.
    flagged = {one.name for one in options if not (one.is_required or one.by_place)}
    flagged -= {"pictures", "participants"}
    try:
        yield
    except Undecided as undecided:
        faults = _with_option(undecided.faults, flagged) if undecided.faults else []
        raise Refusal(*faults, *map(with_options, undecided.doubts)) from None
    except Refusal as refusal:
        raise Refusal(*_with_option(refusal, flagged)) from None


def with_options(doubt: Doubt) -> str:
    return " ".join([doubt.question, *(f"{way.words}: {_advice(way)}." for way in doubt.ways)])


def _with_option(refusal: Refusal, flagged: set[str]) -> list[str]:
    if refusal.field not in flagged:
        return list(refusal.reasons)
    return [*refusal.reasons, f"The option for this is {flag_of(refusal.field)}."]


def _advice(way: Way) -> str:
    """As it can be pasted into a shell, where argparse takes a leading hyphen for an option."""
    flag = flag_of(way.field)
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
