"""The directions in which a metric really tells cases apart.

Noise gives every column a little weight, and among thousands of cases a little is enough for each
case's nearest to share that column. A score's penalty on it would then go unseen. So the measures
here ignore a metric's minor axes, and look no closer along the others than a set resolution.
"""

from typing import NamedTuple

import numpy as np

# Of the first axis's variance. An axis fades out between the two, so that no figure jumps.
LEAST_VARIANCE, FULL_VARIANCE = 0.025, 0.05
OUTLYING = 0.02  # of the cases, which must not decide the axes or the resolution


class Axes(NamedTuple):
    """`directions` has a column for each axis, the largest first, and `sds` the cases' spread.

    Both are already multiplied by `weights`, which is how far each axis counts, up to 1.
    """

    origin: np.ndarray
    directions: np.ndarray
    sds: np.ndarray
    weights: np.ndarray

    def place(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ self.directions


def main_axes(points: np.ndarray) -> Axes:
    """The principal axes that count. Identical cases get one, with a spread of 1."""
    middle = np.median(points, axis=0)
    offsets = points - middle
    lengths = np.linalg.norm(offsets, axis=1)
    if not lengths.any():
        return Axes(middle, np.eye(points.shape[1], 1), np.ones(1), np.ones(1))
    if furthest := np.quantile(lengths, 1 - OUTLYING, method="lower"):
        offsets *= furthest / np.maximum(lengths, furthest)[:, None]
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(offsets.T, bias=True)))
    weights = np.interp(variances / variances[-1], (LEAST_VARIANCE, FULL_VARIANCE), (0, 1))
    kept = np.flatnonzero(weights)[::-1]
    weights, origin = weights[kept], middle + offsets.mean(axis=0)
    return Axes(origin, directions[:, kept] * weights, np.sqrt(variances[kept]) * weights, weights)
