from collections.abc import Iterator
from functools import partial

from analysis.dashboards.layout import Chart, Dashboard, Heading, Link, Section, Table, details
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


def dashboard(result: Result) -> Dashboard:
    sections = [frontier_section(result)]
    if wording.has_rivals(result):
        sections.append(headline_section(result))
    if result.tables.get("error_rates"):
        sections += details([_error_rates(result)])
    predictions = Link("The chosen model’s predictions (CSV)", file=PREDICTIONS_FILE)
    take_away = Section(
        "Take a model away",
        "Every point’s model is that of the first repeat, since picking the best repeat would be "
        "choosing on test cases.",
        links=[
            Link("Download or audit a model", page="models"),
            *[predictions] * (PREDICTIONS_FILE in result.file_names),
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
    row = result.tables["frontier"][0]
    return Section(
        "Accuracy against consistency",
        "Up and to the right is better. Along a line, consistency gets more and more weight. Bars "
        "are 95% intervals.",
        Chart(
            "frontier",
            "Each model’s change in AUC and in consistency from the plain logistic model.",
            partial(charts.frontier, result),
            (7.5, 4.6),
        ),
        Table("frontier", [heading for heading in FRONTIER if heading.key in row]),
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
        f"its reference group. Any loss of {wording.LEAST_RATE:g} in a rate or gap, or of "
        f"{wording.LEAST_BRIER:g} in Brier score, is named at the top, even if it could be chance.",
        chart if result.tables["error_rates"] else None,
        Table("headline", headings),
    )


def _error_rates(result: Result) -> Section:
    headings = [Heading("label", "Scorer"), *_group(result), Heading("flagged", "Flagged", ".1%")]
    for rate in wording.ERROR_RATES:
        headings.append(Heading(rate, wording.MEASURE_NAMES[rate], ".1%"))
        headings += Heading(f"{rate}_change", "Beside plain logistic", "+z.1%").with_interval()
    headings.append(Heading("matched_gap", "Matched gap", "+z.3f"))
    return Section(
        "Every model’s error rates by group",
        "Read these before taking another model than the chosen one.",
        table=Table("error_rates", headings),
    )


def _group(result: Result) -> list[Heading]:
    titles = {column.name: column.title for column in result.job.case_set.columns}
    return [Heading("column", "Column", titles.__getitem__), Heading("group", "Group")]


def _method(result: Result) -> Iterator[str]:
    train, validation, test = result.facts["sizes"]
    yield (
        f"Each model predicts “{result.facts['outcome']}”. The {result.facts['judged']:,} cases "
        "that the metric was learned from are set aside. Each repeat divides the rest at random "
        f"into {train:,} for training, {validation:,} for validation and {test:,} for test. "
        "Consistency is 1 minus the mean gap in percentile rank between a case’s score and those "
        "of its 10 nearest cases in the same split. A score column flags above its median, or "
        "above a half if it is a probability."
    )
    yield (
        "MOEW searches the training cases’ weights in a logistic model for the best AUC, on "
        "training and validation cases, plus a weight times the validation cases’ consistency."
    )
    if not wording.has_rivals(result):
        yield "Intervals are 95% t intervals over repeats, and leave out that repeats share cases."
        return
    yield (
        "Its rivals drop the protected columns, add a penalty on the squared gap in log-odds "
        "between neighbours, or smooth a score over a case’s 50 nearest training cases (at most a "
        "tenth of them). The trees are scikit-learn’s boosted trees with their default settings. "
        "Every model is then recalibrated on the validation cases, by Platt scaling."
    )
    nested = result.facts["chosen_in_each_repeat"]
    yield (
        "The chosen model is the most consistent on validation cases, of those whose validation "
        f"AUC is within {AUC_TOLERANCE:g} of the plain logistic model’s, both as means over the "
        "repeats. One repeat’s validation cases are another’s test cases, which could flatter it. "
        f"Choosing afresh within each repeat avoids that, and gives {wording.figures(nested)}."
    )
    yield (
        "Intervals are 95% t intervals over repeats, widened because the repeats share cases, and "
        "changes are paired by repeat. They leave out the uncertainty in the metric, and part of "
        "how the models would differ if trained on another sample. So as claims about a method, "
        "those for consistency, the share flagged and groups’ figures are somewhat too narrow."
    )
