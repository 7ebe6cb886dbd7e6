"""Keeping a file's rows, or leaving them out, by a value."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, Self

from pydantic import AfterValidator

from survey.importers.reader import InputTable, plain, quoted
from survey.rules.refusal import Refusal
from survey.rules.schema import Line, Schema


def _check(condition: str) -> str:
    if "=" not in condition[1:]:
        raise ValueError(f"{quoted(condition)} needs a column, then “=”, then a value")
    return condition


Condition = Annotated[Line, AfterValidator(_check)]


class RowFilter(Schema):
    # Each is COLUMN=VALUE. A row needs one of the values that `only` gives for each column.
    only: tuple[Condition, ...] = ()
    skip: tuple[Condition, ...] = ()

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> Self:
        for name in ("only", "skip"):
            with as_option(name):
                RowFilter.parse({name: fields.get(name, ())})
        return cls.parse({name: fields.get(name, ()) for name in ("only", "skip")})

    def applied(
        self, table: InputTable, find: Callable[[str], str | None] = lambda name: None
    ) -> InputTable:
        """`find` may know a column by another name."""
        for field, is_kept in (("only", True), ("skip", False)):
            for name, values in _by_column(getattr(self, field)).items():
                cells = table.column(table.require(find(name) or name, field=field))
                wanted = set(map(plain, values))
                named = {cell for cell in set(cells) if plain(cell) in wanted}
                verb = "is not" if is_kept else "is"
                why = f"whose {quoted(name)} {verb} {' or '.join(map(quoted, values))}"
                table = table.keeping(((cell in named) == is_kept for cell in cells), why)
        return table


EVERY_ROW = RowFilter()


@contextmanager
def as_option(field: str) -> Iterator[None]:
    """A refusal from inside is about what was given for this field."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal(*refusal.reasons, code="bad_option", field=field) from None


def pair(text: str) -> tuple[str, str]:
    """An option's value of the form NAME=VALUE."""
    left, equals, right = text.rpartition("=")
    if not (left and equals):
        why = f"{quoted(text)} needs a name, then “=”, then a value."
        raise Refusal(why, code="bad_option")
    return left.strip(), right.strip()


def _by_column(conditions: Iterable[str]) -> dict[str, list[str]]:
    values = defaultdict(list)
    for condition in conditions:
        name, _, value = condition.partition("=")
        values[name.strip()].append(value.strip())
    return values
