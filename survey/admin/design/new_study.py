from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.text import slugify

from survey.admin.access import refusals_on, researcher, researcher_view
from survey.domain.access import case_sets_of
from survey.domain.design import starting
from survey.domain.design.case_sets import name_of
from survey.domain.design.starting import case_set_names, owned_studies
from survey.models import Researcher
from survey.rules.definition import (
    read_definition_file,
    read_template,
    template_names,
)

OTHER_STARTS = {"copy": "A copy of a study", "file": "A definition file", "blank": "A blank study"}
NEEDS = {"copy": "original", "file": "file", "blank": "case_set"}


class NewStudyForm(forms.Form):
    title = forms.CharField(max_length=200, help_text="Only your team sees this.")
    slug = forms.CharField(
        label="Short name",
        required=False,
        max_length=60,
        help_text="Part of the participants’ link, and fixed once chosen. "
        "Left empty, one is made from the title.",
    )
    file = forms.FileField(label="Definition file", required=False)
    field_order = ["title", "slug", "start", "original", "file", "case_set"]

    def __init__(self, *args: Any, user: Researcher, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user
        templates = {name: f"{read_template(name).title} (template)" for name in template_names()}
        self.fields["start"] = forms.ChoiceField(
            label="Start from",
            choices=templates | OTHER_STARTS,
            initial="bail",
            widget=forms.RadioSelect,
        )
        self.fields["original"] = forms.ChoiceField(
            label="Study to copy",
            required=False,
            choices={"": "Choose a study"}
            | {study.slug: f"{study.title} ({study.slug})" for study in owned_studies(user)},
            help_text="Its design is copied, but not its participants, team or codes.",
        )
        self.fields["case_set"] = forms.ChoiceField(
            required=False,
            choices={"": "The one it comes with"} | {name: name for name in case_set_names(user)},
        )
        self.order_fields(self.field_order)

    def clean(self) -> None:
        given = self.cleaned_data
        needed = NEEDS.get(given.get("start", ""))
        if needed in given and not given[needed]:
            self.add_error(needed, f"{OTHER_STARTS[given['start']]} needs this.")
        if "title" in given and given.get("slug") == "":
            given["slug"] = slugify(given["title"])[:60]
            if not given["slug"]:
                self.add_error("slug", "Give a short name in Latin letters or digits.")

    def start(self) -> starting.Started:
        given, start = self.cleaned_data, self.cleaned_data["start"]
        return starting.new_study(
            user=self.user,
            slug=given["slug"],
            title=given["title"],
            template="" if start in OTHER_STARTS else start,
            original=given["original"] if start == "copy" else "",
            definition=read_definition_file(given["file"]) if start == "file" else None,
            cases=given["case_set"],
        )


@researcher_view
def new_study(request: HttpRequest) -> HttpResponse:
    """The query string may preset the fields."""
    user, initial = researcher(request), request.GET.dict()
    if preset := case_sets_of(user).filter(public_id=slugify(initial.get("cases", ""))).first():
        initial["case_set"] = name_of(preset, user)
    form = NewStudyForm(
        request.POST or None,
        request.FILES or None,
        initial=initial,
        user=user,
    )
    if form.is_valid():
        with refusals_on(form):
            study, notes = form.start()
            for note in notes:
                messages.warning(request, note)
            return redirect("admin:design", study.slug)
    context = {"title": "New study", "form": form}
    return TemplateResponse(request, "survey/design/new_study.html", context)
