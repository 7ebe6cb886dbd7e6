"""Accuracy and error rates, for 20 people who decide 200 cases.

People, the score and the outcome all follow a case's risk, about as closely as in the published
study. A majority's truth is what panels of this size get on average. The referee checks
comparisons of groups.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

from analysis.statistics.intervals import ConfidenceInterval, proportion_interval
from analysis.statistics.two_way import Mean, majority_share


def trial(random: np.random.Generator) -> Iterator[tuple[str, ConfidenceInterval, float]]:
    study = _draw(random, *np.divmod(np.arange(20 * 200), 200))
    world, right, cases = _world(), study["right"], study.drop_duplicates("case")
    cleared = study[~study["happened"]]
    yield "people's accuracy", Mean.of(study, right).share_interval(), world["right"]
    yield "people's error rate", Mean.of(cleared, cleared["alarm"]).share_interval(), world["fpr"]
    yield "the majority's accuracy", majority_share(study, right), np.nan
    yield "the majority's error rate", majority_share(cleared, cleared["right"]), np.nan
    yield "a score's accuracy", proportion_interval(cases["score_right"]), world["score_right"]
    paired = Mean.of(study, right - study["score_right"]).interval()
    yield "people minus a score", paired, world["right"] - world["score_right"]
    # What the two-way interval is for: the cases held fixed, as if only people were sampled.
    fixed = Mean.of(study.assign(case=0), right).interval()
    yield "rival: accuracy over people alone", fixed, world["right"]


def _draw(random: np.random.Generator, rater: np.ndarray, case: np.ndarray) -> pd.DataFrame:
    risk, looks, luck, slip = random.normal(size=(4, case.max() + 1))[:, case]
    strictness = random.normal(0, 0.6, rater.max() + 1)[rater] + 0.3 * (rater % 2)
    happened = 0.7 * risk + luck > 0.1
    alarm = risk + 0.5 * looks + strictness + random.normal(0, 0.7, len(case)) > 0.8
    return pd.DataFrame(
        {
            "participant": rater,
            "case": case,
            "happened": happened,
            "alarm": 1.0 * alarm,
            "right": 1.0 * (alarm == happened),
            "score_right": 1.0 * ((risk + 0.7 * slip > 0) == happened),
        }
    )


@cache
def _world() -> dict[str, float]:
    everyone = np.arange(2_000_000)
    world = _draw(np.random.default_rng(0), everyone, everyone)
    return {
        "right": world["right"].mean(),
        "score_right": world["score_right"].mean(),
        "fpr": world["alarm"][~world["happened"]].mean(),
    }
