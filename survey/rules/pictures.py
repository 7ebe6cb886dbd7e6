"""Pictures in rendered HTML.

Rendering leaves `<img src="NAME" alt="…">`. Whoever sends the HTML on swaps each for what its
reader can fetch, since that differs for a participant, a researcher, a report and a model.
"""

import re
from collections.abc import Callable
from html import escape, unescape
from typing import Self

TAG = re.compile(r'<img src="(?P<name>[^"]*)" alt="(?P<alt>[^"]*)">')
_OWN_SITE = re.compile(r"/(?![/\\])")


class Pictured(str):
    """A picture column's value. As text it is the alternative text, so no file name is shown."""

    name: str

    def __new__(cls, alt: str, name: str) -> Self:
        value = super().__new__(cls, alt)
        value.name = name
        return value


def picture_tag(name: str, alt: str) -> str:
    return f'<img src="{escape(name)}" alt="{escape(alt)}">'


def is_on_own_site(source: str) -> bool:
    """Such as a file that the operator serves. It is no picture of a case set's."""
    return bool(_OWN_SITE.match(source))


def sources_in(html: str) -> list[tuple[str, str]]:
    """Each image's source and alternative text."""
    return [(unescape(name), unescape(alt)) for name, alt in TAG.findall(html)]


def pictures_in(html: str) -> list[str]:
    """Their names, each once."""
    return list(dict.fromkeys(name for name, _ in sources_in(html) if not is_on_own_site(name)))


def replace_pictures(html: str, replace: Callable[[str, str], str]) -> str:
    """`replace` takes a picture's name and alternative text, and gives the HTML to put there."""

    def swap(found: re.Match[str]) -> str:
        name = unescape(found["name"])
        return found[0] if is_on_own_site(name) else replace(name, unescape(found["alt"]))

    return TAG.sub(swap, html)
