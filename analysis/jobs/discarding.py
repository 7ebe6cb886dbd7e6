"""What deleting a study means for its analyses."""

from analysis.jobs.files import delete_on_commit
from analysis.jobs.uploads import uploads_of
from analysis.models import Job
from survey.models import Study
from survey.rules.refusal import Refusal


def require_idle(study: Study) -> None:
    if study.jobs.filter(state__in=Job.UNFINISHED).exists():
        raise Refusal("An analysis of this study is running. Cancel it, or let it finish, first.")


def discard_analyses(*, study: Study) -> None:
    """Delete the files of its snapshots and jobs, whose rows go with the study's."""
    require_idle(study)
    delete_on_commit(study.snapshots.values_list("file", flat=True))
    delete_on_commit(study.errands.values_list("file", flat=True))
    for job in study.jobs.all():
        delete_on_commit([*job.result_files.values(), *uploads_of(job).values()])
