"""Drawing a study's sample, and one participant's condition and order."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from random import Random
from typing import NamedTuple

from survey.rules.instrument import Instrument, Sample
from survey.rules.refusal import Refusal
from survey.rules.slots import Slot, comparison_slot, comparison_slots, profile_slots


class Hand(NamedTuple):
    """Cases by id: those to judge, those for practice, and the pool that comparisons draw on."""

    cases: Sequence[str]
    practice: Sequence[str] = ()
    pool: Sequence[str] = ()


def draw_cases(instrument: Instrument, available: Sequence[str]) -> Hand:
    """A study's sample, and its practice cases, which are never in the sample."""
    practice, sample = instrument.practice, draw_sample(instrument.sample, available)
    if unknown := sorted(set(practice.cases).difference(available)):
        raise Refusal(f"The case set lacks these practice cases: {', '.join(unknown[:10])}.")
    if instrument.only_compares:
        return Hand(sample)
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
    for first in sorted(random.sample(judged[:early], repeats), key=judged.index):
        showings[_subject(first)] += 1
        again: Slot = {**first, "showing": showings[_subject(first)]}
        soonest = min(max(early, judged.index(first) + 2), len(judged))
        judged.insert(random.randint(soonest, len(judged)), again)

    for index in range(len(instrument.attention_checks)):
        after_first_case = random.randint(min(1, len(judged)), len(judged))
        judged.insert(after_first_case, Slot(kind="check", check=index))

    if design := instrument.comparisons:
        size = 3 if design.triplets else 2
        if len(hand.pool) < size:
            raise Refusal(f"These comparisons need {size} cases or more.")
        compared = comparison_slots(design, hand.pool, random)
        if not instrument.only_compares:
            judged = [*compared, *judged] if design.come_first else [*judged, *compared]
        else:
            drawn = (random.sample(hand.pool, size) for _ in range(instrument.practice.size))
            practice, judged = [comparison_slot(cases, random) for cases in drawn], compared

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
    if instrument.instructions_for(condition).strip() or instrument.pay.brier_bonus:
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
        return list(islice(profile_slots(factorial, random), pages))
    slots = [Slot(kind="case", case=case, showing=1) for case in random.sample(cases, len(cases))]
    if factorial:
        for slot in slots:
            slot["levels"] = factorial.pack(factorial.draw(random))
    return slots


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
