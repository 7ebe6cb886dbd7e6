"""A file's content: named columns of text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import chain, compress
from typing import Self, TypeVar

from survey.importers.reader.numbers import is_missing, proven_marks, read_number, split_unit
from survey.importers.reader.problems import Problems, quoted, some
from survey.rules.columns import is_money
from survey.rules.refusal import Refusal

T = TypeVar("T")

MAX_ID_LENGTH = 200
_SCIENTIFIC = re.compile(r"\d([.,]\d+)?E\+\d+|\d[.,]\d+E\d{1,3}", re.IGNORECASE)


def fold(name: str) -> str:
    """A header or a label without its letter case, and with one kind of space."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def plain(cell: str) -> str:
    """One spelling for all letter cases, and for the "4.0" that pandas writes beside gaps."""
    return re.sub(r"^\+?(-?\d+)(?:[.,]0{1,2})?$", r"\1", fold(cell).replace("−", "-"))


def words_of(name: str) -> list[str]:
    """A header's words in lower case, however they are joined."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def skipped_rows(skipped: Mapping[str, int]) -> list[str]:
    return [f"Rows {why}: {count:,}." for why, count in skipped.items() if count]


class NotANumber(ValueError):
    pass


@dataclass(frozen=True)
class InputTable:
    columns: dict[str, list[str]]  # cells have no spaces around them, and may be ""
    rows: list[int]  # each row's number, as a spreadsheet shows it
    delimiter: str = ""  # none in a workbook
    # Names that head several columns with different content. Reading one is refused.
    repeated: frozenset[str] = frozenset()
    notes: list[str] = field(default_factory=list)  # what was passed over, as sentences
    texts: Mapping[str, str] = field(default_factory=dict)  # a column's question, where it is given
    # In SPSS and Stata files: for a column whose cells are value labels, each label's number.
    codes: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    skipped: Mapping[str, int] = field(default_factory=dict)  # rows, by what they are

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def find(self, *names: str) -> str | None:
        """The file's own spelling of the first of `names` that it has, in any letter case."""
        found = (name if name in self.columns else self._folded.get(fold(name)) for name in names)
        return next(filter(None, found), None)

    def require(self, *names: str, field: str = "file") -> str:
        """`field` is the option that named it, if a researcher did."""
        if found := self.find(*names):
            return found
        raise Refusal(
            f"The file has no column {quoted(names[0])}. It has {some(self.names, 12)}.",
            code="unknown_column",
            field=field,
        )

    def column(self, name: str) -> list[str]:
        name = self.require(name)
        if name in self.repeated:
            raise Refusal(
                f"Several columns are headed {quoted(name)}. Rename or delete one.",
                code="repeated_column",
                field="file",
            )
        return self.columns[name]

    def where(self, keep: Iterable[bool]) -> Self:
        """The rows for which `keep` is true."""
        keep = list(keep)
        if all(keep):
            return self
        columns = {name: list(compress(cells, keep)) for name, cells in self.columns.items()}
        return replace(self, columns=columns, rows=list(compress(self.rows, keep)))

    def keeping(self, keep: Iterable[bool], otherwise: str) -> Self:
        """The same, and the other rows are counted. `otherwise` follows the word “Rows”."""
        table = self.where(keep)
        gone = self.skipped.get(otherwise, 0) + len(self) - len(table)
        return replace(table, skipped={**self.skipped, otherwise: gone})

    def blanking(self, missing: Collection[str], among: Iterable[str]) -> Self:
        """With these columns emptied wherever they hold one of the values that mean “missing”."""
        if not (gone := set(map(plain, missing))):
            return self
        columns = dict(self.columns)
        for name in among:
            blank = {cell for cell in set(columns[name]) if plain(cell) in gone}
            columns[name] = ["" if cell in blank else cell for cell in columns[name]]
        return replace(self, columns=columns)

    def unit(self, name: str) -> str:
        """The sign of money or of per cent that most of a column's numbers have, if any do."""
        units = Counter(split_unit(cell)[1] for cell in dict.fromkeys(self.column(name)))
        return next((unit for unit, _ in units.most_common() if unit), "")

    def read(self, name: str, convert: Callable[[str], T], problems: Problems) -> list[T | None]:
        """Convert each distinct cell once. A ValueError's text becomes the cell's problem."""
        cells = self.column(name)
        values: dict[str, T] = {}
        faults = {}
        for cell in set(cells):
            try:
                values[cell] = convert(cell)
            except ValueError as fault:
                faults[cell] = fault
        if faults:
            for row, cell in zip(self.rows, cells, strict=True):
                if cell in faults:
                    problems.add(row, name, cell, faults[cell])
        return list(map(values.get, cells))

    def ids(self, name: str, problems: Problems) -> list[str]:
        """A column of ids, none of which may be empty or spoilt by a spreadsheet."""
        self.read(name, check_id, problems)
        return self.column(name)

    def numbers(self, name: str, problems: Problems) -> list[float | None]:
        """A column of numbers, with None for what is missing: "", "?", "NA" and the like."""
        return self.read(name, self.number_reader(name), problems)

    def number_reader(self, name: str) -> Callable[[str], float | None]:
        """A converter for `read` that knows the column's decimal mark."""
        cells = set(self.column(name))
        marks, usual_unit = proven_marks(cells), cache(lambda: self.unit(name))
        has_percentages = any(cell.endswith("%") for cell in cells)

        def convert(cell: str) -> float | None:
            if is_missing(cell):
                return None
            amount, unit = split_unit(cell)
            point, comma = read_number(amount, "."), read_number(amount, ",")
            if point is None and comma is None:
                raise NotANumber("is not a number")
            if unit and unit != usual_unit():
                raise ValueError(f"is in another unit than the column’s {usual_unit()}")
            if has_percentages and not unit and 0 < abs(point or comma or 0) < 1:
                raise ValueError("could be a fraction, or a percentage like the others. Add its %")
            if point is None or comma is None or point == comma:
                return comma if point is None else point
            mark = next(iter(marks)) if len(marks) == 1 else self._decimal_mark(amount, unit)
            return point if mark == "." else comma

        return convert

    def _decimal_mark(self, cell: str, unit: str) -> str:
        """Settle a cell such as "1,500", where its own column does not."""
        if "." in cell and self.delimiter in ("", ","):
            return "."
        if is_money(unit):  # which seldom has three decimals
            return "," if "." in cell else "."
        if len(self._proven_marks) == 1:
            return next(iter(self._proven_marks))
        usual = "," if self.delimiter == ";" else "."
        if usual in cell:
            return usual
        raise ValueError(
            "could be a decimal or have a thousands separator. Save the file without "
            "thousands separators, or with another number of decimals"
        )

    @cached_property
    def _proven_marks(self) -> set[str]:
        return proven_marks(set(chain.from_iterable(self.columns.values())))

    @cached_property
    def _folded(self) -> dict[str, str]:
        return {fold(name): name for name in reversed(self.columns)}


def check_id(cell: str) -> str:
    if not cell:
        raise ValueError("is empty, and needs an id")
    if _SCIENTIFIC.fullmatch(cell):
        raise ValueError(
            "is an id that a spreadsheet turned into a number, losing digits. Use the original "
            "file, or open it with this column as text"
        )
    if len(cell) > MAX_ID_LENGTH:
        raise ValueError(f"is too long for an id, which may have {MAX_ID_LENGTH} characters")
    return cell
