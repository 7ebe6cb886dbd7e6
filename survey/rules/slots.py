"""Slots, and those that are drawn for profiles and for comparisons."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from itertools import count
from random import Random
from typing import Any, TypeVar

from survey.rules.comparisons import Comparisons
from survey.rules.factorial import MOST_REDRAWS, Factorial, Levels

Drawn = TypeVar("Drawn")
# A place in a participant's order: the `kind` of page, and the texts and numbers that it needs.
# Enrolment balances the use of any `case`.
Slot = dict[str, Any]
# Where a page has several cases, each one's entries in the slot begin with one of these.
PREFIXES = ("", "other_", "third_", "fourth_", "fifth_")


def digest_of(slots: object) -> str:
    return hashlib.sha256(json.dumps(slots, sort_keys=True).encode()).hexdigest()[:20]


def task_slot(task: int, cases: Sequence[Slot]) -> Slot:
    """One page for what these slots would each show alone."""
    entries = {
        prefix + name: value
        for prefix, own in zip(PREFIXES, cases, strict=False)
        for name, value in own.items()
    }
    return {"kind": "profiles", "task": task, **entries}


def cases_in(task: Slot) -> list[Slot]:
    """What `task_slot` was given."""
    names = ("case", "levels", "showing")
    each = ({name: task[nth + name] for name in names if nth + name in task} for nth in PREFIXES)
    return list(filter(None, each))


def entries_of(slots: Iterable[Slot], name: str) -> list[Any]:
    """The `case`, `levels` or `showing` of everything that these slots show, in order."""
    names = [prefix + name for prefix in PREFIXES]
    return [slot[one] for slot in slots for one in names if one in slot]


def profile_slots(
    factorial: Factorial, among: int, random: Random, used: Counter[str]
) -> Iterator[Slot]:
    """Without end: single profiles that do not repeat, or tasks of several that differ."""
    showings, met = Counter[str](), list[Levels]()

    def meet(worded: Levels) -> Slot:
        showings[packed := factorial.pack(worded)] += 1
        return {"levels": packed, "showing": showings[packed]}

    for task in count(1):
        if among == 1:
            if (drawn := factorial.draw_unlike(random, met)) not in met:
                met.append(drawn)
            yield {"kind": "case", **meet(factorial.worded(drawn, random, used))}
            continue
        rivals, page = list[Levels](), list[Levels]()
        while len(rivals) < among:
            rivals.append(factorial.draw_unlike(random, rivals))
        # Shuffled, since only the later ones have had to differ.
        for drawn in random.sample(rivals, among):
            page.append(factorial.worded(drawn, random, used, page))
        yield task_slot(task, list(map(meet, page)))


def comparison_slots(design: Comparisons, pool: Sequence[str], random: Random) -> list[Slot]:
    """The triplets and then the pairs, each kind with its repeats and attention checks."""
    slots = []
    for size, total, unchosen in (
        (3, design.triplets, design.random_triplets),
        (2, design.pairs, design.pairs),
    ):
        if not total:
            continue
        asked: dict[tuple[str, ...], None] = {}
        everyone, own = Random(size), []
        for place in range(total):
            is_shared = place < design.shared
            cases = _unlike(partial(_cases, pool, size, everyone if is_shared else random), asked)
            asked[cases] = None
            selection = "shared" if is_shared else "random" if place < unchosen else "adaptive"
            own.append(comparison_slot(cases, random, selection))
        repeated = random.sample(own[:unchosen], design.repeats)
        random.shuffle(own)
        if repeated == own[-1:]:  # nothing would stand between it and its repeat
            own.reverse()
        chosen = set(map(id, repeated))
        places = [place for place, slot in enumerate(own) if id(slot) in chosen]
        for place in places:
            # In the second half of what follows, so that it tests more than memory.
            first, soonest = own[place], max((place + len(own)) // 2, places[-1]) + 1
            again = {**first, "left": first["right"], "right": first["left"], "showing": 2}
            own.insert(random.randint(soonest, len(own)), again)
        for _ in range(design.checks):
            twin, other = random.sample(pool, 2)
            check = comparison_slot((twin, twin, other)[:size], random)
            own.insert(random.randint(1, len(own)), {**check, "identical": True})
        slots += own
    return slots


def comparison_slot(cases: Sequence[str], random: Random, selection: str = "random") -> Slot:
    """Of three cases the first is the anchor. The sides are drawn."""
    left, right = random.sample(cases[-2:], 2)
    slot = {"kind": "pair", "left": left, "right": right, "selection": selection, "showing": 1}
    return {**slot, "kind": "triplet", "anchor": cases[0]} if len(cases) == 3 else slot


def _cases(pool: Sequence[str], size: int, random: Random) -> tuple[str, ...]:
    *anchor, one, other = random.sample(pool, size)
    return (*anchor, *sorted([one, other]))


def _unlike(draw: Callable[[], Drawn], others: Container[Drawn]) -> Drawn:
    """It repeats one of the others only where hardly anything else is left."""
    for _ in range(MOST_REDRAWS):
        if (drawn := draw()) not in others:
            break
    return drawn
