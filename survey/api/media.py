"""How the API reads and writes JSON."""

from collections.abc import Iterable
from typing import Any

from rest_framework import parsers, renderers
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request


class JSONParser(parsers.JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().parse(*args, **kwargs)
        except RecursionError:
            raise ParseError("This JSON is nested too deeply.") from None


class JSONRenderer(renderers.JSONRenderer):
    # An error may quote half a surrogate pair from the request, which UTF-8 cannot encode.
    ensure_ascii = True


class IgnoreAccept(DefaultContentNegotiation):
    """An address decides its own format, so `Accept: text/csv` is no reason to refuse."""

    def select_renderer(
        self,
        request: Request,
        renderers: Iterable[renderers.BaseRenderer],
        format_suffix: str | None = None,
    ) -> tuple[renderers.BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
