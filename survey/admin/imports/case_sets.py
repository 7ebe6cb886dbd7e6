"""Listing, showing and deleting case sets."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from survey.admin.access import researcher, researcher_view
from survey.domain.access import case_sets_of, studies_of
from survey.domain.imports.case_imports import delete_case_set
from survey.models import Role
from survey.rules.columns import as_text

CASES_PER_PAGE = 25


@researcher_view
def case_sets(request: HttpRequest) -> HttpResponse:
    listed = case_sets_of(researcher(request)).select_related("owner")
    context = {"title": "Case sets", "case_sets": listed}
    return TemplateResponse(request, "survey/imports/case_sets.html", context)


@researcher_view
def case_set(request: HttpRequest, public_id: str) -> HttpResponse:
    user = researcher(request)
    shown = get_object_or_404(case_sets_of(user), public_id=public_id)
    page = Paginator(shown.cases.order_by("pk"), CASES_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "title": shown.name,
        "case_set": shown,
        "studies": studies_of(user).filter(case_set=shown),
        "can_use": case_sets_of(user, Role.OWNER).contains(shown),
        "can_delete": shown.owner == user and not shown.studies.exists(),
        "page": page,
        "rows": [
            (case.key, [as_text(case.values[column.name]) for column in shown.columns])
            for case in page
        ],
    }
    return TemplateResponse(request, "survey/imports/case_set.html", context)


@researcher_view
@require_POST
def delete(request: HttpRequest, public_id: str) -> HttpResponse:
    user = researcher(request)
    unwanted = get_object_or_404(case_sets_of(user), public_id=public_id)
    delete_case_set(case_set=unwanted, user=user)
    messages.success(request, f"Deleted the case set “{unwanted}”.")
    return redirect("admin:case-sets")
