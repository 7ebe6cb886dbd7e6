import io
import json
from datetime import datetime

import pandas as pd
import pytest

from survey.domain.design.studies import add_protocol
from survey.domain.pay.adjustments import adjust_pay, withhold_pay
from survey.domain.pay.payouts import create_batch, mark_paid
from survey.domain.taking_part.enrolment import enrol
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.domain.taking_part.simulation import simulate
from survey.exports import exporting, workbook
from survey.exports.catalogue import all_exports
from survey.exports.exporting import export_table
from survey.rules.records import CaseAnswers
from survey.rules.refusal import Refusal
from tests.support.api import csv_rows
from tests.support.participants import take_part

ARMS = [{"key": "a", "label": "Arm A"}, {"key": "b", "label": "Arm B"}]
ABOUT_YOU = [
    {"key": "age", "text": "How old are you?", "type": "number", "minimum": 18},
    {"key": "comment", "text": "Anything else?", "type": "text"},
]


@pytest.fixture
def study(make_study):
    return make_study(
        cases=3,
        screening={"max_failed_checks": 0},
        conditions=ARMS,
        questions_after=ABOUT_YOU,
        repeated_cases=1,
        attention_checks=[{"question": "likelihood", "answer": "2"}],
    )


@pytest.fixture
def content(study, owner):
    def export(table, **options):
        return b"".join(export_table(study=study, table=table, user=owner, **options).content)

    return export


@pytest.fixture
def rows(content):
    return lambda table, **options: csv_rows(content(table, **options))


def by_age(case):
    return {"likelihood": str(1 + case.values["age"] % 5), "bail": "no", "confidence": "4"}


def test_judgments_hold_each_answer_in_the_order_seen(study, rows):
    person = take_part(study, answer=by_age)
    exported = rows("judgments")
    assert list(exported[0]) == [
        *("participant", "origin", "condition", "case", "showing", "position"),
        *("likelihood", "bail", "confidence", "seconds", "submitted_at"),
    ]
    assert sorted(row["showing"] for row in exported) == ["1", "1", "1", "2"]
    for row, stored in zip(exported, person.judgments.order_by("position"), strict=True):
        about = [person.key, "live", person.condition, stored.case.key, str(stored.showing)]
        assert list(row.values())[:6] == [*about, str(stored.position)]
        assert by_age(stored.case).items() <= row.items()
        assert float(row["seconds"]) == stored.seconds
        assert datetime.fromisoformat(row["submitted_at"]) == stored.submitted_at


def test_wide_table_has_first_showings_and_blanks(study, rows):
    judged = [CaseAnswers("7", {"bail": "yes"}), CaseAnswers("7", {"bail": "no"}, showing=2)]
    others = [Respondent("y", [CaseAnswers("10", {"likelihood": "5"})]), Respondent("z")]
    add_respondents(study=study, respondents=[Respondent("007", judged), *others])
    exported = rows("judgments_wide")
    answers = [f"{case}_{key}" for case in (7, 10) for key in ("likelihood", "bail", "confidence")]
    assert list(exported[0]) == ["participant", *answers, "origin"]
    assert [{name: cell for name, cell in row.items() if cell} for row in exported] == [
        {"participant": "007", "7_bail": "yes", "origin": "imported"},
        {"participant": "y", "10_likelihood": "5", "origin": "imported"},
        {"participant": "z", "origin": "imported"},
    ]


def test_participants_are_everyone_but_previews(study, make_study, rows):
    good, careless = take_part(study), take_part(study, fail_checks=1)
    unfinished = take_part(study, stop_after=1)
    enrol(study=study, preview=True)
    take_part(make_study("other", cases=1))
    good.demographics = {"Country": "=Wales", "age": "30"}
    good.save()
    first, second, third = rows("participants")
    keys = [person.key for person in (good, careless, unfinished)]
    assert [row["participant"] for row in (first, second, third)] == keys
    assert {
        **{"included": "true", "exclusion_reasons": "", "age": "18", "comment": "text"},
        **{"Country": "'=Wales", "age_2": "30", "status": "finished"},
    }.items() <= first.items()
    assert (second["included"], second["checks_failed"]) == ("false", "1")
    assert second["exclusion_reasons"] == "failed 1 attention check (0 allowed)"
    assert (third["status"], third["minutes"], third["finished_at"]) == ("started", "", "")


@pytest.mark.parametrize("table", ["judgments", "judgments_wide", "participants", "payments"])
def test_filters(study, rows, table):
    people = [take_part(study, fail_checks=failed) for failed in (0, 0, 1, 1)]

    def keys(**filters):
        return {row["participant"] for row in rows(table, **filters)}

    passed = {person.key for person in people[:2]}
    in_a = {person.key for person in people if person.condition == "a"}
    assert len(keys()) == 2 * len(in_a) == 4
    assert keys(is_included=True) == passed
    assert keys(is_included=False) == keys() - passed
    assert keys(condition="a") == in_a
    assert keys(condition="a", is_included=True) == in_a & passed


def test_payments_follow_the_ledger(study, owner, rows):
    outcomes = {0: "yes", 1: "no"}
    paid = take_part(study, answer=lambda case: {"bail": outcomes[case.values["two_year_recid"]]})
    adjust_pay(participant=paid, amount=-10, reason="Agreed", user=owner)
    mark_paid(batch=create_batch(study=study, user=owner), user=owner)
    take_part(study)
    create_batch(study=study, user=owner)
    take_part(study)
    withhold_pay(participant=take_part(study), reason="Rejected", user=owner)
    simulate(study=study, count=1)
    take_part(study, stop_after=1)
    adjust_pay(participant=take_part(study, stop_after=1), amount=50, reason="Part", user=owner)
    exported = rows("payments")
    assert list(exported[0].values()) == [
        *(paid.key, "live", "finished", "8.50", "0.30", "-0.10", "8.70", "GBP", "8.70", "paid"),
        *("0.00", "0.00"),
    ]
    states = ["paid", "batched", "due", "unpaid", "notional", "due"]
    assert [row["payout"] for row in exported] == states
    assert (exported[3]["total"], exported[5]["total"]) == ("0.00", "0.50")


def test_recruiter_ids_are_in_their_own_tables_alone(study, content):
    pid = "5f3c9d2e1a4b6c7d8e9f0a1b"
    take_part(study, pid=pid)
    assert [table for table in all_exports() if pid.encode() in content(table)] == [
        "credit",
        "recruiter_ids",
    ]


def test_cases_are_the_whole_case_set(study, content):
    exported = [json.loads(line) for line in content("cases", format="jsonl").splitlines()]
    stored = study.case_set.cases.order_by("pk")
    assert exported == [{"case": case.key, **case.values} for case in stored]


def test_codebook_describes_every_column_and_option(study, rows, content):
    take_part(study)
    codebook = rows("codebook")
    for table in all_exports():
        own = [row for row in codebook if row["table"] == table and not row["value"]]
        assert [row["column"] for row in own] == content(table).decode().splitlines()[0].split(",")
        assert all(row["description"] for row in own)
    labels = {(row["column"], row["value"]): row["label"] for row in codebook}
    assert labels["likelihood", "1"] == "Extremely unlikely"
    assert labels["condition", "b"] == "Arm B"


def test_answers_to_a_dropped_question_are_kept(study, content):
    take_part(study, answer=by_age)
    instrument = study.protocol.instrument
    options = [{"key": "01", "label": "One"}, {"key": "02", "label": "Two"}]
    added = {"key": "group", "text": "Which?", "type": "choice", "options": options}
    changed = instrument.changed(questions=[*instrument.questions[:2], added])
    add_protocol(study=study, instrument=changed, version=2)
    take_part(study)
    first, *_, last = map(json.loads, content("judgments", format="jsonl").splitlines())
    assert (first["confidence"], first["group"]) == (4, None)
    assert (last["confidence"], last["group"]) == (None, "01")


@pytest.mark.parametrize("table", ["judgments", "participants", "payments"])
def test_formats_agree(study, content, table):
    take_part(study, answer=by_age, fail_checks=1)
    expected = pd.read_csv(io.BytesIO(content(table)), dtype={"case": str})
    lines = pd.DataFrame(map(json.loads, content(table, format="jsonl").splitlines()))
    for frame in (
        lines.mask(lines.isna(), float("nan")),
        pd.read_excel(io.BytesIO(content(table, format="xlsx")), dtype={"case": str}),
    ):
        pd.testing.assert_frame_equal(frame, expected, check_dtype=False)


def test_a_study_without_answers_gives_headers(content):
    assert content("judgments").startswith(b"participant,origin,")
    assert content("judgments_wide") == b"participant,origin\r\n"
    assert content("payments", format="jsonl") == b""


def test_export_is_logged(study, owner):
    download = export_table(
        study=study, table="judgments", user=owner, format="xlsx", is_included=True, condition="a"
    )
    assert download.filename == "trial-judgments-included-a.xlsx"
    entry = study.activity.first()
    assert (entry.actor, entry.text) == (owner, "Exported judgments as Excel (only: included, a).")


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("answers", {}, "Choose from judgments, "),
        ("cases", {"format": "xls"}, "Choose from csv, jsonl, xlsx"),
        ("judgments", {"condition": "c"}, "Choose from a, b"),
        ("cases", {}, "3,300 cells"),
        ("codebook", {"format": "xlsx"}, "an Excel sheet holds 10 "),
    ],
)
def test_refusals_come_first_and_log_nothing(study, owner, monkeypatch, table, options, message):
    monkeypatch.setattr(exporting, "MAX_CELLS", 3_000)
    monkeypatch.setattr(workbook, "MAX_ROWS", 10)
    logged = study.activity.count()
    with pytest.raises(Refusal, match=message):
        export_table(study=study, table=table, user=owner, **options)
    assert study.activity.count() == logged
