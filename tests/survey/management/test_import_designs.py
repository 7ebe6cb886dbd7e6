"""A new study takes its questions, and perhaps its cases, from the file."""

import io
import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from django.urls import reverse

from analysis.jobs.results import Result
from survey.models import CaseSet, Judgment, Study
from tests.support.imports import (
    BAIL,
    advised,
    asking,
    export_bytes,
    questions_of,
    refusal,
    run,
    saved,
    stored,
)
from tests.support.zips import zipped

EVERY_TYPE = """\
participant,case,Fair,hire,why,months,chance,team
Zoë,1,7,Yes,"=Trop jeune, ""hélas"" !",-1.5,70%,Équipe A
Zoë,2,0,no,NA,12,0,None
ben,1,4,1,,1e3,99.5,équipe a
"""
TYPES = {"Fair": "scale", "hire": "yes_no", "why": "text", "months": "number"} | {
    "chance": "probability",
    "team": "choice",
}
TASKS = """\
participant,task,profile,chosen,job,years
a,1,1,1,Nurse,3
a,1,2,0,Cook,5
a,2,1,0,nurse,3
a,2,2,1,Nurse,3.0
b,1,1,1,Cook,5
b,1,2,0,Cook,3
"""
CONJOINT = ("--cases", "jobs", "--case-columns", "job, years", "--new-question", "chosen=yes_no")


def exported(slug):
    return pd.read_csv(io.BytesIO(export_bytes(slug)), dtype=str, keep_default_na=False)


def test_every_type_is_stored_by_its_value_and_imports_once(bring):
    bring(EVERY_TYPE, *asking(**TYPES))

    assert stored("new") == {
        ("Zoë", "1"): {"fair": "7", "hire": "yes", "why": '=Trop jeune, "hélas" !'}
        | {"months": "-1.5", "chance": "70", "team": "equipe_a"},
        ("Zoë", "2"): {"fair": "0", "hire": "no", "months": "12", "chance": "0", "team": "none"},
        ("ben", "1"): {"fair": "4", "hire": "yes", "months": "1000", "chance": "99.5"}
        | {"team": "equipe_a"},
    }
    asked = questions_of("new")
    assert (asked["fair"].ends, asked["fair"].role, asked["hire"].role) == (
        (0, 7),
        "rating",
        "decision",
    )
    assert "nothing new" in bring(EVERY_TYPE, *asking(**TYPES))
    assert "nothing new" in bring(export_bytes("new").decode())


def test_it_inherits_nothing_from_the_bail_study(bring, owner_client):
    bring("participant,minutes,case,x\na,2,1,3\na,2,2,6\n", *asking(x="scale"))

    study = Study.objects.get()
    own = study.protocol.instrument.model_dump(exclude_defaults=True)
    assert set(own) == {"questions", "vignette", "sample"}
    assert study.policy.min_minutes is None
    for page in ("design", "participants", "pay", "data", "study", "design-questions"):
        html = owner_client.get(reverse(f"admin:{page}", args=["new"])).text
        assert "bail" not in re.sub(r"\w{64}", "", html).lower()  # a random token may spell it


def test_the_monitor_does_not_hold_the_imported_to_the_bail_studys_terms(bring, owner_client):
    bring("participant,minutes,case,bail\na,50,1,no\n")

    page = owner_client.get(reverse("admin:monitor", args=["new"])).text
    assert "50.0 minutes" in page
    assert "Expected" not in page
    assert "Hourly rate" not in page


@pytest.mark.parametrize(
    ("cells", "options", "points", "ends"),
    [
        (["2", "7", "4.0"], [], [2, 7, 4], (1, 7)),
        (["-3", "0", "3"], [], [-3, 0, 3], (-3, 3)),
        (["2", "3", "5"], ["--scale", "x=1..9"], [2, 3, 5], (1, 9)),
        (["1 - Not at all", "2", "Wholly (6)"], [], [1, 2, 6], (1, 6)),
        (["Agree", "Strongly disagree", "Neither"], [], [4, 1, 3], (1, 5)),
        (["Very likely", "Unlikely", "Likely"], [], [4, 2, 3], (1, 4)),
        (["Slightly likely", "Very likely"], [], [1, 2], (1, 2)),
        (["Confident", "Completely guessing", "Neither"], [], [4, 1, 3], (1, 5)),
        (["Low", "Very high", "Medium", "High"], [], [1, 4, 2, 3], (1, 4)),
        (
            ["Extremely confident", "Not at all confident", "Slightly confident"],
            [],
            [3, 1, 2],
            (1, 3),
        ),
        (["Very", "A little", "Not at all"], [], [3, 2, 1], (1, 3)),
        (["Appropriate", "Very inappropriate", "Neutral"], [], [4, 1, 3], (1, 5)),
        (["Very important", "Not important", "Important"], [], [3, 1, 2], (1, 3)),
        (["Often", "Never", "Sometimes"], [], [3, 1, 2], (1, 3)),
        (["Gut", "Mäßig", "2"], ["--code", "x:mäßig=1", "--code", "x:Gut=3"], [3, 1, 2], (1, 3)),
    ],
)
def test_scales_of_any_length(bring, cells, options, points, ends):
    rows = "".join(f"a,{case},{cell}\n" for case, cell in enumerate(cells, start=1))
    bring(f"participant,case,x\n{rows}", *asking(x="scale"), *options)

    scale = questions_of("new")["x"]
    assert [scale.value(answers["x"]) for answers in stored("new").values()] == points
    assert exported("new")["x"].tolist() == list(map(str, points))
    assert scale.ends == ends


@pytest.mark.parametrize(
    ("kind", "cells", "reason"),
    [
        ("scale", ["Gut", "Mäßig"], "--code x:Gut=1"),
        ("scale", ["1", "3", "99"], "--code x:99="),
        ("scale", ["1", "2.5"], "Where on the scale"),
        ("probability", ["0.2", "0.75"], "--new-question x=number"),
        ("probability", ["20", "101"], "is not from 0 to 100"),
        ("probability", ["20%", "0.5"], "could be a fraction"),
        ("number", ["$3", "$5", "4 €"], "another unit"),
        ("number", ["3", "many"], "--missing"),
        ("yes_no", ["1", "2"], "--code"),
        ("text", ["x" * 20_001], "characters long"),
        ("scale", ["", "NA"], "No row has an answer"),
        ("slider", ["1"], "no type of question"),
    ],
)
def test_what_is_open_or_wrong_is_refused(refused, kind, cells, reason):
    rows = "".join(f"a,{case},{cell}\n" for case, cell in enumerate(cells, start=1))

    assert reason in refused(f"participant,case,x\n{rows}", *asking(x=kind))
    assert not Study.objects.exists()


def test_a_code_for_no_answer_is_no_point(bring, refused):
    file = "participant,case,x\na,1,1\na,2,5\na,3,-99\n", *asking(x="scale")
    bring(*file, *advised(refused(*file), "-99 means no answer"))

    assert (len(stored("new")), questions_of("new")["x"].ends) == (2, (1, 5))


def test_a_study_keeps_the_questions_that_it_has(bring, refused):
    bring("participant,case,bail\na,1,no\n")

    assert "has its questions already" in refused(
        "participant,case,x\na,1,3\n", *asking(x="number")
    )


def test_a_question_may_have_a_fields_name(bring):
    bring(
        "participant,case,duration,task\na,1,12,3\na,2,6,3\n",
        *asking(duration="number", task="scale"),
    )

    assert stored("new")["a", "1"] == {"duration": "12", "task": "3"}
    assert Judgment.objects.values_list("task", "participant__seconds").first() == (None, None)


def test_wide_files_and_matrices_bring_their_questions_too(bring):
    wide = (
        'ResponseId,D1_Q5,D2_Q5\nResponse ID,"Case 1: How fair is it?","Case 2: How fair is it?"\n'
    )
    bring(f"{wide}R_a,6,2\n", *asking(Q5="scale"))
    bring("case,b\n1,3\n")

    assert questions_of("new")["q5"].text == "How fair is it?"
    assert stored("new") == {
        ("R_a", "1"): {"q5": "6"},
        ("R_a", "2"): {"q5": "2"},
        ("b", "1"): {"q5": "3"},
    }


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_spss_and_stata_files_keep_their_value_labels(owner, tmp_path, write):
    values = {
        "participant": [1, 1, 2],
        "sexe": [1, 2, 2],
        "juste": [1, 3, np.nan],
        "hire": [2, 1, 1],
    }
    labels = {"sexe": {1: "Homme", 2: "Femme"}, "juste": {1: "Très injuste", 5: "Très juste"}}
    write(
        pd.DataFrame(values),
        file := tmp_path / "file.data",
        column_labels={"juste": "Est-ce équitable ?"},
        variable_value_labels=labels | {"hire": {1: "Yes", 2: "No"}},
    )
    options = ["--cases", "own", "--case-columns", "sexe", *asking(juste="scale", hire="yes_no")]
    run("import_judgments", "new", file, *options)

    assert stored("new", "case__values")["1", "2"] == {"sexe": "Homme"}
    assert stored("new") == {
        ("1", "2"): {"juste": "1", "hire": "no"},
        ("1", "1"): {"juste": "3", "hire": "yes"},
        ("2", "1"): {"hire": "yes"},
    }
    scale = questions_of("new")["juste"]
    assert scale.text == "Est-ce équitable ?"
    assert [option.label for option in scale.options] == [
        "Très injuste",
        "2",
        "3",
        "4",
        "Très juste",
    ]


def test_labelled_codes_with_a_gap_are_not_taken_for_points(case_set, tmp_path):
    values = pd.DataFrame({"participant": ["a"] * 3, "item": [1, 2, 3], "x": [1, 2, 9]})
    labels = {"x": {1: "Nie", 2: "Oft", 9: "Weiß nicht"}}
    pyreadstat.write_sav(values, file := tmp_path / "x.sav", variable_value_labels=labels)
    options = [file, "--cases", "made-up", "--rename", "item=case", *asking(x="scale")]

    assert "Where on the scale" in refusal("import_judgments", "new", *options)
    codes = ["x:Nie=1", "x:Oft=2", "x:Weiß nicht="]
    run("import_judgments", "new", *options, *(f"--code={code}" for code in codes))
    assert questions_of("new")["x"].ends == (1, 2)


def test_a_zipped_export_is_read_whole(case_set, tmp_path):
    members = {f"data/{who}.csv": f"participant,case,bail\n{who},1,no\n".encode() for who in "ab"}
    clutter = {"README.txt": b"Hello", "__MACOSX/data/._a.csv": b"\x00\x05"}
    (file := tmp_path / "export.zip").write_bytes(zipped(members | clutter))
    run("import_judgments", "new", file, "--cases", "made-up", *BAIL)

    assert set(stored("new")) == {("a", "1"), ("b", "1")}


def test_the_file_may_describe_its_cases(owner, tmp_path):
    text = "participant,case,race,rearrested,x\na,k7,Black,1,30\na,k2,White,0,60\nb,k7,Black,1,45\n"
    options = ["--cases", "own", "--case-columns", "race", "--outcome", "rearrested"]
    command = ["import_judgments", "new", saved(tmp_path, text), *options, *asking(x="probability")]
    run(*command, "--dry-run")
    assert not CaseSet.objects.exists()
    run(*command)

    cases = CaseSet.objects.get(name="own")
    assert [(c.name, c.role, c.protected) for c in cases.columns] == [
        ("race", "feature", True),
        ("rearrested", "outcome", False),
    ]
    assert stored("new", "case__values")["b", "k7"] == {"race": "Black", "rearrested": 1}
    assert "nothing new" in run(*command)
    saved(tmp_path, text.replace("b,k7,Black", "c,k7,White"))
    assert "with another “race”" in refusal(*command)
    saved(tmp_path, text.replace("Black", "Asian"))
    assert "no case “k7” as this file describes it" in refusal(*command)


@pytest.mark.parametrize("step", [1, -1])
def test_profiles_are_cases_and_one_met_again_is_a_further_showing(owner, tmp_path, step):
    header, *rows = TASKS.splitlines()
    file = saved(tmp_path, "\n".join([header, *rows[::step]]))
    run("import_judgments", "new", file, *CONJOINT)

    table = exported("new").sort_values(["participant", "task", "profile"])
    assert table["case"].tolist() == ["3", "2", "3", "3", "2", "1"]
    assert table["chosen"].tolist() == ["yes", "no", "no", "yes", "yes", "no"]
    assert sorted(table["showing"]) == ["1", "1", "1", "1", "2", "3"]
    assert table["showing"].tolist()[:2] == ["1", "1"]
    assert "nothing new" in run("import_judgments", "new", file, *CONJOINT)


def test_a_later_file_adds_further_tasks(owner, tmp_path):
    run("import_judgments", "new", saved(tmp_path, TASKS), *CONJOINT)
    more = "participant,task,chosen,job,years\nb,2,0,Cook,5\nb,2,1,Nurse,3\n"
    run("import_judgments", "new", saved(tmp_path, more), *CONJOINT)

    own = Judgment.objects.filter(participant__key="b", case__key="2")
    assert list(own.values_list("task", "showing").order_by("task")) == [(1, 1), (2, 2)]


@pytest.mark.parametrize(("text", "options"), [(TASKS, CONJOINT), (EVERY_TYPE, None)])
@pytest.mark.slow
@pytest.mark.postgresql_too
@pytest.mark.usefixtures("charts_left_blank")
def test_a_package_holds_them_whole(case_set, tmp_path, run_job, text, options):
    options = options or ["--cases", "made-up", *asking(**TYPES)]
    run("import_judgments", "new", saved(tmp_path, text), *options)
    assert run_job(Study.objects.get(), "summary").state == "done"
    run("export_package", "new", package := tmp_path / "package.zip", "--personal-data")
    run("import_package", package, "--slug", "copy")

    assert len({study.snapshots.get().digest for study in Study.objects.all()}) == 1
    first, second = (exported(slug).to_numpy().tolist() for slug in ("new", "copy"))
    assert sorted(first) == sorted(second)


@pytest.mark.slow
def test_the_immigration_conjoint_gives_its_published_effects(owner, public_data, run_job):
    file = public_data / "immigration" / "profiles.csv"
    attributes = ",".join(pd.read_csv(file, nrows=0).columns[4:])
    options = ["--cases", "profiles", "--case-columns", attributes, *asking(chosen="yes_no")]
    run("import_judgments", "new", file, *options)
    references = "Gender=Female; LanguageSkills=Fluent English"
    result = Result(run_job(Study.objects.get(), "effects", references=references))

    effects, means = (result.frame(name).set_index("level") for name in ("effects", "means"))
    found = effects.loc[["Male", "Broken English", "Used Interpreter"]]
    assert found["estimate"].round(4).tolist() == [-0.0250, -0.0568, -0.1598]
    assert found["se"].tolist() == pytest.approx([0.0080, 0.0113, 0.0116], rel=0.01)
    assert means.loc["Fluent English", "mean"] == pytest.approx(0.5875, abs=5e-5)


def test_a_reshaped_qualtrics_file_keeps_attributes_named_like_its_columns(owner, tmp_path):
    text = (
        "ResponseId,LocationLatitude,Name,Location,Status,hire\n"
        "R_1,51.5,Emily,Rural,Refugee,yes\nR_1,51.5,Jamal,Urban,Citizen,no\n"
    )
    command = ["import_judgments", "new", saved(tmp_path, text), "--cases", "own"]
    command += [*asking(hire="yes_no"), "--case-columns"]
    assert "no column “LocationLatitude”" in refusal(*command, "LocationLatitude")

    run(*command, "Name,Location,Status")
    assert list(CaseSet.objects.get().cases.order_by("key").values_list("values", flat=True)) == [
        {"Name": "Emily", "Location": "Rural", "Status": "Refugee"},
        {"Name": "Jamal", "Location": "Urban", "Status": "Citizen"},
    ]
