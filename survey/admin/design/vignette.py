"""The vignette, and how each column's values read in it."""

from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse

from survey.admin.access import study_view
from survey.admin.design.editing import Editor, PairsField, TextField, edit
from survey.domain.design.examples import example_cases
from survey.models import Role, Study
from survey.rules.columns import Column, as_text, is_money
from survey.rules.display import columns_of
from survey.rules.formats import MAX_DECIMALS
from survey.rules.instrument import Instrument
from survey.rules.long_text import is_long
from survey.rules.phrasing import MAX_CURRENCY_LENGTH, UNPHRASED, Phrasing

# A column with no more values than this has them written out, ready to be reworded.
FEW_VALUES = 30


class VignetteForm(Editor):
    vignette = TextField(
        rows=12, help_text="Markdown. A column’s name in braces becomes each case’s own value."
    )
    layout = forms.ChoiceField(
        label="Show each case",
        required=False,
        widget=forms.RadioSelect,
        choices={"vignette": "As the vignette", "table": "As a table, with a row for each value"},
        help_text="A table has the columns that the vignette names, or all of a drawn profile.",
    )
    keeps_rows = forms.BooleanField(
        label="Keep the rows in one order for everyone",
        required=False,
        help_text="Otherwise their order is drawn once for each participant.",
    )

    def current(self) -> dict[str, Any]:
        return {**super().current(), "keeps_rows": not self.instrument.shuffle_rows}

    def revised_instrument(self) -> Instrument:
        given = self.cleaned_data
        layout, shuffles = given["layout"] or self.instrument.layout, not given["keeps_rows"]
        return self.instrument.changed(
            vignette=given["vignette"], layout=layout, shuffle_rows=shuffles
        )


class PhrasingForm(Editor):
    heading = forms.CharField(
        label="Its row in the table is headed", required=False, max_length=1_000
    )
    alt = forms.CharField(
        label="Alternative text",
        required=False,
        max_length=1_000,
        help_text="What a screen reader says in the picture’s place. It may have placeholders, "
        "such as {description}.",
    )
    format = forms.ChoiceField(
        required=False,
        widget=forms.RadioSelect,
        choices=[
            ("auto", "Automatic: 2019 stays 2019, and 0.2403846 reads as 0.24"),
            ("number", "Number: 52000 reads as 52,000"),
            ("money", "Money: 52000 reads as £52,000"),
            ("percent", "Percent: 0.24 reads as 24%"),
            ("out_of_100", "Percent, already out of 100: 24 reads as 24%"),
            ("plain", "Plain: exactly as stored, for an id or a code"),
        ],
        help_text="Separators and signs follow the study’s language, which is set under Wording.",
    )
    currency = forms.CharField(
        required=False,
        max_length=MAX_CURRENCY_LENGTH,
        help_text="A sign such as £, or a code such as GBP.",
    )
    decimals = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=MAX_DECIMALS,
        help_text="Left empty, each number keeps its own, and long ones are rounded.",
    )
    values = PairsField(
        help_text="A line for each value to reword: the value, an equals sign, and how it reads."
    )
    blank = forms.CharField(
        label="A blank reads as",
        required=False,
        max_length=1_000,
        help_text="For example “not recorded”.",
    )
    words = PairsField(
        label="Abbreviations",
        help_text="Expanded inside the other values, which are then put in lower case. "
        "A line for each, such as “agg = aggravated”.",
    )

    def __init__(self, request: HttpRequest, study: Study, column: Column) -> None:
        self.column = column
        super().__init__(request, study)
        for name in ("heading", "alt"):
            self.fields[name].widget.attrs |= {"placeholder": column.title, "dir": "auto"}
        for name in ("values", "words") if column.type == "picture" else ("alt",):
            del self.fields[name]
        if self.instrument.layout != "table":
            del self.fields["heading"]
        if column.type == "number":
            for name in ("values", "words"):
                self.fields[name].widget.attrs["rows"] = 3
        elif not self.instrument.phrasing.get(column.name, UNPHRASED).has_format:
            for name in ("format", "currency", "decimals"):
                del self.fields[name]

    def current(self) -> dict[str, Any]:
        phrasing = self.instrument.phrasing.get(self.column.name, UNPHRASED)
        cases = example_cases(self.study.protocol, len(self.study.protocol.case_keys)).values()
        found = {as_text(case.get(self.column.name)) for case in cases} - {""}
        is_few = self.column.type == "category" and len(found) <= FEW_VALUES
        is_reworded = phrasing.words or phrasing.has_format
        offered = sorted(found) if is_few and not is_reworded else []
        self.offered = {value: value for value in offered if not is_long(value)}
        usual = self.column.unit if is_money(self.column.unit) else self.instrument.pay.currency
        return {
            **dict(phrasing),
            "values": {**self.offered, **phrasing.values},
            "currency": phrasing.currency or usual,
        }

    def revised_instrument(self) -> Instrument:
        pairs = self.cleaned_data.get("values", {}).items()
        values = {value: text for value, text in pairs if self.offered.get(value) != text}
        typed = {"heading": self.initial["heading"], **self.cleaned_data, "values": values}
        typed["format"] = typed.get("format") or "auto"
        # The page hides these where the format has no use for them.
        if typed["format"] != "money":
            typed["currency"] = ""
        if typed["format"] == "plain":
            typed["decimals"] = None
        own = Phrasing.parse(typed)
        phrasing = {**self.instrument.phrasing, self.column.name: own}
        return self.instrument.changed(
            phrasing={name: rules for name, rules in phrasing.items() if rules != UNPHRASED}
        )


@study_view(Role.OWNER)
def vignette(request: HttpRequest, study: Study) -> HttpResponse:
    instrument = study.protocol.instrument
    case = next(iter(example_cases(study.protocol, 1).values()), {})
    columns = columns_of(instrument, study.case_set.columns)
    examples = [(column, instrument.show(column.name, case.get(column.name))) for column in columns]
    form = VignetteForm(request, study)
    return edit(request, form, title="Vignette", template="vignette.html", examples=examples)


@study_view(Role.OWNER)
def phrasing(request: HttpRequest, study: Study, place: int) -> HttpResponse:
    column = column_at(study, place)
    return edit(
        request,
        PhrasingForm(request, study, column),
        title=f"How “{column.title}” reads",
        template="phrasing.html",
        back="admin:design-vignette",
        place=place,
    )


def column_at(study: Study, place: int) -> Column:
    columns = columns_of(study.protocol.instrument, study.case_set.columns)
    if place >= len(columns):
        raise Http404
    return columns[place]
