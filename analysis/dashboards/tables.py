"""A result table as people read it."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.dashboards.layout import Table
from analysis.jobs.results import Row


@dataclass(frozen=True)
class Cell:
    text: str
    is_number: bool


@dataclass(frozen=True)
class ShownTable:
    header: list[Cell]
    rows: list[list[Cell]]


def show_table(table: Table, rows: Sequence[Row]) -> ShownTable:
    columns = [
        (heading, any(type(row.get(heading.key)) in (int, float) for row in rows))
        for heading in table.headings
    ]
    return ShownTable(
        header=[Cell(heading.label, is_number) for heading, is_number in columns],
        rows=[
            [Cell(heading.show(row.get(heading.key)), is_number) for heading, is_number in columns]
            for row in rows
        ],
    )
