from dataclasses import replace

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from analysis.dashboards.layout import Dashboard, Link, Section, details
from analysis.jobs.kinds import find_kind
from analysis.jobs.results import Result
from analysis.kinds.audit import sections as audit
from analysis.kinds.audit import wording as audit_wording
from analysis.kinds.frontier import dashboard as frontier
from analysis.kinds.frontier import wording as frontier_wording
from analysis.kinds.shared.metric_choice import CAVEATS, ignored_settings
from survey.rules.prose import listed


def dashboard(result: Result) -> Dashboard:
    metric, audited, trained = (_part(result, name) for name in ("metric", "audit", "training"))
    leaning = audit.leaning(audited)
    learned = replace(
        leaning,
        title="1. What people treat as alike",
        text=f"{find_kind(metric.job.kind).dashboard(metric).finding} {leaning.text}",
        table=None,
        links=[Link("How the metric was learned", page="metric")],
    )
    return Dashboard(
        finding=_finding(metric, audited, trained),
        sections=[learned, *_audit_sections(audited), *_training_sections(trained)],
        cautions=[
            *ignored_settings(result.parameters),
            *dict.fromkeys([*frontier_wording.cautions(trained), *audit_wording.cautions(audited)]),
            " ".join(CAVEATS),
        ],
        method=[
            "Three jobs ran on one metric, and each one’s page gives its method. The audit covers "
            "the whole case set and the training only its test cases, so a score’s consistency can "
            "differ a little between the two."
        ],
    )


def _finding(metric: Result, audited: Result, trained: Result) -> str:
    """A sentence for what people heed and what the audit found, and one for the training."""
    first = audit_wording.gaps_clause(audited)
    if clear := [row["column"] for row in metric.tables["importance"] if row["clear"]]:
        heeded = listed(audit_wording.title(metric, column) for column in clear[:2])
        first = f"Participants tell cases apart mostly by {heeded}; {first}"
    second = frontier_wording.gains_clause(trained)
    if harms := frontier_wording.harms_clause(trained):
        second += f", but it {harms}"
    return f"{first}. {second}."


def open_part(name: str, request: HttpRequest, result: Result) -> HttpResponse:
    return redirect(_part(result, name).job)


def _audit_sections(audited: Result) -> list[Section]:
    text = audit_wording.consistency_finding(audited)
    sections = [replace(audit.consistency(audited), text=text)]
    if audited.tables["matched_gaps"]:
        sections.insert(0, audit.matched_gaps(audited))
    if audit_wording.gaps_of(audited).clear:
        sections.insert(1, replace(audit.matched_pairs(audited, most=1), table=None))
    elif audited.tables["worst_pairs"]:
        sections.append(audit.worst_pairs(audited, most=1))
    title, link = (
        "2. Where like cases are treated differently",
        Link("The whole audit", page="audit"),
    )
    return [replace(sections[0], title=title, links=[link]), *details(sections[1:])]


def _training_sections(trained: Result) -> list[Section]:
    first = replace(
        frontier.frontier_section(trained),
        title="3. Training a model to treat like cases alike",
        links=[Link("The training, and its models", page="training")],
    )
    return [first, *details([frontier.headline_section(trained)])]


def _part(result: Result, name: str) -> Result:
    return Result(result.job.sources.get(public_id=result.parameters[name]))
