"""The dashboard of a `sensitivity` result."""

from collections.abc import Iterator
from functools import partial
from math import ceil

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
        "Draws are independent, so the intervals are Student’s, over draws. They describe this "
        "case set, not the population that it came from.",
    ]
    skipped = ["Some draws were skipped, for the reasons under “Skipped fits”."]
    cautions = skipped if result.tables["skipped"] else []
    return Dashboard(_finding(result), list(_sections(result)), method, cautions)


def _finding(result: Result) -> str:
    score = column_titles(result)[result.parameters["score"]]
    rows = [row for row in result.tables["losses"] if row["fits"]]
    learned = [row for row in rows if row["learner"] != "euclidean"]
    if not learned:
        return f"No metric could be learned and tested on “{score}” at these values of σ."
    best = min(learned, key=lambda row: (row["sigma_test"], row["triplet"]))
    baseline = best["triplet"] - best["difference"]
    return (
        f"On “{score}” at test σ = {best['sigma_test']:g}, the best learned metric, "
        f"{learner_label(best['learner'])} trained with σ = {best['sigma']:g}, puts "
        f"{best['triplet']:.1%} of held-out triplets in the wrong order, against {baseline:.1%} "
        "for Euclidean distance."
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
                    Heading("fits", "Fits", ","),
                ],
            ),
            is_detail=True,
        )
    if result.tables["skipped"]:
        headings = [*CELL, Heading("draws", "Draws"), Heading("reason", "Reason")]
        yield Section("Skipped fits", table=Table("skipped", headings), is_detail=True)
