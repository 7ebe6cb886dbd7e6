"""The errand that finishes what an erasure began, should that have been cut short."""

from datetime import timedelta

from analysis.jobs.naming import fill_in_blanks
from analysis.jobs.removals import withdraw_revoked
from analysis.jobs.scrubbing import scrub_results
from work import errands
from work.models import Errand


@errands.register("tidying_results", "Tidying results", every=timedelta(minutes=10))
def tidy(errand: Errand) -> None:
    withdraw_revoked()
    scrub_results()
    fill_in_blanks()
