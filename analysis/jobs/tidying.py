"""The errand that recurs. Every worker runs it on starting, so it imports little."""

from analysis.jobs.errands import Trip, forget_old_errands
from analysis.jobs.files import delete_loose_files
from analysis.jobs.naming import fill_in_blanks
from analysis.jobs.removals import withdraw_revoked
from analysis.jobs.scrubbing import scrub_results
from analysis.models import Errand, Job
from survey.domain.fieldwork.purging import purge_if_quiet
from survey.domain.imports.pending import discard_stale_uploads
from survey.domain.imports.storing import abandon
from survey.domain.imports.unfinished import is_unfinished


def tidy(trip: Trip) -> None:
    withdraw_revoked()
    scrub_results()
    _abandon_failed_imports()
    forget_old_errands()
    delete_loose_files()
    discard_stale_uploads()
    fill_in_blanks()
    purge_if_quiet()


def _abandon_failed_imports() -> None:
    """Those whose every worker died, so that none was left to take them back."""
    for errand in Errand.objects.filter(state=Job.State.FAILED, begun__isnull=False):
        if errand.begun and errand.asked_by and is_unfinished(errand.begun):
            abandon(record=errand.begun, with_study=errand.study is None, user=errand.asked_by)
