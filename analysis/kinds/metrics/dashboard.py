"""The dashboard of a `metrics` result, and its sections that compare the learners."""

from collections.abc import Iterator
from functools import partial

from analysis.dashboards.layout import PARTICIPANT, Chart, Dashboard, Heading, Section, Table
from analysis.jobs.results import Result
from analysis.kinds.metrics import charts
from analysis.kinds.metrics.learned_sections import learned_sections
from analysis.kinds.metrics.wording import (
    LOSS_TITLES,
    column_titles,
    direction,
    learner_label,
)
from survey.rules.prose import listed

LEARNER = Heading("learner", "Learner", learner_label)


def dashboard(result: Result) -> Dashboard:
    sections = [*_comparison(result)]
    if not result.facts["nothing_learned"]:
        sections += learned_sections(result)
    if result.tables["skipped"]:
        sections.append(_skipped(result))
    return Dashboard(_finding(result), sections, _method(result), list(_cautions(result)))


def _finding(result: Result) -> str:
    if reason := result.facts["nothing_learned"]:
        return f"No metric could be learned. {reason}"
    top = column_titles(result)[result.tables["importance"][0]["column"]]
    weighs = f"The panel’s metric gives most weight to “{top}”."
    scored = {row["learner"]: row["triplet"] for row in result.tables["losses"] if row["fits"]}
    if not scored:
        return f"{weighs} Participants rated too few cases to test it on held-out ones."
    best = min(scored, key=scored.__getitem__)
    sentence = (
        f"{learner_label(best)} puts {scored[best]:.1%} of held-out triplets in the wrong order"
    )
    if len(scored) > 1:
        sentence += ", the fewest of the learners tried"
    if best != "euclidean" and "euclidean" in scored:
        sentence += f", against {scored['euclidean']:.1%} for Euclidean distance"
    return f"{sentence}. {weighs}"


def _comparison(result: Result) -> Iterator[Section]:
    if not any(row["fits"] for row in result.tables["losses"]):
        return
    size = (7.5, 1.9 + 0.45 * len(result.tables["losses"]))
    yield Section(
        "How well each learner predicts held-out ratings",
        "Lower is better. A triplet is three cases, of which the ratings say that the first is "
        "closer to the second than to the third; chance gets half of them wrong. The kNN losses "
        "are the errors in predicting a rating from the nearest cases. Whiskers are 95% intervals.",
        Chart(
            "losses", "Bars of each learner’s four losses.", partial(charts.losses, result), size
        ),
        Table(
            "losses",
            [
                LEARNER,
                *(Heading(loss, title, ".3f") for loss, title in LOSS_TITLES.items()),
                Heading("fits", "Fits", ","),
            ],
        ),
    )
    triplet = [row for row in result.tables["differences"] if row["loss"] == "triplet"]
    if not triplet:
        return
    verdicts = [
        f"{verdict}: {listed(names)}."
        for sign, verdict in {-1: "Clearly lower", 1: "Clearly higher", 0: "Not clear"}.items()
        if (names := [learner_label(row["learner"]) for row in triplet if direction(row) == sign])
    ]
    yield Section(
        "Difference from Euclidean distance",
        "Each fit is paired with Euclidean distance on the same participant and split. "
        f"Is the triplet loss lower? {' '.join(verdicts)}",
        Chart(
            "differences",
            "Each learner’s paired difference from Euclidean distance, with 95% intervals.",
            partial(charts.differences, result),
            size,
        ),
        Table(
            "differences",
            [
                Heading("loss", "Loss", LOSS_TITLES.__getitem__),
                LEARNER,
                *Heading("difference", "Difference", "+.3f").with_interval("low", "high"),
            ],
        ),
    )


def _skipped(result: Result) -> Section:
    return Section(
        "Skipped fits",
        "These had nothing to learn from or nothing to be tested on, and count in no average.",
        table=Table(
            "skipped",
            [
                *PARTICIPANT,
                LEARNER,
                Heading("splits", "Splits"),
                Heading("reason", "Reason"),
            ],
        ),
    )


def _cautions(result: Result) -> Iterator[str]:
    if skipped := sum(row["splits"] for row in result.tables["skipped"]):
        tried = skipped + len(result.tables["fits"])
        yield (
            f"{skipped:,} of {tried:,} fits were skipped, for the reasons in the last table. "
            "Where learners’ counts of fits differ, compare them by their paired differences."
        )
    if result.facts["participants"] == 1:
        yield "There is one participant, so nothing here shows how much people differ."
    if result.parameters["repeats"] == 1:
        yield "There is one split, so the losses’ intervals leave out the luck of the split."
    if unseen := result.facts.get("unseen_columns"):
        titles = column_titles(result)
        yield (
            f"The vignette does not show {listed(f'“{titles[name]}”' for name in unseen)}. Any "
            "weight given there comes from chance, or from correlation with what people did see."
        )


def _method(result: Result) -> list[str]:
    parameters, facts = result.parameters, result.facts
    share = parameters["train_share"]
    return [
        f"In each split, {share:.0%} of the {facts['cases']:,} judged cases train and the rest are "
        "held out, the same for every participant and learner. Features are standardised on the "
        "training cases. Each learner is fitted to one participant’s ratings at a time, and a "
        "reported loss is the mean over participants of their means over splits.",
        "Cases a, b and c form a triplet when b is rated no lower than a, and c higher than b; in "
        "the symmetric loss, when b’s rating is nearer to a’s than c’s is. Every held-out triplet "
        f"counts, and a tie counts as half. The kNN losses weigh the {parameters['k']} nearest "
        "training cases by the inverse of their distance.",
        "Fits are not independent: they share participants, and splits overlap. So the intervals "
        "add the variance between participants to the variance between splits, the second with "
        "Nadeau and Bengio’s correction for the overlap.",
        "The pooled metric is the ordinal learner on everyone’s triplets, and a personal metric is "
        "one participant’s, shrunk toward it. Those described and offered here use all the "
        "ratings. Their intervals come from resampling both participants and cases. A metric "
        "learned from people carries their biases: it shows what they treat as alike, not what "
        "is just.",
    ]
