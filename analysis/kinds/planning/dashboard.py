from collections.abc import Iterator
from functools import partial

from analysis.dashboards.layout import Chart, Dashboard, Heading, Link, Section, Table, details
from analysis.dashboards.phrases import amount, column_titles
from analysis.jobs.results import Result, Row
from analysis.kinds.planning import charts
from analysis.kinds.planning.costs import base_cost
from survey.rules.money import format_money
from survey.rules.prose import counted

FEW_PARTICIPANTS = 20
SIZE = [Heading("participants", "Participants", ","), Heading("cases_each", "Cases each", ",")]


def recommended(result: Result, table: str) -> Row | None:
    return next((row for row in result.tables[table] if row["recommended"]), None)


def dashboard(result: Result) -> Dashboard:
    sections = [_power(result)] if result.tables["power"] else []
    return Dashboard(
        finding=f"{_power_finding(result)} {_metric_finding(result)}".strip(),
        sections=[*sections, _curves(result), *details([_costs(result)])],
        cautions=list(_cautions(result)),
        method=list(_method(result)),
    )


def _power_finding(result: Result) -> str:
    if "obstacle" in result.facts:
        return ""
    size = result.parameters["effect"]
    effect = f"an effect of {size:g} {'point' if size == 1 else 'points'} for {_change(result)}"
    if (design := recommended(result, "power")) is None:
        return f"This pilot gives no study of these cases an 80% chance of detecting {effect}."
    return f"An 80% chance of detecting {effect} takes {_describe(result, design)}."


def _metric_finding(result: Result) -> str:
    chosen = recommended(result, "designs")
    assert chosen is not None
    # With one repeat, the interval leaves out the luck of the split.
    if result.parameters["repeats"] == 1 or not (chosen["symmetric_high"] or 1) < 0.5:
        return "These replays do not show what it would take to learn the panel’s metric."
    return f"Learning the panel’s metric alone takes {_describe(result, chosen)}."


def _power(result: Result) -> Section:
    chosen, sds = result.tables["power"][0], result.facts["sds"]
    check = "It was not checked by simulation."
    if simulations := result.facts["simulations"]:
        check = f"Of {simulations:,} simulated studies, {chosen['simulated']:.0%} detected it."
    return Section(
        "How many people and cases to detect the effect",
        f"In the pilot, this effect differs between people by {sds['raters']:.2f} points, cases "
        f"differ beyond their features by {sds['cases']:.2f}, and a single rating is off by "
        f"{sds['noise']:.2f}, each as a standard deviation. These are only estimates, so the "
        f"cheapest design’s real power may be anywhere from {chosen['power_low']:.0%} to "
        f"{chosen['power_high']:.0%}. {check}",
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
                *Heading("power", "Power", ".0%").with_interval(),
                *_prices(result),
            ],
        ),
        [Link("Make a draft study to detect the effect", page="draft-for-power", posts=True)],
    )


def _curves(result: Result) -> Section:
    chosen = recommended(result, "designs")
    assert chosen is not None
    best = min(design["symmetric"] for design in result.tables["designs"])
    text = (
        "The loss is the share of held-out triplets that the panel’s metric puts in the wrong "
        f"order, with 95% intervals. The ring marks the cheapest design within "
        f"{result.parameters['tolerance']:g} of the best loss, which is {best:.3f}."
    )
    if chosen["detectable"]:
        text += f" It would often miss an effect under {amount(chosen['detectable'])} points."
    if chosen["participants"] < FEW_PARTICIPANTS:
        text += " So few people cannot show how much people differ, or compare conditions."
    return Section(
        "How the metric improves",
        text,
        Chart(
            "by-cases", "Loss against cases each, by panel size.", partial(charts.by_cases, result)
        ),
        links=[Link("Make a draft study for the metric alone", page="draft", posts=True)],
    )


def _costs(result: Result) -> Section:
    return Section(
        "What each design costs",
        "“Effect detected” is the smallest that a design has 80% power for, in points of the "
        "scale. A dash means that it could test none.",
        Chart("by-cost", "Loss against cost, by panel size.", partial(charts.by_cost, result)),
        Table(
            "designs",
            [
                *SIZE,
                *Heading("symmetric", "Loss", ".3f").with_interval(),
                Heading("detectable", "Effect detected", amount),
                *_prices(result),
                Heading("within_tolerance", "Within tolerance"),
            ],
        ),
    )


def _cautions(result: Result) -> Iterator[str]:
    if obstacle := result.facts.get("obstacle"):
        yield f"The power to detect an effect could not be worked out. {obstacle}"
    elif result.facts["was_unseen"]:
        yield (
            f"The pilot never showed “{column_titles(result)[result.parameters['effect_of']]}”, so "
            "people are taken to differ on it as much as on what they saw. The draft shows it."
        )
    yield (
        "Comparing conditions, or learning each person’s own metric, needs more than these "
        "designs. Recruit extra for those whom screening will exclude."
    )


def _method(result: Result) -> Iterator[str]:
    facts = result.facts
    if result.tables["power"]:
        yield (
            "Power is the chance that this one effect’s 95% interval in “Signed effects” excludes "
            "zero, with people and cases both sampled. That is the test for an effect chosen in "
            "advance. To be named in that analysis’s finding, which allows for all the effects "
            "that it tests, an effect needs a larger study."
        )
        yield (
            "The pilot’s variances are uncertain, so power is averaged over their plausible "
            "values, and its interval shows how far they could move it. A small pilot thus asks "
            "for a larger study. The check plants the effect in simulated studies, each with "
            "plausible variances of its own, and fits the same model."
        )
    yield (
        "Each repeat holds out 30% of the judged cases. A design is replayed by drawing that many "
        "participants, and that many of each one’s other ratings; someone with fewer gives all "
        "they have. The panel’s metric is fitted to them, and scored on the held-out ratings of up "
        "to 50 participants, drawn or not. No such design is larger than this study. Intervals "
        "allow for participants and for overlapping splits, but the design is chosen on these "
        "same losses, so its own may be optimistic."
    )
    bonus = "the bonus expected at the pilot’s accuracy, but no recruiter’s fee"
    if not _has_bonus(result):
        bonus = "no recruiter’s fee, and no bonus, which only the study’s owners see"
    yield (
        f"A case takes {facts['seconds_per_case']:.1f} seconds, {facts['time_source']}. Minutes "
        f"and pay are rounded up. A cost includes {bonus}."
    )


def _has_bonus(result: Result) -> bool:
    return "bonus" in result.tables["designs"][0]


def _prices(result: Result) -> list[Heading]:
    money = partial(_money, result)
    each = [Heading("minutes", "Minutes each", ","), Heading("pay", "Pay each", money)]
    if not _has_bonus(result):
        return [*each, Heading("cost", "Cost, before any bonus", money)]
    return [*each, Heading("bonus", "Bonus each", money), Heading("cost", "Cost", money)]


def _money(result: Result, value: float) -> str:
    return format_money(round(100 * value), result.facts["currency"])


def _change(result: Result) -> str:
    return f"“{column_titles(result)[result.parameters['effect_of']]}” ({result.facts['change']})"


def _describe(result: Result, design: Row) -> str:
    """Every member of the study reads a finding, so its cost has no bonus in it."""
    people, cost = counted(design["participants"], "participant"), base_cost(design)
    return f"{people} rating {design['cases_each']} cases each, for {_money(result, cost)} base pay"
