from functools import partial

from analysis.dashboards.estimates import CLEAR, Estimates
from analysis.dashboards.layout import Chart, Dashboard, Heading, Link, Section, Table, details
from analysis.dashboards.phrases import column_titles, quoted
from analysis.jobs.results import Result, Row
from analysis.kinds.moew import charts, finding, wording
from analysis.kinds.shared import files
from analysis.kinds.training.terms import MEASURES

RECOMMENDED = Heading("recommended", "Recommended")


def dashboard(result: Result) -> Dashboard:
    tables = result.tables
    scores = _comparison if result.parameters.get("limit") is None else _limit
    answer = [scores(result), _measures(result)]
    if tables["groups"]:
        answer.append(_groups(result, "groups", "Who gains and who loses"))
    rest = [section(result) for section in (_search, _candidates, _weights, _weight_map)]
    if "thresholds" in tables and "group_thresholds" not in wording.names(result):
        rest.insert(0, _thresholds(result))
    if tables["moew_groups"]:
        rest.insert(0, _groups(result, "moew_groups", "Who would gain and lose under MOEW"))
    return Dashboard(
        finding=finding.finding(result),
        sections=[*answer, _downloads(result), *details(rest)],
        method=wording.method(result),
        cautions=wording.cautions(result),
    )


def _method(result: Result) -> Heading:
    return Heading("weighting", "Method", wording.names(result).__getitem__)


def _height(result: Result) -> float:
    return 1.3 + 0.48 * len(result.tables["comparison"])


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
    scores = [_score(result, "held_back", "Held-back validation"), _score(result, "test", "Test")]
    scores += _score_with_interval(result, "gain", "Change from uniform", "+")
    scores += _score_with_interval(result, "lead", "MOEW minus this", "+")
    name = wording.objective_name(result)
    reading = f"The score is {name}; larger is better."
    if wording.sign(result) < 0:
        reading = f"Shown is the {name}; lower is better. Downloaded tables hold it with a minus."
    return Section(
        "MOEW beside the simple things",
        f"{reading} The recommendation goes by validation cases that were held back from each "
        "search. The test cases then check it.",
        Chart(
            "comparison",
            "Test and validation scores of each method, and its change from uniform weights.",
            partial(charts.comparison, result),
            size=(7.5, _height(result)),
        ),
        Table("comparison", [_method(result), RECOMMENDED, *scores], _without_self_comparisons),
    )


def _without_self_comparisons(rows: list[Row]) -> list[Row]:
    own = {"uniform": "gain", "moew": "lead"}
    return [
        row | dict.fromkeys([key, f"{key}_low", f"{key}_high"])
        if (key := own.get(row["weighting"]))
        else row
        for row in rows
    ]


def _limit(result: Result) -> Section:
    met = Heading("limit_met", f"Repeats that met it, of {result.parameters['repeats']}")
    return Section(
        "How often the limit was met",
        f"The objective is {wording.objective_name(result)}. A model that just meets a limit in "
        "the search often misses it on test cases, by chance. The next section shows by how much, "
        "and what it cost.",
        table=Table("comparison", [_method(result), RECOMMENDED, met]),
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
            "Each measure under each method, with 95% intervals.",
            partial(charts.measures, result),
            size=(7.5, _height(result) - 0.3),
        ),
        Table("measures", [measure, _method(result), Heading("test", "Test", "z,.3f"), *change]),
    )


def _groups(result: Result, table: str, title: str) -> Section:
    titles = column_titles(result)

    def name(row: Row) -> str:
        return f"{titles[row['column']]}: {row['group']}, {wording.ERRORS[row['measure']]}"

    changes = Estimates(result.tables[table], "change", name, "+z.1%")
    method = wording.names(result)[result.tables[table][0]["weighting"]]
    return Section(
        title,
        f"{method}, beside the unweighted model: each group’s error rates on test cases, whether "
        "or not the objective compares that group. The larger groups among “All others” are also "
        "shown by themselves.",
        changes.chart(
            table.replace("_", "-"),
            "How each group’s error rates change.",
            "Change from uniform weights",
        ),
        Table(
            table,
            [
                Heading("column", "Column", titles.__getitem__),
                Heading("group", "Group"),
                Heading("measure", "Error", lambda key: wording.ERRORS[key].capitalize()),
                Heading("uniform", "Uniform", ".1%"),
                Heading("rate", method, ".1%"),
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
        "threshold at which all have one false positive rate. That reads each case’s group to "
        "decide, so it is measured here but not offered. To have it, run this again with “Offer a "
        "threshold for each group”.",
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
    text = (
        "From the first repeat, since picking the best repeat would be choosing on test cases. "
        "Each model holds its thresholds, and makes the very decisions that were scored."
    )
    columns = result.job.case_set.columns
    if read := [
        c.title for c in columns if c.protected and c.name in result.parameters["features"]
    ]:
        text += f" All of them read {quoted(read)}, which you chose among the features."
    scored = [row for row in result.tables["candidates"] if row["score"] is not None]
    winner = max(scored, key=lambda row: row["score"])
    if not any(value for key, value in winner.items() if key.startswith("alpha_")):
        text += f" As for MOEW’s: {files.UNWEIGHTED_WINNER}"
    links = []
    for row in sorted(result.tables["comparison"], key=lambda row: not row["recommended"]):
        if not row["file"]:
            continue
        label = row["label"]
        if row["reads_group"]:
            label += f", which reads “{column_titles(result)[result.parameters['groups']]}”"
        if row["recommended"]:
            label = f"Recommended: {label}"
        links.append(Link(f"{label} (JSON)", file=row["file"]))
    links.append(Link("MOEW’s weights (CSV)", file=files.WEIGHTS_FILE))
    links.append(Link("Predictions (CSV)", file=files.PREDICTIONS_FILE))
    if can_be_audited(result):
        links.append(Link("Audit the recommended model", page="audit"))
    return Section("Take the model away", text, links=links)


def can_be_audited(result: Result) -> bool:
    """An audit reads one score for each of the study's own cases."""
    return result.job.case_set == result.job.study.case_set and len(result.facts["classes"]) <= 2
