"""The summary of a probability."""

import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from analysis.jobs.results import Result
from analysis.kinds.summary.dashboard import dashboard
from survey.domain.design.case_sets import case_frame, store_case_set
from survey.models import Study
from survey.rules.columns import Column
from tests.support import made_up
from tests.support.dashboards import open_dashboard
from tests.support.imports import asking, run
from tests.support.planted import add_people, holds, keyed, template_study

ARMS = [{"key": "told", "label": "Told"}, {"key": "untold", "label": "Untold"}]
CHANCE = {"key": "chance", "text": "How likely?", "type": "probability", "role": "rating"}


@pytest.fixture
def summarise(owner, case_set, run_job):
    def planted_and_summarised(rule, people=20, each=30, chance_of="1", **changes):
        question = {**CHANCE, "chance_of": chance_of}
        usual = {"case_set": case_set, "advice": None, "conditions": (), "questions": [question]}
        study = template_study("advice", owner, **{**usual, **changes})
        job = run_job(add_people(study, rule, people, each), "summary")
        assert job.state == "done", job.note
        return Result(job)

    return planted_and_summarised


@pytest.mark.slow
def test_lin_gives_its_known_figures(public_data, owner_client, run_job):
    file = public_data / "lin-2020" / "judgments.csv"
    run("import_judgments", "new", file, "--cases", "compas", *asking(chance="probability"))
    study = Study.objects.get()
    result = Result(run_job(study, "summary"))

    rows = keyed(result.tables["probabilities"], "group", "judge")
    labels = {arm.key: arm.label for arm in study.protocol.instrument.conditions}
    for arm, expected in [
        ("no_feedback", (0.2583, 0.651, 0.620, 0.706)),
        ("feedback", (0.2554, 0.659, 0.630, 0.709)),
    ]:
        own, compas = (rows[labels[arm], judge] for judge in ("Participants", "COMPAS decile"))
        found = (own["auc"], own["accuracy"], compas["auc"])
        assert (round(own["brier"], 4), *(round(value, 3) for value in found)) == expected
        assert compas["brier"] is None
    page = open_dashboard(owner_client, result.job)
    assert "clearly below the 0.708 of COMPAS decile" in page
    assert "A high answer is taken to predict that" in page


def test_learning_is_seen_only_where_there_is_some(summarise):
    def rule(seen, random):
        insight = (seen["arm"] == "told") * (seen["turn"] - 1) / 29
        return {
            "chance": round(50 + 40 * insight * (2 * seen["two_year_recid"] - 1))
            + random.randint(-5, 5)
        }

    result = summarise(rule, conditions=ARMS)
    trends = keyed(result.tables["learning_trend"], "group")
    assert trends["Told"]["change"] == pytest.approx(0.1**2 - 0.5**2, abs=0.01)
    assert holds(trends["Untold"], 0)
    told = [row for row in result.tables["learning"] if row["group"] == "Told"]
    assert (told[-1]["first_case"], told[-1]["last_case"], told[-1]["auc"]) == (25, 30, 1)
    compared = keyed(result.tables["probability_comparison"], "measure", "group")
    assert compared["learning", "Untold"]["difference_low"] > 0.2
    assert "“Told” improved" in dashboard(result).sections[3].text


@pytest.mark.slow
@pytest.mark.parametrize("chance_of", ["yes", "no"])
def test_people_who_repeat_a_score_match_it(owner, summarise, owner_client, chance_of):
    cases = {
        key: {"age": case["age"], "risk": case["decile_score"] / 10}
        | {"again": ["No", "Yes"][case["two_year_recid"]]}
        for key, case in made_up.defendants(80).items()
    }
    columns = [
        Column(name="age", type="number"),
        Column(name="risk", type="number", role="score"),
        Column(name="again", type="category", role="outcome"),
    ]
    case_set = store_case_set(name="risks", owner=owner, columns=columns, cases=cases)

    def rule(seen, _):
        return {"chance": round(100 * (seen["risk"] if chance_of == "yes" else 1 - seen["risk"]))}

    result = summarise(rule, people=3, each=80, chance_of=chance_of, case_set=case_set)
    frame = case_frame(case_set)
    known = frame["again"] == "Yes", frame["risk"]
    assert len(result.tables["probabilities"]) == 3
    for row in result.tables["probabilities"]:
        assert (row["brier"], row["auc"]) == pytest.approx(
            (brier_score_loss(*known), roc_auc_score(*known))
        )
    for row in result.tables["probability_differences"]:
        assert (row["difference"], row["low"]) == (pytest.approx(0), None)
    band = keyed(result.tables["calibration"], "judge", "band")["Participants", 0.5]
    middle = frame["again"][frame["risk"] == 0.5].str.lower()
    assert band["observed"] == pytest.approx((middle == chance_of).mean())
    assert "A high answer is taken" not in open_dashboard(owner_client, result.job)


@pytest.mark.slow
def test_a_probability_of_something_else_is_not_scored(summarise):
    sure = {"key": "sure", "text": "How sure are you?", "type": "probability"}
    result = summarise(lambda *_: {"sure": 80}, people=2, each=3, questions=[sure])
    assert result.tables["probabilities"] == []
