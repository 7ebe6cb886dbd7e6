import pytest
from django.core.management import CommandError

from survey.datasets import COMPAS_COLUMNS, compas_cases
from survey.models import CaseSet
from tests.support.imports import run, saved


@pytest.fixture
def import_cases(owner, tmp_path):
    def import_text(text, *options):
        run("import_cases", "mine", saved(tmp_path, text), *options)
        case_set = CaseSet.objects.get(name="mine")
        columns = {c.name: (c.type, c.role) for c in case_set.columns}
        return columns, dict(case_set.cases.values_list("key", "values"))

    return import_text


def test_ids_stay_text_and_only_numbers_go_missing(import_cases):
    _, cases = import_cases("id,age,country,zip\n007,?,NA,02134\n7,NA,fr,10001\nNA,3.5,FR,02134\n")

    assert cases == {
        "007": {"age": None, "country": "NA", "zip": "02134"},
        "7": {"age": None, "country": "fr", "zip": "10001"},
        "NA": {"age": 3.5, "country": "fr", "zip": "02134"},
    }


def test_suggestions_can_be_corrected(import_cases):
    options = ["--type", "AREA=category", "--role", "model=score", "--role", "notes=skip"]
    columns, cases = import_cases(
        "area,model,notes,paid\n1,0.3,4,no\n", "--outcome", "Paid", *options
    )

    assert columns == {
        "area": ("category", "feature"),
        "model": ("number", "score"),
        "paid": ("category", "outcome"),
    }
    assert list(cases) == ["1"]


def test_names_and_birth_dates_are_left_out(import_cases):
    columns, _ = import_cases("id,name,first,dob,c_case_number,age\n1,A B,A,1990-01-01,13X,30\n")

    assert list(columns) == ["age"]


def test_faults_are_listed_together_and_nothing_is_stored(import_cases):
    with pytest.raises(CommandError) as error:
        import_cases("id,age\n1,30\n1,31\n2,3o\n,40\n")

    assert str(error.value).splitlines() == [
        "Row 3, column “id”: “1” is also the id of a different case above.",
        "Row 4, column “age”: “3o” is not a number.",
        "Row 5, column “id”: the cell is empty, and needs an id.",
    ]
    assert not CaseSet.objects.exists()


def test_a_name_is_kept_for_the_same_content_only(import_cases):
    assert import_cases("id,age\n1,30\n") == import_cases("id;age\n1;30\n1;30\n")
    with pytest.raises(CommandError, match="different case set"):
        import_cases("id,age\n1,31\n")


def test_a_users_defendants_become_like_the_built_in_ones(owner, public_data):
    file = public_data / "defendants.csv"
    said = run("import_cases", "mine", file, "--id", "id", "--outcome", "two_year_recid")

    case_set = CaseSet.objects.get()
    assert [(c.name, c.type, c.role, c.protected) for c in case_set.columns] == [
        (c.name, c.type, c.role, c.protected) for c in COMPAS_COLUMNS
    ]
    assert dict(case_set.cases.values_list("key", "values")) == compas_cases()
    assert "Scores to audit, hidden from participants: “decile_score”." in said
