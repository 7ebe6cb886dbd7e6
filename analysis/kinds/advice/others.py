"""What other people first said of each judgment's case, which has none of its own noise."""

import numpy as np
import pandas as pd

from analysis.jobs.work import Work
from analysis.kinds.shared.groups import groups_of
from analysis.kinds.shared.seen import cases_seen, columns_seen_in
from analysis.statistics.linearised import slope

FOLDS = 10  # of people
PENALTY = 5
LEAST_TRUST = 0.05


def features_of(work: Work, judgments: pd.DataFrame) -> pd.DataFrame:
    """Each judgment's case as it was shown, in numbers. Ranks tame skewed columns."""
    cases, rows = cases_seen(work, judgments)
    parts = [
        cases[name].rank() if column.type == "number" else pd.get_dummies(groups_of(cases, column))
        for name, column in columns_seen_in(work).items()
        if column.role == "feature" and column.type in ("number", "category")
    ]
    numbers = np.column_stack([np.empty((len(cases), 0)), *parts]).astype(float)
    return pd.DataFrame(numbers[rows], judgments.index)


def others_first(judgments: pd.DataFrame, features: pd.DataFrame) -> pd.Series:
    """It is NaN where nobody else judged the case, and its level is arbitrary.

    A few answers on a case are noisy, so their mean is pulled toward what other people said of
    cases with such features. Each person's own level is taken out first, since it says nothing of
    a case, and in a small panel makes the others seem to lean against whoever is left out.
    """
    first, case = judgments["first"] - judgments["first"].mean(), judgments["case"]
    by_person = first.groupby(judgments["participant"])
    first -= by_person.transform("sum") / (by_person.transform("count") + 1)
    advice = judgments["advice"].groupby(case).transform("mean")
    usual = _predicted(first, features.assign(advice=advice), judgments["participant"])

    count = first.groupby(case).transform("count") - first.notna()
    total = first.groupby(case).transform("sum") - first.fillna(0)
    peculiar = total / count.where(count > 0) - usual
    trust = np.nan_to_num(slope(first - usual, peculiar).value)
    return usual + np.clip(trust, LEAST_TRUST, 1) * peculiar


def _predicted(answers: pd.Series, features: pd.DataFrame, people: pd.Series) -> pd.Series:
    """By ridge regression on the answers of people in the other folds."""
    X = ((features - features.mean()) / features.std().replace(0, 1)).fillna(0).to_numpy()
    fold, y = pd.factorize(people)[0] % FOLDS, answers.to_numpy()
    predicted = np.zeros(len(y))
    for held_out in np.unique(fold):
        rows = (fold != held_out) & ~np.isnan(y)
        products = X[rows].T @ X[rows] + PENALTY * np.eye(X.shape[1])
        slopes = np.linalg.solve(products, X[rows].T @ y[rows])
        predicted[fold == held_out] = X[fold == held_out] @ slopes
    return pd.Series(predicted, answers.index)
