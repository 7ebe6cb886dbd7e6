from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from analysis.jobs.launching import launch_from_form, launch_job
from analysis.kinds.registry import KINDS, find_kind
from survey.admin.access import researcher, study_view
from survey.admin.refusals import refusals_on
from survey.models import Role, Study


@study_view(Role.ANALYST)
def launch(request: HttpRequest, study: Study, kind: str) -> HttpResponse:
    """The form for a new job. The query string may preset its fields."""
    if kind not in KINDS:
        raise Http404
    chosen, user = find_kind(kind), researcher(request)
    if request.method == "POST":
        form = chosen.form(request.POST, request.FILES, study=study, user=user)
        if form.is_valid():
            with refusals_on(form):
                return redirect(launch_from_form(kind=chosen, form=form))
    else:
        form = chosen.form(initial=request.GET.dict(), study=study, user=user)

    folded = [field for field in form.visible_fields() if field.name in (*form.advanced, "seed")]
    context = {
        "title": chosen.title,
        "tab": "analyses",
        "kind": chosen,
        "form": form,
        "main_fields": [field for field in form.visible_fields() if field not in folded],
        "folded_fields": folded,
        "unfold": any(field.errors for field in folded),
    }
    return TemplateResponse(request, "analysis/launch.html", context)


@study_view(Role.ANALYST)
@require_POST
def start(request: HttpRequest, study: Study, kind: str) -> HttpResponse:
    """Launch a job with its defaults."""
    return redirect(launch_job(study=study, kind=kind, user=researcher(request)))
