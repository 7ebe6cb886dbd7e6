from dataclasses import replace

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from analysis.dashboards.layout import Dashboard, Link
from analysis.jobs.results import Result
from analysis.kinds.audit import dashboard as audit
from analysis.kinds.frontier import dashboard as frontier
from analysis.kinds.metrics.dashboard import dashboard as metrics_dashboard
from analysis.kinds.shared.metric_choice import CAVEATS


def dashboard(result: Result) -> Dashboard:
    metric, audited, trained = (_part(result, name) for name in ("metric", "audit", "training"))
    leaning = audit.leaning_section(audited)
    main = [row for row in audited.tables["leaning"][:2] if row["share"]]
    heeded = " and ".join(f"{row['label']} ({row['share']:.0%})" for row in main)
    sections = [
        replace(
            leaning,
            title="1. What people treat as alike",
            text=f"{metrics_dashboard(metric).finding} {leaning.text}",
            table=None,
            links=[Link("How the metric was learned", page="metric")],
        ),
        replace(
            audit.consistency_section(audited),
            title="2. Where like cases are treated differently",
            text=audit.finding(audited),
            links=[Link("The whole audit", page="audit")],
        ),
        *([audit.pairs_section(audited, most=1)] if audited.tables["worst_pairs"] else []),
        replace(
            frontier.frontier_section(trained),
            title="3. A model that does so less",
            links=[Link("The training, and its models", page="training")],
        ),
    ]
    return Dashboard(
        finding=(
            f"Participants tell cases apart mostly by {heeded}. {audit.finding(audited)} "
            f"{frontier.finding(trained)}"
        ),
        sections=sections,
        cautions=[" ".join(CAVEATS)],
        method=[
            "Three jobs ran on one metric, and each one’s page gives its method. The audit covers "
            "the whole case set and the training only its test cases. Neighbours are closer among "
            "more cases, so a score’s consistency can differ a little between the two."
        ],
    )


def open_part(name: str, request: HttpRequest, result: Result) -> HttpResponse:
    return redirect(_part(result, name).job)


def _part(result: Result, name: str) -> Result:
    return Result(result.job.sources.get(public_id=result.parameters[name]))
