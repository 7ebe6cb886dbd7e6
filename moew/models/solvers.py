"""Minimisers of Σ wᵢ·loss(designᵢ·θ) + ½ Σ penaltyⱼ·θⱼ²."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import minimize

from moew.models.losses import MarginLoss
from moew.splits import Array

BLOCK_ROWS = 4096
TOLERANCE = 1e-5  # Of the loss per example that one more Newton step would save.


def newton(
    design: Array,
    design32: Array,
    signs: Array,
    weights: Array,
    loss: MarginLoss,
    penalty: Array,
    start: Array,
) -> Array:
    """Damped Newton steps. Only the Hessian is in single precision, so the optimum is exact."""

    def evaluate(theta: Array) -> tuple[float, Array, Array]:
        losses, slopes, curvatures = loss(design @ theta, signs)
        return weights @ losses + 0.5 * penalty @ theta**2, slopes, curvatures

    theta = start
    value, slopes, curvatures = evaluate(theta)
    for _ in range(200):
        gradient = (weights * slopes) @ design + penalty * theta
        step = _solve(_gram(design32, weights * curvatures), penalty, gradient)
        saving, size = gradient @ step, 1.0
        while (trial := evaluate(theta - size * step))[0] > value - 0.1 * size * saving:
            size /= 2
            if size < 1e-12:
                return theta
        theta, (value, slopes, curvatures) = theta - size * step, trial
        if saving < 2 * TOLERANCE * len(design):
            break
    return theta


def lbfgs(
    design: Array,
    signs: Array,
    weights: Array,
    loss: Callable[[Array, Array], tuple[Array, ...]],
    penalty: Array,
    start: Array,
) -> Array:
    """For many features or classes, where a Hessian costs too much. θ is (features, outputs)."""

    def value_and_gradient(flat: Array) -> tuple[float, Array]:
        theta = flat.reshape(start.shape)
        losses, slopes, *_ = loss(design @ theta, signs)
        value = (weights @ losses).sum() + 0.5 * (penalty @ theta**2).sum()
        gradient = design.T @ (weights[:, None] * slopes) + penalty[:, None] * theta
        return value / len(design), gradient.ravel() / len(design)

    options = {"maxiter": 1000, "gtol": 1e-5}
    found = minimize(
        value_and_gradient, start.ravel(), jac=True, method="L-BFGS-B", options=options
    )
    return found.x.reshape(start.shape)


def _gram(design32: Array, weights: Array) -> Array:
    """The upper triangle of Xᵀ diag(weights) X, in blocks that stay in the cache."""
    # The floor keeps products out of the denormal range, where they are many times slower.
    roots = np.sqrt(np.maximum(weights, 1e-12), dtype=np.float32)[:, None]
    gram = np.zeros((design32.shape[1],) * 2, order="F")
    for first in range(0, len(design32), BLOCK_ROWS):
        rows = slice(first, first + BLOCK_ROWS)
        gram += blas.ssyrk(1.0, (design32[rows] * roots[rows]).T)
    return gram


def _solve(gram: Array, penalty: Array, gradient: Array) -> Array:
    # Inflating the diagonal a little outweighs rounding, even with duplicated features.
    np.fill_diagonal(gram, gram.diagonal() * (1 + 1e-5) + penalty + 1e-6)
    _, step, failed = lapack.dposv(gram, gradient)
    return gradient / gram.diagonal() if failed else step
