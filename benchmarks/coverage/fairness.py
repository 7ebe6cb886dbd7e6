"""Do the audit's and the frontier's intervals hold the truth?

Cases are drawn from a made-up population of two groups, one with more priors, under a known
metric. Neighbours are closer among more cases, so a true consistency is its mean over many fresh
samples of the same size. The frontier's truth is a method's mean test figure over fresh samples.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.fairness import (
    ConsistentLogisticRegression,
    beyond_chance_interval,
    comparing,
    consistency_interval,
    error_rates,
    matched_gap_interval,
)
from analysis.fairness.individual import gaps_by_distance
from analysis.fairness.matching import Matching, spline_basis
from analysis.fairness.neighbours import like_cases
from analysis.fairness.ranks import percentile_ranks
from analysis.statistics.discrimination import auc_interval
from analysis.statistics.intervals import ConfidenceInterval, mean_interval, proportion_interval

AUDITED, TRAINED, REPEATS = 600, 2_000, 10
POPULATION, FRESH_SAMPLES = 400_000, 400
PENALTY, NOISE = 0.3, 0.5  # what the audited score adds for the group, and at random
NEAREST_PAIRS, MIDDLE_PAIRS = (0, 0.01), (0.35, 0.5)


class Cases(NamedTuple):
    """`X` is age, log priors, the group, and a feature that the metric ignores."""

    X: np.ndarray
    positive: np.ndarray
    noise: np.ndarray

    @property
    def points(self) -> np.ndarray:
        return self.X[:, :2]

    @property
    def group(self) -> np.ndarray:
        return self.X[:, 2] == 1

    def scores(self, group: np.ndarray | int | None = None) -> np.ndarray:
        """The audited score, as it is or as it would be in another group."""
        group = self.group if group is None else group
        return expit(self.points @ [-1, 1] + PENALTY * group + NOISE * self.noise)

    def take(self, rows: np.ndarray) -> "Cases":
        return Cases(*(field[rows] for field in self))


def trial(random: np.random.Generator) -> Iterator[tuple[str, ConfidenceInterval, float]]:
    truths = _audit_truths()
    for name, interval in _audit(_draw(random, AUDITED), random):
        yield f"audit: {name}", interval, truths[name]
    truths = _frontier_truths()
    for name, interval in _frontier(_draw(random, TRAINED), random):
        yield f"frontier: {name}", interval, truths[name]


def _draw(random: np.random.Generator, size: int) -> Cases:
    group = random.random(size) < 0.4
    age, priors = random.integers(18, 70, size), random.poisson(random.gamma(1, 2 + 2 * group))
    X = np.column_stack([age / 40, np.log1p(priors), group, random.normal(size=size)])
    positive = X @ [-1.2, 0.8, 0.1, 0.3] + 0.2 + random.logistic(size=size) > 0
    return Cases(X, positive, random.normal(size=size))


def _audit(cases: Cases, random: np.random.Generator) -> Iterator[tuple[str, ConfidenceInterval]]:
    yield from _among_neighbours(cases)
    yield from _case_by_case(cases)
    scores, seed = cases.scores(), int(random.integers(2**31))
    yield "matched gap", matched_gap_interval(scores, cases.points, cases.group)
    yield "matched gap, blind", matched_gap_interval(cases.scores(0), cases.points, cases.group)
    bands = list(gaps_by_distance(scores, cases.points, [*NEAREST_PAIRS, *MIDDLE_PAIRS], seed))
    yield "gap by distance, nearest", bands[0]
    yield "gap by distance, middle", bands[2]


def _among_neighbours(cases: Cases) -> Iterator[tuple[str, ConfidenceInterval]]:
    scores, near = cases.scores(), like_cases(cases.points)
    yield "consistency", consistency_interval(scores, near)
    yield "consistency in a group", consistency_interval(scores, near, members=cases.group)
    yield "beyond chance", beyond_chance_interval(scores, near)
    yield "beyond chance, noise", beyond_chance_interval(cases.noise, near)


def _case_by_case(cases: Cases) -> Iterator[tuple[str, ConfidenceInterval]]:
    scores, positive, group = cases.scores(), cases.positive, cases.group
    yield "flip", mean_interval(cases.scores(1) - cases.scores(0))
    yield "accuracy", proportion_interval((scores > 0.5) == positive)
    yield "AUC", auc_interval(scores, positive)
    for name, values in error_rates.decisions(scores[group] > 0.5, positive[group]).items():
        yield f"{name.replace('_', ' ')} in a group", proportion_interval(values)
    yield "calibration", list(error_rates.calibration(scores, positive, group))[2].outcome_rate


@cache
def _audit_truths() -> dict[str, float]:
    random = np.random.default_rng(0)
    fresh = [dict(_among_neighbours(_draw(random, AUDITED))) for _ in range(FRESH_SAMPLES)]
    truths = {name: np.mean([one[name].estimate for one in fresh]) for name in fresh[0]}
    everyone = _draw(random, POPULATION)
    truths |= {name: interval.estimate for name, interval in _case_by_case(everyone)}

    ordered = np.sort(everyone.scores())
    own, outside, inside = (
        ordered.searchsorted(everyone.scores(group)) / POPULATION for group in (None, 0, 1)
    )
    # A case counts as far as both groups have cases like it. Only priors go with the group.
    share = pd.Series(everyone.group).groupby(everyone.X[:, 1]).transform("mean")
    truths["matched gap"] = np.average(inside - outside, weights=share * (1 - share))
    truths["matched gap, blind"] = truths["beyond chance, noise"] = 0.0

    distances = np.linalg.norm(np.diff(everyone.points, axis=0), axis=1)
    gaps = np.abs(np.diff(own))[np.argsort(distances, kind="stable")]
    for name, band in {"nearest": NEAREST_PAIRS, "middle": MIDDLE_PAIRS}.items():
        start, stop = (round(edge * len(gaps)) for edge in band)
        truths[f"gap by distance, {name}"] = gaps[start:stop].mean()
    return {name: float(truth) for name, truth in truths.items()}


def _frontier(
    cases: Cases, random: np.random.Generator
) -> Iterator[tuple[str, ConfidenceInterval]]:
    repeats = pd.DataFrame(_one_repeat(cases, random) for _ in range(REPEATS))
    hits, sizes = repeats.pop("band hits").to_numpy(), repeats.pop("band cases").to_numpy()
    yield "calibration in a group", comparing.share_over_splits(hits, sizes)
    for name, own in repeats.items():
        yield str(name), comparing.interval_over_splits(own, str(name).removesuffix(", change"))


@cache
def _frontier_truths() -> dict[str, float]:
    random = np.random.default_rng(1)
    fresh = (_one_repeat(_draw(random, TRAINED), random) for _ in range(FRESH_SAMPLES))
    means = pd.DataFrame(fresh).mean()
    return means.to_dict() | {"calibration in a group": means["band hits"] / means["band cases"]}


def _one_repeat(cases: Cases, random: np.random.Generator) -> dict[str, float]:
    """A penalised model's test figures, and their changes from the plain model's."""
    order = random.permutation(len(cases.X))
    order = order[np.argsort(cases.positive[order], kind="stable")]  # stratified, as the job's are
    train, validation, test = map(cases.take, (order[::2], order[1::4], order[3::4]))
    near, found = like_cases(test.points), []
    matching = Matching(spline_basis(test.points), test.group, ~test.group)
    for strength in (0, 1):
        model = ConsistentLogisticRegression(strength).fit(train.X, train.positive, train.points)
        log_odds = model.decision_function(validation.X)
        slope, shift = error_rates.platt_scaling(log_odds, validation.positive)
        scores = expit(slope * model.decision_function(test.X) + shift)
        rates = comparing.rates(scores[test.group], test.positive[test.group])
        rates["matched_gap"] = matching.gap(percentile_ranks(scores))
        in_group = {f"{name} in a group": rate for name, rate in rates.items()}
        found.append(comparing.measures(scores, test.positive, near) | in_group)
    plain, penalised = ({name.replace("_", " "): own[name] for name in own} for own in found)
    band = test.group & (comparing.bands_of(scores) == 4)
    return (
        penalised
        | {f"{name}, change": penalised[name] - plain[name] for name in plain}
        | {"band hits": test.positive[band].sum(), "band cases": band.sum()}
    )
