"""The parts of the summary's dashboard that set a probability against the outcome."""

from functools import partial

from analysis.dashboards.estimates import CLEAR, Estimates
from analysis.dashboards.layout import Chart, Heading, Section, Table, sections_of
from analysis.jobs.results import Result
from analysis.kinds.shared.groups import EVERYONE
from analysis.kinds.summary import charts, wording
from analysis.kinds.summary.probabilities import AVERAGE

MEASURES = {"brier": "Brier score", "auc": "AUC", "learning": "change in Brier score"}
MEASURE = Heading("measure", "Measure", lambda key: MEASURES[key][0].upper() + MEASURES[key][1:])
JUDGE = Heading("judge", "Judge")
SCORES = [
    *Heading("brier", "Brier score", ".4f").with_interval(),
    *Heading("auc", "AUC", ".3f").with_interval(),
]
METHOD = (
    "For a probability, every judgment counts once. The Brier score is the mean squared error of "
    "the chances. The AUC is the chance that a case where the outcome came about was given more "
    "than one where it did not. The average and the score are measured on the same judgments, so a "
    "case counts as often as it was judged. All intervals treat people and cases as samples."
)


def sections(result: Result) -> list[Section]:
    parts = {
        "probabilities": _scores,
        "probability_differences": _differences,
        "calibration": _calibration,
        "learning": _learning,
        "probability_comparison": _comparison,
    }
    return sections_of(result, parts, answers={"probabilities", "probability_comparison"})


def _scores(result: Result) -> Section:
    facts, table = result.facts["probability"], result.frame("probabilities")
    rate, event = facts["base_rate"], facts["event"]
    text = (
        f"“{facts['question']}” is scored as the chance that “{event['outcome']}” is "
        f"{event['value']}. A lower Brier score is better, and always answering {rate:.0%}, the "
        f"share where it was, would score {rate * (1 - rate):.3f}. An AUC of 0.5 is no better than "
        "chance."
    )
    if AVERAGE in set(table["judge"]):
        text += f" The average is of {facts['per_case']:.1f} answers a case, and fewer in a group."
    if table["brier"].isna().any():
        text += " A score that is no probability has only an AUC."
    return Section(
        "How good are the chances?",
        text,
        Chart(
            "probabilities",
            "The Brier score and AUC of each judge, with 95% intervals.",
            partial(charts.probabilities, table=table),
            (7.5, 1.4 + 0.2 * len(table)),
        ),
        Table(
            "probabilities",
            [*_group(result), JUDGE, *SCORES, Heading("accuracy", "Right, above 50", ".1%")],
        ),
    )


def _differences(result: Result) -> Section:
    headings = [
        *_group(result),
        MEASURE,
        JUDGE,
        Heading("against", "Minus"),
        *Heading("difference", "Difference", "+z.4f").with_interval("low", "high"),
    ]
    return Section(
        "Judges side by side",
        "Two judges’ own intervals can overlap even when one is better, since all do well on the "
        "same easy cases. These are for the differences themselves.",
        table=Table("probability_differences", headings),
    )


def _calibration(result: Result) -> Section:
    table = result.frame("calibration")
    return Section(
        "Calibration",
        "Where chances mean what they say, the points lie on the diagonal. A flatter line means "
        "that they were too sure.",
        Chart(
            "calibration",
            "How often the outcome came about, against the chance that was given.",
            partial(charts.calibration, table=table),
            (7.5, 3.4),
        ),
        Table(
            "calibration",
            [
                *_group(result),
                JUDGE,
                Heading("band", "Chances from", ".0%"),
                Heading("judgments", "Judgments", ","),
                Heading("predicted", "Mean chance", ".1%"),
                *Heading("observed", "Came about", ".1%").with_interval(),
            ],
        ),
    )


def _learning(result: Result) -> Section:
    verdicts = {-1: "improved", 0: "did not clearly change", 1: "got worse"}
    trends = Estimates(result.tables["learning_trend"], "change", format="+z.3f")
    changes = [
        ("From first case to last, people" if row["group"] == EVERYONE else f"“{row['group']}”")
        + f" {verdicts[trends.direction(row)]}: the Brier score moved by {trends.phrase(row)}."
        for row in trends.rows
    ]
    return Section(
        "Did they learn?",
        " ".join(changes),
        Chart(
            "learning",
            "The Brier score and AUC through the study, with 95% intervals.",
            partial(charts.learning, table=result.frame("learning")),
            (7.5, 3.2),
        ),
        Table(
            "learning",
            [
                *_group(result),
                Heading("first_case", "From their case"),
                Heading("last_case", "to"),
                *SCORES,
            ],
        ),
    )


def _comparison(result: Result) -> Section:
    headings = [
        MEASURE,
        Heading("group", "Group"),
        Heading("estimate", "Estimate", "z.4f"),
        *Heading("difference", "Difference from the first", "+z.4f").with_interval(),
        CLEAR,
    ]
    found = wording.by_measure(result, "probability_comparison")
    return Section(
        "Are some groups’ chances better?",
        " ".join(wording.compared(result, *measure) for measure in found.items()),
        table=Table("probability_comparison", headings),
    )


def _group(result: Result) -> list[Heading]:
    is_divided = result.tables["probabilities"][-1]["group"] != EVERYONE
    return [Heading("group", "Group", charts.group_name)] if is_divided else []
