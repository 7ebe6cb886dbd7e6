"""Choosing what a report or a replication package holds, and asking for it."""

from collections.abc import Collection, Iterable
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from analysis.models import Job, Snapshot
from analysis.sharing.asking import package_for, report_for
from analysis.sharing.contents import (
    Coverage,
    coverage_notices,
    find_jobs,
    finished_jobs,
    reported_by_default,
)
from analysis.sharing.package.choosing import NOW, Selection, default_snapshot, usable_snapshots
from analysis.sharing.package.writing import make_package
from analysis.sharing.report.rendering import make_report
from survey.admin.access import researcher, study_view
from survey.domain.errands import send_errand
from survey.domain.fieldwork.counts import count_participants
from survey.domain.imports.unfinished import require_whole
from survey.models import Researcher, Role, Study

SNAPSHOTS_OFFERED = 20


@study_view(Role.VIEWER)
def report(request: HttpRequest, study: Study) -> HttpResponseBase:
    """Also on GET, as a bookmark sends: it changes nothing in the study."""
    require_whole(study)
    asked = report_for(study, researcher(request))
    return redirect(send_errand(make_report, **asked, jobs=_ticked(request, study)))


@study_view(Role.VIEWER)
def report_contents(request: HttpRequest, study: Study) -> HttpResponseBase:
    rows = _rows(finished_jobs(study), reported_by_default(study))
    context = {
        "title": "Study report",
        "tab": "data",
        "rows": [row | {"notices": coverage_notices(row["job"])} for row in rows],
    }
    return TemplateResponse(request, "analysis/sharing/report_contents.html", context)


@study_view(Role.ANALYST)
def package(request: HttpRequest, study: Study) -> HttpResponseBase:
    user = researcher(request)
    if request.method == "POST":
        arguments: dict[str, Any] = {
            "snapshot": request.POST.get("snapshot", ""),
            "jobs": _ticked(request, study),
            "with_personal_data": "with_personal_data" in request.POST,
            "with_pictures": "with_pictures" in request.POST,
        }
        return redirect(send_errand(make_package, **package_for(study, user), **arguments))
    default = default_snapshot(study)
    recent = usable_snapshots(study)[:SNAPSHOTS_OFFERED]
    snapshots = dict.fromkeys([default, *recent] if default else recent)
    offers = [_offer(snapshot, user) for snapshot in snapshots]
    # No job has used a snapshot that is yet to be taken, so it goes with those that need none.
    unfrozen = Selection.of(Snapshot(study=study), user)
    now = {"name": NOW, "rows": _rows(unfrozen.offered, unfrozen.chosen)}
    context = {
        "title": "Replication package",
        "tab": "data",
        "offers": [*offers, now] if default else [now, *offers],
        "counts": count_participants(study),
    }
    return TemplateResponse(request, "analysis/sharing/package.html", context)


def _offer(snapshot: Snapshot, user: Researcher) -> dict[str, Any]:
    selection = Selection.of(snapshot, user)
    offered = Selection.of(snapshot, user, with_personal_data=True).offered
    return {
        "name": snapshot.digest,
        "snapshot": snapshot,
        "coverage": Coverage.of(snapshot),
        "rows": _rows(offered, selection.chosen),
        "left_out": selection.left_out,
    }


def _rows(jobs: Iterable[Job], ticked: Collection[Job]) -> list[dict[str, Any]]:
    """A box for each job: researchers' own first, and the latest first among those."""
    in_order = sorted(jobs, key=lambda job: (job.used_undone_import, job.is_prerequisite, -job.pk))
    return [
        {
            "job": job,
            "is_ticked": job in ticked,
            "sources": sorted(map(str, job.with_sources() - {job})),
        }
        for job in in_order
    ]


def _ticked(request: HttpRequest, study: Study) -> list[str] | None:
    """The ticked jobs' ids, or None for a request that comes from no page with boxes."""
    if "has_boxes" not in request.POST and "job" not in request.POST:
        return None
    return [job.public_id for job in find_jobs(study, request.POST.getlist("job")) or ()]
