from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.text import slugify

from survey.admin.access import refusals_on, researcher, researcher_view
from survey.domain.access import case_sets_of
from survey.domain.design.case_sets import name_of
from survey.domain.design.starting import Started, case_set_for, case_set_names, start_study
from survey.domain.design.studies import definition_to_copy, template_definition, with_new_code
from survey.models import Researcher, Role, Study
from survey.rules.definition import (
    StudyDefinition,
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
        # A copy takes the pay terms along, and only owners may see those.
        self.owned = Study.objects.filter(memberships__user=user, memberships__role=Role.OWNER)
        templates = {name: f"Template: {read_template(name).title}" for name in template_names()}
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
            | {study.slug: f"{study.title} ({study.slug})" for study in self.owned},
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

    def start(self) -> Started:
        given = self.cleaned_data
        case_set = None
        match given["start"]:
            case "copy":
                original = self.owned.get(slug=given["original"])
                definition = with_new_code(definition_to_copy(original))
                if (
                    given["case_set"] in ("", name_of(original.case_set, self.user))
                    and definition.case_set
                ):
                    case_set = original.case_set
            case "file":
                definition = read_definition_file(given["file"])
            case "blank":
                definition = StudyDefinition(title=given["title"])
            case template:
                definition = template_definition(template)
        name = given["case_set"] or definition.case_set
        return start_study(
            slug=given["slug"],
            definition=definition.changed(title=given["title"]),
            case_set=case_set or case_set_for(definition=definition, name=name, user=self.user),
            owner=self.user,
            fit=given["start"] != "file" and case_set is None,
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
