"""What a participant earns."""

from collections.abc import Iterable
from decimal import Decimal

from survey.rules.columns import Value, as_text
from survey.rules.money import Amount, Currency, to_minor
from survey.rules.questions import Question
from survey.rules.schema import Schema, added


class PayTerms(Schema):
    currency: Currency = "GBP"
    base: Amount = Decimal("0.00")
    bonus_per_right: Amount = Decimal("0.00")
    penalty_per_wrong: Amount = Decimal("0.00")
    screen_out: Amount = added(Decimal("0.00"))

    @property
    def is_paid(self) -> bool:
        return bool(self.base or self.bonus_per_right or self.screen_out)

    @property
    def base_minor(self) -> int:
        return to_minor(self.base)

    def bonus(self, marks: Iterable[bool | None]) -> int:
        """The bonus in minor units for decisions marked right, wrong or unknown. Never negative."""
        worth = {True: to_minor(self.bonus_per_right), False: -to_minor(self.penalty_per_wrong)}
        return max(0, sum(worth[mark] for mark in marks if mark is not None))


def mark_decision(decision: Question, answer: str | None, outcome: Value) -> bool | None:
    """Whether an answer is right, or None where the answer or a usable outcome is missing."""
    right_answers = [
        option.key
        for option in decision.options
        if option.correct_for and option.correct_for.casefold() == as_text(outcome).casefold()
    ]
    return answer in right_answers if answer and right_answers else None
