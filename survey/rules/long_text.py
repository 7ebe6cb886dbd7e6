"""The paragraphs and lists of plain text, as HTML. Nothing else in the text is read as markup."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby, takewhile

_ITEM = re.compile(r"(?:[-*•‣◦▪●·–]|(?P<number>[0-9]{1,3})[.)])\s+(?P<text>.+)")
_EMPTY = re.compile(r"<(p|strong|em|s)>(\s*)</\1>")
MAX_DEPTH = 5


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
    html = "".join(_blocks(text.strip().expandtabs(4).splitlines(), start, end, depth=1))
    html = html.removeprefix(enter) if html.startswith(enter) else leave + html
    return html.removesuffix(leave) if html.endswith(leave) else html + enter


def without_empty(html: str) -> str:
    removed = 1
    while removed:
        html, removed = _EMPTY.subn(r"\2", html)
    return html


def _blocks(lines: Sequence[str], start: str, end: str, depth: int) -> Iterator[str]:
    for tag, run in groupby(_parts(lines, depth), key=lambda part: part[0]):
        if tag == "p":
            for _, paragraph in run:
                yield f"<p>{start}{_joined(paragraph)}{end}</p>"
            continue
        yield f"<{tag}>"
        for _, (first, *rest) in run:
            item = _item(first)
            assert item
            # Each item keeps the number that it was given.
            yield f'<li value="{item["number"]}">' if tag == "ol" else "<li>"
            more = list(takewhile(lambda line: line.strip() and not _item(line), rest))
            yield f"{start}{_joined([item['text'], *more])}{end}"
            yield from _blocks(rest[len(more) :], start, end, depth + 1)
            yield "</li>"
        yield f"</{tag}>"


def _parts(lines: Sequence[str], depth: int) -> list[tuple[str, list[str]]]:
    """Each paragraph's lines under "p", and each item's under its list's tag."""
    parts: list[tuple[str, list[str]]] = []
    tag, item_indent = "", 0
    for line in lines:
        indent = len(line) - len(line.lstrip())
        if tag in ("ul", "ol") and (indent > item_indent or not line.strip()):
            parts[-1][1].append(line)
        elif not line.strip():
            tag = ""
        elif depth <= MAX_DEPTH and (item := _item(line)):
            tag, item_indent = "ol" if item["number"] else "ul", indent
            parts.append((tag, [line]))
        elif tag == "p":
            parts[-1][1].append(line)
        else:
            tag = "p"
            parts.append((tag, [line]))
    return parts


def _item(line: str) -> re.Match[str] | None:
    return _ITEM.fullmatch(line.strip())


def _joined(lines: Sequence[str]) -> str:
    return "<br>".join(escape(line.strip()) for line in lines)
