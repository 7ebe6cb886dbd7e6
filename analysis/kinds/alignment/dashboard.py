from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from analysis.dashboards.estimates import CLEAR, MOST_DRAWN, P
from analysis.dashboards.layout import Chart, Dashboard, Heading, Section, Table, sections_of
from analysis.dashboards.phrases import cited, column_titles, quoted
from analysis.dashboards.vignettes import describe_cases
from analysis.jobs.results import Result
from analysis.kinds.alignment import charts, wording

MODEL = Heading("model", "Language model")
PARTED_SHOWN = 3
METHOD = {
    "agreement": (
        "Agreement is Cohen’s kappa between the model and a person, or for a quantity Lin’s "
        "concordance, and the same between two people. Where a model was asked again, its "
        "answers are averaged, with both orders of the options counting alike. "
        "Intervals are 95%, and treat "
        "both the people and the cases as sampled."
    ),
    "stand_in": (
        "Standing in is decided by the alternative annotator test (Calderon, Reichart and Dror, "
        "2025): a one-sided t test for each person, under Benjamini and Yekutieli’s procedure at "
        "5%. Answers are scored by the root mean square error, or the share of people who agree."
    ),
    "effects": (
        "Weights are from least squares on all the chosen columns together, with the model’s "
        "answer beside each person’s. Errors are clustered on the participant and on the case. A "
        "difference is clear if it survives Holm’s correction for all those here. A model that "
        "answers more boldly than people weighs everything more."
    ),
    "metrics": (
        "Each metric is learned from its own raters’ answers, on the same features. The distance "
        "between two is the share of random triplets of cases in which they differ on the nearer."
    ),
}


def dashboard(result: Result) -> Dashboard:
    parts = {"agreement": _agreement, "stand_in": _stand_in, "effects": _effects}
    parts |= {"metrics": _metrics, "shares": _shares, "cases": _cases, "position": _position}
    if not result.tables["agreement"]:
        del parts["stand_in"]
    method = [text for table, text in METHOD.items() if table in parts and result.tables[table]]
    return Dashboard(
        finding=wording.finding(result),
        sections=sections_of(result, parts, answers=parts.keys() - {"shares", "position"}),
        cautions=list(wording.cautions(result)),
        method=method or ["A model is compared only if its answers change with the case."],
    )


def _agreement(result: Result) -> Section:
    plain = Heading("same_answer", "Same answer", ".0%")
    if result.facts["is_quantity"]:
        plain = Heading("mean_gap", "Mean gap", ".3g")
    headings = [
        *(MODEL, Heading("answers", "People’s answers", ","), plain),
        *Heading("agreement", "Agreement", "z.2f").with_interval(),
        Heading("on_shared", "Where several answered", "z.2f"),
        Heading("person", "One person there", "z.2f"),
        *Heading("difference", "Difference", "+z.2f").with_interval("low", "high"),
        CLEAR,
    ]
    description = "Each language model’s agreement with a person, beside one person’s."
    return Section(
        "How well does it agree with people?",
        "At 1 it always gives a person’s answer, and at 0 it does so no more than by chance. One "
        "person’s agreement with another is known only where several answered the same thing. The "
        f"question was {cited(result.facts['question'])}",
        _chart(result, charts.agreement, description, 0.5 * len(result.tables["agreement"])),
        Table("agreement", headings),
    )


def _stand_in(result: Result) -> Section:
    headings = [
        *(MODEL, Heading("people", "People tested", ",")),
        *(Heading("winning_rate", "Winning rate", ".2f"), Heading("advantage", "Advantage", ".2f")),
        Heading("passes", "Passes"),
    ]
    is_tested = any(row["people"] for row in result.tables["stand_in"])
    table = Table("stand_in", headings) if is_tested else None
    return Section("Could it stand in for a person?", wording.stand_in_text(result), table=table)


def _effects(result: Result) -> Section:
    rows = result.tables["effects"]
    headings = [
        *(MODEL, _column(result), Heading("level", "Level"), Heading("reference", "Against")),
        *(Heading("people", "People", "+z.3f"), Heading("estimate", "Model", "+z.3f")),
        *Heading("difference", "Difference", "+z.3f").with_interval("low", "high"),
        *(P, CLEAR),
    ]
    places = min(len({(row["column"], row["level"]) for row in rows}), MOST_DRAWN)
    each = max(0.45, 0.16 * (1 + len({row["model"] for row in rows})))
    description = (
        "Each attribute’s effect on people and on each language model, and the difference."
    )
    text = "How far each attribute moves the answer, with the others held still."
    if not result.facts["is_comparison"] and not all(row["level"] for row in rows):
        text += (
            " The chart gives a number’s effect over the step that it names, and the table for one "
            "unit, or one of its logarithm if it is on a log scale."
        )
    return Section(
        "What does it weigh more or less than people?",
        text,
        _chart(result, charts.effects, description, 0.4 + each * places),
        Table("effects", headings),
    )


def _metrics(result: Result) -> Section:
    headings = [
        *(MODEL, Heading("distance", "Distance from people’s", ".2f")),
        Heading("of_average", "That of people’s average", ".2f"),
        Heading("between_halves", "Between two halves of the people", ".2f"),
    ]
    text = (
        "At 0 two metrics always agree on which of two cases is more like a third, and unrelated "
        "ones are near 0.5. The two halves of the people show what noise can do."
    )
    if result.facts["is_comparison"]:
        del headings[2]
    else:
        text += (
            " Their metric also holds their disagreements, so even their average can be far off."
        )
    if names := result.facts["without_metric"]:
        text += f" No column clearly matters to {quoted(names)}, so there is no metric to compare."
    return Section("How far is its metric from people’s?", text, table=Table("metrics", headings))


def _shares(result: Result) -> Section:
    rows = result.tables["shares"]
    shares = [Heading("people", "People", ".0%"), Heading("share", "Model", ".0%")]
    places = min(len({row["column"] for row in rows}), MOST_DRAWN)
    return Section(
        "What each metric attends to",
        "Unlike weights, these shares do not depend on how boldly anyone answers.",
        _chart(result, charts.shares, "Each column’s share of each metric.", 0.2 + 0.4 * places),
        Table("shares", [MODEL, _column(result), *shares]),
    )


def _cases(result: Result) -> Section:
    rows, ids = result.tables["cases"], result.facts["parted"]
    # The widest gap of each model comes before the second of any.
    ranks = [sum(one["model"] == row["model"] for one in rows[:at]) for at, row in enumerate(rows)]
    widest = sorted(range(len(rows)), key=ranks.__getitem__)[:PARTED_SHOWN]
    keys = [key for place in widest for key in ids[place]]
    cards = describe_cases(result.job, keys, result.parameters["features"])
    people, answer = Heading("people", "People", ".3g"), Heading("answer", "Model", ".3g")
    shown = [
        rows[place]
        | {
            "people": people.show(rows[place]["people"]),
            "answer": answer.show(rows[place]["answer"]),
        }
        | {"cards": [{"case": key, **cards[key]} for key in ids[place]]}
        for place in widest
    ]
    conditions = [Heading("condition", "Condition")] if any(r["condition"] for r in rows) else []
    headings = [MODEL, Heading("cases", "Cases"), *conditions, Heading("n", "Answers", ",")]
    usual = "mean" if result.facts["is_quantity"] else "commonest"
    return Section(
        "Where they part most",
        f"The model’s answer beside people’s {usual} one. These are the extremes, and where few "
        "people answered, the gap may be their noise.",
        table=Table("cases", [*headings, people, answer]),
        template="analysis/alignment/_parted.html",
        context={"parted": shown},
    )


def _position(result: Result) -> Section:
    headings = [
        *(MODEL, Heading("pairs", "Asked both ways", ",")),
        *(Heading("same_answer", "Same answer", ".0%"), Heading("same_place", "Same place", ".0%")),
        Heading("follows_position", "Follows only position"),
    ]
    return Section(
        "Does it follow the order of the options?",
        "A model that reads the case gives the same answer in either order. One that keeps to the "
        "same place, with no sign of reading, is compared with nobody.",
        table=Table("position", headings),
    )


def _column(result: Result) -> Heading:
    return Heading("column", "Column", column_titles(result).__getitem__)


def _chart(
    result: Result, draw: Callable[[Result, Figure], None], description: str, inches: float
) -> Chart:
    return Chart(draw.__name__, description, partial(draw, result), (7.5, 1.4 + inches))
