import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from analysis.jobs.results import Result
from analysis.kinds.shared.model_scores import model_scores, trained_models
from analysis.models import Job
from analysis.trained import TrainedModel
from survey.domain.design.case_sets import case_frame, store_case_set
from survey.rules.columns import Column
from survey.rules.refusal import Refusal
from tests.support import made_up

QUICK = {"repeats": 1, "budget": "quick", "second": ""}


def test_a_model_advises_those_who_may_analyse_its_study(
    owner, make_study, make_researcher, case_set, run_job
):
    cases = {f"={key}": case for key, case in made_up.defendants(80).items()}
    odd = store_case_set(name="odd", owner=owner, columns=made_up.COLUMNS, cases=cases)
    job = run_job(study := make_study(case_set=odd), "moew", **QUICK)
    analyst = make_researcher("analyst", study, "analyst")

    ((model, label),) = trained_models(user=analyst, case_set=odd).items()
    assert model == job.public_id
    assert label.startswith("Train with MOEW · Reof")
    trained = TrainedModel.from_json(Result(job).file("model-moew.json"))
    scores = model_scores(user=analyst, case_set=odd, model=model)
    for case, output in zip(cases, trained.output(case_frame(odd)), strict=True):
        assert (scores[case] == output) != (case in trained.training_cases)

    viewer = make_researcher("viewer", study, "viewer")
    make_study("theirs", owner=viewer)
    for user, asked in [(viewer, odd), (make_researcher("stranger"), odd), (owner, case_set)]:
        assert trained_models(user=user, case_set=asked) == {}
        with pytest.raises(Refusal, match="There is no trained model"):
            model_scores(user=user, case_set=asked, model=model)


def test_advice_is_no_better_on_the_cases_that_trained_the_model(owner, make_study, run_job):
    random, names = np.random.default_rng(0), [f"x{number}" for number in range(60)]
    columns = [Column(name=name, type="number") for name in names]
    columns.append(Column(name="coin", type="number", role="outcome"))
    cases = {
        str(key): dict(zip(names, random.normal(size=60), strict=True)) | {"coin": key % 2}
        for key in range(300)
    }
    noise = store_case_set(name="noise", owner=owner, columns=columns, cases=cases)
    job = run_job(make_study(), "moew", cases="noise", **QUICK)
    table = pd.read_csv(io.BytesIO(Result(job).file("predictions.csv")))
    table["advice"] = model_scores(user=owner, case_set=noise, model=job.public_id).values()
    own = table[table["split"] == "training"]
    assert roc_auc_score(own["case"] % 2, own["moew"]) > 0.7
    assert roc_auc_score(own["case"] % 2, own["advice"]) == pytest.approx(0.5, abs=0.12)


def test_a_superseded_model_gives_no_advice(owner, study, run_job):
    job = run_job(study, "moew", **QUICK)
    Job.objects.update(revision=1)
    assert trained_models(user=owner, case_set=study.case_set) == {}
    with pytest.raises(Refusal, match=r"superseded\. Run it again"):
        model_scores(user=owner, case_set=study.case_set, model=job.public_id)


def test_a_model_of_several_classes_gives_no_advice(owner, study, run_job):
    job = run_job(study, "moew", outcome="race", **QUICK)
    with pytest.raises(Refusal, match="more than two classes"):
        model_scores(user=owner, case_set=study.case_set, model=job.public_id)
