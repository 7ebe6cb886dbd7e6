"""Effects of levels that names stand for, and one answer explained by the others."""

import pytest

from analysis.jobs.results import Result
from analysis.kinds.effects.dashboard import dashboard
from survey.domain.taking_part.simulation import simulate
from survey.rules.refusal import Refusal
from tests.support.dashboards import open_dashboard
from tests.support.planted import add_people, holds, keyed, template_study
from tests.support.templates import RACE, audit, from_template

FAIR = {"key": "fair", "text": "How fair?", "type": "number", "role": "rating"}
RELIABLE = {"key": "reliable", "text": "How reliable?", "type": "number", "required": False}
PRIVATE = {
    "key": "private",
    "text": "Is it private?",
    "type": "yes_no",
    "options": [{"key": "yes", "label": "Yes"}, {"key": "no", "label": "No"}],
}


def reasons(seen, random):
    lenient = 3 * (seen["person"] % 4)
    reliable, is_private = round(lenient + random.gauss(0, 1), 1), random.random() < 0.7
    fair = 2 * lenient + 0.5 * reliable - is_private + (seen["race"] == "Black")
    given = {"fair": round(fair + random.gauss(0, 0.5), 2), "private": ["no", "yes"][is_private]}
    return given if seen["turn"] == 1 else given | {"reliable": reliable}


@pytest.fixture
def asked(owner, case_set):
    def make(each=8, **changes):
        changes |= {"questions": [FAIR, RELIABLE, PRIVATE], "vignette": "{race}"}
        changes.setdefault("factorial", None)
        return add_people(template_study("conjoint", owner, case_set, **changes), reasons, 24, each)

    return make


def test_names_give_the_effects_of_race_and_of_sex(owner, owner_client, run_job):
    changes = {"factorial": audit(), "questions": [FAIR], "attention_checks": []}
    study = from_template("conjoint", owner, **changes)
    simulate(study=study, count=30)
    result = Result(job := run_job(study, "effects"))
    rows = result.tables["effects"]
    assert [(row["column"], row["level"]) for row in rows] == [("race", "Black"), ("sex", "Woman")]
    assert all(row["clear"] and row["causal"] and row["df"] < 30 for row in rows)
    assert dashboard(result).cautions == []
    assert "clustered on the wording too" in dashboard(result).method[1]
    open_dashboard(owner_client, job)
    with pytest.raises(Refusal, match="cannot tell a level from its wordings"):
        run_job(study, "metrics")


@pytest.mark.parametrize("factorial", [None, {"draws": "attributes", "attributes": [RACE]}])
@pytest.mark.slow
def test_other_answers_explain_one_within_people(asked, owner_client, run_job, factorial):
    job = run_job(asked(factorial=factorial), "effects", explained_by="private,reliable")
    result = Result(job)
    effects, shown = keyed(result.tables["effects"], "column"), dashboard(result)
    assert holds(effects["answer:reliable"], 0.5)
    assert holds(effects["answer:private"], -1)
    assert effects["answer:private"]["change"] == "Yes instead of No"
    assert not any(row["causal"] for row in effects.values())
    assert "“How reliable?”" in shown.finding
    assert "are associations" in shown.finding
    assert "This leaves out 24 judgments without one of the other answers." in shown.cautions
    open_dashboard(owner_client, job)


@pytest.mark.parametrize(
    ("parameters", "fault"),
    [
        ({"explained_by": "fair"}, "cannot explain itself"),
        ({"features": ""}, "at least one column, or another answer"),
        ({"explained_by": "reliable"}, "nobody gave two different answers"),
    ],
)
def test_what_cannot_explain_it_is_refused(asked, run_job, parameters, fault):
    with pytest.raises(Refusal, match=fault):
        run_job(asked(each=2), "effects", **parameters)
