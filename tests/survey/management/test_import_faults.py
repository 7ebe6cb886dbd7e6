"""Ordinary shapes of file that were once misread or refused, each with its right value."""

import csv
import io
import json
from datetime import UTC, datetime
from statistics import mean

import pandas as pd
import pyreadstat
import pytest
from django.urls import reverse
from openpyxl import Workbook

from survey.models import CaseSet, Judgment, Participant, Study
from tests.support.imports import (
    advised,
    asking,
    export_bytes,
    filled_in,
    questions_of,
    refusal,
    run,
    saved,
    stored,
    upload,
)

APPEAL = asking(appeal="scale")
FLATS = ["--pattern", "flat_{case}", *APPEAL]
RATINGS = "2552 3x45 1514 3522 4554 42x2 5411 2513 1345 4445"
MISSING_CODE = "participant,case,appeal\n" + "".join(
    f"r{who},{case},{cell.replace('x', '-99')}\n"
    for who, own in enumerate(RATINGS.split())
    for case, cell in enumerate(own, start=1)
)
TRIALS = [
    {"trial_type": kind, "trial_index": 2 * case + step, "rt": 900 + 7 * case + step}
    | {"response": answer, "case": case + 1, "subject": "s1"}
    for case, (slider, button) in enumerate([(20, 1), (40, 0), (60, 1)])
    for step, (kind, answer) in enumerate([("slider", slider), ("button", button)])
]
DUTCH = """\
StartDate,Status,Progress,Finished,ResponseId,DistributionChannel,flat_1,flat_2
Startdatum,Reactietype,Voortgang,Voltooid,Reactie-ID,Distributiekanaal,a - 1,a - 2
2025-03-04 10:00:00,Voorbeeld,100,Waar,R_1,preview,1,2
2025-03-05 10:00:00,IP-adres,100,Waar,R_2,anonymous,4,5
2025-03-05 11:00:00,IP-adres,100,Waar,R_3,anonymous,3,1
2025-03-05 12:00:00,IP-adres,40,Onwaar,R_4,anonymous,1,
"""
LIMESURVEY = """\
Antwort ID,Datum Abgeschickt,Letzte Seite,Start-Sprache,appeal[1],appeal[2]
1,2025-03-04 10:05:00,2,de,2,4
2,2025-03-04 10:09:00,2,de,3,5
3,,1,de,1,
"""


def as_csv(records):
    return pd.DataFrame(records).to_csv(index=False, quoting=csv.QUOTE_MINIMAL)


def values(question):
    rows = Judgment.objects.order_by("participant_id", "case__key", "showing")
    return [int(own[question]) for own in rows.values_list("answers", flat=True)]


def of_people(field):
    return list(Participant.objects.order_by("pk").values_list(field, flat=True))


def test_a_code_for_no_answer_is_asked_about_in_the_admin(owner_client, case_set):
    form = {"title": "New", "cases": "made-up", "judgments": upload(MISSING_CODE)}
    url = owner_client.post(reverse("admin:import-new"), form).url
    page = owner_client.post(url, filled_in(owner_client.get(url), confirm=""))
    ((doubt, field),) = page.context["form"].doubts
    assert (doubt.code, Study.objects.exists()) == ("far_value", False)

    page = owner_client.post(url, filled_in(page, **{field.name: "0"}), follow=True)
    owner_client.post(url, filled_in(page, confirm=""))
    assert questions_of("new")["appeal"].ends == (1, 5)
    assert mean(values("appeal")) == pytest.approx(3.342, abs=5e-4)


@pytest.mark.parametrize("kind", ["scale", "number"])
def test_a_code_for_no_answer_is_asked_about_by_the_command(bring, refused, kind):
    file = MISSING_CODE, *asking(appeal=kind)
    bring(*file, *advised(refused(*file), "-99 means no answer"))

    assert mean(values("appeal")) == pytest.approx(3.342, abs=5e-4)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (as_csv(TRIALS), "trials.csv"),
        (json.dumps(TRIALS), "trials.json"),
        (json.dumps({"trials": TRIALS}, indent=2), "trials.json"),
        ("\n".join(map(json.dumps, TRIALS)), "trials.jsonl"),
    ],
)
def test_a_second_screen_is_no_repeat_of_the_first(bring, refused, text, name):
    file = text, *asking(response="number")
    settled = advised(refused(*file, name=name), "told apart by “trial_type”")
    bring(*file, *settled, name=name)

    assert (values("slider"), values("button")) == ([20, 40, 60], [1, 0, 1])
    assert "nothing new" in bring(*file, *settled, name=name)


def test_a_form_whose_respondents_are_numbered_like_cases(case_set, tmp_path):
    book = Workbook()
    book.active.append(
        ["ID", "Start time", "Completion time", "Email", "Flat 1", "Flat 2", "Flat 3"]
    )
    for who, own in enumerate(["123", "452", "315"], start=1):
        book.active.append([who, f"2025-03-04 10:0{who}", "2025-03-04 10:09", "anonymous", *own])
    book.save(file := tmp_path / "forms.xlsx")
    command = ["import_judgments", "new", file, "--cases", "made-up", *APPEAL]
    command += [f"--rename={name}=" for name in ("Start time", "Completion time", "Email")]
    run(*command, *advised(refusal(*command), "A respondent"))

    assert (of_people("key"), values("appeal")[:3]) == (["1", "2", "3"], [1, 2, 3])


def test_a_date_of_submitting_in_another_language(bring, refused):
    file = LIMESURVEY, *APPEAL, "--pattern", "{question}[{case}]", "--rename=Antwort ID=participant"
    bring(*file, *advised(refused(*file), "“Datum Abgeschickt” says so"))

    assert of_people("status") == ["finished", "finished", "started"]


def test_a_total_time_as_spss_spells_it(bring):
    bring(
        "ResponseId,Finished,Duration__in_seconds_,flat_1,flat_2\nR_1,1,600,2,4\nR_2,1,12,3,3",
        *FLATS,
    )

    assert of_people("seconds") == [600, 12]


def test_two_files_without_ids_are_not_taken_for_the_same_people(bring, refused):
    monday, tuesday = "flat_1,flat_2\n2,4\n3,5\n", "flat_3,flat_4\n1,1\n5,2\n"
    bring(monday, *FLATS)
    others = advised(refused(tuesday, *FLATS), "Other people")
    bring(tuesday, *FLATS, *others)

    assert of_people("cases_judged") == [2, 2, 2, 2]
    assert all("nothing new" in bring(day, *FLATS, *others) for day in (monday, tuesday))
    run("undo_import", "new")
    bring(tuesday, *FLATS, "--unnamed", "same")
    assert of_people("cases_judged") == [4, 4]


def test_finishing_in_dutch(bring):
    bring(DUTCH, *FLATS)

    assert of_people("status") == ["finished", "finished", "started"]


def test_a_missing_value_that_spss_declares(case_set, tmp_path):
    given = {
        "participant": [*"aaaabbbb"],
        "case": [1, 2, 3, 4] * 2,
        "fair": [1, 3, 7, 99, 2, 4, 5, 6],
    }
    labels = {"fair": {1: "Very unfair", 7: "Very fair", 99: "Refused"}}
    file, frame = tmp_path / "fair.sav", pd.DataFrame(given)
    pyreadstat.write_sav(frame, file, variable_value_labels=labels, missing_ranges={"fair": [99]})
    run("import_judgments", "new", file, "--cases", "made-up", *asking(fair="scale"))

    assert (questions_of("new")["fair"].ends, values("fair")) == ((1, 7), [1, 3, 7, 2, 4, 5, 6])


def test_psychopys_rows_without_an_answer(bring):
    text = "flat,slider.response,key_resp.keys,participant,age,\n,,space,007,,\n1,2.0,,007,,\n"
    text += "2,3.0,,007,,\n3,4.0,,007,,\n,None,,007,31,\n"
    renames = ["--rename=flat=case", "--rename=age=background"]
    bring(text, *asking(**{"slider.response": "scale"}), *renames)

    assert (values("slider_response"), of_people("demographics")) == ([2, 3, 4], [{"age": "31"}])


def test_two_of_gorillas_objects_with_one_name(bring):
    text = (
        "Participant Private ID,Trial Number,Screen,Response Type,Response,Object Name,Object ID,"
    )
    text += "Spreadsheet: flat\n" + "".join(
        f"901,{case},Screen 1,response,{answer},Rating Scale,object-{number},{case}\n"
        for case, own in enumerate([(2, 5), (3, 4), (4, 3)], start=1)
        for number, answer in enumerate(own, start=1)
    )
    bring(text, *asking(Response="scale"), "--rename", "Spreadsheet: flat=case")

    assert (values("object_1"), values("object_2")) == ([2, 3, 4], [5, 4, 3])


def test_otrees_columns_are_renamed_by_their_short_names(bring):
    rounds = ",".join(
        f"rate.{n}.player.{name}" for n in (1, 2) for name in ("age", "flat", "appeal")
    )
    text = f"participant.code,{rounds}\naaa111,31,1,4,,2,2\nbbb222,45,1,3,,2,5\n"
    bring(text, *APPEAL, "--rename", "flat=case")

    assert values("appeal") == [4, 2, 3, 5]


@pytest.mark.parametrize("wrapped", [lambda n: n, lambda n: {str(n): True, "9": False}])
def test_mturks_answers_in_a_json_cell(bring, wrapped):
    rows = [
        {"WorkerId": f"AWORKER{who}", "Input.case": case}
        | {"Answer.taskAnswers": json.dumps([{"appeal": wrapped(case + who), "why": "the park"}])}
        for who in (1, 2)
        for case in (1, 2, 3)
    ]
    bring(as_csv(rows), *APPEAL)

    assert values("appeal") == [2, 3, 4, 3, 4, 5]


@pytest.mark.parametrize("column", ["rating", "stars"])
def test_label_studios_answers_in_a_json_cell(bring, column):
    rows = [
        {"annotator": who, "id": case, "lead_time": case + who / 2, column: f'[{{"rating": {n}}}]'}
        for who, own in enumerate([(4, 2, 5), (3, 1, 5)], start=1)
        for case, n in enumerate(own, start=1)
    ]
    renames = ["--rename=id=case", "--rename=annotator=participant"]
    bring(as_csv(rows), *asking(**{column: "scale"}), *renames)

    assert values(column) == [4, 2, 5, 3, 1, 5]


def test_a_checks_rows_among_the_cases(bring, refused):
    rows = (f"{who},{row}\n" for who in "ab" for row in ("1,20", "2,40", "check1,100", "3,60"))
    file = "participant,case,chance\n" + "".join(rows), *asking(chance="probability")
    said = bring(*file, *advised(refused(*file), "Pass over those rows"))

    assert values("chance") == [20, 40, 60] * 2
    assert "Rows whose “case” is “check1”: 2." in said


@pytest.mark.parametrize(
    "time", ["1741082400000", "1741082400", "1741082400.0", "1741082400000000"]
)
def test_a_unix_time(bring, time):
    bring(f"participant,case,chance,submitted_at\na,1,20,{time}\n", *asking(chance="probability"))

    assert stored("new", "submitted_at") == {("a", "1"): datetime(2025, 3, 4, 10, tzinfo=UTC)}


def compared(column):
    return pd.read_csv(io.BytesIO(export_bytes("new", "comparisons")))[column].tolist()


def test_a_winner_and_a_loser(owner, tmp_path):
    file = saved(tmp_path, "participant,head,winner,loser\na,1,2,3\na,2,4,1\nb,3,1,4\nb,4,2,3\n")
    command = ["import_comparisons", "new", file, "--rename=head=anchor"]
    sided = [*command, "--rename=winner=left", "--rename=loser=right"]
    run(*sided, *advised(refusal(*sided), "It is always “winner”"))

    assert compared("chosen") == [2, 4, 1, 2]
    assert "nothing new" in run(*command)


def test_an_odd_one_out(owner, tmp_path):
    text = "participant,stim1,stim2,stim3,odd\na,1,2,3,3\na,2,4,1,2\nb,3,1,4,4\n"
    run("import_comparisons", "new", saved(tmp_path, text))

    assert compared("odd") == [3, 2, 4]
    assert pd.isna(compared("chosen")).all()


def test_checks_among_triplets(owner, tmp_path):
    text = "participant,anchor,left,right,chosen,kind\na,1,2,3,2,random\na,2,2,4,2,check\n"
    file = saved(tmp_path, f"{text}b,3,1,4,4,random\nb,4,1,4,4,check\n")
    assert "--skip" in refusal("import_comparisons", "new", file)

    run("import_comparisons", "new", file, "--only", "kind=random")
    assert compared("chosen") == [2, 4]


def test_cases_with_an_outcome_alone(owner, tmp_path):
    run("import_cases", "own", saved(tmp_path, "id,outcome\n1,0\n2,1\n3,0\n4,1\n"))
    file = saved(tmp_path, "participant,case,appeal\na,1,2\na,2,3\n")
    run("import_judgments", "new", file, "--cases", "own", *APPEAL)

    assert (CaseSet.objects.get().size, values("appeal")) == (4, [2, 3])


def test_cases_whose_ids_gained_a_decimal_point(owner, tmp_path):
    run("import_cases", "own", saved(tmp_path, "id,rooms\n1.0,2\n2.0,3\n3.0,1\n"))
    file = saved(tmp_path, "participant,case,appeal\na,1,2\na,2,3\nb,3,5\n")
    run("import_judgments", "new", file, "--cases", "own", *APPEAL)

    assert list(stored("new")) == [("a", "1.0"), ("a", "2.0"), ("b", "3.0")]
