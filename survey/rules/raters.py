"""A simulated rater: a noisy linear impression of each case, with tastes of their own."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from survey.rules.columns import Column, as_text
from survey.rules.instrument import Instrument
from survey.rules.questions import Question


class Consensus:
    """What simulated raters share: the features, and weights that track the outcome if any."""

    def __init__(self, cases: pd.DataFrame, columns: Sequence[Column], seed: int) -> None:
        used = [c.name for c in columns if c.role == "feature" and c.type != "text"]
        features = pd.get_dummies(cases[used], dtype=float) if used else cases[[]]
        self.features = ((features - features.mean()) / features.std()).fillna(0).clip(-3, 3)
        self.weights = np.random.default_rng(seed).normal(size=self.features.shape[1])
        # The outcome that a high impression points to.
        self.expected: str | None = None
        for column in columns:
            if column.role == "outcome" and cases[column.name].notna().any():
                outcomes = cases[column.name].dropna().map(as_text)
                self.expected = outcomes.max()
                known = self.features.loc[outcomes.index]
                self.weights = known.T.to_numpy() @ (outcomes == self.expected).to_numpy(float)


class Rater:
    def __init__(self, consensus: Consensus, random: np.random.Generator) -> None:
        self.random, self.expected = random, consensus.expected
        impression = consensus.features @ (
            consensus.weights * random.lognormal(0, 0.45, len(consensus.weights))
        )
        self.impression = impression / (impression.std(ddof=0) or 1) + random.normal(0, 0.3)
        self.noise = random.uniform(0.3, 0.8)
        self.threshold = random.normal(0.4, 0.4)

    def judge(self, case: str, instrument: Instrument) -> dict[str, str]:
        felt = self.impression[case] + self.random.normal(0, self.noise)
        return {question.key: self._answer(question, felt) for question in instrument.questions}

    def guess(self, question: Question) -> str:
        """Any answer to a background question that lets the rater go on."""
        if question.type == "text":
            return "simulated"
        if question.is_typed_number:
            return _number(question, self.random.uniform())
        allowed = [option for option in question.options if not option.screens_out]
        return str(self.random.choice([option.key for option in allowed or question.options]))

    def _answer(self, question: Question, felt: float) -> str:
        options = question.options
        if question.role == "decision":
            low, high = sorted(options, key=lambda option: option.correct_for == self.expected)
            return (high if felt + self.random.normal(0, 0.3) > self.threshold else low).key
        if question.is_typed_number:
            return _number(question, (felt + 2) / 4)
        if question.type != "scale":
            return self.guess(question)
        if question.role == "confidence":
            felt = abs(felt - self.threshold) - 0.3 + self.random.normal(0, 0.6)
        # An impression from -2 to 2 spans the scale.
        return options[int(np.clip((felt + 2) / 4 * len(options), 0, len(options) - 1))].key


def _number(question: Question, share: float) -> str:
    """The answer that lies this share of the way from the lowest to the highest."""
    low, high = question.ends
    low = low if np.isfinite(low) else min(high, 0)
    high = high if np.isfinite(high) else low + 60
    return as_text(float(np.clip(round(low + share * (high - low)), low, high)))
