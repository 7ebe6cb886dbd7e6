"""Markdown with placeholders, which are plain substitution and never evaluated.

`{age}` gives a value. `{priors|offence|offences}` gives the first word when the value reads as 1
and the second otherwise. Values are inserted after the Markdown is rendered, so they stay text.
A picture column's placeholder gives the picture, alone or as in `![a face]({photo})`.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from html import escape
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from survey.rules import long_text
from survey.rules.columns import CaseValues, Column, Value, as_text
from survey.rules.phrasing import UNPHRASED, Phrasing
from survey.rules.pictures import TAG, Pictured, picture_tag

_PLACEHOLDER = re.compile(r"\{([^{}|\n]+)(?:\|([^{}|\n]*)\|([^{}|\n]*))?\}")
# A private-use character holds each placeholder's place while Markdown is rendered.
_MARK = "\ue000"
_SLOT = re.compile(rf"{_MARK}(\d+){_MARK}")
_TAG_OR_SLOT = re.compile(rf"<(?P<closes>/?)(?P<tag>\w+)[^>]*>|{_MARK}(?P<slot>\d+){_MARK}")
_PICTURE_OR_SLOT = re.compile(rf"{TAG.pattern}|{_MARK}(?P<slot>\d+){_MARK}")
_VOID_TAGS, _EMPHASIS_TAGS = {"br", "hr", "img"}, {"strong", "em", "s"}
# An underscore inside a word is no markup, and column names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<~|]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[#>+-]")
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")
_markdown = MarkdownIt("js-default")


def placeholders(template: str) -> list[str]:
    """The names that a template uses, each once."""
    return list(dict.fromkeys(found[1].strip() for found in _PLACEHOLDER.finditer(template)))


def show(value: Value, phrasing: Phrasing | None, language: str) -> str:
    """One value as participants read it, in plain text."""
    return (phrasing or UNPHRASED).phrase(value, language)


def fill(
    line: str,
    values: CaseValues,
    language: str = "en",
    phrasing: Mapping[str, Phrasing] | None = None,
) -> str:
    """Plain text with its placeholders filled in."""
    return _PLACEHOLDER.sub(
        lambda found: _substitute(found, values, phrasing or {}, language), line
    )


def render(
    template: str,
    values: CaseValues,
    phrasing: Mapping[str, Phrasing] | None = None,
    language: str = "en",
) -> str:
    """Safe HTML. A placeholder that names no value is left as written."""
    marked, slots = _mark(template)
    texts = [_substitute(found, values, phrasing or {}, language) for found in slots]
    long = frozenset(slot for slot, text in enumerate(texts) if long_text.is_long(text))
    html, surroundings = _compile(marked, long)

    def as_source(found: re.Match[str]) -> str:
        value = values.get((slot := slots[int(found[1])])[1].strip(), slot[0])
        return escape(value.name if isinstance(value, Pictured) else as_text(value))

    def as_words(found: re.Match[str]) -> str:
        return escape(texts[int(found[1])])

    def insert(found: re.Match[str]) -> str:
        if found["slot"] is None:
            source, alt = _SLOT.sub(as_source, found["name"]), _SLOT.sub(as_words, found["alt"])
            words = _SLOT.sub(as_words, found["name"])  # a picture's own, or those for a blank
            if not source:
                return words
            return f'<img src="{source}" alt="{alt or ("" if words == source else words)}">'
        text = texts[slot := int(found["slot"])]
        if slot in surroundings and isinstance(text, Pictured):
            return picture_tag(text.name, text)
        if slot in surroundings and slot in long:
            return _lay_out(text, surroundings[slot])
        return escape(text)

    html = _PICTURE_OR_SLOT.sub(insert, html)
    return long_text.without_empty(html) if long else html


def as_markdown(text: str) -> str:
    """One line of Markdown that reads as `text`, with no link, emphasis or placeholder in it."""
    line = _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return _NUMBERED.sub(r"\1\\\2", line).replace("{", "&#123;")


def listing_vignette(
    columns: Iterable[Column], phrasing: Mapping[str, Phrasing] | None = None
) -> str:
    """A first vignette for any case set: a list of all that participants may see."""

    def line(column: Column) -> str:
        value = f"{{{column.name}}}"
        if not (phrasing or {}).get(column.name, UNPHRASED).has_sign:
            value = column.model_copy(update={"unit": as_markdown(column.unit)}).with_unit(value)
        # Text may run to pages, which would be hard to read in bold.
        value = f"**{value}**" if column.is_tabular else value
        return f"- {as_markdown(column.title)}: {value}"

    # No placeholder can hold a name with a brace or a bar in it.
    named = (one for one in columns if placeholders(f"{{{one.name}}}") == [one.name])
    shown = [column for column in named if not column.is_hidden]
    pictures = [column for column in shown if column.type == "picture"]
    if len(pictures) != 1:
        return "\n".join(map(line, shown))
    others = "\n".join(line(column) for column in shown if column not in pictures)
    return f"{{{pictures[0].name}}}\n\n{others}".strip()


@lru_cache(maxsize=256)
def _mark(template: str) -> tuple[str, tuple[re.Match[str], ...]]:
    slots: list[re.Match[str]] = []

    def reserve(found: re.Match[str]) -> str:
        slots.append(found)
        return f"{_MARK}{len(slots) - 1}{_MARK}"

    return _PLACEHOLDER.sub(reserve, template.replace(_MARK, "")), tuple(slots)


@lru_cache(maxsize=256)
def _compile(marked: str, long: frozenset[int]) -> tuple[str, dict[int, tuple[str, ...]]]:
    """The HTML, and the tags that are open around each slot that is not in an attribute."""
    tokens = _markdown.parse(marked)
    for place, token in enumerate(tokens):
        # The items of a tight list hide their paragraphs, which long text needs.
        if token.hidden and token.type == "paragraph_open":
            held = map(int, _SLOT.findall(tokens[place + 1].content))
            token.hidden = tokens[place + 2].hidden = long.isdisjoint(held)
    html = _markdown.renderer.render(tokens, _markdown.options, {})

    opened: list[str] = []
    surroundings = {}
    for found in _TAG_OR_SLOT.finditer(html):
        if found["slot"]:
            surroundings[int(found["slot"])] = tuple(opened)
        elif found["closes"]:
            opened.pop()
        elif found["tag"] not in _VOID_TAGS:
            opened.append(found["tag"])
    return html, surroundings


def _lay_out(text: str, opened: tuple[str, ...]) -> str:
    if "p" in opened and _EMPHASIS_TAGS.issuperset(inside := opened[opened.index("p") + 1 :]):
        return long_text.as_blocks(text, inside)
    return long_text.as_lines(text)


def _substitute(
    found: re.Match[str], values: CaseValues, phrasing: Mapping[str, Phrasing], language: str
) -> str:
    name, singular, plural = found[1].strip(), found[2], found[3]
    if name not in values:
        return found[0]
    rules, value = phrasing.get(name, UNPHRASED), values[name]
    if singular is not None:
        return singular if rules.is_one(value) else plural
    return value if isinstance(value, Pictured) else rules.phrase(value, language)


def _image(renderer: Any, tokens: Sequence[Token], place: int, options: Any, env: Any) -> str:
    """In one form, and without the percent signs that would hide a placeholder or a file's name."""
    token = tokens[place]
    words = (one.content or " " for one in token.children or () if one.nesting == 0)
    return picture_tag(unquote(str(token.attrs["src"])), "".join(words))


_markdown.add_render_rule("image", _image)
