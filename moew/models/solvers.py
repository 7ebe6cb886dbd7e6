"""Minimisers of Σ wᵢ·loss(designᵢ·θ) + ½ Σ penaltyⱼ·θⱼ²."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from sklearn.utils import check_scalar

from moew.models.losses import MarginLoss
from moew.splits import Array

BLOCK_ROWS = 4096
NEGLIGIBLE = 0.05  # Of the mean curvature.
MOST_MOVES = 6
FAR = 0.2  # In the loss per example that the next step promises to save.


@dataclass(frozen=True)
class Stopping:
    """A solver stops when a step promises to save under ``tol`` of loss per example."""

    tol: float = 1e-6
    max_iter: int = 1000

    def __post_init__(self) -> None:
        check_scalar(self.tol, "tol", Real, min_val=0, include_boundaries="neither")
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)


class Solution(NamedTuple):
    theta: Array
    n_iter: int
    converged: bool


def newton(
    design: Array,
    design32: Array,
    signs: Array,
    weights: Array,
    loss: MarginLoss,
    penalty: Array,
    start: Array,
    stopping: Stopping,
) -> Solution:
    """Damped Newton steps. The Hessian is approximate but the gradient is not, nor the optimum.

    Between fresh Hessians, which cost the most, BFGS updates keep the inverse up to date.
    """

    def evaluate(theta: Array) -> tuple[float, Array, Array]:
        losses, slopes, curvatures = loss(design @ theta, signs)
        pull = penalty * theta
        return weights @ losses + 0.5 * pull @ theta, (weights * slopes) @ design + pull, curvatures

    theta, stale = start, True
    value, gradient, curvatures = evaluate(theta)
    for n_iter in range(1, stopping.max_iter + 1):
        if stale:
            factor = _hessian_factor(design32, weights * curvatures, penalty)
            moves: list[tuple[Array, Array]] = []
        step = _bfgs_step(factor, moves, gradient)
        saving, size = float(gradient @ step), 1.0
        if saving < stopping.tol * len(design):
            return Solution(theta - step, n_iter, True)
        while (trial := evaluate(theta - size * step))[0] > value - 0.1 * size * saving:
            size /= 2
            if size < 1e-12:
                return Solution(theta, n_iter, False)
        move, change = -size * step, trial[1] - gradient
        moves.append((move, change))
        theta, (value, gradient, curvatures) = theta + move, trial
        poor = size < 1 or float(move @ change) <= 0 or saving > FAR * len(design)
        stale = poor or len(moves) == MOST_MOVES
    return Solution(theta, stopping.max_iter, False)


def lbfgs(
    design: Array,
    signs: Array,
    weights: Array,
    loss: Callable[[Array, Array], tuple[Array, ...]],
    penalty: Array,
    start: Array,
    stopping: Stopping,
) -> Solution:
    """For many features or classes, where a Hessian costs too much. θ is (features, outputs)."""

    def value_and_gradient(flat: Array) -> tuple[float, Array]:
        theta = flat.reshape(start.shape)
        losses, slopes, *_ = loss(design @ theta, signs)
        value = (weights @ losses).sum() + 0.5 * (penalty @ theta**2).sum()
        gradient = design.T @ (weights[:, None] * slopes) + penalty[:, None] * theta
        return value / len(design), gradient.ravel() / len(design)

    # L-BFGS has no such promise to go by. These are about as strict as Newton's test.
    options = {"maxiter": stopping.max_iter, "gtol": 10 * stopping.tol, "ftol": stopping.tol / 450}
    found = minimize(
        value_and_gradient, start.ravel(), jac=True, method="L-BFGS-B", options=options
    )
    return Solution(found.x.reshape(start.shape), max(found.nit, 1), found.success)


def _hessian_factor(design32: Array, curvatures: Array, penalty: Array) -> Array:
    """The Cholesky factor of about Xᵀ diag(curvatures) X + diag(penalty)."""
    # Rows far from the boundary add next to nothing, and are often the majority.
    rows = np.flatnonzero(curvatures > NEGLIGIBLE * curvatures.mean())
    hessian = np.zeros((len(penalty), len(penalty)))
    for first in range(0, len(rows), BLOCK_ROWS):
        chosen = rows[first : first + BLOCK_ROWS]
        block = design32[chosen]
        block *= np.sqrt(curvatures[chosen, None], dtype=np.float32)
        hessian += block.T @ block
    # Inflating the diagonal a little outweighs rounding, even with duplicated features.
    diagonal = hessian.diagonal() * (1 + 1e-5) + penalty + 1e-6
    np.fill_diagonal(hessian, diagonal)
    factor, failed = lapack.dpotrf(hessian.T, lower=True, overwrite_a=True, clean=False)
    return np.diag(np.sqrt(diagonal)) if failed else factor


def _bfgs_step(factor: Array, moves: list[tuple[Array, Array]], gradient: Array) -> Array:
    """The inverse Hessian times ``gradient``, corrected by each (move, change of gradient)."""
    if not moves:
        return lapack.dpotrs(factor, gradient, lower=True)[0]
    *earlier, (move, change) = moves
    curvature = move @ change
    along = move @ gradient / curvature
    step = _bfgs_step(factor, earlier, gradient - along * change)
    return step + move * (along - change @ step / curvature)
