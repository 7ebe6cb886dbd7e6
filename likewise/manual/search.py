"""Ranking the manual's sections for a query, by SQLite's full-text search in memory."""

import re
import sqlite3
import threading
from functools import cache
from typing import NamedTuple

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from likewise.manual.pages import all_pages

MAX_QUERY_LENGTH = 200
MAX_HITS = 20
# Left out of a query, so that a question finds what its other words would.
FILLERS = re.compile(r"a|an|and|are|can|do|does|for|how|i|in|is|my|of|on|the|to|what|where|why")
# A word counts for most in a section's heading, then in its page's title.
RANKED = """
    SELECT address, title, heading, snippet(sections, 3, char(2), char(3), '…', 32)
    FROM sections WHERE sections MATCH ? ORDER BY bm25(sections, 0, 3, 10, 1) LIMIT ?
"""
_one_at_a_time = threading.Lock()


class Hit(NamedTuple):
    address: str
    title: str
    heading: str
    excerpt: SafeString


class Found(NamedTuple):
    hits: list[Hit]
    has_every_word: bool


def search(query: str) -> Found:
    """The best sections with every word of the query or, failing that, with any."""
    words = list(dict.fromkeys(re.findall(r"\w+", query.lower())))
    words = [word for word in words if not FILLERS.fullmatch(word)] or words
    # Quoted, so that no word is an operator. A longer one also matches words that start with it.
    terms = [f'"{word}"*' if len(word) > 3 else f'"{word}"' for word in words]
    if not terms:
        return Found([], has_every_word=False)
    if hits := _hits(" AND ".join(terms)):
        return Found(hits, has_every_word=True)
    return Found(_hits(" OR ".join(terms)), has_every_word=False)


def _hits(match: str) -> list[Hit]:
    with _one_at_a_time:
        rows = _index().execute(RANKED, (match, MAX_HITS)).fetchall()
    return [Hit(address, title, heading, _marked(text)) for address, title, heading, text in rows]


def _marked(excerpt: str) -> SafeString:
    return mark_safe(escape(excerpt).replace("\x02", "<mark>").replace("\x03", "</mark>"))


@cache
def _index() -> sqlite3.Connection:
    index = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
    index.execute(
        "CREATE VIRTUAL TABLE sections"
        " USING fts5(address UNINDEXED, title, heading, text, tokenize=porter)"
    )
    index.executemany(
        "INSERT INTO sections VALUES (?, ?, ?, ?)",
        (
            (f"{page.address}#{section.anchor}", page.title, section.heading, section.text)
            for page in all_pages()
            for section in page.sections
            if section.text
        ),
    )
    return index
