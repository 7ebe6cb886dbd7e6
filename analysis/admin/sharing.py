"""Asking for a report or a replication package."""

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from analysis.jobs.errands import send_errand
from analysis.sharing.package.choosing import NOW, Selection, usable_snapshots
from survey.admin.access import researcher, study_view
from survey.domain.access import require_role
from survey.domain.fieldwork.counts import count_participants
from survey.models import Role, Study

SNAPSHOTS_OFFERED = 20


@study_view(Role.VIEWER)
def report(request: HttpRequest, study: Study) -> HttpResponseBase:
    """Also on GET, as a bookmark sends: it changes nothing in the study."""
    user = researcher(request)
    with_pay = require_role(study=study, user=user, role=Role.VIEWER).covers(Role.OWNER)
    role = Role.OWNER if with_pay else Role.VIEWER
    return redirect(
        send_errand(study=study, user=user, role=role, kind="report", with_pay=with_pay)
    )


@study_view(Role.ANALYST)
def package(request: HttpRequest, study: Study) -> HttpResponseBase:
    user = researcher(request)
    if request.method == "POST":
        name = request.POST.get("snapshot", "")
        return redirect(
            send_errand(study=study, user=user, role=Role.ANALYST, kind="package", snapshot=name)
        )
    snapshots = usable_snapshots(study)[:SNAPSHOTS_OFFERED]
    context = {
        "title": "Replication package",
        "tab": "data",
        "offers": [(snapshot, Selection.of(snapshot, user)) for snapshot in snapshots],
        "counts": count_participants(study),
        "now": NOW,
    }
    return TemplateResponse(request, "analysis/sharing/package.html", context)
