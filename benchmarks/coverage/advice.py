"""Weights on advice, and scores of probabilities, for 60 people who each judge 30 cases of 200.

People, the advice and the outcome all follow a case's risk. People differ in level, in how far they
follow the risk and in their trust, and every answer has noise of its own.
"""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.kinds.advice.influence import corrected_weight, lean, weights_by, with_weights
from analysis.statistics.intervals import Interval
from analysis.statistics.linearised import Estimate, auc, brier, mean, slope

PEOPLE, EACH, POOL = 60, 30, 200
TRUST = 0.4


def trial(random: np.random.Generator) -> Iterator[tuple[str, Interval, float]]:
    rater = np.repeat(np.arange(PEOPLE), EACH)
    case = np.concatenate([random.choice(POOL, EACH, replace=False) for _ in range(PEOPLE)])
    study = _draw(random, rater, case)
    for name, estimate in _estimates(study).items():
        yield name, estimate.interval(study), _world()[name]

    average = study.groupby("case")["first"].transform("mean") / 100
    for name, measure in (("Brier score", brier), ("AUC", auc)):
        found = measure(average, study["happened"], study["first"] / 100)
        yield f"the average's {name}", found.interval(study), np.nan

    weight = corrected_weight(study, study, study)
    yield "corrected weight", weight.interval(study), TRUST
    toward = lean(study, partial(slope, x=study["happened"]), weight)
    yield "lean toward the outcome", toward.interval(study), 0
    one, other = (own for _, own in study.groupby(rater % 2))
    yield "the same, advice first", corrected_weight(one, other, study).interval(study), TRUST
    heedless = with_weights(study.assign(final=study["again"]), 5)
    yield "the same, unheeded", corrected_weight(heedless, heedless, study).interval(study), 0
    yield "rival: plain weight, unheeded", mean(heedless["weight"]).interval(study), 0
    *_, row = weights_by(study, study["case"] % 2)
    gap = Interval(*(row[f"difference{end}"] for end in ("", "_low", "_high")))
    yield "a difference between cases", gap, 0
    yield from _decisions(study, random)


def _decisions(
    study: pd.DataFrame, random: np.random.Generator
) -> Iterator[tuple[str, Interval, float]]:
    """Each answer is a yes above 50. People adopt the advice by chance, or else decide afresh."""
    said = study.assign(**{name: 1.0 * (study[name] > 50) for name in ("first", "again", "advice")})
    trust = np.clip(random.normal(TRUST, 0.15, PEOPLE), 0, 2 * TRUST)[study["participant"]]
    adopted = said["advice"].where(random.uniform(size=len(said)) < trust, said["again"])
    heeded, heedless = (
        with_weights(said.assign(final=one), 0.05) for one in (adopted, said["again"])
    )
    for name, own, truth in (("heeded", heeded, TRUST), ("unheeded", heedless, 0)):
        yield (
            f"decisions: corrected, {name}",
            corrected_weight(own, own, said).interval(said),
            truth,
        )
    yield "rival: share that switch, unheeded", mean(heedless["weight"]).interval(said), 0


def _estimates(study: pd.DataFrame) -> dict[str, Estimate]:
    found = {"weight": mean(study["weight"])}
    for name, measure in (("Brier score", brier), ("AUC", auc)):
        first, final = (measure(study[key] / 100, study["happened"]) for key in ("first", "final"))
        found |= {name: first, f"change in {name}": final - first}
    return found


def _draw(random: np.random.Generator, rater: np.ndarray, case: np.ndarray) -> pd.DataFrame:
    risk, looks, luck, slip = random.normal(size=(4, case.max() + 1))[:, case]
    level, heed, trust = random.normal(size=(3, rater.max() + 1))[:, rater]
    belief = 50 + 8 * level + (10 + 4 * heed) * risk + 8 * looks
    advice = 100 * expit(0.7 * risk + 0.4 * slip)
    first, again, last = random.normal(0, 8, (3, len(case)))
    judgments = pd.DataFrame(
        {
            "participant": rater,
            "case": case,
            "happened": 1.0 * (0.7 * risk + luck > 0.1),
            "advice": advice,
            "first": belief + first,
            "again": belief + again,
            "final": belief + (TRUST + 0.15 * trust) * (advice - belief) + last,
        }
    )
    return with_weights(judgments, 5)


@cache
def _world() -> dict[str, float]:
    everyone = np.arange(1_000_000)
    world = _draw(np.random.default_rng(0), everyone, everyone)
    return {name: estimate.value for name, estimate in _estimates(world).items()}
