"""The dashboard of a `metrics` result, and its sections that compare the learners."""

from collections.abc import Iterator
from functools import partial

from analysis.dashboards.estimates import Estimates
from analysis.dashboards.layout import (
    PARTICIPANT,
    Chart,
    Dashboard,
    Heading,
    Section,
    Table,
    details,
)
from analysis.dashboards.phrases import column_titles, quoted
from analysis.jobs.results import Result
from analysis.kinds.metrics import charts
from analysis.kinds.metrics.charts import LOSS_TITLES
from analysis.kinds.metrics.learned_sections import disputed, learned_sections
from analysis.kinds.shared.examples import axes_section, embedding_method, only_embedded
from analysis.kinds.shared.features import left_out_as_incomplete, never_seen
from analysis.kinds.shared.learned import leading_columns
from analysis.kinds.shared.seen import AFTER_ADVICE
from analysis.learners import PRETRAINED, learner_label
from survey.rules.prose import listed

LEARNER = Heading("learner", "Learner", learner_label)
RIVALS = {
    "regression": "a regression on each person’s own ratings",
    "best_column": "each person’s best single column",
    PRETRAINED: "the pretrained embedding",
}


def dashboard(result: Result) -> Dashboard:
    is_tested = any(row["fits"] for row in result.tables["losses"])
    sections = [] if result.facts["nothing_learned"] else learned_sections(result)
    if result.tables.get("axis_ends"):
        sections.insert(1, axes_section(result))
    if is_tested:
        sections += [_symmetric_losses(result), *details(_replication(result))]
    if result.tables.get("unseen"):
        sections.append(_unseen(result))
    if result.tables["skipped"]:
        sections += details([_skipped(result)])
    return Dashboard(_finding(result), sections, _method(result), list(_cautions(result)))


def _finding(result: Result) -> str:
    if reason := result.facts["nothing_learned"]:
        return f"No metric could be learned. {reason}"
    weights = "No single column can be told from noise, though together they predict the answers"
    if leaders := leading_columns(result):
        weights = f"The panel’s metric gives most weight to {leaders}"
    if only := only_embedded(result):
        weights = f"The ratings can be predicted from “{only}”"
    if split := disputed(result):
        weights += f"; participants disagree on which way to count {quoted(split)}"
    panel = result.tables["pooling"][0]["symmetric"]
    if panel is None:
        return f"{weights}. Participants rated too few cases to test it on held-out ones."
    rivals = [row for row in result.tables["losses"] if row["learner"] in RIVALS and row["fits"]]
    tested = f"It puts {panel:.1%} of held-out triplets in the wrong order"
    named = sorted(rivals, key=lambda row: row["symmetric"])[:1]
    named += [row for row in rivals if row["learner"] == PRETRAINED and row not in named]
    if named:
        against = (f"{row['symmetric']:.1%} for {RIVALS[row['learner']]}" for row in named)
        tested += f", against {listed(against)}"
    return f"{weights}. {tested}."


def _beside_rivals(result: Result) -> Iterator[str]:
    rows = [row for row in result.tables["against_baselines"] if row["difference"] is not None]
    verdicts = {-1: "lower than", 0: "not clearly different from", 1: "higher than"}
    for key, whose in {"pooled_difference": "The panel’s", "difference": "A personal"}.items():
        gaps = Estimates(rows, key, format="+z.3f")
        for row in rows:
            if row["baseline"] == "regression":
                verdict = f"{verdicts[gaps.direction(row)]} the regression’s"
                yield f"{whose} metric’s loss is {verdict}: {gaps.phrase(row)}."


def _symmetric_losses(result: Result) -> Section:
    others = [Heading(loss, title, ".3f") for loss, title in LOSS_TITLES.items()][1:]
    return Section(
        "How well each metric predicts held-out ratings",
        "A triplet is three cases, of which the first is rated nearer to the second than to the "
        "third. Chance gets half of them wrong. This symmetric loss comes first because it is the "
        "same whichever way the scale runs. The paper’s loss looks only upward from the lowest "
        f"rated case, and one raw column can score well on it. {' '.join(_beside_rivals(result))}",
        Chart(
            "symmetric",
            "Each learner’s symmetric triplet loss, with 95% intervals.",
            partial(charts.symmetric, result),
            (7.5, 1.5 + 0.32 * len(result.tables["losses"])),
        ),
        Table(
            "losses",
            [
                LEARNER,
                *Heading("symmetric", LOSS_TITLES["symmetric"], ".3f").with_interval(),
                *others,
                Heading("fits", "Fits", ","),
            ],
        ),
    )


def _unseen(result: Result) -> Section:
    labels = {
        "pooled": "The panel’s model",
        PRETRAINED: "The nearest cases in the pretrained embedding",
        "ceiling": "The ceiling",
    }
    found = {row["learner"]: f"{row['correlation']:z.2f}" for row in result.tables["unseen"]}
    text = (
        "On cases that it never saw, the panel’s model has a correlation of "
        f"{found['pooled']} with the mean rating. Taking the mean of the nearest cases in the "
        f"pretrained embedding gives {found[PRETRAINED]}."
    )
    if "ceiling" in found:
        text += f" Participants’ agreement allows about {found['ceiling']}."
    correlation = Heading("correlation", "Correlation", "z.2f").with_interval("low", "high")
    return Section(
        "How well it predicts a new case’s rating",
        text,
        table=Table("unseen", [Heading("learner", "Predictor", labels.__getitem__), *correlation]),
    )


def _replication(result: Result) -> Iterator[Section]:
    if not (learners := charts.replicating(result)):
        return
    size = (7.5, 1.9 + 0.45 * len(learners))
    yield Section(
        "Replication of the paper",
        "The experiment of Wang and others (2019), with its features and its one-sided rule. Lower "
        "is better. The kNN losses are the errors in predicting a rating from the nearest cases. "
        "Whiskers are 95% intervals.",
        Chart(
            "losses", "Bars of each learner’s four losses.", partial(charts.losses, result), size
        ),
    )
    triplet = [
        row
        for row in result.tables["differences"]
        if row["loss"] == "triplet" and row["learner"] in learners
    ]
    if not triplet:
        return
    gaps = Estimates(triplet, "difference")
    verdicts = [
        f"{verdict}: {listed(names)}."
        for sign, verdict in {-1: "Clearly lower", 1: "Clearly higher", 0: "Not clear"}.items()
        if (
            names := [
                learner_label(row["learner"]) for row in triplet if gaps.direction(row) == sign
            ]
        )
    ]
    yield Section(
        "Replication: difference from Euclidean distance",
        "Each fit is paired with Euclidean distance on the same participant and split. "
        f"Is the paper’s loss lower? {' '.join(verdicts)}",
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
    headings = [*PARTICIPANT, LEARNER, Heading("splits", "Splits"), Heading("reason", "Reason")]
    return Section(
        "Skipped fits",
        "These had nothing to learn from or nothing to be tested on, and count in no average.",
        table=Table("skipped", headings),
    )


def _cautions(result: Result) -> Iterator[str]:
    yield from left_out_as_incomplete(result.facts)
    if skipped := sum(row["splits"] for row in result.tables["skipped"]):
        tried = skipped + len(result.tables["fits"])
        yield (
            f"{skipped:,} of {tried:,} fits were skipped, for the reasons under “Skipped fits”. "
            "Where learners’ counts of fits differ, compare them by their paired differences."
        )
    if result.facts["participants"] == 1:
        yield "There is one participant, so nothing here shows how much people differ."
    if not result.facts.get("cases_are_sampled", True):
        yield (
            "There are hardly more cases than features, so the intervals on what was learned hold "
            "for these cases alone. Choose fewer features, or judge more cases."
        )
    if result.parameters["repeats"] == 1:
        yield "There is one split, so the losses’ intervals leave out the luck of the split."
    if unseen := result.facts.get("unseen_columns"):
        titles = column_titles(result)
        yield (
            f"The vignette does not show {quoted(titles[name] for name in unseen)}. Any weight "
            "given there comes from chance, or from correlation with what people did see."
        )
    if drawn := result.facts.get("overlaid"):
        yield never_seen(drawn)
    if result.facts.get("followed_advice"):
        yield AFTER_ADVICE


def _method(result: Result) -> list[str]:
    parameters, facts = result.parameters, result.facts
    learned = (
        "The rater model is a regression in which every participant has their own level and "
        "slopes, and every case its own level. The panel’s distance between two cases is the root "
        "mean square, over participants, of the gap between the ratings that they would give. A "
        "personal metric uses one participant’s slopes, shrunk toward the panel’s. Those described "
        "and offered here use all the ratings. Intervals on shares and trade-offs treat both "
        "participants and cases as samples, and take each column’s spread as it is among the "
        "judged cases. Numbers may curve, by natural cubic splines. Each column’s mean slopes are "
        "shrunk by what noise would give them, and differences between participants count only "
        "in a column that is clear by Holm’s correction."
    )
    return [
        f"{learned} A metric learned from people carries their biases: it shows what they treat as "
        "alike, not what is just.",
        *embedding_method(
            result,
            "Ridge regression finds the direction in which ratings rise, and the rater model takes "
            "that and four principal components. It sees each case where the other cases’ ratings "
            "place it.",
        ),
        f"In each split, {parameters['train_share']:.0%} of the {facts['cases']:,} judged cases "
        "train and the rest are held out, the same for every participant and learner. Features "
        "are scaled on the training cases. Only the panel’s model reads other people’s ratings. A "
        "reported loss is the mean over participants of their means over splits.",
        "In the symmetric loss, cases a, b and c form a triplet when b’s rating is nearer to a’s "
        "than c’s is; in the paper’s, when b is rated no lower than a, and c higher than b. Every "
        "held-out triplet counts, and a tie counts as half. The kNN losses weigh the "
        f"{parameters['k']} nearest training cases by the inverse of their distance.",
        "Fits are not independent: they share participants, and splits overlap. So the losses’ "
        "intervals add the variance between participants to the variance between splits, the "
        "second with Nadeau and Bengio’s correction for the overlap.",
    ]
