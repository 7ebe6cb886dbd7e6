"""A section of the dashboard for each of an audit's tables."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from analysis.dashboards.estimates import CLEAR, MOST_DRAWN
from analysis.dashboards.layout import (
    PARTICIPANT,
    Chart,
    Heading,
    Link,
    Section,
    Table,
)
from analysis.dashboards.vignettes import describe_cases
from analysis.jobs.results import Result, Row
from analysis.kinds.audit import charts, wording
from analysis.kinds.shared.files import METRIC_FILE, UNPROTECTED_FILE
from survey.rules.prose import listed

METRIC = Heading("metric", "Metric", charts.METRIC_NAMES.__getitem__)
CASES = Heading("cases", "Cases", ",")
GROUP = Heading("group", "Group")
CONSISTENCY = Heading("consistency", "Consistency", ".3f").with_interval()
BEYOND_CHANCE = Heading("beyond_chance", "Beyond chance", "z.2f").with_interval()
PAIRS_SHOWN = 3


def matched_gaps(result: Result) -> Section:
    gap = wording.gaps_of(result).headings("Matched gap")
    headings = [*_comparison(result), *gap, CLEAR, Heading("raw_gap", "Unmatched", wording.points)]
    description = "Each group’s gap in score from like cases of its reference group."
    rows = 0.9 * min(len(result.tables["matched_gaps"]), MOST_DRAWN) + 0.3
    return Section(
        "Are like cases from different groups treated differently?",
        "How many percentile points higher a group is scored than like cases of its reference "
        "group. Protected columns play no part in who counts as alike. The unmatched gap compares "
        "the whole groups, however they differ.",
        _chart(result, charts.matched_gaps, description, rows),
        Table("matched_gaps", headings),
    )


def matched_pairs(result: Result, most: int = PAIRS_SHOWN) -> Section:
    def same(first: Row, second: Row) -> bool:
        return all(first[key] == second[key] for key in ("scorer", "column", "group"))

    pairs = result.tables["matched_pairs"]
    clear = wording.gaps_of(result).clear
    widest = (next((pair for pair in pairs if same(pair, gap)), None) for gap in clear)
    sides = [
        heading
        for side, label in (("group", "Case"), ("reference", "Its match"))
        for heading in (Heading(f"{side}_case", label), Heading(f"{side}_score", "Score", ".3g"))
    ]
    return Section(
        "The pairs behind the gaps",
        "Close matches whose scores differ most in the direction of each gap. They are the "
        "extremes, not typical pairs, and a noisy score has some even where its gap is zero.",
        table=Table(
            "matched_pairs", [*_comparison(result), *sides, Heading("gap", "Gap", wording.points)]
        ),
        **_cards(result, list(filter(None, widest))[:most], ("group", "reference")),
    )


def consistency(result: Result) -> Section:
    headings = [_scorer(result), METRIC, CASES, *BEYOND_CHANCE, *CONSISTENCY]
    return Section(
        "Are like cases scored alike?",
        "1 would mean that alike cases always get the same score. Beyond chance, 0 means that they "
        "are no closer in score than any two cases. Plain consistency also rewards ties, so a rare "
        "flag given at random does well on it.",
        _chart(result, charts.consistency, "Each scorer’s consistency under both metrics."),
        Table("consistency", headings),
    )


def worst_pairs(result: Result, most: int | None = None) -> Section:
    return Section(
        "Alike to people, far apart in score",
        "The near pairs with the largest gaps. The metric reads only its features, so check "
        "whether anything else, such as the wording of a case, explains a gap.",
        **_cards(result, result.tables["worst_pairs"][:most], ("low", "high")),
    )


def leaning(result: Result) -> Section:
    protected = [row for row in result.tables["leaning"] if row["protected"]]
    text = "The metric reads no feature that is marked as protected."
    if protected:
        names = listed(row["label"] for row in protected)
        share = sum(row["share"] for row in protected)
        text = f"Protected features ({names}) make up {share:.0%} of the metric as it was learned."
    used = listed(row["label"] for row in result.tables["leaning"] if row["used"])
    text += f" In this audit, likeness is decided by {used}."
    offers = {METRIC_FILE: "The metric (JSON)", UNPROTECTED_FILE: "As the gaps used it"}
    description = "Each feature’s share of the metric, with protected features marked."
    return Section(
        "What the metric leans on",
        text,
        _chart(result, charts.leaning, description, min(len(result.tables["leaning"]), 15) * 0.6),
        Table(
            "leaning",
            [
                Heading("label", "Feature"),
                Heading("protected", "Protected"),
                Heading("share", "Share", ".1%"),
                Heading("used", "Decides who is alike"),
            ],
        ),
        [Link(label, file=name) for name, label in offers.items() if name in result.file_names],
    )


def flips(result: Result) -> Section:
    headings = [
        *_comparison(result),
        *Heading("change", "Mean change", "+z.3f").with_interval("low", "high"),
        Heading("largest", "Largest", ".3f"),
        Heading("decisions_changed", "Decisions changed", ".1%"),
    ]
    return Section(
        "If only the protected column changed",
        "The model scored each case twice, once in the reference group and once in the other, with "
        "all else the same. The change is in its own output, and a decision changes when a "
        "probability crosses a half. Zero shows that it does not read the column, though others "
        "may stand in for it.",
        table=Table("flips", headings),
    )


def called_alike(result: Result) -> Section:
    headings = [
        _scorer(result),
        Heading("threshold", "Flags above", ".3g"),
        Heading("pairs", "Pairs called alike", ","),
        *Heading("share", "Treated differently", ".1%").with_interval("low", "high"),
        Heading("unlike_share", "Of those called unlike", ".1%"),
        Heading("gap", "Mean gap in rank", ".3f"),
    ]
    return Section(
        "Pairs that people called alike",
        f"{wording.pairs_finding(result)} "
        "This uses their answers directly, and no metric. A pair is treated differently if one of "
        "its cases is flagged and the other is not. Any cut parts some close pairs, and a score "
        "that flags nobody parts none, so read the share beside that of the pairs called unlike.",
        table=Table("called_alike", headings),
    )


def accuracy(result: Result) -> Section:
    outcome, event = result.facts["event"]
    text = f"A higher score is taken to predict that “{outcome}” is {event}."
    if any(result.facts["held_out"][row["scorer"]] for row in result.tables["accuracy"]):
        text += " Cases that a model is known to have learned from are left out, here and below."
    if result.parameters["scores"]:
        text += " What a score column of the case set was trained on is not known."
    headings = [
        _scorer(result),
        CASES,
        Heading("threshold", "Flags above", ".3g"),
        Heading("flagged", "Flagged", ".1%"),
        *Heading("accuracy", "Accuracy", ".3f").with_interval(),
        *Heading("auc", "AUC", ".3f").with_interval(),
        Heading("brier", "Brier score", ".3f"),
    ]
    return Section("Are the scores right?", text, table=Table("accuracy", headings))


def error_rates(result: Result) -> Section:
    headings = [
        *(_scorer(result), _column(result), GROUP, CASES),
        Heading("outcome_rate", "With the outcome", ".1%"),
        Heading("flagged", "Flagged", ".1%"),
        *Heading("false_positive_rate", "False positives", ".1%").with_interval(),
        *Heading("false_negative_rate", "False negatives", ".1%").with_interval(),
    ]
    description = "Each group’s false positive and false negative rates."
    return Section(
        "Who bears the errors?",
        "False positives are the share flagged among cases without the outcome, and false "
        "negatives the share not flagged among those with it. Where the outcome is commoner in one "
        "group, a score cannot in general have both equal error rates and equal calibration.",
        _chart(
            result, charts.error_rates, description, 0.5 * len(result.tables["error_rates"]) + 2
        ),
        Table("error_rates", headings),
    )


def calibration(result: Result) -> Section:
    headings = [
        *(_scorer(result), _column(result), GROUP),
        *(Heading("from", "Score from", ".3g"), Heading("to", "to", ".3g"), CASES),
        Heading("mean_score", "Mean score", ".3g"),
        *Heading("outcome_rate", "With the outcome", ".1%").with_interval(),
    ]
    column = wording.title(result, result.tables["calibration"][0]["column"])
    description = f"How often the outcome occurs at each score, by {column}."
    rows = 4.5 * ((len(charts.calibrated_scorers(result)) + 1) // 2)
    return Section(
        "Does a score mean the same in each group?",
        f"If it does, the groups’ lines lie together. The chart is by {column}, and the table has "
        "every column. For a probability, a dotted line marks where they should lie.",
        _chart(result, charts.calibration, description, rows),
        Table("calibration", headings),
    )


def by_group(result: Result) -> Section:
    description = "Each scorer’s consistency in each group."
    return Section(
        "Consistency by group",
        "A case’s neighbours may belong to any group. This is plain consistency, which rewards "
        "ties, so compare the groups under one scorer, and not the scorers.",
        _chart(result, charts.by_group, description, len(result.tables["by_group"]) / 2.5),
        Table("by_group", [_scorer(result), METRIC, GROUP, CASES, *CONSISTENCY]),
    )


def gaps(result: Result) -> Section:
    band = [Heading("from", "Distance from", ".0%"), Heading("to", "to", ".0%")]
    gap = Heading("gap", "Gap", ".3f").with_interval()
    description = "The mean gap in score against the distance between two cases."
    return Section(
        "The score gap against distance",
        "For a score that follows the metric, the line starts near zero and climbs. Bands are 95% "
        "intervals.",
        _chart(result, charts.gaps, description, 4.5),
        Table("gap_by_distance", [_scorer(result), METRIC, *band, *gap]),
    )


def by_participant(result: Result) -> Section:
    labels, measure = result.facts["labels"], "beyond_chance"
    table = result.frame("by_participant").dropna()
    text = " ".join(
        f"{labels[scorer]} ranges from {own.min():z.2f} to {own.max():z.2f}."
        for scorer, own in table.groupby("scorer", sort=False)[measure]
    )
    if table["scorer"].nunique() > 1 and result.facts["on_shared_cases"]:
        wide = table.pivot(index="participant", columns="scorer", values=measure)
        winners = wide.idxmax(axis="columns").value_counts()
        text += (
            f" {labels[winners.index[0]]} is the most consistent under {winners.iloc[0]} of "
            f"{len(wide)} participants’ metrics."
        )
    text += (
        " These are often lower than under the panel’s metric. One person’s metric pairs any cases "
        "that they would rate alike, and the panel’s only those that everyone would."
    )
    headings = [*PARTICIPANT, _scorer(result), *BEYOND_CHANCE, *CONSISTENCY]
    return Section(
        "Does it depend on whose metric?",
        text,
        _chart(result, charts.by_participant, "Consistency under each participant’s metric."),
        Table("by_participant", headings),
    )


def without_protected(result: Result) -> Section:
    return Section(
        "With protected features removed",
        "Consistency when cases that differ only in a protected feature count as identical. "
        "Other features may still stand in for them.",
        table=Table("without_protected", [_scorer(result), *BEYOND_CHANCE, *CONSISTENCY]),
    )


def _cards(result: Result, pairs: list[Row], sides: Sequence[str]) -> dict[str, Any]:
    """A section's template and context, to show these pairs of cases side by side."""
    keys = [pair[f"{side}_case"] for pair in pairs for side in sides]
    columns = [*result.facts["features"], *result.facts["protected"]]
    cards, labels = describe_cases(result.job, keys, columns), result.facts["labels"]
    shown = [
        [
            {"case": (key := pair[f"{side}_case"]), "score": f"{pair[f'{side}_score']:.3g}"}
            | {"scorer": labels[pair["scorer"]], "group": pair.get(side), **cards[key]}
            for side in sides
        ]
        for pair in pairs
    ]
    return {"template": "analysis/audit/_pairs.html", "context": {"pairs": shown}}


def _scorer(result: Result) -> Heading:
    return Heading("scorer", "Scorer", result.facts["labels"].__getitem__)


def _column(result: Result) -> Heading:
    return Heading("column", "Column", partial(wording.title, result))


def _comparison(result: Result) -> list[Heading]:
    return [_scorer(result), _column(result), GROUP, Heading("reference", "Against")]


def _chart(result: Result, draw: charts.Draw, description: str, rows: float = 0) -> Chart:
    height = 1.3 + 0.5 * (rows or len(result.facts["labels"]))
    name = draw.__name__.replace("_", "-")
    return Chart(name, description, partial(draw, result), (7.5, height))
