"""How distances give rise to answers: the model that all learners from comparisons fit.

An attentive person says "yes" with probability ``expit(margin)``. For a triplet the margin is
``d(anchor, far) - d(anchor, near)``, and for a pair it is ``threshold - d(left, right)``. Where
participants are known, each attends to a share of the questions, their reliability, and answers
the rest without regard to the cases. For pairs, each also has a leniency, added to the threshold.

An odd one out is a choice of the nearest among three pairs, each with odds ``exp(-d)``. Its margin
is the log odds of the pair that was left, against the two others together.
"""

from copy import copy
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult
from scipy.special import expit, log_expit, logit

from analysis.metric_learning.answers import VoteCounts
from analysis.metric_learning.geometry import descend, distances_between

# Before their first answer, a participant is credited with this much attention and guessing.
ATTENDED, GUESSED = 1.0, 0.1
LENIENCY_SD = 1.0
THRESHOLD_SD = 10.0
# How far apart two cases are taken to be at the start of a search.
TYPICAL_DISTANCE = 2.0
EVEN_PENALTY = 0.1
PENALTIES = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0)
FOLDS = 5


class Parameters(NamedTuple):
    """What is searched for. A part that the model does not have is empty.

    With features, ``d(x, z)² = ‖(x - z) @ axes‖² + even² * ‖x - z‖²``. Without them, ``axes``
    holds the cases' coordinates. ``attention`` is the logit of each reliability.
    """

    axes: np.ndarray
    even: np.ndarray
    threshold: np.ndarray
    leniency: np.ndarray
    attention: np.ndarray

    def flat(self) -> np.ndarray:
        return np.concatenate([part.ravel() for part in self])

    def holding(self, values: np.ndarray) -> "Parameters":
        """The inverse of ``flat``."""
        axes, *others = np.split(values, np.cumsum([part.size for part in self[:-1]]))
        return Parameters(axes.reshape(self.axes.shape), *others)


class ComparisonModel:
    """The negative log posterior of some answers, given features X or none.

    ``variances`` are those of the features, unless they are standardised.
    """

    def __init__(
        self,
        answers: VoteCounts,
        X: np.ndarray | None,
        penalty: float,
        variances: np.ndarray | float = 1.0,
    ) -> None:
        self.answers, self.X, self.penalty = answers, X, penalty
        self.variances = np.empty(0) if X is None else np.broadcast_to(variances, X.shape[1])
        self.steps = answers.steps()
        self.steps_back, self.signs_back = self.steps.T, answers.signs.T
        self.even_penalty = EVEN_PENALTY * self.variances.sum()
        self.plain_squares = (
            np.zeros(len(answers.ends)) if X is None else distances_between(X, answers.ends) ** 2
        )
        # A guess at a pair follows the person's own habit, so "always yes" counts as guessing.
        self.guesses: np.ndarray | float = 0.5 if answers.trios is None else 1 / 3
        if answers.are_pairs and answers.raters is not None:
            said, asked = map(answers.by_participant, (answers.yes, answers.votes))
            self.guesses = ((said + 0.5) / (asked + 1))[answers.raters]

    def start(self, axes: np.ndarray) -> Parameters:
        answers, n_participants = self.answers, len(self.answers.participants)
        lean = logit((answers.yes.sum() + 0.5) / (answers.votes.sum() + 1))
        return Parameters(
            axes=axes,
            even=np.array([] if self.X is None else [np.sqrt(0.5 / self.variances.sum())]),
            threshold=np.array([TYPICAL_DISTANCE + lean] if answers.are_pairs else []),
            leniency=np.zeros(n_participants if answers.are_pairs else 0),
            attention=np.full(n_participants, np.log(ATTENDED / GUESSED)),
        )

    def search(
        self, start: Parameters, *, tol: float, max_iter: int
    ) -> tuple[Parameters, OptimizeResult]:
        def flat(values: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = self.objective(start.holding(values))
            return value, gradient.flat()

        scale = np.sqrt(self._curvature(start).flat())
        found = descend(flat, start.flat(), tol=tol, max_iter=max_iter, scale=scale / scale.max())
        return start.holding(found.x), found

    def best_penalty(self, start: Parameters, groups: ArrayLike | None = None) -> float:
        """Walk along ``PENALTIES`` for as long as held-out answers are better predicted.

        With a label for each case, whole groups of cases are held out.
        """
        answers, place = self.answers, PENALTIES.index(3)
        if len(answers.yes) < 4 * FOLDS:
            return 1.0
        folds = self._folds_of_answers() if groups is None else self._folds_of_cases(groups)

        @cache
        def held_out_loss(place: int) -> float:
            loss, trial = 0.0, copy(self)
            trial.penalty = PENALTIES[place]
            for out in folds:
                trial.answers = replace(answers, yes=answers.yes * ~out, no=answers.no * ~out)
                found = trial.search(start, tol=1e-4, max_iter=100)[0]
                loss += _cross_entropy(answers.yes * out, answers.no * out, self.chances(found))
            return loss

        for step in (1, -1):
            while 0 <= place + step < len(PENALTIES):
                if held_out_loss(place + step) >= held_out_loss(place):
                    break
                place += step
        return PENALTIES[place]

    def _folds_of_answers(self) -> list[np.ndarray]:
        """Masks of the rows. With many answers, fewer folds tell the penalties apart as well."""
        n_rows, trios = len(self.answers.yes), self.answers.trios
        folds = np.random.default_rng(0).permutation(n_rows) % FOLDS
        if trios is not None:  # or a question's other answers would speak against these
            folds = folds[trios]
        return [folds == fold for fold in range(np.clip(10_000 // n_rows, 1, FOLDS))]

    def _folds_of_cases(self, groups: ArrayLike) -> list[np.ndarray]:
        """Masks of the rows that name any of a fold's cases."""
        answers, masks = self.answers, []
        labels, group = np.unique(groups, return_inverse=True)
        folds = np.random.default_rng(0).permutation(len(labels))[group[answers.ends]] % FOLDS
        for fold in range(FOLDS):
            named = abs(answers.signs) @ (folds == fold).any(axis=1)
            masks.append(named.reshape(-1, len(answers.yes)).any(axis=0))
        return masks

    def chances(self, at: Parameters) -> np.ndarray:
        """The chance of "yes" in each row of the answers."""
        return self._with_guesses(expit(self._margins(at)[0]), at.attention)

    def objective(self, at: Parameters) -> tuple[float, Parameters]:
        """The value, and its gradient."""
        answers = self.answers
        margins, gaps, distances = self._margins(at)
        loss, by_margin, by_attention = self._loss(margins, at.attention)

        by_sign = by_margin
        if answers.trios is not None:
            against = (answers.signs @ distances).reshape(2, -1)
            by_sign = (by_margin * np.exp(margins - against)).ravel()
        pulls = self.signs_back @ by_sign / distances
        gaps *= pulls[:, None]
        by_point = self.steps_back @ gaps
        by_loss = Parameters(
            axes=by_point if self.X is None else self.X.T @ by_point,
            even=at.even * (pulls @ self.plain_squares),
            threshold=np.full_like(at.threshold, by_margin.sum()),
            leniency=answers.by_participant(by_margin) if at.leniency.size else at.leniency,
            attention=by_attention,
        )
        ridges = 2 * self.penalty, 2 * self.even_penalty, THRESHOLD_SD**-2, LENIENCY_SD**-2, 0
        for ridge, part, gradient in zip(ridges, at, by_loss, strict=True):
            loss += ridge * np.vdot(part, part) / 2
            gradient += ridge * part
        return loss, by_loss

    def _margins(self, at: Parameters) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's margin, with each pair's difference along the axes and its distance."""
        gaps = self.steps @ (at.axes if self.X is None else self.X @ at.axes)
        squares = np.einsum("ij,ij->i", gaps, gaps) + at.even @ at.even * self.plain_squares
        distances = np.sqrt(squares + 1e-12)
        margins = self.answers.signs @ distances + at.threshold.sum()
        if self.answers.trios is not None:
            margins = -np.logaddexp(*-margins.reshape(2, -1))
        if at.leniency.size:
            margins += at.leniency[self.answers.raters]
        return margins, gaps, distances

    def _with_guesses(self, attentive: np.ndarray, attention: np.ndarray) -> np.ndarray:
        own = expit(attention)[self.answers.raters] if attention.size else 1
        return (self.guesses + own * (attentive - self.guesses)).clip(1e-12, 1 - 1e-12)

    def _loss(
        self, margins: np.ndarray, attention: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """Cross-entropy and the reliabilities' prior, with slopes in both arguments."""
        answers, attentive = self.answers, expit(margins)
        if answers.raters is None:
            softplus = np.maximum(margins, 0) + np.log1p(np.exp(-np.abs(margins)))
            loss = answers.votes @ softplus - answers.yes @ margins
            return loss, answers.votes * attentive - answers.yes, np.empty(0)
        reliability = expit(attention)
        chances = self._with_guesses(attentive, attention)
        loss = _cross_entropy(answers.yes, answers.no, chances)
        loss -= (ATTENDED * log_expit(attention) + GUESSED * log_expit(-attention)).sum()
        by_chance = answers.no / (1 - chances) - answers.yes / chances
        by_reliability = answers.by_participant(by_chance * (attentive - self.guesses))
        by_attention = (by_reliability * reliability - ATTENDED) * (1 - reliability)
        by_margin = by_chance * reliability[answers.raters] * attentive * (1 - attentive)
        return loss, by_margin, by_attention + GUESSED * reliability

    def _curvature(self, like: Parameters) -> Parameters:
        """Rough second derivatives, so that parts with few answers and many converge together."""
        answers, total = self.answers, self.answers.votes.sum()
        if self.X is None:
            votes = np.resize(answers.votes, answers.signs.shape[0])
            met = abs(self.steps_back) @ (abs(self.signs_back) @ votes)
        else:
            met = 4 * total * self.variances
        by_axis = 0.1 * met[:, None] / like.axes.shape[1] + 2 * self.penalty
        asked = answers.by_participant(answers.votes)
        return Parameters(
            axes=np.broadcast_to(by_axis, like.axes.shape),
            even=np.full_like(like.even, (total + 2) * self.even_penalty),
            threshold=np.full_like(like.threshold, 0.1 * total),
            leniency=(0.1 * asked + 1)[: like.leniency.size],
            attention=0.01 * asked + 0.1,
        )


def _cross_entropy(yes: np.ndarray, no: np.ndarray, chances: np.ndarray) -> float:
    return -(yes @ np.log(chances) + no @ np.log1p(-chances))
