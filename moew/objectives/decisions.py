"""Rules that say which rows a two-class model should flag.

A search sets its objective's rule once for each candidate, as thresholds that the model keeps, and
every split is scored by those, also in terms that name no rule. In a direct call there is no model,
so the rule is set on the rows given.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from math import ceil

import numpy as np

from moew.decision_rule import DecisionRule, just_below
from moew.objectives.base import Predict, positives
from moew.splits import Array, Split

FEWEST_NEGATIVES = 5  # For a group to have a threshold of its own.

Decide = Callable[[Predict], Array]


class Rule(ABC):
    @abstractmethod
    def fit(self, predict: Predict, split: Split, train: Split) -> DecisionRule:
        """The thresholds at which this model does on these rows as the rule asks."""

    def bind(self, split: Split, train: Split) -> Decide:
        """A function that gives 1 for each flagged row of ``split``, and otherwise 0."""

        def decide(predict: Predict) -> Array:
            if isinstance(predict, Predictions) and self in (predict.follows, EVEN_ODDS):
                return predict.decisions(split).astype(float)
            return self._flag(predict, split, train)

        return decide

    def _flag(self, predict: Predict, split: Split, train: Split) -> Array:
        return self.fit(predict, split, train).decide(predict(split), split).astype(float)


@dataclass(frozen=True)
class Threshold(Rule):
    """Flag the rows whose probability is above ``value``."""

    value: float = 0.5

    def fit(self, predict: Predict, split: Split, train: Split) -> DecisionRule:
        return DecisionRule(self.value)


EVEN_ODDS = Threshold(0.5)


@dataclass(frozen=True)
class Coverage(Rule):
    """Flag the highest-scoring ``share`` of the rows.

    A model's threshold takes all of the rows that tie at the cut-off or none, whichever is nearer
    the share. In a direct call they share the remaining places.
    """

    share: float

    def __post_init__(self) -> None:
        check_share(self.share)

    def fit(self, predict: Predict, split: Split, train: Split) -> DecisionRule:
        output = predict(split)
        flagged = top_share(output, self.share) >= 0.5
        lowest, highest = output[flagged].min(initial=1), output[~flagged].max(initial=0)
        return DecisionRule(just_below((lowest + highest) / 2))

    def _flag(self, predict: Predict, split: Split, train: Split) -> Array:
        return top_share(predict(split), self.share)


@dataclass(frozen=True)
class Recall(Rule):
    """Flag from the highest threshold that finds ``share`` of the positives."""

    share: float

    def __post_init__(self) -> None:
        check_share(self.share)

    def fit(self, predict: Predict, split: Split, train: Split) -> DecisionRule:
        return DecisionRule(just_below(self._lowest_flagged(predict(split), split)))

    def _flag(self, predict: Predict, split: Split, train: Split) -> Array:
        output = predict(split)  # In a direct call it need not be a probability.
        return (output >= self._lowest_flagged(output, split)).astype(float)

    def _lowest_flagged(self, output: Array, split: Split) -> float:
        of_positives = output[positives(split)]
        needed = max(1, ceil(self.share * len(of_positives) - 1e-9))
        return np.partition(of_positives, -needed)[-needed]


@dataclass(frozen=True)
class ShiftedThresholds(Rule):
    """A threshold for each group, set on the training data.

    There, all groups have one false positive rate, and ``share`` of all rows are flagged. A group
    with under five training negatives gets the threshold that gives all negatives that rate.
    """

    share: float

    def __post_init__(self) -> None:
        check_share(self.share)

    def fit(self, predict: Predict, split: Split, train: Split) -> DecisionRule:
        negatives = Negatives(predict(train), train)
        return negatives.rule(1 - np.quantile(negatives.percentiles(), 1 - self.share))


class Negatives:
    """The outputs of each group's negatives, which tie its threshold to its false positive rate."""

    def __init__(self, output: Array, split: Split) -> None:
        negative, (names, codes) = ~positives(split), split.group_codes
        if not negative.any():
            raise ValueError(
                f"Thresholds by group need negative examples in the {split.name} data."
            )
        self._output, self._split = output, split
        own = {name: output[negative & (codes == code)] for code, name in enumerate(names)}
        self.sizes = {
            name: len(values) for name, values in own.items() if len(values) >= FEWEST_NEGATIVES
        }
        self._everyone = _curve(output[negative])
        self._curves = {name: _curve(own[name]) for name in self.sizes}

    def percentiles(self) -> Array:
        """For each row, the share of its own group's negatives that it outscores."""
        shares, (names, codes) = np.empty(len(self._output)), self._split.group_codes
        for code, name in enumerate(names):
            below, steps = self._curves.get(name, self._everyone)
            shares[codes == code] = np.interp(self._output[codes == code], steps, below)
        return shares

    def rule(self, rate: float, own_rates: dict[Hashable, float] | None = None) -> DecisionRule:
        """The thresholds that give every group this false positive rate, or one of its own."""
        rates = own_rates or dict.fromkeys(self.sizes, rate)
        by_group = {
            name: just_below(np.interp(1 - rates[name], *curve))
            for name, curve in self._curves.items()
        }
        return DecisionRule(just_below(np.interp(1 - rate, *self._everyone)), by_group)


@dataclass(frozen=True)
class Predictions:
    """The ``predict`` that a search gives its objective: a model with its thresholds.

    Attributes
    ----------
    follows
        The objective's rule, for which ``rule`` stands. If it is even odds, the objective gets the
        output adjusted, so that even a plain function that cuts at a half scores the decisions.
    """

    output: Predict
    rule: DecisionRule
    follows: Rule = EVEN_ODDS

    def __call__(self, split: Split) -> Array:
        output = self.output(split)
        return self.rule.adjust(output, split) if self.follows == EVEN_ODDS else output

    def decisions(self, split: Split) -> Array:
        return self.rule.decide(self.output(split), split)


def top_share(output: Array, share: float) -> Array:
    places = max(1, round(share * len(output)))
    cut = np.partition(output, -places)[-places]
    above, tied = output > cut, output == cut
    return above + tied * ((places - above.sum()) / tied.sum())


def check_share(share: float) -> None:
    if not 0 < share <= 1:
        raise ValueError(f"Expected a share above 0 and at most 1, not {share!r}.")


def _curve(values: Array) -> tuple[Array, Array]:
    # Running on to a probability of 1 keeps rows above every negative in order.
    return np.linspace(0, 1, len(values) + 2), np.concatenate([[0.0], np.sort(values), [1.0]])
