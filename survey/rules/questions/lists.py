"""Questions whose answer says something of every option: ticking some, or ranking them all."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from survey.rules.questions.choices import SPECIFY, TICKED, UNTICKED, Scale, Tick, WithOptions
from survey.rules.questions.question import Option, Question, as_json_list, label_named, register
from survey.rules.vignette import fill
from survey.rules.wording import Wording

if TYPE_CHECKING:
    from numpy.random import Generator

MAX_RANKED = 20
MOST_COMMAS = 20  # in a label that is recognised within a list
_ITEM = re.compile(r"[^,;|\n]+")


class WithList(WithOptions):
    """A file may give its answer as a list in one cell, or with a column for each option."""

    @property
    def columns(self) -> tuple[Question, ...]:
        return (self, *self.parts)

    def split_cell(self, cell: str, is_option: Callable[[str], bool]) -> list[str]:
        """A label may hold a separator itself, so the longest run that is an option wins."""
        if cell.startswith("["):
            with suppress(ValueError, RecursionError):
                return list(map(str, json.loads(cell)))
        pieces, names = list(_ITEM.finditer(cell)), []
        while pieces:
            ends = reversed(range(1, min(len(pieces), MOST_COMMAS + 1)))
            runs = ((end, cell[pieces[0].start() : pieces[end].end()].strip()) for end in ends)
            # “1,0” is two codes, and not one with a decimal comma.
            known = (
                one for one in runs if is_option(one[1]) and not one[1].replace(",", "").isdigit()
            )
            last, name = next(known, (0, pieces[0].group().strip()))
            names.append(name)
            del pieces[: last + 1]
        return list(filter(None, names))

    def from_columns(self, given: Mapping[str, str | None]) -> dict[str, str]:
        answers = super().from_columns(given)
        if listed := answers.pop(self.key, None):
            for key, answer in self.from_list(listed.split(",")).items():
                if answers.setdefault(key, answer) != answer:
                    raise ValueError(f"disagrees with the column for {key}")
        return answers

    def from_list(self, keys: list[str]) -> dict[str, str]:
        raise NotImplementedError

    @property
    def reply_fields(self) -> tuple[Question, ...]:
        return (self, *self.own_words)

    def reply_schema(self, wording: Wording) -> dict[str, Any]:
        return {"type": "array", "items": super().reply_schema(wording)}

    def as_posted(self, given: Any, wording: Wording) -> dict[str, str]:
        labels = self.by_label(wording)
        named = given if isinstance(given, list) else [given]
        return self.from_list([labels[label_named(str(one), labels)] for one in named])


@register
class Several(WithList):
    type_name, label = "several", "Tick all that apply"
    template = "participant/questions/several.html"
    option_flags = {**SPECIFY, "exclusive": "Rules out the others"}

    @property
    def ticks(self) -> tuple[Question, ...]:
        return tuple(
            self.part(
                Tick, f"{self.key}_{one.key}", f"{self.text} {one.label}", box_label=one.label
            )
            for one in self.options
        )

    @property
    def parts(self) -> tuple[Question, ...]:
        return (*self.ticks, *self.own_words)

    def mark_of(self, answer: str) -> tuple[str, str] | None:
        return (f"{self.key}_{answer}", TICKED) if self.option(answer) else None

    def context(self, wording: Wording, posted: Mapping[str, str]) -> dict[str, Any]:
        ticked = self._ticked(posted)
        pairs = zip(self.options, self.ticks, strict=True)
        boxes = [(option, tick.key, option in ticked) for option, tick in pairs]
        return super().context(wording, posted) | {"boxes": boxes}

    def read(self, posted: Mapping[str, str], language: str) -> dict[str, str] | None:
        if not (ticked := self._ticked(posted)):
            return None if self.required else {}
        words = self.read_own_words(ticked, posted)
        return None if words is None or self._clashing(ticked) else self._stored(ticked) | words

    def prompt(self, wording: Wording, posted: Mapping[str, str]) -> str:
        if clashing := self._clashing(ticked := self._ticked(posted)):
            return fill(wording.tick_alone, {"answer": clashing.label})
        return wording.specify_missing if ticked else wording.tick_one

    def phrases(self) -> dict[str, bool]:
        has_exclusive = any(option.exclusive for option in self.options)
        return super().phrases() | {"tick_all": True, "tick_one": True, "tick_alone": has_exclusive}

    def simulate(self, answer: Callable[[Question], str], random: "Generator") -> dict[str, str]:
        """Earlier options are ticked more often."""
        chances = ((one, 0.6 - 0.4 * n / len(self.options)) for n, one in enumerate(self.options))
        ticked = [one for one, chance in chances if random.uniform() < chance and not one.exclusive]
        ticked = ticked or [next((one for one in self.options if one.exclusive), self.options[0])]
        return self._stored(ticked) | self.simulate_own_words(ticked, random)

    def reply_hint(self, wording: Wording) -> str:
        return f"A list of all that apply, from: {as_json_list(self.by_label(wording))}"

    def from_list(self, keys: list[str]) -> dict[str, str]:
        return self._stored([option for option in self.options if option.key in keys])

    def from_columns(self, given: Mapping[str, str | None]) -> dict[str, str]:
        """Beside a ticked box, an empty cell is a box that was left unticked."""
        answers = super().from_columns(given)
        keys = [key for one in self.options if (key := f"{self.key}_{one.key}") in given]
        if TICKED in map(answers.get, keys):
            return dict.fromkeys(keys, UNTICKED) | answers
        return answers

    def _ticked(self, posted: Mapping[str, str]) -> list[Option]:
        return [one for one in self.options if posted.get(f"{self.key}_{one.key}") == TICKED]

    def _stored(self, ticked: list[Option]) -> dict[str, str]:
        pairs = zip(self.options, self.ticks, strict=True)
        return {tick.key: TICKED if option in ticked else UNTICKED for option, tick in pairs}

    def _clashing(self, ticked: list[Option]) -> Option | None:
        return next((one for one in ticked if one.exclusive and len(ticked) > 1), None)


@register
class Ranking(WithList):
    type_name, label = "ranking", "Ranking"
    template = "participant/questions/ranking.html"

    def check(self) -> None:
        super().check()
        if len(self.options) > MAX_RANKED:
            raise ValueError(f"a ranking may have up to {MAX_RANKED} options")

    @property
    def parts(self) -> tuple[Question, ...]:
        """Each option's place, from 1."""
        places = tuple(Option(key=str(n), label=str(n)) for n in range(1, len(self.options) + 1))
        return tuple(
            self.part(Scale, f"{self.key}_{one.key}", f"{self.text} {one.label}", options=places)
            for one in self.options
        )

    def context(self, wording: Wording, posted: Mapping[str, str]) -> dict[str, Any]:
        pairs = zip(self.options, self.parts, strict=True)
        return {"rows": [(option, part, posted.get(part.key, "")) for option, part in pairs]}

    def read(self, posted: Mapping[str, str], language: str) -> dict[str, str] | None:
        if (places := super().read(posted, language)) == {} and not self.required:
            return {}
        return places if places and len(set(places.values())) == len(self.options) else None

    def prompt(self, wording: Wording, posted: Mapping[str, str]) -> str:
        return wording.rank_each

    def phrases(self) -> dict[str, bool]:
        return {"rank_hint": True, "rank_each": True}

    def fault_in(self, revised: Question) -> str:
        if list(revised.numbers) != list(self.numbers):
            return "must keep its options, since a place means something else among others"
        return ""

    def reply_hint(self, wording: Wording) -> str:
        return f"A list of all these, from first to last: {as_json_list(self.by_label(wording))}"

    def from_list(self, keys: list[str]) -> dict[str, str]:
        """From first to last. Any that it leaves out have no place."""
        if len(set(keys)) < len(keys):
            raise ValueError("ranks an option twice")
        return {f"{self.key}_{key}": str(place) for place, key in enumerate(keys, start=1)}

    def from_columns(self, given: Mapping[str, str | None]) -> dict[str, str]:
        places = super().from_columns(given)
        if len(set(places.values())) < len(places):
            raise ValueError(f"is in a row that gives two options of {self.key} the same place")
        return places

    def simulate(self, answer: Callable[[Question], str], random: "Generator") -> dict[str, str]:
        """Earlier options tend to come first."""
        keys, spread = [part.key for part in self.parts], len(self.options) / 2
        ranked = sorted(keys, key=lambda key: random.normal(keys.index(key), spread))
        return {key: str(ranked.index(key) + 1) for key in keys}
