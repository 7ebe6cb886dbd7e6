from typing import Any

from django import template

from analysis.dashboards.layout import Table
from analysis.jobs.families import launched_by
from analysis.jobs.kinds import find_kind, superseded_notice
from analysis.jobs.naming import settings_of
from analysis.jobs.results import Result
from analysis.models import Job, Snapshot
from survey.rules.vignette import as_markdown

register = template.Library()
register.filter(as_markdown)
register.filter(launched_by)
register.filter(superseded_notice)
register.simple_tag(settings_of, name="job_settings")

ROWS_SHOWN = 300


@register.filter
def kind_title(job: Job) -> str:
    return find_kind(job.kind).title


@register.filter
def standing_finding(job: Job) -> str:
    """What a superseded job once found is not repeated."""
    return "" if superseded_notice(job) else job.finding


@register.inclusion_tag("analysis/_table.html")
def result_table(result: Result, table: Table, caption: str, unfolded: int) -> dict[str, Any]:
    rows = table.rows_of(result)
    return {
        "caption": caption,
        "table": table.show(rows[:ROWS_SHOWN]),
        "row_count": len(rows),
        "is_cut": len(rows) > ROWS_SHOWN,
        "is_folded": len(rows) > unfolded,
    }


@register.simple_tag
def answers_behind(job: Job) -> Snapshot | None:
    """The job's own snapshot or, failing that, the one that its sources read."""
    return job.snapshot or next(filter(None, map(answers_behind, job.sources.all())), None)
