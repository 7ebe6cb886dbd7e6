"""Do `moew.compare`'s intervals hold what its models score on the population?

A study is one sample, redivided ten times as the MOEW job does. The truth is the mean score of
those same winners, each with its own thresholds, on a fresh sample so large that its own
error hardly counts.
"""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

import numpy as np

from analysis.statistics.intervals import ConfidenceInterval
from moew import MOEWClassifier, Split, compare, random_splits
from moew.objectives import Accuracy, NegFPRGap, Objective, PositiveRate, PrecisionAtRecall, Scorer

CASES, POPULATION = 2_000, 60_000
OBJECTIVE = Accuracy() + 0.5 * NegFPRGap()
MEASURES = {"accuracy": Accuracy(), "gap": -1 * NegFPRGap(), "positive rate": PositiveRate()}


@dataclass(frozen=True)
class OnPopulation(Objective):
    """A scorer that is already bound to the population, whichever split is asked for."""

    scorer: Scorer

    def bind(self, split: Split, train: Split) -> Scorer:
        return self.scorer


def trial(random: np.random.Generator) -> Iterator[tuple[str, ConfidenceInterval, float]]:
    yield from _study(random, "a gap", 0.5, OBJECTIVE, MEASURES)
    yield from _study(random, "no gap", 0, OBJECTIVE, {})
    yield from _study(random, "precision", 0.5, PrecisionAtRecall(0.9), {})


def _study(
    random: np.random.Generator,
    world: str,
    shift: float,
    objective: Objective,
    measures: dict[str, Objective],
) -> Iterator[tuple[str, ConfidenceInterval, float]]:
    sample, population = _draw(random, CASES, shift), _draw(random, POPULATION, shift)
    truths = {
        f"true {name}": OnPopulation(measure.bind(population, population))
        for name, measure in {"test": objective, **measures}.items()
    }
    seed = int(random.integers(2**31))
    comparison = compare(
        MOEWClassifier(objective, n_batches=4, random_state=seed),
        random_splits(sample.X, sample.y, side=sample.side, stratify=True, random_state=seed),
        measures={**measures, **truths},
        weightings=["uniform", "moew"],
        held_back=False,
    )
    for key in ("test", *measures):
        name, truth = f"{world}: {'score' if key == 'test' else key}", f"true {key}"
        for weighting in ("uniform", "moew"):
            interval = ConfidenceInterval(*astuple(comparison.score(weighting, key)))
            yield f"{name}, {weighting} weights", interval, comparison.score(weighting, truth).mean
        change = ConfidenceInterval(*astuple(comparison.gain(measure=key)))
        yield f"{name}, change", change, comparison.gain(measure=truth).mean


def _draw(random: np.random.Generator, size: int, shift: float) -> Split:
    """Two groups whose base rates differ, at a shift of 0.5, by about as much as COMPAS's."""
    groups = random.integers(2, size=size)
    X = np.column_stack([random.normal(size=(size, 3)), groups])
    X[:, 0] += shift * groups
    y = X @ [0.9, 0.5, 0, shift / 5] - 0.4 + random.logistic(size=size) > 0
    return Split(X, y.astype(int), {"groups": groups})
