from collections.abc import Iterator
from functools import partial

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from analysis.dashboards.layout import Chart, Dashboard, Heading, Link, Section, Table, details
from analysis.dashboards.phrases import column_titles
from analysis.jobs.results import Result
from analysis.kinds.frontier import charts, wording
from analysis.kinds.frontier.parameters import AUC_TOLERANCE
from analysis.kinds.shared.files import PREDICTIONS_FILE
from analysis.kinds.shared.metric_choice import CAVEATS, ignored_settings

FRONTIER = [
    Heading("label", "Scorer"),
    Heading("consistency", "Consistency", ".3f"),
    *Heading("consistency_change", "Beside plain logistic", "+z.3f").with_interval(),
    Heading("auc", "AUC", ".3f"),
    *Heading("auc_change", "Beside plain logistic", "+z.3f").with_interval(),
    Heading("accuracy", "Accuracy", ".3f"),
    Heading("flagged", "Flagged", ".1%"),
    Heading("brier", "Brier score", ".3f"),
]
MODEL_FIGURES = [one for one in FRONTIER if one.key in ("consistency", "auc", "flagged", "brier")]


def dashboard(result: Result) -> Dashboard:
    sections = [frontier_section(result), headline_section(result)]
    if result.tables["error_rates"]:
        sections += [_calibration(result), *details([_error_rates(result)])]
    take_away = Section(
        "Take a model away",
        "Every point’s model is that of the first repeat, since picking the best repeat would be "
        "choosing on test cases.",
        links=[
            Link("Download or audit a model", page="models"),
            Link("The chosen model’s predictions (CSV)", file=PREDICTIONS_FILE),
        ],
    )
    return Dashboard(
        finding=wording.finding(result),
        sections=[*sections, take_away],
        cautions=[
            *ignored_settings(result.parameters),
            *wording.cautions(result),
            " ".join(CAVEATS),
        ],
        method=list(_method(result)),
    )


def frontier_section(result: Result) -> Section:
    return Section(
        "Accuracy against consistency",
        "Up and to the right is better. Along a line, consistency gets more and more weight. Bars "
        f"are 95% intervals. {wording.simplest_remedy(result)}".strip(),
        Chart(
            "frontier",
            "Each model’s change in AUC and in consistency from the plain logistic model.",
            partial(charts.frontier, result),
            (7.5, 4.6),
        ),
        Table("frontier", FRONTIER),
    )


def headline_section(result: Result) -> Section:
    rows = [row for row in result.tables["headline"] if row["measure"] == "flagged"]
    headings = [
        Heading("measure", "Measure", wording.MEASURE_NAMES.__getitem__),
        *_group(result),
        Heading("plain", "Plain logistic", ".3f"),
        Heading("headline", "Chosen", ".3f"),
        *Heading("change", "Change", "+z.3f").with_interval("low", "high"),
    ]
    chart = Chart(
        "headline",
        "Each group’s share flagged and error rates, under the plain model and the chosen one.",
        partial(charts.headline, result),
        (7.5, 1.2 + 0.45 * len(rows)),
    )
    return Section(
        "What else changes, and for whom?",
        f"The chosen model, “{wording.headline_of(result)['label']}”, beside the plain logistic "
        "model. A case is flagged if its probability is above a half. A lower Brier score means "
        "better probabilities. A matched gap is how much higher a group ranks than like cases of "
        "its reference group. A group is named at the top if a change for the worse, of half a "
        "point or more, survives Holm’s correction for all the groups’ changes. So is one whose "
        "errors rise by five points, if that interval leaves out zero and the rise survives the "
        "correction when the two models are compared case by case.",
        chart if result.tables["error_rates"] else None,
        Table("headline", headings),
    )


def _calibration(result: Result) -> Section:
    headings = [
        Heading("label", "Model"),
        *_group(result),
        Heading("band", "Fifth of the scores"),
        Heading("cases", "Test cases", ",.0f"),
        Heading("mean_score", "Predicted", ".1%"),
        *Heading("outcome_rate", "With the outcome", ".1%").with_interval(),
    ]
    columns = {row["column"] for row in result.tables["calibration"]}
    chart = Chart(
        "calibration",
        "How often each group has the outcome at each predicted chance, under both models.",
        partial(charts.calibration, result),
        (7.5, 3.1 * len(columns)),
    )
    return Section(
        "Does a probability mean the same in each group?",
        "If it does, each group’s line lies on the dotted one. Below it, the model overstates that "
        "group’s risk. Every model is recalibrated over all cases, and not within groups.",
        chart,
        Table("calibration", headings),
    )


def _error_rates(result: Result) -> Section:
    headings = [Heading("label", "Scorer"), *_group(result), Heading("flagged", "Flagged", ".1%")]
    for rate in wording.ERROR_RATES:
        headings.append(Heading(rate, wording.MEASURE_NAMES[rate], ".1%"))
        headings += Heading(f"{rate}_change", "Beside plain logistic", "+z.1%").with_interval()
    headings.append(Heading("overestimate", wording.MEASURE_NAMES["overestimate"], "+z.1%"))
    headings.append(Heading("matched_gap", "Matched gap", "+z.3f"))
    return Section(
        "Every model’s error rates by group",
        "Read these before taking another model than the chosen one.",
        table=Table("error_rates", headings),
    )


def _group(result: Result) -> list[Heading]:
    titles = column_titles(result)
    return [Heading("column", "Column", titles.__getitem__), Heading("group", "Group")]


def _method(result: Result) -> Iterator[str]:
    train, validation, test = result.facts["sizes"]
    yield (
        f"Each model predicts that “{result.facts['outcome']}” is {result.facts['event']}. "
        f"The {result.facts['judged']:,} cases "
        "that the metric was learned from are set aside. Each repeat divides the rest at random "
        f"into {train:,} for training, {validation:,} for validation and {test:,} for test. "
        "Consistency is 1 minus the mean gap in percentile rank between a case’s score and those "
        "of the cases like it in the same split, as an audit finds them. A score column flags "
        "above its median, or above a half if it is a probability."
    )
    yield (
        "The methods drop the protected columns, add a penalty on the squared gap in log-odds "
        "between like cases, or average a score over the like training cases, and at least the "
        "nearest 50 (or a tenth of them). MOEW searches the training cases’ weights for the best "
        "AUC plus a weight times consistency. The trees are scikit-learn’s boosted trees with "
        "their default settings. Every model is then recalibrated on the validation cases, by "
        "Platt scaling."
    )
    nested = result.facts["chosen_in_each_repeat"]
    yield (
        "The chosen model is the most consistent on validation cases, of those whose validation "
        f"AUC is within {AUC_TOLERANCE:g} of the plain logistic model’s, both as means over the "
        "repeats. One repeat’s validation cases are another’s test cases, which could flatter it. "
        f"Choosing afresh within each repeat avoids that, and gives {wording.figures(nested)}."
    )
    yield (
        "Intervals are 95% t intervals over repeats, for what each method gives on a fresh sample "
        "of this size. They are widened because the repeats share their training and test cases, "
        "and for the uncertainty in the metric. Changes are paired by repeat."
    )


def models_page(request: HttpRequest, result: Result) -> HttpResponse:
    """Each file with its own figures, which are those of the first repeat."""
    first = {row["point"]: row for row in result.tables["repeats"] if row["repeat"] == 1}
    context = {
        "title": "Models trained for consistency",
        "tab": "analyses",
        "job": result.job,
        "headings": MODEL_FIGURES,
        "points": [
            point | {"figures": [one.show(first[point["point"]][one.key]) for one in MODEL_FIGURES]}
            for point in result.tables["frontier"]
            if point["file"]
        ],
    }
    return TemplateResponse(request, "analysis/frontier/models.html", context)
