"""The parts of the summary's dashboard that set a probability against the outcome."""

from functools import partial

from analysis.dashboards.layout import Chart, Heading, Section, Table, sections_of
from analysis.dashboards.phrases import bracket, clear_differences, direction, signed
from analysis.jobs.results import Result
from analysis.kinds.shared.groups import EVERYONE
from analysis.kinds.summary import charts
from analysis.kinds.summary.decisions import PARTICIPANTS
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


def finding(result: Result) -> str:
    own, *others = (row for row in result.tables["probabilities"] if row["group"] == EVERYONE)
    text = f"Their chances have a Brier score of {own['brier']:.3f}"
    if own["auc"] is None:
        return f"{text}."
    text += f" and an AUC of {own['auc']:.3f}"
    scores = [row for row in others if row["judge"] != AVERAGE and row["auc"] is not None]
    if not scores:
        return f"{text}."
    (gap,) = (
        row
        for row in result.tables["probability_differences"]
        if (row["group"], row["measure"]) == (EVERYONE, "auc")
        and (row["judge"], row["against"]) == (PARTICIPANTS, scores[0]["judge"])
    )
    verdict = {-1: "clearly below", 0: "not clearly different from", 1: "clearly above"}
    return f"{text}, {verdict[direction(gap)]} the {scores[0]['auc']:.3f} of {scores[0]['judge']}."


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
    changes = [
        ("From first case to last, people" if row["group"] == EVERYONE else f"“{row['group']}”")
        + f" {verdicts[direction(row)]}: {signed(row['change'])} in Brier score{bracket(row)}."
        for row in result.tables["learning_trend"]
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
    ]
    return Section(
        "Are some groups’ chances better?",
        clear_differences(result.tables["probability_comparison"], MEASURES),
        table=Table("probability_comparison", headings),
    )


def _group(result: Result) -> list[Heading]:
    is_divided = result.tables["probabilities"][-1]["group"] != EVERYONE
    return [Heading("group", "Group", charts.group_name)] * is_divided
