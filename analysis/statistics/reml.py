"""The restricted likelihood of a model with raters' own slopes and crossed intercepts.

General solvers factor one sparse matrix over every random effect. Here each rater's effects are
a small block of their own, so all the blocks are eliminated at once, and what remains is a dense
system over the cases and the fixed effects. A block is no larger than the rater's number of
answers or of effects, whichever is less, and the search never reads the answers themselves.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.optimize import OptimizeResult, minimize

# Answers without noise would send a variance ratio to infinity, and the residual to zero.
LARGEST_RATIO = 1e6
LEAST_NOISE = 1e-9
ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Crossing:
    """
    Attributes
    ----------
    X : (n_answers, n_columns)
    y, raters : (n_answers,)
        Raters are numbered from 0.
    fixed : (n_columns, n_fixed)
        Takes X to fixed effects of full rank.
    own : (n_own,)
        The columns of X on which each rater has an effect of their own.
    """

    X: np.ndarray
    y: np.ndarray
    raters: np.ndarray
    fixed: np.ndarray
    own: np.ndarray

    @cached_property
    def rows_by_rater(self) -> list[np.ndarray]:
        ends = np.bincount(self.raters).cumsum()
        return np.split(np.argsort(self.raters, kind="stable"), ends[:-1])

    @cached_property
    def batches(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Raters with equally many answers, and their rows, few enough to be held at once."""
        sizes, found = np.bincount(self.raters), []
        for size in np.unique(sizes):
            alike, step = np.flatnonzero(sizes == size), max(ROWS_AT_ONCE // size, 1)
            for raters in np.split(alike, range(step, len(alike), step)):
                found.append((raters, np.array([self.rows_by_rater[one] for one in raters])))
        return found


@dataclass(frozen=True)
class Optimum:
    """The model at given variances, each as a ratio to that of the noise.

    The shared effects are the crossed intercepts, followed by the fixed effects. Z is one rater's
    rows of their own columns, with the QR decomposition QR, V is I + R diag(own_ratios) Rᵀ, and P
    is the projection of restricted maximum likelihood.
    """

    own_ratios: np.ndarray  # (n_own,)
    factor_ratios: np.ndarray  # (n_factors,)
    deviance: float
    gradient: np.ndarray  # in all the ratios
    noise: float  # its variance
    shared: np.ndarray  # (n_shared,)
    shared_covariance: np.ndarray  # (n_shared, n_shared), over the noise's variance
    effects: np.ndarray  # (n_raters, n_own)
    roots: np.ndarray  # (n_raters, depth, n_own): R
    inverses: np.ndarray  # (n_raters, depth, depth): V⁻¹
    projections: np.ndarray  # (n_raters, depth, depth): QᵀPQ
    influence: np.ndarray  # (n_raters, depth, n_fixed): of Qᵀy on the fixed effects' estimates

    @cached_property
    def leverage(self) -> np.ndarray:
        """How each rater's effects would move the fixed ones: (n_raters, n_own, n_fixed)."""
        return self.roots.mT @ self.influence

    @cached_property
    def learned(self) -> np.ndarray:
        """The share of each effect's variance that its rater's answers remove: as `effects`."""
        return (self.roots * (self.inverses @ self.roots)).sum(axis=1) * self.own_ratios


class Likelihood:
    """Holds the sums of products that the likelihood depends on.

    Each of `factors` gives every answer's level, from 0. Raters share the levels' intercepts.
    `rounding` counts as one more residual, so that a few answers cannot rule out noise by luck.
    """

    def __init__(
        self, design: Crossing, factors: Sequence[np.ndarray], rounding: float = 0
    ) -> None:
        X, y, fixed, own = design.X, design.y, design.fixed, design.own
        sizes = [int(factor.max()) + 1 for factor in factors]
        self.factor_of = np.repeat(np.arange(len(sizes)), sizes)
        self.n_own, self.n_levels, self.freedom = len(own), sum(sizes), len(y) - fixed.shape[1]

        # The shared effects' columns and then y: against themselves, and against each rater's Q.
        levels = sparse.hstack([sparse.csr_array((len(y), 0)), *map(_indicators, factors)], "csr")
        by_level = np.column_stack([levels.T @ X @ fixed, levels.T @ y])
        with_y = (y @ X @ fixed)[:, None]
        dense = np.block([[fixed.T @ (X.T @ X) @ fixed, with_y], [with_y.T, y @ y + rounding**2]])
        self.products = np.block([[(levels.T @ levels).toarray(), by_level], [by_level.T, dense]])
        n_raters, starts = len(design.rows_by_rater), np.cumsum([0, *sizes])
        depth = min(len(own), max(map(len, design.rows_by_rater)))
        self.roots = np.zeros((n_raters, depth, len(own)))
        self.cross_products = np.zeros((n_raters, depth, len(self.products)))
        for raters, rows in design.batches:
            Q, R = np.linalg.qr(X[rows][:, :, own])
            used = slice(R.shape[1])
            self.roots[raters, used] = R
            shared = np.concatenate([X[rows] @ fixed, y[rows, None]], axis=2)
            self.cross_products[raters, used, self.n_levels :] = Q.mT @ shared
            for start, factor in zip(starts, factors, strict=False):
                places = raters[:, None], used, start + factor[rows]
                np.add.at(self.cross_products, places, Q)  # type: ignore[arg-type]

        # For each variance, how many effects it has, and how many answers inform one of them.
        self.counts = np.array([n_raters] * len(own) + sizes, dtype=float)
        self.exposure = len(y) / self.counts

    def maximise(self, *, tol: float, max_iter: int) -> tuple[Optimum, OptimizeResult]:
        """Search on a scale where the deviance is about equally curved in every direction."""
        stretch = np.sqrt(self.counts)

        def ratios_at(point: np.ndarray) -> np.ndarray:
            return np.expm1(point / stretch) / self.exposure

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            ratios = ratios_at(point)
            solution = self.solve(ratios)
            return solution.deviance, solution.gradient * (ratios + 1 / self.exposure) / stretch

        if not len(stretch):
            return self.solve(stretch), OptimizeResult(nit=0, status=0)
        found = minimize(
            objective,
            stretch * np.log1p(0.05 * self.exposure),
            jac=True,
            method="L-BFGS-B",
            bounds=[(0, top) for top in stretch * np.log1p(LARGEST_RATIO * self.exposure)],
            options={"gtol": tol, "ftol": 1e-13, "maxiter": max_iter},
        )
        return self.solve(ratios_at(found.x)), found

    def solve(self, ratios: np.ndarray) -> Optimum:
        own, crossed = ratios[: self.n_own], ratios[self.n_own :]
        levels, fixed, width = slice(self.n_levels), slice(self.n_levels, None), len(self.products)

        roots, cross = self.roots, self.cross_products
        blocks = np.eye(roots.shape[1]) + (roots * own) @ roots.mT
        inverses = np.linalg.inv(blocks)
        damped = inverses @ cross
        reduced = self.products - np.tensordot(cross, cross - damped, ((0, 1), (0, 1)))
        products, targets = reduced[:-1, :-1], reduced[:-1, -1]

        # Scaling by standard deviations, and not adding precisions, lets a variance be zero.
        scale = np.ones(width - 1)
        scale[levels] = np.sqrt(crossed[self.factor_of])
        system = products * scale * scale[:, None]
        system[np.diag_indices(self.n_levels)] += 1
        log_determinant, inverse = _inverted(system)
        covariance = inverse * scale * scale[:, None]
        shared = covariance @ targets
        noise = max(reduced[-1, -1] - targets @ shared, 0) / self.freedom + LEAST_NOISE

        # A variance's gradient is its effects' precision, less their squared pull on the answers.
        couplings = damped[:, :, :-1]
        influence = np.tensordot(couplings, covariance, 1)
        projections = inverses - influence @ couplings.mT
        precision = np.einsum("ijk,ijk->k", roots, projections @ roots)
        pulls = np.einsum("ij,ijk->ik", damped[:, :, -1] - couplings @ shared, roots)
        by_level = products[levels]
        level_precision = by_level.diagonal() - (by_level @ covariance * by_level).sum(axis=1)
        level_pulls = targets[levels] - by_level @ shared
        gradient = [
            *(precision - np.square(pulls).sum(axis=0) / noise),
            *np.bincount(self.factor_of, level_precision - level_pulls**2 / noise),
        ]
        log_determinant += np.linalg.slogdet(blocks)[1].sum()
        return Optimum(
            own_ratios=own,
            factor_ratios=crossed,
            deviance=log_determinant + self.freedom * np.log(noise),
            gradient=np.array(gradient),
            noise=noise,
            shared=shared,
            shared_covariance=covariance,
            effects=pulls * own,
            roots=roots,
            inverses=inverses,
            projections=projections,
            influence=influence[:, :, fixed].copy(),
        )


def _indicators(codes: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))


def _inverted(system: np.ndarray) -> tuple[float, np.ndarray]:
    """The log determinant and the inverse of a positive definite matrix."""
    factor = np.linalg.cholesky(system)
    root, _ = lapack.dtrtri(factor, lower=True)
    return 2 * np.log(factor.diagonal()).sum(), root.T @ root
