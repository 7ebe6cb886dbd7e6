"""Downloading and uploading a study's definition file."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header

from survey.admin.access import researcher, study_view
from survey.admin.design.editing import Editor, edit
from survey.domain.access import log_activity
from survey.domain.design.studies import definition_to_copy
from survey.models import Role, Study
from survey.rules.definition import StudyDefinition, read_definition_file, write_definition


class DefinitionForm(Editor):
    file = forms.FileField(
        label="Definition file",
        help_text="It replaces the whole design, with the title, quota and exclusion thresholds.",
    )

    def revised(self) -> StudyDefinition:
        return read_definition_file(self.cleaned_data["file"])


@study_view(Role.OWNER)
def upload_definition(request: HttpRequest, study: Study) -> HttpResponse:
    return edit(request, DefinitionForm(request, study), title="Upload a definition")


@study_view(Role.OWNER)
def download_definition(request: HttpRequest, study: Study, version: int) -> HttpResponse:
    protocol = get_object_or_404(study.protocols, version=version)
    definition = definition_to_copy(study, protocol)
    text = f"Downloaded the definition of version {version}."
    log_activity(study=study, actor=researcher(request), text=text)
    disposition = content_disposition_header(True, f"{study.slug}-v{version}.yaml")
    return HttpResponse(
        write_definition(definition),
        content_type="application/yaml; charset=utf-8",
        headers={"Content-Disposition": disposition},
    )
