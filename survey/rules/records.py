"""Answers that are not stored yet, whether a page, a file or a simulation gave them."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from survey.rules.columns import Value
from survey.rules.comparisons import Compared

MOST_SHOWINGS = 2**15 - 1  # of one case to one participant


class CaseAnswers(NamedTuple):
    """One judgment."""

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

    @property
    def cases(self) -> tuple[str, ...]:
        return (self.case,)


class AdvisedAnswers(CaseAnswers):
    """Those of a case's later page. They join its judgment, and replace none of its answers."""


class PageAnswers(NamedTuple):
    """Any page that is no judgment or comparison."""

    kind: str
    answers: Mapping[str, str]
    passed: bool | None = None
    shown: Mapping[str, Value] | None = None
    position: int | None = None
    seconds: float | None = None
    submitted_at: datetime | None = None

    @property
    def cases(self) -> tuple[str, ...]:
        return ()


Record = CaseAnswers | Compared | PageAnswers
