"""Whether groups of raters answer a case differently, beyond their usual leniency.

Each group is set against the rest on each case, by Welch's statistic. Shuffling whole raters among
the groups shows how large the largest of them all gets by chance (Westfall and Young's max-T).
That is exact only if the groups are alike in every way, so a split must pass Bonferroni's test too.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from analysis.statistics.consensus.design import Design, Leniency
from analysis.statistics.multiplicity import FALSE_ALARMS

SHUFFLES = 399
FEWEST_A_SIDE = 2
# With fewer raters, even a perfect split falls along the groups' line too often by chance.
FEWEST_TO_NAME = 8
PRIOR_RATINGS = 4  # the weight, in a group's variance on one case, of its variance on all


class Splits(NamedTuple):
    """For each case that could be tested, the group and column that differ most from the rest.

    Attributes
    ----------
    sizes, means : arrays of shape (n_tested, 2)
        Of that group, and of the rest.
    margin
        Of the difference between the means. The intervals hold for all cases at once.
    strength, p
        The statistic, and its p value corrected for every case, group and column. That and the
        margin are NaN if the case has too few raters to be named.
    overall_p
        That the groups differ alike on all cases, but for the room that each leaves.
    """

    case: np.ndarray
    group: np.ndarray
    column: np.ndarray
    sizes: np.ndarray
    means: np.ndarray
    margin: np.ndarray
    strength: np.ndarray
    p: np.ndarray
    overall_p: float


def find_splits(design: Design, values: np.ndarray, groups: np.ndarray, seed: int = 0) -> Splits:
    """
    Parameters
    ----------
    values : array of shape (n_ratings, n_columns)
        A quantity, or for each option whether it was chosen.
    groups : array of shape (n_raters,)
        Numbered from 0.
    """
    contrasts, random = _Contrasts(design, values), np.random.default_rng(seed)
    found = contrasts.between(groups)
    shuffled = (contrasts.between(random.permutation(groups)) for _ in range(SHUFFLES))
    can_name = design.by_case() >= FEWEST_TO_NAME
    extremes = [((one.strength * can_name).max(), one.overall) for one in shuffled]
    largest, overall = np.sort(extremes, axis=0).T

    def p_value(by_chance: np.ndarray, observed: np.ndarray | float) -> np.ndarray:
        # A tie must count as a tie, whatever the order of summing.
        return 1 - np.searchsorted(by_chance, np.subtract(observed, 1e-9)) / (SHUFFLES + 1)

    case = np.flatnonzero(found.is_tested.any(axis=0))
    rivals = np.where(found.is_tested, found.strength, -1)[..., case].round(9)
    column, group = np.unravel_index(np.concatenate(rivals).argmax(axis=0), rivals.shape[:2])
    strength, freedom = found.strength[column, group, case], found.freedom[column, group, case]
    tails = 2 * len(values.T) * max(np.sum(found.is_tested & can_name), 1)
    p = np.maximum(p_value(largest, strength), tails * special.stdtr(freedom, -strength))
    critical = -special.stdtrit(freedom, FALSE_ALARMS / tails)
    critical = critical.clip(min=np.quantile(largest, 1 - FALSE_ALARMS))
    error = contrasts.unit * found.error[column, group, case]
    return Splits(
        case=case,
        group=group,
        column=column,
        sizes=found.sizes[:, group, case].T.astype(int),
        means=found.means[:, column, group, case].T * contrasts.unit + contrasts.centre,
        margin=np.where(can_name[case], critical * error, np.nan),
        strength=strength,
        p=np.where(can_name[case], p.clip(max=1), np.nan),
        overall_p=float(p_value(overall, found.overall)),
    )


class _Found(NamedTuple):
    """Shaped (n_columns, n_groups, n_cases), or the last two. `sizes` and `means` are pairs."""

    is_tested: np.ndarray
    sizes: np.ndarray
    means: np.ndarray
    error: np.ndarray
    strength: np.ndarray
    freedom: np.ndarray
    overall: float


class _Contrasts:
    def __init__(self, design: Design, values: np.ndarray) -> None:
        self.centre, self.unit, self.n_cases = values.mean(), values.std() or 1.0, design.shape[0]
        given = (values.T - self.centre) / self.unit
        leniency = Leniency(design, np.ones(design.shape[1]), ridge=1)
        adjusted = np.array([one - leniency.fit(one)[design.rater] for one in given])
        rows = [np.ones(len(values)), *given, *adjusted, *given**2, *adjusted**2]
        self.summing = sparse.vstack(list(map(design.matrix, rows)), format="csr")
        self.totals = self.summing.sum(axis=1).reshape(-1, 1, self.n_cases)
        # Leniency moves a case less, the nearer it stands to the floor or the ceiling.
        means = np.array(list(map(design.by_case, given))) / design.by_case()
        room = (means - given.min(axis=1)[:, None]) * (given.max(axis=1)[:, None] - means)
        self.room = room[:, None]

    def between(self, groups: np.ndarray) -> _Found:
        # Of two groups, the first against the rest says it all.
        count = groups.max() + 1 if groups.max() > 1 else 1
        own = np.array([self.summing @ (groups == group).astype(float) for group in range(count)])
        own = own.reshape(count, -1, self.n_cases).swapaxes(0, 1)
        sides = np.array([own, self.totals - own])
        sizes, is_tested = sides[:, :1], sides[:, 0].min(axis=0) >= FEWEST_A_SIDE
        sums, squares = np.split(sides[:, 1:], 2, axis=1)
        divisors, freedom = sizes.clip(min=1), (sizes - 1).clip(min=0)
        means = sums / divisors
        scatter = (squares - sums * means).clip(min=0)
        usual = (scatter.sum(-1, keepdims=True) + 0.1) / (freedom.sum(-1, keepdims=True) + 1)
        variances = (scatter + PRIOR_RATINGS * usual) / ((freedom + PRIOR_RATINGS) * divisors)
        given, adjusted = np.split(means[0] - means[1], 2)
        given_error, error = np.split(np.sqrt(variances.sum(axis=0)), 2)

        shares = np.split(variances / variances.sum(axis=0), 2, axis=1)[1]
        satterthwaite = 1 / (shares**2 / (freedom + PRIOR_RATINGS)).sum(axis=0)

        # A split must show both in the answers as given, and once leniency is taken out.
        lesser = np.minimum(np.abs(given), np.abs(adjusted))
        strength = np.where(is_tested & (given * adjusted > 0), lesser / error, 0)

        # Each case's squared difference, less what noise adds to it, is zero on average if the
        # groups differ alike on all.
        unusual = _without_trend(adjusted, self.room, is_tested)
        noise = np.split((scatter / (divisors * freedom.clip(min=1))).sum(axis=0), 2)[1]
        excess = ((unusual**2 - noise) * is_tested).sum(axis=(0, 1))
        overall = excess.sum() / (np.linalg.norm(excess) + 1e-9)
        return _Found(is_tested, sizes[:, 0], means, given_error, strength, satterthwaite, overall)


def _without_trend(y: np.ndarray, x: np.ndarray, is_used: np.ndarray) -> np.ndarray:
    """Residuals from a straight line along the last axis."""

    def mean(values: np.ndarray) -> np.ndarray:
        return (values * is_used).sum(-1, keepdims=True) / is_used.sum(-1)[:, None].clip(min=1)

    x, y = x - mean(x), y - mean(y)
    return y - x * mean(x * y) / (mean(x * x) + 1e-9)
