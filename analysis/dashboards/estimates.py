"""A table of estimates: its headings, its forest plot, and what a finding may say of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import erfc, inf, nan, sqrt
from textwrap import fill
from typing import TYPE_CHECKING, Any

from analysis.dashboards import palette
from analysis.dashboards.layout import Chart, Heading
from analysis.dashboards.marks import name_rows
from analysis.jobs.results import Row
from analysis.statistics.multiplicity import FALSE_ALARMS, holm
from survey.rules.prose import listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_DRAWN = 60
P = Heading("p", "p", lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}")
CLEAR = Heading("clear", "Clear")


@dataclass(frozen=True)
class Estimates:
    """Rows that each estimate something for which zero means nothing: an effect, or a gap.

    They are one family of tests. A row is clear if its p value survives Holm's correction, unless
    it has its own `clear`. Without a p value, one is read off its interval.

    Attributes
    ----------
    key
        The estimate's column. Its interval is in `KEY_low` and `KEY_high`, or else `low` and
        `high`, and its p value likewise. Any of them may be None or NaN.
    name
        What a row is called, in a sentence and beside its dot.
    format
        As a `Heading` takes it.
    """

    rows: Sequence[Row]
    key: str
    name: Callable[[Row], str] = lambda row: ""
    format: str | Callable[[Any], str] = "+z.2f"

    @cached_property
    def verdicts(self) -> list[bool]:
        """Whether each row is clear."""
        adjusted = holm([self._p(row) for row in self.rows])
        return [
            bool(row.get("clear", p < FALSE_ALARMS))
            for row, p in zip(self.rows, adjusted, strict=True)
        ]

    @property
    def clear(self) -> list[Row]:
        """The rows that a finding may name, the largest first."""
        rows = (row for row, is_clear in zip(self.rows, self.verdicts, strict=True) if is_clear)
        return sorted(rows, key=lambda row: -abs(row[self.key]))

    def marked(self) -> list[Row]:
        """The rows with their `clear`, for a runner to store."""
        return [row | {"clear": one} for row, one in zip(self.rows, self.verdicts, strict=True)]

    def direction(self, row: Row) -> int:
        """The sign of a clear row's estimate, and otherwise 0."""
        if not self.verdicts[self.rows.index(row)]:
            return 0
        return 1 if row[self.key] > 0 else -1

    def ends(self, row: Row) -> tuple[float, float]:
        return self._part(row, "low"), self._part(row, "high")

    def show(self, value: float | None) -> str:
        return Heading(self.key, "", self.format).show(value)

    def phrase(self, row: Row) -> str:
        """The estimate with its interval, for a section's text. A finding has no room for it."""
        low, high = self.ends(row)
        if not low <= high:
            return self.show(row[self.key])
        return f"{self.show(row[self.key])} (95% interval {self.show(low)} to {self.show(high)})"

    def named(self, most: int = 2) -> str:
        """The largest clear rows, each with its estimate. It is empty if none is clear."""
        names = [f"{self.name(row)} ({self.show(row[self.key])})" for row in self.clear[:most]]
        return listed(names) if names else ""

    def headings(self, label: str) -> list[Heading]:
        first = self.rows[0] if self.rows else {}
        low, high = (self._column(first, end) for end in ("low", "high"))
        return Heading(self.key, label, self.format).with_interval(low, high)

    def chart(self, name: str, description: str, axis: str) -> Chart:
        """A forest plot. `axis` says in words what is estimated."""

        def draw(figure: "Figure") -> None:
            self.forest(figure.subplots(), axis)
            figure.legend(loc="outside upper right", ncols=2)

        return Chart(name, description, draw, (7.5, 1.4 + 0.42 * min(len(self.rows), MOST_DRAWN)))

    def forest(self, axes: "Axes", axis: str) -> None:
        """A dot and an interval for each row, from the top down. Clear dots are filled."""
        rows = self.rows[:MOST_DRAWN]
        axes.axvline(0, color=palette.INK, linewidth=1)
        for place, row in enumerate(rows):
            axes.hlines(place, *self.ends(row), color=palette.BLUE)
        for is_clear, label, face in [(True, "Clear", palette.BLUE), (False, "Not clear", "white")]:
            if places := [place for place in range(len(rows)) if self.verdicts[place] == is_clear]:
                values = [_number(rows[place][self.key]) for place in places]
                axes.plot(values, places, "o", color=palette.BLUE, mfc=face, label=label)
        names = [fill(self.name(row), 34, max_lines=2, placeholder="…") for row in rows]
        name_rows(axes, names, fontsize=9)
        axes.set_xlabel(fill(f"{axis}, with 95% interval", 60))

    def _column(self, row: Row, part: str) -> str:
        return f"{self.key}_{part}" if f"{self.key}_{part}" in row else part

    def _part(self, row: Row, part: str) -> float:
        return _number(row.get(self._column(row, part)))

    def _p(self, row: Row) -> float:
        estimate, (low, high) = _number(row[self.key]), self.ends(row)
        if not low <= high:
            return nan
        if self._column(row, "p") in row:
            return self._part(row, "p")
        # The interval's arm toward zero is taken for 1.96 standard errors.
        arm = estimate - low if estimate > 0 else high - estimate
        if not estimate:
            return 1.0
        return erfc(1.959964 * (abs(estimate) / arm if arm > 0 else inf) / sqrt(2))


def _number(value: float | None) -> float:
    return nan if value is None else value
