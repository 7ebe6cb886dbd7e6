"""Which versions of a study's protocol have answers."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from survey.models import Participant, Protocol, Study
from survey.models.participant import IS_PERSON, IS_PREVIEW


def answered_protocols(study: Study, who: Q = ~IS_PREVIEW) -> QuerySet[Protocol]:
    """The versions that such participants have started, oldest first."""
    takers = Participant.objects.filter(who, protocol=OuterRef("pk"))
    return study.protocols.filter(Exists(takers)).order_by("version")


def binding_protocol(study: Study) -> Protocol | None:
    """The last version that a real person started, which every later one must suit."""
    return answered_protocols(study, IS_PERSON).last()
