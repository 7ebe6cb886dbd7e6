"""Made-up answers, in the shapes that survey tools export."""

from datetime import UTC, datetime

import pytest

from survey.models import Identity, Participant
from tests.support.imports import BAIL, asking, questions_of, run, saved, stored
from tests.support.zips import zipped

PID = "5f3a9c0b1d2e4f6a7b8c9d0e"
LIMESURVEY = """\
id,submitdate,lastpage,ipaddr,RISKA[SQ01],RISKA[SQ02],RISKB[SQ03],interviewtime
1,2024-06-10 10:00:00,2,192.0.2.1,2,4,3,3000.5
3,,1,192.0.2.2,2,2,,40
"""
MTURK = """\
HITId,Title,AssignmentId,WorkerId,AssignmentStatus,SubmitTime,WorkTimeInSeconds,Input.case,\
Answer.bail,Approve,Reject
H1,Judge,X1,AWORKER1,Approved,Mon Jun 10 09:15:00 PDT 2024,31,1,Yes
H2,Judge,X2,AWORKER1,Submitted,Mon Jan 15 09:15:00 PST 2024,12,3,No
H2,Judge,X3,AWORKER2,Rejected,Mon Jan 15 09:16:00 PST 2024,2,3,No
"""
JSPSYCH = """\
"rt","stimulus","response","trial_type","trial_index","time_elapsed","task","case"
"900","<p>Welcome, press a key</p>"," ","html-keyboard-response","0","901","",""
"null","+","null","html-keyboard-response","1","1405","fixation",""
"2500.4","<p>Aged 30</p>","65","html-slider-response","2","3910","rating","7"
"1200","","{""fair"":0,""why"":""Trop âgé""}","survey-likert","3","5111","survey","7"
"1800","<p>Aged 50</p>","20","html-slider-response","4","6912","rating","9"
"700","<p>Aged 30</p>","70","html-slider-response","5","7612","rating","7"
"500","","{""fair"":4}","survey-likert","6","8111","survey","9"
"""
GORILLA = f"""\
Event Index,UTC Timestamp,Participant Public ID,Participant Private ID,Participant Status,\
Trial Number,Screen Name,Zone Name,Zone Type,Reaction Time,Response,display,defendant
1,1.54385E+12,{PID},501,complete,BEGIN TASK,,,,,,,
2,1.54385E+12,{PID},501,complete,1,Intro,next,continue_button,7412.7,,instructions,
3,1.54385E+12,{PID},501,complete,1,Risk,text,content_audio,20.1,AUDIO STARTED,trial,7
4,1.54385E+12,{PID},501,complete,1,Risk,slider,response_slider_endValue,5725.8,65,trial,7
5,1.54385E+12,{PID},501,complete,1,Bail,left,response_button_text,900,Yes,trial,7
6,1.54385E+12,{PID},501,complete,2,Risk,slider,response_slider_endValue,3000,20,trial,9
7,1.54385E+12,{PID},501,complete,2,Bail,right,response_button_text,800,No,trial,9
1,1.54385E+12,,502,live,1,Risk,slider,response_slider_endValue,100,50,trial,9
END OF FILE
"""
OTREE = f"""\
participant.id_in_session,participant.code,participant.label,participant._is_bot,\
participant._index_in_pages,participant._max_page_index,participant.time_started_utc,\
participant.mturk_worker_id,session.code,judge.1.player.payoff,judge.1.player.case,\
judge.1.player.bail,judge.2.player.payoff,judge.2.player.case,judge.2.player.bail,survey.1.player.age
1,0gn6d0ac,{PID},0,4,4,2024-06-10 09:56:11.020889,,nw,0.0,7,1,0.0,9,0,22
2,8d2pyugc,,1,4,4,2024-06-10 09:56:12,,nw,0.0,9,1,0.0,7,1,25
3,bd49tz3k,,0,2,4,2024-06-10 09:56:13,,nw,0.0,7,0,0.0,9,,
4,052ird2z,,0,0,4,,,nw,0.0,7,,0.0,9,,
"""


def of_people(*fields):
    return {key: tuple(rest) for key, *rest in Participant.objects.values_list("key", *fields)}


def test_limesurvey(owner, tmp_path):
    run("import_cases", "own", saved(tmp_path, "id,age\nSQ01,30\nSQ02,40\nSQ03,50\n"))
    both = ["--rename", "RISKA=likelihood", "--rename", "RISKB=likelihood"]
    said = run(
        "import_judgments", "new", saved(tmp_path, LIMESURVEY), "--cases", "own", *BAIL, *both
    )

    assert "with the pattern {question}[{case}]" in said
    assert stored("new")["1", "SQ03"] == {"likelihood": "3"}
    assert of_people("status", "seconds", "finished_at") == {
        "1": ("finished", 3000.5, datetime(2024, 6, 10, 10, tzinfo=UTC)),
        "3": ("started", 40, None),
    }


def test_limesurveys_codes_can_be_mapped_to_other_cases(bring, refused, tmp_path):
    message = refused(LIMESURVEY, *asking(RISKA="scale"))
    assert "--loop-map" in message

    loop_map = saved(tmp_path, "loop,case\nSQ01,7\nSQ02,9\n", "map.csv")
    bring(LIMESURVEY, *asking(RISKA="scale"), "--loop-map", loop_map)
    assert stored("new")["1", "9"] == {"riska": "4"}


def test_mturk(bring):
    said = bring(MTURK)

    (key,) = of_people()
    assert Identity.objects.get().recruiter_id == "AWORKER1"
    assert "AWORKER" not in key + said
    assert stored("new", "submitted_at") == {
        (key, "1"): datetime(2024, 6, 10, 16, 15, tzinfo=UTC),
        (key, "3"): datetime(2024, 1, 15, 17, 15, tzinfo=UTC),
    }
    assert stored("new", "seconds")[key, "1"] == 31
    assert "rejected on MTurk: 1" in said


@pytest.mark.parametrize("name", ["risk", "Answer.risk"])
def test_an_mturk_hit_of_several_cases(bring, name):
    text = "WorkerId,Input.case1,Input.case2,Answer.risk1,Answer.risk2\nAWORKER1,7,9,2,6\n"
    bring(text, *asking(**{name: "scale"}))

    assert {case: own for (_, case), own in stored("new").items()} == {
        "7": {"risk": "2"},
        "9": {"risk": "6"},
    }


def test_jspsych_files_of_one_participant_each(case_set, tmp_path):
    (file := tmp_path / "data.zip").write_bytes(
        zipped({f"{who}.csv": JSPSYCH.encode() for who in "ab"})
    )
    types = asking(response="probability", fair="scale", why="text")
    run("import_judgments", "new", file, "--cases", "made-up", *types)

    own = Participant.objects.get(key="b").judgments.order_by("position")
    assert list(own.values_list("case__key", "showing", "seconds", "answers")) == [
        ("7", 1, 2.5004, {"response": "65", "fair": "0", "why": "Trop âgé"}),
        ("9", 1, 1.8, {"response": "20", "fair": "4"}),
        ("7", 2, 0.7, {"response": "70"}),
    ]
    assert "nothing new" in run("import_judgments", "new", file, *types)


def test_jspsych_stimuli_as_cases(owner, tmp_path):
    options = ["--cases", "own", "--case-columns", "stimulus", "--rename", "case="]
    only = ["--only", "trial_type=html-slider-response", *asking(response="number")]
    run("import_judgments", "new", saved(tmp_path, JSPSYCH), *options, *only)

    shown = {case["stimulus"] for case in stored("new", "case__values").values()}
    assert shown == {"<p>Aged 30</p>", "<p>Aged 50</p>"}


def test_gorilla(bring):
    bring(GORILLA, *asking(Risk="probability", Bail="yes_no"))

    assert stored("new") == {
        ("501", "7"): {"risk": "65", "bail": "yes"},
        ("501", "9"): {"risk": "20", "bail": "no"},
        ("502", "9"): {"risk": "50"},
    }
    assert stored("new", "seconds")["501", "7"] == 5.7258
    assert of_people("status", "identity__recruiter_id") == {
        "501": ("finished", PID),
        "502": ("started", None),
    }


def test_gorillas_second_task_builder(bring):
    header = "Participant Private ID,Trial Number,Display,Screen,Response Type,Response,"
    rows = "501,1,t,Rate,action,3,7\n501,1,t,Rate,response,6,7\n501,2,t,Rate,response,1,9\n"
    bring(f"{header}Spreadsheet: case\n{rows}", *asking(Response="scale"))

    assert stored("new") == {("501", "7"): {"response": "6"}, ("501", "9"): {"response": "1"}}
    assert list(questions_of("new")) == ["response"]


def test_otree_wide(bring):
    bring(OTREE, "--rename", "survey.1.player.age=background")

    assert stored("new", "position")["8d2pyugc", "7"] == 2
    assert stored("new")["0gn6d0ac", "9"] == {"bail": "no"}
    assert of_people("origin", "status", "cases_judged", "identity__recruiter_id") == {
        "0gn6d0ac": ("imported", "finished", 2, PID),
        "8d2pyugc": ("simulated", "finished", 2, None),
        "bd49tz3k": ("imported", "started", 1, None),
    }


def test_otree_by_app(bring):
    bring(
        "participant.code,player.case,player.bail,subsession.round_number\nabc,7,1,1\nabc,9,0,2\n"
    )

    assert stored("new", "position") == {("abc", "7"): 1, ("abc", "9"): 2}
