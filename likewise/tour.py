"""What the first page offers someone who has only the demo's studies."""

import secrets
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from analysis.models import Job
from likewise.models import Sample
from survey.models import Study

OPEN, PUBLISHED, SIMULATED = "bail", "wang-2019", "simulated"


def tour_of(studies: Iterable[Study]) -> dict[str, Any]:
    """The survey to take and two results to read. Empty once they have a study of their own."""
    by_slug = {study.slug: study for study in studies}
    are_samples = all(slug in (OPEN, PUBLISHED) or slug.startswith(SIMULATED) for slug in by_slug)
    answered = by_slug.get(PUBLISHED) or by_slug.get(SIMULATED)
    if not (answered and are_samples and Sample.objects.exists()):
        return {}
    jobs = answered.jobs.filter(state__in=[*Job.UNFINISHED, Job.State.DONE])
    survey = by_slug.get(OPEN)
    return {
        "survey": participant_link(survey) if survey and survey.state == Study.State.OPEN else "",
        "metric": jobs.filter(kind="metrics").first(),
        "audit": jobs.filter(kind="audit").first(),
        "is_published": answered.slug == PUBLISHED,
        "is_compas": not answered.case_set.is_simulated,
    }


def participant_link(study: Study) -> str:
    """With made-up ids where the recruiter would put a participant's own."""
    ids = {name: f"demo{secrets.token_hex(3)}" for name in study.recruiter.id_parameters}
    return f"{reverse('participant:entry', args=[study.slug])}?{urlencode(ids)}"
