"""The chance of each combination of levels, among attributes that forbidden ones tie together."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from random import Random
from typing import Self

import numpy as np

from survey.rules.factorial import Attribute, Levels, Rule

# Attributes that forbidden combinations tie together are drawn from a list of all that is allowed.
MAX_TIED_COMBINATIONS = 100_000


@dataclass(frozen=True, eq=False)
class Block:
    """Attributes that are drawn together, and independently of all the others."""

    attributes: tuple[Attribute, ...]
    chances: np.ndarray  # of each combination, with an axis for each attribute; 0 if forbidden

    @classmethod
    def of(cls, attributes: tuple[Attribute, ...], rules: Sequence[Rule]) -> Self:
        if (count := math.prod(len(one.levels) for one in attributes)) > MAX_TIED_COMBINATIONS:
            raise ValueError(
                f"the forbidden combinations tie together {', '.join(a.name for a in attributes)}, "
                f"which have {count:,} combinations of levels, and {MAX_TIED_COMBINATIONS:,} is "
                "the most"
            )
        odds = reduce(np.multiply.outer, (np.array([*a.weighted.values()]) for a in attributes))
        for rule in rules:
            barred = (np.isin(one.levels, rule.get(one.name, one.levels)) for one in attributes)
            odds[np.ix_(*barred)] = 0
        # Summed in order, which gives the same last digit on every processor.
        return cls(attributes, odds / (odds.cumsum()[-1] or 1))

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.chances))

    @cached_property
    def running_total(self) -> list[float]:
        return list(self.chances.cumsum().tolist())

    @cached_property
    def shares(self) -> dict[str, dict[str, float]]:
        places = np.indices(self.chances.shape).reshape(self.chances.ndim, -1)
        totals = (np.bincount(own, self.chances.ravel()).tolist() for own in places)
        return {
            one.name: dict(zip(one.levels, total, strict=True))
            for one, total in zip(self.attributes, totals, strict=True)
        }

    def chance_of(self, levels: Levels) -> float:
        """That a draw has these levels, in whichever of its attributes they name."""
        places = (
            one.levels.index(levels[one.name]) if one.name in levels else slice(None)
            for one in self.attributes
        )
        return float(self.chances[tuple(places)].sum())

    def levels_at(self, place: int) -> Levels:
        places = zip(self.attributes, np.unravel_index(place, self.chances.shape), strict=True)
        return {one.name: one.levels[at] for one, at in places}

    def place_of(self, levels: Levels) -> int:
        places = [one.levels.index(levels[one.name]) for one in self.attributes]
        return int(np.ravel_multi_index(places, self.chances.shape))


# A design is read afresh for every request that shows its consent page.
@lru_cache(maxsize=16)
def blocks_of(
    attributes: tuple[Attribute, ...],
    forbidden: tuple[tuple[tuple[str, tuple[str, ...]], ...], ...],
) -> list[Block]:
    groups, rules = [{one.name} for one in attributes], list(map(dict, forbidden))
    for rule in rules:
        tied = set(rule).union(*(group for group in groups if group & rule.keys()))
        groups = [tied, *(group for group in groups if not group & tied)]
    return [
        Block.of(
            tuple(one for one in attributes if one.name in group),
            [rule for rule in rules if rule.keys() <= group],
        )
        for group in groups
    ]


def draw_among_the_rest(
    blocks: Sequence[Block], random: Random, others: Collection[Levels]
) -> Levels:
    """A profile that is none of `others`, however rare all such profiles are."""
    drawn: Levels = {}
    taken = {tuple(block.place_of(one) for block in blocks) for one in others}
    for number, block in enumerate(blocks):
        chances = _chances_left(blocks[number:], taken)
        (place,) = random.choices(range(len(chances)), chances.tolist())
        drawn |= block.levels_at(place)
        taken = {places[1:] for places in taken if places[0] == place}
    return drawn


def _chances_left(blocks: Sequence[Block], taken: Collection[tuple[int, ...]]) -> np.ndarray:
    """For each combination of the first block, the chance of it in a profile that is not taken.

    A profile is its place in each block. Nothing is subtracted, so the tiniest chance survives.
    """
    chances, rests = blocks[0].chances.flatten(), defaultdict(list)
    for first, *rest in taken:
        rests[first].append(tuple(rest))
    for first, own in rests.items():
        chances[first] *= _chances_left(blocks[1:], own).sum() if blocks[1:] else 0
    return chances
