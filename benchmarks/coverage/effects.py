"""Signed effects, interactions and marginal means, for 20 raters of 200 cases.

Ratings are rounded to a scale of five, and decisions cut from them, so the linear model is wrong
as it is for real answers. The truth is therefore least squares on a very large population.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

from analysis.kinds.effects.contrasts import Contrast
from analysis.kinds.effects.model import Judged, compare_groups
from analysis.statistics.intervals import Interval
from analysis.statistics.two_way import Mean
from tests.support.simulated_ratings import SLOPES, Ratings, simulate_ratings

CHANGES = np.eye(len(SLOPES))
CONTRASTS = [Contrast("", None, None, "", change) for change in CHANGES]
TWO_VALUED = 2  # a feature that is -1 or 1
SHIFT = 0.2  # in the second feature's slope, for every other rater


def trial(random: np.random.Generator) -> Iterator[tuple[str, Interval, float]]:
    study = simulate_ratings(random)
    for question, y in _answers(study).items():
        judgments = pd.DataFrame({"participant": study.rater, "case": study.case, "value": y})
        judged = Judged(judgments, pd.DataFrame(), study.cases, ends=(1, 5), least_squares=False)
        truth = _truth(question)
        model = judged.fit(study.X)
        for change, slope in zip(CHANGES, truth["slopes"], strict=True):
            yield f"effect on a {question}", model.effect(change), slope
        own = judgments[_groups(study)["cases"] == 1]
        mean = Mean.of(own, own["value"], by_person=False)
        found = mean.interval() if question == "rating" else mean.share_interval()
        yield f"marginal mean of a {question}", found, truth["mean"]
        if question == "rating":
            yield from _interactions(study, judged, truth)


def _interactions(
    study: Ratings, judged: Judged, truth: dict
) -> Iterator[tuple[str, Interval, float]]:
    for between, codes in _groups(study).items():
        kept = (np.arange(len(SLOPES)) != TWO_VALUED) | (between == "raters")
        contrasts = [CONTRASTS[place] for place in np.flatnonzero(kept)]
        groups = pd.Categorical(codes)
        rows = list(compare_groups(judged, contrasts, groups, kept, of_raters=between == "raters"))
        for row, gap in zip(rows[1::2], truth[between][kept], strict=True):
            ends = (row[f"difference{end}"] for end in ("", "_low", "_high"))
            yield f"interaction between {between}", Interval(*ends), gap


def _groups(study: Ratings) -> dict[str, np.ndarray]:
    return {"raters": study.rater % 2, "cases": (study.X[:, TWO_VALUED] > 0).astype(int)}


def _answers(study: Ratings) -> dict[str, np.ndarray]:
    felt = study.y + SHIFT * study.X[:, 1] * (study.rater % 2)
    return {"rating": np.clip(np.round(felt), 1, 5), "decision": (felt > 3.5).astype(float)}


@cache
def _truth(question: str) -> dict:
    world = simulate_ratings(np.random.default_rng(0), people=400_000, each=5, pool=400_000)
    y, X = _answers(world)[question], np.column_stack([world.X, np.ones(len(world.y))])

    def slopes(rows: np.ndarray | slice) -> np.ndarray:
        return np.linalg.lstsq(X[rows], y[rows])[0][:-1]

    groups = _groups(world)
    gaps = {name: slopes(codes == 1) - slopes(codes == 0) for name, codes in groups.items()}
    return {"slopes": slopes(slice(None)), "mean": y[groups["cases"] == 1].mean(), **gaps}
