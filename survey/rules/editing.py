"""Adding, changing and removing one question or condition of an instrument."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from itertools import count
from typing import TypeVar

from survey.rules.instrument import Condition, Instrument
from survey.rules.questions import Question

Keyed = TypeVar("Keyed", bound=Question | Condition)

_KEY_WORDS, _KEY_LENGTH = 4, 30


def suggest_key(text: str, *, taken: Collection[str], otherwise: str) -> str:
    """A free key from the first words of `text`, or from `otherwise` if they are not Latin."""
    return _free_name(text, r"[a-z][a-z0-9]*", taken, otherwise)


def suggest_code(label: str, *, taken: Collection[str], otherwise: str) -> str:
    """The same for an option, whose code keeps the numbers of a label such as “18–24”."""
    return _free_name(label.replace("–", " "), r"[a-z0-9]+", taken, otherwise)


def _free_name(text: str, word: str, taken: Collection[str], otherwise: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    stem = "_".join(re.findall(word, plain)[:_KEY_WORDS])[:_KEY_LENGTH] or otherwise
    candidates = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return next(key for key in candidates if key not in taken)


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
    checks = []
    for check in instrument.attention_checks:
        if check.question != replacing:
            checks.append(check)
        elif question and question.as_option(check.answer):
            checks.append(check.changed(question=question.key))
    questions = put(getattr(instrument, group), question, replacing)
    return instrument.changed(**{group: questions}, attention_checks=checks)
