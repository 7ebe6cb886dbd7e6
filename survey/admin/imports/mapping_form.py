"""An import's mapping, as suggested, to be corrected."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from zoneinfo import available_timezones

from django import forms

from survey.admin.imports.case_forms import ASPECTS, EventField, column_fields
from survey.admin.imports.doubts_form import DoubtsForm
from survey.admin.imports.uploads import MissingField, PairsField, RowsForm
from survey.importers.doubts import Doubt
from survey.importers.judgments.cells import answer_reader
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.far_values import far_cells
from survey.importers.judgments.fields import CASE_COLUMN, RESPONDENT
from survey.importers.judgments.layouts.registry import LAYOUTS
from survey.importers.judgments.questions import keys_of
from survey.importers.judgments.scales import point_of
from survey.importers.judgments.sheet import Sheet, Source
from survey.importers.judgments.upload import Mapped
from survey.importers.reader import examples
from survey.rules.questions import Question
from survey.rules.refusal import Refusal

# Django takes a thousand fields in one request.
MAX_SOURCES = 200
MAX_CASE_COLUMNS = 60
MAX_CODES = 400
MAX_CODES_EACH = 30
NO_ANSWER = "-"
NEW = "new:"
NEW_QUESTIONS = {
    f"{NEW}{kind}": f"A question: {words}"
    for kind, words in {
        "scale": "a scale",
        "yes_no": "yes or no",
        "choice": "a choice",
        "number": "a number",
        "probability": "a probability, 0 to 100",
        "text": "text",
    }.items()
}
DATE_ORDERS = [("", "As the file shows"), ("dmy", "Day first"), ("mdy", "Month first")]
SIMILAR_IDS = [("", "Ask"), ("same", "One participant"), ("different", "Two participants")]


class Row(NamedTuple):
    name: str
    about: str
    field: forms.BoundField
    text: str = ""  # the question, where the file gives it


class MappingForm(DoubtsForm, RowsForm):
    layout = forms.ChoiceField(choices=[(key, layout.title) for key, layout in LAYOUTS.items()])
    pattern = forms.CharField(
        label="Pattern of the headers",
        required=False,
        max_length=200,
        help_text="For the wide layout: Defendant_{case}_{question}, or {loop}_{question}.",
    )
    split = PairsField(
        "Columns that answer several questions",
        "With the column that says which, as in response=trial_type; value=question.",
    )
    task_columns = PairsField(
        "Each question’s columns, task by task",
        "As in chosen=Q1,Q2,Q3. A rating has a column for each profile of each task.",
    )
    time_zone = forms.ChoiceField(required=False, help_text="For times that state none.")
    dates = forms.ChoiceField(label="Order of dates", choices=DATE_ORDERS, required=False)
    similar_ids = forms.ChoiceField(
        label="Ids such as ANNA and anna", choices=SIMILAR_IDS, required=False
    )
    missing = MissingField("It holds for answers, and for the cases’ columns.")
    positive = EventField()

    def __init__(self, data: Any, *, mapped: Mapped, doubts: Sequence[Doubt] = ()) -> None:
        _, layout, found = mapped.files[0]
        self.choices = choices = mapped.choices
        initial = choices.plain() | {
            "layout": layout.key,
            "pattern": found.pattern,
            "split": [f"{name}={by}" for name, by in choices.splits.items()],
            "task_columns": [f"{n}={','.join(own)}" for n, own in choices.task_columns.items()],
        }
        super().__init__(data, doubts=doubts, initial=initial)
        self.has_profiles = mapped.upload.has_profiles
        zones = [("", "UTC"), *((zone, zone) for zone in sorted(available_timezones() - {"UTC"}))]
        self.fields["time_zone"].choices = zones  # type: ignore[attr-defined]
        if mapped.holds_cases:  # which only the long layout can
            self.fields["layout"].disabled = self.fields["pattern"].disabled = True
        self.sources = list(self._sources(mapped))
        self.columns = dict(self._columns(mapped))
        self.codes = dict(self._codes(mapped))
        self.ends = dict(self._ends(mapped))

    def answers(self) -> list[tuple[str, list[Row], list[forms.BoundField]]]:
        keys = keys_of(self.choices)
        ends = {keys[name]: fields for name, fields in self.ends.items()}
        return [(key, rows, ends.get(key, [])) for key, rows in self.codes.items()]

    def chosen(self) -> Choices:
        """The corrected choices. Another shape of the file starts the mapping afresh."""
        cleaned, changed = self.cleaned_data, set(self.changed_data)
        typed = ("only", "skip", "time_zone", "dates", "similar_ids", "missing", "positive")
        choices = self.choices.changed(splits={}, task_columns={}, **{n: cleaned[n] for n in typed})
        for name in ("split", "task_columns"):
            choices = choices.given(name, cleaned[name])
        if changed & {"layout", "pattern"}:
            choices = choices.changed(layout=cleaned["layout"], pattern=cleaned["pattern"])
        else:
            choices = self._with_sources(self._with_details(choices, changed), changed)
        choices = self.settled(choices)
        if (choices.layout, choices.pattern) != (self.choices.layout, self.choices.pattern):
            return choices.changed(renames={}, codes={}, questions={}, case_columns={})
        if choices.task_columns != self.choices.task_columns:
            return choices.changed(questions={})
        return choices

    def _with_details(self, choices: Choices, changed: set[str]) -> Choices:
        cleaned = self.cleaned_data
        for key, rows in self.codes.items():
            if changed & {row.field.name for row in rows}:
                meanings = ((row.name, cleaned[row.field.name]) for row in rows)
                codes = {cell: "" if own == NO_ANSWER else own for cell, own in meanings if own}
                choices = choices.merged({"codes": {key: codes}})
        for name, fields in self.ends.items():
            if changed & {field.name for field in fields}:
                ends = [cleaned[field.name] for field in fields]
                asked = {"type": "scale", "ends": None if None in ends else ends}
                choices = choices.merged({"questions": {name: asked}})
        for name, fields in self.columns.items():
            own = zip(ASPECTS, fields, strict=True)
            if new := {aspect: str(cleaned[f.name]) for aspect, f in own if f.name in changed}:
                was = choices.case_columns.get(name, {})
                choices = choices.merged({"case_columns": {name: was | new}})
        return choices

    def _with_sources(self, choices: Choices, changed: set[str]) -> Choices:
        keys, now = keys_of(choices), choices.plain()
        for row in self.sources:
            if row.field.name in changed:
                name, target = row.name, self.cleaned_data[row.field.name]
                now["codes"].pop(keys.get(name), None)
                for table in ("renames", "questions", "case_columns"):
                    now[table].pop(name, None)
                if target in NEW_QUESTIONS:
                    now["questions"][name] = {"type": target.removeprefix(NEW)}
                elif target == CASE_COLUMN:
                    now["case_columns"][name] = {}
                else:
                    now["renames"][name] = target
        return Choices.parse(now)

    def _sources(self, mapped: Mapped) -> Iterable[Row]:
        def rank(pair: tuple[Sheet, Source]) -> tuple[bool, bool, bool]:
            sheet, source = pair
            is_paperwork = source.name in sheet.export.paperwork
            return source.target == RESPONDENT, not source.target, is_paperwork

        named = {source.name: (sheet, source) for sheet, source in mapped.sources()}
        keys = keys_of(self.choices) if mapped.has_own_questions else {}
        for sheet, source in sorted(named.values(), key=rank)[:MAX_SOURCES]:
            offered, target = {"": "Leave out", **source.offered}, source.target
            if mapped.has_own_questions and source.may_answer:
                offered = {"": "Leave out", **NEW_QUESTIONS} | offered
                offered |= {key: f"The same question as {name}" for name, key in keys.items()}
            if source.name in keys:
                offered.pop(keys[source.name], None)
                target = NEW + self.choices.questions[source.name].type
            label = f"Import {source.name} as"
            field = self._select(f"column:{source.name}", label, [*offered.items()], target)
            many = f" ({len(source.columns):,} columns)" if len(source.columns) > 1 else ""
            first = source.columns[:1]
            shown = "".join(examples(sheet.table.columns[name]) for name in first)
            text = "".join(sheet.table.texts.get(name, "") for name in first)
            yield Row(source.name, f"{shown}{many}", field, text if text != source.name else "")

    def _columns(self, mapped: Mapped) -> Iterable[tuple[str, list[forms.BoundField]]]:
        for column in mapped.case_columns[:MAX_CASE_COLUMNS]:
            fields = column_fields(column, column.role).items()
            yield column.name, [self._add(f"{a}:{column.name}", field) for a, field in fields]

    def _codes(self, mapped: Mapped) -> Iterable[tuple[str, list[Row]]]:
        questions = mapped.instrument.case_parts
        for question in questions:
            key, counts = question.key, mapped.answers_to(question.key).cells
            # More are surely not answers, and the refusal shows some.
            if not 0 < len(counts) <= min(MAX_CODES_EACH, MAX_CODES / len(questions)):
                continue
            labels, meanings = _meanings(mapped, question, sorted(counts))
            options = {"": "Unknown", **labels, NO_ANSWER: "No answer"}
            rows = []
            for cell in sorted(meanings, key=lambda cell: [*options].index(meanings[cell])):
                about, label = f"code:{key}:{cell}", f"In {key}, {cell} means"
                field = self._select(about, label, [*options.items()], meanings[cell])
                rows.append(Row(cell, f"{counts[cell]:,}", field))
            if labels:
                yield key, rows

    def _ends(self, mapped: Mapped) -> Iterable[tuple[str, list[forms.BoundField]]]:
        for name, key in keys_of(self.choices).items():
            question = mapped.instrument.question(key)
            if key in self.codes and question and question.type == "scale":
                fields = (
                    forms.IntegerField(label=f"{end} point of {key}", initial=n, required=False)
                    for end, n in zip(("Lowest", "Highest"), question.ends, strict=True)
                )
                yield name, [self._add(str(field.label), field) for field in fields]

    def _select(
        self, about: str, label: str, options: list[tuple[str, str]], initial: str
    ) -> forms.BoundField:
        widget = forms.Select({"aria-label": label})
        field = forms.ChoiceField(
            label=label, choices=options, initial=initial, required=False, widget=widget
        )
        return self._add(about, field)


def _meanings(
    mapped: Mapped, question: Question, cells: Sequence[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """What a question's cells could mean, with labels, and what each is now taken to."""
    labels = {option.key: option.label for option in question.options}
    meanings, choices = dict.fromkeys(cells, ""), mapped.choices
    new = {key: choices.questions[name] for name, key in keys_of(choices).items()}
    if question.key in new and new[question.key].type == "scale":
        points = {*map(point_of, [*cells, *labels]), *range(1, len(cells) + 1)}
        labels = {str(n): f"Point {n}" for n in sorted(n for n in points if n is not None)}
    far = far_cells(mapped.answers_to(question.key).cells)
    for cell in cells:
        if question.options:
            with suppress(ValueError, Refusal):
                meanings[cell] = answer_reader(mapped.files[0].sheet, question)(cell) or NO_ANSWER
        else:  # a scale whose order is still open
            point = choices.codes.get(question.key, {}).get(
                cell, "?" if cell in far else str(point_of(cell))
            )
            meanings[cell] = point if point in labels else ("" if point else NO_ANSWER)
    return labels, meanings
