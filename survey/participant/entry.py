"""The way in: consent. Only a POST enrols, so a link scanner takes no place."""

import secrets

from django.http import HttpRequest, HttpResponse

from survey.domain.pages.texts import render_text
from survey.domain.taking_part.enrolment import Recruit, enrol, require_place, returning_participant
from survey.models import Study
from survey.participant.endings import declined
from survey.participant.responses import not_found, participant_view, see_other, show
from survey.rules.prolific import LINK_PARAMETERS
from survey.rules.refusal import Refusal


@participant_view
def entry(request: HttpRequest, slug: str) -> HttpResponse:
    study = Study.objects.filter(slug=slug).first()
    if study is None:
        return not_found(request)
    instrument, recruit = study.protocol.instrument, None
    if instrument.recruiter == "prolific":
        given = (request.GET.get(name) or request.POST.get(name, "") for name in LINK_PARAMETERS)
        recruit = Recruit.from_link(*given)
    # Agreeing to terms that have since been revised is not consent, so the new ones are shown.
    version = str(study.protocol.version)
    declines = "_decline" in request.POST
    agrees = request.method == "POST" and request.POST.get("_version", version) == version
    try:
        if agrees and not declines:
            ticket = request.POST.get("_ticket", "")
            return see_other(enrol(study=study, recruit=recruit, ticket=ticket).resume_path)
        if known := returning_participant(study=study, recruit=recruit):
            return see_other(known.resume_path)
        require_place(study=study, recruit=recruit)
    except Refusal as refusal:
        title = instrument.wording.unavailable_title
        return show(request, "ending", instrument, status=403, title=title, message=refusal)
    if declines:
        return declined(request, instrument)
    text = render_text(instrument.consent, study.protocol)
    return show(
        request, "consent", instrument, text=text, ticket=secrets.token_hex(), version=version
    )
