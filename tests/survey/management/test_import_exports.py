"""A study's exports import back to the same study."""

import pandas as pd
import pytest
from django.core.management import CommandError

from survey.domain.fieldwork.erasure import erase_participant, withdraw
from survey.domain.fieldwork.screening import override_inclusion
from survey.domain.taking_part.simulation import simulate
from survey.exports.exporting import export_table
from survey.models import Judgment, Study
from tests.support.imports import BAIL, run, saved, stored
from tests.support.participants import take_part

pytestmark = pytest.mark.postgresql_too

TABLES = ("judgments", "participants", "payments")


@pytest.fixture
def answered(make_study, owner, tmp_path):
    conditions = [{"key": "plain", "label": "Plain"}, {"key": "other", "label": "Other"}]
    study = make_study(cases=3, repeated_cases=1, conditions=conditions, screening={})
    take_part(study, pid="a" * 24)
    take_part(study, pid="b" * 24, fail_checks=1)
    take_part(study, pid="c" * 24, stop_after=3)
    take_part(study, pid="d" * 24, stop_after=0)
    override_inclusion(
        participant=take_part(study, pid="e" * 24), included=False, reason="x", user=owner
    )
    withdraw(participant=take_part(study, pid="f" * 24, stop_after=3))
    simulate(study=study, count=2)
    run("import_judgments", "trial", saved(tmp_path, "participant,case,bail\n=1+1,1,no\n"))
    study.participants.filter(key="=1+1").update(demographics={"Sex": "Female"})
    return study


@pytest.fixture
def export(owner, tmp_path):
    def write(study, table, format="csv"):
        download = export_table(study=study, table=table, user=owner, format=format)
        (tmp_path / download.filename).write_bytes(b"".join(download.content))
        return tmp_path / download.filename

    return write


def test_into_itself_nothing_changes(answered, export):
    before = {table: export(answered, table).read_bytes() for table in TABLES}

    for table, format in (("judgments", "csv"), ("judgments", "xlsx"), ("judgments_wide", "csv")):
        files = (
            export(answered, table, format),
            "--participants",
            export(answered, "participants", format),
        )
        assert "nothing new" in run("import_judgments", "trial", *files)

    assert {table: export(answered, table).read_bytes() for table in TABLES} == before


def test_into_a_new_study_only_live_becomes_imported(answered, export):
    files = (export(answered, "judgments"), "--participants", export(answered, "participants"))
    run("import_judgments", "copy", *files, "--cases", "made-up", *BAIL)

    def rows(study, table):
        frame = pd.read_csv(export(study, table), dtype=str, keep_default_na=False)
        frame = frame.drop(columns="reason_by_hand", errors="ignore").replace("live", "imported")
        # What an imported person had to read is not known.
        frame = frame.replace("(; )?Faster than reading", "", regex=True)
        return list(frame), sorted(frame.to_numpy().tolist())

    for table in ("judgments", "participants"):
        assert rows(Study.objects.get(slug="copy"), table) == rows(answered, table)


def test_the_wide_export_keeps_first_showings_and_who_is_simulated(answered, export):
    run("import_judgments", "copy", export(answered, "judgments_wide"), "--cases", "made-up", *BAIL)

    copy = Study.objects.get(slug="copy")
    assert copy.participants.filter(origin="simulated").count() == 2
    firsts = Judgment.objects.filter(participant__study=answered, showing=1)
    rows = firsts.values_list("participant__key", "case__key", "answers")
    assert stored("copy") == {(who, case): answers for who, case, answers in rows}


def test_nothing_is_added_for_someone_who_answered_here(study, tmp_path):
    participant = take_part(study, pid="a" * 24, stop_after=0)

    for name in (participant.key, "a" * 24):
        with pytest.raises(CommandError, match="took the study here"):
            run(
                "import_judgments",
                "trial",
                saved(tmp_path, f"participant,case,bail\n{name},1,no\n"),
            )


def test_an_old_export_does_not_bring_back_someone_who_withdrew(study, export):
    participant = take_part(study, pid="a" * 24)
    file = export(study, "judgments")
    withdraw(participant=participant)

    assert "from people who withdrew" in run("import_judgments", "trial", file)
    assert not stored("trial")


@pytest.mark.parametrize("column", ["participant", "PROLIFIC_PID"])
def test_importing_a_file_again_does_not_bring_back_the_erased(study, owner, tmp_path, column):
    file = saved(tmp_path, f"{column},case,bail\n{'a' * 24},1,no\n{'b' * 24},1,yes\n")
    run("import_judgments", "trial", file)
    gone, kept = study.participants.order_by("pk")
    erase_participant(participant=gone, user=owner)

    assert "withdrew or were erased" in run("import_judgments", "trial", file)
    assert list(study.participants.all()) == [kept]
