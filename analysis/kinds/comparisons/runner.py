"""The units of a `comparisons` job."""

import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.comparisons import tables
from analysis.kinds.comparisons.fitting import fit_embedding, fit_metric, held_out_cases, raters_of
from analysis.kinds.comparisons.wording import FOLDS
from analysis.kinds.shared.asked import asked_of
from analysis.kinds.shared.axes import axis_tables
from analysis.kinds.shared.encoding import as_embedded, embedding_names
from analysis.kinds.shared.explorer import features_file
from analysis.kinds.shared.features import unseen_columns
from analysis.kinds.shared.files import FEATURES_FILE, POOLED_FILE
from analysis.kinds.shared.learned import (
    DRAWS_STORED,
    NO_BETTER_THAN_CHANCE,
    beats_chance,
    no_importance,
)
from analysis.kinds.shared.panel import described_panel, encode_panel
from analysis.learners import PRETRAINED
from analysis.metric_learning import Metric, NothingToLearn
from analysis.metric_learning.comparison_measures import Refits
from analysis.metric_learning.features import Feature
from analysis.metric_learning.metric import column_shares, column_spreads
from analysis.metric_learning.mixed import MixedEmbedding, MixedMetric, held_out_hits
from analysis.statistics.intervals import ConfidenceInterval

# The result says when there was nothing to learn, so the worker's log need not.
warnings.filterwarnings("ignore", category=NothingToLearn)

FEWEST_TESTED = 10
# A large study gets fewer refits for its intervals, down to the fewest that give one.
ANSWERS_REFITTED, FEWEST_REFITS = 2_000_000, 20


def hold_out(work: Work, learner: str, share: float, fold: int) -> dict[str, Any]:
    """Learn from a share of the answers outside a fold, and predict those in it."""
    asked, test = asked_of(work), _folds(work) == fold
    # The smaller shares lie within the larger, as in a study that grows.
    others = np.random.default_rng(work.seed("curve", fold)).permutation(np.flatnonzero(~test))
    train = np.zeros_like(test)
    train[others[: max(round(share * len(others)), 1)]] = True
    found = np.empty(0)
    if test.any():
        is_metric = learner == "metric"
        points = (
            fit_metric(work, train).fitted if is_metric else fit_embedding(work, train)
        ).points_
        found = held_out_hits(points, asked.questions, asked.alike, train)[test]
    return {"share": share, "answers": int(train.sum()), "hits": found}


def hold_out_cases(work: Work, fold: int) -> dict[str, np.ndarray]:
    """Learn from the questions about other cases, and predict those among the fold's alone.

    Gives the answers tested as `rows`, and their hits under the metric and each rival.
    """
    asked = asked_of(work)
    is_out = held_out_cases(work, fold)[asked.questions]
    is_case = asked.questions >= 0
    train = ~(is_out & is_case).any(axis=1)
    test = (is_out | ~is_case).all(axis=1) & ~asked.is_adaptive
    if train.sum() < FEWEST_TESTED or not test.any():
        return {}
    fitted, encoder, X, _ = fit_metric(work, train, fold)
    places = {"metric": fitted.points_, **_rivals(work, encoder.features_, X)}
    rows = train | test
    answers = asked.questions[rows], asked.alike[rows], train[rows]
    hits = {name: held_out_hits(points, *answers)[test[rows]] for name, points in places.items()}
    return {"rows": np.flatnonzero(test), **hits}


def fit_everything(work: Work, learner: str) -> dict[str, Any]:
    asked = asked_of(work)
    if learner == "embedding":
        return _placement(work, fit_embedding(work, slice(None)))
    fitted, encoder, X, evidence = fit_metric(work, slice(None))
    found = _placement(work, fitted)
    if fitted.fallback_reason_:
        return found
    clear = evidence.clear
    spreads, answers = column_spreads(encoder.features_, X), (X, asked.questions, asked.alike)
    shares = column_shares(fitted.components_, spreads)
    # These read every column, so that a faint but real cue is not missing from them all.
    refits = Refits.of(
        *(fitted, *answers),
        participants=raters_of(work, slice(None)),
        n_resamples=_refits(work) or FEWEST_REFITS,
        seed=work.seed("intervals"),
    )
    intervals = {
        column: ConfidenceInterval(share, np.nan, np.nan) for column, share in shares.items()
    }
    if _refits(work):
        intervals = refits.intervals(shares, spreads, clear)
    origin = f"The metric in the study {work.job.study.slug}, from comparisons."
    description = f"{origin} {work.job.simulation_mark}".strip()
    drawn = (one.T @ one for one in refits.draws[:DRAWS_STORED])
    return found | {
        "metric": Metric.from_fitted(encoder, fitted, description, drawn).to_json(),
        "p": evidence.p,
        "importance": [
            {"column": column, **intervals[column].cells("share"), "clear": column in clear}
            for column in sorted(shares, key=lambda column: -shares[column])
        ],
    }


def conclude(work: Work) -> Findings:
    asked, features = asked_of(work), work.parameters["features"]
    learners = ["metric", "embedding"] if features else ["embedding"]
    main, embedding = (work.output("fit_everything", learner=learners[at]) for at in (0, -1))
    facts: dict[str, Any] = {
        "learner": learners[0],
        "participants": len(asked.participants),
        "cases": len(asked.cases),
        "triplets": np.isnan(asked.alike).sum(),
        "odd_ones": asked.is_odd_one.sum(),
        "pairs": asked.is_pair.sum(),
        "adaptive": asked.is_adaptive.sum(),
        "imported": (work.answers.comparisons["selection"] == "imported").any(),
        "nothing_learned": main["nothing_learned"],
    }
    if main["nothing_learned"]:
        return Findings({name: [] for name in tables.NAMES}, facts)

    arrays, files, rivals = {"embedding": embedding["points"]}, {}, {}
    importance = main.get("importance", [])
    if features:
        metric = Metric.from_json(main["metric"])
        arrays["features"] = metric.encode(asked.cases)
        rivals = _rivals(work, metric.features, arrays["features"])
        if rated := _from_ratings(work):
            rivals["ratings"] = rated.transform(asked.cases)
            shares = rated.importance(asked.cases)
            importance = [row | {"ratings_share": shares[row["column"]]} for row in importance]
        files[POOLED_FILE] = main["metric"].encode()
        facts |= {
            "bootstraps": _refits(work),
            "logged": [
                one.column for one in metric.features if one.value == "log1p" and one.is_straight
            ],
            "curved": list(dict.fromkeys(one.column for one in metric.features if one.knots)),
            "unseen_columns": unseen_columns(work.answers, features),
        }
    files[FEATURES_FILE] = features_file(asked.cases.index, **arrays)

    curve = list(_curve(work, learners[0]))
    hits = {learner: list(_curve(work, learner))[-1][1] for learner in learners}
    hits |= {name: _rival_hits(work, points) for name, points in rivals.items()}
    ceilings, unseen = tables.ceilings(asked), _unseen_hits(work)
    shading = importance[0]["column"] if importance else None
    shading = None if shading in work.embeddings else shading
    case_map, facts["map_shares"] = tables.case_map(asked, main["points"], shading)
    origins = work.answers.participants["origin"]
    found: dict[str, pd.DataFrame | list[Row]] = {
        "accuracy": (accuracy := tables.accuracy(asked, hits, unseen)),
        "differences": tables.differences(asked, hits),
        "ceiling": ceilings,
        "importance": importance,
        "learning_curve": tables.learning_curve(asked, curve),
        "agreement": tables.agreement(main["points"], rivals, work.seed("agreement")),
        "map": case_map,
        "participants": tables.participants(asked, origins, main["reliability"], curve[-1][1]),
    }
    facts |= tables.bounds(asked, curve[-1][1], ceilings)
    if work.embeddings:
        facts |= {"embeddings": embedding_names(work), "captured": tables.captured(accuracy, facts)}
    error, chance = tables.error(asked, curve[-1][1]), 1 - (facts["guessing"] or 0.5)
    if features and not beats_chance(main["p"], error, chance=chance):
        found |= {"importance": no_importance(features), "map": [], "agreement": []}
        return Findings(found, facts | {"nothing_learned": NO_BETTER_THAN_CHANCE})
    if features:
        clear = [row["column"] for row in importance if row["clear"]]
        found |= axis_tables(work, metric, asked.cases, clear)
    return Findings(found, facts, files)


def _folds(work: Work) -> np.ndarray:
    """Each answer's fold, or −1 for one that is always learned from.

    Answers about the same cases share a fold, so no question is both learned from and tested.
    """
    asked = asked_of(work)
    tested = np.unique(asked.company[~asked.is_adaptive])
    folds = np.full(asked.company.max() + 1, -1)
    if len(tested) >= FEWEST_TESTED:
        folds[tested] = np.random.default_rng(work.seed("folds")).permutation(len(tested)) % FOLDS
    return folds[asked.company]


def _placement(work: Work, fitted: MixedMetric | MixedEmbedding) -> dict[str, Any]:
    everyone = range(len(asked_of(work).participants))
    return {
        "nothing_learned": fitted.fallback_reason_,
        "points": fitted.points_,
        "reliability": fitted.reliability_.reindex(everyone).to_numpy(),
    }


def _refits(work: Work) -> int:
    most = max(ANSWERS_REFITTED // len(asked_of(work).rater), FEWEST_REFITS)
    return min(work.parameters["bootstraps"], most)


def _curve(work: Work, learner: str) -> Iterator[tuple[int, np.ndarray]]:
    """For each share, smallest first: the answers learned from, and every answer's hit."""
    outputs = list(work.outputs("hold_out", learner=learner))
    for start in range(0, len(outputs), FOLDS):
        own = outputs[start : start + FOLDS]
        answers = round(np.mean([output["answers"] for output in own]))
        yield answers, _joined(work, [output["hits"] for output in own])


def _rivals(work: Work, features: Sequence[Feature], X: np.ndarray) -> dict[str, np.ndarray]:
    """The cases' places under the distances that learn nothing from the answers."""
    # A curved column has several features, and would count several times.
    rivals = {"euclidean": X[:, [not one.knots for one in features]]}
    if work.embeddings:
        rivals[PRETRAINED] = _pretrained(work.job.public_id, work)
    return rivals


@lru_cache(maxsize=1)
def _pretrained(job_id: str, work: Work) -> np.ndarray:
    return as_embedded(work, asked_of(work).cases)


def _unseen_hits(work: Work) -> dict[str, np.ndarray]:
    """Every answer's hit while all its cases were held out, and NaN if they never were."""
    folds = [pd.DataFrame(own) for own in work.outputs("hold_out_cases") if own]
    if not folds:
        return {}
    hits = pd.concat(folds).groupby("rows").mean().reindex(range(len(asked_of(work).rater)))
    return {str(learner): own.to_numpy() for learner, own in hits.items()}


def _rival_hits(work: Work, points: np.ndarray) -> np.ndarray:
    asked, folds = asked_of(work), _folds(work)
    tests = (folds == fold for fold in range(FOLDS))
    return _joined(
        work, [held_out_hits(points, asked.questions, asked.alike, ~test)[test] for test in tests]
    )


def _joined(work: Work, by_fold: list[np.ndarray]) -> np.ndarray:
    """Every answer's hit. It is NaN for those chosen adaptively, which are harder than most."""
    folds = _folds(work)
    hits = np.full(len(folds), np.nan)
    for fold, own in enumerate(by_fold):
        hits[folds == fold] = own
    return np.where(asked_of(work).is_adaptive, np.nan, hits)


def _from_ratings(work: Work) -> Metric | None:
    """The metric that a `metrics` job would learn from the same participants and columns."""
    if work.answers.numbers(work.answers.instrument.measure).empty:
        return None
    panel = described_panel(work)
    encoder, X = encode_panel(work)
    fitted = panel.fit_metric(X, features=encoder.features_)
    return None if fitted.fallback_reason_ else Metric.from_fitted(encoder, fitted)
