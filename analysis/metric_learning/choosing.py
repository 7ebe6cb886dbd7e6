"""Which triplets to ask next."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.utils import check_array, check_random_state, check_scalar
from sklearn.utils.extmath import randomized_svd

from analysis.metric_learning.answers import MOST_CASES, check_questions, number_participants
from analysis.metric_learning.base import NothingToLearn
from analysis.metric_learning.comparisons import TripletEmbedding, TripletMetric, triplet_margins
from analysis.metric_learning.constraints import Seed
from analysis.metric_learning.geometry import distances_between, standardise
from analysis.statistics.frames import all_numbers

MOST_CHOSEN = 10_000
CANDIDATES = 10_000
SHORTLIST = 2000
MEASURED_ON = 3000  # random triplets, over which doubt is measured
# The doubt about a metric is tracked along this many of its axes, and directions of the features.
AXES, DIRECTIONS = 6, 40
# Wider features are first cut to this many principal components.
MOST_FEATURES = 200
# With fewer answers than this for each case, an embedding is too rough to choose by.
ANSWERS_PER_CASE = 5


def choose_triplets(
    X: ArrayLike | None,
    triplets: ArrayLike,
    n: int,
    *,
    participants: ArrayLike | None = None,
    n_cases: int | None = None,
    embedded: bool = False,
    random_state: Seed = None,
) -> np.ndarray:
    """The n triplets whose answers would teach the most, given the answers so far.

    It fits the answers, and takes a normal approximation around the fit. From random candidates it
    picks, one by one, that which most reduces the doubt about the answers to random triplets,
    allowing for what the earlier picks will teach. With no answers yet, it picks at random.

    Parameters
    ----------
    X : (n_cases, n_features) or None
        For cases without features, give None and ``n_cases``.
    triplets, participants
        The answers so far, as for ``TripletMetric.fit``.
    embedded : bool
        As for ``TripletMetric``.

    Returns
    -------
    (n, 3)
        Distinct questions, the most useful first: an anchor, and two other cases in random order.
        There are fewer only if the cases allow no more.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(30, 2))
    >>> choose_triplets(X, [[0, 1, 2], [3, 4, 5]], 10, random_state=0).shape
    (10, 3)
    """
    if X is not None:
        given = check_array(all_numbers(X), dtype=np.float64, input_name="X")
        X = np.asarray(given - given.mean(axis=0) if embedded else standardise(given)[0])
        if n_cases not in (None, len(X)):
            raise ValueError(f"n_cases is {n_cases}, but X has {len(X)} rows.")
        n_cases = len(X)
    elif n_cases is None:
        raise ValueError("Without features, say how many cases there are with n_cases.")
    check_scalar(n_cases, "The number of cases", (int, np.integer), min_val=3, max_val=MOST_CASES)
    check_scalar(n, "n", (int, np.integer), min_val=0, max_val=MOST_CHOSEN)
    answered = check_questions(triplets, 3, n_cases)
    random = check_random_state(random_state)
    candidates = _distinct_triplets(n_cases, max(CANDIDATES, 10 * n), random)
    n = min(n, len(candidates))
    if not n or len(answered) < (ANSWERS_PER_CASE * n_cases if X is None else 1):
        return candidates[:n]

    with warnings.catch_warnings(action="ignore", category=NothingToLearn):
        if X is None:
            fitted = TripletEmbedding(tol=1e-5, random_state=random).fit(
                answered, participants=participants, n_cases=n_cases
            )
        else:
            if X.shape[1] > MOST_FEATURES:
                X = X @ _widest(X, MOST_FEATURES)
            fitted = quick_metric(X, random, embedded=embedded)
            fitted.fit(X, answered, participants)
    if fitted.fallback_reason_:
        return candidates[:n]
    reliability = np.ones(len(answered))
    if participants is not None:
        reliability = fitted.reliability_[number_participants(participants, len(answered))[0]]
    if X is None:
        return _for_embedding(fitted, answered, reliability, candidates, n)
    return _for_metric(fitted, X, answered, reliability, candidates, n)


def quick_metric(X: np.ndarray, random_state: Seed, *, embedded: bool) -> TripletMetric:
    """A learner for X whose penalty needs no cross-validation."""
    variance = (X.var(axis=0).sum() or 1) if embedded else X.shape[1]
    return TripletMetric(
        penalty=np.sqrt(variance), embedded=embedded, tol=1e-5, random_state=random_state
    )


def _distinct_triplets(n_cases: int, size: int, random: np.random.RandomState) -> np.ndarray:
    """Up to this many different questions, in random order."""
    others = n_cases - 1
    total = n_cases * others * (others - 1) // 2
    numbers = np.random.default_rng(random.randint(2**31)).choice(total, min(size, total), False)
    # The others stand in a ring, and a pair is one of them with another up to half way round.
    pair, anchor = np.divmod(numbers, n_cases)
    reach, first = np.divmod(pair, others)
    options = np.column_stack([first, (first + reach + 1) % others])
    options += options >= anchor[:, None]
    swapped = random.random_sample((len(options), 1)) < 0.5
    return np.column_stack([anchor, np.where(swapped, options[:, ::-1], options)])


def _widest(X: np.ndarray, n_directions: int) -> np.ndarray:
    """The leading principal axes, leaving out any along which the cases do not vary."""
    _, sizes, directions = randomized_svd(X, n_directions, n_iter=2, random_state=0)
    return directions[sizes >= 1e-6 * sizes[0]].T


def _information(margins: np.ndarray, reliability: np.ndarray | float = 1.0) -> np.ndarray:
    """Fisher's information about its margin in one answer."""
    attentive = expit(margins.clip(-30, 30))
    chance = 0.5 + reliability * (attentive - 0.5)
    return (reliability * attentive * (1 - attentive)) ** 2 / (chance * (1 - chance))


def _expected_information(margins: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The same, averaged over the doubt about the margin, by MacKay's approximation."""
    damping = 1 / np.sqrt(1 + np.pi * variances / 8)
    return damping * _information(damping * margins)


def _headings(points: np.ndarray, triplets: np.ndarray) -> np.ndarray:
    """A margin's slope in its second case's coordinates and its third's: shape (n, 2, AXES)."""
    near, far = (distances_between(points, triplets[:, [0, side]]) + 1e-9 for side in (1, 2))
    return _gaps(points[:, :AXES], triplets) / np.column_stack([-near, far])[:, :, None]


def _gaps(points: np.ndarray, triplets: np.ndarray) -> np.ndarray:
    return points.take(triplets[:, 1:], axis=0) - points.take(triplets[:, :1], axis=0)


def _for_metric(
    fitted: TripletMetric,
    X: np.ndarray,
    answered: np.ndarray,
    reliability: np.ndarray,
    candidates: np.ndarray,
    n: int,
) -> np.ndarray:
    """Greedy A-optimal design. ``doubt`` is the covariance of the map's entries."""
    axes = np.linalg.svd(fitted.components_, hermitian=True)[0]
    points = X @ fitted.components_.T @ axes
    if X.shape[1] > DIRECTIONS:
        X = X @ np.linalg.qr(np.hstack([axes[:, :AXES], _widest(X, DIRECTIONS - AXES)]))[0]

    def slopes(triplets: np.ndarray) -> np.ndarray:
        """Each margin's gradient in the map."""
        headings = _headings(points, triplets).swapaxes(1, 2)
        return (headings @ _gaps(X, triplets)).reshape(len(triplets), -1)

    known = slopes(answered)
    known *= np.sqrt(_information(triplet_margins(points, answered), reliability))[:, None]
    doubt = np.linalg.inv(known.T @ known + 2 * fitted.penalty_ * np.eye(known.shape[1]))
    offered, margins = slopes(candidates), triplet_margins(points, candidates)
    spread = offered @ doubt
    variances = np.einsum("ij,ij->i", spread, offered)
    weights = _expected_information(margins, variances)
    # Doubt matters where the answer is in the balance.
    stakes = (offered[:MEASURED_ON].T * weights[:MEASURED_ON]) @ offered[:MEASURED_ON]
    gains = np.einsum("ij,ij->i", spread @ stakes, spread)

    best = np.argsort(-gains / (1 / weights + variances), kind="stable")[: max(SHORTLIST, 2 * n)]
    offered, gains, variances = offered[best], gains[best], variances[best]
    noise = 1 / weights[best]
    picks: list[int] = []
    for _ in range(n):
        worth = gains / (noise + variances)
        worth[picks] = -np.inf
        picks.append(pick := int(worth.argmax()))
        # Its answer will take ``learned @ learned.T`` from the doubt, whichever way it falls.
        learned = doubt @ offered[pick] / np.sqrt(noise[pick] + variances[pick])
        at_stake = stakes @ learned
        shared, moved = offered @ learned, offered @ (doubt @ at_stake)
        gains += shared * (shared * (learned @ at_stake) - 2 * moved)
        variances -= shared**2
        doubt -= np.outer(learned, learned)
    return candidates[best[picks]]


def _for_embedding(
    fitted: TripletEmbedding,
    answered: np.ndarray,
    reliability: np.ndarray,
    candidates: np.ndarray,
    n: int,
) -> np.ndarray:
    """The same choice, with the doubt about each case's place taken as its own."""
    points = fitted.embedding_[:, :AXES]

    def slopes(triplets: np.ndarray) -> np.ndarray:
        headings = _headings(fitted.embedding_, triplets)
        return np.concatenate([-headings.sum(axis=1, keepdims=True), headings], axis=1)

    def by_case(triplets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        sums, slope = np.zeros((len(points), AXES, AXES)), slopes(triplets)
        np.add.at(sums, triplets, np.einsum("t,tci,tcj->tcij", weights, slope, slope))
        return sums

    known = by_case(answered, _information(fitted.decision_function(answered), reliability))
    doubt = np.linalg.inv(known + 2 * fitted.penalty_ * np.eye(AXES))
    offered, margins = slopes(candidates), fitted.decision_function(candidates)
    stakes = by_case(candidates, _information(margins))
    stakes /= np.bincount(candidates.ravel(), minlength=len(points)).clip(1)[:, None, None]

    def assess(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's worth, and what its answer would take from its cases' doubt."""
        spread = np.einsum("tcij,tcj->tci", doubt[candidates[rows]], offered[rows])
        variances = np.einsum("tci,tci->t", spread, offered[rows])
        noise = 1 / _expected_information(margins[rows], variances)
        learned = spread / np.sqrt(noise + variances)[:, None, None]
        return np.einsum("tci,tcij,tcj->t", learned, stakes[candidates[rows]], learned), learned

    columns = candidates.T.copy()
    worth = assess(np.arange(len(candidates)))[0]
    picks: list[int] = []
    for _ in range(n):
        picks.append(pick := int(worth.argmax()))
        learned = assess(np.array([pick]))[1][0]
        doubt[candidates[pick]] -= learned[:, :, None] * learned[:, None, :]
        touched = np.flatnonzero(np.isin(columns, candidates[pick], kind="sort").any(axis=0))
        worth[touched] = assess(touched)[0]
        worth[picks] = -np.inf
    return candidates[picks]
