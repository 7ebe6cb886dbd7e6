"""The triplets and pairs that ratings imply, drawn without listing them all."""

from typing import Literal

import numpy as np
from sklearn.utils import check_random_state, check_scalar

Rule = Literal["paper", "symmetric"]
Seed = int | np.random.RandomState | None


def rating_gaps(anchors: np.ndarray, ratings: np.ndarray, rule: Rule) -> np.ndarray:
    """How far each rating lies from each anchor's, shape (n_anchors, n_cases).

    Under either rule, (a, b, c) is a triplet when ``0 <= gap(b)`` and ``gap(b) + sigma < gap(c)``.
    The paper's rule looks only upward from the anchor; the symmetric one looks both ways.
    """
    if rule not in ("paper", "symmetric"):
        raise ValueError(f"rule must be 'paper' or 'symmetric', not {rule!r}.")
    gaps = ratings - anchors[..., None]
    return gaps if rule == "paper" else np.abs(gaps)


def margin(ratings: np.ndarray, sigma: float) -> float:
    """Sigma, and enough more that rounding never makes 0.3 - 0.2 differ from 0.2 - 0.1."""
    check_scalar(sigma, "sigma", (int, float, np.number), min_val=0)
    return float(sigma + 1e-12 * np.abs(ratings).max(initial=0))


def sample_triplets(
    ratings: np.ndarray,
    size: int,
    *,
    sigma: float = 0,
    rule: Rule = "symmetric",
    random_state: Seed = None,
) -> np.ndarray:
    """Draw distinct triplets uniformly, or take them all if there are no more than ``size``.

    Returns indices of shape (n_triplets, 3), in random order. In a row (a, b, c), case a should
    be closer to b than to c.
    """
    check_scalar(size, "n_triplets", (int, np.integer), min_val=1)
    ratings = np.asarray(ratings, dtype=float)
    width = margin(ratings, sigma)
    levels, members = np.unique(ratings, return_counts=True)

    def seen_from(level: int) -> tuple[np.ndarray, np.ndarray]:
        """Cases by rising gap, and how many are far enough beyond each but the first."""
        gaps = rating_gaps(levels[level : level + 1], ratings, rule)[0]
        order = np.argsort(gaps, kind="stable")[np.count_nonzero(gaps < 0) :]
        gaps = gaps[order]
        return order, len(gaps) - np.searchsorted(gaps, gaps[1:] + width, side="right")

    per_anchor = np.array([seen_from(level)[1].sum() for level in range(len(levels))], dtype=int)
    drawn_levels, offsets = _draw(members * per_anchor, size, _generator(random_state))
    triplets = np.empty((len(offsets), 3), dtype=np.intp)
    for level in np.unique(drawn_levels):
        rows = drawn_levels == level
        order, beyond = seen_from(level)
        anchor, pair = np.divmod(offsets[rows], per_anchor[level])
        near, far = _locate(beyond, pair)
        # The first case, left out above, stands in wherever the anchor would meet itself.
        near = np.where(near + 1 == anchor, 0, near + 1)
        triplets[rows] = order[np.column_stack([anchor, near, -1 - far])]
    return triplets


def sample_pairs(
    ratings: np.ndarray, size: int, *, random_state: Seed = None
) -> tuple[np.ndarray, np.ndarray]:
    """Draw up to ``size`` pairs rated the same and as many rated differently, each (n_pairs, 2)."""
    check_scalar(size, "n_pairs", (int, np.integer), min_val=1)
    generator = _generator(random_state)
    order = np.argsort(ratings, kind="stable")
    level_end = np.searchsorted(ratings[order], ratings[order], side="right")
    first, offset = _draw(level_end - np.arange(len(order)) - 1, size, generator)
    similar = np.column_stack([first, first + 1 + offset])
    first, offset = _draw(len(order) - level_end, size, generator)
    dissimilar = np.column_stack([first, level_end[first] + offset])
    return order[similar], order[dissimilar]


def _generator(random_state: Seed) -> np.random.Generator:
    # A RandomState would shuffle every triplet there is to draw a few without replacement.
    if isinstance(random_state, int):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))


def _draw(
    counts: np.ndarray, size: int, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    total = int(counts.sum())
    return _locate(counts, generator.choice(total, min(size, total), replace=False))


def _locate(counts: np.ndarray, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With groups of these sizes laid end to end: each position's group, and its place there."""
    ends = np.cumsum(counts)
    groups = np.searchsorted(ends, positions, side="right")
    return groups, positions - (ends - counts)[groups]
