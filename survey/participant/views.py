"""The resume link, which always shows the first page not yet submitted."""

from collections.abc import Sequence

from django.db import Error
from django.http import HttpRequest, HttpResponse

from survey.domain.fieldwork.erasure import withdraw
from survey.domain.taking_part.answering import (
    Enrolment,
    Unanswered,
    is_given_up,
    record_page,
    resume,
    were_dropped,
)
from survey.models import Participant, Progress, Status
from survey.participant.endings import ending_for, given_up
from survey.participant.fields import fields_of
from survey.participant.pictures import addressed, addresses_ahead
from survey.participant.responses import (
    not_found,
    participant_view,
    report_failure,
    see_other,
    show,
)
from survey.rules.questions import Question
from survey.rules.recruiters import recruiter_of
from survey.rules.signals import COUNTS_FIELD, TRAP_FIELD
from survey.rules.vignette import fill


@participant_view
def page(request: HttpRequest, slug: str, token: str) -> HttpResponse:
    if (found := resume(slug=slug, token=token)) is None:
        return not_found(request)
    enrolment, progress = found
    if request.method == "POST":
        return _submit(request, token, enrolment, progress)
    instrument = enrolment.protocol.instrument
    if is_given_up(enrolment, progress):
        return given_up(request, instrument)
    # The address stays in the browser's history, so it names the page that the notice is for.
    is_after_clash = request.GET.get("stale") == _place(progress)
    notice = instrument.wording.stale_page if is_after_clash else ""
    if progress.status == Status.STARTED:
        return _ask(request, enrolment, progress, notice=notice)
    if (participant := _holder(slug, token)) is None:
        return not_found(request)
    return addressed(request, ending_for(request, participant, notice), enrolment.protocol.case_set)


@participant_view
def withdrawal(request: HttpRequest, slug: str, token: str) -> HttpResponse:
    if (participant := _holder(slug, token)) is None:
        return not_found(request)
    back = participant.resume_path
    if participant.status != Status.WITHDRAWN:
        if request.method != "POST":
            instrument = participant.protocol.instrument
            loses_pay = instrument.pay.is_paid and participant.status == Status.STARTED
            has_finished = participant.status == Status.FINISHED
            loses_credit = has_finished and recruiter_of(instrument).credits_by_id
            context = {"back": back, "loses_pay": loses_pay, "loses_credit": loses_credit}
            return show(request, "withdraw", instrument, 200, **context)
        withdraw(participant=participant)
    return see_other(back)


def _holder(slug: str, token: str) -> Participant | None:
    return Participant.objects.filter(study__slug=slug, token=token).first()


def _place(progress: Progress) -> str:
    return f"{progress.status}-{progress.pages_done}"


def _submit(
    request: HttpRequest, token: str, enrolment: Enrolment, progress: Progress
) -> HttpResponse:
    posted = request.POST.get("_page", "")[:9]
    answers = {name: request.POST.get(name, "") for name in request.POST}
    position = int(posted) if posted.isdecimal() else 0
    try:
        if not record_page(
            enrolment=enrolment, progress=progress, position=position, answers=answers
        ) and were_dropped(enrolment=enrolment, position=position, answers=answers):
            # Read again, since the other tab may have been stored during this very request.
            _, now = resume(slug=enrolment.slug, token=token) or (enrolment, progress)
            return see_other(f"{request.path}?stale={_place(now)}")
    except Unanswered as error:
        return _ask(request, enrolment, progress, unanswered=error.questions)
    except Error as error:
        if progress.status != Status.STARTED or position != progress.pages_done + 1:
            raise  # there is no page to show their answers on again
        report_failure(error)
        return _ask(request, enrolment, progress, not_saved=True)
    return see_other(request.path)


def _ask(
    request: HttpRequest,
    enrolment: Enrolment,
    progress: Progress,
    unanswered: Sequence[Question] = (),
    not_saved: bool = False,
    notice: str = "",
) -> HttpResponse:
    current = enrolment.page_after(progress)
    number, total = map(enrolment.number_of, (current.position, len(enrolment.slots)))
    instrument = current.instrument
    wording = instrument.wording
    posted = request.POST if request.method == "POST" else None
    case_set = enrolment.protocol.case_set
    response = show(
        request,
        current.template,
        instrument,
        status=503 if not_saved else 200,
        page=current,
        done=number - 1,
        total=total,
        progress=fill(wording.progress, {"number": number, "total": total}),
        fields=fields_of(current, posted, unanswered),
        signals=request.POST.get(COUNTS_FIELD, ""),
        trap=request.POST.get(TRAP_FIELD, ""),
        notice=notice,
        previous=enrolment.page_at(progress.pages_done) if progress.pages_done else None,
        not_saved=not_saved,
        has_error=bool(unanswered or not_saved),
        can_withdraw=True,
        is_preview=enrolment.is_preview,
        has_pictures=case_set.has_pictures,
        pictures_ahead=addresses_ahead(request, enrolment, current.position),
    )
    return addressed(request, response, case_set)
