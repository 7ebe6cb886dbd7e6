"""Running one unit, and committing its output only if the claim still holds."""

import errno
import logging
import platform
import sys
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from importlib import import_module, metadata
from tempfile import TemporaryFile

from celery.exceptions import SoftTimeLimitExceeded
from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone
from django.utils.module_loading import import_string
from threadpoolctl import ThreadpoolController

from analysis.jobs.ending import end_job
from analysis.jobs.errands import ERRANDS, FOLDER, Trip, end_errand
from analysis.jobs.files import dropping_unkept, keep, new_place, write_file
from analysis.jobs.kinds import CONCLUDE, find_kind
from analysis.jobs.launching import plan_afresh
from analysis.jobs.leases import claim, kept_alive, still_held
from analysis.jobs.naming import finding_of
from analysis.jobs.outputs import pack
from analysis.jobs.results import result_files
from analysis.jobs.work import Work
from analysis.models import Errand, Job, Unit
from survey.rules.refusal import Refusal

logger = logging.getLogger(__name__)

LIBRARIES = ("likewise", "numpy", "scipy", "pandas", "scikit-learn", "metric-learn", "torch")


def run_unit(unit_id: int) -> None:
    """Run the unit if it is free. A repeated or stale message does nothing."""
    unit = claim(unit_id)
    if unit is None:
        return
    try:
        with kept_alive(unit), dropping_unkept() as written:
            if unit.errand:
                _run_errand(unit, unit.errand, written)
            elif unit.job:
                _run_step(unit, unit.job, written)
    except (OperationalError, InterfaceError) as error:
        logger.warning("Lost the database, so the unit will run again: %s", error)
    except Exception as error:
        if still_held(unit).exists():
            fail(unit, _explain(error))


def fail(unit: Unit, note: str) -> None:
    if unit.errand:
        end_errand(unit.errand, Job.State.FAILED, note=note)
    elif unit.job:
        end_job(unit.job, Job.State.FAILED, note=note)


def _run_step(unit: Unit, job: Job, written: list[str]) -> None:
    queued = Job.objects.filter(pk=job.pk, state=Job.State.QUEUED)
    queued.update(state=Job.State.RUNNING, started_at=timezone.now())
    kind = find_kind(job.kind)
    if kind.missed_by(job.revision):
        plan_afresh(job)
        return
    function = getattr(import_module(kind.runner), unit.function)
    # One thread a unit: sums then add up in one order, whatever the number of cores.
    with _thread_pools(len(sys.modules)).limit(limits=1):
        output = function(Work(job), **unit.arguments)
    if unit.function != CONCLUDE:
        written.append(write_file(new_place("units", f"{job.public_id}.npz"), pack(output)))
        with transaction.atomic():
            if still_held(unit).update(state=Unit.State.DONE, output=written[0]):
                keep(written)
        return
    output = replace(output, facts={**output.facts, "changes": Work(job).changes})
    files, versions = {}, _library_versions()
    for name, content in result_files(job, output).items():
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


def _run_errand(unit: Unit, errand: Errand, written: list[str]) -> None:
    kind, made = ERRANDS[errand.kind], {}
    Errand.objects.filter(pk=errand.pk, state=Job.State.QUEUED).update(state=Job.State.RUNNING)
    with TemporaryFile() as file:
        note = import_string(kind.function)(trip := Trip(errand, file), **errand.arguments)
        if kind.makes_file:
            written.append(write_file(new_place(FOLDER, errand.public_id), file))
            made = {"file": written[0], "filename": trip.filename}
    with transaction.atomic():
        if still_held(unit).select_for_update().first():
            end_errand(errand, Job.State.DONE, note=note or "", progress=errand.progress, **made)


def _explain(error: Exception) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, SoftTimeLimitExceeded):
        limit = settings.UNIT_TIME_LIMIT_SECONDS
        return f"One step ran past the limit of {limit} seconds. Try a smaller job."
    if isinstance(error, MemoryError):
        return "The worker ran out of memory. Try a smaller job."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Free some space, then try again."
    logger.error("A unit failed", exc_info=error)
    return (
        f"The work stopped on an unexpected error ({type(error).__name__}: {error}). "
        "The worker’s log has the details."
    )


@cache
def _library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions
