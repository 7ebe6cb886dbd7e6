"""Attributes whose levels are drawn at random: whole profiles, or parts of real cases."""

import hashlib
import json
import math
from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate, product
from random import Random
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from survey.rules.columns import Column
from survey.rules.schema import Line, Name, Schema, require_distinct

MAX_ATTRIBUTES = 40
MAX_LEVELS = 200
# Attributes that forbidden combinations tie together are drawn from a list of all that is allowed.
MAX_TIED_COMBINATIONS = 100_000

Levels = dict[str, str]  # attribute to level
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


class Block(NamedTuple):
    """Attributes that are drawn together, and independently of all the others."""

    names: tuple[str, ...]
    allowed: list[tuple[str, ...]]
    chances: list[float]
    running_total: list[float]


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
                if unknown := [one for one in levels if one not in self.by_name[name].levels]:
                    raise ValueError(f"“{unknown[0]}” is forbidden, but is no level of “{name}”")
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
        groups = [{name} for name in self.by_name]
        for rule in self.forbidden:
            tied = set(rule).union(*(group for group in groups if group & rule.keys()))
            groups = [tied, *(group for group in groups if not group & tied)]
        return [self._block(tuple(name for name in self.by_name if name in g)) for g in groups]

    @property
    def size(self) -> int:
        """How many different profiles are allowed."""
        return math.prod(len(block.allowed) for block in self.blocks)

    def allows(self, levels: Mapping[str, str]) -> bool:
        return not any(
            all(levels.get(name) in rule[name] for name in rule) for rule in self.forbidden
        )

    def shares(self, name: str) -> dict[str, float]:
        """The chance that a draw has each of this attribute's levels."""
        block = next(block for block in self.blocks if name in block.names)
        shares, place = dict.fromkeys(self.by_name[name].levels, 0.0), block.names.index(name)
        for levels, chance in zip(block.allowed, block.chances, strict=True):
            shares[levels[place]] += chance
        return shares

    def draw(self, random: Random) -> Levels:
        """An allowed profile, with a chance in proportion to the product of its levels' weights."""
        drawn: Levels = {}
        for block in self.blocks:
            (levels,) = random.choices(block.allowed, cum_weights=block.running_total)
            drawn.update(zip(block.names, levels, strict=True))
        return {name: drawn[name] for name in self.by_name}

    def pack(self, levels: Levels) -> str:
        """A short form for a participant's order, which only this version can unpack."""
        return " ".join(str(one.levels.index(levels[one.name])) for one in self.attributes)

    def unpack(self, packed: str) -> Levels:
        places = zip(self.attributes, map(int, packed.split()), strict=True)
        return {attribute.name: attribute.levels[place] for attribute, place in places}

    def _block(self, names: tuple[str, ...]) -> Block:
        weights = [self.by_name[name].weighted for name in names]
        if (count := math.prod(map(len, weights))) > MAX_TIED_COMBINATIONS:
            raise ValueError(
                f"the forbidden combinations tie together {', '.join(names)}, which have "
                f"{count:,} combinations of levels, and {MAX_TIED_COMBINATIONS:,} is the most"
            )
        rules = [
            [(names.index(name), set(levels)) for name, levels in rule.items()]
            for rule in self.forbidden
            if rule.keys() <= set(names)
        ]
        allowed = list(product(*weights))
        for rule in rules:
            allowed = [one for one in allowed if any(one[at] not in out for at, out in rule)]
        odds = [math.prod(map(dict.__getitem__, weights, levels)) for levels in allowed]
        total = sum(odds)
        chances = [one / total for one in odds]
        return Block(names, allowed, chances, list(accumulate(chances)))


def profile_key(levels: Mapping[str, str]) -> str:
    """A profile's id as a case. The same levels give the same id, in any study."""
    return "p" + hashlib.sha256(json.dumps(levels, sort_keys=True).encode()).hexdigest()[:15]
