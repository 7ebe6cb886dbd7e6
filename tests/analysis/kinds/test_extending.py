"""A learner and an objective, added as docs/contributing.md says, reach a job and its dashboard."""

import sys

import numpy as np
import pytest

from analysis.jobs.results import Result
from analysis.kinds.metrics import kind as metrics
from analysis.kinds.moew.kind import MOEW
from analysis.kinds.training.terms import MEASURES, TERMS, Term
from analysis.learners import LEARNERS, Learner
from analysis.metric_learning import MetricLearner
from survey.domain.taking_part.simulation import simulate


class CovarianceMetric(MetricLearner):
    def _learn(self, X, ratings):
        return np.diag(np.abs((ratings - ratings.mean()) @ X) / len(X))


def brier(problem):
    return lambda y, output: -np.mean((y - output) ** 2)


def test_a_new_learner_is_scored_and_not_credited_to_the_paper(make_study, run_job, monkeypatch):
    monkeypatch.setitem(sys.modules, "analysis.metric_learning.covariance", sys.modules[__name__])
    learner = Learner("covariance", "Covariance", "#44AA99", "covariance:CovarianceMetric")
    monkeypatch.setitem(LEARNERS, learner.key, learner)
    # The form copies its choices from the registry on import.
    monkeypatch.setattr(metrics, "LEARNER_CHOICES", [*metrics.LEARNER_CHOICES, (learner.key, "")])
    study = make_study(cases=30)
    simulate(study=study, count=2, seed=0)

    job = run_job(study, "metrics", learners="euclidean,covariance", repeats=1, bootstraps=0)

    *_, new, replica = Result(job).tables["losses"]
    assert (new["learner"], new["fits"], new["replication"]) == ("covariance", 2, False)
    assert (replica["learner"], replica["replication"]) == ("euclidean", True)
    sections = metrics.METRICS.dashboard(Result(job)).sections
    headings = [heading for one in sections if one.table for heading in one.table.headings]
    assert "Covariance" in {one.show("covariance") for one in headings if one.key == "learner"}


def test_a_new_objective_may_be_a_plain_function(study, run_job, monkeypatch):
    for registry in (TERMS, MEASURES):  # the second is copied from the first on import
        monkeypatch.setitem(
            registry, "brier", Term("Brier score", f"{__name__}.brier", is_error=True)
        )

    job = run_job(study, "moew", objective="brier", second="", repeats=2, budget="quick")

    assert job.state == "done", job.note
    assert "Brier score" in MOEW.dashboard(Result(job)).finding
    errors = [row["test"] for row in Result(job).tables["measures"] if row["measure"] == "brier"]
    scores = [-row["test"] for row in Result(job).tables["comparison"]]
    assert errors == pytest.approx(scores)
    assert min(errors) > 0
