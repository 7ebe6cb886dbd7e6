from itertools import product
from random import Random

import pandas as pd
import pytest

from analysis.jobs.results import Result
from analysis.kinds.effects.dashboard import dashboard
from benchmarks.referee import studies
from likewise.samples import make_samples
from survey.domain.design.case_sets import store_case_set
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.rules.columns import Column
from survey.rules.records import CaseAnswers
from survey.rules.refusal import Refusal
from tests.support import made_up
from tests.support.dashboards import open_dashboard

ARMS = [{"key": "hidden", "label": "Race hidden"}, {"key": "shown", "label": "Race shown"}]
# From lme4 1.1, with a level and independent slopes for participants and a level for cases.
LME4 = {
    ("priors_count", None): (0.887, 0.054),
    ("age", None): (-0.0168, 0.0033),
    ("c_charge_degree", "F"): (0.256, 0.058),
    ("sex", "Female"): (-0.066, 0.061),
    ("race", "African-American"): (-0.046, 0.045),
    ("juv_fel_count", None): (0.089, 0.100),
    ("juv_misd_count", None): (0.052, 0.087),
}


def add_panel(study, rule, people=12, cases=100, conditions=("",), noise=0.4):
    """`rule` gives the expected rating from a case, a rater's number and their condition."""
    values = list(study.case_set.cases.order_by("key").values_list("key", "values")[:cases])
    random, panel = Random(0), []
    for number in range(people):
        condition, judgments = conditions[number % len(conditions)], []
        for key, case in values:
            rating = min(max(round(rule(case, number, condition) + random.gauss(0, noise)), 1), 5)
            answers = {"likelihood": str(rating), "bail": "no" if rating > 3 else "yes"}
            judgments.append(CaseAnswers(key, answers))
        described = {"Age": str(20 + number)}
        panel.append(
            Respondent(str(number), judgments, condition=condition, demographics=described)
        )
    add_respondents(study=study, respondents=panel)


def by_age_and_sex(case, *_):
    return 3 - 0.03 * (case["age"] - 44) - 0.6 * (case["sex"] == "Female")


def keyed(rows, *keys):
    return {tuple(row[key] for key in keys or ("column", "level")): row for row in rows}


@pytest.fixture
def analyse(run_job):
    def run(study, **parameters):
        job = run_job(study, "effects", **parameters)
        assert job.state == "done", job.note
        return Result(job)

    return run


def test_the_published_study_agrees_with_lme4(public_data, owner, analyse):
    study = make_samples(owner=owner, say=print)
    numbers = [name for name, level in LME4 if level is None]
    result = analyse(study, references="race=Caucasian; c_charge_degree=M", linear=numbers)
    found = keyed(result.tables["effects"])
    for term, (estimate, error) in LME4.items():
        assert found[term]["estimate"] == pytest.approx(estimate, abs=0.1 * error), term
        assert found[term]["se"] == pytest.approx(error, rel=0.1), term
    assert found["priors_count", None]["rater_sd"] == pytest.approx(0.223, abs=0.03)


def test_planted_effects_are_found_with_their_signs(study, analyse, owner_client):
    add_panel(study, by_age_and_sex)
    result = analyse(study)
    effects = keyed(result.tables["effects"])
    female, age = effects["sex", "Female"], effects["age", None]
    assert (female["reference"], age["reference"]) == ("Male", None)
    assert female["low"] < -0.6 < female["high"] < -0.45
    assert age["estimate"] == pytest.approx(-0.03, abs=0.002)
    assert effects["priors_count", None]["low"] < 0 < effects["priors_count", None]["high"]
    means = keyed(result.tables["means"])
    assert means["sex", "Female"]["high"] < means["sex", "Male"]["low"]
    assert sum(row["judgments"] for (name, _), row in means.items() if name == "age") == 1_200
    assert "associations, not the results of an experiment" in dashboard(result).finding
    assert "forest plot" in open_dashboard(owner_client, result.job)


def test_an_effect_that_turns_round_is_given_for_its_larger_side(study, analyse):
    add_panel(study, lambda case, *_: 1.5 + ((case["age"] - 40) / 16) ** 2)
    age = keyed(analyse(study).tables["effects"])["age", None]
    end, start = map(int, age["change"].removesuffix(" years").split(" instead of "))
    assert (35 < start < 50 < end, age["clear"]) == (True, True)
    truth = ((end - 40) / 16) ** 2 - ((start - 40) / 16) ** 2
    assert age["step_effect"] == pytest.approx(truth, abs=0.15)


def test_a_condition_that_lifts_answers_to_the_ceiling_changes_no_weight(make_study, analyse):
    def rule(case, _, condition):
        return 3 - 0.04 * (case["age"] - 44) + 1.8 * (condition == "shown")

    add_panel(study := make_study(conditions=ARMS), rule, conditions=["hidden", "shown"])
    result = analyse(study, features="age")
    _, lifted = result.tables["interactions"]
    assert lifted["difference_low"] > 0
    assert (lifted["clear"], lifted["ceiling"]) == (False, True)
    assert "no attribute clearly counts for more in either" in dashboard(result).finding


def test_another_reference_turns_the_sign_and_nothing_else(study, analyse):
    add_panel(study, by_age_and_sex)
    female = keyed(analyse(study).tables["effects"])["sex", "Female"]
    male = keyed(analyse(study, references="sex=Female").tables["effects"])["sex", "Male"]
    assert (male["estimate"], male["se"]) == pytest.approx((-female["estimate"], female["se"]))


def test_a_decision_moves_in_probability(study, analyse, owner_client):
    add_panel(study, lambda case, *_: 3.5 + 2 * (case["sex"] == "Female"), noise=0.3)
    result = analyse(study, question="bail", features="sex")
    (female,) = result.tables["effects"]
    assert -1 <= female["low"] < -0.5 < female["high"] < -0.4
    assert all(0 <= row["low"] <= row["mean"] <= row["high"] <= 1 for row in result.tables["means"])
    assert "percentage points" in open_dashboard(owner_client, result.job)


def test_raters_who_split_have_no_mean_effect_and_are_said_to_disagree(study, analyse):
    add_panel(study, lambda case, rater, _: 3 + (-1) ** rater * (case["sex"] == "Female"))
    result = analyse(study, features="sex,age")
    female = keyed(result.tables["effects"])["sex", "Female"]
    assert female["low"] < 0 < female["high"]
    assert female["rater_sd"] == pytest.approx(1, abs=0.15)
    assert "disagree on the direction of “Sex”" in dashboard(result).sections[0].text


@pytest.mark.slow
def test_race_is_seen_to_matter_only_where_it_is_shown(make_study, analyse, owner_client):
    def rule(case, _, condition):
        return by_age_and_sex(case) - 0.7 * (case["race"] == "Caucasian") * (condition == "shown")

    study = make_study(conditions=ARMS)
    add_panel(study, rule, conditions=["hidden", "shown"])
    result = analyse(study, references="race=African-American")
    rows = keyed(result.tables["interactions"], "level", "group")
    hidden, shown = rows["Caucasian", "Race hidden"], rows["Caucasian", "Race shown"]
    assert hidden["step_effect"] == pytest.approx(0, abs=0.15)  # three standard errors
    assert shown["difference_low"] < -0.7 < shown["difference_high"] < -0.4
    female = rows["Female", "Race shown"]
    assert female["difference_low"] < 0 < female["difference_high"]
    assert (shown["clear"], female["clear"]) == (True, False)
    assert "These conditions were imported" in open_dashboard(owner_client, result.job)
    assert dashboard(result).finding.startswith("“Race” (")
    assert "a causal difference" not in dashboard(result).finding
    said = analyse(study, references="race=African-American", randomised_conditions=True)
    assert "a causal difference" in dashboard(said).finding


@pytest.mark.slow
def test_effects_are_compared_by_background_and_by_another_attribute(study, analyse, owner_client):
    def rule(case, rater, _):
        is_woman = case["sex"] == "Female"
        return 3 - 0.04 * (case["age"] - 44) * is_woman + 0.8 * is_woman * (rater >= 6)

    add_panel(study, rule)
    result = analyse(study, by="Age", by_column="sex", features="sex,age")
    rows = keyed(result.tables["interactions"], "column", "group")
    assert rows["sex", "Over 25"]["difference"] == pytest.approx(0.8, abs=0.15)
    assert rows["age", "Female"]["difference_high"] < 0
    assert rows["age", "Male"]["step_effect_low"] < 0 < rows["age", "Male"]["step_effect_high"]
    assert "a difference is an association" in open_dashboard(owner_client, result.job)


def test_cases_that_hold_every_combination_are_no_experiment(owner, make_study, analyse):
    (base,) = made_up.defendants(1).values()
    cases = {
        f"{sex}{age}{degree}": {**base, "sex": sex, "age": age, "c_charge_degree": degree}
        for sex, age, degree in product(["Male", "Female"], [24, 64], "FM")
    }
    case_set = store_case_set(name="crossed", owner=owner, columns=made_up.COLUMNS, cases=cases)
    study = make_study(case_set=case_set)
    add_panel(study, by_age_and_sex, people=30)
    result = analyse(study, features="sex,age,c_charge_degree")
    assert "associations, not the results of an experiment" in dashboard(result).finding
    assert not any(row["causal"] for row in result.tables["effects"])
    male = keyed(result.tables["means"])["sex", "Male"]
    # Ages move the rating by 1.2, which is no doubt about this mean: both ages are always there.
    assert 2.8 < male["low"] < 3 < male["high"] < 3.2


def judged_flats(answers):
    """`answers` has each judgment's participant, case and rating."""
    cases = pd.DataFrame({"lift": ["yes", "no", "yes", "no"], "area": [*"ccss"]})
    columns = [Column(name=name, type="category") for name in cases]
    judgments = pd.DataFrame(answers, columns=["participant", "case", "rating"])
    return studies.analyse(studies.store_study(cases, columns, judgments), "effects")


def test_cases_that_cross_but_are_unevenly_judged_give_associations(db):
    often = [(who, *one) for who in range(30) for one in [(0, 4 + who % 2), (3, 2 + who % 3 // 2)]]
    seldom = [*((who, 1, 4) for who in range(4)), *((who, 2, 2) for who in range(4, 7))]
    found = judged_flats(often + seldom)
    assert "is an association" in found.finding
    assert [row["causal"] for row in found.tables["effects"]] == [False, False]


def test_an_interval_that_rests_on_two_answers_does_not_collapse(db):
    often = zip([3, 5, 5, 4, 3, 4, 5, 5], [3, 2, 1, 1, 3, 2, 1, 2], strict=True)
    answers = [
        (who, *one) for who, two in enumerate(often) for one in zip((0, 3), two, strict=True)
    ]
    found = judged_flats([*answers, (0, 2, 1), (1, 1, 4)])
    assert [row["se"] for row in found.tables["effects"]] == pytest.approx([0.6, 0.6], abs=0.1)


def test_numbers_alone_can_be_said_to_be_randomised(study, analyse):
    add_panel(study, by_age_and_sex, people=3, cases=30)
    assert "a causal effect" in dashboard(analyse(study, features="age", randomised=True)).finding


def test_a_column_that_always_changes_with_another_gets_no_effect(owner, make_study, analyse):
    cases = made_up.defendants(60)
    for case in cases.values():
        case["c_charge_degree"] = "F" if case["sex"] == "Male" else "M"
    case_set = store_case_set(name="tied", owner=owner, columns=made_up.COLUMNS, cases=cases)
    add_panel(study := make_study(case_set=case_set), by_age_and_sex)
    result = analyse(study)
    effects = keyed(result.tables["effects"])
    assert effects["sex", "Female"]["estimate"] is None
    assert effects["age", None]["high"] < 0
    assert any("No effect can be given" in caution for caution in dashboard(result).cautions)


def test_one_participant_is_enough_and_the_page_says_what_that_means(study, analyse, owner_client):
    add_panel(study, by_age_and_sex, people=1)
    result = analyse(study)
    assert keyed(result.tables["effects"])["age", None]["rater_sd"] is None
    assert "hold for this person alone" in open_dashboard(owner_client, result.job)


def test_what_cannot_be_answered_is_refused_with_the_cause(study, run_job):
    add_panel(study, lambda *_: 3, people=2, cases=10, noise=0)
    for parameters, why in [
        ({}, "Everyone gave the same answer"),
        ({"question": "confidence"}, "No included participant answered"),
        ({"references": "age=30"}, "Write column=level"),
    ]:
        with pytest.raises(Refusal, match=why):
            run_job(study, "effects", **parameters)


def test_an_unknown_reference_names_the_levels(study, run_job):
    add_panel(study, by_age_and_sex, people=2, cases=30)
    with pytest.raises(Refusal, match=r"“sex” has no level “X”\. Choose from Male, Female"):
        run_job(study, "effects", references="sex=X")
