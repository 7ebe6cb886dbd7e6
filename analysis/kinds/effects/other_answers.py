"""Someone's other answers about a case, as columns that explain one of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.snapshots.answers import values_of
from survey.rules.columns import Column
from survey.rules.questions import Question
from survey.rules.stages import ANSWER

MOST_BENDS = 2


def column_of(question: Question) -> Column:
    """Its name has a prefix, since a question may share its key with a column of the cases."""
    named = {"name": ANSWER + question.key, "label": question.title}
    if question.is_quantity:
        return Column.parse(named | {"type": "number"})
    options = list(question.options)
    if len(options) == 2:
        options.sort(key=lambda option: option == question.affirmative)
    return Column.parse(named | {"type": "category", "levels": [one.label for one in options]})


def values(judgments: pd.DataFrame, questions: Sequence[Question]) -> pd.DataFrame:
    """With a row for each judgment, numbered from 0."""
    columns = {
        ANSWER + one.key: values_of(judgments, one)
        if one.is_quantity
        else judgments[one.key].map(one.label_of)
        for one in questions
    }
    return pd.DataFrame(columns).reset_index(drop=True)


def spec_of(column: Column) -> dict[str, Any]:
    """For `FeatureEncoder`."""
    if column.type == "number":
        return {"column": column.name, "kind": "numeric", "bends": MOST_BENDS}
    return {"column": column.name, "kind": "categorical", "levels": column.levels}


def within_people(numbers: np.ndarray, people: pd.Series) -> np.ndarray:
    """Each judgment's numbers, measured from that person's own means.

    Otherwise people who give high answers to everything would make any two questions go together.
    A random level for each person does not prevent that, since it assumes that they do not.
    """
    means = pd.DataFrame(numbers).groupby(people.to_numpy()).transform("mean")
    return (numbers - means.to_numpy().reshape(numbers.shape)).round(12)
