from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from survey.models import Study
from survey.prolific.rules import LINK_PARAMETERS

PROLIFIC_QUERY = "&".join(f"{name}={{{{%{name}%}}}}" for name in LINK_PARAMETERS)


def entry_link(request: HttpRequest | None, study: Study) -> str:
    """The address to give the recruiter, with the placeholders that Prolific fills in.

    With no request and no LIKEWISE_URL, it lacks its origin.
    """
    link = settings.LIKEWISE_URL + reverse("participant:entry", args=[study.slug])
    if request:
        link = request.build_absolute_uri(link)
    return f"{link}?{PROLIFIC_QUERY}" if study.protocol.instrument.recruiter == "prolific" else link
