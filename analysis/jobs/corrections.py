"""Which results a correction to their method has superseded."""

from analysis.kinds.registry import find_kind
from analysis.models import Job

BUILT_ON = "It builds on an analysis whose method has since been corrected."


def superseded_notice(job: Job) -> str:
    """What was wrong with a finished job's result, or "" if it stands."""
    if job.state != Job.State.DONE:
        return ""
    notices = [correction.notice for correction in find_kind(job.kind).missed_by(job.revision)]
    if not notices and any(map(superseded_notice, job.sources.all())):
        return BUILT_ON
    return " ".join(notices)
