"""Drawing a study's sample, and choosing what has been used least."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

from survey.rules.instrument import Instrument, Sample
from survey.rules.refusal import Refusal

_unsuited = partial(Refusal, code="unsuited_cases", field="definition")


class DrawnCases(NamedTuple):
    """By their ids."""

    sample: Sequence[str]
    practice: Sequence[str] = ()


def draw_cases(instrument: Instrument, available: Sequence[str]) -> DrawnCases:
    """A study's sample, and its practice cases, which are never in the sample."""
    practice, sample = instrument.practice, draw_sample(instrument.sample, available)
    if unknown := sorted(set(practice.cases).difference(available)):
        raise _unsuited(f"The case set lacks these practice cases: {', '.join(unknown[:10])}.")
    if instrument.only_compares:
        return DrawnCases(sample)
    chosen = list(practice.cases)
    if practice.count:
        sampled = set(sample)
        shuffled = draw_sample(Sample(method="random", size=len(available)), available)
        chosen = sorted(shuffled, key=sampled.__contains__)[: practice.count]
    if chosen and not (sample := [key for key in sample if key not in chosen]):
        raise _unsuited("The practice cases would leave no case to judge.")
    return DrawnCases(sample, chosen)


def draw_sample(sample: Sample, available: Sequence[str]) -> list[str]:
    """The ids of the cases that a study uses."""
    if sample.method == "listed":
        if unknown := sorted(set(sample.cases).difference(available)):
            raise _unsuited(f"The case set lacks these listed cases: {', '.join(unknown[:10])}.")
        return list(sample.cases)
    if sample.method == "all":
        return list(available)
    # Ranking by hash gives one sample for a seed, whatever the row order or Python's version.
    ranked = sorted(
        available, key=lambda key: hashlib.sha256(f"{sample.seed}:{key}".encode()).digest()
    )
    return ranked[: sample.size]


def least_used(
    choices: Sequence[str], uses: Mapping[str, float], count: int, random: Random
) -> list[str]:
    """The `count` choices with the fewest uses, ties broken at random."""
    return sorted(random.sample(choices, len(choices)), key=lambda key: uses.get(key, 0))[:count]
