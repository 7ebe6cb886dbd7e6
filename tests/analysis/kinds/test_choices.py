"""Analyses of a choice among real cases, where people may choose none."""

from random import Random

import pytest

from analysis.jobs.results import Result
from analysis.kinds.effects.dashboard import dashboard
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.domain.taking_part.simulation import simulate
from survey.rules.records import CaseAnswers
from tests.support.dashboards import open_dashboard
from tests.support.planted import holds, keyed, template_study
from tests.support.templates import AMONG_THREE, audit


@pytest.fixture
def women_first(owner, case_set):
    """People choose a woman where there is one, and otherwise nobody."""
    study = template_study("conjoint", owner, case_set, **AMONG_THREE | {"sample": {}})
    cases, random, people = list(case_set.cases.order_by("key")[:60]), Random(0), []
    for person in range(30):
        records, own = [], random.sample(cases, 12)
        for task in range(4):
            page = own[3 * task : 3 * task + 3]
            chosen = next((case for case in page if case.values["sex"] == "Female"), None)
            for place, case in enumerate(page, 1):
                answers = {"chosen": "no", "chosen_neither": "0" if chosen else "1"}
                if case == chosen:
                    answers |= {"chosen": "yes", "why": random.choice(["yes", "no"])}
                records.append(CaseAnswers(case.key, answers, task=task + 1, profile=place))
        people.append(Respondent(str(person), records))
    add_respondents(study=study, respondents=people)
    return study, sum(case.values["sex"] == "Female" for case in cases) / len(cases)


def test_effects_are_on_the_chance_of_being_chosen(women_first, run_job, owner_client):
    study, women = women_first
    result = Result(job := run_job(study, "effects", features="sex,age"))
    effects, shown = keyed(result.tables["effects"], "column"), dashboard(result)
    assert holds(effects["sex"], (1 - (1 - women) ** 3) / (3 * women))
    assert [name for name, row in effects.items() if row["clear"]] == ["sex"]
    assert "is an association" in shown.finding
    assert result.facts["choice"]["neither"] == pytest.approx((1 - women) ** 3, abs=0.1)
    assert "clustered on the participant and on the real case" in shown.method[1]
    open_dashboard(owner_client, job)

    follow_up = Result(run_job(study, "effects", question="why", features="age", randomised=True))
    assert not follow_up.tables["effects"][0]["causal"]


def test_the_summary_counts_neither_and_scores_no_choice(women_first, run_job, owner_client):
    study, women = women_first
    result = Result(job := run_job(study, "summary"))
    shares = keyed(result.tables["distribution"], "question", "answer")
    neither = shares["chosen_neither", "Yes"]["share"]
    assert neither == pytest.approx((1 - women) ** 3, abs=0.1)
    assert shares["chosen", "Chosen"]["share"] == pytest.approx((1 - neither) / 3)
    given = {row["question"]: row["answers"] for row in result.tables["questions"]}
    assert given["chosen"] == 3 * given["chosen_neither"]
    assert result.tables["judges"] == result.tables["agreement"] == []
    open_dashboard(owner_client, job)


def test_a_metric_learned_from_choices_finds_what_decided_them(women_first, run_job):
    job = run_job(women_first[0], "metrics", features="sex,age,priors_count", repeats=2)
    assert [row["column"] for row in Result(job).tables["importance"] if row["clear"]] == ["sex"]


def test_the_summary_groups_cases_by_no_attribute_that_names_stood_for(make_study, run_job):
    study = make_study(factorial=audit("attributes"), vignette="{name}, {age}")
    simulate(study=study, count=3)
    assert run_job(study, "summary").parameters["group"] not in ("race", "sex")
