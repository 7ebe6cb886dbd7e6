"""Attributes whose levels are drawn at random: whole profiles, or parts of real cases."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import product
from random import Random
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from survey.rules.columns import Column
from survey.rules.schema import Line, Name, Schema, added, require_distinct

if TYPE_CHECKING:
    from survey.rules.factorial_blocks import Block

MAX_ATTRIBUTES = 40
MAX_LEVELS = 200
MAX_LISTS = 100
MOST_REDRAWS = 200

Levels = dict[str, str]  # attribute to level and, once it is worded, placeholder to text
Rule = Mapping[str, tuple[str, ...]]  # attribute to levels
Weight = Annotated[float, Field(ge=0.001, le=1_000)]
Placeholder = Annotated[
    Name, Field(max_length=100, pattern=r"^[^\s{}|\x00]([^{}|\n\x00]*[^\s{}|\x00])?$")
]


class Attribute(Schema):
    name: Placeholder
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


class WordingList(Schema):
    levels: tuple[Name, ...]  # one of each attribute
    texts: tuple[Name, ...] = Field(min_length=1, max_length=MAX_LEVELS)


class Wordings(Schema):
    """Texts that stand for the levels of some `attributes`, as names do for a race and a sex."""

    name: Placeholder
    label: Line = ""
    attributes: tuple[Name, ...] = Field(min_length=1)
    lists: tuple[WordingList, ...] = ()

    @model_validator(mode="after")
    def _lists_are_distinct(self) -> Self:
        require_distinct("attribute", self.attributes)
        require_distinct("list", (", ".join(one.levels) for one in self.lists))
        require_distinct("wording", (text for one in self.lists for text in one.texts))
        return self

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def column(self) -> Column:
        return Column(name=self.name, type="text", role="detail", label=self.label)

    @cached_property
    def by_levels(self) -> dict[tuple[str, ...], tuple[str, ...]]:
        return {one.levels: one.texts for one in self.lists}

    def texts_for(self, levels: Mapping[str, str]) -> tuple[str, ...]:
        """Where a draft has no list yet, the levels stand for themselves."""
        own = tuple(levels[name] for name in self.attributes)
        return self.by_levels.get(own, (", ".join(own),))


class Factorial(Schema):
    """`draws` a `profile` to rate, a `pair` to choose between, or `attributes` of real cases.

    An entry of `forbidden` rules out whatever has one of its levels in each attribute it names.
    """

    draws: Literal["profile", "pair", "attributes"] = "profile"
    attributes: tuple[Attribute, ...] = Field(min_length=1, max_length=MAX_ATTRIBUTES)
    forbidden: tuple[dict[Name, tuple[Name, ...]], ...] = Field(default=(), max_length=200)
    wordings: tuple[Wordings, ...] = added((), max_length=MAX_ATTRIBUTES)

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

    @model_validator(mode="after")
    def _wordings_fit_the_attributes(self) -> Self:
        require_distinct("name", (column.name for column in self.columns))
        for wordings in self.wordings:
            title, names = wordings.title, wordings.attributes
            if unknown := set(names).difference(self.by_name):
                raise ValueError(f"“{title}” depends on “{min(unknown)}”, no attribute here")
            if math.prod(len(self.by_name[name].levels) for name in names) > MAX_LISTS:
                raise ValueError(f"“{title}” would need more than {MAX_LISTS} lists of wordings")
            possible = set(product(*(self.by_name[name].levels for name in names)))
            if strays := wordings.by_levels.keys() - possible:
                raise ValueError(
                    f"“{title}” has a list for “{', '.join(min(strays))}”, but needs a level of "
                    f"each of these, in order: {', '.join(names)}"
                )
        return self

    @property
    def columns(self) -> list[Column]:
        """Of all that is drawn for a case."""
        return [one.column for one in self.attributes] + [one.column for one in self.wordings]

    @property
    def rows(self) -> list[str]:
        """Of a profile's table, where wordings take the place of what they stand for."""
        rows = (
            [one.name for one in self.wordings if name in one.attributes] or [name]
            for name in self.by_name
        )
        return list(dict.fromkeys(name for own in rows for name in own))

    @cached_property
    def by_name(self) -> dict[str, Attribute]:
        return {attribute.name: attribute for attribute in self.attributes}

    @cached_property
    def blocks(self) -> list["Block"]:
        # It imports NumPy, and every process imports this module as it starts.
        from survey.rules.factorial_blocks import blocks_of

        return blocks_of(self.attributes, tuple(tuple(rule.items()) for rule in self.forbidden))

    @cached_property
    def size(self) -> int:
        """How many different profiles are allowed."""
        return math.prod(block.size for block in self.blocks)

    def allows(self, levels: Mapping[str, str]) -> bool:
        return not any(
            all(levels.get(name) in rule[name] for name in rule) for rule in self.forbidden
        )

    def shares(self, name: str) -> dict[str, float]:
        """The chance that a draw has each of this attribute's levels."""
        return next(dict(block.shares[name]) for block in self.blocks if name in block.shares)

    def combinations(self, names: Sequence[str]) -> dict[tuple[str, ...], float]:
        """Those of these attributes' levels that can be drawn, each with its chance."""
        chances = {
            own: math.prod(one.chance_of(dict(zip(names, own, strict=True))) for one in self.blocks)
            for own in product(*(self.by_name[name].levels for name in names))
        }
        return {own: chance for own, chance in chances.items() if chance}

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
        from survey.rules.factorial_blocks import draw_among_the_rest

        return drawn | draw_among_the_rest(self.blocks, random, others)

    def worded(
        self, levels: Levels, random: Random, used: Counter[str], beside: Collection[Levels] = ()
    ) -> Levels:
        """With a text for each placeholder: the least `used`, that no case `beside` it has."""
        worded = dict(levels)
        for one in self.wordings:
            texts, taken = one.texts_for(levels), {other[one.name] for other in beside}
            shuffled = random.sample(texts, len(texts))
            worded[one.name] = min(shuffled, key=lambda text: (text in taken, used[text]))
            used[worded[one.name]] += 1
        return worded

    def example(self, random: Random) -> Levels:
        return self.worded(self.draw(random), random, Counter())

    def pack(self, levels: Levels) -> str:
        """A short form for a participant's order, which only this version can unpack."""
        places = [one.levels.index(levels[one.name]) for one in self.attributes]
        places += [one.texts_for(levels).index(levels[one.name]) for one in self.wordings]
        return " ".join(map(str, places))

    def unpack(self, packed: str) -> Levels:
        places = map(int, packed.split())
        levels = {one.name: one.levels[next(places)] for one in self.attributes}
        return levels | {one.name: one.texts_for(levels)[next(places)] for one in self.wordings}


def rules_within(rules: Sequence[Rule], levels: Mapping[str, Collection[str]]) -> list[Rule]:
    """The rules without the levels that are gone, and without any that then forbids nothing."""
    kept = (
        {name: tuple(one for one in rule[name] if one in levels.get(name, ())) for name in rule}
        for rule in rules
    )
    return [rule for rule in kept if all(rule.values())]


def wordings_within(
    wordings: Sequence[Wordings], levels: Mapping[str, Collection[str]]
) -> list[Wordings]:
    """Without those whose attributes are gone, and without the lists of levels that are."""

    def is_kept(own: WordingList, names: Sequence[str]) -> bool:
        return all(level in levels[name] for name, level in zip(names, own.levels, strict=True))

    return [
        one.changed(lists=[own for own in one.lists if is_kept(own, one.attributes)])
        for one in wordings
        if levels.keys() >= set(one.attributes)
    ]


def profile_key(levels: Mapping[str, str]) -> str:
    """A profile's id as a case. The same levels give the same id, in any study."""
    return "p" + hashlib.sha256(json.dumps(levels, sort_keys=True).encode()).hexdigest()[:15]
