"""Every route of the product, read from its URL configuration."""

from typing import NamedTuple

from django.urls import get_resolver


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
    return response.getvalue().decode(errors="replace")
