"""Collecting a file's faults, so that one refusal lists several."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from survey.importers.doubts import Undecided
from survey.rules.refusal import Refusal

MAX_LISTED = 20
MAX_LISTED_ALIKE = 5  # so that one fault, repeated in every row, does not hide the others


class Problems:
    def __init__(self) -> None:
        self._listed: list[tuple[int, str]] = []
        self._counts: Counter[str] = Counter()

    def add(self, row: int, column: str, value: str, why: str) -> None:
        """`why` continues a sentence that starts with the value: "is not a number"."""
        self._counts[why] += 1
        if self._counts[why] <= MAX_LISTED_ALIKE and len(self._listed) < MAX_LISTED:
            subject = quoted(value) if value else "the cell"
            self._listed.append((row, f"Row {row}, column {quoted(column)}: {subject} {why}."))

    def refuse(self) -> None:
        """Raise a Refusal if anything was added."""
        reasons = [reason for _, reason in sorted(self._listed, key=lambda listed: listed[0])]
        if more := self._counts.total() - len(reasons):
            reasons.append(f"And {more:,} more.")
        if reasons:
            raise Refusal(*reasons)


def quoted(text: str) -> str:
    """A user's text, made short and safe to print on a terminal."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:60])
    return f"“{shown}{'…' if len(text) > 60 else ''}”"


def some(texts: Collection[str], most: int = 8) -> str:
    """The first few of a user's texts, and how many more there are."""
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, islice(texts, most))) + more


def examples(cells: Iterable[str]) -> str:
    """A few of a column's values, to know it by."""
    distinct = dict.fromkeys(filter(None, islice(cells, 500)))
    return ", ".join(quoted(cell)[1:-1] for cell in islice(distinct, 3))


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Say which file a refusal is about."""
    try:
        yield
    except Undecided:
        raise
    except Refusal as refusal:
        raise Refusal(*(f"{file}: {reason}" for reason in refusal.reasons)) from None
