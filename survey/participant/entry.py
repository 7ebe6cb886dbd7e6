"""The way in: consent. Only a form that was served here enrols, so no scanner takes a place."""

import secrets
from contextlib import suppress

from django.core.signing import BadSignature, Signer
from django.http import HttpRequest, HttpResponse, QueryDict

from survey.blocks.texts import render_text
from survey.domain.taking_part.enrolment import (
    TermsChanged,
    enrol,
    require_place,
    returning_participant,
)
from survey.models import Study
from survey.participant.endings import declined, refused
from survey.participant.responses import keep_for_back, not_found, participant_view, see_other, show
from survey.rules.recruiters import Recruit, recruiter_of
from survey.rules.refusal import Refusal


@participant_view
def entry(request: HttpRequest, slug: str) -> HttpResponse:
    study = Study.objects.filter(slug=slug).first()
    if study is None:
        return not_found(request)
    instrument, ticket = study.protocol.instrument, request.POST.get("_ticket", "")
    recruit = recruiter_of(instrument).identify(_parameters(request))
    declines = "_decline" in request.POST
    is_admissible = _is_admissible(request, study, recruit, ticket)
    try:
        if is_admissible and not declines and _is_current(ticket, study, recruit):
            with suppress(TermsChanged):
                return see_other(enrol(study=study, recruit=recruit, ticket=ticket).resume_path)
            study = Study.objects.get(pk=study.pk)
        if known := returning_participant(study=study, recruit=recruit, ticket=ticket):
            # Their answers are stored, so for them to decline is to withdraw.
            return see_other(f"{known.resume_path}withdraw/" if declines else known.resume_path)
        require_place(study=study, recruit=recruit)
        if not is_admissible:
            raise Refusal(instrument.wording.bad_link)
    except Refusal as refusal:
        return refused(request, instrument, refusal)
    return declined(request, instrument) if declines else _consent(request, study, recruit)


def _parameters(request: HttpRequest) -> dict[str, str]:
    # A tool that adds a query to a link that has one writes a second `?`. A link that was pasted
    # from HTML has `&amp;` between its parameters.
    query = QueryDict(request.META.get("QUERY_STRING", "").replace("?", "&"))
    return {
        name.removeprefix("amp;"): value
        for name, values in (*request.POST.lists(), *query.lists())
        for value in values
        if value and not value.startswith("{")  # a placeholder that was never replaced
    }


def _is_admissible(
    request: HttpRequest, study: Study, recruit: Recruit | None, ticket: str
) -> bool:
    """A signature lapses before most people have read the terms, so the ticket attests it."""
    recruiter = recruiter_of(study.protocol.instrument)
    if not (recruit and recruiter.signs_links(study)):
        return True
    with suppress(BadSignature):
        return bool(_witness(study, recruit).unsign(ticket.rpartition(":")[0]))
    return recruiter.is_signed(study, recruit, _parameters(request))


def _witness(study: Study, recruit: Recruit | None) -> Signer:
    return Signer(salt=f"signed link {study.slug} {recruit}")


def _consent(request: HttpRequest, study: Study, recruit: Recruit | None) -> HttpResponse:
    protocol, showing = study.protocol, secrets.token_hex(16)
    recruiter = recruiter_of(protocol.instrument)
    if recruiter.signs_links(study):
        showing = _witness(study, recruit).sign(showing)
    can_resume = recruit is not None and recruiter.can_resume(recruit)
    # A browser forgets a page once it posts to that page's own address.
    action = f"?{request.META['QUERY_STRING']}&consent" if recruit else "?consent"
    page = show(
        request,
        "consent",
        protocol.instrument,
        text=render_text(protocol.instrument.consent, protocol),
        ticket=_signer(study, recruit).sign(showing),
        action="" if can_resume else action,
        keep_link=protocol.instrument.wording.keep_link if recruit and not can_resume else "",
        recruiters_notice=recruiter.consent_notice,
        notice=protocol.instrument.wording.consent_again if request.method == "POST" else "",
    )
    # Where no id resumes, only this very page's ticket tells Back from a newcomer.
    return page if can_resume else keep_for_back(page)


def _signer(study: Study, recruit: Recruit | None) -> Signer:
    """A ticket is good for one link, and for the terms that were shown with it."""
    return Signer(salt=f"consent {study.slug} {study.protocol.created_at.timestamp()} {recruit}")


def _is_current(ticket: str, study: Study, recruit: Recruit | None) -> bool:
    try:
        return bool(_signer(study, recruit).unsign(ticket))
    except BadSignature:
        return False
