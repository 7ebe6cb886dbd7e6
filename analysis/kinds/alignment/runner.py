"""The units of an `alignment` job: one for people's metric, and one for each model."""

import warnings
from typing import Any

import numpy as np

from analysis.dashboards.estimates import Estimates
from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.alignment.agreement import Agreement
from analysis.kinds.alignment.attributes import Attributes, attributes_of
from analysis.kinds.alignment.responses import Responses, questions_of
from analysis.kinds.alignment.weights import coverage, weights
from analysis.kinds.shared.language_models import names_of, outdated
from analysis.kinds.shared.seen import columns_seen_in, drawn_titles
from analysis.metric_learning import NothingToLearn
from analysis.metric_learning.comparisons import triplet_margins
from analysis.metric_learning.metric import column_shares, column_spreads
from analysis.statistics.multiplicity import RARE_ALARMS, holm
from analysis.statistics.rater_model import TooFewAnswers
from survey.rules.comparisons import ODD

# The result says when there was nothing to learn, so the worker's log need not.
warnings.filterwarnings("ignore", category=NothingToLearn)

FEWEST_ANSWERS = 5
TRIPLETS = 20_000
TABLES = ("agreement", "stand_in", "effects", "metrics", "shares", "cases", "position")


def learn_people(work: Work) -> dict[str, Any]:
    """Their metric, and distances to set a model's beside."""
    people = _people(work)
    if not (attributes := _attributes(work, people)):
        return {"metric": None}
    people = attributes.described(people)
    if (components := attributes.learn(people)) is None:
        return {"metric": None}
    random, everyone = np.random.default_rng(work.seed("halves")), people.rows["participant"]
    is_first = everyone.isin(random.permutation(everyone.unique())[::2])

    def points(given: Responses) -> np.ndarray | None:
        learned = None if given.rows.empty else attributes.learn(given)
        return None if learned is None else attributes.encoded @ learned.T

    metric = _describe(attributes, components)
    average = points(people.once_each()) if people.question else None
    halves = points(people.where(is_first)), points(people.where(~is_first))
    rivals = {
        "of_average": _distance(work, average, metric["points"]),
        "between_halves": _distance(work, *halves),
    }
    return {"metric": metric, "rivals": rivals}


def compare(work: Work, name: str) -> dict[str, Any]:
    """One model's rows of each table or, if it has no views to compare, the reason."""
    people, model = _people(work), _model(work, name)
    if model.rows["condition"].any():
        people = people.where(people.rows["condition"].isin(model.rows["condition"]))
        people, model = people.within_conditions(), model.within_conditions()
    if model.rows.empty or people.rows.empty:
        return {"obstacle": "unasked"}
    position = model.position()
    found: dict[str, Any] = {"position": [position._asdict()] if position else []}
    if position and position.follows_position:
        return found | {"obstacle": "position"}
    if model.once_each().rows["value"].round(9).nunique() < 2:
        return found | {"obstacle": "constant"}
    if len(agreement := Agreement(people, model)) >= FEWEST_ANSWERS:
        figures, epsilon = agreement.figures(), work.parameters["epsilon"]
        found["agreement"], found["cases"] = [figures], agreement.parted()
        found["stand_in"] = [agreement.stand_in(epsilon, beats_chance=figures["beats_chance"])]
    found["coverage"] = coverage(people, model)
    if attributes := _attributes(work, _people(work)):
        try:
            has_weights = people.question or work.parameters["question"] != ODD
            found["effects"] = list(weights(attributes, people, model)) if has_weights else []
        except TooFewAnswers:
            found["too_few"] = True
        # One asking of each page stands for a rating. A comparison's metric takes them all.
        components = attributes.learn(model.once_each() if model.question else model)
        found["metric"] = None if components is None else _describe(attributes, components)
    return found


def conclude(work: Work) -> Findings:
    people, theirs = _people(work), work.output("learn_people")
    models = {name: work.output("compare", name=name) for name in work.parameters["models"]}
    tables: dict[str, list[Row]] = {table: [] for table in TABLES}
    for name, own in models.items():
        untested = {"people": 0, "winning_rate": None, "advantage": None, "passes": False}
        own.setdefault("stand_in", [untested])
        if theirs["metric"] and own.get("metric"):
            own |= _beside(work, own["metric"], theirs)
        for table, rows in tables.items():
            rows += [{"model": name, **row} for row in own.get(table, [])]
    tables["effects"] = Estimates(tables["effects"], "difference").marked()
    for row, p in zip(rows := tables["agreement"], holm([row["p"] for row in rows]), strict=True):
        row["clear"] = bool(p < RARE_ALARMS)
    parted = [row["cases"] for row in tables["cases"]]
    tables["cases"] = [row | {"cases": ", ".join(row["cases"])} for row in tables["cases"]]

    def each(key: str) -> dict[str, Any]:
        return {name: own[key] for name, own in models.items() if key in own}

    question = people.question
    facts = {
        "question": questions_of(work.answers.instrument)[work.parameters["question"]],
        "yes": question.affirmative.label if question and question.is_binary else None,
        "is_comparison": question is None,
        "is_quantity": people.is_quantity,
        "protected": [name for name, column in columns_seen_in(work).items() if column.protected],
        "obstacles": each("obstacle"),
        "coverage": each("coverage"),
        "too_few": list(each("too_few")),
        "without_metric": [name for name, metric in each("metric").items() if metric is None],
        "parted": parted,
        "drawn": drawn_titles(work),
        "cautions": list(outdated(work.model_answers, list(models))),
    }
    return Findings(tables, facts)


def _people(work: Work) -> Responses:
    return Responses.of_people(work.answers, work.parameters["question"])


def _model(work: Work, name: str) -> Responses:
    """Its answers in the conditions that these people were in, or else in none."""
    model = Responses.of(work.model_answers, work.parameters["question"])
    conditions = {"", *work.answers.participants["condition"]}
    is_own = model.rows["participant"].map(names_of(work.model_answers)) == name
    return model.where(is_own & model.rows["condition"].isin(conditions))


def _attributes(work: Work, people: Responses) -> Attributes | None:
    can_weigh = people.has_direction or people.question is None
    return attributes_of(work, people) if work.parameters["features"] and can_weigh else None


def _describe(attributes: Attributes, components: np.ndarray) -> dict[str, Any]:
    spreads = column_spreads(attributes.encoder.features_, attributes.encoded)
    return {
        "points": attributes.encoded @ components.T,
        "shares": column_shares(components, spreads),
    }


def _beside(work: Work, its: dict[str, Any], people: dict[str, Any]) -> dict[str, list[Row]]:
    theirs = people["metric"]
    distance = _distance(work, its["points"], theirs["points"])
    return {
        "metrics": [{"distance": distance, **people["rivals"]}],
        "shares": [
            {"column": column, "people": share, "share": its["shares"][column]}
            for column, share in theirs["shares"].items()
        ],
    }


def _distance(work: Work, points: np.ndarray | None, others: np.ndarray | None) -> float:
    """The share of triplets in which two metrics differ on the nearer case. A tie is half-way."""
    if points is None or others is None:
        return np.nan
    random = np.random.default_rng(work.seed("triplets"))
    triplets = random.integers(len(points), size=(TRIPLETS, 3))
    triplets = triplets[(triplets != np.roll(triplets, 1, axis=1)).all(axis=1)]
    one, other = (np.sign(triplet_margins(own, triplets).round(9)) for own in (points, others))
    return float(np.abs(one - other).mean() / 2)
