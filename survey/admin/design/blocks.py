"""The page on which a block of pages is set up."""

from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.module_loading import import_string

from survey.admin.access import study_view
from survey.admin.design.editing import Editor, edit
from survey.admin.design.settings_form import filled_in, settings_fields
from survey.domain.taking_part.blocks import BLOCKS, Block
from survey.models import Role, Study
from survey.rules.instrument import Instrument


class BlockForm(Editor):
    """For a block that brings no editor of its own."""

    is_included = forms.BooleanField(label="Include this in the study", required=False)

    def __init__(self, request: HttpRequest, study: Study, block: Block) -> None:
        assert block.settings, "it has nothing else to edit"
        self.key, self.settings = block.key, block.settings
        super().__init__(request, study)
        self.fields |= settings_fields(self.settings)

    def current(self) -> dict[str, Any]:
        section = self.instrument.sections.get(self.key)
        return {**dict(section or self.settings.model_construct()), "is_included": bool(section)}

    def revised_instrument(self) -> Instrument:
        given = filled_in(self.cleaned_data)
        section = self.settings.parse(given) if given.pop("is_included") else None
        changes: dict[str, Any] = {self.key: section}
        return self.instrument.changed(**changes)


@study_view(Role.OWNER)
def edit_block(request: HttpRequest, study: Study, key: str) -> HttpResponse:
    if (block := BLOCKS.get(key)) is None or not block.title:
        raise Http404
    form = (
        import_string(block.editor)(request, study)
        if block.editor
        else BlockForm(request, study, block)
    )
    return edit(request, form, title=block.title, lead=block.lead)
