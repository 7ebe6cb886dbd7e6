"""The pages that end a study. Each says what the person is paid, and what to do next."""

from django.http import HttpRequest, HttpResponse

from survey.blocks.texts import render_text
from survey.domain.pay.accounts import Account, net
from survey.domain.taking_part.enrolment import Busy, TurnedAway
from survey.models import Participant, Status
from survey.participant.responses import show
from survey.rules.instrument import Instrument
from survey.rules.recruiters import Recruit, recruiter_of
from survey.rules.refusal import Refusal
from survey.rules.vignette import fill
from survey.rules.wording import Wording


def declined(request: HttpRequest, instrument: Instrument) -> HttpResponse:
    wording = instrument.wording
    context = {"title": wording.finished_title, "message": wording.declined}
    context |= _way_back(instrument, instrument.codes.no_consent) | {"pay": _unpaid(instrument)}
    return show(request, "ending", instrument, 200, **context)


def refused(request: HttpRequest, instrument: Instrument, refusal: Refusal) -> HttpResponse:
    context = {"title": instrument.wording.unavailable_title, "message": str(refusal)}
    if isinstance(refusal, TurnedAway):
        context |= _way_back(instrument, refusal.completion_code or instrument.codes.no_consent)
        if refusal.completion_code in ("", instrument.codes.no_consent):
            context["pay"] = _unpaid(instrument)
    elif isinstance(refusal, Busy):
        context["retry"] = instrument.wording.retry
    else:
        context["return_url"] = recruiter_of(instrument).home_url
    return show(request, "ending", instrument, 403, **context)


def given_up(request: HttpRequest, instrument: Instrument) -> HttpResponse:
    wording = instrument.wording
    context = {"title": wording.finished_title, "message": wording.was_returned}
    context["return_url"] = recruiter_of(instrument).home_url
    return show(request, "ending", instrument, 200, can_withdraw=True, **context)


def ending_for(request: HttpRequest, participant: Participant, notice: str) -> HttpResponse:
    """Reached only by reading a committed status, so no code is shown before the data is safe."""
    instrument = participant.protocol.instrument
    wording, has_finished = instrument.wording, participant.reached == Status.FINISHED
    recruit = participant.identity.recruit if hasattr(participant, "identity") else None
    if participant.is_preview:
        recruit = Recruit("preview")
    return show(
        request,
        "ending",
        instrument,
        200,
        title=wording.finished_title,
        message=_message(participant),
        notice=notice,
        pay="" if participant.is_preview else _pay(participant),
        text=render_text(instrument.debrief, participant.protocol) if has_finished else "",
        can_withdraw=participant.status != Status.WITHDRAWN,
        is_preview=participant.is_preview,
        **_way_back(instrument, participant.completion_code, recruit, has_finished),
    )


def _message(participant: Participant) -> str:
    wording = participant.protocol.instrument.wording
    if participant.status != Status.SCREENED_OUT:
        return wording.finished if participant.status == Status.FINISHED else wording.withdrawn
    if participant.page_answers.filter(kind="comprehension").exists():
        return wording.exact_or_own("comprehension_out", "screened_out")
    return wording.screened_out


def _way_back(
    instrument: Instrument, code: str, recruit: Recruit | None = None, has_finished: bool = False
) -> dict[str, str]:
    way = recruiter_of(instrument).way_back(code=code, recruit=recruit, has_finished=has_finished)
    return {"code": code, "step": way.step, "return_url": way.url}


def _pay(participant: Participant) -> str:
    instrument, account = participant.protocol.instrument, Account.of(participant)
    if account.is_withheld:
        return instrument.wording.withheld
    total = net(account.entries) - net(account.held_back)
    base = account.fee.amount if account.fee else 0
    # A bonus of nothing would read as a reproach where none was offered. Reworded text stands.
    is_flat = total == base and not instrument.pay.most_bonus(1)
    is_itemised = not is_flat or instrument.wording.earnings != Wording().earnings
    if participant.reached == Status.FINISHED and is_itemised and (total or instrument.pay.is_paid):
        amounts = {"base": instrument.money(base), "bonus": instrument.money(total - base)}
        return fill(instrument.wording.earnings, amounts)
    if total:
        return fill(instrument.wording.paid_in_part, {"amount": instrument.money(total)})
    return _unpaid(instrument)


def _unpaid(instrument: Instrument) -> str:
    return instrument.wording.unpaid if instrument.pay.is_paid else ""
