"""Several cases on one page, to choose among. The decision is then the choice.

It is stored as yes for the chosen case, and no for the others. In a `show_if` about it, yes means
that one was chosen, and no that none was.
"""

from collections.abc import Sequence

from pydantic import Field

from survey.rules.questions import Question
from survey.rules.questions.choices import TICKED, UNTICKED, Tick
from survey.rules.schema import Schema
from survey.rules.showing import Triggers

MOST_ON_A_PAGE = 5


class ChoiceDesign(Schema):
    among: int = Field(default=2, ge=2, le=MOST_ON_A_PAGE)
    neither: bool = False  # whether people may choose none


def neither_part(choice: Question) -> Question:
    """It is stored with every case of the page, since a no alone does not tell."""
    return choice.part(Tick, f"{choice.key}_neither", f"{choice.text} (none was chosen)")


def check_choice(
    choice: Question, questions: Sequence[Question], *, of_drawn: bool, neither: bool
) -> None:
    """Raise ValueError if it cannot be a choice among cases, or a follow-up can never be shown."""
    if choice.type != "yes_no":
        raise ValueError("the choice among a page’s cases must be a yes-or-no question")
    if not of_drawn and any(option.correct_for for option in choice.options):
        raise ValueError(
            f"“{choice.text}” would be a choice among cases, which no one case’s outcome makes "
            "right or wrong. Take away the outcomes for which its options are right"
        )
    for question in questions:
        rule = question.show_if
        if rule and rule.question == choice.key and "no" in rule.answers and not neither:
            raise ValueError(
                f"“{question.text}” is shown when no case is chosen, so people must be able "
                "to choose none"
            )


def with_neither(triggers: Triggers, choice: Question) -> Triggers:
    """Every choice stores a no, so what follows “none was chosen” rests on `neither_part`."""
    if (choice.key, "no") not in triggers:
        return triggers
    either = (UNTICKED, TICKED) if (choice.key, "yes") in triggers else (TICKED,)
    return tuple((neither_part(choice).key, answer) for answer in either)


def asked_once(questions: Sequence[Question]) -> set[str]:
    """The keys of those that are about the page. The others are asked about each of its cases."""
    once, parts_once = set[str](), set[str]()
    choice = next((question.key for question in questions if question.role == "decision"), None)
    for question in questions:
        if (rule := question.show_if) is None:
            is_once = question.role in ("decision", "confidence") or question.is_free_text
            is_once = is_once or not question.parts
        elif rule.question == choice:
            is_once = "no" in rule.answers
        else:
            is_once = rule.question in parts_once
        if is_once:
            once.add(question.key)
            parts_once.update(one.key for one in (question, *question.parts))
    return once
