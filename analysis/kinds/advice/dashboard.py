"""The dashboard of an `advice` result."""

from collections.abc import Collection
from functools import partial

from analysis.dashboards.estimates import CLEAR, Estimates
from analysis.dashboards.layout import Chart, Dashboard, Heading, Section, Table, sections_of
from analysis.dashboards.marks import panels_of_groups
from analysis.jobs.results import Result
from analysis.kinds.advice import charts, wording
from analysis.kinds.advice.wording import JUDGES, MEASURES

QUALITIES = {"bad": "Bad advice", "good": "Good advice"}
LIKE_FOR_LIKE = (
    "A difference in plain weight compares advice that lay on the same side of the first answer "
    "and about as far from it, so it is not simply one estimate minus the other."
)
ESTIMATE = Heading("estimate", "Estimate", "z,.3f").with_interval("low", "high")
DIFFERENCE = Heading("difference", "Minus the first", "+z,.3f").with_interval()


def dashboard(result: Result) -> Dashboard:
    parts = {
        "influence": _influence,
        "scores": _scores,
        "differences": _differences,
        "conditions": _conditions,
        "quality": _quality,
        "groups": _groups,
        "moves": _moves,
    }
    answers = {"influence", "scores", "conditions"}
    if wording.unequal_groups(result):
        answers.add("groups")
    sections = sections_of(result, parts, answers)
    cautions = list(wording.cautions(result))
    return Dashboard(wording.finding(result), sections, list(wording.method(result)), cautions)


def _influence(result: Result) -> Section:
    text = "A weight of 0 ignores the advice, and 1 takes it whole."
    everyone = result.tables["influence"][0]
    if everyone["weighed"] and result.facts["options"]:
        text += (
            " The plain weight is the share of first answers that switched, among the "
            f"{everyone['weighed']:,} that the advice disagreed with. It also counts those who "
            "would have changed their mind anyway."
        )
    elif everyone["weighed"]:
        text += (
            " The plain weight is the ratio that most papers report. It also counts moves that "
            "people would have made anyway."
        )
    known = wording.known_weights(result)
    chart = Estimates(known, "weight", lambda row: row["label"]).chart(
        "weights", "The weight on advice, with its 95% interval.", "Weight on advice"
    )
    headings = [
        Heading("label", "Condition"),
        *Heading("weight", MEASURES["weight"], "z.3f").with_interval(),
        Heading("plain_weight", MEASURES["plain_weight"], "z.3f"),
        Heading("revised", "Answers changed", ".0%"),
    ]
    return Section(
        "How far people moved", text, chart if known else None, Table("influence", headings)
    )


def _moves(result: Result) -> Section:
    headings = [
        Heading("band", "The advice was"),
        Heading("judgments", "Judgments", ","),
        *Heading("move", "Mean move", "+z,.2f").with_interval(),
        Heading("weight", "Plain weight", "z.2f"),
        Heading("weight_sd", "Its SD", ".2f"),
    ]
    if options := result.facts["options"]:
        text = f"A move of +1 is from “{options[0]}” to “{options[1]}”, and −1 is the reverse."
        return Section("Advice for and against", text, table=Table("moves", headings[:-1]))
    unit = "" if result.facts["type"] == "number" else ", in points"
    return Section(
        "Near and far advice",
        "These moves include those that people would have made without advice. The nearer the "
        "advice, the more a small change of answer does to the plain weight.",
        Chart(
            "moves",
            "How far answers moved, against how far the advice lay from them.",
            partial(charts.moves, table=result.frame("moves"), unit=unit),
        ),
        Table("moves", headings),
    )


def _scores(result: Result) -> Section:
    measures = result.facts["measures"]
    table = result.frame("scores").assign(group=lambda rows: rows["judge"].map(JUDGES))
    meanings = {
        "brier": "The Brier score is the mean squared error of the chances, so lower is better.",
        "auc": "An AUC of 0.5 ranks cases no better than chance, and 1 ranks them perfectly.",
        "error": "The error is the mean distance from the outcome, so lower is better.",
        "accuracy": "Accuracy is the share of decisions that the outcome proved right.",
    }
    rivals = (
        "The simplest rival gives every case the answer that is most often right."
        if result.facts["options"]
        else "Two rivals need no second thought: going halfway to the advice, and giving the best "
        "single answer to every case."
    )
    said = _unless_in_finding(result, wording.accuracy(result))
    return Section(
        "Accuracy before and after",
        " ".join([said, *(meanings[measure] for measure in measures), rivals]).strip(),
        Chart(
            "scores",
            "The accuracy of answers without advice and after it, and of its rivals.",
            partial(charts.scores, table=table, titles={key: MEASURES[key] for key in measures}),
            (7.5, 0.9 + 0.42 * len(table)),
        ),
        Table(
            "scores",
            [
                Heading("judge", "Judge", JUDGES.__getitem__),
                *(
                    heading
                    for measure in measures
                    for heading in Heading(measure, MEASURES[measure], ",.4f").with_interval()
                ),
            ],
        ),
    )


def _differences(result: Result) -> Section:
    headings = [
        _measure(result),
        Heading("against", "After advice, minus", JUDGES.__getitem__),
        *Heading("difference", "Difference", "+z,.4f").with_interval("low", "high"),
        CLEAR,
    ]
    return Section(
        "Is the difference clear?",
        "Two judges’ own intervals can overlap even when one is better, since all do well on the "
        "same easy cases. These are for the differences themselves.",
        table=Table("differences", headings),
    )


def _quality(result: Result) -> Section:
    return Section(
        "Good and bad advice",
        f"{wording.quality(result)} Advice is good where it was nearer the outcome than the first "
        f"answer. {LIKE_FOR_LIKE} It is clear only if answers also lean toward the outcome.",
        Chart(
            "quality",
            "The plain weight on bad advice and on good, with 95% intervals.",
            partial(charts.quality, table=result.frame("quality"), names=QUALITIES),
            (7.5, 1.6),
        ),
        Table(
            "quality",
            [
                Heading("group", "Advice", QUALITIES.__getitem__),
                Heading("judgments", "Judgments", ","),
                *ESTIMATE,
                *DIFFERENCE,
                *Heading("lean", "Lean toward the outcome", "+z,.3f").with_interval(),
                CLEAR,
            ],
        ),
    )


def _groups(result: Result) -> Section:
    if result.parameters["group"] in result.facts["drawn"]:
        claim = (
            "The level shown was drawn at random, so it causes any difference in the mean answers, "
            "the weight or the move beyond it. The plain weights also depend on the "
            "first answer, which the level may already have moved."
        )
    else:
        claim = "Nobody assigned these groups, so a difference is an association."
    said = "These answers cannot show whether they did."
    if any("clear" in row for row in result.tables["groups"]):
        said = wording.unequal_groups(result) or "No difference is clear."
    return _comparison(
        result,
        "groups",
        f"Do people move further for some cases, by {wording.grouped_by(result)}?",
        f"{said} {LIKE_FOR_LIKE} {claim}",
        drawn=("weight", "weight_up", "weight_down"),
    )


def _conditions(result: Result) -> Section:
    claim = "The conditions were assigned by design, so this is an experiment."
    if not result.facts["arms"]["is_assigned"]:
        claim = "This is an experiment only if the imported conditions were assigned at random."
    said = _unless_in_finding(result, wording.accuracy_by_condition(result))
    last = "Accuracy is that of each condition’s last answer, with advice or without."
    return _comparison(
        result,
        "conditions",
        "Do the conditions differ?",
        f"{said} {last} {claim}".strip(),
        drawn=("weight", *result.facts["measures"]),
    )


def _comparison(
    result: Result, name: str, title: str, text: str, drawn: Collection[str]
) -> Section:
    table, titles = result.frame(name), wording.measures(result)
    table = table[table["measure"].isin(drawn) & table["measure"].duplicated(keep=False)]
    chart = Chart(
        name,
        "Each group’s figures, with 95% intervals.",
        partial(panels_of_groups, table=table, titles=titles, column="estimate"),
        (7.5, 1.1 + 0.45 * table["group"].nunique()),
    )
    return Section(
        title,
        text,
        None if table.empty else chart,
        Table(name, [_measure(result), Heading("group", "Group"), *ESTIMATE, *DIFFERENCE, CLEAR]),
    )


def _unless_in_finding(result: Result, sentence: str) -> str:
    return "" if sentence in wording.finding(result) else sentence


def _measure(result: Result) -> Heading:
    return Heading("measure", "Measure", wording.measures(result).__getitem__)
