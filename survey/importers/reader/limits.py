"""How large a file may be. A million judgments fit in every layout."""

from survey.rules.refusal import Refusal

MAX_BYTES = 250_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_ZIPPED_FILES = 5_000
MAX_ROWS = 2_500_000
MAX_COLUMNS = 50_000
MAX_CELLS = 40_000_000


def check_size(size: int) -> None:
    """Callers that know a file's size can refuse it before they read it."""
    if size > MAX_BYTES:
        raise Refusal(
            f"The file is over the limit of {MAX_BYTES // 10**6} MB. Split it in parts.",
            code="too_large",
            field="file",
        )


def check_shape(*, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (cells, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise Refusal(
                f"The file is over the limit of {limit:,} {what}. Split it in parts.",
                code="too_large",
                field="file",
            )
