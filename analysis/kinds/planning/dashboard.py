from collections.abc import Iterator
from functools import partial

from analysis.dashboards.layout import Chart, Dashboard, Heading, Link, Section, Table, details
from analysis.dashboards.phrases import amount, column_titles
from analysis.jobs.results import Result, Row
from analysis.kinds.planning import charts
from survey.rules.money import format_money
from survey.rules.prose import counted

FEW_PARTICIPANTS = 20
SIZE = [Heading("participants", "Participants", ","), Heading("cases_each", "Cases each", ",")]


def recommended(result: Result, table: str) -> Row | None:
    return next((row for row in result.tables.get(table, []) if row["recommended"]), None)


def dashboard(result: Result) -> Dashboard:
    sections = [_power(result)] if result.tables.get("power") else []
    return Dashboard(
        finding=f"{_power_finding(result)} {_metric_finding(result)}".strip(),
        sections=[*sections, _curves(result), *details([_costs(result)])],
        cautions=list(_cautions(result)),
        method=list(_method(result)),
    )


def _power_finding(result: Result) -> str:
    if "power" not in result.tables or result.facts["obstacle"]:
        return ""
    effect = f"an effect of {result.parameters['effect']:g} points for {_change(result)}"
    if (design := recommended(result, "power")) is None:
        return f"No study of this case set would detect {effect} with 80% power."
    return (
        f"Detecting {effect} with 80% power takes {_describe(design)}, drawn from "
        f"{design['cases']:,}, for {_money(result, design['cost'])}."
    )


def _metric_finding(result: Result) -> str:
    chosen, loss = recommended(result, "designs"), charts.loss_of(result)
    assert chosen is not None
    best = min(design[loss] for design in result.tables["designs"])
    finding = (
        f"For the panel’s metric alone, the cheapest design within "
        f"{result.parameters['tolerance']:g} of the best loss ({best:.3f}) is {_describe(chosen)}, "
        f"for {_money(result, chosen['cost'])}."
    )
    if chosen.get("detectable"):
        finding += f" It would often miss an effect under {amount(chosen['detectable'])} points."
    if chosen["participants"] < FEW_PARTICIPANTS:
        finding += " So few people cannot show how much people differ, or compare conditions."
    return finding


def _power(result: Result) -> Section:
    chosen, sds = result.tables["power"][0], result.facts["sds"]
    check = "It was not checked by simulation."
    if simulations := result.facts["simulations"]:
        check = (
            f"Of {simulations:,} simulated studies of the cheapest size, {chosen['simulated']:.0%} "
            f"detected the effect (95% interval {chosen['simulated_low']:.0%} to "
            f"{chosen['simulated_high']:.0%})."
        )
    return Section(
        "How many people and cases to detect the effect",
        f"In the pilot, this effect differs between people by {sds['raters']:.2f} points, cases "
        f"differ beyond their features by {sds['cases']:.2f}, and a single rating is off by "
        f"{sds['noise']:.2f}, each as a standard deviation. {check}",
        Chart(
            "power",
            "The participants needed, against the cases that each rates.",
            partial(charts.power, result),
        ),
        Table(
            "power",
            [
                *SIZE,
                Heading("cases", "Drawn from", ","),
                Heading("power", "Power", ".0%"),
                *_prices(result),
            ],
        ),
        [Link("Make a draft study to detect the effect", page="draft-for-power", posts=True)],
    )


def _curves(result: Result) -> Section:
    return Section(
        "How the metric improves",
        "The loss is the share of held-out triplets that the panel’s metric puts in the wrong "
        "order. Bars are 95% intervals.",
        Chart(
            "by-cases", "Loss against cases each, by panel size.", partial(charts.by_cases, result)
        ),
        links=[Link("Make a draft study for the metric alone", page="draft", posts=True)],
    )


def _costs(result: Result) -> Section:
    detectable = [Heading("detectable", "Effect detected", amount)] * ("power" in result.tables)
    return Section(
        "What each design costs",
        "“Effect detected” is the smallest that a design has 80% power for, in points of the "
        "scale. A dash means that it could test none." * bool(detectable),
        Chart("by-cost", "Loss against cost, by panel size.", partial(charts.by_cost, result)),
        Table(
            "designs",
            [
                *SIZE,
                *Heading(charts.loss_of(result), "Loss", ".3f").with_interval(),
                *detectable,
                *_prices(result),
                Heading("within_tolerance", "Within tolerance"),
            ],
        ),
    )


def _cautions(result: Result) -> Iterator[str]:
    if obstacle := result.facts.get("obstacle"):
        yield f"The power to detect an effect could not be worked out. {obstacle}"
    elif (people := result.facts.get("participants", FEW_PARTICIPANTS)) < FEW_PARTICIPANTS:
        yield f"The variances come from {counted(people, 'participant')}, so the sizes are rough."
    yield (
        "Comparing conditions, or learning each person’s own metric, needs more than these "
        "designs. Recruit extra for those whom screening will exclude."
    )


def _method(result: Result) -> Iterator[str]:
    facts = result.facts
    if result.tables.get("power"):
        yield (
            "Power is that of the “Signed effects” analysis at the 5% level, with people and cases "
            "both sampled. It takes the pilot’s variances as known, and new cases to be like the "
            "pilot’s. The check plants the effect in simulated studies, and fits the same model."
        )
    yield (
        "Each repeat holds out 30% of the judged cases. A design is replayed by drawing that many "
        "participants, and that many of each one’s other ratings; someone with fewer gives all "
        "they have. The panel’s metric is fitted to them, and scored on the held-out ratings of up "
        "to 50 participants, drawn or not. No such design is larger than this study. Intervals "
        "allow for participants and for overlapping splits, but the design is chosen on these "
        "same losses, so its own may be optimistic."
    )
    bonus = " A cost includes the bonus expected at the pilot’s accuracy, but no recruiter’s fee."
    yield (
        f"A case takes {facts['seconds_per_case']:.1f} seconds, {facts['time_source']}. Minutes "
        f"and pay are rounded up.{bonus * ('power' in result.tables)}"
    )


def _prices(result: Result) -> list[Heading]:
    money = partial(_money, result)
    return [
        Heading("minutes", "Minutes each", ","),
        Heading("pay", "Pay each", money),
        *[Heading("bonus", "Bonus each", money)] * ("power" in result.tables),
        Heading("cost", "Cost", money),
    ]


def _money(result: Result, value: float) -> str:
    return format_money(round(100 * value), result.facts["currency"])


def _change(result: Result) -> str:
    return f"“{column_titles(result)[result.parameters['effect_of']]}” ({result.facts['change']})"


def _describe(design: Row) -> str:
    people = counted(design["participants"], "participant")
    return f"{people} rating {design['cases_each']} cases each"
