"""The dashboard's sections on what was learned."""

from functools import partial

from analysis.dashboards.layout import PARTICIPANT, Chart, Heading, Link, Section, Table
from analysis.jobs.results import Result
from analysis.kinds.metrics import charts
from analysis.kinds.metrics.files import POOLED_FILE
from analysis.kinds.metrics.wording import (
    amount,
    as_unit,
    bracket,
    column_titles,
    direction,
    learner_label,
    signed,
)
from survey.rules.prose import listed

CONSISTENCY_MEASURES = {
    "repeats": "the ratings that a participant gave to the same case shown twice",
    "neighbours": "a participant’s ratings of each case and of the nearest other in plain features",
}


def learned_sections(result: Result) -> list[Section]:
    """Each section that this result has the data for."""
    builders = [
        _importance,
        _trade_offs,
        _map,
        _participants,
        _pooling,
        _learnability,
        _each_participant,
    ]
    return [section for build in builders if (section := build(result))]


def _importance(result: Result) -> Section:
    titles, rows = column_titles(result), result.tables["importance"]
    samples = result.facts["bootstraps"]
    whiskers = f" Whiskers hold 95% of {samples:,} bootstrap samples." if samples else ""
    leaders = listed(f"“{titles[row['column']]}” ({row['share']:.0%})" for row in rows[:3])
    return Section(
        "What the panel’s metric attends to",
        f"The weight goes first to {leaders}. A column’s share is the distance that it alone puts "
        "between two typical cases. Noise gives every column a little, so a small share need not "
        f"mean that anyone used it.{whiskers}",
        Chart(
            "importance",
            "Bars of each column’s share of the pooled metric.",
            partial(charts.importance, result),
            (7.5, 0.9 + 0.3 * min(len(rows), charts.MOST_COLUMNS)),
        ),
        Table(
            "importance",
            [
                Heading("column", "Column", titles.__getitem__),
                *Heading("share", "Share", ".1%").with_interval("low", "high"),
            ],
        ),
        [Link("Download the pooled metric", file=POOLED_FILE)],
    )


def _trade_offs(result: Result) -> Section | None:
    titles, unit = column_titles(result), result.facts["trade_off_unit"]
    first = next(iter(result.tables["trade_offs"]), None)
    if first is None or first["equivalent"] is None:
        return None
    is_loose = first["low"] is not None and first["high"] > 10 * first["low"]
    warning = " That unit’s own weight is uncertain, so compare the rows with each other instead."
    return Section(
        "Trade-offs",
        f"In “{titles[first['column']]}”, {first['change']} counts as much as "
        f"{amount(first['equivalent'])} {as_unit(unit)}. Each row is a change to one column, and "
        "the change in that unit which moves a case equally far. Distance has no sign, so this "
        f"does not say which way ratings move.{warning * is_loose}",
        table=Table(
            "trade_offs",
            [
                Heading("column", "Column", titles.__getitem__),
                Heading("change", "Change"),
                *Heading("equivalent", f"In {unit}", amount).with_interval("low", "high"),
                *Heading("relative", "Times the first row", amount).with_interval(),
            ],
        ),
    )


def _map(result: Result) -> Section:
    first, second = result.facts["map_shares"]
    return Section(
        "A map of the cases",
        "Each dot is a judged case, placed by the pooled metric. The two directions hold "
        f"{first + second:.0%} of the variance between cases. Each axis is stretched to fill the "
        "chart, so read distances from its scale.",
        Chart(
            "map",
            "The judged cases under the pooled metric, coloured by mean rating.",
            partial(charts.case_map, result),
            (7.5, 5),
        ),
        Table(
            "map",
            [
                Heading("case", "Case"),
                Heading("x", "Main direction", ".2f"),
                Heading("y", "Second direction", ".2f"),
                Heading("rating", "Mean rating", ".2f"),
                Heading("raters", "Raters"),
            ],
        ),
        [Link("Explore each case’s nearest cases", page="explorer")],
    )


def _participants(result: Result) -> Section | None:
    titles, rows = column_titles(result), result.tables["personal_importance"]
    by_share = sorted(rows, key=lambda row: row["share"])
    favourites = list({row["participant"]: row["column"] for row in by_share}.values())
    if len(favourites) < 2:
        return None
    top = result.tables["importance"][0]["column"]
    return Section(
        "Participants compared",
        f"Like the panel, {favourites.count(top)} of {len(favourites)} participants give most "
        f"weight to “{titles[top]}”. Personal metrics are shrunk toward the pooled one, the more "
        "so the fewer a person’s ratings, so they understate how much people differ. Each can be "
        "downloaded from the case explorer.",
        Chart(
            "participants",
            "Each column’s share of each participant’s metric, beside the pooled metric’s.",
            partial(charts.participants, result),
            (7.5, 1.6 + 0.28 * min(len(result.tables["importance"]), charts.MOST_COLUMNS)),
        ),
        Table(
            "personal_importance",
            [
                *PARTICIPANT,
                Heading("column", "Column", titles.__getitem__),
                Heading("share", "Share", ".1%"),
            ],
        ),
    )


def _pooling(result: Result) -> Section | None:
    personal = next(row for row in result.tables["pooling"] if row["learner"] == "personal")
    if result.facts["participants"] < 2 or personal["difference"] is None:
        return None
    verdict = {-1: "Yes", 0: "Not clearly", 1: "No"}[direction(personal)]
    return Section(
        "Does a personal metric beat the pooled one?",
        f"{verdict}: using each participant’s own changes their held-out triplet loss by "
        f"{signed(personal['difference'])}{bracket(personal)}.",
        Chart(
            "pooling",
            "For each participant, the personal metric’s loss minus the pooled metric’s.",
            partial(charts.pooling, result),
        ),
        Table(
            "pooling",
            [
                Heading("learner", "Metric", _pooling_label),
                Heading("triplet", "Triplet loss", ".3f"),
                *Heading("difference", "Minus pooled", "+.3f").with_interval("low", "high"),
            ],
        ),
    )


def _pooling_label(key: str) -> str:
    return "Personal, from own ratings alone" if key == "ordinal" else learner_label(key)


def _learnability(result: Result) -> Section | None:
    personal = next(row for row in result.tables["learnability"] if row["learner"] == "personal")
    if personal["correlation"] is None:
        return None
    verdict = {-1: "Yes", 0: "Not clearly", 1: "No, the reverse"}[direction(personal)]
    return Section(
        "Are consistent raters easier to learn from?",
        f"{verdict}: the rank correlation between a participant’s consistency and their personal "
        f"metric’s loss is {signed(personal['correlation'], 2)}{bracket(personal, 2)}. Consistency "
        f"compares {CONSISTENCY_MEASURES[result.facts['consistency_measure']]}.",
        Chart(
            "learnability",
            "Each participant’s consistency against the triplet loss of their metric.",
            partial(charts.learnability, result),
        ),
        Table(
            "learnability",
            [
                Heading("learner", "Learner", learner_label),
                *Heading(
                    "correlation", "Correlation of consistency and loss", "+.2f"
                ).with_interval("low", "high"),
            ],
        ),
    )


def _each_participant(result: Result) -> Section:
    return Section(
        "Each participant",
        table=Table(
            "participants",
            [
                *PARTICIPANT,
                Heading("ratings", "Ratings", ","),
                Heading("consistency", "Consistency", ".2f"),
                Heading("pooled_triplet", "Triplet loss, pooled", ".3f"),
                Heading("personal_triplet", "Triplet loss, personal", ".3f"),
            ],
        ),
    )
