"""What a researcher decides about an import. Anything left empty is worked out from the file."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any, Literal, Self, get_args
from zoneinfo import available_timezones

from pydantic import field_validator

from survey.importers.cases.columns import CORRECTIONS
from survey.importers.reader import fold, quoted
from survey.importers.row_filter import RowFilter, as_option, pair
from survey.rules.refusal import Refusal
from survey.rules.schema import Line, Name, Schema

_zones = cache(available_timezones)
# The types of question that can be made from a column of answers.
QuestionType = Literal["scale", "yes_no", "choice", "number", "probability", "text"]
TYPES = get_args(QuestionType)
# The fields that `Choices.given` reads, in an order in which each can follow the others.
FIELDS = (
    *("layout", "pattern", "time_zone", "dates", "similar_ids", "unnamed", "positive", "origin"),
    *("missing", "only", "skip", "rename", "split", "code", "new_question", "scale"),
    *("model_column", "task_columns", "case_columns", "outcome", *CORRECTIONS),
)


class NewQuestion(Schema):
    type: QuestionType
    ends: tuple[int, int] | None = None  # of a scale, where the answers may not reach them


class Choices(RowFilter):
    layout: Line = ""
    pattern: Line = ""
    # A column, a pattern's question or a one-question file, to what it holds. "" leaves it out.
    renames: dict[Line, Line] = {}
    # For each question or field, a cell to the option that it stands for. "" means no answer.
    codes: dict[Line, dict[Line, Line]] = {}
    # A column of answers, to the column that says which question each answers. "" means that
    # they answer one, so that a second answer about a case is a repeat.
    splits: dict[Line, Line] = {}
    time_zone: Line = ""
    dates: Literal["", "dmy", "mdy"] = ""
    # Whether ids such as ANNA and anna, or 7 and 7.0, are one participant's.
    similar_ids: Literal["", "same", "different"] = ""
    # Whether the rows of a file without ids are the people whom an earlier such file brought.
    unnamed: Literal["", "same", "different"] = ""
    origin: Literal["", "model"] = ""  # of everyone in the files
    model_columns: dict[Line, Name] = {}  # a column beside people's, to the model that filled it
    missing: tuple[Line, ...] = ()  # in answers and in the cases' columns
    questions: dict[Line, NewQuestion] = {}  # a new study's, by the name of what answers each
    task_columns: dict[Line, tuple[Line, ...]] = {}  # in a conjoint export, each question's
    # The columns that describe the cases, each with any corrections to what is suggested.
    case_columns: dict[Line, dict[Line, Line]] = {}
    positive: Line = ""  # which of their outcome's two values is the event

    @field_validator("time_zone")
    @classmethod
    def _zone_exists(cls, name: str) -> str:
        if name and name not in _zones():
            raise ValueError(f"“{name}” is not a time zone. Use a name such as Europe/London")
        return name

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> Self:
        """From a command's options, each a text or a list of them."""
        choices = cls()
        for field in FIELDS:
            if given := fields.get(field):
                choices = choices.given(field, [given] if isinstance(given, str) else given)
        return choices

    def given(self, field: str, values: Sequence[str]) -> Self:
        """With more values for one field, written as in a command."""
        choices = self
        with as_option(field):
            for value in values:
                choices = choices.merged(choices._change(field, value))
        return choices

    def merged(self, change: Mapping[str, Any]) -> Self:
        """With a change, whose tables add to those here."""
        now = self.plain()
        return self.parse(
            now | {n: now[n] | new if isinstance(new, dict) else new for n, new in change.items()}
        )

    def renamed(self, name: str) -> str | None:
        return self._folded_renames.get(fold(name))

    @cached_property
    def _folded_renames(self) -> dict[str, str]:
        return {fold(old): new for old, new in self.renames.items()}

    def _change(self, field: str, value: str) -> dict[str, Any]:
        match field:
            case "missing" | "only" | "skip":
                return {field: [*getattr(self, field), value]}
            case "rename" | "split" | "model_column":
                return {f"{field}s": dict([pair(value)])}
            case "code":
                coded, meaning = pair(value)
                question, colon, code = coded.partition(":")
                if not colon:
                    raise Refusal(f"A code needs its question too, as in risk:{value}.")
                return {"codes": {question: self.codes.get(question, {}) | {code.strip(): meaning}}}
            case "new_question":
                name, kind = pair(value)
                if kind.lower() not in TYPES:
                    known = ", ".join(TYPES)
                    raise Refusal(f"{quoted(kind)} is no type of question. Choose from {known}.")
                return {"questions": {name: {"type": kind.lower()}}}
            case "scale":
                name, ends = pair(value)
                asked = self.questions.get(name)
                if not (asked and asked.type == "scale" and ends.count("..") == 1):
                    raise Refusal(f"Only a new scale has ends, written as in {name}=1..7.")
                return {"questions": {name: {"type": "scale", "ends": ends.split("..")}}}
            case "task_columns":
                name, columns = pair(value)
                return {field: {name: _listed(columns)}}
            case "case_columns":
                return {field: {name: self.case_columns.get(name, {}) for name in _listed(value)}}
            case "outcome":
                return self._change("role", f"{value}=outcome")
            case _ if field in CORRECTIONS:
                if not self.case_columns:
                    raise Refusal("To correct a column of the cases, first name all their columns.")
                name, new = pair(value)
                return {"case_columns": {name: self.case_columns.get(name, {}) | {field: new}}}
        return {field: value}


def _listed(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split(","))))
