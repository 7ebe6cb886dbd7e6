"""What someone gave cannot be read in SQLite's own files once they are erased."""

import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from django.db import connection

from survey.domain.design.deletion import delete_study
from survey.domain.design.lifecycle import close_study
from survey.domain.fieldwork import purging
from survey.domain.fieldwork.erasure import (
    erase_participant,
    erase_participants,
    erase_recruiter_ids,
    withdraw,
)
from survey.domain.pay.payouts import create_batch, mark_paid
from survey.models import Identity
from tests.support.fieldwork import add_rows, finisher
from tests.support.participants import take_part

pytestmark = pytest.mark.django_db(transaction=True)
__test__ = connection.vendor == "sqlite"


def on_disk():
    path = Path(connection.settings_dict["NAME"])
    return b"".join(Path(f"{path}{ending}").read_bytes() for ending in ("", "-wal"))


@pytest.fixture
def ann(study):
    ann = take_part(study, pid="secret-id", stop_after=2)
    study.participants.update(demographics={"job": "secret-words"})
    assert b"secret-id" in on_disk()
    return ann


def test_a_withdrawal_leaves_nothing(ann):
    withdraw(participant=ann)
    assert b"secret-" not in on_disk()


def test_an_id_that_was_kept_for_paying_leaves_nothing_once_paid(study, owner):
    erase_participant(participant=finisher(study, "secret-id"), user=owner)
    mark_paid(batch=create_batch(study=study, user=owner), user=owner)
    assert b"secret-" not in on_disk()


def test_erasing_all_ids_leaves_none(study, owner, ann):
    study.participants.update(last_seen_at=None)
    close_study(study=study, user=owner)
    erase_recruiter_ids(study=study, user=owner)
    assert b"secret-id" not in on_disk()


def test_no_copy_stays_in_a_page_that_an_id_was_moved_out_of(study, owner):
    random, people = Random(0), add_rows(study, 1_000)
    ids = {person: f"{random.getrandbits(96):024x}" for person in people}
    Identity.objects.bulk_create(
        Identity(participant=person, study=study, recruiter_id=ids[person]) for person in people
    )
    erase_participants(study=study, people=people[::5], user=owner)
    stored = on_disk()
    assert {person for person in people if ids[person].encode() not in stored} == {*people[::5]}


def test_what_a_reader_still_needs_goes_afterwards(ann, monkeypatch):
    monkeypatch.setattr(purging, "PATIENCE_MILLISECONDS", 10)
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM survey_identity").fetchall()
        withdraw(participant=ann)
        assert b"secret-id" in on_disk()
    purging.purge()
    assert b"secret-" not in on_disk()


def test_a_large_file_is_rewritten_only_while_nobody_is_answering(study, ann):
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE ballast AS SELECT zeroblob(20000000)")
        cursor.execute("DROP TABLE ballast")
    take_part(study, stop_after=1)
    withdraw(participant=ann)
    purging.purge_if_quiet()
    assert len(on_disk()) > 20_000_000

    study.participants.update(last_seen_at=None)
    purging.purge_if_quiet()
    assert len(stored := on_disk()) < 20_000_000
    assert b"secret-" not in stored


def test_deleting_a_study_leaves_nothing_of_those_who_were_imported(study, owner):
    add_rows(study, origin="imported", demographics={"job": "secret-words"})
    delete_study(study=study, user=owner)
    assert b"secret-" not in on_disk()
