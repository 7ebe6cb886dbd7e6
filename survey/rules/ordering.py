"""Drawing a study's sample, and one participant's condition and pages."""

import hashlib
from collections.abc import Mapping, Sequence
from random import Random
from typing import Literal, NotRequired, TypedDict

from survey.rules.instrument import Instrument, Sample
from survey.rules.refusal import Refusal


class Page(TypedDict):
    kind: Literal["consent", "screening", "before", "instructions", "case", "check", "after"]
    case: NotRequired[str]
    showing: NotRequired[int]
    check: NotRequired[int]  # its index in the instrument's attention checks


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


def draw_pages(instrument: Instrument, cases: Sequence[str], random: Random) -> list[Page]:
    """Every page after consent, for a participant who is to judge `cases`."""
    order = random.sample(cases, len(cases))
    judged = [Page(kind="case", case=case, showing=1) for case in order]

    # Repeats take early cases and show them late, so that they test more than memory.
    repeats = min(instrument.repeated_cases, len(order))
    early = max(repeats, len(order) // 2)
    for case in random.sample(order[:early], repeats):
        judged.insert(random.randint(early, len(judged)), Page(kind="case", case=case, showing=2))

    for index in range(len(instrument.attention_checks)):
        after_first_case = random.randint(min(1, len(judged)), len(judged))
        judged.insert(after_first_case, Page(kind="check", check=index))

    pages = [Page(kind="screening")] if instrument.screening_questions else []
    if instrument.questions_before:
        pages.append(Page(kind="before"))
    if instrument.instructions or any(arm.instructions for arm in instrument.conditions):
        pages.append(Page(kind="instructions"))
    pages += judged
    if instrument.questions_after:
        pages.append(Page(kind="after"))
    return pages
