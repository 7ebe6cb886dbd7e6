"""Which columns a rater model can tell from noise, and its slopes with the noise taken out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
from scipy import special

from analysis.statistics.multiplicity import FALSE_ALARMS, RARE_ALARMS, holm
from analysis.statistics.rater_model import RaterModel

MOST_STEPS = 200
FOR_CURVES = 0.25  # their share of a column's false alarms


@dataclass(frozen=True)
class Evidence:
    """
    Attributes
    ----------
    clear, disputed
        The columns that move these raters on average or divide them, and those that divide them.
    p
        How easily noise alone would give such signs that some column does either.
    """

    clear: list[str]
    disputed: list[str]
    p: float

    @classmethod
    def of(
        cls,
        model: RaterModel,
        spreads: Mapping[str, np.ndarray],
        is_curve: np.ndarray,
        corrections: Sequence[np.ndarray] = (),
        level: float = FALSE_ALARMS,
    ) -> Self:
        """`spreads` has the features' covariance within each column.

        Each of `corrections` maps β to what it may really be, and a column must be clear under all.
        """
        maps = [np.eye(len(is_curve)), *corrections]
        moves = holm(
            [max(_moves_p(model, one, is_curve, to) for to in maps) for one in spreads.values()]
        )
        # People whose curves bend opposite ways may still agree on the direction.
        straight = [parts_of(spread, is_curve)[0] for spread in spreads.values()]
        divides = holm([_opposite_signs_p(model, spread) for spread in straight])
        # Columns that go closely together may each be unclear, though the set of them is not.
        together = _wald_p(model, np.diag(~is_curve * model.scale**2))
        least = np.nanmin([*moves, *5 * divides, 5 * together, 1])
        is_disputed = divides < RARE_ALARMS
        is_clear = (moves < level) | is_disputed
        clear, disputed = (list(compress(spreads, mask)) for mask in (is_clear, is_disputed))
        return cls(clear, disputed, float(least))


def shrunken_slopes(model: RaterModel, spreads: Sequence[np.ndarray]) -> np.ndarray:
    """β's posterior mean, where each of `spreads` is a group of slopes with a variance of its own.

    The variances are those that make the estimates likeliest, by MacKay's updates. So a group
    loses about its sampling variance, and one that noise explains goes to zero. Unlike taking that
    off each group in turn, this leaves correlated columns their joint effect.
    """
    axes = [_axes(spread, model.scale) for spread in spreads]
    stacked, group = np.vstack(axes), np.repeat(np.arange(len(axes)), list(map(len, axes)))
    seen, noise = stacked @ model.coefficients, stacked @ model.covariance @ stacked.T
    least = 1e-12 * (seen @ seen + noise.trace())
    variances = np.bincount(group, seen**2 + noise.diagonal()) + least
    for _ in range(MOST_STEPS):
        gain = variances[group, None] * np.linalg.inv(np.diag(variances[group]) + noise)
        slopes, before = gain @ seen, variances
        known = np.bincount(group, gain.diagonal()).clip(1e-300)
        variances = np.bincount(group, slopes**2) / known + least
        if np.abs(variances - before).max() < 1e3 * least:
            break
    return np.linalg.lstsq(stacked / model.scale, slopes)[0] / model.scale


def _axes(spread: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Rows A with `AᵀA = spread`, one for each direction in which the features vary."""
    used = spread.diagonal() > 0
    standard = (spread / scale / scale[:, None])[np.ix_(used, used)]
    sizes, directions = np.linalg.eigh(standard)
    axes = np.zeros((np.count_nonzero(kept := sizes > 1e-9), len(scale)))
    axes[:, used] = (directions[:, kept] * np.sqrt(sizes[kept])).T
    return axes * scale


def parts_of(spread: np.ndarray, is_curve: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A column's straight part and its curves, apart, since most effects are nearly straight."""
    return spread * np.outer(~is_curve, ~is_curve), spread * np.outer(is_curve, is_curve)


def _moves_p(
    model: RaterModel, spread: np.ndarray, is_curve: np.ndarray, correction: np.ndarray
) -> float:
    parts = (correction.T @ part @ correction for part in parts_of(spread, is_curve))
    straight, curved = (_wald_p(model, part) for part in parts)
    return straight if np.isnan(curved) else min(straight / (1 - FOR_CURVES), curved / FOR_CURVES)


def _wald_p(model: RaterModel, spread: np.ndarray) -> float:
    """For the hypothesis that nobody goes by these features, under which raters do not differ."""
    if not len(axes := _axes(spread, model.scale)):
        return np.nan
    variances, directions = np.linalg.eigh(axes @ model.covariance_for_these_raters @ axes.T)
    kept = variances > 1e-10 * variances.max()
    changes = directions[:, kept].T @ axes
    ratio = np.mean((changes @ model.coefficients) ** 2 / variances[kept])
    freedom = min(np.mean([model.freedom_for_these_raters(change) for change in changes]), 1e9)
    return float(special.fdtrc(len(changes), freedom, ratio))


def _opposite_signs_p(model: RaterModel, spread: np.ndarray) -> float:
    """For any of the column's features. A category's level is set against all its others."""
    found = holm([model.opposite_signs_p(change) for change in spread if change.any()])
    return float(np.fmin.reduce(found, initial=np.nan))
