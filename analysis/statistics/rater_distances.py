"""Intervals for the distances that a rater model implies, and for their shares and ratios.

A distance is `sqrt(βᵀSβ + trace(S Cov(b)))`, where the spread S is `ddᵀ` for a change d in the
features, or a column's covariance for its typical change. Refitting to resampled ratings adds
noise a second time to what is already a sum of squares, and so misses. Instead, both terms are
drawn from what their estimates' sampling distributions allow, with raters and cases as samples.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.statistics.intervals import ConfidenceInterval
from analysis.statistics.rater_model import RaterModel

LOW, HIGH = 0.025, 0.975


@dataclass(frozen=True)
class Distance:
    estimate: float
    draws: np.ndarray
    is_clear: bool  # whether it can be told from zero

    def interval(self) -> ConfidenceInterval:
        return _holding(self.estimate, self.draws * self.is_clear, self.draws)

    def over(self, other: "Distance") -> ConfidenceInterval:
        """The ratio to a distance that can be told from zero."""
        ratios = self.draws / np.maximum(other.draws, 1e-9 * other.estimate)
        return _holding(self.estimate / other.estimate, ratios * self.is_clear, ratios)


class Distances:
    """Draws `size` plausible values of each distance that it is asked for.

    Its estimates are those of the metric `matrix`, which may have had noise taken out.
    """

    def __init__(
        self, model: RaterModel, matrix: np.ndarray, size: int, random: np.random.Generator
    ) -> None:
        self.model, self.matrix, self.size, self.random = model, matrix, size, random
        # One set of errors for all distances, since related features' slopes err together.
        standard = model.covariance * model.scale * model.scale[:, None]
        sizes, directions = np.linalg.eigh(standard)
        root = directions * np.sqrt(sizes.clip(0)) @ directions.T / model.scale
        self.errors = random.normal(size=(size, len(root))) @ root

    def of_change(self, change: np.ndarray) -> Distance:
        return self.of_spread(np.outer(change, change))

    def of_spread(self, spread: np.ndarray) -> Distance:
        slopes = self.model.coefficients
        agreed = max(slopes @ spread @ slopes, 0)
        disputed = max(np.vdot(spread, self.model.disagreement), 0)
        terms = np.array([self._agreed(spread, agreed) ** 2, self._disputed(spread, disputed)])
        # Either term can show that the distance is not zero, so each gets half the tail.
        is_clear = bool(((terms == 0).sum(axis=1) < self.size * LOW / 2).any())
        estimate = float(np.sqrt(max(np.vdot(spread, self.matrix), 0)))
        return Distance(estimate, np.sqrt(terms.sum(axis=0)), is_clear)

    def matrices(
        self, slopes: np.ndarray, disagreement: np.ndarray, spreads: Iterable[np.ndarray]
    ) -> Iterator[np.ndarray]:
        """Plausible values of the whole metric, around these two terms of it."""
        stretch = np.zeros_like(self.errors)
        for spread in spreads:
            if (disputed := np.vdot(spread, disagreement)) > 0:
                ratios = self._disputed(spread, disputed) / disputed
                stretch[:, spread.diagonal() > 0] = np.sqrt(ratios)[:, None]
        for drawn, scale in zip(slopes + self.errors, stretch, strict=True):
            yield np.outer(drawn, drawn) + disagreement * np.outer(scale, scale)

    def _agreed(self, spread: np.ndarray, estimate: float) -> np.ndarray:
        model = self.model
        along = spread @ model.coefficients / (np.sqrt(estimate) or 1)
        # Errors across β's direction lengthen it whichever way they fall, so they are taken off.
        errors = self.errors @ along
        across = np.einsum("ij,ij->i", self.errors @ spread, self.errors) - errors**2
        errors *= np.sqrt(self._variance_ratios(model.freedom(along)))
        return (np.sqrt((estimate - across).clip(0)) + errors).clip(0)

    def _disputed(self, spread: np.ndarray, estimate: float) -> np.ndarray:
        level, freedom = self.model.disagreement_pivot(spread)
        return (estimate + level * (self._variance_ratios(freedom) - 1)).clip(0)

    def _variance_ratios(self, freedom: float) -> np.ndarray:
        """What a variance may be, over its estimate on these degrees of freedom."""
        if not 0 < freedom < np.inf:
            return np.ones(self.size)
        return freedom / self.random.chisquare(freedom, self.size)


def share_intervals(parts: Sequence[Distance]) -> list[ConfidenceInterval]:
    """Each squared distance's share of their sum.

    Noise gives a part that is truly zero some length, and many such parts together take a share
    from the rest. So an upper limit is worked out as if all that may be zero were.
    """
    parts = [Distance(part.estimate**2, part.draws**2, part.is_clear) for part in parts]
    total = sum(part.estimate for part in parts) or 1.0
    everything = np.sum([part.draws for part in parts], axis=0)
    sure = [part.draws * part.is_clear for part in parts]
    return [
        _holding(
            part.estimate / total,
            _share(own, everything),
            _share(part.draws, sum(sure) - own + part.draws),
        ).within(0, 1)
        for part, own in zip(parts, sure, strict=True)
    ]


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, 1)


def _holding(estimate: float, for_low: np.ndarray, for_high: np.ndarray) -> ConfidenceInterval:
    if not len(for_low):
        return ConfidenceInterval(estimate, np.nan, np.nan)
    low, high = np.quantile(for_low, LOW), np.quantile(for_high, HIGH)
    return ConfidenceInterval(estimate, float(min(low, estimate)), float(max(high, estimate)))
