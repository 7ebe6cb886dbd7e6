"""Attributes whose levels are drawn at random: whole profiles, or parts of real cases."""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from random import Random
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from survey.rules.columns import Column
from survey.rules.schema import Line, Name, Schema, require_distinct

MAX_ATTRIBUTES = 40
MAX_LEVELS = 200
# Attributes that forbidden combinations tie together are drawn from a list of all that is allowed.
MAX_TIED_COMBINATIONS = 100_000
MOST_REDRAWS = 200

Levels = dict[str, str]  # attribute to level
Rule = Mapping[str, tuple[str, ...]]  # attribute to levels
Weight = Annotated[float, Field(ge=0.001, le=1_000)]


class Attribute(Schema):
    name: Annotated[
        Name, Field(max_length=100, pattern=r"^[^\s{}|\x00]([^{}|\n\x00]*[^\s{}|\x00])?$")
    ]
    label: Line = ""
    levels: tuple[Name, ...] = Field(min_length=2, max_length=MAX_LEVELS)
    weights: tuple[Weight, ...] = ()
    protected: bool = False

    @model_validator(mode="after")
    def _levels_are_sound(self) -> Self:
        require_distinct("level", self.levels)
        if self.weights and len(self.weights) != len(self.levels):
            raise ValueError(f"“{self.name}” needs a weight for each of its levels, or none")
        return self

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def weighted(self) -> dict[str, float]:
        return dict(zip(self.levels, self.weights or [1.0] * len(self.levels), strict=True))

    @property
    def column(self) -> Column:
        return Column(name=self.name, type="category", label=self.label, protected=self.protected)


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

    def levels_at(self, place: int) -> Levels:
        places = zip(self.attributes, np.unravel_index(place, self.chances.shape), strict=True)
        return {one.name: one.levels[at] for one, at in places}

    def place_of(self, levels: Levels) -> int:
        places = [one.levels.index(levels[one.name]) for one in self.attributes]
        return int(np.ravel_multi_index(places, self.chances.shape))


class Factorial(Schema):
    """`draws` a `profile` to rate, a `pair` to choose between, or `attributes` of real cases.

    An entry of `forbidden` rules out whatever has one of its levels in each attribute it names.
    """

    draws: Literal["profile", "pair", "attributes"] = "profile"
    attributes: tuple[Attribute, ...] = Field(min_length=1, max_length=MAX_ATTRIBUTES)
    forbidden: tuple[dict[Name, tuple[Name, ...]], ...] = Field(default=(), max_length=200)

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        require_distinct("attribute", (attribute.name for attribute in self.attributes))
        for rule in self.forbidden:
            if len(rule) < 2 or not all(rule.values()):
                raise ValueError("a forbidden combination needs levels of two attributes or more")
            for name, levels in rule.items():
                if name not in self.by_name:
                    raise ValueError(f"a forbidden combination names “{name}”, no attribute here")
                if unknown := set(levels).difference(self.by_name[name].levels):
                    raise ValueError(f"“{min(unknown)}” is forbidden, but is no level of “{name}”")
        for attribute in self.attributes:
            if never := [one for one, share in self.shares(attribute.name).items() if not share]:
                raise ValueError(
                    f"every profile with “{never[0]}” for “{attribute.name}” is forbidden"
                )
        return self

    @cached_property
    def by_name(self) -> dict[str, Attribute]:
        return {attribute.name: attribute for attribute in self.attributes}

    @cached_property
    def blocks(self) -> list[Block]:
        return _blocks(self.attributes, tuple(tuple(rule.items()) for rule in self.forbidden))

    @cached_property
    def size(self) -> int:
        """How many different profiles are allowed."""
        return math.prod(int(np.count_nonzero(block.chances)) for block in self.blocks)

    def allows(self, levels: Mapping[str, str]) -> bool:
        return not any(
            all(levels.get(name) in rule[name] for name in rule) for rule in self.forbidden
        )

    def shares(self, name: str) -> dict[str, float]:
        """The chance that a draw has each of this attribute's levels."""
        return next(dict(block.shares[name]) for block in self.blocks if name in block.shares)

    def draw(self, random: Random) -> Levels:
        """An allowed profile, with a chance in proportion to the product of its levels' weights."""
        drawn: Levels = {}
        for block in self.blocks:
            (place,) = random.choices(range(block.chances.size), cum_weights=block.running_total)
            drawn |= block.levels_at(place)
        return {name: drawn[name] for name in self.by_name}

    def draw_unlike(self, random: Random, others: Collection[Levels]) -> Levels:
        """The same among the profiles that are not `others`, which all differ, if any is left."""
        if len(others) >= self.size:
            return self.draw(random)
        for _ in range(MOST_REDRAWS):
            if (drawn := self.draw(random)) not in others:
                return drawn
        # What is left is too rare to come up by itself.
        taken = {tuple(block.place_of(one) for block in self.blocks) for one in others}
        for number, block in enumerate(self.blocks):
            chances = _chances_left(self.blocks[number:], taken)
            (place,) = random.choices(range(len(chances)), chances.tolist())
            drawn |= block.levels_at(place)
            taken = {places[1:] for places in taken if places[0] == place}
        return drawn

    def pack(self, levels: Levels) -> str:
        """A short form for a participant's order, which only this version can unpack."""
        return " ".join(str(one.levels.index(levels[one.name])) for one in self.attributes)

    def unpack(self, packed: str) -> Levels:
        places = zip(self.attributes, map(int, packed.split()), strict=True)
        return {attribute.name: attribute.levels[place] for attribute, place in places}


# A design is read afresh for every request that shows its consent page.
@lru_cache(maxsize=16)
def _blocks(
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


def rules_within(rules: Sequence[Rule], levels: Mapping[str, Collection[str]]) -> list[Rule]:
    """The rules without the levels that are gone, and without any that then forbids nothing."""
    kept = (
        {name: tuple(one for one in rule[name] if one in levels.get(name, ())) for name in rule}
        for rule in rules
    )
    return [rule for rule in kept if all(rule.values())]


def profile_key(levels: Mapping[str, str]) -> str:
    """A profile's id as a case. The same levels give the same id, in any study."""
    return "p" + hashlib.sha256(json.dumps(levels, sort_keys=True).encode()).hexdigest()[:15]
