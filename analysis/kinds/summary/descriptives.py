"""Tables that need no outcome: the answers, agreement, time, and the sample."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.shared.groups import groups_of
from analysis.snapshots.answers import Answers, values_of
from analysis.statistics.agreement import interval_alpha, krippendorff_alpha
from analysis.statistics.intervals import UNKNOWN
from analysis.statistics.two_way import Mean
from survey.rules.choice import asked_once
from survey.rules.columns import Column, as_text
from survey.rules.questions import Question, parts_of

TIMING_BINS = 10
BANDS = 5


def agreement(answers: Answers, seen: np.ndarray) -> list[Row]:
    """`seen` is the same for judgments of one case that was shown in one way."""
    rows, judgments = [], answers.judgments.assign(case=seen)
    for question in answers.instrument.case_parts:
        given = judgments.dropna(subset=question.key)
        # A choice within a task depends on the other profiles, so cases cannot be compared.
        is_relative = answers.has_tasks and not question.is_quantity
        if given.empty or question.is_free_text or is_relative:
            continue
        if question.is_typed_number:
            level, values = "interval", values_of(given, question).to_numpy()
            alpha = interval_alpha(pd.factorize(given["case"])[0], values)
        else:
            level = "ordinal" if question.is_quantity else "nominal"
            counts = given.groupby(["case", question.key]).size().unstack(fill_value=0)
            by_option = counts.reindex(columns=question.numbers, fill_value=0).to_numpy()
            alpha = krippendorff_alpha(by_option, ordinal=level == "ordinal")
        rows.append(
            {"question": question.key, "text": question.text, "level": level, "alpha": alpha}
        )
    return rows


def questions(answers: Answers) -> Iterator[Row]:
    """How often each question was answered and, for a quantity, how highly."""
    for question, judgments in _answered(answers):
        if count := judgments[question.key].count():
            row = {"question": question.key, "text": question.text, "type": question.type}
            values, mean = pd.Series([np.nan]), UNKNOWN
            if question.is_quantity:
                values = values_of(judgments, question)
                mean = Mean.of(judgments, values).interval().within(*question.ends)
            spread = {"sd": values.std(), "min": values.min(), "max": values.max()}
            yield {**row, "answers": count, **mean.columns("mean"), **spread}


def distribution(answers: Answers) -> Iterator[Row]:
    """The share of answers at each option, or in each band of a number."""
    for question, judgments in _answered(answers):
        if not question.is_free_text and judgments[question.key].count():
            counts = banded(judgments, question).value_counts(sort=False)
            for label, count in counts.items():
                share = count / counts.sum()
                yield {"question": question.key, "answer": label, "count": count, "share": share}


def _answered(answers: Answers) -> Iterator[tuple[Question, pd.DataFrame]]:
    """An answer about a whole page of several cases is stored with each, and counts once."""
    instrument, judgments = answers.instrument, answers.judgments
    once = set[str]()
    if instrument.has_tasks:
        keys = asked_once(instrument.questions)
        asked = (one for one in instrument.questions if one.key in keys and one.role != "decision")
        once = {part.key for part in (*parts_of(asked), *filter(None, [instrument.neither]))}
    pages = judgments[["participant"]].assign(task=answers.tasks)
    is_first = pages["task"].isna() | ~pages.duplicated()
    for part in instrument.case_parts:
        yield part, judgments[is_first] if part.key in once else judgments


def banded(judgments: pd.DataFrame, question: Question) -> pd.Series:
    """Each answer's label, as an ordered category. Numbers are cut in fifths of their range."""
    if question.options:
        labels = {option.key: option.label for option in question.options}
        return judgments[question.key].map(labels).astype(pd.CategoricalDtype([*labels.values()]))
    values = values_of(judgments, question)
    low, high = question.ends if question.type == "probability" else (values.min(), values.max())
    edges = np.unique(np.linspace(low, high, BANDS + 1))
    if len(edges) < 2:
        return values.map(as_text, na_action="ignore").astype("category")
    names = [f"Over {start:,.10g}, to {end:,.10g}" for start, end in pairwise(edges)]
    names[0] = f"{low:,.10g} to {edges[1]:,.10g}"
    return pd.cut(
        values, edges, labels=names, include_lowest=True, ordered=False
    ).cat.set_categories(dict.fromkeys(names))


def timing(showings: pd.DataFrame) -> list[Row]:
    """Quartiles of seconds a case, through the study; in one row where the order is unknown."""
    timed = showings.dropna(subset="seconds")
    width = np.ceil(timed["position"].max() / TIMING_BINS)
    stretches = ((timed["position"] - 1) // width).fillna(-1)
    return [
        {
            "first_page": None if stretch < 0 else int(own["position"].min()),
            "last_page": None if stretch < 0 else int(own["position"].max()),
            "lower_quartile": own["seconds"].quantile(0.25),
            "median": own["seconds"].median(),
            "upper_quartile": own["seconds"].quantile(0.75),
            "judgments": len(own),
        }
        for stretch, own in timed.groupby(stretches)
    ]


def sample(cases: pd.DataFrame, judged: Sequence[str], columns: Iterable[Column]) -> list[Row]:
    """The judged cases beside the whole case set: means of numbers, and shares of categories."""
    measures = {}
    for column in columns:
        if column.type == "number":
            measures[column.title, "mean"] = cases[column.name]
        elif column.type == "category":
            grouped = groups_of(cases, column)
            for level in grouped.cat.categories:
                measures[f"{column.title}: {level}", "share"] = grouped == level
    return [
        {
            "measure": name,
            "statistic": statistic,
            "judged": values[judged].mean(),
            "all": values.mean(),
        }
        for (name, statistic), values in measures.items()
    ]
