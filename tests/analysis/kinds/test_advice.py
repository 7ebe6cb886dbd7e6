from random import Random
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
from statsmodels.sandbox.regression.gmm import IV2SLS

from analysis.jobs.results import Result
from analysis.kinds.advice.dashboard import dashboard
from analysis.kinds.advice.others import others_first
from analysis.kinds.advice.weights import Weights
from survey.domain.design.case_sets import store_case_set
from survey.domain.taking_part.simulation import simulate
from survey.models import Judgment, Study
from survey.rules.columns import Column
from survey.rules.raters import MEAN_WEIGHT_ON_ADVICE
from survey.rules.refusal import Refusal
from tests.support import made_up
from tests.support.dashboards import open_dashboard
from tests.support.imports import asking, run
from tests.support.planted import add_people, holds, keyed, template_study

RACES = {"name": "race", "levels": ["Caucasian", "African-American"]}


def belief(seen):
    return 50 + 1.5 * min(seen["priors_count"], 8) - 0.3 * (seen["age"] - 44)


def chance(value):
    return min(max(round(value), 0), 100)


def moving(weight):
    """People who move from their first answer by the share that `weight(seen, first)` gives."""

    def rule(seen, random):
        first = chance(belief(seen) + random.gauss(0, 10))
        advice = seen["advice"] or first
        final = first + weight(seen, first) * (advice - first) + random.gauss(0, 2)
        return {"first": first, "final": chance(final)}

    return rule


def texts(result):
    return " ".join(section.text for section in dashboard(result).sections)


@pytest.fixture
def analyse(owner, case_set, run_job):
    def planted_and_analysed(rule, people=24, each=30, parameters=(), **changes):
        changes = {"conditions": (), "case_set": case_set, **changes}
        study = add_people(template_study("advice", owner, **changes), rule, people, each)
        job = run_job(study, "advice", **dict(parameters))
        assert job.state == "done", job.note
        return Result(job)

    return planted_and_analysed


@pytest.mark.slow
def test_fogliato_gives_its_known_figures(public_data, owner_client, run_job):
    cases = [
        "--cases",
        "offenders",
        "--case-columns",
        "race,advice,outcome",
        "--role",
        "advice=score",
    ]
    questions = asking(first="probability", final="probability")
    run("import_judgments", "new", public_data / "fogliato-2021/judgments.csv", *cases, *questions)
    result = Result(run_job(Study.objects.get(), "advice"))

    (everyone,), scores = result.tables["influence"], keyed(result.tables["scores"], "judge")
    assert (everyone["condition"], everyone["weighed"]) == ("all", 5_439)
    assert (round(everyone["plain_weight"], 3), round(everyone["revised"], 2)) == (0.372, 0.78)
    assert [everyone[f"weight{end}"] for end in ("", "_low", "_high")] == pytest.approx(
        [0.39, 0.33, 0.46], abs=0.005
    )
    judges = [scores[judge] for judge in ("first", "final", "advice")]
    assert [round(row["brier"], 4) for row in judges] == [0.2675, 0.2511, 0.2144]
    assert [round(row["auc"], 3) for row in judges] == [0.601, 0.629, 0.706]
    page = open_dashboard(owner_client, result.job)
    assert "moved 39% of the way" in page
    assert "from 0.267 to 0.251, which is worse than the advice alone" in page


def test_a_planted_weight_is_found_and_nothing_else(analyse):
    result = analyse(moving(lambda *_: 0.4))
    (everyone,) = result.tables["influence"]
    assert everyone["plain_weight"] == pytest.approx(0.4, abs=0.02)
    assert everyone["weight"] == pytest.approx(0.4, abs=0.03)
    assert holds(result.tables["quality"][1], 0, "difference")
    gaps = keyed(result.tables["differences"], "measure", "against")
    assert gaps["brier", "first"]["high"] < 0
    by_band = keyed(result.tables["moves"], "band")
    assert by_band["Within 5"]["weight"] is None
    assert by_band["5 to 10 lower"]["weight_sd"] > 2 * by_band["20 to 40 lower"]["weight_sd"]
    assert "After advice they were more accurate" in dashboard(result).finding


@pytest.mark.parametrize(("weight", "boldness"), [(0, 1), (0, 0.6), (0, 1.25), (0.2, 1)])
def test_neither_noise_nor_hedging_is_taken_for_influence(analyse, weight, boldness):
    def rule(seen, random):
        felt = 2 * belief(seen) - 62
        first, again = (random.gauss(felt, 10) for _ in range(2))
        again = 50 + boldness * (again - 50)
        return {"first": chance(first), "final": chance(again + weight * (seen["advice"] - again))}

    result = analyse(rule, people=40)
    (everyone,), finding = result.tables["influence"], dashboard(result).finding
    assert everyone["plain_weight_low"] > weight + 0.05
    assert everyone["weight"] == pytest.approx(weight, abs=0.05)
    assert finding.startswith("Participants moved" if weight else "The advice did not clearly move")
    assert f"{everyone['plain_weight']:.0%}" not in finding.partition("(")[0]


def test_without_shared_cases_there_is_no_weight_and_the_page_says_so(analyse, owner_client):
    result = analyse(moving(lambda *_: 0.4), people=1)
    (everyone,), page = result.tables["influence"], open_dashboard(owner_client, result.job)
    assert (everyone["weight"], round(everyone["plain_weight"], 1)) == (None, 0.4)
    assert "cannot show how far the advice moved people, because too few cases were judged" in page


def test_the_weight_is_two_stage_least_squares():
    random, size = np.random.default_rng(0), 400
    shared, advice = random.normal(size=(2, 40))[:, np.arange(size) % 40]
    first = shared + advice + random.normal(size=size)
    rows = {"participant": np.arange(size) // 20, "case": np.arange(size) % 40, "advice": advice}
    judgments = pd.DataFrame(rows | {"first": first, "final": first + random.normal(size=size)})
    judgments["others"] = others_first(judgments, judgments[[]])
    X, instruments = (judgments.assign(one=1)[["advice", x, "one"]] for x in ("first", "others"))
    expected = IV2SLS(judgments["final"], X, instruments).fit().params
    found = Weights.of(judgments, judgments)
    assert [found.advice.value, found.kept.value] == pytest.approx(list(expected)[:2])


@pytest.mark.slow
def test_people_who_can_tell_good_advice_are_seen_to(analyse):
    def weight(seen, first):
        return 0.6 if (seen["advice"] > first) == seen["two_year_recid"] else 0.3

    result = analyse(moving(weight))
    assert result.tables["quality"][1]["difference"] == pytest.approx(0.3, abs=0.03)
    assert "followed good advice further than bad." in texts(result)


@pytest.mark.slow
def test_advice_that_merely_lies_differently_makes_no_difference_between_groups(analyse):
    def rule(seen, random):
        first = chance(35 + 30 * (seen["sex"] == "Male") + random.gauss(0, 12))
        gap = seen["advice"] - first
        return {"first": first, "final": chance(first + (0.7 if gap > 0 else 0.2) * gap)}

    result = analyse(rule, parameters={"group": "sex"})
    rows = keyed(result.tables["groups"], "measure", "group")
    women, men = (rows["plain_weight", sex] for sex in ("Female", "Male"))
    assert women["estimate"] > men["estimate"] + 0.15
    assert women["difference"] == pytest.approx(0, abs=0.01)
    assert "further for" not in dashboard(result).finding


@pytest.mark.slow
def test_cases_are_grouped_by_the_race_that_was_shown(analyse, owner_client):
    def weight(seen, first):
        return 0.3 + 0.3 * (seen["race"] == "African-American" and seen["advice"] > first)

    result = analyse(moving(weight), factorial={"draws": "attributes", "attributes": [RACES]})
    rows = keyed(result.tables["groups"], "measure", "group")
    assert {group for _, group in rows} == set(RACES["levels"])
    assert rows["weight_up", "African-American"]["difference"] == pytest.approx(0.3, abs=0.06)
    assert holds(rows["weight_down", "African-American"], 0, "difference")
    page = open_dashboard(owner_client, result.job)
    assert "advice further for “African-American” than for “Caucasian”" in page
    assert "By “Race” as shown, they followed" in dashboard(result).finding


@pytest.mark.slow
def test_noise_that_mimics_discernment_and_bias_is_not_named(analyse):
    def heedless(seen, random):
        felt = 20 + 40 * seen["two_year_recid"] + 20 * (seen["race"] == "African-American")
        return {name: chance(random.gauss(felt, 15)) for name in ("first", "final")}

    result = analyse(heedless, factorial={"draws": "attributes", "attributes": [RACES]})
    rows, good = keyed(result.tables["groups"], "measure", "group"), result.tables["quality"][1]
    assert min(rows["weight_up", "African-American"]["difference_low"], good["difference_low"]) > 0
    assert holds(rows["lean", "African-American"], 0, "difference")
    assert holds(good, 0, "lean")
    assert "They did not clearly follow good advice" in texts(result)
    assert "further for" not in dashboard(result).finding


@pytest.mark.slow
@pytest.mark.parametrize("is_asked_twice", [True, False])
def test_advice_that_comes_first_is_measured_against_those_without(
    analyse, owner_client, is_asked_twice
):
    instrument = made_up.template_definition("advice").instrument
    moved = moving(lambda seen, _: 0.7 if seen["arm"] == "advice_first" else 0.3)

    def rule(seen, random):
        answers = moved(seen, random)
        return answers if is_asked_twice else {"first": answers["final"]}

    conditions = instrument.conditions[not is_asked_twice :]
    questions = instrument.questions[: 1 + is_asked_twice]
    result = analyse(rule, people=60, conditions=conditions, questions=questions)
    first = keyed(result.tables["influence"], "condition")["advice_first"]
    assert (first["shown"], first["plain_weight"]) == ("first", None)
    assert first["weight"] == pytest.approx(0.7, abs=0.06)
    rows = keyed(result.tables["conditions"], "measure", "group")
    assert rows["brier", "Advice first"]["against"] == "No advice"
    assert rows["brier", "Advice first"]["difference_high"] < 0
    if is_asked_twice:
        assert holds(rows["weight", "Advice first"], 0.4, "difference")
        assert "in “Advice first”, a clear difference." in dashboard(result).finding
    assert "Do the conditions differ?" in open_dashboard(owner_client, result.job)


@pytest.mark.slow
def test_the_templates_simulated_participants_are_recovered(owner, case_set, run_job, owner_client):
    simulate(study=(study := template_study("advice", owner, case_set)), count=90)
    result = Result(run_job(study, "advice"))
    rows = keyed(result.tables["influence"], "condition")
    assert holds(rows["revise"], MEAN_WEIGHT_ON_ADVICE, "weight")
    assert holds(rows["advice_first"], MEAN_WEIGHT_ON_ADVICE, "weight")
    assert "includes simulated participants" in open_dashboard(owner_client, result.job)
    with pytest.raises(Refusal, match="No included participant answered after the advice"):
        run_job(study, "advice", condition="alone")


@pytest.mark.slow
def test_the_chance_of_the_other_outcome_gives_the_same_figures(analyse, monkeypatch):
    # Folds follow an order that people's answers decide, so here each person is a fold.
    monkeypatch.setattr("analysis.kinds.advice.others.FOLDS", 1_000)
    instrument = made_up.template_definition("advice").instrument
    usual = moving(lambda *_: 0.4)

    def turned(seen, random):
        answers = usual({**seen, "advice": 100 - seen["advice"]}, random)
        return {name: 100 - value for name, value in answers.items()}

    values = {score: 100 - value for score, value in instrument.advice.values.items()}
    other = analyse(
        turned,
        slug="turned",
        questions=[question.changed(chance_of="0") for question in instrument.questions],
        advice=instrument.advice.changed(values=values),
    )
    for table in ("influence", "scores", "quality"):
        expected = analyse(usual, slug=table).tables[table]
        assert other.tables[table] == [pytest.approx(row) for row in expected]


@pytest.mark.slow
def test_estimates_of_a_number_are_scored_by_their_error(owner, analyse, owner_client):
    columns = [
        Column(name="rooms", type="number"),
        Column(name="model", type="number", role="score"),
        Column(name="rent", type="number", role="outcome"),
    ]
    rents = {str(n): 500 + 13 * n for n in range(60)}
    cases = {
        k: {"rooms": 2, "model": v + 40 * (int(k) % 3 - 1), "rent": v} for k, v in rents.items()
    }
    asked = {"text": "What is the rent?", "type": "number"}

    def rule(seen, random):
        first = round(400 + seen["rent"] / 2 + random.gauss(0, 100))
        return {"first": first, "final": (first + seen["advice"]) / 2}

    result = analyse(
        rule,
        case_set=store_case_set(name="flats", owner=owner, columns=columns, cases=cases),
        questions=[{"key": "first", **asked}, {"key": "final", "after_advice": True, **asked}],
        advice={"column": "model", "text": "{advice}"},
    )
    scores = keyed(result.tables["scores"], "judge")
    assert result.tables["influence"][0]["plain_weight"] == pytest.approx(0.5)
    assert scores["advice"]["error"] == pytest.approx(80 / 3, abs=2)
    assert scores["final"]["error"] == scores["halfway"]["error"] < scores["first"]["error"]
    assert scores["final"]["brier"] is None
    assert "estimates of “rent”" in open_dashboard(owner_client, result.job)


@pytest.mark.slow
def test_a_scale_and_skipped_answers(analyse, owner_client):
    scale = made_up.template_definition("bail").instrument.questions[0]
    final = scale.changed(key="final", role=None, after_advice=True, required=False)

    def rule(seen, random):
        answers = {"likelihood": random.randint(1, 5)}
        return answers if seen["turn"] == 1 else {**answers, "final": seen["advice"]}

    values = {score: (score + 1) // 2 for score in range(1, 11)}
    advice = {"column": "decile_score", "text": "{advice}", "values": values}
    result = analyse(rule, people=6, questions=[scale, final], advice=advice)
    scores = keyed(result.tables["scores"], "judge")
    assert result.tables["influence"][0]["plain_weight"] == 1
    assert scores["final"]["auc"] == scores["advice"]["auc"] > 0.65
    assert "6 judgments lacked an answer" in open_dashboard(owner_client, result.job)


@pytest.mark.slow
def test_one_answer_gets_a_page(analyse, owner_client):
    result = analyse(moving(lambda *_: 0.5), people=1, each=1)
    assert "hold for this person alone" in open_dashboard(owner_client, result.job)


def test_what_cannot_be_read_as_advice_is_refused(owner, case_set, study, run_job):
    advised = template_study("advice", owner, case_set)
    for own, parameters, why in [
        (study, {}, "asked both without advice and after it"),
        (study, {"first": "likelihood", "final": "confidence", "advice": ""}, "showed no advice"),
        (advised, {"advice": "decile_score"}, "seems to hold deciles or fractions"),
        (study, {"first": "likelihood", "final": "confidence"}, "from 1 to 10, and the answers"),
        (advised, {"first": "final", "final": "first"}, "asked before the advice"),
        (advised, {"yes_from": 50}, "unless the answers are decisions"),
        (advised, {"chance_of": "yes"}, "No case has the outcome “yes”"),
    ]:
        with pytest.raises(Refusal, match=why):
            run_job(own, "advice", **parameters)


def test_deciles_are_no_advice_on_a_chance_unless_shown_as_percentages(analyse):
    deciles, rule = (
        {"column": "decile_score", "text": "Risk: {advice} of 10."},
        moving(lambda *_: 0),
    )
    with pytest.raises(Refusal, match="seems to be deciles or fractions"):
        analyse(rule, 2, 5, advice=deciles)
    assert analyse(rule, 2, 5, slug="rare", advice=deciles | {"text": "Risk: {advice}%."}).tables


BAIL = made_up.template_definition("bail").instrument.question("bail")
DECISIONS = {
    "questions": [BAIL, BAIL.changed(key="final", role=None, after_advice=True)],
    "advice": {"column": "decile_score", "text": "The score is {score} of 10."},
    "feedback": "",
    "practice": {},
    "attention_checks": [],
    "pay": {"base": "1"},
}


def deciding(adopts):
    """They take the advice with the chance `adopts(seen)`, or else decide afresh, as noisily."""

    def rule(seen, random):
        first, again = (random.gauss(belief(seen), 8) < 56 for _ in range(2))
        final = seen["advice"] < 5 if random.random() < adopts(seen) else again
        return {"bail": "yes" if first else "no", "final": "yes" if final else "no"}

    return rule


def test_a_decisions_weight_is_the_chance_of_adopting_the_advice(analyse, owner_client):
    options = {"people": 30, "each": 40, "parameters": {"yes_below": 5}}
    result = analyse(deciding(lambda _: 0.4), **options, **DECISIONS)

    rows = Judgment.objects.values_list("answers", "shown", "case__values")
    given = [
        (own["bail"] == "yes", own["final"] == "yes", shown["shown_advice"] < 5, case)
        for own, shown, case in rows
    ]
    switched = [final == advice for first, final, advice, _ in given if first != advice]
    right = [final == (case["two_year_recid"] == 0) for _, final, _, case in given]
    (everyone,), scores = result.tables["influence"], keyed(result.tables["scores"], "judge")
    assert everyone["plain_weight"] == pytest.approx(fmean(switched))
    assert scores["final"]["accuracy"] == pytest.approx(fmean(right))
    assert set(scores) == {"first", "final", "advice", "constant"}
    assert everyone["plain_weight_low"] > 0.45
    assert holds(everyone, 0.4, "weight")
    page = open_dashboard(owner_client, result.job)
    assert f"Participants adopted the advice {everyone['weight']:.0%} of the time" in page
    assert "A score recommends “Yes” below 5." in page


@pytest.mark.slow
def test_deciding_afresh_is_not_taken_for_switching(analyse):
    options = {"people": 30, "each": 40, "parameters": {"yes_below": 5}}
    result = analyse(deciding(lambda _: 0), **options, **DECISIONS)
    (everyone,) = result.tables["influence"]
    assert everyone["plain_weight_low"] > 0.2
    assert holds(everyone, 0, "weight")
    assert "The advice did not clearly move people" in dashboard(result).finding


def test_the_interval_of_a_share_that_switch_stays_within_0_and_1(analyse):
    result = analyse(deciding(lambda _: 0.8), 3, 30, {"yes_below": 5}, **DECISIONS)
    assert result.tables["influence"][0]["plain_weight_high"] == 1
    assert max(row["high"] or 0 for row in result.tables["quality"]) == 1


@pytest.mark.slow
def test_simulated_deciders_are_recovered(owner, case_set, run_job):
    values = {score: score < 5 for score in range(1, 11)}
    design = DECISIONS | {"advice": DECISIONS["advice"] | {"values": values}}
    simulate(study=(study := template_study("advice", owner, case_set, **design)), count=90)
    rows = keyed(Result(run_job(study, "advice")).tables["influence"], "condition")
    assert holds(rows["revise"], MEAN_WEIGHT_ON_ADVICE, "weight")
    assert holds(rows["advice_first"], MEAN_WEIGHT_ON_ADVICE, "weight")


@pytest.mark.slow
def test_imported_decisions_need_no_parameters_and_either_wording_agrees(db, tmp_path, run_job):
    random = Random(0)
    cases = {case: (random.random() < 0.5, random.random() < 0.5) for case in range(20)}
    rows = [
        (person, case, advice, outcome, first, advice if random.random() < 0.3 else first)
        for person in range(12)
        for case, (advice, outcome) in cases.items()
        for first in [random.random() < 0.5]
    ]
    found = []
    for slug, words in {"reoffends": ("No", "Yes"), "stays-clean": ("Yes", "No")}.items():
        lines = [
            f"p{who},c{case},{words[advice]},{outcome:d},{words[first]},{words[final]}"
            for who, case, advice, outcome, first, final in rows
        ]
        file = tmp_path / f"{slug}.csv"
        file.write_text("\n".join(["participant,case,advice,outcome,first,final", *lines]))
        own = ["--cases", slug, "--case-columns", "advice,outcome", "--outcome", "outcome"]
        run("import_judgments", slug, file, *own, *asking(first="yes_no", final="yes_no"))
        turned = {"chance_of": "0"} if found else {}
        found.append(Result(run_job(Study.objects.get(slug=slug), "advice", **turned)))

    assert holds(found[0].tables["influence"][0], 0.3, "plain_weight")
    assert "The answer “Yes” is taken to predict" in " ".join(dashboard(found[0]).cautions)
    for table in ("influence", "scores", "quality"):
        assert found[1].tables[table] == [pytest.approx(row) for row in found[0].tables[table]]


def test_a_score_advises_a_decision_only_with_a_cut(analyse):
    for slug, (parameters, why) in enumerate(
        [
            ({}, "Say from which value, or below which, it recommends “Yes”"),
            ({"advice": "sex"}, "is not an answer to"),
            ({"yes_from": 2, "yes_below": 5}, "leave the other empty"),
        ]
    ):
        with pytest.raises(Refusal, match=why):
            analyse(deciding(lambda _: 0), 2, 10, parameters, slug=f"s{slug}", **DECISIONS)
