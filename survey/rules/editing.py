"""Adding, changing and removing one question or condition of an instrument."""

from collections.abc import Sequence
from itertools import count
from typing import Any, TypeVar

from survey.rules.instrument import Condition, Instrument
from survey.rules.questions import Question, parts_of

# The instrument's fields that hold questions, in the order that participants meet them.
GROUPS = (
    "screening_questions",
    "questions_before",
    "comprehension_questions",
    "questions",
    "questions_after",
)
Keyed = TypeVar("Keyed", bound=Question | Condition)


def put(items: Sequence[Keyed], item: Keyed | None, replacing: str | None) -> list[Keyed]:
    """`items` with `item` in the place of the one keyed `replacing`, or else at the end."""
    placed = [item if old.key == replacing else old for old in items]
    return [kept for kept in (placed if replacing else [*items, item]) if kept]


def moved_up(items: Sequence[Keyed], key: str) -> list[Keyed]:
    moved = list(items)
    place = [item.key for item in items].index(key)
    moved.insert(max(place - 1, 0), moved.pop(place))
    return moved


def put_question(
    instrument: Instrument, group: str, question: Question | None, replacing: str | None
) -> Instrument:
    """Add, replace or (with None) remove a question in the instrument's field `group`.

    Attention checks and follow-ups follow a question whose key changes. A check goes when its
    answer does.
    """
    earlier = parts_of(one for one in getattr(instrument, group) if one.key == replacing)
    parts = {part.key: part for part in question.parts} if question else {}
    checks = []
    for check in instrument.attention_checks:
        key = question.key if question and check.question == replacing else check.question
        if not any(part.key == check.question for part in earlier):
            checks.append(check)
        elif key in parts and parts[key].as_option(check.answer):
            checks.append(check.changed(question=key))
    groups = {name: list(getattr(instrument, name)) for name in GROUPS}
    groups[group] = put(groups[group], question, replacing)
    for questions in groups.values():
        for place, other in enumerate(questions):
            if question and other.show_if and other.show_if.question == replacing:
                questions[place] = other.changed(
                    show_if=other.show_if.changed(question=question.key)
                )
    return instrument.changed(**groups, attention_checks=checks)


def with_copy(instrument: Instrument, group: str, question: Question) -> Instrument:
    """The copy follows it, under new keys and without its role."""
    taken = set(instrument.question_keys)
    copies = (question.with_suffix(f"_{number}") for number in count(2))
    copy = next(one for one in copies if taken.isdisjoint(p.key for p in (one, *one.parts)))
    questions = list(getattr(instrument, group))
    fresh = Question.parse(copy.plain() | {"text": f"{question.text[:990]} (copy)", "role": None})
    questions.insert(questions.index(question) + 1, fresh)
    changes: dict[str, Any] = {group: questions}
    return instrument.changed(**changes)
