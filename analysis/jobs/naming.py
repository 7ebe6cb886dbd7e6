"""How researchers tell jobs apart: by a name, the settings in words, and the finding."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.core.files import File
from django.utils.text import Truncator

from analysis.dashboards.showing import dashboard_of
from analysis.jobs.kinds import find_kind
from analysis.jobs.parameters import JobField, ParametersForm
from analysis.jobs.results import Result
from analysis.models import NAME_LENGTH, Job
from survey.domain.access import log_activity
from survey.models import Researcher

logger = logging.getLogger(__name__)

PART_OF_A_NAME = 60  # characters


def first_name(job: Job, form: ParametersForm) -> str:
    """Its kind, its main settings, and any others that are not at their defaults."""
    words, changes = _Words(job, longest=PART_OF_A_NAME), {}
    for name in form.changed_data:
        value, default = form.cleaned_data.get(name), form[name].initial
        if name not in job.parameters or form[name].is_hidden:
            continue
        # Naming an earlier job says something only where researchers launched several.
        field = form.fields[name]
        if isinstance(field, JobField) and not field.has_rivals:
            continue
        if isinstance(value, File):
            changes[name] = str(value.name)
        elif name not in form.named_by:
            # A choice's label may explain itself after a colon.
            changes[name] = f"{form[name].label}: {words.change(name, default).partition(': ')[0]}"
    return _made_name(job, changes)


def rename_job(*, job: Job, name: str, user: Researcher) -> None:
    old, job.name = str(job), name
    job.save(update_fields=["name"])
    log_activity(study=job.study, actor=user, text=f"Renamed the analysis “{old}” to “{name}”.")


def settings_of(job: Job) -> list[tuple[str, str]]:
    """The job's parameters under the labels that its form gives them."""
    words = _Words(job)
    own_first = sorted(words.fields, key=ParametersForm.base_fields.__contains__)
    return [
        (str(words.fields[name].label or name.replace("_", " ").capitalize()), words.value(name))
        for name in own_first
        if _is_set(job.parameters.get(name))
    ]


def finding_of(job: Job) -> str:
    """The sentence that opens its dashboard. A fault in wording it must not cost the result."""
    try:
        return dashboard_of(Result(job)).finding
    except Exception:
        logger.exception("The finding of %s could not be worded", job)
        return ""


def name_unnamed_jobs() -> None:
    unnamed = Job.objects.filter(name="")
    for job in unnamed.all():
        unnamed.filter(pk=job.pk).update(name=_made_name(job, {}))


def fill_in_findings() -> None:
    """An erasure clears a job's finding."""
    for job in Job.objects.filter(state=Job.State.DONE, finding="", erasures_pending=0):
        if Result(job).is_whole:
            as_read = Job.objects.filter(pk=job.pk, result_files=job.result_files)
            as_read.filter(erasures_pending=0).update(finding=finding_of(job))


def _made_name(job: Job, changes: Mapping[str, str]) -> str:
    kind, words = find_kind(job.kind), _Words(job, longest=PART_OF_A_NAME)
    main = {
        name: words.value(name) for name in kind.form.named_by if _is_set(job.parameters.get(name))
    }
    if job.parameters.get("condition"):
        main["condition"] = f"Condition: {words.value('condition')}"
    parts = [kind.title, *{**main, **changes}.values()]
    return Truncator(" · ".join(parts)).chars(NAME_LENGTH)


def _is_set(value: Any) -> bool:
    return value not in (None, "", []) and value is not False


class _Words:
    """A job's parameters as a researcher would say them. No one text passes `longest`."""

    def __init__(self, job: Job, *, longest: int = 400) -> None:
        self.job, self.fields = job, find_kind(job.kind).form.base_fields
        instrument, self.longest = job.study.protocol.instrument, longest
        questions = (
            *instrument.background_questions,
            *instrument.case_parts,
            *instrument.background_parts,
        )
        self.names = {
            **job.study.trait_wording,
            "condition": "Condition",
            **{question.key: question.title for question in questions},
            **{arm.key: arm.label for arm in instrument.conditions},
            **{column.name: column.title for column in job.case_set.columns},
        }

    def value(self, name: str) -> str:
        value = self.job.parameters[name]
        return self._say(name, value if isinstance(value, list) else [value])

    def change(self, name: str, default: Any) -> str:
        value = self.job.parameters[name]
        if isinstance(value, list) and isinstance(default, list) and set(value) < set(default):
            dropped = [item for item in default if item not in value]
            if len(dropped) < len(value):
                return f"without {self._say(name, dropped)}"
        return self.value(name) if _is_set(value) else "No" if value is False else "None"

    def _say(self, name: str, values: Iterable[Any]) -> str:
        texts = (self._one(self.fields[name], value) for value in values)
        return ", ".join(Truncator(text).chars(self.longest) for text in texts)

    def _one(self, field: forms.Field, value: Any) -> str:
        if isinstance(field, forms.FileField):
            return f"An uploaded file, with the hash {value[:12]}"
        if isinstance(field, forms.ModelChoiceField):
            return str(self.job.study.jobs.filter(public_id=value).first() or value)
        if isinstance(value, float):
            return f"{value:g}"
        labels = dict(getattr(field, "choices", [])) or self.names
        return "Yes" if value is True else str(labels.get(value, value))
