"""A file of judgments with all that is needed to interpret it, and what a layout makes of it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Self

from survey.importers.doubts import Doubt
from survey.importers.judgments.answers import AnswerReader, likely_question
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.fields import BACKGROUND, CASE_COLUMN, ImportField
from survey.importers.judgments.questions import keys_of
from survey.importers.judgments.tools import ToolExport
from survey.importers.reader import (
    BadCell,
    InputTable,
    Problems,
    check_id,
    fold,
    plain,
    quoted,
    some,
    words_of,
)
from survey.rules.instrument import Instrument
from survey.rules.questions import Question, columns_of
from survey.rules.refusal import Refusal

_DECIMALS = re.compile(r"(?<=\d)[.,]0{1,2}$")  # as pandas and spreadsheets give whole numbers


class CaseIds:
    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = {key: key for key in keys}
        alike = Counter(key.casefold() for key in self._keys)
        self._folded = {key.casefold(): key for key in self._keys if alike[key.casefold()] == 1}
        whole = {key: _DECIMALS.sub("", key) for key in self._keys if _DECIMALS.search(key)}
        shared = Counter(whole.values())
        self._whole = {number: key for key, number in whole.items() if shared[number] == 1}
        self._padded = {key.lstrip("0"): key for key in self._keys if key.startswith("0")}

    def find(self, text: str) -> str | None:
        found = self._keys.get(text) or self._folded.get(text.casefold())
        whole = _DECIMALS.sub("", unicodedata.normalize("NFKC", text))
        return found or self._keys.get(whole) or self._whole.get(whole)

    def require(self, text: str) -> str:
        if found := self.find(text):
            return found
        if padded := self._padded.get(check_id(text)):
            raise ValueError(
                f"is not in the case set, though {quoted(padded)} is. "
                "A spreadsheet may have dropped the zeros"
            )
        raise BadCell("is not in the case set", code="unknown_case")


@dataclass
class Source:
    """Something in a file that can be mapped: a column, a pattern's question, or the whole file."""

    name: str
    columns: list[str]
    target: str  # "" if it is left out
    offered: Mapping[str, str]  # the targets that it could have, with their labels
    may_answer: bool = True  # whether it could be a question's


@dataclass
class Block:
    """Columns that give one judgment in each row. What no column gives, the block names."""

    columns: dict[str, str] = field(default_factory=dict)  # a question or a field, to its column
    timers: list[str] = field(default_factory=list)  # columns of seconds, which add up
    case: str = ""
    participant: str = ""
    model: str = ""  # the language model whose answers these are, beside the row's person's


@dataclass
class Arrangement:
    """Where a file's judgments are. Faults are listed, not raised, so a mapping can be shown."""

    sources: list[Source] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    pattern: str = ""
    doubts: list[Doubt] = field(default_factory=list)  # of its shape: answers may remove faults
    faults: list[Refusal] = field(default_factory=list)
    later_doubts: list[Doubt] = field(default_factory=list)  # which a fault would make idle
    notes: list[str] = field(default_factory=list)

    @property
    def participant_column(self) -> str:
        return self.column_for("participant") or self.column_for("recruiter_id")

    def fault(self, reason: str, *, code: str, field: str) -> None:
        self.faults.append(Refusal(reason, code=code, field=field))

    def column_for(self, target: str) -> str:
        return next((s.columns[0] for s in self.sources if s.target == target), "")

    def columns_for(self, targets: Collection[str]) -> list[str]:
        return [column for s in self.sources if s.target in targets for column in s.columns]


@dataclass(frozen=True)
class Sheet:
    name: str
    export: ToolExport
    choices: Choices
    instrument: Instrument
    cases: CaseIds
    loop_map: Mapping[str, str]  # by the plain spelling of what headers give in place of a case
    holds_cases: bool = False  # its own columns describe them

    @property
    def table(self) -> InputTable:
        return self.export.table

    @cached_property
    def questions(self) -> Sequence[Question]:
        """What its columns can answer about a case."""
        return columns_of(self.instrument.stored_questions)

    @cached_property
    def asked_once(self) -> dict[str, Question]:
        return {one.key: one for one in columns_of(self.instrument.background_questions)}

    @cached_property
    def derived(self) -> set[str]:
        """The columns of our own exports that are worked out from others."""
        questions = (*self.instrument.questions, *self.instrument.background_questions)
        return {name for question in questions for name in question.derived_columns}

    def reader(self, question: Question) -> AnswerReader:
        codes = self.choices.codes.items()
        own = {self.question_named(name) or self.asked_named(name): one for name, one in codes}
        return AnswerReader(question, own.get(question.key), self.instrument.wording)

    @property
    def each_row_is_occasion(self) -> bool:
        """Whether a second row about a case is taken for a repeat, unasked."""
        return self.holds_cases or self.export.is_log

    def is_repeated(self, column: str) -> bool:
        """Whether the researcher says that its further answers about a case are repeats."""
        return any(self.export.find(n) == column for n, by in self.choices.splits.items() if not by)

    def with_table(self, table: InputTable) -> Self:
        return replace(self, export=replace(self.export, table=table))

    def filtered(self) -> Self:
        """With the chosen rows. A rename may call a column by any name that its tool gives it."""
        renames = {self.export.find(old) or old: new for old, new in self.choices.renames.items()}
        choices = self.choices.changed(renames=renames | self.choices.renames)
        table = choices.applied(self.table, self.export.find)
        return replace(self.with_table(table), choices=choices)

    def case_in_header(self, text: str) -> str | None:
        return self.loop_map.get(plain(text)) if self.loop_map else self.cases.find(text)

    @cached_property
    def question_labels(self) -> dict[str, str]:
        return {question.key: f"{question.key}: {question.text}" for question in self.questions}

    def question_named(self, name: str) -> str:
        return _look_up(self._question_names, name)

    def asked_named(self, name: str) -> str:
        return _look_up(self._asked_names, name)

    def fields(self, fields: Mapping[str, ImportField]) -> dict[str, ImportField]:
        """Those of them whose name no question has."""
        return {key: about for key, about in fields.items() if key not in self.question_labels}

    def source(
        self,
        name: str,
        columns: list[str],
        usual: str,
        offered: Mapping[str, str],
        into: Arrangement,
        *,
        may_answer: bool = True,
    ) -> Source:
        """Add a source, whose target is the researcher's choice or else the usual one."""
        chosen, targets = self.choices.renamed(name), {fold(t): t for t in offered}
        wanted = fold(self.question_named(chosen) or chosen) if chosen else ""
        target = usual if chosen is None else targets.get(wanted, "")
        if chosen and not target:
            into.fault(
                f"{quoted(name)} cannot be imported as {quoted(chosen)}. "
                f"Choose from {some(offered, 30)}.",
                code="unknown_target",
                field="rename",
            )
        into.sources.append(Source(name, columns, target, offered, may_answer))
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
        fields = self.fields(fields)
        known: dict[str, Sequence[str]] = {
            key: (key, *about.headers) for key, about in fields.items()
        }
        offered = {key: about.label for key, about in fields.items()}
        if answers:
            known = {**{key: self._headers_of(key) for key in self.question_labels}, **known}
            offered = self.question_labels | offered
        once = {key: f"{key}: {one.text}" for key, one in self.asked_once.items()}
        offered |= {key: label for key, label in once.items() if key not in offered}
        offered[BACKGROUND] = "A fact about the participant, to group by"
        if self.holds_cases:
            offered[CASE_COLUMN] = "Describes the case"
        usual = self._usual_targets(names, known)
        names_case = "case" in (*usual.values(), *self.choices.renames.values())
        if answers and (names_case or self.holds_cases):
            usual |= self._by_words(names, usual, self.question_named)
        elif not answers:  # so a row is a person's
            found = self._by_words(names, usual, self.asked_named).items()
            usual |= {
                name: key for name, key in found if key not in known and self._reads(name, key)
            }
        claimed: dict[str, str] = {}
        for name in names:
            own = usual.get(name, "")
            target = self.source(name, [name], own, offered, into, may_answer=answers).target
            is_single = target not in ("", BACKGROUND, CASE_COLUMN)
            if is_single and claimed.setdefault(target, name) != name:
                both = f"{quoted(claimed[target])} and {quoted(name)}"
                why = f"{both} cannot both be imported as {target}."
                into.fault(why, code="target_taken", field="rename")

    def only_question(self, columns: list[str], into: Arrangement) -> str:
        """The question of a file that answers just one, and does not name it in its headers."""
        usual = self.usual_question(columns)
        question = self.source(self.name, columns, usual, self.question_labels, into).target
        if not question:
            why = f"Say which question this file answers: {some(self.question_labels)}."
            into.fault(why, code="no_question", field="question")
        return question

    def usual_question(self, columns: list[str]) -> str:
        """The one that the file is named after, the only one, or the one that its labels fit."""
        if named := self.question_named(self.choices.renamed(self.name) or self.name):
            return named
        if len(self.questions) == 1:
            return self.questions[0].key
        return likely_question(self.name, self.cells(columns), self.questions)

    def cells(self, columns: Collection[str]) -> set[str]:
        return set(chain.from_iterable(self.table.columns[name] for name in columns))

    def _usual_targets(
        self, names: Sequence[str], known: Mapping[str, Sequence[str]]
    ) -> dict[str, str]:
        """By a column's own name, and failing that by the others that its tool gives it."""
        free = [name for name in names if self.choices.renamed(name) is None]
        taken = {fold(self.choices.renamed(name) or "") for name in names}
        describing = set(map(self.export.find, self.choices.case_columns))
        case_ids = set(map(fold, known.get("case", ())))
        usual = {n: CASE_COLUMN for n in free if n in describing and fold(n) not in case_ids}
        for rank in range(6):
            called = {
                fold(alias): name
                for name in free
                for alias in self._names_of(name)[rank : rank + 1]
            }
            for key, headers in known.items():
                found = (called.get(fold(header)) for header in headers)
                name = next((one for one in found if one and one not in usual), None)
                if name and fold(key) not in taken and key not in usual.values():
                    usual[name] = key
        return usual

    def _by_words(
        self, names: Sequence[str], usual: Mapping[str, str], key_of: Callable[[str], str]
    ) -> dict[str, str]:
        """Columns that alone name a question, in their header or in a row of wording under it."""
        renamed = {name: self.choices.renamed(name) for name in names}
        taken = {"", *usual.values(), *renamed.values()}
        free = (name for name in names if name not in usual and renamed[name] is None)
        keys = {name: key_of(name) or key_of(self.table.texts.get(name, "")) for name in free}
        counts = Counter(keys.values())
        return {name: key for name, key in keys.items() if counts[key] == 1 and key not in taken}

    def _reads(self, column: str, key: str) -> bool:
        """Another survey may ask of the same thing, with other answers."""
        cells = self.table.blanking(self.choices.missing, [column])
        read = cells.read(column, self.reader(self.asked_once[key]), Problems())
        return sum(map(bool, read)) > sum(map(bool, cells.columns[column])) / 2

    def _names_of(self, column: str) -> tuple[str, ...]:
        """R and SPSS respell a header's spaces and signs, so the last is its words alone."""
        return column, *self.export.aliases.get(column, ()), " ".join(words_of(column))

    def _headers_of(self, key: str) -> list[str]:
        return [name for name, own in self._question_names.items() if own == key]

    @cached_property
    def _question_names(self) -> dict[str, str]:
        new = keys_of(self.choices).items()
        names = {fold(name): key for name, key in new if key in self.question_labels}
        return _names(self.instrument.stored_questions) | names

    @cached_property
    def _asked_names(self) -> dict[str, str]:
        return _names(self.instrument.background_questions)


def without_case_questions(instrument: Instrument) -> Instrument:
    """For a file that has no answers about single cases."""
    return instrument.model_copy(update={"questions": ()})


def _names(questions: Sequence[Question]) -> dict[str, str]:
    """Each name that a column of these may have, with its key. The first to have one keeps it."""
    names = {fold(column.key): column.key for column in reversed(columns_of(questions))}
    for question in questions:
        for words, key in question.headers().items():
            names.setdefault(fold(words), key)
            names.setdefault(" ".join(words_of(words)) or key, key)
    return names


def _look_up(names: Mapping[str, str], name: str) -> str:
    """Qualtrics heads a grid's row “Question - Row”, and Google Forms “Question [Row]”."""
    words = " ".join(words_of(name.replace(" - Selected Choice", "")))
    return names.get(fold(name)) or names.get(words, "")


@dataclass(frozen=True)
class Layout:
    """A way of laying judgments out in a table."""

    key: str
    title: str
    recognises: Callable[[Sheet], bool]
    arrange: Callable[[Sheet], Arrangement]
