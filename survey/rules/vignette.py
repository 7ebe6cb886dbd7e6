"""Markdown with placeholders, which are plain substitution and never evaluated.

`{age}` gives a value. `{priors|offence|offences}` gives the first word when the value is 1 and
the second otherwise. Values are inserted after the Markdown is rendered, so they stay text.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from html import escape

from markdown_it import MarkdownIt

from survey.rules.columns import CaseValues, Column, Value, as_text
from survey.rules.schema import Line, Name, Schema

_PLACEHOLDER = re.compile(r"\{([^{}|\n]+)(?:\|([^{}|\n]*)\|([^{}|\n]*))?\}")
# A private-use character holds each placeholder's place while Markdown is rendered.
_MARK = "\ue000"
_SLOT = re.compile(rf"{_MARK}(\d+){_MARK}")
_markdown = MarkdownIt("js-default")


class Phrasing(Schema):
    """How one column's values read in a vignette."""

    blank: Line = ""
    values: dict[Name, Line] = {}
    # Abbreviations and their expansions. Where any are given, the rest is put in lower case.
    words: dict[Name, Line] = {}

    def phrase(self, value: Value) -> str:
        text = as_text(value)
        if not text:
            return self.blank
        if text in self.values:
            return self.values[text]
        if not self.words:
            return text
        lowered = " ".join(text.lower().split())
        return self._abbreviation.sub(lambda found: self._expansions[found[0]], lowered)

    @cached_property
    def _expansions(self) -> dict[str, str]:
        return {short.lower(): full for short, full in self.words.items()}

    @cached_property
    def _abbreviation(self) -> re.Pattern[str]:
        longest_first = sorted(self._expansions, key=len, reverse=True)
        # Whole words only, though one that ends in punctuation, like "w/", may run into the next.
        return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!(?<=\w)\w)")


def placeholders(template: str) -> list[str]:
    """The names that a template uses, each once."""
    return list(dict.fromkeys(found[1].strip() for found in _PLACEHOLDER.finditer(template)))


def fill(line: str, values: CaseValues) -> str:
    """Plain text with its placeholders filled in."""
    return _PLACEHOLDER.sub(lambda found: _substitute(found, values, {}), line)


def render(
    template: str, values: CaseValues, phrasing: Mapping[str, Phrasing] | None = None
) -> str:
    """Safe HTML. A placeholder that names no value is left as written."""
    html, slots = _compile(template)

    def insert(slot: re.Match[str]) -> str:
        return escape(_substitute(slots[int(slot[1])], values, phrasing or {}))

    return _SLOT.sub(insert, html)


def listing_vignette(columns: Iterable[Column]) -> str:
    """A first vignette for any case set: a list of all that participants may see."""
    shown = (column for column in columns if not column.is_hidden)
    return "\n".join(f"- {c.title}: **{c.with_unit(f'{{{c.name}}}')}**" for c in shown)


@lru_cache(maxsize=256)
def _compile(template: str) -> tuple[str, tuple[re.Match[str], ...]]:
    slots: list[re.Match[str]] = []

    def reserve(found: re.Match[str]) -> str:
        slots.append(found)
        return f"{_MARK}{len(slots) - 1}{_MARK}"

    marked = _PLACEHOLDER.sub(reserve, template.replace(_MARK, ""))
    return _markdown.render(marked), tuple(slots)


def _substitute(found: re.Match[str], values: CaseValues, phrasing: Mapping[str, Phrasing]) -> str:
    name, singular, plural = found[1].strip(), found[2], found[3]
    if name not in values:
        return found[0]
    if singular is not None:
        return singular if as_text(values[name]) == "1" else plural
    return phrasing[name].phrase(values[name]) if name in phrasing else as_text(values[name])
