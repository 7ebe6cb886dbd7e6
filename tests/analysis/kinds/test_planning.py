from functools import partial

import numpy as np
import pytest

from analysis.jobs.results import Result
from survey.models import Role, Study
from survey.rules.refusal import Refusal
from tests.support.dashboards import open_dashboard
from tests.support.raters import add_rater


def test_the_cheapest_good_design_is_named_and_becomes_a_draft(
    make_study, run_job, owner_client, client_of, make_researcher
):
    study = make_study(cases=60)
    for key in "abcd":
        add_rater(study, key, range(1, 61), noise=0.6)
    job = run_job(
        study,
        "planning",
        repeats=3,
        seconds_per_case=30,
        hourly_rate=12,
        tolerance=0.03,
        simulations=0,
    )
    designs = Result(job).frame("designs").set_index(["participants", "cases_each"])
    assert designs.index.max() == (4, 42)
    assert designs["symmetric"][4, 42] < designs["symmetric"][1, 5] - 0.05
    minutes, pay, bonus, cost = designs.loc[(2, 20), ["minutes", "pay", "bonus", "cost"]]
    assert (minutes, pay, cost) == (13, 2.6, pytest.approx(2 * (2.6 + bonus)))
    # Everyone granted bail throughout, and each decision gains or loses 10p.
    right = study.case_set.cases.filter(key__in=range(1, 61), values__two_year_recid=0).count() / 60
    luck = np.random.default_rng(0).binomial(20, right, 100_000)
    assert bonus == pytest.approx(np.maximum(0.1 * (2 * luck - 20), 0).mean(), abs=0.02)
    assert designs.filter(regex="symmetric|triplet").stack().between(0, 1).all()
    good = designs[designs["symmetric"] <= designs["symmetric"].min() + 0.03]
    ((people, each),) = designs.index[designs["recommended"]]
    assert good["cost"][people, each] == good["cost"].min()
    page = open_dashboard(owner_client, job)
    assert f"rating {each} cases each" in page
    assert "So few people cannot show how much people differ" in page

    address = f"{job.get_absolute_url()}pages/draft/"
    assert (
        client_of(make_researcher("analyst", study, Role.ANALYST)).post(address).status_code == 403
    )
    assert owner_client.get(address).status_code == 405
    owner_client.post(address)
    draft = Study.objects.exclude(pk=study.pk).get()
    instrument = draft.protocol.instrument
    assert (draft.state, draft.quota, instrument.cases_each) == ("draft", people, each)
    assert float(instrument.pay.base) == designs["pay"][people, each]
    assert draft.policy.min_minutes == pytest.approx(45 * each / 60, abs=0.05)
    assert instrument.codes != study.protocol.instrument.codes


@pytest.mark.slow
def test_the_design_for_an_effect_has_its_power_in_simulation(make_study, run_job, owner_client):
    def rule(weight, case):
        return 3 + weight * (case["sex"] == "Male") + 0.03 * (case["age"] - 44)

    study = make_study(cases=40)
    for number, weight in enumerate(np.linspace(-0.5, 0.5, 8)):
        add_rater(study, f"p{number}", range(1, 41), rule=partial(rule, weight), noise=0.5)
    settings = {"repeats": 1, "seconds_per_case": 10, "features": "age,sex"}
    job = run_job(study, "planning", effect=0.25, simulations=200, **settings)
    chosen, *others = Result(job).tables["power"]
    assert 0.8 <= chosen["power"] < 0.85
    assert chosen["simulated"] == pytest.approx(0.8, abs=0.08)
    assert chosen["cost"] <= min(row["cost"] for row in others)
    assert "0.25 points for “Sex” (woman instead of man)" in open_dashboard(owner_client, job)
    smaller = Result(run_job(study, "planning", effect=0.125, simulations=0, **settings))
    assert smaller.tables["power"][0]["cost"] > 3 * chosen["cost"]

    owner_client.post(f"{job.get_absolute_url()}pages/draft-for-power/")
    draft = Study.objects.exclude(pk=study.pk).get()
    size = draft.quota, draft.protocol.cases_each, len(draft.protocol.case_keys)
    assert size == (chosen["participants"], chosen["cases_each"], chosen["cases"])


def test_one_participant_cannot_plan_for_power(make_study, run_job, owner_client):
    study = make_study(cases=30)
    add_rater(study, "a", range(1, 31))
    job = run_job(study, "planning", repeats=1)
    assert Result(job).tables["power"] == []
    assert "One participant cannot show how much people differ" in open_dashboard(owner_client, job)


@pytest.mark.parametrize(("cases", "why"), [(6, "at least 10 cases"), (20, "no times to go by")])
def test_it_says_what_a_pilot_lacks(make_study, run_job, cases, why):
    study = make_study(expected_minutes=None)
    add_rater(study, "a", range(1, cases + 1))
    with pytest.raises(Refusal, match=why):
        run_job(study, "planning")
