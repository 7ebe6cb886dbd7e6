"""Qualtrics conjoint exports, which have a row for each respondent."""

import csv
import io

import pandas as pd
import pytest

from analysis.jobs.results import Result
from survey.models import Judgment, Study
from tests.support.imports import advised, asking, export_bytes, refusal, run, saved

DRAWN = "F-1-1,F-1-1-1,F-1-2-1,F-1-2,F-1-1-2,F-1-2-2,F-2-1,F-2-1-1,F-2-2-1,F-2-2,F-2-1-2,F-2-2-2"
EXPORT = f"""\
ResponseId,Q1,Q2,{DRAWN}
R_0,1,1,Garden,yes,no,Rent,high,low,Garden,no,yes,Rent,high,low
R_1,2,1,Rent,low,high,Garden,no,yes,Rent,high,low,Garden,yes,no
R_2,1,2,Garden,no,yes,Rent,low,high,Garden,yes,no,Rent,low,high
R_3,2,2,Rent,high,low,Garden,no,yes,Rent,low,high,Garden,no,yes
"""
CHOSEN = [
    *(("yes", "high"), ("no", "high"), ("yes", "high"), ("yes", "high")),
    *(("no", "low"), ("no", "high"), ("yes", "low"), ("yes", "high")),
]
ASKED = asking(chosen="yes_no")


@pytest.fixture
def command(owner, tmp_path):
    return lambda text: ["import_judgments", "new", saved(tmp_path, text), "--cases", "new"]


def chosen():
    rows = Judgment.objects.filter(answers__chosen="yes").order_by("participant__key", "task")
    return [(case["Garden"], case["Rent"]) for case in rows.values_list("case__values", flat=True)]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (EXPORT, ASKED),
        (EXPORT.replace("F-", "f-").replace("Garden", "GARDEN", 1), ASKED),
        (EXPORT, ["--case-columns", "F-1-1-1,F-1-1-2", *asking(Q1="choice")]),
        (EXPORT.replace("F-", "K-").replace("-", "_"), ASKED),
        (EXPORT.replace(",1,", ",Flat A,").replace(",2,", ",Flat B,"), ASKED),
    ],
)
def test_each_level_goes_with_its_attribute(command, text, options):
    run(*command(text), *options)

    assert (Judgment.objects.count(), chosen()) == (16, CHOSEN)
    assert "nothing new" in run(*command(text), *options)


def test_choices_that_cannot_be_told_from_other_columns_are_asked_about(command):
    header, *rows = EXPORT.splitlines()
    text = "\n".join([f"{header},Q3", *(f"{row},1" for row in rows)])
    run(*command(text), *ASKED, *advised(refusal(*command(text), *ASKED), "“Q1”, “Q2”"))

    assert chosen() == CHOSEN


def test_a_choice_that_names_no_profile_is_asked_about(command):
    text = EXPORT.replace("R_3,2,2", "R_3,2,Keine")
    run(*command(text), *ASKED, *advised(refusal(*command(text), *ASKED), "None of them"))

    assert (Judgment.objects.count(), chosen()) == (16, CHOSEN[:-1])


def test_a_rating_has_a_column_for_each_profile(command):
    header, *rows = EXPORT.splitlines()
    text = "\n".join([f"{header},a,b,c,d", *(f"{row},1,2,3,4" for row in rows)])
    assert "one answer for all tasks" in refusal(*command(text), *asking(a="scale"))

    columns = ["--task-columns=chosen=Q1,Q2", "--task-columns=liking=a,b,c,d"]
    run(*command(text), *columns, *asking(chosen="yes_no", liking="scale"))
    rows = Judgment.objects.values_list("task", "profile", "answers")
    assert {(*place, own["liking"]) for *place, own in rows} == {
        *((1, 1, "1"), (1, 2, "2"), (2, 1, "3"), (2, 2, "4"))
    }


@pytest.mark.slow
def test_a_real_export_reaches_its_effects(owner, public_data, run_job):
    file = public_data / "qualtrics" / "conjoint.csv"
    run("import_judgments", "new", file, *ASKED)

    with file.open(encoding="utf-8-sig") as lines:
        _, _, *people = csv.DictReader(lines)
    costs = [
        (one[f"K-{task}-{profile}-{row}"], one[f"Q4.{task + 1}"][-1] == "AB"[profile - 1])
        for one in people
        for task in range(1, 9)
        for profile in (1, 2)
        for row in range(1, 8)
        if one[f"K-{task}-{row}"] == "Housing Cost" and one[f"Q4.{task + 1}"]
        if one["Finished"] == "True"
    ]
    shares = pd.DataFrame(costs).groupby(0)[1].mean()
    means = Result(run_job(Study.objects.get(), "effects")).frame("means").set_index("level")
    assert means.loc[shares.index, "mean"].tolist() == pytest.approx(shares.tolist(), abs=1e-6)
    assert len(pd.read_csv(io.BytesIO(export_bytes("new")))) >= len(costs) == 1_824
