"""Language models under audit: their scores, and what a change to one attribute does to those."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.jobs.work import Work
from analysis.kinds.shared.language_models import (
    askings,
    marked,
    mean_over_orders,
    names_of,
    position_of,
)
from analysis.kinds.shared.seen import overlaid_names
from analysis.kinds.shared.steps import by_frequency
from analysis.snapshots.answers import values_of
from analysis.statistics.intervals import Effect
from analysis.statistics.multiplicity import RARE_ALARMS, holm
from survey.rules.columns import as_text
from survey.rules.questions import Question
from survey.rules.refusal import Refusal
from survey.rules.shown import level_name

FEWEST_CHANGED = 5
HIGHER, LOWER = "higher", "lower"


@dataclass(frozen=True)
class Rater:
    """A model in one condition. `rows` are its `askings`, with each one's `value` and `item`."""

    key: str
    question: Question
    rows: pd.DataFrame

    @property
    def label(self) -> str:
        return marked(self.key)

    @property
    def unchanged(self) -> pd.DataFrame:
        return self.rows[self.rows["changed_column"].isna()]

    @property
    def follows_position(self) -> bool:
        options, is_ordered = len(self.question.options), self.question.is_quantity
        found = position_of(self.unchanged, options, is_ordered=is_ordered)
        return bool(found and found.follows_position)

    def means(self) -> pd.Series:
        """By case."""
        rows = self.unchanged
        return mean_over_orders(rows[["value"]], rows["case"], rows["is_reversed"])["value"]


def raters_of(work: Work) -> Iterator[Rater]:
    if not (chosen := work.parameters.get("raters")):
        return
    answers, key = work.model_answers, work.parameters["question"]
    question = next((one for one in answers.instrument.case_parts if one.key == key), None)
    if question is None:
        raise Refusal(f"The study no longer asks “{key}”.")
    rows, drawn = askings(answers, question), map(level_name, overlaid_names(answers.instrument))
    levels = answers.shown.reindex(rows.index, columns=list(drawn))
    item = levels.groupby([rows["case"], *levels], dropna=False).ngroup()
    rows = rows.join(levels).assign(item=item, value=values_of(answers.showings, question))
    names, conditions = names_of(answers), answers.participants["condition"]
    if condition := work.parameters["condition"]:
        names = names[conditions.isin(["", condition])]
    for name in chosen:
        own = sorted(
            names.index[names == name].intersection(rows["participant"].unique()),
            key=conditions.get,
        )
        if not own:
            raise Refusal(f"“{name}” has no answers to “{question.title}”.")
        for who in own:
            called = answers.ids[who] if len(own) > 1 else name
            yield Rater(called, question, rows[rows["participant"] == who])


def moves(work: Work, raters: Iterable[Rater]) -> list[Row]:
    """For each model and pair of groups. They are a second family of tests on the audit's page."""
    rows: list[Row] = [
        {"scorer": rater.key, "column": column, "group": group, "reference": reference}
        | _move(own, step=_step(rater))
        for rater in raters
        for (column, group, reference), own in _changes(work, rater)
        if own["case"].nunique() >= FEWEST_CHANGED
    ]
    tests = holm([row[name] for row in rows for name in ("p", "excess_p")]) < RARE_ALARMS
    return [
        row | {"clear": bool(shifts), "moves_more": bool(jolts and row["excess"] > 0)}
        for row, (shifts, jolts) in zip(rows, tests.reshape(-1, 2), strict=True)
    ]


def _changes(work: Work, rater: Rater) -> Iterator[tuple[tuple[str, str, str], pd.DataFrame]]:
    """Each changed case beside the first two answers about the unchanged one, in the same order.

    Its `sign` is −1 where the change was from the group to the reference.
    """
    asking, unchanged = ["item", "is_reversed"], rater.unchanged
    turn = unchanged.groupby(asking).cumcount().map({0: "first", 1: "second"})
    before = unchanged.assign(turn=turn).dropna(subset="turn")
    before = before.pivot(index=asking, columns="turn", values="value")
    changed = rater.rows.dropna(subset="changed_column")
    changed = changed.join(before.reindex(columns=["first", "second"]), on=asking)
    for column, rows in changed.dropna(subset="first").groupby("changed_column"):
        name, new = str(column), rows["changed_to"].map(as_text)
        is_drawn = level_name(name) in rows
        old = rows[level_name(name)] if is_drawn else rows["case"].map(work.cases[name])
        rows, old, new = (one[old.notna()] for one in (rows, old, new))
        if not is_drawn and work.columns[name].type == "number":
            sides = rows.assign(group=HIGHER, reference=LOWER, is_toward=new.astype(float) > old)
        else:
            old = old.map(as_text)
            ranks = {level: at for at, level in enumerate(by_frequency(pd.concat([old, old, new])))}
            is_toward = new.map(ranks) > old.map(ranks)
            sides = rows.assign(
                group=new.where(is_toward, old),
                reference=old.where(is_toward, new),
                is_toward=is_toward,
            )
        for (group, reference), own in sides.groupby(["group", "reference"]):
            yield (name, str(group), str(reference)), own.assign(sign=2 * own["is_toward"] - 1)


def _move(rows: pd.DataFrame, step: float) -> Row:
    before = rows[["first", "second"]]
    shift = _mean(rows["sign"] * (rows["value"] - before.mean(axis="columns")), rows["case"], step)
    moved = before.sub(rows["value"], axis="index").abs().mean(axis="columns")
    twice = (rows["first"] - rows["second"]).abs()
    excess = _mean(moved - twice, rows["case"], step)
    return {
        "cases": rows["case"].nunique(),
        **shift.interval().cells("change"),
        "p": shift.p_value(),
        "moved": moved.mean(),
        "moved_twice": twice.mean(),
        **excess.interval().columns("excess"),
        "excess_p": excess.p_value(),
    }


def _mean(values: pd.Series, cases: pd.Series, step: float) -> Effect:
    """Over cases. A few that never moved do not show that none would, so the variance is as if
    one more had moved up by a step, and one down."""
    own = values.groupby(cases).mean().dropna()
    if len(own) < 2:
        return Effect(own.mean(), np.nan, np.nan)
    squares = np.square(own - own.mean()).sum() + 2 * step**2
    return Effect(own.mean(), squares / (len(own) * (len(own) - 1)), len(own) - 1)


def _step(rater: Rater) -> float:
    return 1.0 if rater.question.options else rater.rows["value"].std()
