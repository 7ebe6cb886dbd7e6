from io import StringIO
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from survey.domain.design.case_sets import store_case_set
from survey.domain.design.studies import definition_of
from survey.models import Role, Status, Study
from survey.rules.columns import Column
from survey.rules.definition import write_definition
from tests.support.participants import take_part


def create(*arguments):
    remarks = StringIO()
    call_command("create_study", *map(str, arguments), stdout=StringIO(), stderr=remarks)
    return Study.objects.get(slug=arguments[0]), remarks.getvalue()


def test_a_template_makes_a_draft_that_admin_owns(case_set, owner):
    study, remarks = create("new", "--template", "bail", "--cases", "made-up")
    assert (study.state, len(study.protocol.case_keys)) == ("draft", 200)
    assert study.memberships.get(user=owner).role == Role.OWNER
    assert "Warning: The base pay comes to £7.18 an hour" in remarks


def test_the_loans_template_runs_as_it_comes(owner):
    study, remarks = create("new", "--template", "loans", "--open")
    assert not remarks
    assert "Made up" in study.case_set.credit
    first, second = take_part(study), take_part(study, stop_after=0)
    assert (first.status, first.cases_judged) == (Status.FINISHED, 43)
    assert {first.condition, second.condition} == {"shown", "hidden"}


def test_a_template_is_fitted_to_other_cases(owner):
    columns = [
        Column(name="ethnicity", type="category", protected=True),
        Column(name="salary", type="number"),
        Column(name="repaid", type="number", role="outcome"),
    ]
    cases = {str(n): {"ethnicity": "ab"[n % 2], "salary": n, "repaid": n % 3} for n in range(50)}
    store_case_set(name="mine", owner=owner, columns=columns, cases=cases)
    study, remarks = create("new", "--template", "loans", "--cases", "mine", "--open")
    instrument = study.protocol.instrument
    assert (
        instrument.vignette_for("shown") == "- ethnicity: **{ethnicity}**\n- salary: **{salary}**"
    )
    assert instrument.vignette_for("hidden") == "- salary: **{salary}**"
    assert "written for other columns" in remarks


def test_a_definition_file_is_taken_unchanged(study, tmp_path):
    (tmp_path / "study.yaml").write_text(write_definition(definition_of(study)), encoding="utf-8")
    copy, _ = create("copy", "--from", tmp_path / "study.yaml", "--open")
    assert definition_of(copy) == definition_of(study)
    assert (copy.state, copy.protocol.case_keys) == ("open", study.protocol.case_keys)


def test_the_manuals_example_opens_without_a_warning(owner, tmp_path):
    manual = (Path(__file__).parents[3] / "docs/definition-file.md").read_text(encoding="utf-8")
    example = manual.partition("```yaml")[2].partition("```")[0]
    (tmp_path / "study.yaml").write_text(example, encoding="utf-8")
    study, remarks = create("example", "--from", tmp_path / "study.yaml", "--open")
    assert (study.state, remarks) == ("open", "")


def test_a_study_that_cannot_open_is_not_kept(case_set, tmp_path):
    (tmp_path / "study.yaml").write_text("title: Bare\ncase_set: made-up\n")
    with pytest.raises(CommandError, match="no consent text"):
        create("bare", "--from", tmp_path / "study.yaml", "--open")
    assert not Study.objects.exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("trial --template loans", "already a study"),
        ("a/b --template loans", "cannot be a short name"),
        (
            "new --template parole",
            "Choose from advice, bail, conjoint, loans, pictures, texts, triplets",
        ),
        ("new --template bail --cases nope", "no case set named"),
        ("new --from absent.yaml", "absent.yaml: No such file"),
        ("new", "--template --from is required"),
    ],
)
def test_refusals_name_the_cause(study, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        create(*arguments.split())
