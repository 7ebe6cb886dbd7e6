"""Scores of probabilities, for 60 people who each judge 30 cases of 200.

People, the advice and the outcome all follow a case's risk. People differ in level, in how far they
follow the risk and in their trust, and every answer has noise of its own. The referee
checks the weight on advice.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.statistics.intervals import ConfidenceInterval
from analysis.statistics.linearised import Estimate, auc, brier

PEOPLE, EACH, POOL = 60, 30, 200
TRUST = 0.4


def trial(random: np.random.Generator) -> Iterator[tuple[str, ConfidenceInterval, float]]:
    rater = np.repeat(np.arange(PEOPLE), EACH)
    case = np.concatenate([random.choice(POOL, EACH, replace=False) for _ in range(PEOPLE)])
    study = _draw(random, rater, case)
    for name, estimate in _estimates(study).items():
        yield name, estimate.interval(study), _world()[name]

    average = study.groupby("case")["first"].transform("mean") / 100
    for name, measure in (("Brier score", brier), ("AUC", auc)):
        found = measure(average, study["happened"], study["first"] / 100)
        yield f"the average's {name}", found.interval(study), np.nan


def _estimates(study: pd.DataFrame) -> dict[str, Estimate]:
    found = {}
    for name, measure in (("Brier score", brier), ("AUC", auc)):
        first, final = (measure(study[key] / 100, study["happened"]) for key in ("first", "final"))
        found |= {name: first, f"change in {name}": final - first}
    return found


def _draw(random: np.random.Generator, rater: np.ndarray, case: np.ndarray) -> pd.DataFrame:
    risk, looks, luck, slip = random.normal(size=(4, case.max() + 1))[:, case]
    level, heed, trust = random.normal(size=(3, rater.max() + 1))[:, rater]
    belief = 50 + 8 * level + (10 + 4 * heed) * risk + 8 * looks
    advice = 100 * expit(0.7 * risk + 0.4 * slip)
    first, last = random.normal(0, 8, (2, len(case)))
    return pd.DataFrame(
        {
            "participant": rater,
            "case": case,
            "happened": 1.0 * (0.7 * risk + luck > 0.1),
            "advice": advice,
            "first": belief + first,
            "final": belief + (TRUST + 0.15 * trust) * (advice - belief) + last,
        }
    )


@cache
def _world() -> dict[str, float]:
    everyone = np.arange(1_000_000)
    world = _draw(np.random.default_rng(0), everyone, everyone)
    return {name: estimate.value for name, estimate in _estimates(world).items()}
