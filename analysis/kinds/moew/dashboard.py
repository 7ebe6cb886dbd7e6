from functools import partial

from analysis.dashboards.layout import Chart, Dashboard, Heading, Link, Section, Table
from analysis.jobs.results import Result
from analysis.kinds.moew import charts, files, weight_charts, wording
from analysis.kinds.moew.terms import MEASURES

WEIGHTING = Heading("weighting", "Weights", wording.WEIGHTING_NAMES.__getitem__)


def dashboard(result: Result) -> Dashboard:
    sections = (_comparison, _measures, _search, _candidates, _weights, _weight_map, _downloads)
    return Dashboard(
        finding=wording.finding(result),
        sections=[section(result) for section in sections],
        method=wording.method(result),
        cautions=wording.cautions(result),
    )


def _score_format(result: Result) -> str:
    return f"z,.{wording.decimals(result)}f"


def _comparison(result: Result) -> Section:
    spec = _score_format(result)
    scores = [Heading("validation", "Validation", spec), Heading("test", "Test", spec)]
    return Section(
        "Did the weights help?",
        f"The score is {wording.objective_name(result)}; larger is better. Trust the test score: "
        "the winner was chosen for its validation score, which therefore flatters it.",
        Chart(
            "comparison",
            "Test and validation scores of each weighting, and its test gain over uniform weights.",
            partial(charts.comparison, result),
            size=(7.5, 2.7),
        ),
        Table(
            "comparison",
            [WEIGHTING, *scores, *Heading("gain", "Test gain", f"+{spec}").with_interval()],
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
            size=(7.5, 2.4),
        ),
        Table("measures", [measure, WEIGHTING, Heading("test", "Test", "z,.3f"), *change]),
    )


def _search(result: Result) -> Section:
    spec = _score_format(result)
    tried = [Heading("batch", "Batch"), Heading("candidates", "Candidates tried")]
    median = Heading("median", "Batch’s median", spec)
    return Section(
        "The search over time",
        "If the best score is still climbing at the last batch, a larger budget may gain more.",
        Chart(
            "search",
            "The best validation score against the number of candidates tried.",
            partial(charts.search, result),
            size=(7.5, 3.2),
        ),
        Table("search", [*tried, *Heading("best", "Best so far", spec).with_interval(), median]),
    )


def _candidates(result: Result) -> Section:
    score = Heading("score", "Validation score", _score_format(result))
    place = [Heading("x", "First direction", "z.2f"), Heading("y", "Second direction", "z.2f")]
    return Section(
        "Where candidates were sampled",
        f"The first repeat’s search, in a ball of {result.facts['dimensions']} dimensions, seen "
        "along the two directions in which it spread most. The centre is the importance weights.",
        Chart(
            "candidates",
            "Candidates at four stages of the search, coloured by validation score.",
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
            partial(weight_charts.cells, result),
            size=(7.5, 1.2 + 0.3 * min(len(rows), weight_charts.MOST_CELLS)),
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
            partial(weight_charts.weight_map, result),
        ),
    )


def _downloads(result: Result) -> Section:
    return Section(
        "Take the model away",
        "From the first repeat, since picking the best repeat would be choosing on test cases.",
        links=[
            Link("Weights (CSV)", file=files.WEIGHTS_FILE),
            Link("Predictions (CSV)", file=files.PREDICTIONS_FILE),
            Link("MOEW model (JSON)", file=files.MODEL_FILE),
            Link("Unweighted model (JSON)", file=files.UNIFORM_FILE),
        ],
    )
