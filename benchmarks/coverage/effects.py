"""Signed effects and marginal means, for 20 raters of 200 cases.

Ratings are rounded to a scale of five, and decisions cut from them, so the linear model is wrong
as it is for real answers. The truth is therefore least squares on a very large population.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

from analysis.kinds.effects.model import Judged
from analysis.statistics.intervals import ConfidenceInterval
from analysis.statistics.two_way import Mean
from tests.support.simulated_ratings import SLOPES, Ratings, simulate_ratings

CHANGES = np.eye(len(SLOPES))
TWO_VALUED = 2  # a feature that is -1 or 1


def trial(random: np.random.Generator) -> Iterator[tuple[str, ConfidenceInterval, float]]:
    study = simulate_ratings(random)
    for question, y in _answers(study).items():
        judgments = pd.DataFrame({"participant": study.rater, "case": study.case, "value": y})
        judged = Judged(judgments, pd.DataFrame(), study.cases, ends=(1, 5), least_squares=False)
        truth = _truth(question)
        model = judged.fit(study.X)
        for change, slope in zip(CHANGES, truth["slopes"], strict=True):
            yield f"effect on a {question}", model.effect(change), slope
        own = judgments[study.X[:, TWO_VALUED] > 0]
        mean = Mean.of(own, own["value"], by_person=False)
        found = mean.interval() if question == "rating" else mean.share_interval()
        yield f"marginal mean of a {question}", found, truth["mean"]


def _answers(study: Ratings) -> dict[str, np.ndarray]:
    return {"rating": np.clip(np.round(study.y), 1, 5), "decision": (study.y > 3.5).astype(float)}


@cache
def _truth(question: str) -> dict:
    world = simulate_ratings(np.random.default_rng(0), people=400_000, each=5, pool=400_000)
    y, X = _answers(world)[question], np.column_stack([world.X, np.ones(len(world.y))])
    return {"slopes": np.linalg.lstsq(X, y)[0][:-1], "mean": y[world.X[:, TWO_VALUED] > 0].mean()}
