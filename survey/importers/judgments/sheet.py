"""A file of judgments with all that is needed to interpret it, and what a layout makes of it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from survey.importers.judgments.answers import likely_question
from survey.importers.judgments.case_ids import CaseIds
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.fields import BACKGROUND, ImportField
from survey.importers.judgments.qualtrics import Export
from survey.importers.reader import InputTable, fold, quoted, some
from survey.rules.questions import Question


@dataclass
class Source:
    """Something in a file that can be mapped: a column, a pattern's question, or the whole file."""

    name: str
    columns: list[str]
    target: str  # "" if it is left out
    offered: Mapping[str, str]  # the targets that it could have, with their labels


@dataclass
class Block:
    """Columns that give one judgment in each row. What no column gives, the block names."""

    columns: dict[str, str] = field(default_factory=dict)  # a question or a field, to its column
    timers: list[str] = field(default_factory=list)  # columns of seconds, which add up
    case: str = ""
    participant: str = ""


@dataclass
class Arrangement:
    """Where a file's judgments are. Faults are listed, not raised, so a mapping can be shown."""

    sources: list[Source] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    pattern: str = ""
    faults: list[str] = field(default_factory=list)

    def column_for(self, target: str) -> str:
        return next((s.columns[0] for s in self.sources if s.target == target), "")


@dataclass(frozen=True)
class Sheet:
    name: str
    export: Export
    choices: Choices
    questions: Sequence[Question]
    cases: CaseIds
    loop_map: Mapping[str, str]

    @property
    def table(self) -> InputTable:
        return self.export.table

    @cached_property
    def question_labels(self) -> dict[str, str]:
        return {question.key: f"{question.key}: {question.text}" for question in self.questions}

    def question_named(self, name: str) -> str:
        return self._question_names.get(fold(name), "")

    def source(
        self,
        name: str,
        columns: list[str],
        usual: str,
        offered: Mapping[str, str],
        into: Arrangement,
    ) -> Source:
        """Add a source, whose target is the researcher's choice or else the usual one."""
        chosen = self.choices.renamed(name)
        target = usual if chosen is None else {fold(t): t for t in offered}.get(fold(chosen), "")
        if chosen and not target:
            into.faults.append(
                f"{quoted(name)} cannot be imported as {quoted(chosen)}. "
                f"Choose from {some(offered, 30)}."
            )
        into.sources.append(Source(name, columns, target, offered))
        return into.sources[-1]

    def map_columns(
        self,
        names: Sequence[str],
        fields: Mapping[str, ImportField],
        into: Arrangement,
        *,
        answers: bool,
    ) -> None:
        """Add a source for each of these columns, no two with the same field or question."""
        free = {fold(name): name for name in names if self.choices.renamed(name) is None}
        taken = {fold(self.choices.renamed(name) or "") for name in names}
        known = {key: (key, *about.headers) for key, about in fields.items()}
        offered = {key: about.label for key, about in fields.items()}
        if answers:
            known |= {question.key: (question.key, question.text) for question in self.questions}
            offered = self.question_labels | offered
        usual = {}
        for key, headers in known.items():
            found = next(filter(None, (free.get(fold(header)) for header in headers)), None)
            if found and fold(key) not in taken:
                usual[found] = key
        offered[BACKGROUND] = "A fact about the participant, to group by"
        claimed: dict[str, str] = {}
        for name in names:
            target = self.source(name, [name], usual.get(name, ""), offered, into).target
            if target not in ("", BACKGROUND) and claimed.setdefault(target, name) != name:
                both = f"{quoted(claimed[target])} and {quoted(name)}"
                into.faults.append(f"{both} cannot both be imported as {target}.")

    def only_question(self, columns: list[str], into: Arrangement) -> str:
        """The question of a file that answers just one, and does not name it in its headers."""
        usual = likely_question(self.name, self.cells(columns), self.questions)
        if len(self.questions) == 1:
            usual = self.questions[0].key
        question = self.source(self.name, columns, usual, self.question_labels, into).target
        if not question:
            into.faults.append(
                f"Say which question this file answers: {some(self.question_labels)}."
            )
        return question

    def cells(self, columns: Collection[str]) -> set[str]:
        return set(chain.from_iterable(self.table.columns[name] for name in columns))

    @cached_property
    def _question_names(self) -> dict[str, str]:
        return {fold(name): q.key for q in self.questions for name in (q.text, q.key)}
