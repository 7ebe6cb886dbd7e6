from datetime import UTC, datetime

import pytest
from django.core.management import CommandError

from survey.domain.fieldwork.screening import included_participants
from survey.domain.pay.earning import notional_pay
from survey.importers.judgments.layouts.registry import LAYOUTS
from survey.importers.judgments.sheet import Arrangement, Block, Layout
from survey.models import Identity, Participant, Study
from survey.rules.definition import read_template
from tests.support.imports import BAIL, advised, asking, questions_of, refusal, run, saved, stored

PID = "5f3a9c0b1d2e4f6a7b8c9d0e"
ANSWERS = {
    ("a", "1"): {"bail": "yes"},
    ("a", "2"): {"bail": "no"},
    ("b", "2"): {"bail": "yes"},
}
QUALTRICS = f"""\
StartDate,Status,IPAddress,Duration (in seconds),Finished,ResponseId,\
PROLIFIC_PID,1_Q5,2_Q5,1_Q9_Page Submit
Anfangsdatum,Antworttyp,IP-Adresse,Dauer,Beendet,Antwort-ID,PID,"Kaution
ja?",Kaution,Zeit
"{{""ImportId"":""startDate"",""timeZone"":""America/Denver""}}",,,,,,,"{{""ImportId"":""1_QID5""}}",,
2024-05-22 08:00:00,1,192.0.2.1,9,1,R_preview,,1,1,1
2024-05-22 08:10:00,0,192.0.2.2,40,0,R_gave_up,{PID},2,,1
2024-05-22 08:30:00,0,192.0.2.2,3000,1,R_done,{PID},1,2,6.5
2024-05-22 09:00:00,0,192.0.2.3,100,1,R_fast,{{{{%PROLIFIC_PID%}}}},1,1,2
2024-05-22 09:30:00,0,192.0.2.4,50,0,R_left,,2,,3
2024-05-22 09:40:00,0,192.0.2.5,5,0,R_empty,,,,
2024-05-22 09:50:00,8,192.0.2.6,5,1,R_spam,,7,7,1
"""


@pytest.mark.parametrize(
    "text",
    [
        "Participant,CASE,Bail\na,1,YES\na,2,no\nb,2,Yes\nb,1,\n",
        "participant,1_bail,2_bail\na,yes,no\nb,,yes\n",
        "id,bail.1,bail.2\na,yes,no\nb,NA,yes\n",
        "respondent,case1_Bail,case2_Bail\na,yes,no\nb,,yes\n",
        "participant,1,2\na,yes,no\nb,,yes\n",
        "Defendant,a,b\n1,Yes,\n2,No,Yes\n",
    ],
)
def test_every_layout_is_recognised_and_imports_once(bring, text):
    bring(text)

    assert "nothing new" in bring(text)
    assert stored("new") == ANSWERS


def test_a_new_study_is_closed_and_lists_the_cases_judged(bring, owner):
    bring("participant,case,bail,condition\na,7,yes,No Race\nb,3,no,2\n")

    study = Study.objects.get()
    instrument = study.protocol.instrument
    assert (study.state, study.protocol.case_keys) == ("closed", ["7", "3"])
    assert [question.key for question in instrument.questions] == [
        "likelihood",
        "bail",
        "confidence",
    ]
    assert {c.key: c.label for c in instrument.conditions} == {
        "no_race": "No Race",
        "condition_2": "2",
    }
    assert study.memberships.get().user == owner
    assert included_participants(study).count() == 2  # no times, so no timing filter
    assert not study.ledger.exists()


def test_other_cases_get_a_listing_vignette_and_their_own_outcome(owner, tmp_path):
    run("import_cases", "loans", saved(tmp_path, "id,income,outcome\nL_1,5,Yes\nL_2,9,No\n"))
    file = saved(tmp_path, "participant,L_1_bail,L_2_bail\na,no,yes\n")
    run("import_judgments", "new", file, "--cases", "loans", *BAIL)

    study = Study.objects.get()
    assert study.protocol.instrument.vignette == "- Income: **{income}**"
    assert [bonus for *_, bonus in notional_pay(study.participants.all())] == [20]


def test_faults_are_listed_together_and_nothing_is_stored(bring):
    with pytest.raises(CommandError) as error:
        bring("participant,case,bail\na,1,yes\na,999,yes\na,2,maybe\na,1,no\n5.6E+23,1,no\n")

    unknown, label, conflict, mangled, hint, *doubts = str(error.value).splitlines()
    assert unknown == "file.csv: Row 3, column “case”: “999” is not in the case set."
    assert "Row 4, column “bail”: “maybe” is not an answer" in label
    assert "Row 5, column “bail”: “no” conflicts with “yes”" in conflict
    assert "Row 6, column “participant”: “5.6E+23” is an id that a spreadsheet" in mangled
    assert hint == "The option for this is --code."
    assert "add --skip case=999." in doubts[0]
    assert not Study.objects.exists()


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        (
            "participant,1_bail,999_bail\na,yes,no\n",
            [],
            "cases that the case set lacks: “999_bail”",
        ),
        ("participant,1_bail\na,yes\n", ["--pattern", "{question}"], "needs {case}"),
        ("participant,1_bail\na,yes\n", ["--pattern", "D_{case}_{question}"], "No header fits"),
        ("participant,bail\na,yes\n", [], "No column is mapped to “case”"),
        ("participant,case,x\na,1,yes\n", [], "Nothing is mapped to a question"),
        ("participant,case,x\na,1,yes\n", ["--rename", "x=bale"], "cannot be imported as “bale”"),
        ("participant,case,bail\na,1,yes\n", ["--rename", "y=bail"], "nothing named “y”"),
        ("participant,case,bail\na,1,\n", [], "no judgment to import"),
        ("participant,case,bail,seconds\na,1,no,1e9\n", [], "not a number from 0"),
        ("participant,case,bail\n{{%PROLIFIC_PID%}},1,no\n", [], "placeholder"),
        ("participant,case,bail\na,1,no\n", ["--time-zone", "Mars"], "not a time zone"),
        ("participant,case,bail\na,1,no\n", ["--code", "bail:2=nope"], "no option “nope”"),
        (f"participant,1_bail,x\na,no,{PID}\n", ["--rename", "x=background"], "would identify"),
        ("case,a,b\n1,3,4\n", [], "Say which question"),
        (QUALTRICS, ["--rename", "Q5=bail"], "Give a loop map"),
        (QUALTRICS, ["--rename", "Q5=bail", "--pattern", "{case}_{question}"], "Give a loop map"),
    ],
)
def test_refusals(bring, text, options, reason):
    with pytest.raises(CommandError) as error:
        bring(text, *options)

    assert reason in str(error.value)


def test_a_dry_run_stores_nothing(bring):
    assert "Would import" in bring("participant,case,bail\na,1,yes\n", "--dry-run")
    assert not Study.objects.exists()


def test_a_later_file_adds_answers_and_changes_none(bring):
    bring("case,a\n1,4\n", "--question", "likelihood")
    bring("case,a\n1,yes\n2,no\n")
    with pytest.raises(CommandError, match="the study holds already"):
        bring("case,a,b\n1,no,no\n")

    assert stored("new") == {
        ("a", "1"): {"likelihood": "4", "bail": "yes"},
        ("a", "2"): {"bail": "no"},
    }
    assert Participant.objects.get().cases_judged == 2


def test_a_qualtrics_export_with_a_loop_and_codes(bring, tmp_path):
    loop_map = saved(tmp_path, "loop,case\n1,42\n2,22\n", "loop.csv")
    codes = ["--code", "bail:1=yes", "--code", "bail:2=no"]
    said = bring(QUALTRICS, "--rename", "Q5=bail", "--loop-map", loop_map, *codes)

    assert stored("new") == {
        ("R_done", "42"): {"bail": "yes"},
        ("R_done", "22"): {"bail": "no"},
        ("R_fast", "42"): {"bail": "yes"},
        ("R_fast", "22"): {"bail": "yes"},
        ("R_left", "42"): {"bail": "no"},
    }
    assert stored("new", "seconds")["R_done", "42"] == 6.5
    done = included_participants(Study.objects.get()).get()
    assert (done.key, done.identity.recruiter_id) == ("R_done", PID)
    assert done.started_at == datetime(2024, 5, 22, 14, 30, tzinfo=UTC)
    assert Identity.objects.count() == 1
    assert "Rows that are previews, tests or spam: 2." in said
    assert "192.0.2" not in said


def test_a_new_study_is_a_bail_study_only_if_asked(case_set, tmp_path):
    file = saved(tmp_path, "participant,minutes,1_bail,2_bail\na,50,no,no\nb,3,no,yes\n")
    command = ["import_judgments", "new", file, "--cases", "made-up"]
    message = refusal(*command)
    assert "--template bail" in message
    assert not Study.objects.exists()

    run(*command, *advised(message, "seems to answer “bail”"))
    assert included_participants(Study.objects.get()).count() == 2
    assert not any(base or bonus for _, base, bonus in notional_pay(Participant.objects.all()))
    run("undo_import", "new")
    assert "under 45 minutes, whom screening leaves out: 1" in run(*command, *BAIL)
    assert included_participants(Study.objects.get()).get().key == "a"


@pytest.mark.parametrize(
    ("template", "question", "answer"),
    [("loans", "approve", "yes"), ("advice", "final", "40"), ("conjoint", "chosen", "no")],
)
def test_any_template_gives_its_questions(bring, template, question, answer):
    bring(f"participant,case,{question}\na,1,{answer}\n", "--template", template)

    assert stored("new") == {("a", "1"): {question: answer}}
    assert list(questions_of("new")) == [
        q.key for q in read_template(template).instrument.questions
    ]


def test_after_an_undoing_a_file_that_brings_no_design_keeps_the_studys(bring, tmp_path):
    bring("participant,case,x\na,1,3\n", *asking(x="number"))
    run("undo_import", "new")
    run("import_judgments", "new", saved(tmp_path, "participant,case,x\nb,2,4\n"))

    assert stored("new") == {("b", "2"): {"x": "4"}}


def test_prolific_ids_are_kept_apart_and_still_import_once(bring):
    text = f"participant,case,bail\n{PID},1,yes\n"
    said = bring(text) + bring(text.upper())

    assert Identity.objects.get().recruiter_id == PID
    assert PID not in said + Participant.objects.get().key
    Identity.objects.all().delete()
    assert "nothing new" in bring(text)
    assert not Identity.objects.exists()


def test_an_address_is_kept_apart_unless_it_is_a_stored_key_already(bring):
    bring("participant,case,bail\nold,1,no\n")
    Participant.objects.update(key="old@example.org")
    text = "participant,case,bail\nold@example.org,1,no\nAnn@example.org,1,yes\n"
    bring(text)

    ann = Identity.objects.get()
    assert (ann.recruiter_id, Participant.objects.count()) == ("ann@example.org", 2)
    assert "@" not in ann.participant.key
    assert "nothing new" in bring(text.lower())


def test_a_new_layout_is_one_registration(bring, monkeypatch):
    def arrange(sheet):
        found = Arrangement(blocks=[Block({"case": "x", "bail": "y"}, participant="me")])
        sheet.only_question(["y"], found)
        return found

    monkeypatch.setitem(LAYOUTS, "solo", Layout("solo", "Solo", lambda sheet: False, arrange))
    bring("x,y\n1,yes\n", "--layout", "solo")

    assert stored("new") == {("me", "1"): {"bail": "yes"}}


@pytest.mark.slow
def test_the_published_wide_file_holds_the_three_matrices(owner, public_data):
    folder = public_data / "wang-2019"
    wide = [
        "--layout",
        "wide",
        "--pattern",
        "Defendant_{case}_{question}",
        "--rename",
        "Decision=bail",
    ]
    run("import_judgments", "wide", folder / "survey_wide.csv", "--cases", "compas", *BAIL, *wide)
    matrices = [path for path in folder.glob("*.csv") if path.stem != "survey_wide"]
    run("import_judgments", "matrices", *matrices, "--cases", "compas", *BAIL)

    assert stored("wide") == stored("matrices")
    assert [len(answers) for answers in stored("wide").values()] == [3] * 4_000
    assert all(stored("wide", "seconds").values())
    assert stored("wide", "seconds")["1", "22"] == 6.004


def test_real_qualtrics_exports(case_set, public_data, tmp_path):
    def bring(name, *options):
        file = public_data / "qualtrics" / name
        return run("import_judgments", "new", file, "--cases", "made-up", *BAIL, *options)

    loop_map = saved(tmp_path, "loop,case\n" + "".join(f"{n},{n}\n" for n in range(1, 9)))
    with pytest.raises(CommandError, match="previews, tests or spam: 3"):
        bring("loops_and_timers.csv", "--loop-map", loop_map, "--rename", "warmup=bail")
    bring(
        "three_headers.csv",
        "--pattern",
        "Q{case}",
        "--question",
        "likelihood",
        "--rename",
        "Q2=",
        "--rename",
        "Q2 - Topics=",
    )
    assert stored("new") == {("R_sample000000001", "1"): {"likelihood": "2"}}
