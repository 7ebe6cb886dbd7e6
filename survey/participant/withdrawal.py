from django.http import HttpRequest, HttpResponse

from survey.domain.fieldwork.erasure import withdraw
from survey.domain.taking_part.resuming import find_participant
from survey.models import Status
from survey.participant.responses import not_found, participant_view, see_other, show


@participant_view
def confirm(request: HttpRequest, slug: str, token: str) -> HttpResponse:
    participant = find_participant(slug=slug, token=token)
    if participant is None:
        return not_found(request)
    if participant.status != Status.WITHDRAWN:
        if request.method != "POST":
            instrument = participant.protocol.instrument
            return show(request, "withdraw", instrument, back=participant.resume_path)
        withdraw(participant=participant)
    return see_other(participant.resume_path)
