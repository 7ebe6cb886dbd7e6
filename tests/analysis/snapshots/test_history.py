"""A study that changed while it ran, or lost people from one condition."""

import io
import json
from collections import Counter

import pytest

from analysis.dashboards.showing import dashboard_of
from analysis.jobs.results import Result
from analysis.kinds.shared.arms import Arms, arm_cautions
from analysis.sharing.package.choosing import find_snapshot
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.writing import write_package
from analysis.snapshots.freezing import snapshot_content, take_snapshot
from analysis.statistics.intervals import ConfidenceInterval
from survey.domain.design.revisions import revise_study
from survey.domain.design.studies import definition_of
from survey.domain.fieldwork.screening import included_participants, override_inclusion
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.domain.taking_part.simulation import simulate
from survey.models import Origin, Status, Study
from survey.rules.records import CaseAnswers
from survey.rules.refusal import Refusal
from tests.support.participants import take_part
from work.files import delete_on_commit

ARMS = [{"key": key, "label": key.upper()} for key in "abc"]


@pytest.fixture
def study(make_study):
    return make_study(cases=3, screening={}, conditions=ARMS[:2], attention_checks=())


def revise(study, owner, **changes):
    definition = definition_of(study)
    instrument = definition.instrument.changed(**changes)
    revise_study(study=study, user=owner, definition=definition.changed(instrument=instrument))
    return Study.objects.get(pk=study.pk)


def add(study, conditions, status=Status.FINISHED):
    first, answers = study.participants.count(), {"bail": "yes"}
    answers["likelihood"] = study.protocol.instrument.question("likelihood").options[0].key
    judgments = [CaseAnswers(study.protocol.case_keys[0], answers)]
    people = [
        Respondent(f"p{999 - first - place}", judgments, status, arm)
        for place, arm in enumerate(conditions)
    ]
    add_respondents(study=study, respondents=people, origin=Origin.LIVE)


def frozen(study):
    return take_snapshot(study=study, participants=included_participants(study))


def test_a_study_with_no_history_keeps_the_first_format(study):
    add(study, "abab")
    assert json.loads(snapshot_content(frozen(study)[0]))["format_version"] == 1


def test_a_condition_added_later_gets_its_share_of_newcomers_and_no_more(study, owner):
    for _ in range(6):
        take_part(study, stop_after=0)
    study = revise(study, owner, conditions=ARMS)
    newcomers = [take_part(study, stop_after=0).condition for _ in range(6)]
    assert Counter(newcomers[:3]) == Counter("abc") == Counter(newcomers[3:])
    assert Counter(one.condition for one in simulate(study=study, count=3)) == Counter("abc")


def test_only_those_who_could_have_been_in_each_condition_are_compared(study, owner):
    add(study, "ab" * 6)
    study = revise(study, owner, conditions=ARMS)
    add(study, "c" * 6)
    assert dict(Arms.of(frozen(study)[1]).included) == {"A": 6, "B": 6, "C": 0}
    add(study, "abc" * 5)
    arms = Arms.of(frozen(study)[1])
    assert dict(arms.included) == {"A": 5, "B": 5, "C": 5}
    assert "leaves out 18 participants" in next(arm_cautions(arms.facts()))


def test_uneven_dropout_is_found_and_widens_a_difference(study):
    add(study, "ab" * 20)
    add(study, "ab" * 3, Status.STARTED)
    spreads, gap = {"A": 1, "B": 2}, ConfidenceInterval(0.5, 0.3, 0.7)
    assert Arms.of(frozen(study)[1]).widened(gap, "A", "B", spreads) == gap
    add(study, "b" * 23, Status.STARTED)
    take_part(study, stop_after=1)  # still at work
    arms = Arms.of(frozen(study)[1])
    assert arms.widened(gap, "A", "B", spreads) == pytest.approx((0.5, -0.7, 1.7))
    assert "20 of 23 in “A” and 20 of 46 in “B”" in next(arm_cautions(arms.facts()))


def test_a_reworded_question_is_not_pooled_unseen(study, owner, run_job):
    add(study, "abab")
    first, *others = study.protocol.instrument.questions
    study = revise(study, owner, questions=[first.changed(text="How unlikely?"), *others])
    add(study, "ab")
    (caution, *_) = dashboard_of(Result(run_job(study, "summary"))).cautions
    assert "4 participants answered version 1" in caution
    assert f"“{first.text}” now reads “How unlikely?”" in caution
    latest = run_job(study, "summary", protocol_version="2")
    assert (latest.snapshot.participant_count, Result(latest).facts["changes"]) == (2, [])


def test_the_history_survives_a_package_and_a_lost_file_but_holds_no_pay(
    study, owner, django_capture_on_commit_callbacks
):
    add(study, "abab")
    study = revise(study, owner, conditions=ARMS)
    add(study, "cccabc")
    add(study, "bb", Status.STARTED)
    snapshot, answers = frozen(study)
    assert answers.versions[1].pay.base == 0 < answers.instrument.pay.base

    file = io.BytesIO()
    write_package(snapshot=find_snapshot(study=study), user=owner, file=file)
    rebuilt = import_package(file=io.BytesIO(file.getvalue()), user=owner, slug="copy")
    assert rebuilt.same_answers
    assert Arms.of(frozen(rebuilt.study)[1]).facts() == Arms.of(answers).facts()

    content = snapshot_content(snapshot)
    with django_capture_on_commit_callbacks(execute=True):
        delete_on_commit([snapshot.file.name])
    assert snapshot_content(snapshot) == content


def test_simulated_participants_are_left_out_once_a_real_one_has_finished(study, run_job):
    simulate(study=study, count=2)
    take_part(study, stop_after=1)
    assert run_job(study, "summary").snapshot.simulated_count == 2
    take_part(study)
    assert run_job(study, "summary").snapshot.simulated_count == 0
    assert find_snapshot(study=study, name="now").simulated_count == 0
    assert run_job(study, "summary", leave_out_simulated=False).snapshot.simulated_count == 2


def test_a_refusal_names_the_setting_that_leaves_the_simulated_out(study, owner, run_job):
    simulate(study=study, count=2)
    override_inclusion(participant=take_part(study), included=False, reason="Me", user=owner)
    with pytest.raises(Refusal, match=r"leaves out 2 simulated .* leave_out_simulated to false"):
        run_job(study, "summary")
