"""The units of a `metrics` job."""

import warnings
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings
from analysis.jobs.work import Work
from analysis.kinds.metrics.comparison import compare_learners
from analysis.kinds.metrics.explanation import explain
from analysis.kinds.metrics.held_out import Scores, batches
from analysis.kinds.metrics.unseen import correlations, unseen_table
from analysis.kinds.shared.encoding import as_embedded, embedding_names, encode_cases
from analysis.kinds.shared.learned import NO_BETTER_THAN_CHANCE, beats_chance, no_importance
from analysis.kinds.shared.panel import described_panel, encode_panel, panel_of
from analysis.learners import LEARNERS, PRETRAINED, RATER_MODEL, fitted_one_by_one
from analysis.metric_learning import NothingToLearn
from analysis.metric_learning.baselines import best_column_slopes, ridge_slopes
from analysis.metric_learning.features import Feature
from analysis.metric_learning.protocol import Losses, training_mask
from analysis.statistics.intervals import mean_interval

# The result lists every fit that had nothing to learn, so the worker's log need not.
warnings.filterwarnings("ignore", category=NothingToLearn)

NO_LOSSES = np.empty((0, len(Losses._fields)))
# Held-out losses do not notice the variances' later digits.
SPLIT_TOLERANCE = 0.03
# Of a text or picture, for the learners that see one person's ratings alone.
COMPONENTS_FOR_ONE = 16


@dataclass(frozen=True)
class HeldOut:
    """The same cases are held out from everyone, so that the panel never sees a test case."""

    train: np.ndarray
    plain: np.ndarray  # the paper's features
    scaled: np.ndarray  # with skewed columns on a log scale, curves, and a text's direction
    features: tuple[Feature, ...]  # of `scaled`
    straight: np.ndarray  # without the curves, and with nothing from other people's ratings
    owners: np.ndarray  # the columns of `straight`


def score_panel(work: Work, split: int) -> dict[str, Any]:
    """Each participant's held-out losses under the panel's metric, their own, and the rivals."""
    panel, shared, k = (
        described_panel(work),
        _split(work.job.public_id, work, split),
        work.parameters["k"],
    )
    rows, scores = np.flatnonzero(shared.train[panel.case]), Scores(split)
    fitted = panel.fit_metric(shared.scaled, rows, features=shared.features, tol=SPLIT_TOLERANCE)
    pooled = shared.scaled @ fitted.components_.T
    X, columns = shared.straight, shared.owners
    pretrained = _pretrained(work.job.public_id, work) if work.embeddings else None
    for batch in batches(panel, shared.train):
        obstacles = batch.obstacles()
        if fitted.fallback_reason_:
            obstacles = np.where(obstacles == "", fitted.fallback_reason_, obstacles)
        of_panel = own = NO_LOSSES
        if len((able := batch.without(obstacles)).cases):
            of_panel = able.losses(pooled[able.cases], k)
            points = fitted.personal_points(shared.scaled[able.cases], able.participants)
            own = able.losses(points, k)
        for learner, losses in {"pooled": of_panel, "personal": own, RATER_MODEL: own}.items():
            scores.add(learner, batch, obstacles, losses)

        obstacles, rivals = batch.obstacles(X=X), [NO_LOSSES] * 2
        if len((able := batch.without(obstacles)).cases):
            known = able.training(X)
            slopes = ridge_slopes(*known), best_column_slopes(*known, columns)
            rivals = [able.losses(X[able.cases] @ one[:, :, None], k) for one in slopes]
        for learner, losses in zip(("regression", "best_column"), rivals, strict=True):
            scores.add(learner, batch, obstacles, losses)

        able = batch.without(obstacles := batch.obstacles(one_sided=True))
        scores.add("euclidean", batch, obstacles, able.losses(shared.plain[able.cases], k))

        if pretrained is not None:
            able = batch.without(obstacles := batch.obstacles())
            # The same distances, in no more dimensions than each person has cases.
            points = np.matrix_transpose(np.linalg.qr(pretrained[able.cases].mT, mode="r"))
            scores.add(PRETRAINED, batch, obstacles, able.losses(points, k))
    logged = [one.column for one in shared.features if one.value == "log1p" and one.is_straight]
    unseen = {}
    if pretrained is not None and not fitted.fallback_reason_:
        unseen = correlations(panel, shared.train, shared.scaled @ fitted.coef_, pretrained)
    return {"fits": [scores.output()], "logged": logged, "unseen": unseen}


def score_participant(work: Work, participant: int, splits: list[int]) -> dict[str, Any]:
    """The held-out losses of the paper's learners, each fitted to this participant's ratings."""
    panel, parameters, found = described_panel(work), work.parameters, []
    if participant >= len(panel.participants):  # someone rated only cases with blanks
        return {"fits": []}
    for split in splits:
        shared, scores = _split(work.job.public_id, work, split), Scores(split)
        (batch,) = batches(panel, shared.train, only=participant)
        for key in fitted_one_by_one(parameters["learners"]):
            X = shared.plain if LEARNERS[key].is_replication else shared.scaled
            (reason,), losses = batch.obstacles(one_sided=LEARNERS[key].is_replication), NO_LOSSES
            if not reason:
                learner = LEARNERS[key].build(
                    random_state=work.seed("fit", participant, split),
                    alpha=parameters["alpha"],
                    sigma=parameters["sigma"],
                )
                learner.fit(*(part[0] for part in batch.training(X)))
                if not (reason := learner.fallback_reason_ or ""):
                    losses = batch.losses(X[batch.cases] @ learner.components_.T, parameters["k"])
            scores.add(key, batch, np.array([reason]), losses)
        found.append(scores.output())
    return {"fits": found}


def conclude(work: Work) -> Findings:
    panel, by_split = described_panel(work), list(work.outputs("score_panel"))
    parts = [
        one for output in (*by_split, *work.outputs("score_participant")) for one in output["fits"]
    ]
    fits = pd.DataFrame({name: np.concatenate([one[name] for one in parts]) for name in parts[0]})
    fits = fits.sort_values(["participant", "split"], kind="stable")
    fits["participant"] = np.array(panel.participants, dtype=object)[fits["participant"]]
    fits["origin"] = fits["participant"].map(work.answers.participants["origin"])
    fits["reason"] = fits["reason"].where(fits["reason"] != "")
    tables = compare_learners(fits, work.parameters)
    if work.embeddings:
        tables["unseen"] = pd.DataFrame(unseen_table(panel, [one["unseen"] for one in by_split]))

    encoder, X = encode_panel(work)
    metric = panel.fit_metric(X, features=encoder.features_)
    if not (reason := metric.fallback_reason_):
        tested = tables["fits"][tables["fits"]["learner"] == "pooled"]
        loss = mean_interval(tested.groupby("participant")["symmetric"].mean())
        reason = (
            None if beats_chance(metric.evidence_.p, loss, chance=0.5) else NO_BETTER_THAN_CHANCE
        )
    facts: dict[str, Any] = {
        "participants": len(panel.participants),
        "cases": len(panel.cases),
        "incomplete_cases": len(panel_of(work).cases) - len(panel.cases),
        "nothing_learned": reason,
    }
    if work.embeddings:
        facts["embeddings"] = embedding_names(work)
    if reason:
        return Findings({**tables, "importance": no_importance(work.parameters["features"])}, facts)
    logged = [column for output in by_split for column in output["logged"]]
    learned = explain(work, encoder, X, metric, fits=tables["fits"], logged_in_splits=logged)
    return Findings({**tables, **learned.tables}, {**facts, **learned.facts}, learned.files)


# A process scores one participant after another on the same splits.
@lru_cache(maxsize=10)
def _split(job_id: str, work: Work, number: int) -> HeldOut:
    panel, share = described_panel(work), work.parameters["train_share"]
    train = training_mask(panel.twins.max() + 1, share, work.seed("split", number))[panel.twins]
    as_given, plain = encode_cases(work, panel.cases, train=train, components=COMPONENTS_FOR_ONE)
    encoder, scaled = encode_panel(work, train)
    is_straight = [not (one.knots or one.is_projection) for one in encoder.features_]
    is_component = [one.is_projection for one in as_given.features_]
    straight = np.hstack([scaled[:, is_straight], plain[:, is_component]])
    kept = compress([*encoder.features_, *as_given.features_], is_straight + is_component)
    owners = np.array([feature.column for feature in kept])
    return HeldOut(train, plain, scaled, encoder.features_, straight, owners)


@lru_cache(maxsize=1)
def _pretrained(job_id: str, work: Work) -> np.ndarray:
    return as_embedded(work, described_panel(work).cases)
