from functools import partial

import numpy as np
import pytest

from analysis.jobs.results import Result
from analysis.kinds.planning.dashboard import dashboard
from analysis.models import Job
from analysis.sharing.report.rendering import render_report
from survey.models import Origin, Role, Study
from survey.rules.refusal import Refusal
from tests.support.api import api_client, csv_rows
from tests.support.dashboards import open_dashboard
from tests.support.planted import add_people, template_study
from tests.support.raters import add_rater


@pytest.mark.slow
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
    assert f"rating {each} cases each" in job.finding.partition("metric alone takes")[2]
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
    assert chosen["power_low"] < 0.8 <= chosen["power"] < 0.85 < chosen["power_high"]
    assert chosen["simulated"] == pytest.approx(0.8, abs=0.08)
    assert chosen["cost"] <= min(row["cost"] for row in others)
    assert "0.25 points for “Sex” (woman instead of man)" in open_dashboard(owner_client, job)
    smaller = Result(run_job(study, "planning", effect=0.125, simulations=0, **settings))
    assert smaller.tables["power"][0]["cost"] > 3 * chosen["cost"]

    owner_client.post(f"{job.get_absolute_url()}pages/draft-for-power/")
    draft = Study.objects.exclude(pk=study.pk).get()
    size = draft.quota, draft.protocol.cases_each, len(draft.protocol.case_keys)
    assert size == (chosen["participants"], chosen["cases_each"], chosen["cases"])


QUICK = {"repeats": 1, "simulations": 0, "seconds_per_case": 10, "effect": 1}


def drafted(client, job):
    client.post(f"{job.get_absolute_url()}pages/draft-for-power/")
    return Study.objects.latest("pk")


def rating(seen, random):
    return {"likelihood": random.randint(1, 5), "bail": "yes", "confidence": 3}


@pytest.mark.parametrize(
    ("vignettes", "planned", "kept"),
    [
        (["{age} {sex}", "{sex}"], {"condition": "b"}, ["b"]),
        (["{age} {sex}", "{age}"], {}, ["a"]),
        (["{age} {sex}", "{sex}"], {}, ["a", "b"]),
        (["{age}", ""], {}, ["a", "b"]),
    ],
)
def test_everyone_in_a_draft_counts_toward_the_planned_effect(
    owner, case_set, run_job, owner_client, vignettes, planned, kept
):
    arms = [{"key": k, "label": k, "vignette": v} for k, v in zip("ab", vignettes, strict=True)]
    design = {"conditions": arms, "vignette": "{age}", "sample": {}, "repeated_cases": 0}
    study = add_people(template_study("bail", owner, case_set, **design), rating, 6, 12)
    job = run_job(study, "planning", effect_of="sex", features="age", **QUICK, **planned)
    draft = drafted(owner_client, job)
    instrument = draft.protocol.instrument
    assert (instrument.arms, draft.quota) == (kept, Result(job).tables["power"][0]["participants"])
    assert all("sex" in instrument.columns_shown(arm) for arm in kept)
    assert f"study 2: {draft.quota} participants × {instrument.cases_each} cases" in draft.title


def test_no_metric_is_promised_from_people_who_rate_at_random(owner, case_set, run_job):
    study = add_people(template_study("bail", owner, case_set), rating, 6, 30)
    job = run_job(study, "planning", features="age", **QUICK | {"repeats": 4})
    assert "do not show what it would take to learn the panel’s metric" in job.finding


def test_a_draft_has_no_condition_that_never_asks_for_the_rating(
    owner, case_set, run_job, owner_client
):
    study = template_study("advice", owner, case_set)
    add_people(
        study, lambda _, random: dict.fromkeys(("first", "final"), random.randint(0, 99)), 9, 12
    )
    settings = QUICK | {"effect": 30, "effect_of": "age", "features": "age"}
    everyone = drafted(owner_client, run_job(study, "planning", **settings))
    assert everyone.protocol.instrument.arms == ["revise", "alone"]
    alone = drafted(owner_client, run_job(study, "planning", condition="alone", **settings))
    assert [question.key for question in alone.protocol.instrument.questions] == ["first"]


def test_a_column_that_nobody_saw_is_not_taken_to_strike_everyone_alike(make_study, run_job):
    study = make_study(cases=30, vignette="{age}")
    for number, slope in enumerate(np.linspace(-0.06, 0.06, 6)):
        rule = partial(lambda slope, case: 3 + slope * (case["age"] - 44), slope)
        add_rater(study, f"p{number}", range(1, 31), rule=rule, origin=Origin.LIVE)
    result = Result(run_job(study, "planning", effect_of="sex", features="age", **QUICK))
    assert result.facts["sds"]["raters"] > 0.8
    assert "The pilot never showed “Sex”" in dashboard(result).cautions[0]


@pytest.mark.parametrize("is_superseded", [False, True])
@pytest.mark.slow
def test_only_owners_see_the_bonus(
    make_study, run_job, owner, client_of, make_researcher, is_superseded
):
    study = make_study(cases=12, pay={"base": "1", "bonus_per_right": "7.77"})
    for key in "abc":
        add_rater(study, key, range(1, 13))
    job = run_job(study, "planning", features="age", **QUICK)
    if is_superseded:
        Job.objects.update(revision=1)
    design = Result(job).tables["designs"][-1]
    secrets = [f"{design[key]:.2f}".rstrip("0") for key in ("bonus", "cost")]

    def readings(user):
        browser, api = client_of(user), api_client(user)
        page, address = job.get_absolute_url(), f"/api/v1/jobs/{job.public_id}/"
        for client, base in ((browser, page), (api, address)):
            for part in ("", "tables/designs.csv", "tables/designs.tex", "files/result.json"):
                response = client.get(base + part)
                assert response.status_code == 200
                yield response.getvalue().decode()
        yield render_report(
            study=study, user=user, with_pay=user == owner, jobs=[Job.objects.get()]
        )

    assert all(secret in text for text in readings(owner) for secret in secrets)
    for role in (Role.VIEWER, Role.ANALYST):
        texts = [job.finding, *readings(make_researcher(role, study, role))]
        assert not any(secret in text for text in texts for secret in secrets)
        assert float(csv_rows(texts[2].encode())[-1]["cost"]) == pytest.approx(3 * design["pay"])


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
