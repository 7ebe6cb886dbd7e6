from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from survey.admin.access import study_view
from survey.admin.design.editing import Editor, TextField, edit
from survey.models import Role, Study
from survey.rules.checklist.texts import TEXT_PLACEHOLDERS
from survey.rules.definition import StudyDefinition


class TextsForm(Editor):
    title = forms.CharField(max_length=200, help_text="Only your team sees this.")
    heading = forms.CharField(
        max_length=1_000, help_text="The study’s name, as participants see it."
    )
    consent = TextField(rows=12, help_text="The first page. Nobody is stored until they agree.")
    instructions = TextField(rows=12, help_text="Shown before the first case, unless empty.")
    debrief = TextField(rows=5, help_text="Shown on the last page.")

    def current(self) -> dict[str, Any]:
        return {**super().current(), "title": self.definition.title}

    def revised(self) -> StudyDefinition:
        texts = dict(self.cleaned_data)
        title = texts.pop("title")
        return self.definition.changed(title=title, instrument=self.instrument.changed(**texts))


@study_view(Role.OWNER)
def texts(request: HttpRequest, study: Study) -> HttpResponse:
    return edit(
        request,
        TextsForm(request, study),
        title="Consent, instructions and debrief",
        template="texts.html",
        text_placeholders=TEXT_PLACEHOLDERS,
    )
