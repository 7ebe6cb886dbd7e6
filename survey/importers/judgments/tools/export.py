"""A tool's export, and what is known of its columns."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from survey.importers.reader import InputTable, fold
from survey.importers.reader.limits import check_shape

NOT_DATA = "that are previews, tests or spam"
NO_ANSWER = "without any answer"
ROUND = "round"


@dataclass(frozen=True)
class Export:
    table: InputTable
    tool: str = ""
    # A column's other names. The first that is a field or a question says what it holds.
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    answers: Collection[str] = ()  # the columns that are known to hold answers
    paperwork: Collection[str] = ()  # those that describe neither a case nor a judgment
    skipped: Mapping[str, int] = field(default_factory=dict)  # rows, by what they are
    is_log: bool = False  # some rows are other screens than cases
    # For each round of a wide file, its columns by the name that they share with other rounds.
    rounds: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    time_zone: str = ""
    loop_columns: frozenset[str] = frozenset()
    may_loop: bool = False  # the header row that would say so is gone

    def find(self, name: str) -> str | None:
        """A column, by its own name or another."""
        known = (column for column, names in self.aliases.items() if fold(name) in map(fold, names))
        return self.table.find(name) or next((c for c in known if c in self.table.columns), None)

    def adding(self, name: str, cells: Iterable[str]) -> Self:
        """With a column that is worked out from others, unless the file has its own."""
        if self.table.find(name):
            return self
        columns = {**self.table.columns, name: list(cells)}
        return replace(self, table=replace(self.table, columns=columns))

    def keeping(self, keep: Iterable[bool], otherwise: str) -> Self:
        table = self.table.where(keep)
        gone = self.skipped.get(otherwise, 0) + len(self.table) - len(table)
        return replace(self, table=table, skipped={**self.skipped, otherwise: gone})

    def by_round(self) -> Self:
        """With a row for each round of each row."""
        if not self.rounds:
            return self
        table, rounds = self.table, list(self.rounds.values())
        within = {column for own in rounds for column in own.values()}
        names = dict.fromkeys(name for own in rounds for name in own)
        width = len(table.columns) - len(within) + len(names)
        check_shape(rows=len(table) * len(rounds), cells=len(table) * len(rounds) * width)
        columns = {n: cells * len(rounds) for n, cells in table.columns.items() if n not in within}
        blank = [""] * len(table)
        for name in names:
            parts = (table.columns[own[name]] if name in own else blank for own in rounds)
            columns[name] = [cell for part in parts for cell in part]
        table = replace(table, columns=columns, rows=table.rows * len(rounds))
        aliases = {**self.aliases, ROUND: ("position",)}
        long = replace(self, table=table, aliases=aliases, rounds={}, is_log=True)
        return long.adding(ROUND, (number for number in self.rounds for _ in blank))
