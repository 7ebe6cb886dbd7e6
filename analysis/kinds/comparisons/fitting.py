"""Fitting a metric or an embedding to some of a `comparisons` job's answers."""

from dataclasses import replace
from functools import lru_cache, partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from analysis.jobs.work import Work
from analysis.kinds.comparisons.wording import CASE_FOLDS
from analysis.kinds.shared.asked import asked_of
from analysis.kinds.shared.encoding import encode_cases, known_as_seen
from analysis.metric_learning import FeatureEncoder
from analysis.metric_learning.comparison_evidence import ComparisonEvidence
from analysis.metric_learning.mixed import MixedEmbedding, MixedMetric
from analysis.metric_learning.twins import find_twins

# With fewer answers, looking for curves would only blunt the columns' tests.
FEWEST_FOR_CURVES = 100

Encoded = tuple[FeatureEncoder, np.ndarray]


class LearnedMetric(NamedTuple):
    fitted: MixedMetric
    encoder: FeatureEncoder
    X: np.ndarray
    evidence: ComparisonEvidence


def fit_embedding(work: Work, rows: np.ndarray | slice) -> MixedEmbedding:
    asked, learner = asked_of(work), MixedEmbedding(random_state=work.seed("fit"))
    answers = asked.questions[rows], asked.alike[rows], raters_of(work, rows)
    return learner.fit(np.empty(len(asked.cases)), *answers)


def fit_metric(work: Work, rows: np.ndarray | slice, case_fold: int | None = None) -> LearnedMetric:
    """Its scales, curves and columns are all chosen by these answers alone.

    Nothing is taken from the cases in `case_fold`, not even their spread.
    """
    asked = asked_of(work)
    questions, alike, raters = asked.questions[rows], asked.alike[rows], raters_of(work, rows)
    learner = partial(MixedMetric, embedded=bool(work.embeddings), random_state=work.seed("fit"))
    twins = find_twins(work.embeddings, asked.cases) if work.embeddings else None

    def straight_loss(encoded: Encoded) -> float:
        is_straight = np.array([not feature.knots for feature in encoded[0].features_])
        trial = learner(penalty=1, tol=1e-5)
        return trial.fit(encoded[1], questions, alike, raters, is_straight).loss_

    may_curve = len(questions) >= FEWEST_FOR_CURVES
    offered = _encodings(work.job.public_id, work, case_fold, may_curve=may_curve)
    # Skewed columns go on a log scale only if these answers are better explained that way.
    encoder, X = min(offered, key=straight_loss) if len(offered) > 1 else offered[0]
    is_known = known_as_seen(work, asked.cases)[questions] | (questions < 0)
    answers = questions, alike, asked.rater[rows], is_known.all(axis=1)
    evidence = ComparisonEvidence.of(encoder.features_, X, *answers)
    read = {*evidence.clear} & {*work.embeddings}
    if read and {*evidence.clear} - read:
        # A column that goes with what people heed in a text must add to the text as it is learned.
        is_read = np.array([one.column in read for one in encoder.features_])
        learned = X.copy()
        learned[:, is_read] = learner().fit(X, questions, alike, raters, is_read, twins).points_
        still = read | {*ComparisonEvidence.of(encoder.features_, learned, *answers).clear}
        evidence = replace(evidence, clear=[name for name in evidence.clear if name in still])
    kept = [not one.knots or one.column in evidence.curved for one in encoder.features_]
    encoder = encoder.with_features(compress(encoder.features_, kept))
    counted = np.array([one.column in evidence.counted for one in encoder.features_])
    fitted = learner().fit(X[:, kept], questions, alike, raters, counted, twins)
    return LearnedMetric(fitted, encoder, X[:, kept], evidence)


def raters_of(work: Work, rows: np.ndarray | slice) -> np.ndarray | None:
    """One participant alone has nobody to be more or less reliable than."""
    asked = asked_of(work)
    return asked.rater[rows] if len(asked.participants) > 1 else None


def held_out_cases(work: Work, case_fold: int) -> np.ndarray:
    """A mask. The cases are dealt out afresh after every `CASE_FOLDS` folds."""
    deal, fold = divmod(case_fold, CASE_FOLDS)
    random = np.random.default_rng(work.seed("cases", deal))
    groups = find_twins(work.embeddings, asked_of(work).cases)
    return random.permutation(groups.max() + 1)[groups] % CASE_FOLDS == fold


# Most of a job's fits are to the same cases.
@lru_cache(maxsize=2)
def _encodings(job_id: str, work: Work, case_fold: int | None, *, may_curve: bool) -> list[Encoded]:
    """With skewed columns on a log scale and, if there are any, without."""
    cases = asked_of(work).cases
    train = slice(None) if case_fold is None else ~held_out_cases(work, case_fold)
    logged = encode_cases(work, cases, train=train, fit_scales=True, explains=may_curve)
    asked_for = work.parameters["log1p"]
    if all(one.value != "log1p" or one.column in asked_for for one in logged[0].features_):
        return [logged]
    return [logged, encode_cases(work, cases, train=train, explains=may_curve)]
