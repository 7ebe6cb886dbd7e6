"""Listing, showing and deleting case sets."""

from django.contrib import messages
from django.contrib.admin.views.decorators import staff_member_required
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.cache import patch_cache_control
from django.utils.html import escape
from django.utils.text import Truncator
from django.views.decorators.http import require_POST

from survey.admin.access import researcher, researcher_view
from survey.domain.access import case_sets_of, studies_of
from survey.domain.design.pictures import picture_index, read_picture, with_pictures
from survey.domain.design.vectors import columns_needing_vectors
from survey.domain.imports.case_imports import delete_case_set
from survey.models import CaseSet, Picture, Role
from survey.rules.columns import CaseValues, Column, as_text
from survey.rules.pictures import picture_tag
from survey.rules.refusal import Refusal

CASES_PER_PAGE = 25
PICTURE_SECONDS = 600  # for which a browser keeps one, so that a live preview does not flicker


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

    def cell(column: Column, values: CaseValues) -> str:
        text = as_text(values[column.name])
        if column.type == "picture" and text:
            return with_pictures(picture_tag(text, "") + escape(text), shown)
        return Truncator(text).chars(80)

    context = {
        "title": shown.name,
        "case_set": shown,
        "studies": studies_of(user).filter(case_set=shown),
        "can_use": case_sets_of(user, Role.OWNER).contains(shown),
        "can_delete": shown.owner == user and not shown.studies.exists(),
        "can_add_vectors": shown.owner == user and bool(columns_needing_vectors(shown)),
        "vector_sets": shown.vector_sets.annotate(size=Count("vectors")).order_by("pk"),
        "page": page,
        "rows": [(case.key, [cell(one, case.values) for one in shown.columns]) for case in page],
        "other_pictures": _other_pictures(shown),
    }
    return TemplateResponse(request, "survey/imports/case_set.html", context)


def _other_pictures(case_set: CaseSet) -> list[str]:
    """The names of those that no case names."""
    if not case_set.has_pictures:
        return []
    columns = [column.name for column in case_set.columns if column.type == "picture"]
    cases = case_set.cases.values_list("values", flat=True).iterator()
    return sorted(picture_index(case_set).keys() - {one[name] for one in cases for name in columns})


@staff_member_required
def picture(request: HttpRequest, public_id: str) -> HttpResponse:
    allowed = Picture.objects.filter(case_set__in=case_sets_of(researcher(request)))
    try:
        content = read_picture(get_object_or_404(allowed, public_id=public_id))
    except Refusal as refusal:
        raise Http404 from refusal
    response = HttpResponse(content, content_type="image/jpeg")
    patch_cache_control(response, private=True, max_age=PICTURE_SECONDS)
    return response


@researcher_view
@require_POST
def delete(request: HttpRequest, public_id: str) -> HttpResponse:
    user = researcher(request)
    unwanted = get_object_or_404(case_sets_of(user), public_id=public_id)
    delete_case_set(case_set=unwanted, user=user)
    messages.success(request, f"Deleted the case set “{unwanted}”.")
    return redirect("admin:case-sets")
