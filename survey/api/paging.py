import re

from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.request import Request


class OldestFirst(CursorPagination):
    """Rows that arrive or go while a client is paging never make it skip or repeat another."""

    ordering = "pk"
    page_size = 100
    max_page_size = 1_000
    page_size_query_param = "page_size"
    page_size_query_description = "100 unless given, and 1,000 at most."

    def decode_cursor(self, request: Request) -> Cursor | None:
        fault = ValidationError({"cursor": "Follow the `next` or `previous` address of a page."})
        try:
            cursor = super().decode_cursor(request)
        except NotFound:
            raise fault from None
        position = cursor.position if cursor else None
        if position is not None and not re.fullmatch(r"[0-9]{1,18}", str(position)):
            raise fault
        return cursor
