"""A tool's export, and what is known of its columns."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from survey.importers.doubts import Doubt
from survey.importers.reader import InputTable, fold, is_missing, quoted, unpacked
from survey.importers.reader.limits import check_shape
from survey.rules.refusal import Refusal

NOT_DATA = "that are previews, tests or spam"
NO_ANSWER = "without any answer"
ROUND = "round"
MOST_PARTS = 200


@dataclass(frozen=True)
class ToolExport:
    table: InputTable
    tool: str = ""
    # A column's other names. The first that is a field or a question says what it holds.
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    answers: Collection[str] = ()  # the columns that are known to hold answers
    paperwork: Collection[str] = ()  # those that describe neither a case nor a judgment
    is_log: bool = False  # some rows are other screens than cases
    # For each round of a wide file, its columns by the name that they share with other rounds.
    rounds: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    time_zone: str = ""
    loop_rows: Mapping[str, str] = field(default_factory=dict)  # of a Qualtrics loop, by column
    may_loop: bool = False  # the header row that would say so is gone
    # A column of the file, to the columns that now hold its answers.
    parts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    attributes: Sequence[str] = ()  # of a conjoint export's profiles
    of_respondents: Collection[str] = ()  # its columns that are about no task
    doubts: Sequence[Doubt] = ()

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
        return replace(self, table=self.table.keeping(keep, otherwise))

    def without(self, column: str) -> Self:
        columns = {name: cells for name, cells in self.table.columns.items() if name != column}
        return replace(self, table=replace(self.table, columns=columns))

    def splitting(self, column: str, labels: Sequence[str]) -> Self:
        """With a column for each question that `column` answers. `labels` gives each row's."""
        rows = list(zip(labels, self.table.column(column), strict=True))
        asked = dict.fromkeys(label for label, cell in rows if not is_missing(cell))
        if len(asked) > MOST_PARTS:
            why = (
                f"{quoted(column)} would be split into {len(asked):,} questions, which is too many."
            )
            raise Refusal(why, code="too_many_questions", field="split")
        check_shape(cells=len(rows) * (len(self.table.columns) + len(asked)))
        export, aliases = self, {f"{column}: {label}".strip(): (label,) for label in asked}
        for name, (label,) in aliases.items():
            export = export.adding(name, (cell if own == label else "" for own, cell in rows))
        return replace(
            export,
            aliases={**self.aliases, **aliases},
            answers=[*(name for name in self.answers if name != column), *aliases],
            parts={**self.parts, column: list(aliases)},
        )

    def unpacking(self) -> Self:
        """With the fields of JSON cells as columns. Those of an answer's cell are answers."""
        table, aliases = unpacked(self.table, mixed=self.answers if self.is_log else ())
        held = [name for name in self.answers if any(n.startswith(f"{name}.") for n in aliases)]
        fields = [name for name in aliases if any(name.startswith(f"{own}.") for own in held)]
        wrappers = [] if self.is_log else held
        return replace(
            self,
            table=table,
            aliases={
                **self.aliases,
                **{n: (*self.aliases.get(n, ()), *a) for n, a in aliases.items()},
            },
            answers=[*(name for name in self.answers if name not in wrappers), *fields],
        )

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
