from functools import partial

from analysis.dashboards.layout import Chart, Dashboard, Heading, Link, Section, Table
from analysis.jobs.results import Result
from analysis.kinds.frontier import charts
from analysis.kinds.frontier.parameters import HEADLINE_WEIGHT
from analysis.kinds.shared.metric_choice import CAVEATS

FRONTIER = Table(
    "frontier",
    [
        Heading("label", "Scorer"),
        Heading("consistency", "Consistency", ".3f"),
        *Heading("consistency_change", "Beside unweighted", "+z.3f").with_interval(),
        Heading("auc", "AUC", ".3f"),
        *Heading("auc_change", "Beside unweighted", "+z.3f").with_interval(),
        Heading("accuracy", "Accuracy", ".3f"),
    ],
)


def dashboard(result: Result) -> Dashboard:
    train, validation, test = result.facts["sizes"]
    take_away = Section(
        "Take a model away",
        "Every point’s model is that of the first repeat, since picking the best repeat would be "
        "choosing on test cases.",
        links=[Link("Download or audit a model", page="models")],
    )
    return Dashboard(
        finding=finding(result),
        sections=[frontier_section(result), take_away],
        cautions=[" ".join(CAVEATS)],
        method=[
            f"A logistic model predicts “{result.facts['outcome']}”. The "
            f"{result.facts['judged']:,} cases that the metric was learned from are set aside. "
            f"Each repeat divides the rest at random into {train:,} for training, {validation:,} "
            f"for validation and {test:,} for test.",
            "For each point, MOEW searches the training cases’ weights for the best AUC, on "
            "training and validation cases, plus a weight times the validation cases’ consistency. "
            "Consistency is 1 minus the mean gap in percentile "
            "rank between a case’s score and those of its 10 nearest cases in the same split. "
            "Only each search’s winner meets the test cases.",
            "Intervals are 95% t intervals over repeats, and changes are paired by repeat. The "
            f"headline is always the weight {HEADLINE_WEIGHT:g}, whatever the others scored. A "
            "score column’s accuracy is at its median, or at a half if it is a probability.",
        ],
    )


def finding(result: Result) -> str:
    row = next(row for row in result.tables["frontier"] if row["weight"] == HEADLINE_WEIGHT)
    gain, cost, low = row["consistency_change"], row["auc_change"], row["consistency_change_low"]
    verdict = "raised consistency" if (low or 0) > 0 else "did not clearly help: consistency went"
    return (
        f"On held-out cases, searching the training weights {verdict} from "
        f"{row['consistency'] - gain:.3f} to {row['consistency']:.3f}, while AUC went from "
        f"{row['auc'] - cost:.3f} to {row['auc']:.3f}."
    )


def frontier_section(result: Result) -> Section:
    return Section(
        "Accuracy against consistency",
        "Up and to the right is better. Along the line, consistency gets more and more weight. "
        "Bars are 95% intervals.",
        Chart(
            "frontier",
            "AUC and accuracy against consistency, for each model and score.",
            partial(charts.frontier, result),
            (7.5, 3.8),
        ),
        FRONTIER,
    )
