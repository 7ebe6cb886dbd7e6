import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError

from survey.datasets import COMPAS_COLUMNS, compas_cases
from survey.models import CaseSet
from survey.rules.vignette import listing_vignette, render
from tests.support.imports import run, saved

pytestmark = pytest.mark.postgresql_too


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
        "Row 3, column “id”: “1” is also the id of a case above, with another “age”.",
        "Row 4, column “age”: “3o” is not a number. Correct it, or name it as a missing value.",
        "Row 5, column “id”: the cell is empty, and needs an id.",
        "The option for this is --missing.",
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


HEADLESS = "41, Retail, White, repaid\n29, Farming, Black, default\n57, Retail, White, repaid\n"


@pytest.mark.parametrize("text", [HEADLESS, "Retail,White\nOffice,White\nRetail,Black\n"])
def test_a_first_row_that_is_like_the_others_is_asked_about(import_cases, text):
    with pytest.raises(CommandError, match="It is a case: add --header no"):
        import_cases(text)

    _, cases = import_cases(text, "--header", "no")
    assert list(cases) == ["1", "2", "3"]
    assert "Retail" in cases["1"].values()


def test_years_can_head_columns(import_cases):
    columns, _ = import_cases("region,2019,2020\n1,5,6\n2,7,8\n")

    assert list(columns) == ["region", "2019", "2020"]


@pytest.mark.parametrize(
    "text",
    [
        'id,rate,income\n1,7.25%,"$41,000"\n2,11.40%,"$28,500"\n',
        "id;rate;income\n1;7,25 %;41.000 $\n2;11,40 %;28.500 $\n",
    ],
)
def test_percentages_and_money_are_numbers_that_keep_their_units(import_cases, text):
    _, cases = import_cases(text)

    assert cases["1"] == {"rate": 7.25, "income": 41000}
    shown = render(listing_vignette(CaseSet.objects.get().columns), cases["1"])
    assert "7.25%" in shown
    assert "$41000" in shown


def test_missing_values_can_be_named_and_joined_words_are_protected(import_cases):
    text = (
        "id,age,raceethnicity,trace\n1,31,White,a\n2,UNKNOWN,Black,a\n99,22,White,b\n4,99,Black,b\n"
    )
    _, cases = import_cases(text, "--missing", "Unknown", "--missing", "99")

    assert {key: case["age"] for key, case in cases.items()} == {
        "1": 31, "2": None, "99": 22, "4": None
    }  # fmt: skip
    assert [c.name for c in CaseSet.objects.get().columns if c.protected] == ["raceethnicity"]


def test_whatever_gives_the_outcome_away_is_held_out_and_nothing_else(import_cases):
    random = np.random.default_rng(0)
    risk = random.normal(size=200)
    outcome = (risk + random.normal(0, 0.5, 200) > 0).astype(int)
    leaks = {
        "two_year_recid": outcome,
        "stayed_clean": np.where(outcome, "no", "yes"),
        "days_until_arrest": np.where(outcome, random.integers(1, 700, 200), np.nan),
        "arrests_since": outcome * random.integers(1, 9, 200),
        "nearly": outcome ^ (np.arange(200) < 4),
    }
    honest = {"risk": risk, "serial": random.permutation(200), "town": np.arange(200) % 7}
    text = pd.DataFrame({"outcome": outcome, **honest, **leaks}).to_csv(index_label="id")
    columns, _ = import_cases(text, "--role", "nearly=feature")

    held_out = {name for name, (_, role) in columns.items() if role == "held_out"}
    assert held_out == set(leaks) - {"nearly"}
    assert "two_year_recid" not in listing_vignette(CaseSet.objects.get().columns)


def test_a_quantity_is_given_away_in_other_units_too(import_cases):
    rows = "".join(f"{n},{n * 7 % 13},{n * n},{n * n * 100}\n" for n in range(12))
    columns, _ = import_cases(f"id,rooms,price,pence\n{rows}", "--role", "price=outcome")

    assert [role for _, role in columns.values()] == ["feature", "outcome", "held_out"]
