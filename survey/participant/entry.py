"""The way in: consent. Only a form that was served here enrols, so no scanner takes a place."""

import secrets
from contextlib import suppress

from django.core.signing import BadSignature, Signer
from django.http import HttpRequest, HttpResponse

from survey.domain.pages.texts import render_text
from survey.domain.taking_part.enrolment import (
    Recruit,
    TermsChanged,
    enrol,
    require_place,
    returning_participant,
)
from survey.models import Study
from survey.participant.endings import declined, refused
from survey.participant.responses import keep_for_back, not_found, participant_view, see_other, show
from survey.rules.prolific import LINK_PARAMETERS
from survey.rules.refusal import Refusal


@participant_view
def entry(request: HttpRequest, slug: str) -> HttpResponse:
    study = Study.objects.filter(slug=slug).first()
    if study is None:
        return not_found(request)
    instrument, ticket = study.protocol.instrument, request.POST.get("_ticket", "")
    recruit = _recruit(request) if instrument.recruiter == "prolific" else None
    declines = "_decline" in request.POST
    try:
        if not declines and _is_current(ticket, study, recruit):
            with suppress(TermsChanged):
                return see_other(enrol(study=study, recruit=recruit, ticket=ticket).resume_path)
            study = Study.objects.get(pk=study.pk)
        if known := returning_participant(study=study, recruit=recruit, ticket=ticket):
            # Their answers are stored, so for them to decline is to withdraw.
            return see_other(known.resume_path + "withdraw/" * declines)
        require_place(study=study, recruit=recruit)
    except Refusal as refusal:
        return refused(request, instrument, refusal)
    return declined(request, instrument) if declines else _consent(request, study, recruit)


def _recruit(request: HttpRequest) -> Recruit | None:
    # A link that was pasted from HTML has `&amp;` between its parameters.
    sent = (*request.POST.items(), *request.GET.items())
    given = {name.removeprefix("amp;"): str(value) for name, value in sent if value}
    return Recruit.from_link(*(given.get(name, "") for name in LINK_PARAMETERS))


def _consent(request: HttpRequest, study: Study, recruit: Recruit | None) -> HttpResponse:
    protocol = study.protocol
    page = show(
        request,
        "consent",
        protocol.instrument,
        text=render_text(protocol.instrument.consent, protocol),
        ticket=_signer(study, recruit).sign(secrets.token_hex(16)),
        is_anonymous=recruit is None,
        notice=protocol.instrument.wording.consent_again if request.method == "POST" else "",
    )
    # With no ids and no cookie, only this very page's ticket tells Back from a newcomer.
    return page if recruit else keep_for_back(page)


def _signer(study: Study, recruit: Recruit | None) -> Signer:
    """A ticket is good for one link, and for the terms that were shown with it."""
    return Signer(salt=f"consent {study.slug} {study.protocol.created_at.timestamp()} {recruit}")


def _is_current(ticket: str, study: Study, recruit: Recruit | None) -> bool:
    try:
        return bool(_signer(study, recruit).unsign(ticket))
    except BadSignature:
        return False
