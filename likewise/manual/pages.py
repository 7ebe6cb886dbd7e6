"""The README, the changelog and docs/, as pages of a site. A process reads each file once."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse
from django.utils.text import capfirst
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# Files are named by their path in a checkout, which is what their links are relative to.
README = "README.md"
AT_THE_TOP = {README: "about/", "CHANGELOG.md": "changelog/"}
CONTENTS_HEADING = "Manual"

_markdown = MarkdownIt("js-default")  # CommonMark with tables, where HTML stays text
# Wide tables and code scroll sideways, by keyboard too.
_SCROLLING = {
    "<table>": '<div class="scroll" tabindex="0"><table class="data">',
    "</table>": "</table></div>",
    "<pre>": '<pre tabindex="0">',
}


@dataclass
class Section:
    """A heading, and the text from there to the next."""

    heading: str
    level: int
    anchor: str
    text: str = ""


@dataclass(frozen=True)
class Page:
    address: str
    html: str
    sections: list[Section]

    @property
    def title(self) -> str:
        return self.sections[0].heading


def address_of(link: str) -> str:
    """Where a file is served: docs/paying.md#the-ledger at /manual/paying/#the-ledger."""
    source, mark, anchor = link.partition("#")
    path = AT_THE_TOP.get(source) or source.removeprefix("docs/")
    path = re.sub(r"(/README)?\.md$", "/", path)
    return f"{reverse('manual:contents')}{path}{mark}{anchor}"


@cache
def sources() -> dict[str, str]:
    """Each file by its address. Nothing else is ever opened for a request."""
    files = sorted(path for path in (settings.ASSETS / "docs").rglob("[!.]*") if path.is_file())
    names = [*AT_THE_TOP, *(path.relative_to(settings.ASSETS).as_posix() for path in files)]
    return {address_of(name): name for name in names}


def path_of(source: str) -> Path:
    return settings.ASSETS / source


def all_pages() -> list[Page]:
    return [read_page(source) for source in sources().values() if source.endswith(".md")]


@cache
def read_page(source: str) -> Page:
    tree = _parse(source)
    sections: list[Section] = []
    for block in tree.children:
        if block.type == "heading":
            heading = _text(block)
            block.attrs["id"] = anchor = _anchor(heading, taken={one.anchor for one in sections})
            sections.append(Section(heading, int(block.tag[1]), anchor))
        elif sections:
            sections[-1].text += _text(block) + " "
    html = _markdown.renderer.render(tree.to_tokens(), _markdown.options, {})
    for tag, scrolling in _SCROLLING.items():
        html = html.replace(tag, scrolling)
    return Page(address_of(source), html, sections)


@cache
def contents() -> dict[str, list[tuple[str, str]]]:
    """The README's table of the manual: each topic's pages, as names and addresses."""
    blocks = _parse(README).children
    (heading,) = (one for one in blocks if one.tag == "h2" and _text(one) == CONTENTS_HEADING)
    table = next(one for one in blocks[blocks.index(heading) :] if one.type == "table")
    _, body = table.children
    return {
        _text(topic): [(_name(link), str(link.attrs["href"])) for link in _all(pages, "link")]
        for topic, pages in (row.children for row in body.children)
    }


def _parse(source: str) -> SyntaxTreeNode:
    tree = SyntaxTreeNode(_markdown.parse(path_of(source).read_text(encoding="utf-8")))
    for node in _all(tree, "link", "image"):
        attribute = "href" if node.type == "link" else "src"
        link = str(node.attrs[attribute])
        if (parts := urlsplit(link)).path and not parts.scheme:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(source), link))
            node.attrs[attribute] = address_of(target)
    for cell in _all(tree, "th", "td"):
        # A column's alignment comes as inline style, which the content security policy forbids.
        if cell.attrs.pop("style", "") == "text-align:right":
            cell.attrs["class"] = "number"
    return tree


def _all(node: SyntaxTreeNode, *types: str) -> Iterator[SyntaxTreeNode]:
    return (one for one in node.walk() if one.type in types)


def _text(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return " "
    if not node.children:
        return node.content
    parts = map(_text, node.children)
    if node.type in ("table", "tbody", "tr"):
        return " · ".join(filter(None, parts))
    return (" " if node.block and node.type != "inline" else "").join(parts)


def _name(link: SyntaxTreeNode) -> str:
    return _text(link) if link.children[0].type == "code_inline" else capfirst(_text(link))


def _anchor(heading: str, taken: set[str]) -> str:
    """By GitHub's rule, so that one link works there and here."""
    anchor = plain = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
    repeats = 0
    while anchor in taken:
        repeats += 1
        anchor = f"{plain}-{repeats}"
    return anchor
