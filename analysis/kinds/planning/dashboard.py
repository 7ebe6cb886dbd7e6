from functools import partial

from analysis.dashboards.layout import Chart, Dashboard, Heading, Link, Section, Table
from analysis.jobs.results import Result, Row
from analysis.kinds.planning import charts
from survey.rules.money import format_money
from survey.rules.prose import counted


def recommended(result: Result) -> Row:
    return next(design for design in result.tables["designs"] if design["recommended"])


def dashboard(result: Result) -> Dashboard:
    def money(amount: float) -> str:
        return format_money(round(100 * amount), result.facts["currency"])

    chosen, facts = recommended(result), result.facts
    best = min(result.tables["designs"], key=lambda design: design["triplet"])
    curves = Section(
        "How the metric improves",
        "The loss is the share of held-out triplets that the pooled metric puts in the wrong "
        "order. Bars are 95% intervals.",
        Chart(
            "by-cases", "Loss against cases each, by panel size.", partial(charts.by_cases, result)
        ),
        links=[Link("Make a draft study with this design", page="draft", posts=True)],
    )
    costs = Section(
        "What each design costs",
        chart=Chart(
            "by-cost", "Loss against cost, by panel size.", partial(charts.by_cost, result)
        ),
        table=Table(
            "designs",
            [
                Heading("participants", "Participants", ","),
                Heading("cases_each", "Cases each", ","),
                *Heading("triplet", "Loss", ".3f").with_interval(),
                Heading("minutes", "Minutes each", ","),
                Heading("pay", "Pay each", money),
                Heading("cost", "Cost", money),
                Heading("within_tolerance", "Within tolerance"),
            ],
        ),
    )
    return Dashboard(
        finding=(
            f"The cheapest design within {result.parameters['tolerance']:g} of the best is "
            f"{_describe(chosen)}: {chosen['minutes']} minutes a person and "
            f"{money(chosen['cost'])} in all, for a loss of {chosen['triplet']:.3f}. The best, "
            f"{_describe(best)}, reaches {best['triplet']:.3f} for {money(best['cost'])}."
        ),
        sections=[curves, costs],
        cautions=[
            "This plans for the pooled metric alone. Comparing conditions, or learning each "
            "person’s own metric, needs more. Recruit extra for those whom screening will exclude."
        ],
        method=[
            "Each repeat holds out 30% of the judged cases. A design is replayed by drawing that "
            "many participants, and that many of each one’s other ratings; someone with fewer "
            "gives all they have. The pooled ordinal metric is fitted to them, and scored on the "
            "held-out ratings of up to 50 participants, drawn or not. No design is larger than "
            "this study.",
            f"A case takes {facts['seconds_per_case']:.1f} seconds, {facts['time_source']}. "
            "Minutes and pay are rounded up. Intervals allow for participants and for overlapping "
            "splits. The design is chosen on these same losses, so its own may be optimistic.",
        ],
    )


def _describe(design: Row) -> str:
    people = counted(design["participants"], "participant")
    return f"{people} rating {design['cases_each']} cases each"
