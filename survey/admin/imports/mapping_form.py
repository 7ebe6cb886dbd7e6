"""An import's mapping, as suggested, to be corrected."""

from typing import Any, NamedTuple
from zoneinfo import available_timezones

from django import forms

from survey.admin.imports.fields import (
    EventField,
    MissingField,
    ModelsForm,
    PairsField,
    RowsForm,
    column_fields,
)
from survey.admin.imports.reviewing import ReviewForm
from survey.domain.imports.pending import Pending
from survey.domain.imports.reviewing import Review
from survey.importers.cases.columns import CORRECTIONS
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.fields import CASE_COLUMN
from survey.importers.judgments.layouts.registry import LAYOUTS
from survey.importers.judgments.mapping import NEW, NEW_QUESTIONS, NO_ANSWER, Meaning
from survey.importers.judgments.questions import keys_of
from survey.importers.reader import fold

SHAPE = ("layout", "pattern", "task_columns")  # after which the questions are suggested afresh
TYPED = ("only", "skip", "time_zone", "dates", "similar_ids", "missing", "positive", "origin")
DATE_ORDERS = [("", "As the file shows"), ("dmy", "Day first"), ("mdy", "Month first")]
SIMILAR_IDS = [("", "Ask"), ("same", "One participant"), ("different", "Two participants")]


class Row(NamedTuple):
    name: str
    about: str
    field: forms.BoundField
    text: str = ""  # the question, where the file gives it


class MappingForm(ReviewForm, RowsForm, ModelsForm):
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

    def __init__(self, data: Any, *, review: Review) -> None:
        mapping = review.mapping
        assert mapping
        self.choices = choices = mapping.choices
        initial = choices.plain() | {
            "layout": mapping.layout,
            "pattern": mapping.pattern,
            "split": [f"{name}={by}" for name, by in choices.splits.items()],
            "model_column": [f"{name}={model}" for name, model in choices.model_columns.items()],
            "task_columns": [f"{n}={','.join(own)}" for n, own in choices.task_columns.items()],
        }
        super().__init__(data, review=review, initial=initial)
        zones = [("", "UTC"), *((zone, zone) for zone in sorted(available_timezones() - {"UTC"}))]
        self.fields["time_zone"].choices = zones  # type: ignore[attr-defined]
        if mapping.holds_cases:  # which only the long layout can
            self.fields["layout"].disabled = self.fields["pattern"].disabled = True
        self.sources = [
            self._select(one, f"column:{one.name}", f"Import {one.name} as")
            for one in mapping.sources
        ]
        self.columns = {
            name: [self._add(f"{a}:{name}", one) for a, one in column_fields(name, own).items()]
            for name, own in mapping.case_columns.items()
        }
        self.codes = {
            key: [
                self._select(one, f"code:{key}:{one.name}", f"In {key}, {one.name} means")
                for one in own
            ]
            for key, own in mapping.codes.items()
        }
        keys = keys_of(choices)
        self.ends = {
            name: [
                self._end(f"Lowest point of {keys[name]}", low),
                self._end(f"Highest point of {keys[name]}", high),
            ]
            for name, (low, high) in mapping.ends.items()
        }

    def save(self, pending: Pending) -> bool:
        if "confirm" in self.data and not self.has_changed():
            return True
        before, after = self.choices, self.chosen()
        if any(getattr(before, name) != getattr(after, name) for name in SHAPE):
            pending.state["is_suggested"] = False
        pending.choose(after.plain())
        return False

    def answers(self) -> list[tuple[str, list[Row], list[forms.BoundField]]]:
        keys = keys_of(self.choices)
        ends = {keys[name]: fields for name, fields in self.ends.items()}
        return [(key, rows, ends.get(key, [])) for key, rows in self.codes.items()]

    def chosen(self) -> Choices:
        """The corrected choices. Another shape of the file starts the mapping afresh."""
        cleaned, changed = self.cleaned_data, set(self.changed_data)
        typed = {name: cleaned[name] for name in TYPED}
        choices = self.choices.changed(splits={}, task_columns={}, model_columns={}, **typed)
        for name in ("split", "task_columns", "model_column"):
            choices = choices.given(name, cleaned[name])
        if changed & {"layout", "pattern"}:
            choices = choices.changed(layout=cleaned["layout"], pattern=cleaned["pattern"])
        else:
            choices = self._with_sources(self._with_details(choices, changed), changed)
        choices = self.settled(choices)
        if (choices.layout, choices.pattern) != (self.choices.layout, self.choices.pattern):
            return choices.changed(renames={}, codes={}, questions={}, case_columns={})
        if choices.model_columns != self.choices.model_columns:
            choices = _freed_for_models(choices)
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
            own = zip(CORRECTIONS, fields, strict=True)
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

    def _select(self, meaning: Meaning, about: str, label: str) -> Row:
        field = forms.ChoiceField(
            label=label,
            choices=meaning.options,
            initial=meaning.chosen,
            required=False,
            widget=forms.Select({"aria-label": label}),
        )
        return Row(meaning.name, meaning.about, self._add(about, field), meaning.text)

    def _end(self, label: str, initial: int) -> forms.BoundField:
        return self._add(label, forms.IntegerField(label=label, initial=initial, required=False))


def _freed_for_models(choices: Choices) -> Choices:
    """A model's column may have been taken for a question of its own, or for part of the case."""
    now = choices.plain()
    taken = {fold(part) for name in choices.model_columns for part in (name, name.split(":")[-1])}
    for table in ("renames", "questions", "case_columns"):
        now[table] = {name: one for name, one in now[table].items() if fold(name) not in taken}
    return Choices.parse(now)
