"""Every route of the product, read from its URL configuration."""

import gzip
from typing import NamedTuple

from django.urls import get_resolver

from tests.support.zips import unzipped


class Route(NamedTuple):
    name: str
    pattern: str
    arguments: tuple[str, ...]


def named_routes(resolver=None, namespace="", prefix="/", arguments=()):
    for entry in (resolver or get_resolver()).url_patterns:
        pattern = prefix + str(entry.pattern)
        own = (*arguments, *entry.pattern.regex.groupindex)
        if hasattr(entry, "url_patterns"):
            yield from named_routes(entry, entry.namespace or namespace, pattern, own)
        elif entry.name:
            yield Route(f"{namespace}:{entry.name}".lstrip(":"), pattern, own)


def text_of(response):
    return _opened(response.getvalue()).decode(errors="replace")


def _opened(content):
    """With all that is inside it, if it is an archive or a workbook."""
    if content.startswith(b"PK\x03\x04"):
        return b"".join(name.encode() + _opened(file) for name, file in unzipped(content).items())
    return _opened(gzip.decompress(content)) if content.startswith(b"\x1f\x8b") else content
