"""Running one unit, and committing its output only if the claim still holds."""

import platform
import sys
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from importlib import import_module, metadata
from typing import Any

from django.db import transaction
from django.utils import timezone
from threadpoolctl import ThreadpoolController

from analysis.jobs.embedding import EMBED, embed_cases
from analysis.jobs.ending import end_job
from analysis.jobs.kinds import CONCLUDE, find_kind
from analysis.jobs.launching import plan_afresh
from analysis.jobs.naming import finding_of
from analysis.jobs.results import result_files
from analysis.jobs.work import Work, pack
from analysis.models import Job, Unit
from work.files import dropping_unkept, keep, new_place, write_file
from work.leases import claim, failing_on_error, kept_alive, still_held

LIBRARIES = ("likewise", "numpy", "scipy", "pandas", "scikit-learn", "metric-learn", "torch")


def run_unit(unit_id: int) -> None:
    """Run the unit if it is free. A repeated or stale message does nothing."""
    if unit := claim(Unit.objects.select_related("job__snapshot", "job__case_set"), unit_id):
        with failing_on_error(unit, fail), kept_alive(unit), dropping_unkept() as written:
            _run_step(unit, unit.job, written)


def fail(unit: Unit, note: str) -> None:
    end_job(unit.job, Job.State.FAILED, note=note)


def _run_step(unit: Unit, job: Job, written: list[str]) -> None:
    queued = Job.objects.filter(pk=job.pk, state=Job.State.QUEUED)
    queued.update(state=Job.State.RUNNING, started_at=timezone.now())
    kind = find_kind(job.kind)
    if kind.missed_by(job.revision):
        plan_afresh(job)
        return
    work, runner = Work(job), import_module(kind.runner)
    function: Any = embed_cases if unit.function == EMBED else getattr(runner, unit.function)
    # One thread a unit: sums then add up in one order, whatever the number of cores.
    with _thread_pools(len(sys.modules)).limit(limits=1):
        output = function(work, **unit.arguments)
    if unit.function != CONCLUDE:
        written.append(write_file(new_place("units", f"{job.public_id}.npz"), pack(output)))
        with transaction.atomic():
            if still_held(unit).update(state=Unit.State.DONE, output=written[0]):
                keep(written)
        return
    output = replace(output, facts={**output.facts, "changes": work.changes})
    ids = work.answers.ids if job.snapshot else {}
    files, versions = {}, _library_versions()
    for name, content in result_files(job, output, ids).items():
        files[name] = write_file(new_place(f"results/{job.public_id}", name), content)
        written.append(files[name])
    job.result_files = files
    finding = finding_of(job)
    with transaction.atomic():
        if still_held(unit).exists() and end_job(
            job, Job.State.DONE, result_files=files, versions=versions, finding=finding
        ):
            keep(written)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding them takes longer than many a unit, and only an import can add one."""
    return ThreadpoolController()


@cache
def _library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions
