"""What would change the data is asked, and the option that is named settles it."""

from datetime import UTC, datetime

import pytest

from survey.models import Judgment, Participant, Study
from tests.support.imports import advised, asking, saved, stored

TWO_WAYS = "id,Case_5,Case_6,Case_7\n1,Likely,Unlikely,Neither\n3,Likely,Neither,Likely\n"
MATRIX = """\
Defendant,A,B,C,D,E,{}
1,4,4,1,1,3,{}
3,2,5,3,3,3,{}
4,4,3,1,4,4,{}
5,5,4,2,2,4,{}
6,4,4,5,2,5,{}
7,1,1,5,5,2,{}
"""
MEDIANS, MEANS = [3, 3, 4, 4, 4, 2], [2.6, 3.2, 3.2, 3.4, 4.0, 2.8]
TWO_HEADERS = """\
StartDate,ResponseId,1_bail,3_bail
Start Date,Response ID,Bail?,Bail?
2024-06-10 10:00:00,R_a1,No,Yes
"""


def people():
    return set(Participant.objects.values_list("key", flat=True))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("A respondent", {"1", "3"}), ("A case", {"Case_5", "Case_6", "Case_7"})],
)
def test_a_table_that_reads_both_ways(bring, refused, answer, expected):
    bring(TWO_WAYS, *advised(refused(TWO_WAYS), answer))

    assert people() == expected


@pytest.mark.parametrize("header", ["Defendant,5,6", "id,rater_5,rater_6", "id,Ann,Bo"])
def test_a_matrix_that_says_what_it_is_raises_no_doubt(bring, header):
    bring(f"{header}\n1,Yes,No\n3,No,No\n")

    assert people() == set(header.split(",")[1:])


def test_a_matrix_without_a_header(refused):
    assert "looks like the case “1”" in refused("1,Yes,No\n3,No,No\n4,No,Yes\n")


@pytest.mark.parametrize(("name", "values"), [("Median", MEDIANS), ("Mean rating", MEANS)])
def test_a_named_summary_is_no_rater(bring, name, values):
    said = bring(MATRIX.format(name, *values), "--question", "likelihood")

    assert people() == set("ABCDE")
    assert f"and not to be one: “{name}”" in said


@pytest.mark.parametrize("values", [MEDIANS, MEANS, [13, 16, 16, 17, 20, 14], [4, 5, 4, 5, 5, 5]])
def test_an_unnamed_summary_is_asked_about(bring, refused, values):
    file = MATRIX.format("F", *values), "--question", "likelihood"
    bring(*file, *advised(refused(*file), "A summary, to leave out"))

    assert people() == set("ABCDE")


@pytest.mark.parametrize(
    ("name", "options"), [("Max", []), ("Median", ["--rename", "Median=respondent"])]
)
def test_a_rater_may_have_such_a_name(bring, name, options):
    bring(MATRIX.format(name, 1, 2, 3, 4, 5, 1), "--question", "likelihood", *options)

    assert name in people()


def test_numbered_headers_without_their_import_ids_may_be_a_loop(bring, refused, tmp_path):
    message = refused(TWO_HEADERS)
    assert "Give a loop map: for example, --loop-map" in message

    bring(TWO_HEADERS, "--loop-map", saved(tmp_path, "loop,case\n1,42\n3,22\n", "loop.csv"))
    bring(TWO_HEADERS.replace("R_a1", "R_b2"), *advised(message, "They are case ids"))
    assert set(stored("new")) == {("R_a1", "42"), ("R_a1", "22"), ("R_b2", "1"), ("R_b2", "3")}


@pytest.mark.parametrize(
    ("answer", "expected"), [("One participant", {"ÉVA"}), ("Two", {"ÉVA", "éva"})]
)
def test_ids_that_differ_in_letter_case(bring, refused, answer, expected):
    text = "participant,case,bail\nÉVA,1,no\néva,3,yes\n"
    settled = advised(refused(text), answer)
    assert not Study.objects.exists()

    bring(text, *settled)
    assert (people(), len(stored("new"))) == (expected, 2)
    assert "nothing new" in bring(text, *settled)
    assert "letter case" in refused("participant,case,bail\nÉva,4,no\n")


def test_the_order_of_a_date(bring, refused):
    text = "participant,case,bail,submitted_at\na,1,no,01/02/2024 9:00\n"
    bring(text, *advised(refused(text), "The day"))

    assert stored("new", "submitted_at")["a", "1"] == datetime(2024, 2, 1, 9, tzinfo=UTC)


def test_a_column_that_only_looks_like_a_question_is_left_out(bring):
    said = bring("rater,defendant,likelihood,x\na,1,5,No\na,3,1,Yes\n")

    assert stored("new")["a", "1"] == {"likelihood": "5"}
    assert "--rename x=bail" in said


def test_an_id_that_gained_a_decimal_point_is_noticed(bring, refused, tmp_path):
    people = saved(tmp_path, "participant,status\n7,started\n", "people.csv")
    arguments = ["participant,case,bail\n7.0,1,no\n", "--participants", people]
    assert "“7” and “7.0” differ only in how they are written" in refused(*arguments)

    bring(*arguments, "--similar-ids", "same")
    assert stored("new") == {("7", "1"): {"bail": "no"}}


def statuses():
    return list(Participant.objects.order_by("key").values_list("status", flat=True))


def test_a_column_that_sets_apart_those_who_stopped_in_any_language(bring, refused):
    text = "id,Lõpetatud,1_bail,2_bail\n" + "".join(f"{who},jah,no,no\n" for who in "abcde")
    file = [f"{text}f,ei,no,\n", "--layout=wide"]
    file += advised(refused(*file), "“Lõpetatud” says so")
    for question in refused(*file).splitlines():
        file += advised(question, "Finished" if "“jah”" in question else "Did not finish")
    bring(*file)

    assert statuses() == ["finished"] * 5 + ["started"]


def test_many_values_of_progress_are_settled_at_once(bring, refused):
    rows = (f"p{n},{min(100, 10 * n)},no\n" for n in range(1, 12))
    file = ["participant,Progress,1_bail\n" + "".join(rows)]
    file += advised(refused(*file), "“Progress” says so")
    bring(*file, *advised(refused(*file), "Finished only if it is “100”"))

    assert set(Participant.objects.filter(status="finished").values_list("key")) == {
        ("p10",),
        ("p11",),
    }


def test_a_file_of_one_participant_is_asked_about_too(bring, refused):
    text = "participant,case,bail,completed\na,1,no,False\na,2,no,False\n"
    bring(text, *advised(refused(text), "says so"))

    assert statuses() == ["started"]


def test_an_empty_cell_does_not_pass_for_finished(bring, refused):
    text = "participant,finished,case,bail\na,,1,no\na,1,2,no\nb,,1,no\n"
    bring(text, *advised(refused(text), "Did not finish"))

    assert statuses() == ["finished", "started"]


def test_a_code_of_the_files_own_unsettles_its_other_numbers(refused):
    text = "participant,finished,1_bail\na,2,no\nb,1,no\n"

    assert "what does “1” mean" in refused(text, "--code", "finished:2=yes")


@pytest.mark.parametrize(
    ("header", "times", "answer"),
    [("Bearbeitungszeit", (50, 60), "minutes"), ("Durée", ("0:50:00", "1:00:00"), "seconds")],
)
def test_a_total_time_under_another_name(bring, refused, header, times, answer):
    text = "participant,{},1_bail\na,{},no\nb,{},no\n".format(header, *times)
    bring(text, *advised(refused(text), f"in {answer}"))

    assert sorted(Participant.objects.values_list("seconds", flat=True)) == [3000, 3600]


def test_a_participants_file_is_asked_about_too(bring, refused, tmp_path):
    people = saved(tmp_path, "participant,Voltooid\na,Waar\nb,Onwaar\n", "people.csv")
    file = ["participant,case,bail\na,1,no\nb,1,no\n", "--participants", people]
    bring(*file, *advised(refused(*file), "says so"))

    assert statuses() == ["finished", "started"]


def test_a_far_value_may_be_an_answer_and_is_asked_about_in_a_later_file_too(bring, refused):
    file = "participant,case,x\na,1,2\na,2,5\na,3,999\n", *asking(x="number")
    bring(*file, *advised(refused(*file), "999 is an answer"))

    assert stored("new")["a", "3"] == {"x": "999"}
    assert "far outside" in refused("participant,case,x\nb,1,2\nb,2,-99\n")


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Repeats of one question", [{"x": "2"}, {"x": "5"}]),
        ("always in one order", [{"x_first": "2", "x_second": "5"}]),
    ],
)
def test_a_second_answer_that_no_column_explains(bring, refused, answer, expected):
    file = "participant,case,x\na,1,2\na,1,5\n", *asking(x="number")
    bring(*file, *advised(refused(*file), answer))

    assert list(Judgment.objects.order_by("showing").values_list("answers", flat=True)) == expected


def test_a_column_that_names_each_rows_question(bring):
    text = "participant,case,question,value\na,1,bail,no\na,1,likelihood,4\na,2,bail,yes\n"
    bring(text, "--split", "value=question")

    assert stored("new") == {
        ("a", "1"): {"bail": "no", "likelihood": "4"},
        ("a", "2"): {"bail": "yes"},
    }


@pytest.mark.parametrize(
    ("headers", "options"),
    [
        ("Q5_1,Q5_2", ["--rename=Q5=bail"]),
        ("A1_Q5,A2_Q5", ["--rename=Q5=bail"]),
        ("Q1,Q2", ["--question=bail"]),
        ("Q1,Q2", asking(bail="yes_no")),
    ],
)
def test_a_loop_map_fits_any_shape_of_header(bring, tmp_path, headers, options):
    loop_map = saved(tmp_path, "loop,case\n1,42\n2,22\n", "loop.csv")
    text = f"StartDate,ResponseId,{headers}\n2024-06-10,R_a,No,Yes\n"
    bring(text, "--loop-map", loop_map, *options)

    assert stored("new") == {("R_a", "42"): {"bail": "no"}, ("R_a", "22"): {"bail": "yes"}}


def test_a_loop_as_spss_spells_it_is_not_taken_for_cases(refused):
    text = "StartDate,ResponseId,A1_bail,A2_bail\n2024-06-10,R_a,No,Yes\n"

    assert "may be rows of a Qualtrics loop" in refused(text)
