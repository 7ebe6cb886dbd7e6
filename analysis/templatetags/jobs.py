from typing import Any

from django import forms, template

from analysis.dashboards.layout import Table
from analysis.dashboards.tables import show_table
from analysis.jobs.kinds import find_kind, superseded_notice
from analysis.jobs.parameters import JobField, ParametersForm
from analysis.jobs.results import Result
from analysis.models import Job, Snapshot

register = template.Library()
register.filter(superseded_notice)

ROWS_SHOWN = 300
ROWS_UNFOLDED = 14


@register.filter
def kind_title(job: Job) -> str:
    return find_kind(job.kind).title


@register.inclusion_tag("analysis/_table.html")
def result_table(result: Result, table: Table, caption: str) -> dict[str, Any]:
    rows = result.tables[table.name]
    return {
        "caption": caption,
        "table": show_table(table, rows[:ROWS_SHOWN]),
        "row_count": len(rows),
        "is_cut": len(rows) > ROWS_SHOWN,
        "is_folded": len(rows) > ROWS_UNFOLDED,
    }


@register.simple_tag
def answers_behind(job: Job) -> Snapshot | None:
    """The job's own snapshot or, failing that, the one that its sources read."""
    return job.snapshot or next(filter(None, map(answers_behind, job.sources.all())), None)


@register.simple_tag
def job_settings(job: Job) -> list[tuple[str, str]]:
    """The job's parameters under the labels that its form gives them."""
    fields, instrument = find_kind(job.kind).form.base_fields, job.study.protocol.instrument
    names = {"condition": "Condition"}
    names |= {
        question.key: question.text
        for question in (*instrument.questions, *instrument.background_questions)
    }
    names |= {arm.key: arm.label for arm in instrument.conditions}
    names |= {column.name: column.title for column in job.case_set.columns}
    own_first = sorted(fields.items(), key=lambda item: item[0] in ParametersForm.base_fields)
    return [
        (str(field.label or name.replace("_", " ").capitalize()), _in_words(field, value, names))
        for name, field in own_first
        if (value := job.parameters.get(name)) not in (None, "", []) and value is not False
    ]


def _in_words(field: forms.Field, value: Any, names: dict[str, str]) -> str:
    if isinstance(value, list):
        return ", ".join(_in_words(field, item, names) for item in value)
    if isinstance(field, forms.FileField):
        return f"An uploaded file, with the hash {value[:12]}"
    if isinstance(field, JobField):
        return f"The analysis with the id {value}"
    if isinstance(value, float):
        return f"{value:g}"
    labels = dict(getattr(field, "choices", [])) or names
    return "Yes" if value is True else str(labels.get(value, value))
