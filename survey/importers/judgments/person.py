"""One respondent, as stored already and as the files add to them."""

from dataclasses import dataclass, field
from typing import Any

from survey.rules.case_answers import CaseAnswers
from survey.rules.comparisons import Compared

Slot = tuple[str, int]  # a case, and which showing of it


@dataclass(eq=False)
class Person:
    key: str
    recruiter_id: str = ""
    judgments: dict[Slot, CaseAnswers] = field(default_factory=dict)
    stored: dict[Slot, CaseAnswers] = field(default_factory=dict)  # those before this import
    comparisons: list[Compared] = field(default_factory=list)  # only those that the files add
    is_fixed: bool = False  # they answered here, so a file can only repeat what they said
    is_withdrawn: bool = False  # or erased
    is_listed: bool = False  # in a participants file, so they count even without judgments
    # What the files state, by the field's name.
    facts: dict[str, Any] = field(default_factory=dict)
    background: dict[str, str] = field(default_factory=dict)

    @property
    def is_simulated(self) -> bool:
        return self.facts.get("origin") == "simulated"

    def added(self) -> list[CaseAnswers]:
        return [given for slot, given in self.judgments.items() if slot not in self.stored]

    def completed(self) -> list[CaseAnswers]:
        """Stored judgments to which the files add a missing answer or time."""
        return [now for slot, was in self.stored.items() if (now := self.judgments[slot]) != was]
