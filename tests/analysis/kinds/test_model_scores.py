import pytest

from analysis.jobs.results import Result
from analysis.kinds.shared.model_scores import model_scores, trained_models
from analysis.trained import TrainedModel
from survey.domain.design.case_sets import case_frame, store_case_set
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
    outputs = TrainedModel.from_json(Result(job).file("model-moew.json")).output(case_frame(odd))
    expected = dict(zip(cases, outputs, strict=True))
    assert model_scores(user=analyst, case_set=odd, model=model) == expected

    viewer = make_researcher("viewer", study, "viewer")
    make_study("theirs", owner=viewer)
    for user, asked in [(viewer, odd), (make_researcher("stranger"), odd), (owner, case_set)]:
        assert trained_models(user=user, case_set=asked) == {}
        with pytest.raises(Refusal, match="There is no trained model"):
            model_scores(user=user, case_set=asked, model=model)


def test_a_model_of_several_classes_gives_no_advice(owner, study, run_job):
    job = run_job(study, "moew", outcome="race", **QUICK)
    with pytest.raises(Refusal, match="more than two classes"):
        model_scores(user=owner, case_set=study.case_set, model=job.public_id)
