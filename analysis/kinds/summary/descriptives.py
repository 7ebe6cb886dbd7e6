"""Tables that need no outcome: agreement, time, and the sample."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.shared.groups import groups_of
from analysis.snapshots.answers import Answers
from analysis.statistics.agreement import krippendorff_alpha
from survey.rules.columns import Column

TIMING_BINS = 10


def agreement(answers: Answers) -> list[Row]:
    rows, judgments = [], answers.judgments
    for question in answers.instrument.questions:
        counts = judgments.groupby(["case", question.key]).size()
        if counts.empty:
            continue
        by_option = counts.unstack(fill_value=0).reindex(columns=question.numbers, fill_value=0)
        ordinal = question.type == "scale"
        rows.append(
            {
                "question": question.key,
                "text": question.text,
                "level": "ordinal" if ordinal else "nominal",
                "alpha": krippendorff_alpha(by_option.to_numpy(), ordinal=ordinal),
            }
        )
    return rows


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
