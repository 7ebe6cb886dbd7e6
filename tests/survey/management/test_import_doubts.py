"""What would change the data is asked, and the option that is named settles it."""

from datetime import UTC, datetime

import pytest

from survey.models import Participant, Study
from tests.support.imports import advised, saved, stored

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


@pytest.mark.parametrize(
    ("name", "values"), [("Median", MEDIANS), ("Mean rating", MEANS), ("Max", [4, 5, 4, 5, 5, 5])]
)
def test_a_named_summary_is_no_rater(bring, name, values):
    said = bring(MATRIX.format(name, *values), "--question", "likelihood")

    assert people() == set("ABCDE")
    assert f"and not to be one: “{name}”" in said


@pytest.mark.parametrize("values", [MEDIANS, MEANS, [13, 16, 16, 17, 20, 14]])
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
    assert "Give a loop map (--loop-map)" in message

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
