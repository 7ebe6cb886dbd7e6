"""The dashboard that a result gets: its kind's own or, if it is superseded, a plain one."""

from collections.abc import Iterator
from dataclasses import replace

from analysis.dashboards.layout import Dashboard, Heading, Link, Section, Table
from analysis.dashboards.phrases import cannot_read
from analysis.jobs.kinds import find_kind, superseded_notice
from analysis.jobs.results import Result, Row
from analysis.models import Job
from survey.domain.access import is_owner
from survey.models import Researcher
from survey.rules.prose import counted

MOST_CHANGES = 5
SUPERSEDED = "No finding is given, because this result’s method has since been corrected."


def result_for(job: Job, user: Researcher) -> Result:
    """As this researcher may read it. Only owners see what comes from the pay terms."""
    without_pay = find_kind(job.kind).without_pay
    if without_pay and not is_owner(study=job.study, user=user):
        return Result(job, without_pay)
    return Result(job)


def dashboard_of(result: Result) -> Dashboard:
    if superseded_notice(result.job):
        return _plain_dashboard(result)
    dashboard = find_kind(result.job.kind).dashboard(result)
    cautions = [*_mixed_versions(result), *_unread_features(result.job), *dashboard.cautions]
    return replace(dashboard, cautions=cautions)


def plain_table(name: str, rows: list[Row]) -> Table:
    """Every column, under its own name."""
    return Table(name, [Heading(key, key, _plainly) for key in columns_of(rows)])


def columns_of(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))


def _mixed_versions(result: Result) -> Iterator[str]:
    for row in result.facts.get("changes", ()):
        yield (
            f"{counted(row['participants'], 'participant')} answered version {row['version']} "
            f"of the study, which has changed since. {' '.join(row['changes'][:MOST_CHANGES])} "
            "To keep versions apart, run this again and choose one."
        )


def _unread_features(job: Job) -> Iterator[str]:
    if "features" in job.parameters and "embeddings" not in job.parameters:
        unread = [
            column.title
            for column in job.case_set.columns
            if column.role == "feature"
            and not column.is_tabular
            and column.name not in job.parameters["features"]
        ]
        if unread:
            yield cannot_read(unread)


def _plain_dashboard(result: Result) -> Dashboard:
    """All that it stored. What a wrong method found is not put into words or drawn again."""
    files = Section(
        "What it stored",
        "Its tables and files are unchanged, so that you can check work that used them.",
        links=[Link(name, file=name) for name in result.file_names],
    )
    tables = [
        Section(name.replace("_", " ").capitalize(), table=plain_table(name, rows), is_detail=True)
        for name, rows in result.tables.items()
        if rows
    ]
    method = "The changelog says what each release corrected, and how."
    return Dashboard(SUPERSEDED, [files, *tables], [method])


def _plainly(value: object) -> str:
    return Heading("", "", ".3f" if isinstance(value, float) else "").show(value)
