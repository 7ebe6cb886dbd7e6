"""Drawing a study's sample, and one participant's condition and order."""

import hashlib
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import count, islice
from random import Random
from typing import NamedTuple, NotRequired, TypedDict

from survey.rules.factorial import Factorial
from survey.rules.instrument import Instrument, Sample
from survey.rules.refusal import Refusal

MOST_REDRAWS = 200


class Slot(TypedDict):
    """A place in a participant's order: the kind of page, and what that kind needs to know."""

    kind: str
    case: NotRequired[str]
    showing: NotRequired[int]
    check: NotRequired[int]
    practice: NotRequired[bool]
    retry: NotRequired[bool]
    rows: NotRequired[str]  # the order of a table's rows, by their usual places
    levels: NotRequired[str]  # as `Factorial.pack` gives them
    task: NotRequired[int]
    other_levels: NotRequired[str]
    other_showing: NotRequired[int]


class Hand(NamedTuple):
    """Cases by id: those to judge, and those for practice."""

    cases: Sequence[str]
    practice: Sequence[str] = ()


def draw_cases(instrument: Instrument, available: Sequence[str]) -> Hand:
    """A study's sample, and its practice cases, which are never in the sample."""
    practice, sample = instrument.practice, draw_sample(instrument.sample, available)
    if unknown := sorted(set(practice.cases).difference(available)):
        raise Refusal(f"The case set lacks these practice cases: {', '.join(unknown[:10])}.")
    chosen = list(practice.cases)
    if practice.count:
        sampled = set(sample)
        shuffled = draw_sample(Sample(method="random", size=len(available)), available)
        chosen = sorted(shuffled, key=sampled.__contains__)[: practice.count]
    if chosen and not (sample := [key for key in sample if key not in chosen]):
        raise Refusal("The practice cases would leave no case to judge.")
    return Hand(sample, chosen)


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


def draw_slots(instrument: Instrument, condition: str, hand: Hand, random: Random) -> list[Slot]:
    """A slot for every page after consent."""
    practice = _first_pages(instrument, hand.practice, instrument.practice.size, random)
    judged = _first_pages(instrument, hand.cases, instrument.cases_each or 0, random)

    # Repeats take early cases and show them late, so that they test more than memory.
    repeats = min(instrument.repeated_cases, len(judged))
    early = max(repeats, len(judged) // 2)
    showings = Counter(map(_subject, judged))
    for first in random.sample(judged[:early], repeats):
        showings[_subject(first)] += 1
        again: Slot = {**first, "showing": showings[_subject(first)]}
        judged.insert(random.randint(early, len(judged)), again)

    for index in range(len(instrument.attention_checks)):
        after_first_case = random.randint(min(1, len(judged)), len(judged))
        judged.insert(after_first_case, Slot(kind="check", check=index))

    for slot in practice:
        slot["practice"] = True
    if instrument.layout == "table" and instrument.shuffle_rows:
        places = range(len(instrument.columns_shown(condition)))
        rows = " ".join(map(str, random.sample(places, len(places))))
        for slot in (*practice, *judged):
            if slot["kind"] != "check":
                slot["rows"] = rows

    slots = [Slot(kind="screening")] if instrument.screening_questions else []
    if instrument.questions_before:
        slots.append(Slot(kind="before"))
    if any(map(instrument.instructions_for, instrument.arms)) or instrument.pay.brier_bonus:
        slots.append(Slot(kind="instructions"))
    if instrument.comprehension_questions:
        slots += [Slot(kind="comprehension"), Slot(kind="comprehension", retry=True)]
    slots += _with_stages(instrument, condition, [*practice, *judged])
    if instrument.questions_after:
        slots.append(Slot(kind="after"))
    return slots


def _first_pages(
    instrument: Instrument, cases: Sequence[str], pages: int, random: Random
) -> list[Slot]:
    """One for each of these cases or, where profiles are drawn, as many as `pages`."""
    factorial = instrument.factorial
    if factorial and instrument.draws_profiles:
        draw = _pairs if instrument.draws_pairs else _profiles
        return list(islice(draw(factorial, random), pages))
    slots = [Slot(kind="case", case=case, showing=1) for case in random.sample(cases, len(cases))]
    if factorial:
        for slot in slots:
            slot["levels"] = factorial.pack(factorial.draw(random))
    return slots


def _profiles(factorial: Factorial, random: Random) -> Iterator[Slot]:
    seen = Counter[str]()
    while True:
        levels = _draw_unlike(factorial, seen, random)
        seen[levels] += 1
        yield Slot(kind="case", levels=levels, showing=seen[levels])


def _pairs(factorial: Factorial, random: Random) -> Iterator[Slot]:
    seen = Counter[str]()
    for task in count(1):
        first = _draw_unlike(factorial, (), random)
        # Shuffled, since only the second has had to differ.
        one, other = random.sample([first, _draw_unlike(factorial, [first], random)], 2)
        seen[one] += 1
        slot = Slot(kind="pair", task=task, levels=one, showing=seen[one], other_levels=other)
        seen[other] += 1
        yield {**slot, "other_showing": seen[other]}


def _draw_unlike(factorial: Factorial, others: Container[str], random: Random) -> str:
    """A packed profile. It repeats one of the others only where hardly anything else is left."""
    for _ in range(MOST_REDRAWS):
        if (levels := factorial.pack(factorial.draw(random))) not in others:
            break
    return levels


def _subject(slot: Slot) -> str | None:
    return slot.get("case") or slot.get("levels")


def _with_stages(instrument: Instrument, condition: str, firsts: list[Slot]) -> Iterator[Slot]:
    is_advised_between = len(instrument.stages_for(condition)) > 1
    for slot in firsts:
        yield slot
        if slot["kind"] == "case":
            if is_advised_between:
                yield {**slot, "kind": "advice"}
            if instrument.feedback_for(condition, is_practice="practice" in slot):
                yield {**slot, "kind": "feedback"}
