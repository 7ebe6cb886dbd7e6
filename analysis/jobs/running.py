"""Running one unit, and committing its output only if the claim still holds."""

import logging
import platform
from contextlib import suppress
from importlib import import_module, metadata

from celery.exceptions import SoftTimeLimitExceeded
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone
from threadpoolctl import threadpool_limits

from analysis.jobs.ending import end_job
from analysis.jobs.files import write_file
from analysis.jobs.launching import plan_afresh
from analysis.jobs.leases import claim, kept_alive, still_held
from analysis.jobs.outputs import pack
from analysis.jobs.results import Findings, store_findings
from analysis.jobs.work import Work
from analysis.kinds.kind import CONCLUDE
from analysis.kinds.registry import find_kind
from analysis.models import Job, Unit
from survey.rules.refusal import Refusal

logger = logging.getLogger(__name__)

LIBRARIES = ("likewise", "numpy", "scipy", "pandas", "scikit-learn", "metric-learn", "torch")


def run_unit(unit_id: int) -> None:
    """Run the unit if it is free. A repeated or stale message does nothing."""
    unit = claim(unit_id)
    if unit is None:
        return
    queued = Job.objects.filter(pk=unit.job_id, state=Job.State.QUEUED)
    queued.update(state=Job.State.RUNNING, started_at=timezone.now())
    try:
        with kept_alive(unit):
            _compute(unit)
    except (OperationalError, InterfaceError) as error:
        logger.warning("Lost the database, so the unit will run again: %s", error)
    except Exception as error:
        if still_held(unit).exists():
            end_job(unit.job, Job.State.FAILED, note=_explain(error))


def _compute(unit: Unit) -> None:
    kind = find_kind(unit.job.kind)
    if kind.missed_by(unit.job.revision):
        plan_afresh(unit.job)
        return
    function = getattr(import_module(kind.runner), unit.function)
    # One thread a unit: sums then add up in one order, whatever the number of cores.
    with threadpool_limits(1):
        output = function(Work(unit.job), **unit.arguments)
    if unit.function == CONCLUDE:
        _commit_findings(unit, output)
        return
    place = write_file(f"units/{unit.job.public_id}-{unit.pk}-{unit.attempt}.npz", pack(output))
    if not still_held(unit).update(state=Unit.State.DONE, output=place):
        default_storage.delete(place)


def _commit_findings(unit: Unit, findings: Findings) -> None:
    files, versions = store_findings(unit.job, findings), _library_versions()
    with transaction.atomic():
        if still_held(unit).exists() and end_job(
            unit.job, Job.State.DONE, result_files=files, versions=versions
        ):
            return
    for place in files.values():
        default_storage.delete(place)


def _explain(error: Exception) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, SoftTimeLimitExceeded):
        limit = settings.UNIT_TIME_LIMIT_SECONDS
        return f"One step ran past the limit of {limit} seconds. Try a smaller job."
    if isinstance(error, MemoryError):
        return "The worker ran out of memory. Try a smaller job."
    logger.error("A unit failed", exc_info=error)
    return (
        f"The analysis stopped on an unexpected error ({type(error).__name__}: {error}). "
        "The worker’s log has the details."
    )


def _library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions
