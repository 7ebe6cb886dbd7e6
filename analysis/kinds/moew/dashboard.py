from functools import partial

from analysis.dashboards.estimates import CLEAR, Estimates
from analysis.dashboards.layout import Chart, Dashboard, Heading, Link, Section, Table, details
from analysis.dashboards.phrases import column_titles
from analysis.jobs.results import Result, Row
from analysis.kinds.moew import charts, wording
from analysis.kinds.shared import files
from analysis.kinds.training.terms import MEASURES

WEIGHTING = Heading("weighting", "Weights", wording.WEIGHTING_NAMES.__getitem__)


def dashboard(result: Result) -> Dashboard:
    rival = [_thresholds] if wording.rival(result) else []
    search = [_search, _candidates, _weights, _weight_map]
    rest = details(section(result) for section in (*rival, *search))
    groups = [_groups(result)] if result.tables["groups"] else []
    return Dashboard(
        finding=wording.finding(result),
        sections=[_comparison(result), _measures(result), *groups, *rest, _downloads(result)],
        method=wording.method(result),
        cautions=wording.cautions(result),
    )


def _score(result: Result, key: str, label: str, plus: str = "") -> Heading:
    """A column of scores, where minus an error is shown as the error."""
    spec, sign = f"{plus}z,.{wording.decimals(result)}f", wording.sign(result)
    return Heading(key, label, spec if sign > 0 else partial(_negated, Heading(key, label, spec)))


def _negated(heading: Heading, score: float) -> str:
    return heading.show(-score)


def _score_with_interval(result: Result, key: str, label: str, plus: str = "") -> list[Heading]:
    low, high = (f"{key}_low", f"{key}_high")[:: wording.sign(result)]
    return _score(result, key, label, plus).with_interval(low, high)


def _comparison(result: Result) -> Section:
    scores = [_score(result, "validation", "Validation"), _score(result, "test", "Test")]
    name = wording.objective_name(result)
    reading = f"The score is {name}; larger is better."
    if wording.sign(result) < 0:
        reading = f"Shown is the {name}; lower is better. Downloaded tables hold it with a minus."
    return Section(
        "Did the weights help?",
        f"{reading} Trust the test figure: the validation cases helped to choose the winner, so "
        "they flatter it.",
        Chart(
            "comparison",
            "Test and validation scores of each weighting, and its change from uniform weights.",
            partial(charts.comparison, result),
            size=(7.5, 3.1 if wording.rival(result) else 2.7),
        ),
        Table(
            "comparison",
            [WEIGHTING, *scores, *_score_with_interval(result, "gain", "Change on test", "+")],
        ),
    )


def _measures(result: Result) -> Section:
    measure = Heading("measure", "Measure", lambda key: MEASURES[key].title)
    change = Heading("change", "Change from uniform", "+z,.3f").with_interval()
    return Section(
        "What was traded",
        "Each measure by itself, on test cases. A score can rise while something that you care "
        "about falls.",
        Chart(
            "measures",
            "Each measure under each weighting, with 95% intervals.",
            partial(charts.measures, result),
            size=(7.5, 2.7 if wording.rival(result) else 2.4),
        ),
        Table("measures", [measure, WEIGHTING, Heading("test", "Test", "z,.3f"), *change]),
    )


def _groups(result: Result) -> Section:
    titles = column_titles(result)

    def name(row: Row) -> str:
        return f"{titles[row['column']]}: {row['group']}, {wording.ERRORS[row['measure']]}"

    changes = Estimates(result.tables["groups"], "change", name, "+z.1%")
    return Section(
        "Who gains and who loses",
        "Each group’s error rates on test cases, whether or not the objective counts that group. "
        "Very small groups are left out.",
        changes.chart(
            "groups", "How MOEW changes each group’s error rates.", "Change from uniform weights"
        ),
        Table(
            "groups",
            [
                Heading("column", "Column", titles.__getitem__),
                Heading("group", "Group"),
                Heading("measure", "Error", lambda key: wording.ERRORS[key].capitalize()),
                Heading("uniform", "Uniform", ".1%"),
                Heading("moew", "MOEW", ".1%"),
                *changes.headings("Change"),
                CLEAR,
            ],
        ),
    )


def _thresholds(result: Result) -> Section:
    titles = {key: term.title for key, term in MEASURES.items()}
    # This table holds the stored score beside measures that already have their usual sign.
    titles["score"] = "Score" if wording.sign(result) > 0 else "Score (minus the error)"
    scores = [Heading("test", "Group thresholds", "z,.3f"), Heading("moew", "MOEW", "z,.3f")]
    difference = Heading("difference", "MOEW minus thresholds", "+z,.3f").with_interval()
    return Section(
        "Against a threshold for each group",
        "The simplest way to close the gap keeps the unweighted model, and gives each group the "
        "threshold at which their false positive rates match on the training cases. It needs each "
        "case’s group when deciding, which is not always known or lawful. MOEW’s model needs "
        "the group only if that is among its features.",
        table=Table(
            "thresholds", [Heading("measure", "Measure", titles.__getitem__), *scores, *difference]
        ),
    )


def _search(result: Result) -> Section:
    tried = [Heading("batch", "Batch"), Heading("candidates", "Candidates tried")]
    median = _score(result, "median", "Batch’s median")
    return Section(
        "The search over time",
        f"Candidates are scored on the {wording.searched_cases(result)}. If the best is still "
        "improving at the last batch, a larger budget may gain more.",
        Chart(
            "search",
            "The best score so far against the number of candidates tried.",
            partial(charts.search, result),
            size=(7.5, 3.2),
        ),
        Table("search", [*tried, *_score_with_interval(result, "best", "Best so far"), median]),
    )


def _candidates(result: Result) -> Section:
    score = _score(result, "score", wording.score_label(result))
    place = [Heading("x", "First direction", "z.2f"), Heading("y", "Second direction", "z.2f")]
    return Section(
        "Where candidates were sampled",
        f"The first repeat’s search, in a ball of {result.facts['dimensions']} dimensions, seen "
        "along the two directions in which it spread most. The centre is the importance weights.",
        Chart(
            "candidates",
            "Candidates at four stages of the search, coloured by score.",
            partial(charts.candidates, result),
            size=(7.5, 2.9),
        ),
        Table("candidates", [Heading("batch", "Batch"), score, *place]),
    )


def _weights(result: Result) -> Section:
    rows = result.tables["weights"]
    cell = [Heading("group", "Group"), Heading("outcome", result.facts["outcome"])]
    cases = Heading("cases", "Training cases", ",.0f")
    return Section(
        "Which cases gained or lost weight",
        "The mean weight over all repeats. With uniform weights every case has 1. Quite different "
        "weights can give much the same model, which widens the intervals.",
        Chart(
            "weights",
            "The mean weight of the training cases, by outcome and group.",
            partial(charts.cells, result),
            size=(7.5, 1.2 + 0.3 * min(len(rows), charts.MOST_CELLS)),
        ),
        Table("weights", [*cell, cases, *Heading("weight", "Mean weight", "z.2f").with_interval()]),
    )


def _weight_map(result: Result) -> Section:
    return Section(
        "The weights, case by case",
        "A sample of the first repeat’s training cases, placed by the features that say most about "
        "their weight. Points are shaken a little, so that equal cases show.",
        Chart(
            "weight-map",
            "Training cases by two features, coloured and sized by weight, a panel per outcome.",
            partial(charts.weight_map, result),
        ),
    )


def _downloads(result: Result) -> Section:
    text = "From the first repeat, since picking the best repeat would be choosing on test cases."
    model, scored = "MOEW model", [r for r in result.tables["candidates"] if r["score"] is not None]
    winner = max(scored, key=lambda row: row["score"])
    if not any(value for key, value in winner.items() if key.startswith("alpha_")):
        text, model = f"{text} {files.UNWEIGHTED_WINNER}", "MOEW’s winner: in effect unweighted"
    return Section(
        "Take the model away",
        text,
        links=[
            Link("Weights (CSV)", file=files.WEIGHTS_FILE),
            Link("Predictions (CSV)", file=files.PREDICTIONS_FILE),
            Link(f"{model} (JSON)", file=files.MODEL_FILE),
            Link("Unweighted model (JSON)", file=files.UNIFORM_FILE),
        ],
    )
