"""The dashboard of a `comparisons` result."""

from functools import partial

from analysis.dashboards.estimates import CLEAR
from analysis.dashboards.layout import (
    PARTICIPANT,
    Chart,
    Dashboard,
    Heading,
    Link,
    Section,
    Table,
    sections_of,
)
from analysis.dashboards.phrases import column_titles, quoted
from analysis.jobs.results import Result
from analysis.kinds.comparisons import charts, wording
from analysis.kinds.shared.examples import axes_section
from analysis.kinds.shared.explorer import EXPLORER
from analysis.kinds.shared.files import FEATURES_FILE, POOLED_FILE

ACCURACY = Heading("accuracy", "Accuracy", ".1%").with_interval("low", "high")
BETWEEN = {"people": "Different people", "repeats": "One person’s repeats"}

KINDS = {"triplets": "triplets", "pairs": "pairs", "odd_ones": "odd ones out"}


def dashboard(result: Result) -> Dashboard:
    parts = {
        "importance": _importance,
        "axis_ends": axes_section,
        "map": _map,
        "accuracy": _accuracy,
        "learning_curve": _learning_curve,
        "agreement": _agreement,
        "ceiling": _ceiling,
        "participants": _participants,
    }
    if result.facts["nothing_learned"]:
        del parts["importance"]
    return Dashboard(
        finding=wording.finding(result),
        sections=sections_of(result, parts, answers={"importance", "axis_ends", "map", "accuracy"}),
        method=list(wording.method(result)),
        cautions=list(wording.cautions(result)),
    )


def _importance(result: Result) -> Section:
    titles, rows = column_titles(result), result.tables["importance"]
    text = (
        "A column’s share is its part of the squared distance between two typical cases. It is "
        "clear if it can be told from noise, after allowing for the number of columns."
    )
    headings = [Heading("column", "Column", titles.__getitem__), Heading("share", "Share", ".1%")]
    if rows[0]["low"] is not None:
        headings += headings.pop().with_interval("low", "high")
    headings.append(CLEAR)
    if logged := result.facts["logged"]:
        text += f" A log scale is used for {quoted(titles[name] for name in logged)}."
    if curved := result.facts["curved"]:
        text += f" The answers follow a curve in {quoted(titles[name] for name in curved)}."
    if result.tables["agreement"]:
        headings.append(Heading("ratings_share", "From ratings", ".1%"))
    return Section(
        "What matters",
        text,
        Chart(
            "importance",
            "Each column’s share of the metric.",
            partial(charts.importance, result),
            (7.5, 1.2 + 0.34 * min(len(rows), charts.MOST_COLUMNS)),
        ),
        Table("importance", headings),
        [Link("Download the metric", file=POOLED_FILE)],
    )


def _accuracy(result: Result) -> Section:
    rows = result.tables["accuracy"]
    kinds = [Heading(kind, f"On {name}", ".1%") for kind, name in KINDS.items() if kind in rows[0]]
    sentences = wording.against_rivals, wording.on_unseen_cases, wording.about_the_ceiling
    unseen = []
    if rows[0]["unseen"] is not None:
        unseen = Heading("unseen", "On unseen cases", ".1%").with_interval()
    return Section(
        "How well it predicts answers",
        " ".join(filter(None, (sentence(result) for sentence in sentences))),
        Chart(
            "accuracy",
            "Each learner’s held-out accuracy, between guessing and the ceiling.",
            partial(charts.accuracy, result),
            (7.5, 1.3 + 0.35 * len(rows)),
        ),
        Table(
            "accuracy",
            [
                Heading("learner", "Learner", wording.LEARNERS.__getitem__),
                *(*ACCURACY, *kinds),
                Heading("questions", "Questions tested", ","),
                *unseen,
            ],
        ),
    )


def _learning_curve(result: Result) -> Section:
    return Section(
        "Would more answers help?",
        wording.last_doubling(result),
        Chart(
            "learning-curve",
            "Held-out accuracy against the number of answers learned from.",
            partial(charts.learning_curve, result),
            (7.5, 3.2),
        ),
        Table(
            "learning_curve",
            [
                Heading("answers", "Answers", ","),
                *ACCURACY,
                *Heading("gain", "Gain", "+z.1%").with_interval(),
            ],
        ),
    )


def _agreement(result: Result) -> Section:
    ratings, plain = (row["same_order"] for row in result.tables["agreement"])
    return Section(
        "Do ratings and comparisons agree?",
        f"The metric learned from ratings orders {ratings:.0%} of random triplets as this one "
        f"does. Euclidean distance manages {plain:.0%}, and chance 50%. Ratings show only what "
        "moves a rating, so the two can differ even among careful people. Both are estimates, and "
        "their noise lowers these figures.",
        table=Table(
            "agreement",
            [
                Heading("metric", "Beside this metric", wording.LEARNERS.__getitem__),
                Heading("same_order", "Triplets in the same order", ".1%"),
                Heading("correlation", "Rank correlation of distances", ".2f"),
            ],
        ),
    )


def _map(result: Result) -> Section:
    return Section(
        "A map of the cases",
        f"Each mark is a case, placed by the {result.facts['learner']}: the nearer, the more "
        f"alike. The two directions hold {sum(result.facts['map_shares']):.0%} of the variance.",
        Chart(
            "map",
            "The compared cases, with those that people find alike close together.",
            partial(charts.case_map, result),
            (7.5, 4.5),
            has_links=True,
        ),
        Table(
            "map",
            [
                Heading("case", "Case"),
                Heading("x", "Main direction", ".2f"),
                Heading("y", "Second direction", ".2f"),
                Heading("comparisons", "Comparisons", ","),
            ],
        ),
        [EXPLORER, Link("Download the embedding", file=FEATURES_FILE)],
    )


def _ceiling(result: Result) -> Section:
    return Section(
        "How far people agree",
        "The ceiling is the accuracy of always giving the likelier answer, estimated from how "
        "often two answers to a question agree. The one between people bounds a metric for the "
        "whole panel. That from repeats is higher where people differ, and is quoted only if too "
        "few questions were shared.",
        table=Table(
            "ceiling",
            [
                Heading("kind", "Asked", lambda kind: KINDS[kind].capitalize()),
                Heading("between", "Between", BETWEEN.__getitem__),
                Heading("questions", "Questions", ","),
                Heading("agreement", "Agreement", ".1%"),
                *Heading("ceiling", "Ceiling", ".1%").with_interval("low", "high"),
            ],
        ),
    )


def _participants(result: Result) -> Section:
    return Section(
        "Each participant",
        wording.about_participants(result),
        table=Table(
            "participants",
            [
                *PARTICIPANT,
                Heading("answers", "Answers", ","),
                Heading("reliability", "Reliability", ".2f"),
                Heading("accuracy", "Predicted", ".0%"),
                Heading("repeats", "Repeats", ","),
                Heading("consistency", "Consistency", ".0%"),
            ],
        ),
    )
