"""The units of a `metrics` job."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.metrics.comparison import compare_learners
from analysis.kinds.metrics.explanation import explain
from analysis.kinds.shared.encoding import encode_cases
from analysis.kinds.shared.panel import panel_of
from analysis.learners import LEARNERS
from analysis.metric_learning import MetricLearner, NothingToLearn, PooledOrdinalMetric
from analysis.metric_learning.constraints import sample_triplets
from analysis.metric_learning.protocol import held_out_losses, training_mask

# The result lists every fit that had nothing to learn, so the worker's log need not.
warnings.filterwarnings("ignore", category=NothingToLearn)


def fit_panel(work: Work) -> dict[str, Any]:
    """The pooled metric from every rating."""
    panel = panel_of(work)
    _, X = encode_cases(work, panel.cases)
    # This is the metric that people read, and its small weights settle only with many triplets.
    n_triplets = min(100_000, 2_000_000 // X.shape[1])
    pooled = panel.fit_pooled(
        X, sigma=work.parameters["sigma"], n_triplets=n_triplets, random_state=work.seed("panel")
    )
    return {"X": X, "components": pooled.components_, "reason": pooled.fallback_reason_}


def prepare_split(work: Work, split: int) -> dict[str, Any]:
    """Hold the same cases out from everyone, so that the pooled metric never sees a test case."""
    panel, seed = panel_of(work), work.seed("split", split)
    train = training_mask(len(panel.cases), work.parameters["train_share"], seed)
    _, X = encode_cases(work, panel.cases, train=train)
    rows = np.flatnonzero(train[panel.case])
    pooled = panel.fit_pooled(X, rows, sigma=work.parameters["sigma"], random_state=seed)
    return {
        "X": X,
        "train": train,
        "components": pooled.components_,
        "reason": pooled.fallback_reason_,
    }


def score_participant(work: Work, participant: int, splits: list[int]) -> dict[str, Any]:
    """Each learner's held-out losses and, once for each participant, their personal metric."""
    panel = panel_of(work)
    rows = panel.rows_of(participant)
    cases, ratings = panel.case[rows], panel.rating[rows]
    fits = []
    for split in splits:
        shared = work.output("prepare_split", split=split)
        seed = work.seed("fit", participant, split)
        scores = _scores(work, shared, shared["X"][cases], ratings, shared["train"][cases], seed)
        fits += [{"participant": participant, "split": split, **row} for row in scores]
    if 0 not in splits:
        return {"fits": fits}
    whole = work.output("fit_panel")
    pooled = _restored(work, whole, work.seed("personal", participant))
    personal = pooled.personalize(whole["X"][cases], ratings)
    return {"fits": fits, "personal": None if personal.fallback_reason_ else personal.components_}


def bootstrap(work: Work, draws: list[int]) -> list[np.ndarray]:
    """Pooled metrics from resampled participants crossed with resampled cases."""
    panel, X = panel_of(work), work.output("fit_panel")["X"]
    fitted = []
    for draw in draws:
        seed = work.seed("bootstrap", draw)
        generator = np.random.default_rng(seed)
        copies = np.bincount(generator.integers(len(X), size=len(X)), minlength=len(X))
        people = generator.integers(len(panel.participants), size=len(panel.participants))
        each = [np.repeat(own, copies[panel.case[own]]) for own in map(panel.rows_of, people)]
        rows = np.concatenate(each)
        if len(rows):
            # Someone drawn twice counts as two people.
            raters = np.repeat(np.arange(len(each)), [len(own) for own in each])
            pooled = PooledOrdinalMetric(sigma=work.parameters["sigma"], random_state=seed)
            if not pooled.fit(X[panel.case[rows]], panel.rating[rows], raters).fallback_reason_:
                fitted.append(pooled.components_)
    return fitted


def conclude(work: Work) -> Findings:
    panel, outputs = panel_of(work), list(work.outputs("score_participant"))
    fits = pd.DataFrame([fit for output in outputs for fit in output["fits"]])
    fits["participant"] = [panel.participants[number] for number in fits["participant"]]
    fits["origin"] = fits["participant"].map(work.answers.participants["origin"])
    tables = compare_learners(fits, work.parameters)
    whole = work.output("fit_panel")
    facts = {
        "participants": len(panel.participants),
        "cases": len(panel.cases),
        "nothing_learned": whole["reason"],
    }
    if whole["reason"]:
        return Findings(tables, facts)
    learned = explain(
        work,
        pooled=whole["components"],
        personal=[output["personal"] for output in outputs if "personal" in output],
        resampled=[components for batch in work.outputs("bootstrap") for components in batch],
        fits=tables["fits"],
    )
    return Findings({**tables, **learned.tables}, {**facts, **learned.facts}, learned.files)


def _scores(
    work: Work,
    shared: dict[str, Any],
    X: np.ndarray,
    ratings: np.ndarray,
    train: np.ndarray,
    seed: int,
) -> Iterator[Row]:
    """A row for each learner, with its losses or the reason why it has none."""
    parameters = work.parameters
    keys = list(dict.fromkeys(["euclidean", *parameters["learners"], "pooled", "personal"]))
    if reason := _why_unusable(ratings, train):
        yield from ({"learner": key, "reason": reason} for key in keys)
        return

    def fit(key: str) -> MetricLearner:
        if key in LEARNERS:
            settings = {name: parameters[name] for name in ("alpha", "sigma")}
            return LEARNERS[key].build(random_state=seed, **settings).fit(X[train], ratings[train])
        pooled = _restored(work, shared, seed)
        if key == "pooled" or pooled.fallback_reason_:
            return pooled
        return pooled.personalize(X[train], ratings[train])

    for key in keys:
        fitted = fit(key)
        if fitted.fallback_reason_:
            yield {"learner": key, "reason": fitted.fallback_reason_}
        else:
            losses = held_out_losses(fitted, X, ratings, train, k=parameters["k"])
            yield {"learner": key, **losses._asdict()}


def _why_unusable(ratings: np.ndarray, train: np.ndarray) -> str | None:
    if len(ratings) > 1 and not np.ptp(ratings):
        return "They gave one rating throughout."
    if not train.any():
        return "None of their cases fell among the training cases."
    if not len(sample_triplets(ratings[~train], 1, random_state=0)):
        return "Their held-out ratings were too few or too alike to form a triplet."
    return None


def _restored(work: Work, output: dict[str, Any], seed: int) -> PooledOrdinalMetric:
    pooled = PooledOrdinalMetric(sigma=work.parameters["sigma"], random_state=seed)
    pooled.components_, pooled.fallback_reason_ = output["components"], output["reason"]
    return pooled
