"""A simulated rater: a noisy linear impression of each case, with tastes of their own."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from survey.rules.columns import Column, as_text
from survey.rules.factorial import Factorial, Levels
from survey.rules.questions import Option, Question, parts_of
from survey.rules.questions.numbers import finite_ends

MEAN_WEIGHT_ON_ADVICE = 0.4
ITEM_NOISE = 0.7  # by which further questions about a case get answers of their own


class Consensus:
    """What simulated raters share: the features, and weights that track the outcome if any.

    A drawn attribute's levels are worth more from first to last, in even steps. Those of the
    first attribute span 1.5 standard deviations of an impression, and those of the nth 1.5 / n.
    """

    def __init__(
        self,
        cases: pd.DataFrame,
        columns: Sequence[Column],
        seed: int,
        factorial: Factorial | None = None,
        decision: Question | None = None,
    ) -> None:
        self.decision = decision
        self.worths = {
            one.name: dict(
                zip(one.levels, np.linspace(-0.75, 0.75, len(one.levels)) / n, strict=True)
            )
            for n, one in enumerate(factorial.attributes if factorial else (), 1)
        }
        real = (c for c in columns if c.name not in self.worths)
        used = [c.name for c in real if c.role == "feature" and c.is_tabular]
        features = pd.get_dummies(cases[used], dtype=float) if used else cases[[]]
        # Cases that are only texts each get a tone, so that raters have something to agree on.
        self.only_texts = not (used or self.worths)
        if self.only_texts:
            tones = np.random.default_rng(seed).normal(size=len(cases))
            features = pd.DataFrame({"tone": tones}, cases.index)
        self.features = ((features - features.mean()) / features.std()).fillna(0).clip(-3, 3).copy()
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
        self.features, self.decision = consensus.features, consensus.decision
        self.weights = consensus.weights * random.lognormal(0, 0.45, len(consensus.weights))
        impression = self.features @ self.weights
        self.leniency = random.normal(0, 0.3)
        self.impression = impression / (impression.std(ddof=0) or 1)
        self.noise = random.uniform(0.3, 0.8)
        self.threshold = random.normal(0.4, 0.4)
        (apart,) = random.spawn(1)  # so that a seed gives the same answers in a study without these
        self.trust = apart.beta(10 * MEAN_WEIGHT_ON_ADVICE, 10 * (1 - MEAN_WEIGHT_ON_ADVICE))
        self.tastes = {name: apart.normal(1, 0.3) for name in consensus.worths}
        self.worths, self.only_texts, self.felt = consensus.worths, consensus.only_texts, 0.0

    def look_at(self, case: str | None, levels: Levels) -> float:
        """Form the impression that `judge` will use: of a real case, of drawn levels, or both."""
        worth = sum(self.tastes[name] * own[levels[name]] for name, own in self.worths.items())
        real = 0 if case is None else self.impression[case]
        self.felt = real + self.leniency + worth + self.random.normal(0, self.noise)
        return self.felt

    def judge(self, questions: Sequence[Question], advice: float | None = None) -> dict[str, str]:
        """They move the first quantity part of the way to any advice.

        With no quantity to move, they sometimes adopt advice of 1 or 0 as a yes or a no.
        """
        parts = parts_of(questions)
        scale = next((q for q in parts if q.is_quantity and q.role != "confidence"), None)
        if advice is not None and scale:
            low, high = finite_ends(scale)
            advised = self._direction(scale) * (4 * (advice - low) / ((high - low) or 1) - 2)
            own = np.clip(self.felt, -2, 2)
            self.felt = own + self.trust * (advised - own)
            advice = None
        answers = self._ask(questions, lambda part: self._answer(part, scale))
        decision = next((part for part in parts if part.is_binary), None)
        if decision and advice in (0, 1) and self.random.uniform() < self.trust:
            answers[decision.key] = next(k for k in decision.numbers if decision.value(k) == advice)
        return answers

    def finds_nearer(self, anchor: str, one: str, other: str) -> bool:
        """Whether `one` seems more like the anchor than `other` does."""
        margin = self._distance(anchor, other) - self._distance(anchor, one)
        return bool(margin + self.random.logistic(0, self.noise / 3) > 0)

    def call_alike(self, one: str, other: str, answers: Sequence[str]) -> str:
        """One of the answers, which run from least alike to most."""
        distance = self._distance(one, other) + self.random.logistic(0, self.noise / 3)
        return answers[int(np.clip((1 - distance / 2.2) * len(answers), 0, len(answers) - 1))]

    def _distance(self, one: str, other: str) -> float:
        """Each feature counts by its weight, whatever its sign. A typical distance is near 1."""
        rows, cases = self.features.index.get_loc, self.features.to_numpy()
        gap = (cases[rows(one)] - cases[rows(other)]) * self.weights
        return float(np.linalg.norm(gap) / (np.linalg.norm(self.weights) or 1))

    def _is_high(self, decision: Question, option: Option) -> bool:
        if self.expected is None and self.worths:
            return option == decision.affirmative
        return option.correct_for == self.expected

    def _direction(self, question: Question) -> int:
        """−1 for the chance of an outcome that a high impression speaks against."""
        asked, expected = question.chance_of.casefold(), (self.expected or "").casefold()
        return -1 if asked and expected and asked != expected else 1

    def guess(self, questions: Sequence[Question]) -> dict[str, str]:
        """Any answers that let the rater go on, to questions that are not about a case."""
        return self._ask(questions, lambda part: part.guess(self.random))

    def _ask(
        self, questions: Sequence[Question], answer: Callable[[Question], str]
    ) -> dict[str, str]:
        answers = (question.simulate(answer, self.random) for question in questions)
        return {key: given for own in answers for key, given in own.items()}

    def _answer(self, question: Question, leading: Question | None) -> str:
        # A decision may be asked both before advice and after it, but only one has the role.
        decision, felt = self.decision, self.felt
        if decision and question.after_advice != decision.after_advice:
            question = decision if question.numbers == decision.numbers else question
        if question.role == "decision":
            low, high = sorted(question.options, key=lambda one: self._is_high(question, one))
            return (high if felt + self.random.normal(0, 0.3) > self.threshold else low).key
        if self.only_texts and question.is_choice and not question.is_quantity:
            count = len(question.options)
            return question.options[int(np.clip(count * (felt + 2) / 4, 0, count - 1))].key
        if not question.is_quantity:
            return question.guess(self.random)
        if question.role == "confidence":
            felt = abs(felt - self.threshold) - 0.3 + self.random.normal(0, 0.6)
        elif question.role is None and question != leading:
            felt += self.random.normal(0, ITEM_NOISE)
        # An impression from -2 to 2 spans the answers.
        return question.answer_at((self._direction(question) * felt + 2) / 4)
