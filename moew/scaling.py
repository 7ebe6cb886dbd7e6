"""Putting columns on one scale."""

import numpy as np

from moew.splits import Array


def center_and_scale(X: Array) -> tuple[Array, Array]:
    """Each column's mean and standard deviation, with 1 for a constant column."""
    center, scale = X.mean(axis=0), X.std(axis=0)
    return center, np.where(scale > 1e-12 * np.abs(center), scale, 1.0)


def standardize(X: Array) -> Array:
    center, scale = center_and_scale(X)
    return (X - center) / scale


def principal_components(X: Array, count: int) -> Array:
    """Up to ``count`` leading components of centred ``X``, each of unit variance."""
    wide = X.shape[1] > len(X)
    variances, axes = np.linalg.eigh((X @ X.T if wide else X.T @ X) / len(X))
    kept = np.flatnonzero(variances > 1e-9)[::-1][:count]
    scores = axes[:, kept] * np.sqrt(len(X)) if wide else X @ (axes / _root(variances))[:, kept]
    # An eigenvector's sign is arbitrary; fixing it keeps results alike across LAPACK builds.
    return scores * np.where((scores**3).sum(axis=0) < 0, -1, 1)


def whiten(columns: Array) -> Array:
    """Uncorrelated, unit-variance columns that span the same space, taken in order."""
    basis: list[Array] = []
    for column in standardize(columns).T:
        for earlier in basis:
            column = column - earlier * (earlier @ column) / len(column)
        if column.std() > 1e-6:
            basis.append(column / column.std())
    return np.array(basis).reshape(-1, len(columns)).T


def _root(variances: Array) -> Array:
    return np.sqrt(np.maximum(variances, 1e-9))
