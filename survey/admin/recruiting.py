"""The parts of researchers' pages that the study's recruiter supplies."""

from importlib import import_module
from pathlib import PurePosixPath
from typing import Any

from django.http import HttpRequest
from django.template.response import TemplateResponse

from survey.models import Study


def recruiters_page(
    request: HttpRequest, study: Study, template: str, context: dict[str, Any]
) -> TemplateResponse:
    """A general page, or the recruiter's version of it, which goes by the template's own name."""
    recruiter, page = study.recruiter, PurePosixPath(template).stem
    contexts = import_module(recruiter.pages).CONTEXTS if recruiter.pages else {}
    if page in contexts:
        context |= contexts[page](study, context)
    template = recruiter.templates.get(page, template)
    return TemplateResponse(request, template, context | {"recruiter": recruiter})
