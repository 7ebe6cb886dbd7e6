"""The event that scores predict is the researcher's to say, and never the alphabet's."""

import pytest
from django.core.management import CommandError
from django.urls import reverse

from analysis.jobs.launching import launch_job
from analysis.jobs.results import Result
from analysis.kinds.shared.model_scores import model_scores
from analysis.trained import TrainedModel
from survey.domain.design.case_sets import store_case_set
from survey.models import CaseSet
from survey.rules.columns import plain_event
from survey.rules.refusal import Refusal
from tests.support import made_up
from tests.support.api import api_client, launch, refusal_of
from tests.support.imports import filled_in, run, saved, upload
from tests.support.raters import add_rater

LOANS = "id,income,outcome\n1,30,defaulted\n2,50,repaid\n3,40,Repaid\n4,45,\n"
QUICK = {"repeats": 1, "budget": "quick", "second": ""}


@pytest.mark.parametrize(
    ("values", "event"),
    [
        ("0 1", "1"),
        ("-1 1", "1"),
        ("No YES", "YES"),
        ("high low", "high"),
        ("1 2", ""),
        ("ja nein", ""),
        ("yes true", ""),
    ],
)
def test_only_a_few_values_are_plainly_the_event(values, event):
    assert plain_event(values.split()) == event


def test_the_command_asks_and_stores_the_answer(owner, tmp_path):
    command = "import_cases", "loans", saved(tmp_path, LOANS)
    with pytest.raises(CommandError, match="add --positive defaulted"):
        run(*command)
    with pytest.raises(CommandError, match="No case has the outcome “late”"):
        run(*command, "--positive", "late")
    with pytest.raises(CommandError, match="these cases have no outcome"):
        run(*command, "--role", "outcome=skip", "--positive", "repaid")
    assert not CaseSet.objects.exists()

    assert "predict that “outcome” is “defaulted”" in run(*command, "--positive", "DEFAULTED")
    assert CaseSet.objects.get().outcome.positive == "defaulted"
    with pytest.raises(CommandError, match="a different case set"):
        run(*command, "--positive", "repaid")


def test_cases_inside_a_file_of_judgments_are_asked_about_too(owner, tmp_path):
    rows = "participant,case,risk,income,paid\na,1,2,30,ja\na,2,5,10,nein\nb,1,1,30,ja\n"
    command = ["import_judgments", "new", saved(tmp_path, rows), "--cases", "own"]
    command += ["--new-question", "risk=number", "--case-columns", "income", "--outcome", "paid"]
    with pytest.raises(CommandError, match="add --positive ja"):
        run(*command)
    run(*command, "--positive", "ja")
    assert CaseSet.objects.get().outcome.positive == "ja"


def test_the_admin_offers_the_two_values(owner_client):
    review = owner_client.post(reverse("admin:case-set-upload"), {"file": upload(LOANS)}).url
    asked = owner_client.post(review, filled_in(owner_client.get(review)))
    assert 'type="radio" name="positive" value="defaulted"' in asked.text
    assert not CaseSet.objects.exists()
    shown = owner_client.post(review, filled_in(asked, positive="defaulted"), follow=True)
    assert "Scores predict “defaulted”" in shown.text


def worded_cases(owner, **outcome):
    """As an earlier release stored them. The event sorts first."""
    columns = [
        column.changed(type="category", **outcome) if column.role == "outcome" else column
        for column in made_up.COLUMNS
    ]
    cases = made_up.defendants(300)
    for case in cases.values():
        case["two_year_recid"] = "ja" if case["two_year_recid"] else "nein"
    return store_case_set(name="worded", owner=owner, columns=columns, cases=cases)


@pytest.fixture
def unclear(make_study, owner):
    study = make_study(cases=40, case_set=worded_cases(owner))
    for key in "abc":
        add_rater(study, key, range(1, 41))
    return study


def test_a_program_and_a_command_are_told_how_to_name_the_event(unclear, owner):
    doubted = launch(api_client(owner))
    assert refusal_of(doubted) == ("event", "positive")
    assert [way["values"] for way in doubted.json()["doubts"][0]["ways"]] == [["ja"], ["nein"]]
    with pytest.raises(CommandError, match="add --set positive=ja"):
        run("analyze", "trial", "summary")


@pytest.mark.parametrize("kind", ["summary", "moew", "audit", "frontier", "story"])
def test_an_analysis_asks_once_and_the_digest_stays(unclear, owner, owner_client, kind):
    digest = unclear.case_set.digest
    form = owner_client.get(reverse("admin:job-launch", args=[unclear.slug, kind]))
    assert 'type="radio" name="positive" value="nein"' in form.text
    with pytest.raises(Refusal, match="event that scores predict: “ja” or “nein”"):
        launch_job(study=unclear, kind=kind, user=owner)
    launch_job(study=unclear, kind=kind, user=owner, parameters={"positive": "ja"})

    unclear.refresh_from_db()
    assert launch_job(study=unclear, kind="audit", user=owner).parameters["positive"] == "ja"
    assert worded_cases(owner) == worded_cases(owner, positive="ja") == unclear.case_set
    assert CaseSet.objects.get(name="worded").digest == digest


@pytest.mark.slow
def test_scores_and_models_are_judged_by_the_event(unclear, owner, run_job):
    trained = run_job(unclear, "moew", positive="ja", **QUICK)
    assert TrainedModel.from_json(Result(trained).file("model-moew.json")).classes == ["nein", "ja"]
    backward = run_job(unclear, "moew", positive="nein", **QUICK).public_id
    with pytest.raises(Refusal, match="not stored as its event"):
        model_scores(user=owner, case_set=unclear.case_set, model=backward)
    accuracy = Result(run_job(unclear, "audit", model=backward)).frame("accuracy")
    assert len(accuracy) == 3
    assert accuracy["auc"].min() > 0.6
