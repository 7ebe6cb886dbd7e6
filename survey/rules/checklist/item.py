"""What the checklist looks at, and what it says."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from survey.rules.columns import CaseValues, Column
from survey.rules.definition import StudyDefinition
from survey.rules.instrument import Instrument

Part = str  # a page of the Design tab, such as "texts", or the key of a block that has one


@dataclass(frozen=True)
class Item:
    """A line of the checklist. Only a fault keeps a study from opening."""

    level: Literal["fault", "warning", "passed"]
    part: Part  # where to change it
    text: str


@dataclass(frozen=True)
class Design:
    definition: StudyDefinition
    columns: Sequence[Column]
    cases: Sequence[CaseValues]  # the sample
    keys: Sequence[str] = ()  # their ids
    practice: Mapping[str, CaseValues] = field(default_factory=dict)
    supplied_labels: Sequence[str] = ()  # of the built-in case sets, which are in English
    pictures: Mapping[str, bool] = field(default_factory=dict)  # by name, whether each has a file

    @property
    def instrument(self) -> Instrument:
        return self.definition.instrument

    @property
    def outcome(self) -> Column | None:
        return next((column for column in self.columns if column.role == "outcome"), None)

    @property
    def shown(self) -> list[CaseValues]:
        """Every case that a participant may see."""
        return [*self.cases, *self.practice.values()]

    @property
    def cases_each(self) -> int:
        return self.instrument.cases_each_of(len(self.cases))


def braced(names: Iterable[str]) -> str:
    return ", ".join(f"{{{name}}}" for name in names)
