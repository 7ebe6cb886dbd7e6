"""95% intervals for means, shares and correlations. A bound that cannot be estimated is NaN."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special


class ConfidenceInterval(NamedTuple):
    estimate: float
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        return bool(self.low > 0 or self.high < 0)

    def complement(self) -> "ConfidenceInterval":
        """The interval of one minus the value."""
        return ConfidenceInterval(1 - self.estimate, 1 - self.high, 1 - self.low)

    def within(self, least: float, most: float) -> "ConfidenceInterval":
        """Cut to the range that the quantity can take."""
        return ConfidenceInterval(*map(float, np.clip(self, least, most)))

    def columns(self, name: str) -> dict[str, float]:
        """As three cells of a result table's row."""
        return {name: self.estimate, f"{name}_low": self.low, f"{name}_high": self.high}

    def cells(self, name: str) -> dict[str, float]:
        """The same for a row's main figure, whose ends are plain `low` and `high`."""
        return {name: self.estimate, "low": self.low, "high": self.high}


UNKNOWN = ConfidenceInterval(np.nan, np.nan, np.nan)


class Effect(NamedTuple):
    """An estimate with Student's distribution."""

    estimate: float
    variance: float
    freedom: float

    @property
    def standard_error(self) -> float:
        return float(np.sqrt(self.variance))

    def interval(self, slack: float = 0) -> ConfidenceInterval:
        """`slack` is a bias that it may have, either way."""
        found = t_interval(*self)
        return found._replace(low=found.low - slack, high=found.high + slack)

    def p_value(self, slack: float = 0) -> float:
        errors = max(abs(self.estimate) - slack, 0) / (self.standard_error or np.nan)
        return float(2 * special.stdtr(self.freedom, -errors))


NO_EFFECT = Effect(np.nan, np.nan, np.nan)


def satterthwaite(parts: Iterable[tuple[Any, float]], total: Any = None) -> Any:
    """The degrees of freedom of a sum of variances, from each one's own.

    Where the parts overlap, `total` is the variance that they make. A part without any is exact.
    The variances may be arrays of one shape.
    """
    known = [(variance, freedom) for variance, freedom in parts if freedom > 0]
    unsteadiness = sum(variance**2 / freedom for variance, freedom in known)
    if not np.any(unsteadiness):
        return min((freedom for _, freedom in known), default=np.inf)
    whole = sum(variance for variance, _ in known) if total is None else total
    fewest = min(freedom for variance, freedom in known if np.any(variance))
    return np.maximum(whole**2 / unsteadiness, fewest)


def t_interval(estimate: float, variance: float, freedom: float) -> ConfidenceInterval:
    reach = float(special.stdtrit(freedom, 0.975) * np.sqrt(variance))
    return ConfidenceInterval(float(estimate), float(estimate - reach), float(estimate + reach))


def mean_interval(values: ArrayLike) -> ConfidenceInterval:
    """Student's interval for the mean of independent values."""
    known = _known(values)
    return _around(known.mean(), [_variance_of_mean(known)])


def proportion_interval(values: ArrayLike) -> ConfidenceInterval:
    """Wilson's interval for the mean of independent values between 0 and 1."""
    known = _known(values)
    return UNKNOWN if known.empty else wilson_interval(known.mean(), len(known))


def wilson_interval(share: float, size: float) -> ConfidenceInterval:
    """For any effective size, which SciPy's, taking whole counts, is not."""
    pull = special.ndtri(0.975) ** 2 / size
    centre, reach = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
    return ConfidenceInterval(share, min(low, share), max(high, share)).within(0, 1)


def crossed_interval(values: pd.DataFrame, train_share: float) -> ConfidenceInterval:
    """The mean of held-out scores, a row for each participant and a column for each split.

    Scores in a row share a participant, those in a column share their cases, and the splits
    overlap. So the variance is that of the mean over participants, plus that between splits
    times ``1/splits + test/train``, which is Nadeau and Bengio's correction for the overlap.
    Each participant counts once, however many of their scores are missing.
    """
    participants = values.mean(axis="columns").dropna()
    if participants.empty:
        return UNKNOWN
    splits = values.sub(participants, axis="index").mean().dropna()
    overlap = 1 / len(splits) + (1 - train_share) / train_share
    return _around(
        participants.mean(),
        [
            _variance_of_mean(participants),
            (splits.var() * overlap, len(splits) - 1),
        ],
    )


def rank_correlation(first: pd.Series, second: pd.Series) -> ConfidenceInterval:
    """Spearman's correlation over the labels that both have, with Bonett and Wright's interval."""
    pairs = pd.concat([first, second], axis="columns").dropna()
    if len(pairs) < 5 or (pairs.nunique() < 2).any():
        return UNKNOWN
    rho = float(pairs.corr(method="spearman").to_numpy()[0, 1])
    # Perfect agreement of a few ranks is no certainty: work from one adjacent swap short of it.
    nearly = 1 - 12 / (len(pairs) ** 3 - len(pairs))
    reach = special.ndtri(0.975) * np.sqrt((1 + rho**2 / 2) / (len(pairs) - 3))
    low, high = np.tanh(np.arctanh(np.clip(rho, -nearly, nearly)) + np.array([-reach, reach]))
    return ConfidenceInterval(rho, min(float(low), rho), max(float(high), rho))


def _known(values: ArrayLike) -> pd.Series:
    return pd.Series(np.asarray(values, dtype=float)).dropna()


def _variance_of_mean(values: pd.Series) -> tuple[float, int]:
    return values.var() / max(len(values), 1), len(values) - 1


def _around(mean: float, parts: list[tuple[float, int]]) -> ConfidenceInterval:
    """From independent parts of the variance, each with its degrees of freedom."""
    parts = [(variance, freedom) for variance, freedom in parts if freedom > 0]
    total = sum(variance for variance, _ in parts)
    if not parts:
        return ConfidenceInterval(mean, np.nan, np.nan)
    if not total:
        return ConfidenceInterval(mean, mean, mean)
    return t_interval(mean, total, satterthwaite(parts))
