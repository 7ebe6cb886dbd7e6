from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from survey.rules.columns import Value


class CaseAnswers(NamedTuple):
    """One judgment that is not stored yet: an import's, or a simulated participant's."""

    case: str
    answers: Mapping[str, str]
    showing: int = 1
    position: int | None = None
    seconds: float | None = None
    submitted_at: datetime | None = None
    task: int | None = None
    profile: int | None = None
    shown: Mapping[str, Value] | None = None
    advice_seconds: float | None = None
