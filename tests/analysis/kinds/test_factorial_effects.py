"""Effects of attributes that were drawn at random."""

import io

import pandas as pd
import pytest

from analysis.jobs.results import Result
from analysis.kinds.effects.dashboard import dashboard
from survey.domain.taking_part.simulation import simulate
from survey.models import Study
from tests.support.dashboards import open_dashboard
from tests.support.imports import asking, export_bytes, run
from tests.support.planted import add_people, holds, keyed, template_study

WORTH = {"key": "worth", "text": "What is it worth?", "type": "number", "role": "rating"}
FILLERS = [{"name": f"filler{n}", "levels": list("abcde")} for n in range(4)]
JOBS = {
    "attributes": [
        {"name": "job", "levels": ["Waiter", "Doctor", "Nurse"]},
        {"name": "school", "levels": ["None", "College", "Degree"], "weights": [2, 1, 3]},
        {"name": "sex", "levels": ["Woman", "Man", "Other"], "weights": [10, 30, 1]},
        *FILLERS,
    ],
    "forbidden": [{"job": ["Doctor"], "school": ["None"]}],
}
ARMS = [{"key": "plain", "label": "Plain"}, {"key": "warned", "label": "Warned"}]
# A job's gains, averaged over the schooling that it allows, at those levels' weights.
TRUTH = {"Doctor": 5, "Nurse": 6, "Man": 1, "Other": -3}


def worth(seen, random):
    by_job = {
        "Doctor": {"College": 2, "Degree": 6},
        "Nurse": {"None": 12, "College": 3, "Degree": 3},
    }
    value = by_job.get(seen["job"], {}).get(seen["school"], 0) + TRUTH.get(seen["sex"], 0)
    value += 2 * (seen["arm"] == "warned" and seen["job"] == "Doctor")
    return {"worth": round(value + seen["person"] % 3 + random.gauss(0, 1), 2)}


@pytest.fixture
def analyse(owner, run_job):
    def planted_and_analysed(rule, people=60, each=20, parameters=(), **changes):
        changes = {"questions": [WORTH], "factorial": JOBS, **changes}
        study = add_people(template_study("conjoint", owner, **changes), rule, people, each)
        job = run_job(study, "effects", **dict(parameters))
        assert job.state == "done", job.note
        return Result(job)

    return planted_and_analysed


def test_an_effect_is_among_the_profiles_that_allow_both_levels(analyse):
    result = analyse(worth)
    effects = keyed(result.tables["effects"], "level")
    assert [row["level"] for row in result.tables["effects"][:6]] == [
        *("Doctor", "Nurse", "College", "Degree", "Man", "Other")
    ]
    assert (effects["Man"]["reference"], effects["Man"]["left_out"]) == ("Woman", None)
    for level, truth in TRUTH.items():
        assert holds(effects[level], truth), level
    assert effects["Doctor"]["se"] < 0.15
    assert effects["Doctor"]["left_out"] == "“school” is None"
    assert effects["Degree"]["left_out"] == "“job” is Doctor"
    assert holds(effects["Degree"], (0 + 3 - 12) / 2)

    shown = dashboard(result)
    assert "drawn at random, so these, and 4 more in the table, are causal" in shown.finding
    assert "only among the profiles where both its levels are allowed" in shown.sections[0].text
    assert shown.cautions == []
    assert keyed(result.tables["balance"], "level")["Doctor"]["expected"] == pytest.approx(4 / 16)


@pytest.mark.slow
def test_groups_get_their_own_effects_and_means(analyse, owner_client):
    result = analyse(worth, people=120, conditions=ARMS, parameters={"by_column": "school"})
    effects = keyed(result.tables["interactions"], "level", "group")
    assert holds(effects["Doctor", "Plain"], 5, "step_effect")
    assert holds(effects["Doctor", "Warned"], 2, "difference")
    assert holds(effects["Nurse", "Warned"], 0, "difference")
    assert effects["Doctor", "None"]["step_effect"] is None
    assert holds(effects["Doctor", "Degree"], 7, "step_effect")
    assert holds(effects["Nurse", "Degree"], -9, "difference")

    means = keyed(result.tables["group_means"], "level", "group")
    assert holds(means["Doctor", "Warned"], 2, "difference")
    assert means["Doctor", "Warned"]["difference_low"] > 1
    assert holds(means["Nurse", "None"], 12 + 27 / 41 + 1)
    assert "Marginal means, by condition" in open_dashboard(owner_client, result.job)


@pytest.mark.slow
def test_levels_that_share_no_profile_get_no_effect(analyse, owner_client):
    forbidden = [*JOBS["forbidden"], {"job": ["Waiter"], "school": ["College", "Degree"]}]
    result = analyse(worth, people=20, factorial={**JOBS, "forbidden": forbidden})
    effects = keyed(result.tables["effects"], "level")
    assert effects["Doctor"]["estimate"] is None
    assert holds(effects["Nurse"], 12)
    assert "could have had either level" in open_dashboard(owner_client, result.job)


@pytest.mark.slow
def test_answers_that_are_skipped_for_one_level_unbalance_the_draw(analyse):
    def rule(seen, random):
        return {} if seen["job"] == "Nurse" and random.random() < 0.4 else worth(seen, random)

    result = analyse(rule, questions=[{**WORTH, "required": False}])
    assert keyed(result.tables["balance"], "level")["Nurse"]["unbalanced"]
    assert "further from the design’s than chance explains" in dashboard(result).cautions[0]


@pytest.mark.slow
def test_many_levels_are_not_pooled(analyse):
    names = {"name": "name", "levels": [f"N{n}" for n in range(30, 0, -1)]}

    def rule(seen, random):
        return {"worth": round(5 * (seen["name"] == "N1") + random.gauss(0, 1), 2)}

    effects = analyse(rule, factorial={"attributes": [names, *FILLERS]}).tables["effects"]
    assert [row["level"] for row in effects[:29]] == names["levels"][1:]
    assert holds(effects[28], 5)


@pytest.mark.slow
def test_the_templates_pairs_give_back_the_simulated_tastes(owner, run_job, owner_client):
    simulate(study=(study := template_study("conjoint", owner)), count=150)
    result = Result(run_job(study, "effects", by="has_hired"))
    assert result.parameters["question"] == "chosen"
    effects = keyed(result.tables["effects"], "column", "level")
    steps = [effects["experience", f"{years} years"]["estimate"] for years in (2, 5, 15)]
    assert 0 < steps[0] < steps[1] < steps[2]
    assert effects["test", "Above average"]["low"] > 0

    # The field's estimator, by hand: a difference in means among the profiles that allow both.
    rows = pd.read_csv(io.BytesIO(export_bytes(study.slug)), dtype=str, keep_default_na=False)
    older = rows[rows["drawn_age"] != "24"]
    shares = (older["chosen"] == "yes").groupby(older["drawn_experience"]).mean()
    assert steps[2] == pytest.approx(shares["15 years"] - shares["No experience"], abs=0.02)
    assert "Was the draw balanced?" in open_dashboard(owner_client, result.job)


@pytest.mark.slow
def test_a_real_cases_drawn_attributes_count_as_shown(analyse, case_set, owner_client):
    attributes = [
        {"name": "race", "levels": ["Caucasian", "African-American"]},
        {"name": "name", "label": "First name", "levels": ["Sam", "Alex"]},
        {"name": "age", "levels": ["20", "60"]},
    ]

    def rule(seen, random):
        taste = 2 + (-1) ** seen["person"]
        value = taste * (seen["race"] == "African-American") + (seen["name"] == "Alex")
        return {"worth": round(value + 0.5 * seen["priors_count"] + random.gauss(0, 1), 2)}

    result = analyse(
        rule,
        case_set=case_set,
        factorial={"draws": "attributes", "attributes": attributes},
        layout="vignette",
        vignette="{name}, {race}, {age}, {priors_count}",
        parameters={"features": "race,name,age,priors_count", "log1p": "", "by_column": "name"},
    )
    effects = keyed(result.tables["effects"], "level")
    for level, truth in {"African-American": 2, "Alex": 1, "60": 0, None: 0.5}.items():
        assert holds(effects[level], truth), level
    assert effects["African-American"]["rater_sd"] == pytest.approx(1, abs=0.2)
    assert "Hispanic" not in keyed(result.tables["means"], "level")
    page = open_dashboard(owner_client, result.job)
    assert "Apart from “Race”, “First name” and “Age”, the cases’ attributes are not" in page


@pytest.mark.slow
def test_immigration_keeps_its_figures_and_its_restrictions_are_found(
    public_data, owner_client, run_job
):
    profiles = pd.read_csv(file := public_data / "immigration" / "profiles.csv")
    columns = ",".join(profiles.columns[4:])
    run(
        "import_judgments",
        "new",
        file,
        "--cases",
        "new",
        "--case-columns",
        columns,
        *asking(chosen="yes_no"),
    )
    references = "Gender=Female; LanguageSkills=Fluent English; Job=Janitor"
    result = Result(run_job(Study.objects.get(), "effects", references=references, randomised=True))

    effects = keyed(result.tables["effects"], "level")
    found = [effects[level] for level in ("Male", "Broken English", "Used Interpreter")]
    assert [round(row["estimate"], 4) for row in found] == [-0.0250, -0.0568, -0.1598]
    assert [row["se"] for row in found] == pytest.approx([0.0080, 0.0113, 0.0116], rel=0.02)
    assert set(profiles["Job"]) - set(effects) == {"Janitor"}

    assert len(result.facts["forbidden"]) == 2
    educated = profiles[profiles["Education"].str.contains("College|Graduate")]
    shares = educated.groupby("Job")["chosen"].mean()
    doctor = keyed(result.tables["restricted"], "level")["Doctor"]
    assert doctor["estimate"] == pytest.approx(shares["Doctor"] - shares["Janitor"], abs=0.015)
    assert doctor["judgments"] == (educated["Job"] == "Janitor").sum()
    assert "No profile was shown where" in open_dashboard(owner_client, result.job)
