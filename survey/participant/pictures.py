"""Pictures on a participant's pages. Each has an address under their own link."""

from django.http import HttpRequest, HttpResponse, HttpResponseNotFound
from django.utils.cache import patch_cache_control

from survey.domain.design.pictures import picture_index, read_picture, with_pictures
from survey.domain.taking_part.answering import Enrolment, resume
from survey.models import CaseSet, Picture, Status
from survey.participant.responses import participant_view
from survey.rules.pictures import pictures_in
from survey.rules.refusal import Refusal

PAGES_AHEAD = 3  # past a case's advice and feedback, or a page that may be passed over
SECONDS_CACHED = 6 * 3600


@participant_view
def picture(request: HttpRequest, slug: str, token: str, public_id: str) -> HttpResponse:
    found = resume(slug=slug, token=token)
    if found is None or found[1].status == Status.WITHDRAWN:
        return HttpResponseNotFound()
    try:
        content = read_picture(found[0].protocol.case_set.pictures.get(public_id=public_id))
    except (Picture.DoesNotExist, Refusal):
        return HttpResponseNotFound()
    response = HttpResponse(content, content_type="image/jpeg")
    # Or the next page would fetch again what was loaded ahead.
    patch_cache_control(response, private=True, max_age=SECONDS_CACHED, immutable=True)
    return response


def addressed(request: HttpRequest, page: HttpResponse, case_set: CaseSet) -> HttpResponse:
    """The page, with an address in place of each picture's name."""
    if case_set.has_pictures:
        page.content = with_pictures(page.text, case_set, lambda key: _address(request, key))
    return page


def addresses_ahead(request: HttpRequest, enrolment: Enrolment, position: int) -> list[str]:
    """Those of the next page that has pictures."""
    if not (case_set := enrolment.protocol.case_set).has_pictures:
        return []
    index = picture_index(case_set)
    for later in range(position + 1, min(position + PAGES_AHEAD, len(enrolment.slots)) + 1):
        if names := pictures_in(enrolment.page_at(later).foreseen_html()):
            return [_address(request, index[name].public_id) for name in names if name in index]
    return []


def _address(request: HttpRequest, public_id: str) -> str:
    return f"{request.path}pictures/{public_id}/"
