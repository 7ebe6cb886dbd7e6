"""The paragraphs and lists of plain text, as HTML. Nothing else in the text is read as markup."""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

_ITEM = re.compile(r"(?:[-*•‣◦▪●·–]|(?P<number>[0-9]{1,3})[.)])\s+(?P<text>.+)")
_EMPTY = re.compile(r"<(p|strong|em|s)>(\s*)</\1>")
# Before each line's own text, so that markdown-it takes none of that for a marker.
_GUARD = "|"
MAX_INDENT = 24


def _is_outdented(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Ends an item at a line that is not indented under it, where Markdown would run on."""
    return state.sCount[line] < state.blkIndent


# markdown-it drops what is nested deeper than it allows, and each list takes two levels.
_markdown = MarkdownIt("zero", {"maxNesting": 2 * MAX_INDENT + 4}).enable("list").disable("inline")
_markdown.block.ruler.before("paragraph", "outdented", _is_outdented, {"alt": ["paragraph"]})


def is_long(text: str) -> bool:
    return "\n" in text or "\r" in text


def as_lines(text: str) -> str:
    """For where HTML allows no paragraph or list, such as a heading."""
    return _joined(text.strip().splitlines())


def as_blocks(text: str, emphasis: Sequence[str]) -> str:
    """For inside a paragraph, and the tags of `emphasis` that are open in it.

    The text's first paragraph runs on from what precedes it, and its last into what follows.
    That can leave elements empty, which `without_empty` removes.
    """
    start = "".join(f"<{tag}>" for tag in emphasis)
    end = "".join(f"</{tag}>" for tag in reversed(emphasis))
    leave, enter = f"{end}</p>", f"<p>{start}"
    html = "".join(_blocks(text.strip().expandtabs(4).splitlines(), start, end))
    html = html.removeprefix(enter) if html.startswith(enter) else leave + html
    return html.removesuffix(leave) if html.endswith(leave) else html + enter


def without_empty(html: str) -> str:
    removed = 1
    while removed:
        html, removed = _EMPTY.subn(r"\2", html)
    return html


def _blocks(lines: Iterable[str], start: str, end: str) -> Iterator[str]:
    tokens = _markdown.parse("\n".join(map(_as_markdown, lines)))
    for place, token in enumerate(tokens):
        if token.type == "inline":
            text = _joined(line.lstrip().removeprefix(_GUARD) for line in token.content.split("\n"))
            opens_item = tokens[place - 2].type == "list_item_open"
            yield f"{start}{text}{end}" if opens_item else f"<p>{start}{text}{end}</p>"
        elif token.info:  # each item keeps the number that it was given
            yield f'<li value="{token.info}">'
        elif token.tag != "p":
            yield f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>"


def _as_markdown(line: str) -> str:
    """Indents are widened past any marker's width, so that one space is enough to nest."""
    if not (text := line.strip()):
        return ""
    indent = " " * 5 * min(len(line) - len(line.lstrip()), MAX_INDENT)
    if item := _ITEM.fullmatch(text):
        marker = f"{item['number']}." if item["number"] else "-"
        return f"\n{indent}{marker} {_GUARD}{item['text']}"
    return f"{indent}{_GUARD}{text}"


def _joined(lines: Iterable[str]) -> str:
    return "<br>".join(escape(line.strip()) for line in lines)
