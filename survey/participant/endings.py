"""The pages that end a study, each with its own completion code."""

from django.http import HttpRequest, HttpResponse

from survey.domain.pages.texts import render_text
from survey.models import LedgerEntry, Participant, Status
from survey.participant.responses import show
from survey.rules import prolific
from survey.rules.instrument import Instrument
from survey.rules.vignette import fill


def declined(request: HttpRequest, instrument: Instrument) -> HttpResponse:
    message = instrument.wording.declined
    return _ending(request, instrument, message=message, code=instrument.codes.no_consent)


def ending_for(request: HttpRequest, participant: Participant) -> HttpResponse:
    """Reached only by reading a committed status, so no code is shown before the data is safe."""
    instrument = participant.protocol.instrument
    wording, codes = instrument.wording, instrument.codes
    if participant.status == Status.WITHDRAWN:
        return _ending(request, instrument, message=wording.withdrawn)
    shared = {"can_withdraw": True, "is_preview": participant.is_preview}
    if participant.status == Status.SCREENED_OUT:
        message = wording.screened_out
        return _ending(request, instrument, message=message, code=codes.screened_out, **shared)
    inattentive = participant.checks_failed >= prolific.FAILED_CHECKS_TO_REJECT
    return _ending(
        request,
        instrument,
        message=wording.finished,
        code=(inattentive and codes.failed_attention) or codes.completed,
        earnings=_earnings(participant),
        text=render_text(instrument.debrief, participant.protocol),
        **shared,
    )


def _ending(
    request: HttpRequest, instrument: Instrument, code: str = "", **context: object
) -> HttpResponse:
    if code:
        context["code"] = code
        if instrument.recruiter == "prolific":
            context["return_url"] = prolific.RETURN_URL + code
    return show(
        request, "ending", instrument, 200, title=instrument.wording.finished_title, **context
    )


def _earnings(participant: Participant) -> str:
    instrument = participant.protocol.instrument
    earned = participant.ledger.exclude(kind=LedgerEntry.Kind.ADJUSTMENT)
    amounts = {entry.kind: instrument.money(entry.amount) for entry in earned}
    return fill(instrument.wording.earnings, amounts) if amounts and instrument.pay.is_paid else ""
