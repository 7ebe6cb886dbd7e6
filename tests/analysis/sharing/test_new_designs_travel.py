"""Advice, drawn levels and comparisons reach the API, the report and the package, and come back."""

import io

import pytest

from analysis.dashboards.vignettes import describe_cases
from analysis.models import Job
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.writing import write_package
from analysis.sharing.report.rendering import render_report
from analysis.snapshots.freezing import take_snapshot
from likewise.accounts.tokens import create_token
from survey.domain.fieldwork.screening import included_participants
from survey.domain.taking_part.simulation import simulate
from tests.support.design import stored
from tests.support.participants import take_part
from tests.support.templates import AMONG_THREE, RACE, audit, exported, from_template

DESIGNS = {
    "advice": {
        "cases_each": 3,
        "vignette": "{race}, {age}",
        "factorial": {"draws": "attributes", "attributes": [RACE]},
    },
    "conjoint": {"cases_each": 3},
    "conjoint with names": {"cases_each": 3, "factorial": audit("pair")},
    "conjoint of real cases": AMONG_THREE,
    "triplets": {"comparisons": {"triplets": 3, "pairs": 2, "repeats": 1}},
}
NOT_IN_A_PACKAGE = ("submitted_at", "advice_seconds", "why_not")  # the last is free text


@pytest.fixture
def rehearsed(owner, case_set):
    def make(name):
        template, changes = name.split()[0], DESIGNS[name]
        is_drawn = name in ("conjoint", "conjoint with names")
        study = from_template(template, owner, None if is_drawn else case_set, **changes)
        take_part(study)
        simulate(study=study, count=3)
        return stored(study)

    return make


def answers_of(study, user):
    rows = [*exported(study, user), *exported(study, user, "comparisons")]
    left_out = (*NOT_IN_A_PACKAGE, "row_order") if "anchor" in rows[0] else NOT_IN_A_PACKAGE
    return sorted([cell for cell in row.items() if cell[0] not in left_out] for row in rows)


@pytest.mark.parametrize("name", DESIGNS)
def test_a_package_gives_back_the_same_answers(owner, rehearsed, make_researcher, name):
    study, file, other = rehearsed(name), io.BytesIO(), make_researcher("other")
    snapshot, _ = take_snapshot(study=study, participants=included_participants(study))
    write_package(snapshot=snapshot, user=owner, file=file)
    rebuilt = import_package(file=io.BytesIO(file.getvalue()), user=other, slug="again")
    assert rebuilt.same_answers
    assert answers_of(rebuilt.study, other) == answers_of(study, owner)
    assert list(other.case_sets.all()) == [rebuilt.study.case_set]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("advice", "For each case and participant, we drew at random race (Black, white)."),
        ("advice", "In “Advice first”, participants saw advice before they answered."),
        ("conjoint", "We never drew Age 24 with Experience 15 years."),
        ("conjoint with names", "stood for race and sex. We drew it from the list for those"),
        ("conjoint of real cases", "Participants chose one of them, or “None of these”."),
        ("triplets", "answered 4 triplets and 3 pairs, 2 of them as repeats."),
    ],
)
def test_the_reports_methods_describe_the_design(owner, rehearsed, name, said):
    assert said in render_report(study=rehearsed(name), user=owner, with_pay=True)


def test_the_api_and_the_codebook_agree_with_the_export(client, owner, rehearsed):
    headers = {"Authorization": f"Token {create_token(user=owner, name='test')}"}
    study = rehearsed("triplets")
    listed = client.get("/api/v1/studies/trial/comparisons/", headers=headers).json()["results"]
    names = ("participant", "anchor", "left", "right", "chosen", "alike", "selection")
    assert sorted([row[name] or "" for name in names] for row in listed) == sorted(
        [row[name] for name in names] for row in exported(study, owner, "comparisons")
    )
    study.delete()

    study = rehearsed("advice")
    listed = client.get("/api/v1/studies/trial/judgments/", headers=headers).json()["results"]
    assert [row["shown"]["drawn_race"] for row in listed] == [
        row["drawn_race"] for row in exported(study, owner)
    ]
    described = {(row["column"], row["value"]) for row in exported(study, owner, "codebook")}
    assert {("drawn_race", "white"), ("shown_advice", ""), ("advice_seconds", "")} <= described


def test_a_result_does_not_pass_off_a_cases_own_value_as_the_one_shown(rehearsed):
    study = rehearsed("advice")
    job, case = Job(study=study, case_set=study.case_set), study.case_set.cases.first()
    job.parameters = {"condition": ""}
    (described,) = describe_cases(job, [case.key], ["race", "age"]).values()
    assert f"(drawn at random), {case.values['age']}" in described["vignette"]
    assert described["extras"] == [("Race", case.values["race"])]
