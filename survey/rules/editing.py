"""Adding, changing and removing one question or condition of an instrument."""

from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple, TypeVar

from survey.rules.instrument import Condition, Instrument
from survey.rules.questions import Question, parts_of
from survey.rules.questions.question import TYPES

Keyed = TypeVar("Keyed", bound=Question | Condition)


class Group(NamedTuple):
    title: str
    hint: str
    needs_choice: bool = False
    is_background: bool = False  # about the participant, and asked once

    @property
    def types(self) -> dict[str, str]:
        usable = (one for one in TYPES.values() if one.is_choice or not self.needs_choice)
        in_order = sorted(usable, key=lambda one: (not one.is_choice, one.label))
        return {one.type_name: one.label for one in in_order}


# By the instrument's field, in the order that participants meet them.
GROUPS = {
    "screening_questions": Group(
        "Screening questions",
        "Asked first. Some answers end the study.",
        needs_choice=True,
        is_background=True,
    ),
    "questions_before": Group("Before the cases", "Asked once.", is_background=True),
    "comprehension_questions": Group(
        "Comprehension questions", "About the instructions, with two tries.", needs_choice=True
    ),
    "questions": Group("About each case", "Asked under every case."),
    "questions_after": Group("After the cases", "Asked once.", is_background=True),
}


def grouped_questions(instrument: Instrument) -> list[tuple[str, Group, tuple[Question, ...]]]:
    return [(name, group, getattr(instrument, name)) for name, group in GROUPS.items()]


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
