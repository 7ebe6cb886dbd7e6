"""Advice and feedback, and the practice that comes before the cases."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from survey import hooks
from survey.admin.access import study_view
from survey.admin.design.editing import Editor, LinesField, PairsField, TextField, edit
from survey.models import Role, Study
from survey.rules.advice import Advice
from survey.rules.columns import as_text
from survey.rules.instrument import MAX_PRACTICE_CASES, Instrument
from survey.rules.stages import ANSWER

TIMINGS = {
    "between": "Between two answers",
    "first": "First, with the case",
}
TYPED_IN = "scores:"  # a source that only a definition file can give


class AdviceEditor(Editor):
    """The fields of one piece of advice, which the study and each condition can have."""

    shown = forms.ChoiceField(label="Advice is shown", required=False, widget=forms.RadioSelect)
    advice_text = TextField(label="Its words", rows=3)
    source = forms.ChoiceField(
        label="Its score",
        required=False,
        help_text="A score column, or a model trained on these cases. Participants will see it.",
    )
    times = forms.FloatField(
        label="Multiply the score by",
        required=False,
        help_text="To put it on the scale of the answers: 100 makes a model’s 0.62 into 62.",
    )
    values = PairsField(
        label="Or give a number for each score", rows=3, help_text="One on each line, as in 7 = 59."
    )

    stored: Advice | None

    def offer_advice(self, timings: dict[str, str], no_source: str) -> None:
        case_set, stored = self.study.case_set, self.stored
        sources = {"": no_source}
        sources |= {f"column:{c.name}": c.title for c in case_set.columns if c.role == "score"}
        if stored and stored.has_source:
            sources.setdefault(_source_of(stored), stored.column or "The scores that it has now")
        models = hooks.trained_models(user=self.user, case_set=case_set)
        sources |= {f"model:{job}": label for job, label in models.items()}
        self.offer("shown", list(timings.items()))
        self.offer("source", list(sources.items()))

    def current_advice(self) -> dict[str, Any]:
        if (advice := self.stored) is None:
            return {"shown": ""}
        return {
            "shown": advice.shown,
            "advice_text": advice.text,
            "source": _source_of(advice),
            "times": None if advice.times == 1 else as_text(advice.times),
            "values": {score: as_text(number) for score, number in advice.values.items()},
        }

    def clean_values(self) -> dict[str, float]:
        pairs = self.cleaned_data["values"].items()
        return {score: forms.FloatField().clean(number) for score, number in pairs}

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        if given.get("shown") == "" and self.stored is None and given.get("advice_text"):
            self.add_error("shown", "Say when this advice is shown, or empty its words.")

    def revised_advice(self) -> Advice | None:
        given, stored = self.cleaned_data, self.stored
        if not given["shown"]:
            return None
        kind, _, name = given["source"].partition(":")
        is_same_source = stored and given["source"] == _source_of(stored)
        return Advice.parse(
            {
                "shown": given["shown"],
                "text": given["advice_text"],
                "column": name if kind == "column" else "",
                "model": name if kind == "model" else "",
                "scores": stored.scores if stored and is_same_source else {},
                "times": 1 if given["times"] is None else given["times"],
                "values": given["values"],
            }
        )


def _source_of(advice: Advice) -> str:
    if advice.column or advice.model:
        return f"column:{advice.column}" if advice.column else f"model:{advice.model}"
    return TYPED_IN if advice.scores else ""


class AdviceForm(AdviceEditor):
    feedback = TextField(
        label="Feedback after each case",
        rows=3,
        help_text="A page of its own, which can give the {outcome}. Left empty, there is none.",
    )

    def __init__(self, request: HttpRequest, study: Study) -> None:
        self.stored = study.protocol.instrument.advice
        super().__init__(request, study)
        timings = {"": "Not at all", **TIMINGS}
        if self.stored and self.stored.shown == "never":
            timings["never"] = "Only in the conditions that say so"
        self.offer_advice(timings, "None")

    def current(self) -> dict[str, Any]:
        return {**self.current_advice(), "feedback": self.instrument.feedback}

    def revised_instrument(self) -> Instrument:
        feedback = self.cleaned_data["feedback"]
        return self.instrument.changed(advice=self.revised_advice(), feedback=feedback)


class PracticeForm(Editor):
    count = forms.IntegerField(
        label="Number of practice cases",
        required=False,
        min_value=0,
        max_value=MAX_PRACTICE_CASES,
        help_text="Everyone gets the same ones, from outside the sample where there are any.",
    )
    practice_cases = LinesField(label="Or their ids", rows=3, help_text="One on each line.")
    practice_feedback = TextField(
        label="Feedback after each practice case",
        rows=3,
        help_text="It can give the {outcome}. Left empty, they get the study’s feedback, if any.",
    )
    comprehension_screens_out = forms.BooleanField(
        label="End the study for those who fail the comprehension questions twice",
        required=False,
        help_text="They are then screened out, and paid as such. Otherwise they go on.",
    )

    def __init__(self, request: HttpRequest, study: Study) -> None:
        super().__init__(request, study)
        if self.instrument.draws_profiles:
            del self.fields["practice_cases"]
            self.fields["count"].help_text = "They are drawn like the other profiles."

    def current(self) -> dict[str, Any]:
        practice = self.instrument.practice
        own = {"practice_cases": practice.cases, "practice_feedback": practice.feedback}
        return {**super().current(), **own, "count": practice.count or None}

    def revised_instrument(self) -> Instrument:
        given = self.cleaned_data
        practice = {
            "count": given["count"] or 0,
            "cases": given.get("practice_cases", ()),
            "feedback": given["practice_feedback"],
        }
        ends = given["comprehension_screens_out"]
        return self.instrument.changed(practice=practice, comprehension_screens_out=ends)


@study_view(Role.OWNER)
def advice(request: HttpRequest, study: Study) -> HttpResponse:
    asked = study.protocol.instrument.case_parts
    placeholders = {
        "advice": "the score, on the scale of the answers",
        "score": "the score as it is stored",
        "outcome": "what happened, in feedback only",
        **{ANSWER + one.key: f"their own answer to “{one.text}”" for one in asked},
    }
    form, title = AdviceForm(request, study), "Advice and feedback"
    return edit(request, form, title=title, template="advice.html", placeholders=placeholders)


@study_view(Role.OWNER)
def practice(request: HttpRequest, study: Study) -> HttpResponse:
    lead = (
        "Practice cases come first, and look like the others. They never enter an analysis or a "
        "bonus, nor do the comprehension questions, which you add under Questions."
    )
    return edit(request, PracticeForm(request, study), title="Practice", lead=lead)
