"""The units of a `metrics` job."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.metrics.comparison import compare_learners
from analysis.kinds.metrics.explanation import explain
from analysis.kinds.shared.encoding import encode_cases
from analysis.kinds.shared.panel import Panel, panel_of
from analysis.learners import BASELINES, LEARNERS, RATER_MODEL
from analysis.metric_learning import MetricLearner, NothingToLearn
from analysis.metric_learning.features import Feature
from analysis.metric_learning.protocol import held_out_losses, training_mask

# The result lists every fit that had nothing to learn, so the worker's log need not.
warnings.filterwarnings("ignore", category=NothingToLearn)


@dataclass(frozen=True)
class HeldOut:
    """The same cases are held out from everyone, so that the panel never sees a test case."""

    number: int
    train: np.ndarray
    plain: np.ndarray  # the paper's features
    scaled: np.ndarray  # with skewed columns on a log scale
    features: tuple[Feature, ...]  # of `scaled`


def score_panel(work: Work, split: int) -> dict[str, list]:
    """The held-out losses of the panel's metric and of their own, for every participant."""
    panel, shared = panel_of(work), _split(work.job.public_id, work, split)
    pooled = panel.fit_metric(shared.scaled, np.flatnonzero(shared.train[panel.case]))
    fits = []
    for participant in range(len(panel.participants)):

        def fit(key: str, participant: int = participant) -> MetricLearner:
            return pooled if key == "pooled" else pooled.for_participant(participant)

        keys = ["pooled", "personal"]
        on_panel, own = _scores(work, panel, shared, participant, keys, fit)
        fits += [on_panel, own, {**own, "learner": RATER_MODEL}]
    logged = [feature.column for feature in shared.features if feature.value == "log1p"]
    return {"fits": fits, "logged": logged}


def score_participant(work: Work, participant: int, splits: list[int]) -> list[Row]:
    """The held-out losses of each learner that is fitted to this participant's ratings alone."""
    panel, parameters = panel_of(work), work.parameters
    keys = dict.fromkeys([*BASELINES, "euclidean", *parameters["learners"]])
    keys.pop(RATER_MODEL, None)
    rows = panel.rows_of(participant)

    def fit(shared: HeldOut, key: str) -> MetricLearner:
        learner = LEARNERS[key].build(
            random_state=work.seed("fit", participant, shared.number),
            alpha=parameters["alpha"],
            sigma=parameters["sigma"],
            columns=[feature.column for feature in shared.features],
        )
        train = rows[shared.train[panel.case[rows]]]
        return learner.fit(_features(shared, key)[panel.case[train]], panel.rating[train])

    return [
        row
        for shared in (_split(work.job.public_id, work, split) for split in splits)
        for row in _scores(work, panel, shared, participant, list(keys), partial(fit, shared))
    ]


def conclude(work: Work) -> Findings:
    panel, by_split = panel_of(work), list(work.outputs("score_panel"))
    batches = [*(output["fits"] for output in by_split), *work.outputs("score_participant")]
    fits = pd.DataFrame([fit for batch in batches for fit in batch])
    fits = fits.sort_values(["participant", "split"], kind="stable")
    fits["participant"] = [panel.participants[number] for number in fits["participant"]]
    fits["origin"] = fits["participant"].map(work.answers.participants["origin"])
    tables = compare_learners(fits, work.parameters)

    encoder, X = encode_cases(work, panel.cases, fit_scales=True)
    metric = panel.fit_metric(X)
    facts = {
        "participants": len(panel.participants),
        "cases": len(panel.cases),
        "nothing_learned": metric.fallback_reason_,
    }
    if metric.fallback_reason_:
        return Findings(tables, facts)
    logged = [column for output in by_split for column in output["logged"]]
    learned = explain(work, encoder, metric, fits=tables["fits"], logged_in_splits=logged)
    return Findings({**tables, **learned.tables}, {**facts, **learned.facts}, learned.files)


# A process scores one participant after another on the same splits.
@lru_cache(maxsize=10)
def _split(job_id: str, work: Work, number: int) -> HeldOut:
    cases = panel_of(work).cases
    train = training_mask(len(cases), work.parameters["train_share"], work.seed("split", number))
    _, plain = encode_cases(work, cases, train=train)
    encoder, scaled = encode_cases(work, cases, train=train, fit_scales=True)
    return HeldOut(number, train, plain, scaled, encoder.features_)


def _features(split: HeldOut, key: str) -> np.ndarray:
    return split.plain if _is_replication(key) else split.scaled


def _is_replication(key: str) -> bool:
    return key in LEARNERS and LEARNERS[key].is_replication


def _scores(
    work: Work,
    panel: Panel,
    split: HeldOut,
    participant: int,
    keys: Sequence[str],
    fit: Callable[[str], MetricLearner],
) -> Iterator[Row]:
    """A row for each learner, with its losses or the reason why it has none."""
    rows = panel.rows_of(participant)
    cases, ratings = panel.case[rows], panel.rating[rows]
    train = split.train[cases]
    for key in keys:
        unusable = _why_unusable(ratings, train, is_replication=_is_replication(key))
        row: Row = {"participant": participant, "split": split.number, "learner": key}
        if reason := unusable or (fitted := fit(key)).fallback_reason_:
            yield {**row, "reason": reason}
        else:
            X = _features(split, key)[cases]
            yield row | held_out_losses(fitted, X, ratings, train, k=work.parameters["k"])._asdict()


def _why_unusable(ratings: np.ndarray, train: np.ndarray, *, is_replication: bool) -> str | None:
    if len(ratings) > 1 and not np.ptp(ratings):
        return "They gave one rating throughout."
    if not train.any():
        return "None of their cases fell among the training cases."
    # The paper's rule needs two cases rated below a third; the other, any three that differ.
    held_out = ratings[~train]
    if len(held_out) < 3 or (held_out < held_out.max()).sum() < (2 if is_replication else 1):
        return "Their held-out ratings were too few or too alike to form a triplet."
    return None
