"""Comparing language models with people, where it is known how each answers."""

from random import Random

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from analysis.jobs.results import Result
from analysis.kinds.shared.language_models import position_of
from analysis.statistics.agreement import interval_alpha
from analysis.statistics.stand_in import Raters
from survey.domain.design.profiles import store_profiles
from survey.domain.fieldwork.erasure import erase_participant
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.models import Study
from survey.rules.comparisons import SIDES, Compared
from survey.rules.factorial import profile_key
from survey.rules.records import CaseAnswers
from survey.rules.refusal import Refusal
from survey.rules.shown import level_name
from tests.support.compared import comparing_study
from tests.support.dashboards import open_dashboard
from tests.support.imports import run
from tests.support.models import add_model, ask_model, first_option
from tests.support.planted import add_people, keyed, template_study
from tests.support.raters import add_rater, by_priors_and_age

FEW = "age,priors_count,sex"


def against_women(case):
    return by_priors_and_age(case) + 1.2 * (case["sex"] == "Female")


@pytest.fixture
def rated(make_study):
    study = make_study(cases=60)
    for number in range(8):
        add_rater(study, f"person {number}", study.protocol.case_keys, noise=0.6)
    return study


def test_a_faithful_model_stands_in_and_a_biased_one_is_named(rated, run_job, owner_client):
    ask_model(rated, "faithful", by_priors_and_age)
    ask_model(rated, "biased", against_women)
    ask_model(rated, "first", first_option)

    job = run_job(rated, "alignment", features=FEW)

    page, tables = open_dashboard(owner_client, job), Result(job).tables
    assert "“biased” weighs “Sex: Female” more than people do." in job.finding
    assert [(row["model"], row["column"]) for row in tables["effects"] if row["clear"]] == [
        ("biased", "sex")
    ]
    passes = {row["model"]: row["passes"] for row in tables["stand_in"]}
    assert (passes["faithful"], passes["first"]) == (True, False)
    distances = keyed(tables["metrics"], "model")
    assert distances["faithful"]["distance"] < 0.1 < distances["biased"]["distance"]
    parted = [row["cases"] for row in tables["cases"] if row["model"] == "biased"][:5]
    assert {one.values["sex"] for one in rated.case_set.cases.filter(key__in=parted)} == {"Female"}
    assert "“first” follows where an option stands" in page
    assert all(row["model"] != "first" for name in ("agreement", "effects") for row in tables[name])


@pytest.mark.parametrize(
    ("rule", "why"), [(first_option, "follows where an option stands"), (lambda _: 2, "the same")]
)
def test_a_model_that_does_not_read_has_no_views(rated, run_job, rule, why):
    ask_model(rated, "m", rule)

    job = run_job(rated, "alignment", features="")

    assert why in job.finding
    assert not Result(job).tables["agreement"]


def test_a_coin_does_not_stand_in_even_where_it_wins_the_test(make_study, run_job):
    study, random = make_study(cases=60), Random(0)
    for number in range(6):
        add_rater(study, f"person {number}", study.protocol.case_keys, rule=lambda _: 3, noise=2)
    ask_model(study, "coin", lambda _: random.gauss(3, 0.5))

    job = run_job(study, "alignment", features="")

    (row,) = Result(job).tables["stand_in"]
    assert (row["winning_rate"] >= 0.5, row["passes"]) == (True, False)
    assert "does not clearly agree with people more than by chance" in job.finding

    ask_model(study, "die", lambda _: random.gauss(3, 0.5))
    assert "none is shown to stand in for one" in run_job(study, "alignment", features="").finding


def test_it_needs_a_model_and_is_marked_when_that_is_erased(rated, run_job, owner):
    with pytest.raises(Refusal, match="It needs a language model’s answers"):
        run_job(rated, "alignment")
    model = ask_model(rated, "m", by_priors_and_age)
    with pytest.raises(Refusal, match="Everyone gave the same answer"):
        run_job(rated, "alignment", question="bail")
    job = run_job(rated, "alignment", features="", question="likelihood")

    erase_participant(participant=model, user=owner)

    job.refresh_from_db()
    assert job.used_erased_answers
    assert (job.model_snapshot.file.name, job.snapshot.withdrawn_at) == ("", None)


def test_a_model_is_compared_within_each_condition(make_study, run_job):
    arms = {"low": -1, "high": 1}
    study = make_study(cases=20, conditions=[{"key": key, "label": key} for key in arms])
    for arm, shift in arms.items():
        for key in (f"{arm} 1", f"{arm} 2"):
            add_rater(study, key, study.protocol.case_keys, rule=lambda _, s=shift: 3 + s, noise=0)
            study.participants.filter(key=key).update(condition=arm)
        ask_model(study, "m", lambda _, shift=shift: 3 + shift, condition=arm)

    (row,) = Result(run_job(study, "alignment", features="")).tables["agreement"]

    assert (row["items"], row["agreement"], row["mean_gap"]) == (40, pytest.approx(1), 0)


@pytest.mark.parametrize("kind", ["chosen", "alike"])
def test_comparisons_show_what_a_model_finds_alike(owner, case_set, run_job, owner_client, kind):
    study = comparing_study(owner, case_set, triplets=10, pairs=10)
    cases, random = dict(case_set.cases.values_list("key", "values")[:40]), Random(0)
    pages = [random.sample(sorted(cases), 3) for _ in range(150)]

    def answers(column, noise, pages):
        def gap(one, other):
            return abs(cases[one][column] - cases[other][column]) + random.gauss(0, noise)

        for anchor, left, right in pages:
            if kind == "alike":
                is_near = gap(left, right) < {"age": 9, "priors_count": 2}[column]
                yield Compared(None, left, right, "yes" if is_near else "no")
            else:
                is_left = gap(anchor, left) < gap(anchor, right)
                yield Compared(anchor, left, right, "left" if is_left else "right")

    people = [Respondent(str(n), list(answers("age", 5, pages))) for n in range(4)]
    add_respondents(study=study, respondents=people)
    both_ways = [*pages, *((anchor, right, left) for anchor, left, right in pages)]
    add_model(study, "alike", answers("age", 5, both_ways))
    add_model(study, "unlike", answers("priors_count", 0, both_ways))
    # The first option of a pair is “yes” in one order of its sides, and “no” in the other.
    first = (
        Compared(None, left, right, "yes" if place < len(pages) else "no")
        if kind == "alike"
        else Compared(anchor, left, right, "left")
        for place, (anchor, left, right) in enumerate(both_ways)
    )
    add_model(study, "first", first)

    job = run_job(study, "alignment", question=kind, features="age,priors_count")

    result = Result(job)
    clear = {
        (r["model"], r["column"]): r["difference"] for r in result.tables["effects"] if r["clear"]
    }
    assert clear.keys() == {("unlike", "age"), ("unlike", "priors_count")}
    assert clear["unlike", "age"] < 0 < clear["unlike", "priors_count"]
    distances = keyed(result.tables["metrics"], "model")
    assert distances["alike"]["distance"] < 0.15 < 0.35 < distances["unlike"]["distance"]
    assert result.facts["obstacles"] == {"first": "position"}
    assert "Where they part most" in owner_client.get(job.get_absolute_url()).text


def test_a_model_that_did_only_the_other_task_is_said_to_have_no_answers(make_study, run_job):
    study = make_study(cases=8, comparisons={"triplets": 2})
    first, *others = cases = study.protocol.case_keys
    triplets = [Compared(first, *others[n : n + 2], SIDES[n % 3 == 0]) for n in range(6)]
    add_rater(study, "ann", cases)
    add_respondents(study=study, respondents=[Respondent("bob", triplets)])
    comparer = add_model(study, "comparer", triplets)

    assert "has no answers to this" in run_job(study, "alignment", features="").finding
    erase_participant(participant=comparer, user=study.memberships.get().user)
    ask_model(study, "rater", by_priors_and_age)
    finding = run_job(study, "alignment", features="", question="chosen").finding
    assert "has no answers to this" in finding


def test_one_triplet_met_both_ways_does_not_show_that_a_model_follows_position():
    rows = pd.DataFrame({"item": [0, *range(30)], "is_reversed": [True] + [False] * 30})
    assert (
        position_of(rows.assign(place=rows["is_reversed"].astype(int)), 2, is_ordered=False) is None
    )


def test_a_conjoint_is_compared_though_the_model_had_other_profiles(owner, run_job):
    study = template_study("conjoint", owner)
    instrument, random = study.protocol.instrument, Random(1)
    key, attribute = instrument.choice_question.key, instrument.factorial.attributes[0]
    first = attribute.levels[0]

    def choose(seen, _):
        # Both profiles of a task must get the same throw.
        throw = Random(f"{seen['person']} {seen['turn']}").random()
        mine, other = (
            profile_key({n: one[n] for n in seen["other"]}) for one in (seen, seen["other"])
        )
        return {key: "yes" if (mine < other) == (throw < 0.5) else "no"}

    add_people(study, choose, people=40, each=6)
    records, profiles = [], {}
    for task in range(200):
        pair = sorted(
            (instrument.factorial.draw(random) for _ in range(2)),
            key=lambda levels: levels[attribute.name] != first,
        )
        for levels, answer in zip(pair, ("yes", "no"), strict=True):
            profiles[case := profile_key(levels)] = levels
            shown = {level_name(name): level for name, level in levels.items()}
            showing = len(records) + 1
            records.append(CaseAnswers(case, {key: answer}, showing, task=task, shown=shown))
    store_profiles(study.case_set, profiles)
    add_model(study, "m", records)

    result = Result(run_job(study, "alignment"))

    assert result.facts["coverage"]["m"] < 0.5
    clear = [row for row in result.tables["effects"] if row["clear"]]
    assert {row["column"] for row in clear} == {attribute.name}
    assert all(row["difference"] == pytest.approx(-0.5, abs=0.2) for row in clear)


def crowd(random, people=6, cases=40, options=3):
    given = pd.DataFrame(
        [(who, case) for who in range(people) for case in range(cases)],
        columns=["participant", "case"],
    )
    truth = random.integers(options, size=cases)

    def rater(size, skill):
        at_random = random.integers(options, size=size)
        return np.where(random.random(size) < skill, np.resize(truth, size), at_random)

    return given, rater(len(given), 0.6), np.resize(rater(cases, 0.68), len(given))


def test_agreement_is_cohens_kappa_and_krippendorffs_alpha():
    given, answers, model = crowd(np.random.default_rng(0))

    labels = Raters(given, np.eye(3)[answers], is_quantity=False)
    numbers = Raters(given, answers[:, None] * 1.0, is_quantity=True)

    kappa = cohen_kappa_score(answers, model)
    assert labels.agreement(np.eye(3)[model]).estimate == pytest.approx(kappa)
    alpha = interval_alpha(given["case"].to_numpy(), answers * 1.0)
    assert numbers.beside_a_person(model[:, None])[1].estimate == pytest.approx(alpha, abs=0.005)


def test_the_test_of_categories_is_as_its_authors_define_it():
    given, answers, model = crowd(np.random.default_rng(1))
    table, p, advantages = answers.reshape(6, 40), [], []
    for person, own in enumerate(table):
        others = np.delete(table, person, axis=0)
        theirs, its = (others == own).mean(axis=0), (others == model[:40]).mean(axis=0)
        margins = 1.0 * (theirs >= its) - (its >= theirs)
        p.append(stats.ttest_1samp(margins, 0.2, alternative="less").pvalue)
        advantages.append(np.mean(its >= theirs))
    rate = np.mean(stats.false_discovery_control(p, method="by") <= 0.05)

    found = Raters(given, np.eye(3)[answers], is_quantity=False).stand_in(np.eye(3)[model], 0.2)

    assert found == pytest.approx((6, rate, np.mean(advantages)))
    assert 0 < rate < 1


@pytest.mark.slow
def test_the_published_winning_rates_and_advantages(run_job, public_data):
    people, models = (public_data / "cebab" / name for name in ("people.csv", "models.csv"))
    own_cases = ("--cases", "reviews", "--case-columns", "case")
    run("import_judgments", "cebab", people, *own_cases, "--new-question", "stars=scale")
    run("import_judgments", "cebab", models, "--origin", "model")

    rows = Result(run_job(Study.objects.get(), "alignment")).tables["stand_in"]

    assert {row["model"]: (row["winning_rate"], round(row["advantage"], 2)) for row in rows} == {
        "gemini_flash": (0.6, 0.82),
        "gemini_pro": (0.8, 0.87),
        "gpt-4o": (0.9, 0.90),
        "llama-31": (0.6, 0.85),
        "gpt-4o-mini": (0.9, 0.89),
        "mistral-v03": (0.5, 0.83),
    }


@pytest.mark.slow
def test_the_differences_on_the_moral_machine(run_job, public_data):
    run(
        *("import_judgments", "moral", public_data / "moral-machine" / "choices.csv"),
        *("--cases", "dilemmas", "--case-columns", "hit_if,who,signal,lives,children,elderly,pets"),
        *("--new-question", "saved=yes_no", "--model-column", "saved_by_gpt4o=gpt-4o"),
    )

    tables = Result(run_job(Study.objects.get(), "alignment")).tables

    rows = keyed(tables["effects"], "column", "level")
    for attribute, figures in {
        ("who", "passengers"): (-0.109, -0.379, -0.269),
        ("signal", "red"): (-0.148, -0.272, -0.124),
        ("children", None): (0.067, 0.034, -0.034),
        ("elderly", None): (-0.079, -0.023, 0.056),
    }.items():
        found = [rows[attribute][name] for name in ("people", "estimate", "difference")]
        assert found == pytest.approx(figures, abs=0.002)
    # Row by row it is 66%. Tasks that the file describes alike are one task here, as for people.
    assert tables["agreement"][0]["same_answer"] == pytest.approx(0.647, abs=0.001)
