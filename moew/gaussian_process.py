"""Gaussian process regression with an RBF kernel, over a fixed set of proposals."""

import numpy as np
from scipy.spatial.distance import cdist

from moew.splits import Array

LENGTH_SCALES = np.array([0.25, 0.5, 1.0, 2.0])  # In radii of the ball.
NOISE_RATIOS = np.array([0.001, 0.01, 0.03, 0.1, 0.3, 1.0])  # Noise over signal variance.


class Posterior:
    """The belief about each proposal's score, given the scored points.

    The length scale, noise and amplitude maximise the marginal likelihood over a grid. One
    eigendecomposition per length scale serves every noise level.
    """

    def __init__(self, points: Array, scores: Array, proposals: Array, radius: float) -> None:
        offset, spread = scores.mean(), scores.std() or 1.0
        targets = (scores - offset) / spread
        lengths = radius * LENGTH_SCALES
        distances = cdist(points, points, "sqeuclidean")
        values, vectors = np.linalg.eigh(np.exp(-distances / (2 * lengths[:, None, None] ** 2)))
        rotated = targets @ vectors
        variances = values[:, None, :] + NOISE_RATIOS[:, None]
        amplitudes = (rotated[:, None, :] ** 2 / variances).mean(axis=2)
        if not targets.any():
            amplitudes[:] = 1.0  # Equal scores say nothing of the scale, so keep exploring.
        cost = np.log(amplitudes) + np.log(variances).mean(axis=2)
        best = np.unravel_index(cost.argmin(), cost.shape)

        self.length_scale = float(lengths[best[0]])
        self.noise_ratio = float(NOISE_RATIOS[best[1]])
        self.amplitude = float(np.sqrt(amplitudes[best]) * spread)
        self._proposals, self._scaled = proposals, proposals / self.length_scale
        self._half_norms = 0.5 * (self._scaled**2).sum(axis=1)
        root = np.sqrt(variances[best])
        # The posterior covariance is the prior's less factors.T @ factors.
        self._factors = (vectors[best[0]] / root).T @ self._kernel(points)
        self._updates: list[Array] = []
        self._variance = 1 - np.einsum("ij,ij->j", self._factors, self._factors)
        self.mean: Array = offset + spread * (rotated[best[0]] / root) @ self._factors

    @property
    def deviation(self) -> Array:
        return self.amplitude * np.sqrt(np.maximum(self._variance, 0))

    def observe(self, index: int, score: float) -> None:
        """Condition on a score for one proposal, by a rank-one update."""
        prior = self._kernel(self._proposals[[index]])[0]
        covariance = prior - self._factors[:, index] @ self._factors
        for factor in self._updates:
            covariance -= factor[index] * factor
        root = np.sqrt(covariance[index] + self.noise_ratio)
        factor = covariance / root
        self.mean = self.mean + factor * (score - self.mean[index]) / root
        self._variance = self._variance - factor**2
        self._updates.append(factor)

    def _kernel(self, points: Array) -> Array:
        scaled = points / self.length_scale
        exponent = scaled @ self._scaled.T
        exponent -= 0.5 * (scaled**2).sum(axis=1, keepdims=True)
        exponent -= self._half_norms
        return np.exp(exponent, out=exponent)
