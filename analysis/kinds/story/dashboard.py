from dataclasses import replace

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from analysis.dashboards.layout import Dashboard, Link, Section, details
from analysis.jobs.kinds import find_kind
from analysis.jobs.results import Result
from analysis.kinds.audit import dashboard as audit
from analysis.kinds.audit import wording as audit_wording
from analysis.kinds.frontier import dashboard as frontier
from analysis.kinds.frontier import wording as frontier_wording
from analysis.kinds.shared.metric_choice import CAVEATS, ignored_settings


def dashboard(result: Result) -> Dashboard:
    metric, audited, trained = (_part(result, name) for name in ("metric", "audit", "training"))
    main = [row for row in metric.tables["importance"][:2] if row["share"]]
    heeded = " and ".join(
        f"{audit_wording.title(metric, row['column'])} ({row['share']:.0%})" for row in main
    )
    leaning = audit.leaning_section(audited)
    learned = replace(
        leaning,
        title="1. What people treat as alike",
        text=f"{find_kind(metric.job.kind).dashboard(metric).finding} {leaning.text}",
        table=None,
        links=[Link("How the metric was learned", page="metric")],
    )
    found = audit_wording.gaps_finding(audited, with_figures=False)
    found = found or audit_wording.consistency_finding(audited)
    return Dashboard(
        finding=(
            f"Participants tell cases apart mostly by {heeded}. {found} "
            f"{frontier_wording.chosen_model(trained)}"
        ),
        sections=[learned, *_audit_sections(audited), *_training_sections(trained)],
        cautions=[
            *ignored_settings(result.parameters),
            *audit_wording.cautions(audited),
            *frontier_wording.cautions(trained),
            " ".join(CAVEATS),
        ],
        method=[
            "Three jobs ran on one metric, and each one’s page gives its method. The audit covers "
            "the whole case set and the training only its test cases, by default with protected "
            "features removed from the metric. So a score’s consistency can differ between the two."
        ],
    )


def open_part(name: str, request: HttpRequest, result: Result) -> HttpResponse:
    return redirect(_part(result, name).job)


def _audit_sections(audited: Result) -> list[Section]:
    text = audit_wording.consistency_finding(audited)
    sections = [replace(audit.consistency_section(audited), text=text)]
    if gaps := audited.tables.get("matched_gaps"):
        sections.insert(0, audit.matched_gaps_section(audited))
    if gaps and audit_wording.clear_gaps(gaps):
        sections.insert(1, replace(audit.matched_pairs_section(audited, most=1), table=None))
    elif audited.tables["worst_pairs"]:
        sections.append(audit.worst_pairs_section(audited, most=1))
    title, link = (
        "2. Where like cases are treated differently",
        Link("The whole audit", page="audit"),
    )
    return [replace(sections[0], title=title, links=[link]), *details(sections[1:])]


def _training_sections(trained: Result) -> list[Section]:
    section = frontier.frontier_section(trained)
    first = replace(
        section,
        title="3. Training a model to treat like cases alike",
        text=f"{frontier_wording.simplest_remedy(trained)} {section.text}".strip(),
        links=[Link("The training, and its models", page="training")],
    )
    changes = [frontier.headline_section(trained)] if frontier_wording.has_rivals(trained) else []
    return [first, *details(changes)]


def _part(result: Result, name: str) -> Result:
    return Result(result.job.sources.get(public_id=result.parameters[name]))
