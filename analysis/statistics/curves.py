"""Terms that let a number's effect bend: natural cubic splines, less their straight part."""

import numpy as np
from scipy.interpolate import CubicSpline

# A bend is fitted only where this many cases, beyond those at the commonest value, can shape it.
CASES_FOR_A_BEND = 12


def fitting_curves(values: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The knots, and for each of up to `most` curves a row of its heights there.

    Over these values the curves are uncorrelated with each other and with a straight line.
    """
    distinct, counts = np.unique(values := values[~np.isnan(values)], return_counts=True)
    bends = min(most, len(distinct) - 2, (len(values) - counts.max(initial=0)) // CASES_FOR_A_BEND)
    if bends < 1:
        return np.empty(0), np.empty((0, 0))
    # Between even steps and quantiles, which would pile up where many values are the same.
    steps = np.linspace(0, 1, bends + 2)
    knots = (np.quantile(values, steps) + np.quantile(distinct[[0, -1]], steps)) / 2
    line = (knots - knots.mean()) / knots.std()
    heights = np.column_stack([np.ones(len(knots)), line, np.eye(len(knots))[:, 2:]])
    triangle = np.linalg.qr(curve(values, knots, heights) / np.sqrt(len(values))).R
    if np.abs(triangle.diagonal()).min() < 1e-3:  # no value lies where some knot matters
        return fitting_curves(values, bends - 1)
    return knots, np.linalg.solve(triangle.T, heights.T)[2:]


def curve(values: np.ndarray, knots: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The natural cubic spline through these points. It is level beyond the outer knots."""
    return CubicSpline(knots, heights, bc_type="natural")(np.clip(values, knots[0], knots[-1]))
