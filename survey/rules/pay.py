"""What a participant earns."""

import math
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from survey.rules.columns import Value, as_text
from survey.rules.money import Amount, Currency, to_minor
from survey.rules.questions import Question
from survey.rules.schema import Schema, added

Judged = tuple[Mapping[str, str], Value]  # the answers about a case, and its outcome


class PayTerms(Schema):
    currency: Currency = "GBP"
    base: Amount = Decimal("0.00")
    bonus_per_right: Amount = Decimal("0.00")
    penalty_per_wrong: Amount = Decimal("0.00")
    screen_out: Amount = added(Decimal("0.00"))
    brier_bonus: Amount = added(Decimal("0.00"))  # the most for one case

    @property
    def is_paid(self) -> bool:
        return bool(self.base or self.bonus_per_right or self.brier_bonus or self.screen_out)

    @property
    def base_minor(self) -> int:
        return to_minor(self.base)

    def bonus(self, marks: Iterable[bool | None]) -> int:
        """The bonus in minor units for decisions marked right, wrong or unknown. Never negative."""
        worth = {True: to_minor(self.bonus_per_right), False: -to_minor(self.penalty_per_wrong)}
        return max(0, sum(worth[mark] for mark in marks if mark is not None))

    def bonus_for(self, questions: Sequence[Question], judged: Iterable[Judged]) -> int:
        """Both bonuses. A penalty never reaches Brier's, or honesty would not always pay best."""
        decision = next((question for question in questions if question.role == "decision"), None)
        marks, accuracy = [], Fraction(0)
        for answers, outcome in judged:
            if decision and self.bonus_per_right:
                marks.append(mark_decision(decision, answers.get(decision.key), outcome))
            if self.brier_bonus:
                accuracy += brier_accuracy(questions, answers, outcome)
        # Rounded once, and half up: case by case, pence would be too coarse to reward honesty.
        return self.bonus(marks) + math.floor(
            to_minor(self.brier_bonus) * accuracy + Fraction(1, 2)
        )

    def most_bonus(self, cases: int) -> int:
        return (to_minor(self.bonus_per_right) + to_minor(self.brier_bonus)) * cases


def brier_accuracy(
    questions: Sequence[Question], answers: Mapping[str, str], outcome: Value
) -> Fraction:
    """One less the squared error, averaged over the chances given for a case. Zero if unknown."""
    if not (happened := as_text(outcome).casefold()):
        return Fraction(0)
    errors = [
        Fraction(answers[question.key]) / 100 - (question.chance_of.casefold() == happened)
        for question in questions
        if question.chance_of and question.key in answers
    ]
    return sum((1 - error**2 for error in errors), Fraction(0)) / max(len(errors), 1)


def mark_decision(decision: Question, answer: str | None, outcome: Value) -> bool | None:
    """Whether an answer is right, or None where the answer or a usable outcome is missing."""
    right_answers = [
        option.key
        for option in decision.options
        if option.correct_for and option.correct_for.casefold() == as_text(outcome).casefold()
    ]
    return answer in right_answers if answer and right_answers else None
