"""Which columns belong on a log scale, judged in a way that their units cannot affect."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

# The skewness past which a count, or any other column, is put on a log scale. The second is above
# that of adults' ages, and below that of incomes.
SKEWED_COUNT = 0.5
SKEWED_MEASUREMENT = 1.5


class LogScale(NamedTuple):
    """`log(1 + (x - origin) / unit)`, mirrored about the origin so that any number has a place."""

    origin: float = 0.0
    unit: float = 1.0

    @property
    def formula(self) -> str:
        moved = (
            f"(x {'−' if self.origin > 0 else '+'} {abs(self.origin):.4g})" if self.origin else "x"
        )
        step = "" if self.unit == 1 else f" / {self.unit:.4g}".replace("-", "−")
        return f"log(1 + {moved}{step})"

    def of(self, values: np.ndarray) -> np.ndarray:
        steps = (values - self.origin) / self.unit
        return np.sign(steps) * np.log1p(np.abs(steps))

    def undo(self, logs: np.ndarray) -> np.ndarray:
        return self.origin + self.unit * np.sign(logs) * np.expm1(np.abs(logs))


def fitting_log_scale(values: np.ndarray) -> LogScale | None:
    """The scale for these values, or None if they are best left as they are.

    It starts at the end where they pile up. A count's unit is its smallest step, which gives the
    usual log(1 + x). Another column's is the one that removes its skew, if that is larger.
    """
    values = np.sort(values[~np.isnan(values)])
    if len(np.unique(values)) < 3:
        return None
    skew = _skewness(values)
    origin = float(values[0] if skew > 0 else values[-1])
    distances = np.abs(values - origin)
    step = float(distances[distances > 0].min())
    steps = distances / step
    is_count = origin == 0 and np.allclose(steps, steps.round(), rtol=0, atol=1e-6)
    if abs(skew) <= (SKEWED_COUNT if is_count else SKEWED_MEASUREMENT):
        return None

    def skew_at(log_unit: float) -> float:
        return _skewness(np.log1p(steps / np.exp(log_unit)))

    if not is_count and skew_at(0) < 0:
        step *= np.exp(brentq(skew_at, 0, np.log(steps.max()) + 10))
    return LogScale(origin, float(np.copysign(step, skew)))


def _skewness(values: np.ndarray) -> float:
    return float(np.mean(((values - values.mean()) / values.std()) ** 3))
