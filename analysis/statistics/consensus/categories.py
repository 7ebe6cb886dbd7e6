"""Each case's label: the option that most attentive raters would choose.

This is Dawid and Skene's model, in which each rater has a matrix of confusions, with additions
that keep its probabilities honest. Matrices start from the panel's. No vote is weighed by a matrix
that it helped to estimate. A rater may ignore the cases. And a case may be contested: its votes
then follow shares of its own, under a Dirichlet prior.

Arrays have options along their first axis, which NumPy sums over quickest.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse, special

from analysis.statistics.consensus.attention import FIRST_GUESS, attention_from
from analysis.statistics.consensus.design import Design

MOST_ROUNDS = 40
PANEL_STEPS, PANEL_CASES = 16, 2000  # in each round
TOLERANCE = 5e-3  # of the mean change in a case's probabilities
PRIOR_VOTES = 8  # the panel's weight in each row of a rater's matrix
CONTESTED_VOTES = 3  # the Dirichlet prior's total
LEAD = 1.5  # the least by which the panel prefers a plain case's label to any other


class Categories(NamedTuple):
    """`probabilities` is shaped (n_cases, n_options). `attention` has an entry for each rater."""

    probabilities: np.ndarray
    attention: np.ndarray

    @property
    def weight(self) -> np.ndarray:
        return self.attention


def estimate_categories(design: Design, votes: np.ndarray, n_options: int) -> Categories:
    """`votes` numbers each rating's option from 0."""
    cast = _Votes(design, votes, n_options)
    attention = np.full(design.shape[1], FIRST_GUESS)
    counts = cast.counts(attention)
    labels = counts / counts.sum(axis=0)
    panel = _Panel.of(counts, np.vstack([0.7 * labels, np.full(design.shape[0], 0.3)]))
    for _ in range(MOST_ROUNDS):
        before, panel = labels, panel.refitted(counts)
        labels, attention = cast.update(labels, attention, counts, panel)
        counts = cast.counts(attention)
        if np.abs(labels - before).sum(axis=0).mean() < TOLERANCE:
            break
    return Categories(labels.T, attention)


class _Panel(NamedTuple):
    """What the counts of votes say, whoever cast them.

    It alone decides which cases are contested. Told who voted, a model would call too many plain,
    since only there can it use what it knows of each rater.

    Attributes
    ----------
    confusions
        The chance of each vote, in a row for each plain label.
    shares
        Of cases: those with each plain label, and then the contested.
    contested
        Each case's chance of being so.
    """

    confusions: np.ndarray
    shares: np.ndarray
    contested: np.ndarray

    @classmethod
    def of(cls, counts: np.ndarray, states: np.ndarray) -> Self:
        tallies = states[:-1] @ counts.T + 1 / len(counts) + 3 * np.eye(len(counts))
        rivals = (tallies - np.diag(tallies.diagonal())).max(axis=1)
        np.fill_diagonal(tallies, np.maximum(tallies.diagonal(), LEAD * rivals))
        sizes = states.sum(axis=1) + 1
        return cls(tallies / tallies.sum(axis=1, keepdims=True), sizes / sizes.sum(), states[-1])

    def refitted(self, counts: np.ndarray) -> Self:
        prior = _contested_prior(counts)
        contested = (special.gammaln(counts + prior) - special.gammaln(prior)).sum(axis=0)
        contested -= special.gammaln(counts.sum(axis=0) + CONTESTED_VOTES)
        contested += special.gammaln(CONTESTED_VOTES)
        # Its few parameters settle slowly, so they take many steps on a sample of the cases.
        panel, sample = self, np.random.default_rng(0).permutation(len(contested))[:PANEL_CASES]
        some, if_contested = counts.take(sample, axis=1), contested[sample]
        for _ in range(PANEL_STEPS):
            panel = self.of(some, panel.states(some, if_contested))
        return panel._replace(contested=panel.states(counts, contested)[-1])

    def states(self, counts: np.ndarray, if_contested: np.ndarray) -> np.ndarray:
        """Each case's chance of each of `shares`. `if_contested` is a log likelihood."""
        scores = np.vstack([np.log(self.confusions) @ counts, if_contested])
        return special.softmax(scores + np.log(self.shares)[:, None], axis=0)


class _Votes:
    def __init__(self, design: Design, votes: np.ndarray, n_options: int) -> None:
        self.design, self.n_options = design, n_options
        n_cases, n_raters = design.shape
        self.of_case, self.of_rater = votes * n_cases + design.case, votes * n_raters + design.rater
        cells = (n_options * n_raters, n_cases)
        self.matrix = sparse.csr_array((np.ones(len(votes)), (self.of_rater, design.case)), cells)
        # How likely each vote is from its rater's other votes alone.
        usual = np.bincount(votes, minlength=n_options) / len(votes) + 1 / n_options
        same = np.bincount(self.of_rater)[self.of_rater] - 1
        self.habit = (same + usual[votes]) / (design.by_rater()[design.rater] + 1)

    def counts(self, attention: np.ndarray) -> np.ndarray:
        weights, size = attention[self.design.rater], self.n_options * self.design.shape[0]
        return np.bincount(self.of_case, weights, size).reshape(self.n_options, -1)

    def update(
        self, labels: np.ndarray, attention: np.ndarray, counts: np.ndarray, panel: _Panel
    ) -> tuple[np.ndarray, np.ndarray]:
        design, weights = self.design, attention[self.design.rater]
        chances = self._chances(labels, panel)
        logs = weights * np.log(chances)
        scores = np.array(list(map(design.by_case, logs))) + np.log(panel.shares[:-1, None])
        plain, shapes = special.softmax(scores, axis=0), counts + _contested_prior(counts)
        labels = plain + panel.contested * (_chance_of_leading(shapes) - plain)

        # How well the case's other votes foretell each one, against the rater's habit.
        others = plain.take(design.case, axis=1) * np.exp(-logs)
        if_plain = (others * chances).sum(axis=0) / others.sum(axis=0)
        alike, total = (
            shapes.take(self.of_case) - weights,
            shapes.sum(axis=0)[design.case] - weights,
        )
        foretold = if_plain + panel.contested[design.case] * (alike / total - if_plain)
        return labels, attention_from(design.by_rater(np.log(foretold / self.habit)), attention)

    def _chances(self, labels: np.ndarray, panel: _Panel) -> np.ndarray:
        """Of each vote under each label, by its rater's matrix as their other votes estimate it."""
        size = self.n_options
        tallies = (self.matrix @ labels.T).T.reshape(size, size, -1)  # label, vote, rater
        # A rater's matrix covers their contested cases too.
        contested = panel.shares[-1]
        usual = (1 - contested) * panel.confusions + contested * (np.eye(size) + 1 / size) / 2
        tallies = tallies + PRIOR_VOTES * usual[..., None]
        own = labels.take(self.design.case, axis=1)
        same = tallies.reshape(size, -1).take(self.of_rater, axis=1) - own
        return same / (tallies.sum(axis=1).take(self.design.rater, axis=1) - own)


def _contested_prior(counts: np.ndarray) -> np.ndarray:
    """Halfway between even shares and those of all votes."""
    usual = counts.sum(axis=1, keepdims=True) / counts.sum()
    return CONTESTED_VOTES * (usual + 1 / len(counts)) / 2


def _chance_of_leading(shapes: np.ndarray) -> np.ndarray:
    """That each share of a Dirichlet distribution is the largest, to within a few hundredths.

    Twice the root of a gamma variable is nearly normal with variance 1, and a logit is nearly 1.7
    probits.
    """
    return special.softmax(1.7 * np.sqrt(2 * (shapes - 0.25).clip(min=0)), axis=0)
