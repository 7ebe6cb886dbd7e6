"""Drawing a study's sample, and one participant's condition and order."""

import hashlib
from collections.abc import Mapping, Sequence
from random import Random
from typing import NotRequired, TypedDict

from survey.rules.instrument import Instrument, Sample
from survey.rules.refusal import Refusal


class Slot(TypedDict):
    """A place in a participant's order: the kind of page, and what that kind needs to know."""

    kind: str
    case: NotRequired[str]
    showing: NotRequired[int]
    check: NotRequired[int]


def draw_sample(sample: Sample, available: Sequence[str]) -> list[str]:
    """The ids of the cases that a study uses."""
    if sample.method == "listed":
        if unknown := sorted(set(sample.cases).difference(available)):
            raise Refusal(f"The case set lacks these listed cases: {', '.join(unknown[:10])}.")
        return list(sample.cases)
    if sample.method == "all":
        return list(available)
    # Ranking by hash gives one sample for a seed, whatever the row order or Python's version.
    ranked = sorted(
        available, key=lambda key: hashlib.sha256(f"{sample.seed}:{key}".encode()).digest()
    )
    return ranked[: sample.size]


def least_used(
    choices: Sequence[str], uses: Mapping[str, int], count: int, random: Random
) -> list[str]:
    """The `count` choices with the fewest uses, ties broken at random."""
    return sorted(random.sample(choices, len(choices)), key=lambda key: uses.get(key, 0))[:count]


def draw_slots(instrument: Instrument, cases: Sequence[str], random: Random) -> list[Slot]:
    """A slot for every page after consent, for a participant who is to judge `cases`."""
    order = random.sample(cases, len(cases))
    judged = [Slot(kind="case", case=case, showing=1) for case in order]

    # Repeats take early cases and show them late, so that they test more than memory.
    repeats = min(instrument.repeated_cases, len(order))
    early = max(repeats, len(order) // 2)
    for case in random.sample(order[:early], repeats):
        judged.insert(random.randint(early, len(judged)), Slot(kind="case", case=case, showing=2))

    for index in range(len(instrument.attention_checks)):
        after_first_case = random.randint(min(1, len(judged)), len(judged))
        judged.insert(after_first_case, Slot(kind="check", check=index))

    slots = [Slot(kind="screening")] if instrument.screening_questions else []
    if instrument.questions_before:
        slots.append(Slot(kind="before"))
    if instrument.instructions or any(arm.instructions for arm in instrument.conditions):
        slots.append(Slot(kind="instructions"))
    slots += judged
    if instrument.questions_after:
        slots.append(Slot(kind="after"))
    return slots
