"""Collecting a file's faults, so that one refusal lists several."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from survey.importers.doubts import Doubt, Undecided
from survey.rules.refusal import Refusal

MAX_LISTED = 20
MAX_LISTED_ALIKE = 5  # so that one fault, repeated in every row, does not hide the others


class BadCell(ValueError):
    """Why a cell cannot be read, and the field that could settle it without mending the file."""

    def __init__(self, why: str, *, code: str = "bad_cell", field: str = "file") -> None:
        super().__init__(why)
        self.code, self.field = code, field


class Problems:
    def __init__(self) -> None:
        self.doubts: list[Doubt] = []  # whose answers could remove some of them
        self._remedy = BadCell("")
        self._listed: list[tuple[int, str]] = []
        self._counts: Counter[str] = Counter()

    def add(self, row: int, column: str, value: str, fault: str | ValueError) -> None:
        """`fault` continues a sentence that starts with the value: "is not a number"."""
        if isinstance(fault, BadCell) and self._remedy.field == "file":
            self._remedy = fault
        why = str(fault)
        self._counts[why] += 1
        if self._counts[why] <= MAX_LISTED_ALIKE and len(self._listed) < MAX_LISTED:
            subject = quoted(value) if value else "the cell"
            self._listed.append((row, f"Row {row}, column {quoted(column)}: {subject} {why}."))

    def refuse(self) -> None:
        """Raise a Refusal if anything was added."""
        reasons = [reason for _, reason in sorted(self._listed, key=lambda listed: listed[0])]
        if more := self._counts.total() - len(reasons):
            reasons.append(f"And {more:,} more.")
        faults = Refusal(*reasons, code=self._remedy.code, field=self._remedy.field)
        if self.doubts:
            doubts = {doubt.question: doubt for doubt in self.doubts}
            raise Undecided(*doubts.values(), faults=faults if reasons else None)
        if reasons:
            raise faults


def quoted(text: str) -> str:
    """A user's text, made short and safe to print on a terminal."""
    return f"“{printable(text[:60])}{'…' if len(text) > 60 else ''}”"


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def some(texts: Collection[str], most: int = 8) -> str:
    """The first few of a user's texts, and how many more there are."""
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, islice(texts, most))) + more


def examples(cells: Iterable[str]) -> str:
    """A few of a column's values, to know it by."""
    distinct = dict.fromkeys(filter(None, islice(cells, 500)))
    return ", ".join(quoted(cell)[1:-1] for cell in islice(distinct, 3))


@contextmanager
def naming(file: str, part: str = "file") -> Iterator[None]:
    """Say which file a refusal is about. `part` is the field that the file came in."""
    try:
        yield
    except Undecided as undecided:
        faults = undecided.faults and about(file, undecided.faults, part)
        raise Undecided(*undecided.doubts, faults=faults) from None
    except Refusal as refusal:
        raise about(file, refusal, part) from None


def about(file: str, refusal: Refusal, part: str = "file") -> Refusal:
    reasons = (f"{file}: {reason}" for reason in refusal.reasons)
    field = part if refusal.field == "file" else refusal.field
    return Refusal(*reasons, code=refusal.code, field=field)
