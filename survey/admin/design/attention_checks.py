import math
from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from survey.admin.access import study_view
from survey.admin.design.editing import Editor, edit
from survey.models import Role, Study
from survey.rules.instrument import AttentionCheck, Instrument
from survey.rules.questions import Option, Question


class CheckRow(forms.Form):
    def __init__(self, *args: Any, asked: list[tuple[str, str]], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["answer"] = forms.ChoiceField(
            label="Tells them to choose", required=False, choices=[("", "No check"), *asked]
        )


def _numbers(question: Question, checks: Sequence[AttentionCheck]) -> list[Option]:
    """Some that nobody would hit on by habit, and those that checks ask for already."""
    low, high = question.ends
    start = low if math.isfinite(low) else min(high - 100, 0)
    span = high - start if math.isfinite(high) else 100
    spread = (str(round(start + share * span)) for share in (0.13, 0.37, 0.64, 0.82))
    used = (check.answer for check in checks if check.question == question.key)
    return list(filter(None, map(question.as_option, dict.fromkeys([*used, *spread]))))


class ChecksForm(Editor):
    def __init__(self, request: HttpRequest, study: Study) -> None:
        super().__init__(request, study)
        checks = self.instrument.attention_checks
        asked = [
            (f"{question.key}:{option.key}", f"{option.label} ({question.text})")
            for question in self.instrument.case_parts
            for option in question.options or _numbers(question, checks)
        ]
        self.rows = forms.formset_factory(CheckRow)(
            self.posted,
            prefix="checks",
            initial=[{"answer": f"{check.question}:{check.answer}"} for check in checks],
            form_kwargs={"asked": asked},
        )

    def revised_instrument(self) -> Instrument:
        chosen = (row.cleaned_data.get("answer") for row in self.rows or ())
        pairs = (choice.split(":") for choice in chosen if choice)
        return self.instrument.changed(
            attention_checks=[{"question": key, "answer": answer} for key, answer in pairs]
        )


@study_view(Role.OWNER)
def attention_checks(request: HttpRequest, study: Study) -> HttpResponse:
    form = ChecksForm(request, study)
    return edit(request, form, title="Attention checks", template="checks.html")
