"""Signs that a search has gone wrong without raising an error."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from moew.objectives import AUC, Objective, Predict, Scorer
from moew.objectives.classification import predicted_class
from moew.splits import Array, Split

FEWEST_ROWS_FOR_A_LEAK = 50
NEARLY_PERFECT = 0.999
FAR_LOWER_ACCURACY = 0.15  # The losses of accuracy and of balanced accuracy, added up.
FAR_HIGHER_ERROR = 1.5

LEAK = (
    "The model predicts the validation outcomes perfectly. Real data seldom allow that: check "
    "whether the outcome has leaked into a feature, and if so drop that column."
)


@dataclass(frozen=True, eq=False)
class Watched(Objective):
    """A user's own objective, which notes every score that it gives."""

    objective: Objective
    scores: list[float] = field(default_factory=list)

    @property
    def name(self) -> str:
        inner = getattr(self.objective, "function", self.objective)
        return getattr(inner, "__name__", type(inner).__name__)

    def bind(self, split: Split, train: Split) -> Scorer:
        scorer = self.objective.bind(split, train)

        def score(predict: Predict) -> float:
            value = scorer(predict)
            self.scores.append(float(value))
            return value

        return score


def plain_scores(split: Split, output: Array) -> Array:
    """Accuracy and balanced accuracy or, for a regressor, the mean squared error alone."""
    if split.classes is None:
        return np.array([np.mean((output - split.y) ** 2)])
    right = predicted_class(output) == split.y
    return np.array([right.mean(), np.mean([right[split.y == y].mean() for y in set(split.y)])])


def is_perfect(split: Split, output: Array) -> bool:
    """Whether the output all but gives the outcome away, on enough rows to rule out luck."""
    if len(split) < FEWEST_ROWS_FOR_A_LEAK or not np.ptp(split.y):
        return False
    if split.classes is None:
        return bool(plain_scores(split, output)[0] <= (1 - NEARLY_PERFECT) * split.y.var())
    if output.ndim == 2:
        return bool(plain_scores(split, output)[1] >= NEARLY_PERFECT)
    # A handful of positives can all be ranked first by luck.
    return np.bincount(split.y).min() >= 10 and AUC()(split.y, output) >= NEARLY_PERFECT


def never_varied(watched: list[Watched], scores: list[float], split: Split) -> Iterator[str]:
    """A message if all the candidates got one score, from the whole objective or a term of it."""
    # A resumed search has not seen each term's earlier scores, but it knows their sums.
    series = [(f"objective's term {each.name}", each.scores) for each in watched]
    for name, values in [("objective", scores), *series]:
        if len(values) >= len(scores) > 1 and len(set(values)) == 1:
            yield (
                f"The {name} never varied: it gave all {len(values)} candidates the score "
                f"{values[0]:g}, so it chose nothing. {_remedy(split)}"
            )
            return


def far_worse(split: Split, baseline: Array, winner: Array) -> Iterator[str]:
    """A message if the winner's plain scores are far worse than those before the search.

    Trading accuracy for balanced accuracy, or the reverse, is what many objectives are for.
    """
    if split.classes is None:
        is_worse = winner[0] > FAR_HIGHER_ERROR * baseline[0] + 0.05 * split.y.var()
        found = f"its mean squared error is {winner[0]:.3g}, against {baseline[0]:.3g}"
    else:
        losses = baseline - winner
        # Labels such as 1 and 2 are so easily taken for 0 and 1 that no trade excuses a loss.
        is_risky = split.classes.dtype.kind in "iuf" and not _are_positions(split.classes)
        loss = max(losses.sum(), *losses) if is_risky else losses.sum()
        is_worse = loss > max(FAR_LOWER_ACCURACY, 2 / np.sqrt(len(split)))
        found = (
            f"its accuracy is {winner[0]:.2f} and its balanced accuracy {winner[1]:.2f}, against "
            f"{baseline[0]:.2f} and {baseline[1]:.2f}"
        )
    if is_worse:
        yield (
            f"The winning model is far worse at plain prediction than with uniform weights: "
            f"{found}. {_remedy(split)} If the objective is as you meant it, add a term for "
            "plain prediction, or judge the model by its objective alone."
        )


def _are_positions(classes: Array) -> bool:
    return classes.tolist() == list(range(len(classes)))


def _remedy(split: Split) -> str:
    direction = "Check that the objective uses its output, and that larger is better."
    if split.classes is None or _are_positions(split.classes):
        return direction
    labels = split.classes.tolist()
    if len(labels) == 2:
        return (
            f"The objective gets your own labels, {labels}, and the probability of {labels[1]!r}. "
            f"So compare (output > 0.5) with (y == {labels[1]!r}), or encode the labels as 0 and "
            f"1. {direction}"
        )
    return (
        f"The objective gets your own labels, and a column of probabilities for each of {labels}. "
        "So compare y with numpy.array(labels)[output.argmax(axis=1)], or encode the labels as "
        f"0, 1, 2 and so on. {direction}"
    )
