"""Means over answers to comparisons, in which each distinct question counts once."""

import numpy as np
import pandas as pd

from analysis.statistics.two_way import Mean


def mean_by_question(
    values: np.ndarray, question: np.ndarray, rater: np.ndarray, ends: np.ndarray | None = None
) -> Mean:
    """Each array has an entry for every answer, and values that are NaN are left out.

    Both the participants and the questions are treated as samples. Given each answer's two cases
    as `ends`, it is the cases that are, so that pairs which share one are not independent.
    """
    known = ~np.isnan(values)
    values, (question, asked), (rater, people) = (
        values[known],
        pd.factorize(question[known]),
        pd.factorize(rater[known]),
    )
    weights = 1 / np.bincount(question)[question] / len(asked)
    estimate = float(weights @ values) if len(values) else np.nan
    pulls = weights * (values - estimate)
    clusters = question[:, None] if ends is None else ends[known]
    by_cluster = pd.Series(pulls.repeat(clusters.shape[1])).groupby(clusters.ravel()).sum()
    # A participant's repeats of a question are counted by both clusterings.
    own = pd.Series(pulls).groupby(question * len(people) + rater).sum()
    return Mean(estimate, [np.bincount(rater, pulls)], by_cluster, clusters.shape[1] * (own @ own))
