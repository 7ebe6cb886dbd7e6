"""The dashboard of a `sensitivity` result."""

from collections.abc import Iterator
from functools import partial
from math import ceil

from analysis.dashboards.estimates import CLEAR, Estimates
from analysis.dashboards.layout import Chart, Dashboard, Heading, Section, Table
from analysis.dashboards.phrases import column_titles
from analysis.jobs.results import Result
from analysis.kinds.sensitivity import charts
from analysis.learners import learner_label

CELL = [
    Heading("learner", "Learner", learner_label),
    Heading("sigma", "Training σ", "g"),
    Heading("sigma_test", "Test σ", "g"),
]


def dashboard(result: Result) -> Dashboard:
    parameters, scored = result.parameters, result.facts["scored_cases"]
    method = [
        f"Each draw takes {min(parameters['sample_size'], scored):,} of the {scored:,} cases that "
        f"have a score, trains on {parameters['train_share']:.0%} of them and tests on the rest. "
        "Cases a, b and c form a triplet when b scores no lower than a, and c more than σ above b. "
        "The loss is the share of held-out triplets in which a is farther from b than from c, a "
        "tie counting as half. Euclidean distance learns nothing, so training σ has no effect.",
        "Intervals are Student’s, over draws, widened by Nadeau and Bengio’s correction because "
        "draws share cases. What is called clear has passed Holm’s correction over all the "
        "differences on this page.",
    ]
    skipped = ["Some draws were skipped, for the reasons under “Skipped fits”."]
    cautions = skipped if result.tables["skipped"] else []
    return Dashboard(_finding(result), list(_sections(result)), method, cautions)


def _finding(result: Result) -> str:
    score = column_titles(result)[result.parameters["score"]]
    learned = [r for r in result.tables["losses"] if r["fits"] and r["learner"] != "euclidean"]
    if not learned:
        return f"No metric could be learned and tested on “{score}” at these values of σ."
    better = [row for row in Estimates(learned, "difference").clear if row["difference"] < 0]
    if not better:
        return f"On “{score}”, no learned metric clearly beats Euclidean distance."
    best = min(better, key=lambda row: (row["sigma_test"], row["triplet"]))
    return (
        f"On “{score}”, {learner_label(best['learner'])} puts {best['triplet']:.0%} of held-out "
        f"triplets in the wrong order at test σ = {best['sigma_test']:g}, against "
        f"{best['triplet'] - best['difference']:.0%} for Euclidean distance. {_margin(result)}"
    ).strip()


def _margin(result: Result) -> str:
    if not (tested := [row for row in result.tables["margins"] if "clear" in row]):
        return ""
    if not (clear := Estimates(tested, "difference").clear):
        return "The training σ made no clear difference."
    row = clear[0]
    return (
        f"Training with σ = {row['sigma']:g} in place of {row['against']:g} "
        f"{'raises' if row['difference'] > 0 else 'lowers'} the loss of "
        f"{learner_label(row['learner'])} by up to {100 * abs(row['difference']):.1f} points."
    )


def _sections(result: Result) -> Iterator[Section]:
    sigmas = result.parameters["sigmas"]
    if any(row["fits"] for row in result.tables["losses"]):
        yield Section(
            "Triplet loss by margin",
            "Lower is better. A larger test σ keeps only the triplets whose scores lie far apart. "
            "Whiskers are 95% intervals.",
            Chart(
                "losses",
                "Each learner’s triplet loss against test σ, in a panel for each training σ.",
                partial(charts.losses, result),
                (7.5, 0.8 + 2.8 * ceil(len(sigmas) / 2)),
            ),
            Table(
                "grid",
                [
                    CELL[2],
                    Heading("euclidean", "Euclidean", ".3f"),
                    *(
                        Heading(f"{key}_{sigma}", f"{learner_label(key)}, σ {sigma:g}", ".3f")
                        for key in ("lsml", "ordinal")
                        for sigma in sigmas
                    ),
                ],
            ),
        )
        yield Section(
            "Spread, and difference from Euclidean distance",
            "Each fit is paired with Euclidean distance on the same draw.",
            table=Table(
                "losses",
                [
                    *CELL,
                    Heading("triplet", "Triplet loss", ".3f"),
                    Heading("sd", "SD over draws", ".3f"),
                    *Heading("difference", "Minus Euclidean", "+.3f").with_interval(),
                    CLEAR,
                    Heading("fits", "Fits", ","),
                ],
            ),
            is_detail=True,
        )
    if result.tables["margins"]:
        change = Heading("difference", "Change in loss", "+.3f").with_interval()
        yield Section(
            "Does the training σ matter?",
            f"Each fit is paired with the same learner’s at σ = {sigmas[0]:g}, on the same draw.",
            table=Table("margins", [*CELL, *change, CLEAR]),
            is_detail=True,
        )
    if result.tables["skipped"]:
        headings = [*CELL, Heading("draws", "Draws"), Heading("reason", "Reason")]
        yield Section("Skipped fits", table=Table("skipped", headings), is_detail=True)
