from collections.abc import Callable
from dataclasses import dataclass

from survey.importers.judgments.sheet import Arrangement, Sheet


@dataclass(frozen=True)
class Layout:
    """A way of laying judgments out in a table."""

    key: str
    title: str
    recognises: Callable[[Sheet], bool]
    arrange: Callable[[Sheet], Arrangement]
