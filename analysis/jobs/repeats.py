"""Telling that a launch repeats an earlier one, whose job then serves both."""

import hashlib
import json
from datetime import timedelta
from typing import Any

from django.core.files import File
from django.db.models import Model, Q
from django.utils import timezone

from analysis.jobs.kinds import Kind
from analysis.jobs.parameters import ParametersForm
from analysis.models import Job
from survey.domain.fieldwork.screening import included_participants
from survey.models import Study
from survey.models.participant import IS_LIVE
from work.files import digest_of

REMEMBERED_FOR = timedelta(hours=1)


def launch_key(sender: str, kind: Kind, form: ParametersForm) -> str:
    """The same only if the sender, the settings, the design and the answers are."""
    settings = {name: _plain(value) for name, value in form.cleaned_data.items()}
    whole = [sender, kind.key, kind.revision, settings, _answers_now(form.study)]
    return hashlib.sha256(json.dumps(whole, sort_keys=True).encode()).hexdigest()


def find_twin(study: Study, key: str) -> Job | None:
    """One that was cancelled or failed is worth launching again."""
    just_done = Q(state=Job.State.DONE, finished_at__gt=timezone.now() - REMEMBERED_FOR)
    serving = study.jobs.filter(Q(state__in=Job.UNFINISHED) | just_done)
    return serving.filter(launch_key=key).first() if key else None


def _plain(value: Any) -> Any:
    if isinstance(value, File):
        return digest_of(value)
    return value.pk if isinstance(value, Model) else value


def _answers_now(study: Study) -> list[Any]:
    """Changes when a snapshot would, but not while someone is still answering."""
    others = study.participants.counted().exclude(IS_LIVE)
    return [
        study.protocol.pk,
        list(study.imports.values_list("pk", "is_undone")),
        *(
            list(people.order_by("pk").values_list("pk", "cases_judged", "demographics"))
            for people in (included_participants(study), others)
        ),
    ]
