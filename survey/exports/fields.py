"""The columns that several tables share, and those that hold answers."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from operator import attrgetter
from typing import Any, Self

from survey.domain.design.versions import answered_protocols
from survey.exports.table import Cell, Field
from survey.models import Origin, Protocol, Status, Study
from survey.models.participant import IS_MODEL
from survey.rules import shown
from survey.rules.instrument import Instrument
from survey.rules.questions import Question
from survey.rules.showing import is_met

PARTICIPANT = Field("participant", "string", "The participant’s id in this study.")
CASE = Field("case", "string", "The case’s id in the case file.")
TASK_FIELDS = [
    Field("task", "integer", "Profiles with one participant and task were shown together."),
    Field("profile", "integer", "The profile’s place in its task, if known."),
]
ORIGIN = Field(
    "origin",
    "string",
    "Where the participant’s answers came from.",
    {
        Origin.LIVE.value: "Answered in a browser",
        Origin.IMPORTED.value: "Imported from a file",
        Origin.SIMULATED.value: "Simulated: not a person",
        Origin.MODEL.value: "A language model: not a person",
    },
)
ASKING_FIELDS = [
    Field(shown.DRAW, "integer", "Which of a language model’s draws this is."),
    Field(
        shown.ORDER,
        "string",
        "How the options or profiles were ordered for a language model.",
        {shown.AS_DESIGNED: "As in the design", shown.REVERSED: "The other way round"},
    ),
]
CHANGE_FIELDS = [
    Field(shown.CHANGED_COLUMN, "string", "The column that was changed before a model was asked."),
    Field(shown.CHANGED_TO, "string", "The value that the model saw in place of the case’s own."),
]
STATUS = Field(
    "status",
    "string",
    "How far the participant got. It says nothing of quality or pay.",
    {value: str(label) for value, label in Status.choices},
)

# Not `007`, which is a name, nor more digits than a spreadsheet keeps.
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_READERS: dict[str, Callable[[str], Cell]] = {"integer": int, "number": Decimal, "string": str}


def condition_field(study: Study) -> Field:
    labels = {
        condition.key: condition.label
        for instrument in _instruments(study)
        for condition in instrument.conditions
    }
    return Field("condition", "string", "The participant’s condition, if there are any.", labels)


def case_question_fields(study: Study) -> list[Field]:
    return _question_fields(study, attrgetter("case_parts"))


def background_question_fields(study: Study) -> list[Field]:
    return _question_fields(study, attrgetter("background_parts"))


def shown_fields(study: Study) -> list[Field]:
    """What was stored about how each case was shown, in any version of the protocol."""
    fields = {
        shown.ADVICE: Field(shown.ADVICE, "number", "The advice shown, on the answers’ scale."),
        shown.ROW_ORDER: Field(shown.ROW_ORDER, "string", "The table’s rows, from the top."),
    }
    names: dict[str, None] = {}
    for instrument in _instruments(study):
        names |= dict.fromkeys(shown.shown_names(instrument))
        for one in instrument.factorial.attributes if instrument.factorial else ():
            name = shown.level_name(one.name)
            labels = {level: instrument.show(one.name, level) for level in one.levels}
            fields[name] = Field(name, "string", f"{one.title}, as drawn at random.", labels)
        for wordings in instrument.factorial.wordings if instrument.factorial else ():
            name, stands_for = shown.level_name(wordings.name), ", ".join(wordings.attributes)
            text = f"{wordings.title}: the wording that was shown for {stands_for}."
            fields[name] = Field(name, "string", text)
    asking = ASKING_FIELDS if study.participants.filter(IS_MODEL).exists() else []
    return [*(fields[name] for name in names), *asking]


class ShownColumns:
    """A column for each question with a `show_if`, which tells a hidden one from a skipped one."""

    def __init__(self, versions: Mapping[int, Instrument], group: str) -> None:
        asked = {version: getattr(one, group) for version, one in versions.items()}
        self._triggers = {
            version: {question.key: one.triggers(question) for question in asked[version]}
            for version, one in versions.items()
        }
        texts = {q.key: q.text for own in asked.values() for q in own if q.show_if and q.parts}
        self.keys = list(texts)
        self.fields = [
            Field(f"{key}_shown", "boolean", f"Whether earlier answers called for “{text}”")
            for key, text in texts.items()
        ]

    @classmethod
    def of(cls, study: Study, group: str) -> Self:
        """With versions known by their protocols' numbers in the database."""
        return cls({protocol.pk: protocol.instrument for protocol in _protocols(study)}, group)

    def cells(self, version: int, answers: Mapping[str, Any]) -> list[Cell]:
        """Empty where their version lacks the question."""
        own = self._triggers.get(version, {})
        return [
            (not own[key] or is_met(own[key], answers)) if key in own else None for key in self.keys
        ]


def answer_cells(fields: Sequence[Field], answers: Mapping[str, Any]) -> list[Cell]:
    return [
        _READERS[field.type](answer) if (answer := answers.get(field.name)) else None
        for field in fields
    ]


def _protocols(study: Study) -> list[Protocol]:
    """Not the versions that nobody holds any more, whose questions may be long gone."""
    return list(dict.fromkeys([*answered_protocols(study), study.protocol]))


def _instruments(study: Study) -> list[Instrument]:
    return [protocol.instrument for protocol in _protocols(study)]


def _question_fields(
    study: Study, questions_of: Callable[[Instrument], Iterable[Question]]
) -> list[Field]:
    """A column for each question of any version of the protocol, in its latest words."""
    versions: dict[str, list[Question]] = defaultdict(list)
    for instrument in _instruments(study):
        for question in questions_of(instrument):
            versions[question.key].append(question)
    return [_question_field(asked) for asked in versions.values()]


def _question_field(versions: Sequence[Question]) -> Field:
    key, text = versions[-1].key, versions[-1].codebook_text
    if versions[-1].after_advice:
        text += " (Asked after the advice.)"
    options = {option.key: option.label for question in versions for option in question.options}
    if all(question.is_typed_number for question in versions):
        return Field(key, "number", text)
    always_chosen = all(question.is_choice for question in versions)
    if always_chosen and all(map(_WHOLE_NUMBER.fullmatch, options)):
        return Field(key, "integer", text, options)
    return Field(key, "string", text, options)


def trait_fields(study: Study, traits: Iterable[str]) -> list[Field]:
    wording = study.trait_wording
    return [
        Field(trait, "string", wording.get(trait, "From the imported demographics."))
        for trait in traits
    ]
