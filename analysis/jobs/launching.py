"""Launching a job: check, freeze, then write it with its units. No broker is involved.

A large study is too much for a request, so its job is written first and an errand does the rest.
"""

from collections.abc import Mapping
from typing import Any, cast

from django.core.files import File
from django.db import transaction

from analysis.jobs.embedding import embedding_stage
from analysis.jobs.ending import abandon_prerequisites, drop_units, end_job
from analysis.jobs.kinds import (
    CONCLUDE,
    Call,
    Kind,
    Stages,
    find_kind,
    settings_to_keep,
    superseded_notice,
)
from analysis.jobs.naming import first_name
from analysis.jobs.parameters import JobField, ParametersForm, chosen_participants
from analysis.jobs.repeats import find_twin, launch_key
from analysis.jobs.results import Result
from analysis.jobs.uploads import store_upload, uploaded_again, uploads_of
from analysis.models import Job, Snapshot, Unit
from analysis.snapshots.answers import Answers
from analysis.snapshots.freezing import read_snapshot, take_model_snapshot, take_snapshot
from survey.domain.access import lock_study, log_activity
from survey.domain.fieldwork.screening import answering_models
from survey.domain.imports.unfinished import require_whole
from survey.models import CaseSet, Researcher, Study
from survey.rules.refusal import Refusal
from work import errands
from work.files import keep
from work.models import Errand

MAX_UNITS = 20_000
MAX_UNFINISHED_JOBS = 50


def launch_job(
    *,
    study: Study,
    kind: str,
    user: Researcher,
    parameters: Mapping[str, Any] | None = None,
    key: str = "",
) -> Job:
    """Queue a job. Parameters that are not given take their defaults."""
    chosen = find_kind(kind)
    form = chosen.form.with_defaults(parameters or {}, study=study, user=user)
    if not form.is_valid():
        raise form.refusal()
    return launch_from_form(kind=chosen, form=form, key=key)


def launch_from_form(*, kind: Kind, form: ParametersForm, key: str = "") -> Job:
    """Launches that share a `key` give one job, if their settings and the answers are the same."""
    key = key and launch_key(key, kind, form)
    if twin := find_twin(form.study, key):
        return twin
    if form.study.jobs.filter(state__in=Job.UNFINISHED).count() >= MAX_UNFINISHED_JOBS:
        raise Refusal(
            f"This study has {MAX_UNFINISHED_JOBS} unfinished jobs. Wait, or cancel some."
        )
    study, people, reads_models = form.study, None, kind.reads_models(form.cleaned_data)
    if needed := form.participants_needed():
        require_whole(study)
        people = chosen_participants(study, form.cleaned_data, needed)
    is_large = people is not None and people.have_many_judgments()
    is_large = is_large or (reads_models and answering_models(study).have_many_judgments())
    snapshot = answers = model_snapshot = None
    if people is not None and not is_large:
        snapshot, answers = take_snapshot(study=study, participants=people)
    if reads_models and not is_large:
        model_snapshot = take_model_snapshot(study)
    form.remember()
    try:
        _launch_prerequisites(form, key)
        parameters = {name: _storable(form, value) for name, value in form.cleaned_data.items()}
        job = Job(
            study=form.study,
            kind=kind.key,
            parameters=parameters,
            upload_names={
                name: file.name
                for name, file in form.cleaned_data.items()
                if isinstance(file, File)
            },
            revision=kind.revision,
            case_set=form.case_set(),
            snapshot=snapshot,
            model_snapshot=model_snapshot,
            launch_key=key,
            note="The answers are being frozen." if is_large else "",
            created_by=form.user,
        )
        stages = [] if is_large else _stages(kind, job, answers)
        job.name = first_name(job, form)
        return _queue(job, _sources(form), stages, reads_people=bool(needed))
    except Refusal:
        abandon_prerequisites(_sources(form))
        raise


def _fail_launch(errand: Errand) -> None:
    if (job := errand.subject) and end_job(job, Job.State.FAILED, note=errand.note):
        abandon_prerequisites(job.sources.all())


@errands.register("freezing", "Freezing the answers", on_failure=_fail_launch)
def freeze_and_plan(errand: Errand, job: Job, reads_people: bool = True) -> None:
    """Finish a large study's launch."""
    if job.is_finished:
        return
    kind, snapshot, answers = find_kind(job.kind), None, None
    if reads_people:
        people = chosen_participants(job.study, job.parameters, needed=1)
        snapshot, answers = take_snapshot(study=job.study, participants=people)
    of_models = take_model_snapshot(job.study) if kind.reads_models(job.parameters) else None
    stages = _stages(kind, job, answers)
    with transaction.atomic():
        _require_unerased(lock_study(job.study_id), [snapshot, of_models], [])
        unplanned = Job.objects.filter(
            pk=job.pk, snapshot=None, model_snapshot=None, state__in=Job.UNFINISHED
        )
        frozen = {"snapshot": snapshot, "model_snapshot": of_models}
        if unplanned.update(**frozen, revision=kind.revision, note=""):
            _add_units(job, stages)


def launch_again(*, job: Job, user: Researcher) -> Job:
    """Queue a job with the same settings, on the answers that are included now.

    What it builds on runs again too, if that is superseded, used erased answers or lost a file.
    Each new job takes its old one's place: as a researcher's own, or under the job that needs it.
    """
    outdated = {
        one
        for one in job.with_sources()
        if one.used_erased_answers or superseded_notice(one) or not Result(one).is_whole
    }
    renewed: dict[str, Job] = {}
    try:
        for old in sorted(outdated | {job}, key=lambda one: one.pk):  # sources come first
            parameters = settings_to_keep(old) | {
                name: renewed[value].public_id
                for name, value in old.parameters.items()
                if isinstance(value, str) and value in renewed
            }
            renewed[old.public_id] = _relaunch(old, parameters, user, is_prerequisite=old != job)
    except Refusal:
        abandon_prerequisites(reversed(renewed.values()))
        raise
    own = [renewed[old.public_id].pk for old in outdated if not old.is_prerequisite]
    Job.objects.filter(pk__in=own).update(is_prerequisite=False)
    return renewed[job.public_id]


def _relaunch(
    old: Job, parameters: dict[str, Any], user: Researcher, *, is_prerequisite: bool
) -> Job:
    for running in old.study.jobs.filter(kind=old.kind, state__in=Job.UNFINISHED):
        if parameters.items() <= running.parameters.items():  # a second click
            return running
    parameters |= uploaded_again(old)
    job = launch_job(study=old.study, kind=old.kind, user=user, parameters=parameters)
    job.name, job.is_prerequisite = old.name or job.name, is_prerequisite
    job.save(update_fields=["name", "is_prerequisite"])
    return job


def plan_afresh(job: Job) -> None:
    """Start an unfinished job over, because its method was corrected after it was launched."""
    kind, kept = find_kind(job.kind), settings_to_keep(job)
    form = kind.form.with_defaults(
        {name: value for name, value in kept.items() if name not in uploads_of(job)},
        study=job.study,
        user=job.created_by,
    )
    form.is_valid()  # what it was given was checked at its launch; this cleans the new defaults
    parameters = {name: _storable(form, value) for name, value in form.cleaned_data.items()}
    job.parameters = parameters | kept
    stages = _stages(kind, job, read_snapshot(job.snapshot) if job.snapshot else None)
    with transaction.atomic():
        as_found = Job.objects.filter(pk=job.pk, revision=job.revision, state__in=Job.UNFINISHED)
        if as_found.update(revision=kind.revision, parameters=job.parameters):
            drop_units(job)
            _add_units(job, stages)


def _stages(kind: Kind, job: Job, answers: Answers | None) -> Stages:
    planned = [embedding_stage(job, answers), *kind.plan(job.parameters, answers)]
    stages = [stage for stage in planned if stage] + [[Call(CONCLUDE)]]
    if (size := sum(map(len, stages))) > MAX_UNITS:
        raise Refusal(f"This job has {size:,} steps, and the limit is {MAX_UNITS:,}. Ask for less.")
    return stages


@transaction.atomic
def _queue(job: Job, sources: list[Job], stages: Stages, *, reads_people: bool) -> Job:
    study = lock_study(job.study_id)
    if twin := find_twin(study, job.launch_key):
        return twin
    _require_unerased(study, [job.snapshot, job.model_snapshot], sources)
    if study.jobs.filter(pk__in=[source.pk for source in sources]).count() < len(set(sources)):
        raise Refusal("An analysis that this one needs was deleted just now. Choose another.")
    job.save()
    job.sources.set(sources)
    keep(uploads_of(job).values())
    _add_units(job, stages)
    if not stages:
        errands.enqueue(freeze_and_plan, job, arguments={"reads_people": reads_people})
    log_activity(study=study, actor=job.created_by, text=f"Launched “{job}”.")
    return job


def _require_unerased(study: Study, snapshots: list[Snapshot | None], sources: list[Job]) -> None:
    """Under the study's lock. Erasure takes it too, so it either finds the job or is seen here."""
    kept = study.snapshots.filter(withdrawn_at=None)
    withdrawn = any(one and not kept.filter(pk=one.pk) for one in snapshots)
    marked = study.jobs.filter(pk__in=[job.pk for job in sources], used_erased_answers=True)
    if withdrawn or marked.exists():
        raise Refusal("A participant was erased just now. Run the analysis again.")


def _add_units(job: Job, stages: Stages) -> None:
    Unit.objects.bulk_create(
        Unit(job=job, stage=number, function=call.function, arguments=call.arguments)
        for number, stage in enumerate(stages)
        for call in stage
    )


def _sources(form: ParametersForm) -> list[Job]:
    return [value for value in form.cleaned_data.values() if isinstance(value, Job)]


def _launch_prerequisites(form: ParametersForm, key: str) -> None:
    """Fill in the jobs that were left to be run, which see the same participants and seed."""
    chosen = form.cleaned_data
    shared = {name: chosen[name] for name in ParametersForm.base_fields if name in chosen}
    for name, field in form.fields.items():
        is_missing = isinstance(field, JobField) and chosen.get(name) is None
        if is_missing and (own := form.prerequisite(name)) is not None:
            kind, parameters = cast(JobField, field).kinds[0], {**shared, **own}
            chosen[name] = launch_job(
                study=form.study,
                kind=kind,
                user=form.user,
                parameters=parameters,
                key=key and f"{key}/{name}",
            )
            chosen[name].is_prerequisite = True
            chosen[name].save(update_fields=["is_prerequisite"])


def _storable(form: ParametersForm, value: Any) -> Any:
    """A parameter as JSON. Jobs and case sets are kept by name, and uploads by hash."""
    if isinstance(value, Job):
        return value.public_id
    if isinstance(value, CaseSet):
        return value.name
    if isinstance(value, File):
        return store_upload(form.study, value)
    return value
