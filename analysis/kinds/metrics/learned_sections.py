"""The dashboard's sections on what was learned."""

from collections.abc import Mapping
from functools import partial

from analysis.dashboards.estimates import CLEAR, Estimates
from analysis.dashboards.layout import PARTICIPANT, Chart, Heading, Link, Section, Table, details
from analysis.dashboards.phrases import amount, column_titles, quoted
from analysis.jobs.results import Result, Row
from analysis.kinds.metrics import charts
from analysis.kinds.shared.explorer import EXPLORER
from analysis.kinds.shared.files import COMBINED_FILE, POOLED_FILE
from analysis.kinds.shared.steps import as_unit
from analysis.learners import learner_label

CONSISTENCY_MEASURES = {
    "repeats": "the ratings that a participant gave to the same case shown twice",
    "neighbours": "a participant’s ratings of each case and of the nearest other in plain features",
}


def learned_sections(result: Result) -> list[Section]:
    """Each section that this result has the data for."""
    builders = [_trade_offs, _scales]
    if result.tables["participants"]:  # unless all of them have been erased
        builders += [_participants, _pooling, _learnability, _each_participant]
    return [_importance(result), _map(result), *details(build(result) for build in builders)]


def disputed(result: Result) -> list[str]:
    """The titles of the columns on which participants pull opposite ways."""
    titles = column_titles(result)
    return [titles[row["column"]] for row in result.tables["importance"] if row["disputed"]]


def _importance(result: Result) -> Section:
    titles, rows = column_titles(result), result.tables["importance"]
    text = (
        "A column’s share is its part of the squared distance between two typical cases, less "
        "what noise would give it. It is clear if it can be told from noise, after allowing for "
        "the number of columns."
    )
    if split := disputed(result):
        text += (
            f" Participants disagree about {quoted(split)}: some rate higher where others rate "
            "lower. That keeps a column in the metric even if its average effect is nil."
        )
    if result.facts["bootstraps"]:
        text += " Whiskers are 95% intervals."
    links = [Link("Download the panel’s metric", file=POOLED_FILE)]
    if found := result.facts["combinations"]:
        text += (
            " Participants also go by something that no sum of the columns describes: "
            f"{'; '.join(_condition(one, titles) for one in found)}. Audits and training allow "
            "for that."
        )
        links.append(Link("Download the metric that allows for it", file=COMBINED_FILE))
    disagreement = [
        Heading("disagreement", "Part due to disagreement", ".0%"),
        Heading("disputed", "Opposite ways"),
    ]
    return Section(
        "What the panel’s metric attends to",
        text,
        Chart(
            "importance",
            "Bars of each column’s share of the panel’s metric.",
            partial(charts.importance, result),
            (7.5, 1.3 + 0.3 * min(len(rows), charts.MOST_COLUMNS)),
        ),
        Table(
            "importance",
            [
                Heading("column", "Column", titles.__getitem__),
                *Heading("share", "Share", ".1%").with_interval("low", "high"),
                CLEAR,
                *disagreement,
            ],
        ),
        links,
    )


def _condition(feature: Row, titles: Mapping[str, str]) -> str:
    """Such as “Priors” is above 2 and “Charge” is Felony."""
    if feature["value"] == "above":
        holds = f"“{titles[feature['column']]}” is above {feature.get('origin', 0):,g}"
    else:
        holds = f"“{titles[feature['column']]}” is {feature['levels'][0]}"
    return f"{holds} and {_condition(feature['times'], titles)}" if "times" in feature else holds


def _scales(result: Result) -> Section | None:
    if not (rows := result.tables["scales"]):
        return None
    titles = column_titles(result)
    logged = [titles[row["column"]] for row in rows if row["log"]]
    found = (
        f"A log scale is used for {quoted(logged)}" if logged else "No column needed a log scale"
    )
    return Section(
        "How numbers enter",
        f"{found}. On one, the step from 0 to 1 counts for more than that from 9 to 10. The rater "
        "model and its baselines use it for skewed columns, which each split judges on its own "
        "training cases. Where there are cases enough, the rater model also lets an effect curve. "
        "You can overrule either for any column when you launch the analysis.",
        table=Table(
            "scales",
            [
                Heading("column", "Column", titles.__getitem__),
                Heading("formula", "Enters as"),
                Heading("may_curve", "May curve"),
                Heading(
                    "log_splits", f"On a log scale in splits, of {result.parameters['repeats']}"
                ),
            ],
        ),
    )


def _trade_offs(result: Result) -> Section | None:
    titles, unit = column_titles(result), result.facts["trade_off_unit"]
    if not (rows := result.tables["trade_offs"]):
        return None
    headings = [Heading("column", "Column", titles.__getitem__), Heading("change", "Change")]
    headings += Heading("points", "In points of the scale", ".2f").with_interval()
    text = "Each row is a change to one column, and how far it moves a case."
    if unit:
        headings += Heading("equivalent", f"In {unit}", amount).with_interval("low", "high")
        text += " A price is never more than that unit’s whole range: a dash means it would be."
    else:
        text += " No quantity has an effect clear enough to price the others in."
    if first := next((row for row in rows if row["clear"] and row["equivalent"]), None):
        text = (
            f"In “{titles[first['column']]}”, {first['change']} counts as much as "
            f"{amount(first['equivalent'])} {as_unit(unit)}. {text}"
        )
    if rows[0]["relative"] is not None:
        headings.append(Heading("relative", "Times the first row", amount))
    return Section(
        "Trade-offs",
        f"{text} Distance has no sign: the “Signed effects” analysis says which way ratings move.",
        table=Table("trade_offs", headings),
    )


def _map(result: Result) -> Section:
    first, second = result.facts["map_shares"]
    return Section(
        "A map of the cases",
        "Each mark is a judged case, placed by the panel’s metric. The two directions hold "
        f"{first + second:.0%} of the variance between cases. Each axis is stretched to fill the "
        "chart, so read distances from its scale.",
        Chart(
            "map",
            "The judged cases under the panel’s metric, coloured by mean rating.",
            partial(charts.case_map, result),
            (7.5, 5),
            has_links=True,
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
        [EXPLORER],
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
        f"weight to “{titles[top]}”. Personal metrics are shrunk toward the panel’s, the more "
        "so the fewer a person’s ratings, so they understate how much people differ. Each can be "
        "downloaded from the case explorer.",
        Chart(
            "participants",
            "Each column’s share of each participant’s metric, beside the panel’s.",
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
    row = next(row for row in result.tables["pooling"] if row["learner"] == "personal")
    gain = Estimates([row], "symmetric_difference", format="+z.3f")
    if result.facts["participants"] < 2 or row[gain.key] is None:
        return None
    verdict = {-1: "Yes", 0: "Not clearly", 1: "No"}[gain.direction(row)]
    return Section(
        "Does a personal metric beat the panel’s?",
        f"{verdict}: using each participant’s own changes their held-out triplet loss by "
        f"{gain.phrase(row)}.",
        Chart(
            "pooling",
            "For each participant, the personal metric’s loss minus the panel’s.",
            partial(charts.pooling, result),
        ),
        Table(
            "pooling",
            [
                Heading("learner", "Metric", _pooling_label),
                Heading("symmetric", "Symmetric triplet loss", ".3f"),
                *gain.headings("Minus the panel’s"),
            ],
        ),
    )


def _pooling_label(key: str) -> str:
    return "Ordinal, from own ratings alone" if key == "ordinal" else learner_label(key)


def _learnability(result: Result) -> Section | None:
    personal = next(row for row in result.tables["learnability"] if row["learner"] == "personal")
    if personal["correlation"] is None:
        return None
    found = Estimates([personal], "correlation")
    verdict = {-1: "Yes", 0: "Not clearly", 1: "No, the reverse"}[found.direction(personal)]
    return Section(
        "Are consistent raters easier to learn from?",
        f"{verdict}: the rank correlation between a participant’s consistency and their personal "
        f"metric’s loss is {found.phrase(personal)}. Consistency "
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
                *found.headings("Correlation of consistency and loss"),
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
                Heading("pooled_symmetric", "Loss of the panel’s metric", ".3f"),
                Heading("personal_symmetric", "Loss of their own", ".3f"),
            ],
        ),
    )
