"""Adding, changing and removing one question or condition of an instrument."""

from collections.abc import Sequence
from typing import TypeVar

from survey.rules.instrument import Condition, Instrument
from survey.rules.questions import Question, parts_of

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

    Attention checks follow a question whose key changes, and go when their answer does.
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
    questions = put(getattr(instrument, group), question, replacing)
    return instrument.changed(**{group: questions}, attention_checks=checks)
