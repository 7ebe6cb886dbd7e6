"""Flags for programs that answer, and screening by them."""

from datetime import timedelta

import pytest
from django.db.models import F

from analysis.sharing.report.rendering import render_report
from survey.domain.design.starting import new_study
from survey.domain.fieldwork.erasure import withdraw
from survey.domain.fieldwork.screening import exclusions, included_participants
from survey.domain.fieldwork.thresholds import apply_policy
from survey.domain.pay.ledger import amount_owed
from survey.domain.taking_part.reading import words_to_read
from survey.domain.taking_part.simulation import simulate
from survey.rules.definition import read_definition
from survey.rules.flags import straight_grids
from survey.rules.questions import Question
from survey.rules.refusal import Refusal
from survey.rules.screening import FLAGS
from tests.support import answerers
from tests.support.fieldwork import address, words
from tests.support.participants import carry_on, resumed, take_part
from tests.support.questionnaire import POINTS, TRUST
from tests.support.raters import add_rater
from tests.support.templates import send

WHY = {"key": "why", "text": "Why?", "type": "text"}
FAST = {"exclude_flags": ["faster_than_reading"]}


def taking(study, seconds):
    person = take_part(study, stop_after=0)
    earlier = F("started_at") - timedelta(seconds=seconds)
    study.participants.filter(pk=person.pk).update(started_at=earlier)
    return carry_on(person, answer=lambda case: {"likelihood": str(case.pk % 5 + 1)})


def test_a_new_study_excludes_whoever_finishes_faster_than_it_can_be_read(owner, case_set):
    questions = "".join(
        f"\n    - {{key: q{n}, text: 'How much do you agree with the statement number {n}?', "
        "type: number}"
        for n in range(34)
    )
    text = (
        "title: New\nprotocol:\n  consent: Yes?\n  vignette: '{age}'\n  cases_each: 1\n"
        f"  questions: [{{key: likelihood, text: How likely, type: number}}]\n"
        f"  questions_after:{questions}"
    )
    given = {"definition": read_definition(text), "cases": case_set.name}
    study, _ = new_study(user=owner, slug="new", opens=True, **given)
    script, reader = taking(study, 10), taking(study, 45)

    assert list(included_participants(study)) == [reader]
    assert [one.reason for one in exclusions(script, study.policy)] == [
        "flagged: faster than reading"
    ]
    report = render_report(study=study, user=owner, with_pay=True)
    assert "We excluded 1 for finishing faster than the study’s words can be read" in report


def test_a_flag_changes_no_pay(make_study):
    owed = []
    for slug, seconds in (("hasty", 0), ("slow", 600)):
        study = make_study(slug, screening=FAST)
        taking(study, seconds)
        owed.append((amount_owed(study), included_participants(study).count()))
    assert owed[0][0] == owed[1][0] > 0
    assert [included for _, included in owed] == [0, 1]


def test_what_every_case_shares_is_read_once_and_a_long_case_may_be_skimmed(make_study):
    def count(slug, cases, vignette):
        bare = {"instructions": "", "attention_checks": [], "vignette": vignette}
        return words_to_read(resumed(take_part(make_study(slug, cases, **bare), stop_after=0))[0])

    few, many = (count(f"n{cases}", cases, "word " * 100 + "{age}") for cases in (10, 200))
    assert 100 < few < 170
    assert many - few == 190
    assert count("long", 200, "{age} " * 500) - few == pytest.approx(200 * 60, rel=0.05)


def test_counts_add_up_over_pages_and_go_with_a_withdrawal(client, owner_client, make_study):
    study = make_study(cases=1, attention_checks=[], instructions="", questions_after=[WHY])
    person = take_part(study, stop_after=0)
    usual = {"likelihood": "1", "bail": "yes", "confidence": "1"}
    assert 'value="left_tab=2"' in send(client, person, _signals="left_tab=2")
    send(client, person, **usual, _signals="left_tab=2 words=1 keys=hunter2 pasted_text=0")
    send(client, person, why="Because", _signals="left_tab=1", _comments="Great survey")

    person.refresh_from_db()
    assert person.signals.pop("words") > 20
    assert person.signals == {"left_tab": 3, "filled_trap": 1}
    assert person.flags == "Faster than reading; Left the tab; Filled trap field"
    page = words(owner_client.get(address("participant", study, person)))
    assert "Left the tab after starting a written answer, 3 times." in page
    withdraw(participant=person)
    assert (person.signals, person.flags) == ({}, "")


@pytest.mark.parametrize(
    ("answers", "reversed_rows", "raised"),
    [
        ("333333", 0, True),
        ("333332", 0, False),
        ("33333", 0, None),
        ("3333", 1, True),
        ("3331", 1, False),
        ("2222", 1, None),
    ],
)
def test_a_straight_line_down_a_grid(answers, reversed_rows, raised):
    rows = [{"key": f"r{n}", "text": n, "reversed": n < reversed_rows} for n in range(len(answers))]
    grid = Question.parse(TRUST | {"rows": rows})
    flag = straight_grids([grid], [{f"r{n}": answer for n, answer in enumerate(answers)}])
    assert (flag and flag.raised) is raised


def test_a_grid_that_is_asked_once_is_flagged_on_finishing(make_study):
    rows = [{"key": f"r{n}", "text": n} for n in range(6)]
    grid = TRUST | {"rows": rows, "options": POINTS}
    study = make_study(questions_after=[grid], screening={"exclude_flags": ["straight_grid"]})
    assert "Straight line down a grid" in take_part(study).flags
    assert not included_participants(study).exists()


def test_screening_previews_and_excludes_by_any_flag(owner, owner_client, make_study):
    study = make_study(screening={})
    add_rater(study, "careful", range(1, 21))
    add_rater(study, "flat", range(1, 21), rule=lambda _: 3, noise=0)
    tried = {"max_failed_checks": "", "min_minutes": "", "exclude_flags": ["straight_lining"]}

    page = words(owner_client.post(address("screening", study), tried, follow=True))
    assert "This would drop 1 more" in page
    assert "Straight-lining 1" in page
    assert included_participants(study).count() == 2

    owner_client.post(address("screening-apply", study), tried)
    study.refresh_from_db()
    add_rater(study, "later", range(1, 21), rule=lambda _: 4, noise=0)
    assert [person.key for person in included_participants(study)] == ["careful"]


def test_applying_flags_that_nobody_has_looked_at_still_excludes(owner, make_study):
    study = make_study(screening={})
    add_rater(study, "flat", range(1, 21), rule=lambda _: 3, noise=0)
    simulate(study=study, count=2)
    apply_policy(study=study, policy=study.policy.changed(exclude_flags=[*FLAGS]), user=owner)
    assert [person.key for person in included_participants(study)] == ["sim-001", "sim-002"]


def test_flags_are_known_by_keys_and_told_apart_by_their_names():
    with pytest.raises(Refusal, match=r"no flag “bots”\. Choose from faster_than_reading, "):
        read_definition("title: A\nscreening: {exclude_flags: [bots]}")
    names = [name.lower() for name in FLAGS.values()]
    assert [name for name in names if sum(name in other for other in names) > 1] == []
    assert len("; ".join(names)) <= 200


def test_the_script_tells_cheats_from_honest_ways_of_writing(page, live_server, make_study):
    study = make_study(cases=1, **answerers.STUDY)
    expected = {
        answerers.dictation: {},
        answerers.input_method: {},
        answerers.moving_their_own_words: {},
        answerers.filling_each_box: {"untyped_text": 1},
        answerers.setting_values: {"untyped_text": 1},
        answerers.pasting_from_another_tab: {"pasted_text": 1, "left_tab": 1},
    }
    for act, counts in expected.items():
        page.goto(f"{live_server.url}/s/trial/")
        act(page, lambda _: None)
        signals = study.participants.latest("pk").signals
        assert signals == {**counts, "automated_browser": 2, "words": signals["words"]}, act
