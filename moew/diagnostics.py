"""Signs that a search has gone wrong without raising an error."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from moew.objectives import AUC, Objective, Predict, Scorer
from moew.objectives.classification import predicted_class
from moew.splits import Array, Split

FEWEST_ROWS_FOR_A_LEAK = 50
NEARLY_PERFECT = 0.999

LEAK = (
    "The model predicts the validation outcomes perfectly. Real data seldom allow that: check "
    "whether the outcome has leaked into a feature, and if so drop that column."
)
BACKWARDS = (
    "The objective scores a perfect prediction below a wrong or a random one. Larger must be "
    "better: if it is an error or a loss, return its negative."
)


@dataclass(frozen=True, eq=False)
class Recorded(Objective):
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


def is_perfect(split: Split, output: Array) -> bool:
    """Whether the output all but gives the outcome away, on enough rows to rule out luck."""
    if len(split) < FEWEST_ROWS_FOR_A_LEAK or not np.ptp(split.y):
        return False
    if split.classes is None:
        return bool(np.mean((output - split.y) ** 2) <= (1 - NEARLY_PERFECT) * split.y.var())
    if output.ndim == 2:
        right = predicted_class(output) == split.y
        return bool(np.mean([right[split.y == y].mean() for y in set(split.y)]) >= NEARLY_PERFECT)
    # A handful of positives can all be ranked first by luck.
    return np.bincount(split.y).min() >= 10 and AUC()(split.y, output) >= NEARLY_PERFECT


def never_varied(recorded: list[Recorded], scores: list[float]) -> Iterator[str]:
    """A message if all the candidates got one score, from the whole objective or a term of it."""
    # A resumed search has not seen each term's earlier scores, but it knows their sums.
    series = [(f"objective's term {each.name}", each.scores) for each in recorded]
    for name, values in [("objective", scores), *series]:
        if len(values) >= len(scores) > 1 and len(set(values)) == 1:
            yield (
                f"The {name} never varied: it gave all {len(values)} candidates the score "
                f"{values[0]:g}, so it chose nothing. Check that it uses its output."
            )
            return


def ends_the_search(error: BaseException | None) -> bool:
    """Running out of time or memory is no fault of the candidate that it interrupts.

    Task queues raise classes of their own, such as Celery's ``SoftTimeLimitExceeded``, with no
    common base, so these are known by name. One may arrive as the cause of another error.
    """
    if error is None:
        return False
    names = " ".join(kind.__name__.lower() for kind in type(error).__mro__)
    is_limit = isinstance(error, MemoryError) or "timeout" in names or "timelimit" in names
    return is_limit or ends_the_search(error.__cause__)
