"""How researchers tell jobs apart: by a name, the settings in words, and the finding."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

from django import forms

from analysis.dashboards.marks import shortened
from analysis.dashboards.showing import dashboard_of
from analysis.jobs.kinds import find_kind
from analysis.jobs.parameters import JobField, ParametersForm
from analysis.jobs.results import Result
from analysis.jobs.uploads import upload_name, uploads_of
from analysis.models import Job
from survey.domain.access import log_activity
from survey.models import Researcher
from survey.rules.comparisons import ALIKE, CHOSEN, ODD
from survey.rules.prose import counted

logger = logging.getLogger(__name__)

# In characters. A longer name takes over three lines on a phone.
LONGEST_NAME, LONGEST_PART = 84, 40


def first_name(job: Job, form: ParametersForm) -> str:
    """Its kind, its main settings, and any others that are not at their defaults."""
    words, changes = _Words(job), {}
    # The finer settings matter only for telling it from another.
    others = job.study.jobs.filter(kind=job.kind, state__in=[*Job.UNFINISHED, Job.State.DONE])
    unsaid = {*form.named_by, *(() if others.exists() else form.advanced)}
    for name in form.changed_data:
        field = form.fields[name]
        if name not in job.parameters or name in unsaid or form[name].is_hidden:
            continue
        if isinstance(field, forms.FileField):
            changes[name] = words.value(name)
        # Naming an earlier job says something only where researchers launched several.
        elif not isinstance(field, JobField) or field.has_rivals:
            # A choice's label may explain itself after a colon.
            change = words.change(name, form[name].initial).partition(": ")[0]
            changes[name] = f"{form[name].label}: {change}"
    return _made_name(job, changes)


def rename_job(*, job: Job, name: str, user: Researcher) -> None:
    old, job.name = str(job), name
    job.save(update_fields=["name"])
    log_activity(study=job.study, actor=user, text=f"Renamed the analysis “{old}” to “{name}”.")


def settings_of(job: Job) -> list[tuple[str, str]]:
    """The job's parameters under the labels that its form gives them."""
    words = _Words(job)
    own_first = sorted(words.fields, key=ParametersForm.base_fields.__contains__)
    hashes = {name: f", with the hash {job.parameters[name][:12]}" for name in uploads_of(job)}
    return [
        (
            str(words.fields[name].label or name.replace("_", " ").capitalize()),
            words.value(name) + hashes.get(name, ""),
        )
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
    kind, words = find_kind(job.kind), _Words(job)
    main = {
        name: words.value(name) for name in kind.form.named_by if _is_set(job.parameters.get(name))
    }
    if job.parameters.get("condition"):
        main["condition"] = f"Condition: {words.value('condition')}"
    settings = (shortened(text, LONGEST_PART) for text in {**main, **changes}.values())
    parts = [kind.title]
    for text in settings:
        if text.casefold() not in map(str.casefold, parts):
            parts.append(text)
    name, kept = " · ".join(parts), len(parts)
    while len(name) > LONGEST_NAME:
        kept -= 1
        name = " · ".join([*parts[:kept], counted(len(parts) - kept, "more setting")])
    return name


def _is_set(value: Any) -> bool:
    return value not in (None, "", []) and value is not False


class _Words:
    """A job's parameters as a researcher would say them."""

    def __init__(self, job: Job) -> None:
        self.job, self.fields = job, find_kind(job.kind).form.base_fields
        instrument = job.study.protocol.instrument
        questions = (
            *instrument.background_questions,
            *instrument.case_parts,
            *instrument.background_parts,
        )
        self.names = {
            **{CHOSEN: "Triplets", ALIKE: "Pairs", ODD: "Odd ones out"},
            **job.study.trait_wording,
            "condition": "Condition",
            **{question.key: question.title for question in questions},
            **{arm.key: arm.label for arm in instrument.conditions},
            **{column.name: column.title for column in job.case_set.columns},
        }

    def value(self, name: str) -> str:
        if isinstance(self.fields[name], forms.FileField):
            return upload_name(self.job, name)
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
        return ", ".join(shortened(text, 400) for text in texts)

    def _one(self, field: forms.Field, value: Any) -> str:
        if isinstance(field, forms.ModelChoiceField):
            return str(self.job.study.jobs.filter(public_id=value).first() or value)
        if isinstance(value, float):
            return f"{value:g}"
        labels = dict(getattr(field, "choices", [])) or self.names
        return "Yes" if value is True else str(labels.get(value, value))
