"""Turning a recommended design into a draft study."""

from itertools import count

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect

from analysis.jobs.results import Result, Row
from analysis.kinds.planning.dashboard import recommended
from survey.admin.access import researcher
from survey.domain.access import require_role
from survey.domain.design.studies import create_study, definition_of, with_new_code
from survey.models import Researcher, Role, Study


def draft_page(table: str, request: HttpRequest, result: Result) -> HttpResponse:
    user, study = researcher(request), result.job.study
    require_role(study=study, user=user, role=Role.OWNER)  # a copy holds the pay terms
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    if (design := recommended(result, table)) is None:
        raise Http404
    draft = draft_study(study=study, design=design, owner=user)
    messages.success(request, "This draft has the planned size, time and pay. Check its texts.")
    return redirect("admin:design", draft.slug)


def draft_study(*, study: Study, design: Row, owner: Researcher) -> Study:
    """A copy of the study at the design's size, with its timing rule scaled to match."""
    original = definition_of(study)
    instrument, policy = original.instrument, original.screening
    shrinking = design["cases_each"] / study.protocol.cases_each
    if design.get("cases", 0) > len(study.protocol.case_keys):
        instrument = instrument.changed(sample={"method": "random", "size": design["cases"]})
    definition = original.changed(
        title=f"{original.title[:180]}, next study",
        quota=design["participants"],
        screening=policy.changed(
            min_minutes=policy.min_minutes and round(policy.min_minutes * min(shrinking, 1), 1)
        ),
        instrument=instrument.changed(
            cases_each=design["cases_each"],
            repeated_cases=round(instrument.repeated_cases * shrinking),
            expected_minutes=design["minutes"],
            pay=instrument.pay.changed(base=f"{design['pay']:.2f}"),
        ),
    )
    slugs = (f"{study.slug[:50]}-{number}" for number in count(2))
    slug = next(slug for slug in slugs if not Study.objects.filter(slug=slug).exists())
    return create_study(
        slug=slug, definition=with_new_code(definition), case_set=study.case_set, owner=owner
    )
