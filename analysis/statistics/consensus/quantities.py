"""Each case's answer on a scale: the mean that all attentive raters would give it.

A rating is the case's answer, plus the rater's leniency, plus noise. Raters are weighed first.
Each case's weighted mean, less leniency, is then drawn toward the other cases' by empirical Bayes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from analysis.statistics.consensus.attention import FIRST_GUESS, attention_from
from analysis.statistics.consensus.design import Design, Leniency

ROUNDS = 8
ERROR_DRAWS = 64
SLOPE_SD = 0.4  # between attentive raters, as a share of their mean slope
# A case's or a rater's own variance starts from the panel's, as if from this many ratings.
PRIOR_RATINGS = 8
BUMPS = 15  # normal curves, evenly spaced, whose mixture is the distribution of cases
LEAST_VARIANCE = 1e-8  # of standardised ratings


class Quantities(NamedTuple):
    """The first three have an entry for each case, and the others for each rater."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    leniency: np.ndarray
    attention: np.ndarray
    weight: np.ndarray


def estimate_quantities(
    design: Design, values: np.ndarray, ends: tuple[float, float] = (-np.inf, np.inf), seed: int = 0
) -> Quantities:
    """Estimates with 95% intervals, within `ends`. Some case must have two raters."""
    centre, unit = values.mean(), values.std() or 1.0
    values = (values - centre) / unit
    fit, attention = _weigh_raters(design, values)
    freedom = design.by_case(attention[design.rater]) * fit.freedom / len(values)
    freedom = np.minimum(freedom, design.by_case() - 1)
    squares = design.by_case(fit.model.weights * fit.residuals**2)
    noise = (squares + PRIOR_RATINGS * fit.noise) / (freedom + PRIOR_RATINGS)

    draws = fit.model.errors(ERROR_DRAWS, np.random.default_rng(seed))
    errors = np.sqrt(fit.noise) * (fit.model.averaging @ draws)
    # The panel as a whole may be lenient, which moves every case alike, and no shrinking cures.
    shared = errors.mean(axis=0)
    variances = noise / fit.model.totals + np.mean((errors - shared) ** 2, axis=1)
    means, variances = _shrink(fit.means, variances)

    quantile = special.stdtrit(np.minimum(fit.freedom, freedom + 4 * PRIOR_RATINGS), 0.975)
    margin = quantile * np.sqrt(variances + np.mean(shared**2))
    means = means.clip(*((end - centre) / unit for end in ends))
    estimate, low, high = (
        (centre + unit * (means + by)).clip(*ends) for by in (0, -margin, margin)
    )
    weight = design.by_rater(fit.model.weights) / design.by_rater()
    return Quantities(estimate, low, high, unit * fit.leniency, attention, weight)


@dataclass
class _Fit:
    """Of standardised values, under given weights. `freedom` is that of the `noise` variance."""

    model: Leniency
    leniency: np.ndarray
    means: np.ndarray
    residuals: np.ndarray
    noise: float
    freedom: float
    next_ridge: float


def _fit(
    design: Design, values: np.ndarray, attention: np.ndarray, care: np.ndarray, ridge: float
) -> _Fit:
    model = Leniency(design, attention * care, ridge)
    leniency = model.fit(values)
    adjusted = values - leniency[design.rater]
    means = model.case_means(adjusted)
    residuals = adjusted - means[design.case]

    # MacKay's updates of both variances, by how many raters' leniency the data determine.
    determined = np.sum(model.information / (model.information + ridge))
    freedom = max(np.sum(model.information / care) - determined, 1)
    noise = max(model.weights @ residuals**2 / freedom, LEAST_VARIANCE)
    spread = (leniency @ leniency + noise / 2) / max(determined - 2, 1)
    return _Fit(model, leniency, means, residuals, noise, freedom, max(noise / spread, 0.01))


def _weigh_raters(design: Design, values: np.ndarray) -> tuple[_Fit, np.ndarray]:
    attention, care = np.full(design.shape[1], FIRST_GUESS), np.ones(design.shape[1])
    room = _room(design, values)
    fit = _fit(design, values, attention, care, ridge=2)
    for _ in range(ROUNDS):
        evidence, scatter = _follow_others(design, values, fit, room)
        attention = attention_from(evidence, attention)
        # Someone who follows the cases loses weight only beyond twice the usual scatter.
        care = np.minimum(2 * np.median(scatter) / scatter, 1)
        fit = _fit(design, values, attention, care, fit.next_ridge)
    return fit, attention


def _room(design: Design, values: np.ndarray) -> np.ndarray:
    """Each rater's share of ratings off the floor or ceiling, if the commonest rating is one.

    Someone who seldom leaves it has little room to follow the cases, however well they attend.
    """
    commonest = stats.mode(values).mode
    if values.min() < commonest < values.max():
        return np.ones(design.shape[1])
    return design.by_rater(values != commonest) / design.by_rater()


def _follow_others(
    design: Design, values: np.ndarray, fit: _Fit, room: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Regress each rater on the others' mean for the same cases.

    Returns the log Bayes factor of a slope like the panel's against none, and the variance left.
    """
    weights, case, rater = fit.model.weights, design.case, design.rater
    has_others = design.by_case()[case] > 1
    counts = design.by_rater(has_others)

    def centred(column: np.ndarray) -> np.ndarray:
        means = design.by_rater(column * has_others) / counts.clip(min=1)
        return (column - means[rater]) * has_others

    rest = fit.model.totals[case] - weights
    others = centred((rest * fit.means[case] - weights * fit.residuals) / (rest + 1))
    own = centred(values)
    xx, xy, yy = map(design.by_rater, (others * others, others * own, own * own))
    xx += LEAST_VARIANCE
    slope, trust = xy / xx, design.by_rater(weights) / design.by_rater()
    left, freedom = (yy - slope * xy).clip(min=0), (counts - 2).clip(min=0)
    usual = (trust @ left + fit.noise) / (trust @ freedom + 1)
    scatter = (left + PRIOR_RATINGS * usual) / (freedom + PRIOR_RATINGS)

    expected = room * max(trust @ xy, 0) / (trust @ (room * xx) + LEAST_VARIANCE)
    error = np.sqrt(scatter / xx)
    attends = stats.norm.logpdf(slope, expected, np.hypot(error, SLOPE_SD * expected))
    return attends - stats.norm.logpdf(slope, 0, error), scatter


def _shrink(means: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Posterior means and variances, under a distribution of cases that is learned from them all.

    It may be skewed, so a few extreme cases among many mild ones are not drawn far in.
    """
    lowest, highest = np.quantile(means, [0.001, 0.999])
    centres, step = np.linspace(lowest, highest, BUMPS, retstep=True)
    width = max(step**2, np.median(variances) / len(means))
    totals = variances[:, None] + width
    likelihood = special.softmax(-((means[:, None] - centres) ** 2) / (2 * totals), axis=1)
    shares = np.full(BUMPS, 1 / BUMPS)
    for _ in range(100):
        # Five imagined cases, spread evenly, keep a few real ones from seeming all alike.
        counts = shares * (likelihood.T @ (1 / (likelihood @ shares))) + 5 / BUMPS
        shares = counts / counts.sum()
    chances = likelihood * shares / (likelihood @ shares)[:, None]
    kept = width / totals
    within = centres + kept * (means[:, None] - centres)
    mean = (chances * within).sum(axis=1)
    between = (chances * (within - mean[:, None]) ** 2).sum(axis=1)
    return mean, kept[:, 0] * variances + between
