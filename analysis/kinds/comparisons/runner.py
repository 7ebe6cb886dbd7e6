"""The units of a `comparisons` job."""

import warnings
from collections.abc import Iterator
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.comparisons import tables
from analysis.kinds.comparisons.wording import FOLDS
from analysis.kinds.shared.asked import asked_of
from analysis.kinds.shared.encoding import encode_cases, known_as_seen
from analysis.kinds.shared.explorer import features_file
from analysis.kinds.shared.features import unseen_columns
from analysis.kinds.shared.files import FEATURES_FILE, POOLED_FILE
from analysis.kinds.shared.learned import (
    DRAWS_STORED,
    NO_BETTER_THAN_CHANCE,
    beats_chance,
    no_importance,
)
from analysis.kinds.shared.panel import described_panel
from analysis.metric_learning import FeatureEncoder, Metric, NothingToLearn
from analysis.metric_learning.comparison_evidence import ComparisonEvidence
from analysis.metric_learning.comparison_measures import Refits
from analysis.metric_learning.metric import column_shares, column_spreads
from analysis.metric_learning.mixed import MixedEmbedding, MixedMetric, held_out_hits
from analysis.statistics.intervals import ConfidenceInterval

# The result says when there was nothing to learn, so the worker's log need not.
warnings.filterwarnings("ignore", category=NothingToLearn)

FEWEST_TESTED = 10
# With fewer answers, looking for curves would only blunt the columns' tests.
FEWEST_FOR_CURVES = 100
# A large study gets fewer refits for its intervals, down to the fewest that give one.
ANSWERS_REFITTED, FEWEST_REFITS = 2_000_000, 20


class LearnedMetric(NamedTuple):
    fitted: MixedMetric
    encoder: FeatureEncoder
    evidence: ComparisonEvidence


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
        points = (_fit_metric(work, train).fitted if is_metric else _embed(work, train)).points_
        found = held_out_hits(points, asked.questions, asked.alike, train)[test]
    return {"share": share, "answers": int(train.sum()), "hits": found}


def fit_everything(work: Work, learner: str) -> dict[str, Any]:
    asked = asked_of(work)
    if learner == "embedding":
        return _placement(work, _embed(work, slice(None)))
    fitted, encoder, evidence = _fit_metric(work, slice(None))
    found = _placement(work, fitted)
    if fitted.fallback_reason_:
        return found
    X, clear = encoder.transform(asked.cases), evidence.clear
    spreads, answers = column_spreads(encoder.features_, X), (X, asked.questions, asked.alike)
    shares = column_shares(fitted.components_, spreads)
    # These read every column, so that a faint but real cue is not missing from them all.
    refits = Refits.of(
        *(fitted, *answers),
        participants=_raters(work, slice(None)),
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
        # A curved column has several features, and would count several times.
        rivals["euclidean"] = arrays["features"][:, [not one.knots for one in metric.features]]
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
    ceilings = tables.ceilings(asked)
    case_map, facts["map_shares"] = tables.case_map(asked, main["points"], importance)
    origins = work.answers.participants["origin"]
    found: dict[str, pd.DataFrame | list[Row]] = {
        "accuracy": tables.accuracy(asked, hits),
        "differences": tables.differences(asked, hits),
        "ceiling": ceilings,
        "importance": importance,
        "learning_curve": tables.learning_curve(asked, curve),
        "agreement": tables.agreement(main["points"], rivals, work.seed("agreement")),
        "map": case_map,
        "participants": tables.participants(asked, origins, main["reliability"], curve[-1][1]),
    }
    facts |= tables.bounds(asked, curve[-1][1], ceilings)
    error, chance = tables.error(asked, curve[-1][1]), 1 - (facts["guessing"] or 0.5)
    if features and not beats_chance(main["p"], error, chance=chance):
        found |= {"importance": no_importance(features), "map": [], "agreement": []}
        return Findings(found, facts | {"nothing_learned": NO_BETTER_THAN_CHANCE})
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


def _embed(work: Work, rows: np.ndarray | slice) -> MixedEmbedding:
    asked, learner = asked_of(work), MixedEmbedding(random_state=work.seed("fit"))
    answers = asked.questions[rows], asked.alike[rows], _raters(work, rows)
    return learner.fit(np.empty(len(asked.cases)), *answers)


def _fit_metric(work: Work, rows: np.ndarray | slice) -> LearnedMetric:
    """Its scales, curves and columns are all chosen by these answers alone."""
    asked, seed = asked_of(work), work.seed("fit")
    questions, alike, raters = asked.questions[rows], asked.alike[rows], _raters(work, rows)
    may_curve = len(questions) >= FEWEST_FOR_CURVES
    logged, plain = (
        encode_cases(work, asked.cases, fit_scales=fit, explains=may_curve) for fit in (True, False)
    )

    def straight_loss(encoded: tuple[FeatureEncoder, np.ndarray]) -> float:
        is_straight = np.array([not feature.knots for feature in encoded[0].features_])
        trial = MixedMetric(penalty=1, tol=1e-5, random_state=seed)
        return trial.fit(encoded[1], questions, alike, raters, is_straight).loss_

    encoder, X = logged
    if logged[0].features_ != plain[0].features_:
        # Skewed columns go on a log scale only if these answers are better explained that way.
        encoder, X = min(logged, plain, key=straight_loss)
    is_known = known_as_seen(work, asked.cases)[questions] | (questions < 0)
    evidence = ComparisonEvidence.of(
        encoder.features_, X, questions, alike, asked.rater[rows], is_known.all(axis=1)
    )
    kept = [not one.knots or one.column in evidence.curved for one in encoder.features_]
    encoder = encoder.with_features(compress(encoder.features_, kept))
    counted = np.array([one.column in evidence.counted for one in encoder.features_])
    fitted = MixedMetric(random_state=seed).fit(X[:, kept], questions, alike, raters, counted)
    return LearnedMetric(fitted, encoder, evidence)


def _placement(work: Work, fitted: MixedMetric | MixedEmbedding) -> dict[str, Any]:
    everyone = range(len(asked_of(work).participants))
    return {
        "nothing_learned": fitted.fallback_reason_,
        "points": fitted.points_,
        "reliability": fitted.reliability_.reindex(everyone).to_numpy(),
    }


def _raters(work: Work, rows: np.ndarray | slice) -> np.ndarray | None:
    """One participant alone has nobody to be more or less reliable than."""
    asked = asked_of(work)
    return asked.rater[rows] if len(asked.participants) > 1 else None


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
    encoder, X = encode_cases(work, panel.cases, fit_scales=True, explains=True)
    fitted = panel.fit_metric(X, features=encoder.features_)
    return None if fitted.fallback_reason_ else Metric.from_fitted(encoder, fitted)
