from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from survey.admin.access import study_view
from survey.admin.design.editing import Editor, edit
from survey.models import Role, Study
from survey.rules.instrument import Instrument
from survey.rules.recruiters import recruiter_of


class WordingForm(Editor):
    language = forms.RegexField(
        r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8})*$",
        strip=True,
        max_length=35,
        help_text="Its code, such as en, de or pt-BR, so that screen readers pronounce it.",
        error_messages={"invalid": "Use a code such as en, de or pt-BR."},
    )
    direction = forms.ChoiceField(choices={"ltr": "Left to right", "rtl": "Right to left"})

    def __init__(self, request: HttpRequest, study: Study) -> None:
        super().__init__(request, study)
        recruiter = recruiter_of(self.instrument)
        for name, standard in recruiter.standard_wording():
            if name in recruiter.unused_phrases:
                continue
            widget = forms.TextInput({"dir": "auto"})
            phrase = forms.CharField(
                label=standard, required=False, max_length=1_000, widget=widget
            )
            self.fields.setdefault(name, phrase)

    def current(self) -> dict[str, Any]:
        always = {name: getattr(self.instrument.wording, name) for name in self.base_fields}
        return recruiter_of(self.instrument).reworded | always

    def revised_instrument(self) -> Instrument:
        # Phrases that only another recruiter uses have no field, and are kept.
        given = self.current() | self.cleaned_data
        return self.instrument.changed(wording={name: own for name, own in given.items() if own})


@study_view(Role.OWNER)
def wording(request: HttpRequest, study: Study) -> HttpResponse:
    lead = (
        "Buttons, errors and notices. Under each standard phrase, write your own or leave it "
        "empty. Keep anything in braces as it is."
    )
    return edit(request, WordingForm(request, study), title="Wording", lead=lead)
