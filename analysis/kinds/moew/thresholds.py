"""MOEW's simplest rival at closing a gap: the unweighted model, with a threshold for each group."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from analysis.kinds.training.terms import chosen_terms
from moew import Run, Split
from moew.objectives import Objective, Predict, WithTrainingRows
from moew.objectives.decisions import bind_standing
from moew.splits import encode_labels

FALSE_POSITIVE_RATES = np.linspace(0.02, 0.98, 49)


def is_a_rival(parameters: Mapping[str, Any]) -> bool:
    """Not where the objective shifts thresholds itself, or scores cases that have no group."""
    terms = chosen_terms(parameters)
    is_shifted = parameters.get("decisions") == "shifted"
    return "fpr_gap" in terms and "agreement" not in terms and not is_shifted


def rival_scores(uniform: Run, test: Split, measures: Mapping[str, Objective]) -> dict[str, float]:
    """What `final_scores` gives, had each group its own threshold.

    The thresholds give all groups one false positive rate on the training cases. That rate is
    chosen as MOEW's winner is: by the same objective, on the same cases.
    """
    train, objective = uniform.train, uniform.objective
    output = cache(lambda split: uniform.model.output(split.X))
    standing = cache(lambda split: bind_standing(split, train)(output))

    def at(rate: float) -> Predict:
        # Each group's threshold is moved to a half, and the order of its cases is kept.
        return lambda split: np.interp(standing(split), [0, 1 - rate, 1], [0, 0.5, 1])

    chooser = WithTrainingRows(objective) if uniform.uses_training_rows else objective
    best = max(map(at, FALSE_POSITIVE_RATES), key=chooser.bind(uniform.validation, train))
    test = encode_labels(test, train.classes, "test")
    return {"validation": float(objective.bind(uniform.validation, train)(best))} | {
        name: float(measure.bind(test, train)(best))
        for name, measure in {"test": objective, **measures}.items()
    }
