"""Several statements on one scale, whose mean is a score."""

import hashlib
import re
from collections.abc import Callable, Mapping
from statistics import fmean
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field

from survey.rules.columns import as_text
from survey.rules.questions.choices import DECLINED, Points, Scale, without_number
from survey.rules.questions.numbers import Number
from survey.rules.questions.question import Question, Row, parts_of, register
from survey.rules.schema import Key, Name, Schema, require_distinct, suggest_key
from survey.rules.wording import Wording

if TYPE_CHECKING:
    from numpy.random import Generator

MAX_ROWS = 60
ROW_NOISE = 0.15  # of a simulated answer, as a share of the scale
_LINE = re.compile(
    r"(?:(?P<key>[a-z][a-z0-9_]*) = )?(?P<text>.*?)(?P<reversed>\s*\((?:R|r|[Rr]eversed)\))?"
)


class GridRow(Schema):
    key: Key
    text: Name
    reversed: bool = False


class Score(Number):
    """A grid's own column. It is worked out from the rows whenever they are read."""

    codebook_note: str = ""

    @property
    def codebook_text(self) -> str:
        return f"{self.text} {self.codebook_note}"

    def unmarked(self) -> Self:
        return self.model_copy(update={"codebook_note": ""})


@register
class Grid(Points):
    type_name, label = "grid", "Grid"
    template = "participant/questions/grid.html"
    has_score = True

    rows: tuple[GridRow, ...] = Field(
        min_length=1,
        max_length=MAX_ROWS,
        description="A statement on each line. End one with “(reversed)” if agreeing with it "
        "should lower the score. To name its column in exports, start with “name = ”.",
    )
    shuffle_rows: bool = Field(default=False, title="Shuffle the rows for each participant")

    def check(self) -> None:
        super().check()
        require_distinct("question key", (self.key, *(row.key for row in self.rows)))
        require_distinct("row", (row.text.casefold() for row in self.rows))

    @property
    def items(self) -> tuple[Scale, ...]:
        """A scale for each row."""
        scale = {name: getattr(self, name) for name in ("options", "first_point", "may_decline")}
        return tuple(
            self.part(Scale, row.key, f"{self.text} {row.text}", required=self.required, **scale)
            for row in self.rows
        )

    @property
    def parts(self) -> tuple[Question, ...]:
        turned = [row.key for row in self.rows if row.reversed]
        note = "The mean of the rows that were answered"
        note += f", with these turned round: {', '.join(turned)}." if turned else "."
        ends = {"minimum": self.ends[0], "maximum": self.ends[1]}
        score = self.part(Score, self.key, f"{self.text} (score)", codebook_note=note, **ends)
        return (*parts_of(self.items), score)

    def scores(self, answers: Mapping[str, str]) -> dict[str, str]:
        numbers, mirror = self.numbers, sum(self.ends)
        given = ((row, numbers.get(answers.get(row.key, ""))) for row in self.rows)
        points = [mirror - one if row.reversed else one for row, one in given if one is not None]
        return {self.key: as_text(round(fmean(points), 6))} if points else {}

    def row_order(self, seed: str) -> list[GridRow]:
        """By hash, so that a seed gives one order whatever Python's version."""
        if not (self.shuffle_rows and seed):
            return list(self.rows)
        return sorted(
            self.rows, key=lambda row: hashlib.sha256(f"{seed}:{row.key}".encode()).digest()
        )

    def arranged(self, seed: str) -> Self:
        return self.model_copy(update={"rows": tuple(self.row_order(seed))})

    def reworded(self, reword: Callable[[str], str]) -> Self:
        rows = tuple(row.model_copy(update={"text": reword(row.text)}) for row in self.rows)
        return super().reworded(reword).model_copy(update={"rows": rows})

    def with_suffix(self, suffix: str) -> Self:
        rows = tuple(row.model_copy(update={"key": row.key + suffix}) for row in self.rows)
        return super().with_suffix(suffix).model_copy(update={"rows": rows})

    def context(self, wording: Wording, posted: Mapping[str, str]) -> dict[str, Any]:
        return {
            "rows": [(row, posted.get(row.key, "")) for row in self.rows],
            "points": [
                (number, option, without_number(option.label, number))
                for number, option in zip(self.numbers.values(), self.options, strict=True)
            ],
            "declined": DECLINED,
        }

    def read(self, posted: Mapping[str, str], language: str) -> dict[str, str] | None:
        answers = dict[str, str]()
        for item in self.items:
            if (own := item.read(posted, language)) is None:
                return None
            answers |= own
        return answers

    def prompt(self, wording: Wording, posted: Mapping[str, str]) -> str:
        return wording.answer_each_row

    def texts(self) -> list[str]:
        return [*super().texts(), *(row.text for row in self.rows)]

    def phrases(self) -> dict[str, bool]:
        return super().phrases() | {"answer_each_row": True}

    @property
    def marking(self) -> tuple[object, ...]:
        return (*super().marking, {row.key for row in self.rows if row.reversed})

    def unmarked(self) -> Self:
        rows = tuple(row.model_copy(update={"reversed": False}) for row in self.rows)
        return self.model_copy(update={"rows": rows})

    def for_builder(self) -> dict[str, Any]:
        rows = getattr(self, "rows", ())  # which a new one lacks
        lines = [f"{row.key} = {row.text}{' (reversed)' if row.reversed else ''}" for row in rows]
        return super().for_builder() | {"rows": lines}

    @classmethod
    def from_builder(cls, given: dict[str, Any], rows: list[Row], old: Self | None) -> Self:
        lines = [found for line in given["rows"] if (found := _LINE.fullmatch(line))]
        known = {row.text: row.key for row in old.rows} if old else {}
        taken = {*known.values(), *(line["key"] for line in lines)}
        statements = []
        for number, line in enumerate(lines, 1):
            new = suggest_key(
                f"{given['key'][:20]}{number}".replace("_", " "), taken=taken, otherwise=""
            )
            taken.add(key := line["key"] or known.get(line["text"]) or new)
            statements.append(
                {"key": key, "text": line["text"], "reversed": bool(line["reversed"])}
            )
        return super().from_builder(given | {"rows": statements}, rows, old)

    @property
    def columns(self) -> tuple[Question, ...]:
        return parts_of(self.items)

    @property
    def derived_columns(self) -> tuple[str, ...]:
        return *super().derived_columns, self.key, f"{self.key}_order"

    def headers(self) -> dict[str, str]:
        return super().headers() | {row.text: row.key for row in self.rows}

    def from_columns(self, given: Mapping[str, str | None]) -> dict[str, str]:
        answers = dict[str, str]()
        for item in self.items:
            answers |= item.from_columns({one.key: given.get(one.key) for one in item.parts})
        return answers

    @property
    def reply_fields(self) -> tuple[Question, ...]:
        return self.items

    def simulate(self, answer: Callable[[Question], str], random: "Generator") -> dict[str, str]:
        """Each row is the rater's view of the whole, with noise of its own."""
        items, answers = self.items, dict[str, str]()
        view = (list(self.numbers).index(answer(items[0])) + 0.5) / len(self.options)
        for row, item in zip(self.rows, items, strict=True):
            share = view + random.normal(0, ROW_NOISE)
            answers |= item.with_answer(item.answer_at(1 - share if row.reversed else share))
        return answers
