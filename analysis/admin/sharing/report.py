from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from analysis.sharing.report.rendering import render_report
from survey.admin.access import researcher, study_view
from survey.domain.access import require_role
from survey.models import Role, Study


@study_view(Role.VIEWER)
def report(request: HttpRequest, study: Study) -> HttpResponse:
    user = researcher(request)
    is_owner = require_role(study=study, user=user, role=Role.VIEWER).covers(Role.OWNER)
    disposition = content_disposition_header(True, f"{study.slug}-report.html")
    html = render_report(study=study, user=user, with_pay=is_owner)
    return HttpResponse(html, headers={"Content-Disposition": disposition})
