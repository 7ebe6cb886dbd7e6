from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.test import Client
from django.utils import timezone

from survey.domain.design.case_sets import store_case_set
from survey.domain.fieldwork.erasure import erase_participant
from survey.models import Judgment, LedgerEntry, Participant, Status
from tests.support import made_up
from tests.support.fieldwork import words
from tests.support.participants import filled_in, read_form, take_part

YES_NO = [{"key": "yes", "label": "Yes"}, {"key": "no", "label": "No", "screens_out": True}]
JUROR = {"key": "juror", "text": "Have you been a juror?", "type": "yes_no", "options": YES_NO}
AGE = {"key": "age", "text": "Your age", "type": "number", "minimum": 18, "maximum": 120}


@pytest.fixture
def plain_study(make_study):
    """Instructions, then six cases."""
    return make_study(attention_checks=[], codes={"completed": "ALLDONE"})


@contextmanager
def database_refusing(statement):
    def refuse(execute, sql, params, many, context):
        if sql.startswith(statement):
            raise OperationalError("database or disk is full")
        return execute(sql, params, many, context)

    with connection.execute_wrapper(refuse):
        yield


def test_a_page_is_saved_with_the_servers_timing(client, plain_study):
    link = take_part(plain_study, stop_after=1).resume_path
    Participant.objects.update(last_seen_at=timezone.now() - timedelta(seconds=500))
    form = filled_in(client.get(link).text)
    assert "Page 3 of 7" in client.post(link, form, follow=True).text
    judgment = Judgment.objects.get()
    assert judgment.answers == {"likelihood": "1", "bail": "yes", "confidence": "1"}
    assert judgment.position == 2
    assert 500 <= judgment.seconds < 560


@pytest.mark.parametrize("bail", ["", "maybe"])
def test_a_missing_answer_gets_a_message_and_keeps_the_others(client, plain_study, bail):
    link = take_part(plain_study, stop_after=1).resume_path
    page = client.post(link, {"_page": 2, "likelihood": "4", "bail": bail, "confidence": "2"}).text
    assert page.count("Choose an answer.") == 1
    assert 'id="bail-error"' in page
    assert read_form(page).checked == {"likelihood": "4", "confidence": "2"}
    assert not Judgment.objects.exists()


@pytest.mark.parametrize("page", [2, 6, 0, "x", "", "9" * 5000])
def test_posting_another_page_changes_nothing(client, plain_study, page):
    link = take_part(plain_study, stop_after=4).resume_path
    before = list(Judgment.objects.values())
    answers = {"_page": page, "likelihood": "5", "bail": "no", "confidence": "5"}
    assert "Page 5 of 7" in client.post(link, answers, follow=True).text
    assert list(Judgment.objects.values()) == before


@pytest.mark.django_db(transaction=True)
def test_the_last_page_posted_many_times_at_once_counts_once(client, plain_study):
    link = take_part(plain_study, stop_after=6).resume_path
    form = filled_in(client.get(link).text)

    def post(_):
        try:
            return Client().post(link, form).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(post, range(8))) == {303}
    assert Judgment.objects.count() == 6
    assert Participant.objects.get().pages_done == 7
    assert LedgerEntry.objects.filter(kind="bonus").count() == 1


def test_the_link_resumes_at_the_same_case(client, plain_study):
    link = take_part(plain_study, stop_after=3).resume_path
    assert "Page 4 of 7" in client.get(link).text
    assert client.get(link).text == Client().get(link).text


def test_a_failed_write_keeps_the_answers_and_withholds_the_code(client, plain_study):
    link = take_part(plain_study, stop_after=6).resume_path
    form = filled_in(client.get(link).text)
    with database_refusing('INSERT INTO "survey_ledgerentry"'):
        refused = client.post(link, form)
    assert refused.status_code == 503
    assert read_form(refused.text).checked == {"likelihood": "1", "bail": "yes", "confidence": "1"}
    assert "ALLDONE" not in refused.text + client.get(link).text
    assert Judgment.objects.count() == 5
    assert "ALLDONE" in client.post(link, form, follow=True).text
    assert "ALLDONE" in Client().get(link).text


def test_answers_survive_a_database_that_cannot_even_be_read(client, plain_study):
    link = take_part(plain_study, stop_after=1).resume_path
    form = filled_in(client.get(link).text)
    with database_refusing("SELECT"):
        retry = read_form(client.post(link, form).text).hidden
    client.post(link, retry)
    assert Judgment.objects.get().answers["bail"] == "yes"


def test_outcomes_and_scores_never_reach_the_page(client, make_study, owner):
    secret = {"decile_score": 987654, "two_year_recid": 876543, "c_charge_desc": "<i>{age}</i>"}
    cases = {"1": {**made_up.defendants(1)["1"], **secret}}
    case_set = store_case_set(name="secret", owner=owner, columns=made_up.COLUMNS, cases=cases)
    vignette = "{c_charge_desc} {decile_score} {two_year_recid}"
    study = make_study(case_set=case_set, vignette=vignette, attention_checks=[])
    page = client.get(take_part(study, stop_after=1).resume_path).text
    assert "&lt;i&gt;{age}&lt;/i&gt;" in page
    assert "987654" not in page
    assert "876543" not in page


def test_the_link_is_neither_cached_nor_sent_on(client, study):
    response = client.get(take_part(study).resume_path)
    assert "app.prolific.com/submissions/complete?cc=" in response.text
    assert response["Referrer-Policy"] == "no-referrer"
    assert response["Cache-Control"] == "no-store"


def test_a_wrong_link_finds_nobody(client, make_study):
    token = take_part(make_study("one"), stop_after=0).token
    make_study("two")
    assert len(token) >= 32
    assert client.get(f"/s/one/{token[:-1]}/").status_code == 404
    assert client.get(f"/s/two/{token}/").status_code == 404


@pytest.mark.parametrize(("failed", "code"), [(1, "DONE"), (2, "CARELESS")])
def test_failing_checks_still_finishes_and_pays(client, make_study, failed, code):
    study = make_study(codes={"completed": "DONE", "failed_attention": "CARELESS"})
    participant = take_part(study, fail_checks=failed)
    assert participant.checks_failed == failed
    assert participant.ledger.get(kind="base").amount == 850
    assert f"cc={code}" in client.get(participant.resume_path).text


@pytest.mark.parametrize(("decide", "bonus"), [(["yes", "no"], 60), (["no", "yes"], 0)])
def test_the_bonus_follows_the_outcomes_and_is_never_negative(make_study, decide, bonus):
    study = make_study(repeated_cases=2)
    participant = take_part(
        study, answer=lambda case: {"bail": decide[case.values["two_year_recid"]]}
    )
    assert participant.judgments.count() == 8
    assert participant.ledger.get(kind="bonus").amount == bonus


def test_a_screening_question_ends_the_study_with_its_own_code(client, make_study):
    codes = {"completed": "ALLDONE", "screened_out": "NOTAJUROR"}
    link = take_part(make_study(screening_questions=[JUROR], codes=codes), stop_after=0).resume_path
    page = client.post(link, {"_page": 1, "juror": "no"}, follow=True).text
    assert "NOTAJUROR" in page
    assert "ALLDONE" not in page
    assert Participant.objects.get().status == Status.SCREENED_OUT
    assert not LedgerEntry.objects.exists()


def test_a_number_out_of_range_is_explained_in_the_studys_language(client, make_study):
    wording = {"language": "de", "enter_number_between": "Zahl von {minimum} bis {maximum}."}
    participant = take_part(make_study(questions_before=[AGE], wording=wording), stop_after=0)
    page = client.post(participant.resume_path, {"_page": 1, "age": "7"}).text
    assert "Zahl von 18 bis 120." in page
    assert 'lang="de"' in page
    assert 'value="7"' in page
    client.post(participant.resume_path, {"_page": 1, "age": " 41,5 "})
    assert participant.page_answers.get().answers == {"age": "41.5"}


def test_withdrawing_takes_a_confirmation_and_erases_the_answers(client, plain_study):
    link = take_part(plain_study, stop_after=4).resume_path
    assert "cannot be undone" in client.get(f"{link}withdraw/").text
    assert Judgment.objects.count() == 3
    assert "You have withdrawn" in client.post(f"{link}withdraw/", follow=True).text
    assert not Judgment.objects.exists()


def test_a_stale_tabs_answers_are_not_dropped_in_silence(client, plain_study):
    link = take_part(plain_study, stop_after=1).resume_path
    form = filled_in(client.get(link).text)
    client.post(link, form)
    assert "out of date" not in client.post(link, form, follow=True).text, "a double click"
    assert "out of date" in client.post(link, form | {"bail": "no"}, follow=True).text
    assert Judgment.objects.get().answers["bail"] == "yes"


def test_back_after_a_clash_does_not_call_later_answers_lost(client, plain_study):
    link = take_part(plain_study, stop_after=1).resume_path
    form = filled_in(client.get(link).text)
    client.post(link, form)
    told = client.post(link, form | {"bail": "no"})["Location"]
    client.post(told, filled_in(client.get(told).text))
    assert Judgment.objects.count() == 2
    assert "not stored" not in client.get(told).text


def test_a_translated_study_shows_no_english_when_something_is_amiss(client, make_study, owner):
    german = {name: f"Deutsch {name}" for name in ("not_found", "not_found_title", "unreachable")}
    german |= {"language": "de", "retry": "Nochmal", "retry_title": "Bitte nochmal"}
    study = make_study(wording=german)
    erased, present = take_part(study, stop_after=1), take_part(study, stop_after=1)
    client.get(present.resume_path)
    erase_participant(participant=erased, user=owner)

    for link in (erased.resume_path, present.resume_path[:-9], "/s/trial/)", "/s/trial)"):
        page = client.get(link, follow=True)
        assert page.status_code == 404
        assert words(page).endswith("Deutsch not_found_title Deutsch not_found")
    with database_refusing("SELECT"):
        page = client.get(present.resume_path)
    assert words(page).endswith("Bitte nochmal Deutsch unreachable Nochmal")
    assert 'lang="de"' in page.text
