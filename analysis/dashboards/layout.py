"""A dashboard as data, which the admin, the report and the downloads each render."""

import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.jobs.results import Result


@dataclass(frozen=True)
class Chart:
    name: str  # in its address and file name
    description: str  # for those who cannot see it
    draw: Callable[["Figure"], object]
    size: tuple[float, float] = (7.5, 3.6)  # inches
    has_links: bool = False  # as from `marks.link_cases`


@dataclass(frozen=True)
class Heading:
    """How one column of a result table is shown: by a format spec, or by a function."""

    key: str
    label: str
    format: str | Callable[[Any], str] = ""

    def with_interval(self, low: str = "", high: str = "") -> list["Heading"]:
        """This column, and then the two that hold its 95% interval."""
        return [
            self,
            Heading(low or f"{self.key}_low", "95% from", self.format),
            Heading(high or f"{self.key}_high", "to", self.format),
        ]

    def show(self, value: Any) -> str:
        if value is None:
            return "–"
        if callable(self.format):
            return self.format(value)
        if isinstance(value, bool):
            return "Yes" if value else "No"
        if isinstance(value, str):
            return value
        return format(value, self.format).replace("-", "−")


# Wherever a participant is listed, so is whether they are simulated.
PARTICIPANT = (Heading("participant", "Participant"), Heading("origin", "Origin", str.capitalize))


class Cell(NamedTuple):
    text: str
    is_number: bool
    heading: str = ""  # of its column


class ShownTable(NamedTuple):
    header: list[Cell]
    rows: list[list[Cell]]


@dataclass(frozen=True)
class Table:
    name: str  # in the result's tables
    headings: Sequence[Heading]
    # From the stored rows to those that people read. The CSV file has the stored ones.
    arrange: Callable[[list[dict[str, Any]]], list[dict[str, Any]]] = list

    def rows_of(self, result: "Result") -> list[dict[str, Any]]:
        return self.arrange(result.tables[self.name])

    def show(self, rows: Sequence[Mapping[str, Any]]) -> ShownTable:
        """These rows as people read them."""
        columns = [
            (heading, any(type(row.get(heading.key)) in (int, float) for row in rows))
            for heading in self.headings
        ]
        return ShownTable(
            header=[Cell(heading.label, is_number) for heading, is_number in columns],
            rows=[
                [Cell(one.show(row.get(one.key)), number, one.label) for one, number in columns]
                for row in rows
            ],
        )


@dataclass(frozen=True)
class Link:
    """To one of the kind's own pages, or one of the result's files."""

    label: str
    page: str = ""
    file: str = ""
    posts: bool = False  # for a page that changes something, which only owners may do
    leads: bool = False  # for a page so useful that it is offered under the finding too


@dataclass(frozen=True)
class Section:
    """Shown in this order: text, chart, template, table, links. All text is plain text.

    A detail starts folded on the page, after the sections that give the answer.
    """

    title: str
    text: str = ""
    chart: Chart | None = None
    table: Table | None = None
    links: Sequence[Link] = ()
    template: str = ""
    context: Mapping[str, Any] = field(default_factory=dict)
    is_detail: bool = False
    most_rows: int = 14  # that start open, where a table alone gives the answer

    @property
    def rows_unfolded(self) -> int:
        """The longest that its table can be and still start open."""
        if self.chart:  # which shows the same at a glance
            return 5
        return sys.maxsize if self.is_detail else self.most_rows  # nobody wants to unfold it twice


def details(sections: Iterable[Section | None]) -> list[Section]:
    """These sections as details, less any that the result lacks."""
    return [replace(section, is_detail=True) for section in sections if section]


def sections_of(
    result: "Result", parts: Mapping[str, Callable[["Result"], Section]], answers: Collection[str]
) -> list[Section]:
    """The section of each table that has rows. All but those of `answers` are details."""
    return [
        replace(section(result), is_detail=table not in answers)
        for table, section in parts.items()
        if result.tables.get(table)
    ]


@dataclass(frozen=True)
class Dashboard:
    finding: str
    sections: Sequence[Section]
    method: Sequence[str]  # paragraphs
    cautions: Sequence[str] = ()

    @property
    def answer_first(self) -> list[Section]:
        """The sections in reading order. Where all are details, the first stands as the answer."""
        ordered = sorted(self.sections, key=lambda section: section.is_detail)
        return [replace(first, is_detail=False) for first in ordered[:1]] + ordered[1:]

    @property
    def main_chart(self) -> Chart | None:
        """The first, unless there is a map of the cases, which says more at a glance."""
        charts = (section.chart for section in self.answer_first if section.chart)
        return max(charts, key=lambda chart: chart.has_links, default=None)

    @property
    def leading_links(self) -> list[Link]:
        return [link for section in self.sections for link in section.links if link.leads]

    @property
    def charts(self) -> dict[str, Chart]:
        return {section.chart.name: section.chart for section in self.sections if section.chart}

    @property
    def tables(self) -> dict[str, Table]:
        return {section.table.name: section.table for section in self.sections if section.table}
