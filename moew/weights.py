"""The weight function."""

import numpy as np
from scipy.special import expit

from moew.splits import Array


def example_weights(alphas: Array, embedding: Array, importance: Array) -> Array:
    """w = c · π · sigmoid(zᵀα), with c making each candidate's mean weight 1.

    ``alphas`` (K, d), ``embedding`` (n, d) and ``importance`` (n,) give weights (K, n).
    """
    # The floor keeps the mean above zero however far out a candidate lies.
    weights = importance * expit(np.maximum(alphas @ embedding.T, -100.0))
    return weights / weights.mean(axis=1, keepdims=True)
