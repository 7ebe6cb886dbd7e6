"""Linear algebra that the learners share."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import OptimizeResult, minimize

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]

BLOCK_CELLS = 2**16


def row_blocks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """Slices that cut a table of distances into pieces small enough for the processor's cache."""
    step = max(1, BLOCK_CELLS // n_columns)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def standardise(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """X in standard units, and each feature's unit. A constant one's is infinite, so it is 0."""
    scale = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
    return (X - X.mean(axis=0)) / scale, scale


def whitening(X: np.ndarray) -> np.ndarray:
    """A map of shape (rank, n_features) under which the cases have unit covariance.

    Directions in which the cases do not vary, such as a constant column or the sum of one
    category's indicators, are left out.
    """
    standard, scale = standardise(X)
    variances, directions = np.linalg.eigh(standard.T @ standard / len(X))
    kept = variances > 1e-10
    return (directions[:, kept] / np.sqrt(variances[kept])).T / scale


def main_plane(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points on the two directions that hold most of their spread, and each one's share."""
    # A column of zeros gives a metric on a single feature its second direction.
    centred = np.pad(points - points.mean(axis=0), ((0, 0), (0, 1)))
    positions, spreads, _ = np.linalg.svd(centred, full_matrices=False)
    return positions[:, :2] * spreads[:2], spreads[:2] ** 2 / (np.square(spreads).sum() or 1)


def differences(X: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """``X[first] - X[second]`` as columns, the layout in which the objectives run fastest."""
    return X.T.take(first, axis=1) - X.T.take(second, axis=1)


def distances_between(points: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The distance within each pair of rows, in little memory however many the columns."""
    squares = np.empty(len(pairs))
    for block in row_blocks(len(pairs), points.shape[1]):
        gaps = points.take(pairs[block, 0], axis=0) - points.take(pairs[block, 1], axis=0)
        squares[block] = np.einsum("ij,ij->i", gaps, gaps)
    return np.sqrt(squares)


def triplet_differences(X: np.ndarray, triplets: np.ndarray) -> np.ndarray:
    """Every triplet's a - b, then every a - c: shape (n_features, 2 * n_triplets)."""
    return differences(X, np.tile(triplets[:, 0], 2), triplets[:, 1:].T.ravel())


def lengths(columns: np.ndarray) -> np.ndarray:
    """Each column's length, kept just above zero so that identical cases have a gradient."""
    return np.sqrt(np.einsum("ij,ij->j", columns, columns) + 1e-18)


def descend(
    objective: Objective, start: np.ndarray, *, tol: float, max_iter: int, scale: np.ndarray | float
) -> OptimizeResult:
    """Minimise by L-BFGS until a step gains less than ``tol`` of the value.

    The search runs on ``L * scale``. With each feature's spread as its scale, features in very
    different units converge together.
    """
    # SciPy's stopping rule is relative only for values above 1.
    unit = abs(objective(start)[0]) / 1000 or 1.0

    def flat(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = objective(parameters.reshape(start.shape) / scale)
        return value / unit, (gradient / scale).ravel() / unit

    options = {"ftol": tol, "maxiter": max_iter}
    found = minimize(flat, (start * scale).ravel(), jac=True, method="L-BFGS-B", options=options)
    found.x = found.x.reshape(start.shape) / scale
    return found
