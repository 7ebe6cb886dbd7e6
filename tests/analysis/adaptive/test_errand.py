"""The workers' side of an adaptive study, and what the monitor says of it."""

import re
from datetime import timedelta

import numpy as np
import pytest
from django.db.models import F
from django.utils import timezone
from django.utils.html import strip_tags

from analysis.adaptive import errand
from analysis.adaptive.evidence import Evidence, read_evidence
from analysis.embedding import ModelUnavailable
from survey.domain.design.case_sets import store_case_set
from survey.domain.fieldwork.choosing import protocols_in_use, trusted_triplets
from survey.domain.fieldwork.erasure import erase_participant, remove_simulated, withdraw
from survey.domain.fieldwork.screening import override_inclusion
from survey.domain.taking_part.answering import record_page
from survey.domain.taking_part.enrolment import enrol
from survey.domain.taking_part.simulation import simulate
from survey.models import Participant, Status
from survey.models.answer import Comparison
from survey.models.protocol import Choosing, NextTriplet
from survey.rules.columns import Column
from tests.support.design import address, revise, stored
from tests.support.jobs import run_all_jobs
from tests.support.participants import carry_on, resumed, take_part
from tests.support.templates import from_template
from tests.support.texts import MadeUpNetwork, cvs
from work.errands import schedule_recurring


@pytest.fixture(autouse=True)
def few_candidates(monkeypatch):
    monkeypatch.setattr("analysis.metric_learning.choosing.CANDIDATES", 1000)


@pytest.fixture
def adaptive(owner, case_set):
    def make(slug="trial", triplets=8, vignette="Aged {age}, {priors_count} priors.", **changes):
        design = {"triplets": triplets, "adaptive": True, "random_share": 0.5}
        changes = {"comparisons": design, "vignette": vignette, "layout": "vignette", **changes}
        return from_template("triplets", owner, case_set, slug, **changes)

    return make


@pytest.fixture
def monitor(owner_client):
    def read(study):
        html = owner_client.get(address("monitor", study)).text
        return " ".join(strip_tags(html.replace("</dt>", ": ")).split())

    return read


def pass_time(seconds):
    step = timedelta(seconds=seconds)
    Choosing.objects.update(due_at=F("due_at") - step, measured_at=F("measured_at") - step)
    Comparison.objects.update(submitted_at=F("submitted_at") - step)


def refresh(after=100):
    pass_time(after)
    errand.choosing.function(None)


def table(study):
    return list(NextTriplet.objects.filter(protocol__study=study).values_list("version", "cases"))


def evidence_of(study):
    return read_evidence(stored(study).protocol, trusted_triplets(stored(study)))


def judge_by_age(study):
    person = take_part(study, stop_after=1)
    enrolment, progress = resumed(person)
    while progress.status == Status.STARTED:
        page = enrolment.page_after(progress)
        anchor, left, right = (case.values["age"] for case in page.cases)
        answers = {"chosen": "left" if abs(anchor - left) < abs(anchor - right) else "right"}
        record_page(enrolment=enrolment, progress=progress, position=page.position, answers=answers)
        progress = resumed(person)[1]
    return person


def test_the_table_is_replaced_when_answers_arrive_and_only_then(
    adaptive, django_assert_num_queries
):
    study = adaptive()
    person = take_part(study, stop_after=3)
    schedule_recurring()
    run_all_jobs()
    first = table(study)
    assert [version for version, _ in first] == [1] * 100
    assert all(len(set(cases) & set(study.protocol.case_keys)) == 3 for _, cases in first)
    pass_time(100)
    with django_assert_num_queries(2):
        errand.choosing.function(None)
    carry_on(person)
    refresh()
    assert [version for version, _ in table(study)] == [2] * 100


def test_other_studies_cost_one_query(adaptive, owner, study, django_assert_num_queries):
    take_part(study, stop_after=3)
    take_part(adaptive("random", comparisons={"triplets": 3}), stop_after=3)
    rehearsed = adaptive("rehearsed")
    carry_on(enrol(study=rehearsed, preview=True))
    simulate(study=rehearsed, count=1)
    long_ago = timezone.now() - timedelta(hours=1)
    Participant.objects.filter(pk=take_part(adaptive("over")).pk).update(last_seen_at=long_ago)
    with django_assert_num_queries(1):
        errand.choosing.function(None)


def test_it_learns_only_from_people_whom_screening_keeps(adaptive, owner):
    study = adaptive()
    carry_on(enrol(study=study, preview=True))
    simulate(study=study, count=1)
    finished, at_work = take_part(study), take_part(study, stop_after=4)
    excluded, forgiven = take_part(study), take_part(study)
    careless = [forgiven.pk, take_part(study).pk, take_part(study, stop_after=4).pk]
    study.participants.filter(pk__in=careless).update(checks_failed=1)
    for person, verdict in ((excluded, False), (forgiven, True)):
        override_inclusion(participant=person, included=verdict, reason="Asked.", user=owner)
    assert set(evidence_of(study).participants) == {finished.pk, at_work.pk, forgiven.pk}


def test_a_new_version_learns_from_the_old_ones_answers_to_its_cases(adaptive, owner):
    study = adaptive(triplets=30, sample={"method": "random", "size": 12})
    person = take_part(study, stop_after=30)
    revise(study, owner, sample={"method": "random", "size": 10})
    kept = set(stored(study).protocol.case_keys)
    asked = person.comparisons.values_list("anchor__key", "left__key", "right__key")
    take_part(stored(study), stop_after=1)
    refresh()
    assert 0 < len(evidence_of(study).triplets) == sum(kept.issuperset(one) for one in asked) < 29
    assert [protocol.next_triplets.count() for protocol in study.protocols.all()] == [100, 100]


def test_only_shown_columns_are_features(adaptive):
    study = adaptive(vignette="Aged {age}.")
    ages = dict(study.case_set.cases.values_list("key", "values__age"))
    [feature] = evidence_of(study).X.T
    assert np.corrcoef(feature, [ages[key] for key in study.protocol.case_keys])[0, 1] > 0.999


@pytest.mark.slow
def test_random_picks_never_pass_as_chosen(adaptive, monitor):
    study = adaptive(
        vignette="{c_charge_desc}", sample={"method": "random", "size": 6}, triplets=20
    )
    specs = [
        spec | {"type": "text"} if spec["name"] == "c_charge_desc" else spec
        for spec in study.case_set.column_specs
    ]
    type(study.case_set).objects.update(column_specs=specs)
    take_part(study)
    refresh()
    assert (evidence_of(study).X, table(study)) == (None, [])
    assert "choosing needs 30 answers" in monitor(study)
    take_part(study)
    refresh()
    assert len(table(study)) == 6 * 10
    assert "Learned from all" in monitor(study)
    assert "Euclidean" not in monitor(study)


@pytest.fixture
def of_texts(owner, monkeypatch):
    monkeypatch.setattr("analysis.jobs.embedding.MOST_CASES_IN_A_STEP", 20)
    columns = [Column(name="cv", type="text")]
    cases = {key: {"cv": case["cv"]} for key, case in cvs(30).items()}
    case_set = store_case_set(name="cvs", owner=owner, columns=columns, cases=cases)
    design = {
        "comparisons": {"triplets": 8, "adaptive": True},
        "sample": {"method": "random", "size": 12},
        "vignette": "{cv}",
        "layout": "vignette",
        "phrasing": {},
    }
    return from_template("triplets", owner, case_set, **design)


def test_texts_are_embedded_as_the_study_opens_and_then_chosen_by(of_texts, monitor, monkeypatch):
    monkeypatch.setattr("analysis.jobs.embedding.load_network", (network := MadeUpNetwork()).load)
    refresh()
    assert "random for now. The cases are being embedded, and 7 are left." in monitor(of_texts)
    refresh()
    refresh()
    assert len(network.embedded) == 12
    assert "Choosing starts with the first answer" in monitor(of_texts)
    assert not protocols_in_use().exists()

    take_part(of_texts, stop_after=3)
    refresh()
    assert len(table(of_texts)) == 100
    assert evidence_of(of_texts).X.shape[0] == len(network.embedded) == 12
    assert "random for now" not in monitor(of_texts)


def test_a_missing_model_is_named_and_nothing_is_chosen_without_it(of_texts, monitor, monkeypatch):
    def fail(kind, model, revision):
        raise ModelUnavailable(f"No {model} here.")

    monkeypatch.setattr("analysis.jobs.embedding.load_network", fail)
    refresh()
    assert "No sentence-transformers/all-MiniLM-L6-v2 here." in monitor(of_texts)
    assert not protocols_in_use().exists()
    assert take_part(of_texts).status == Status.FINISHED
    refresh()
    assert table(of_texts) == []


def test_a_study_whose_fit_fails_goes_on_at_random_and_holds_up_no_other(
    adaptive, monitor, monkeypatch, caplog
):
    broken, sound = adaptive("broken"), adaptive("sound")
    people = [take_part(study, stop_after=3) for study in (broken, sound)]
    refresh()
    choose = Evidence.choose
    with monkeypatch.context() as patch:
        patch.setattr(
            Evidence, "choose", lambda e, seed: 1 / (e.protocol.study == sound) and choose(e, seed)
        )
        for person in people:
            carry_on(person)
        refresh()
    assert (table(broken), table(sound)[0][0]) == ([], 2)
    assert "The fit failed" in monitor(broken)
    assert "ZeroDivisionError" in caplog.text
    refresh(after=10)
    assert table(broken) == []
    refresh()
    assert table(broken)
    assert "The fit failed" not in monitor(broken)


def test_studies_take_turns_when_a_trip_has_time_for_one(adaptive, monkeypatch):
    monkeypatch.setattr(errand, "ERRAND_SECONDS", 0)
    studies, versions = [adaptive("one"), adaptive("two")], []
    for _ in range(3):
        for study in studies:
            take_part(study, stop_after=2)
        refresh()
        versions.append([max(table(study), default=[0])[0] for study in studies])
    assert versions == [[1, 0], [1, 1], [2, 1]]


@pytest.mark.parametrize("how", ["erased", "withdrawn"])
def test_an_erasure_takes_all_that_was_learned_with_it(adaptive, owner, monitor, how):
    study = adaptive(triplets=32)
    stays, goes = take_part(study), take_part(study)
    simulate(study=study, count=1)
    refresh()
    remove_simulated(study=study, user=owner)
    assert table(study)
    assert "among 64 answers" in monitor(study)

    if how == "erased":
        erase_participant(participant=goes, user=owner)
    else:
        withdraw(participant=goes)
    assert table(study) == []
    assert "No accuracy has been measured" in monitor(study)
    assert set(Comparison.objects.values_list("participant", flat=True)) == {stays.pk}
    study.participants.update(last_seen_at=timezone.now() - timedelta(days=1))
    refresh()
    assert "among 32 answers" in monitor(study)


@pytest.mark.parametrize("step", ["choose", "accuracy"])
def test_a_fit_that_an_erasure_overtakes_is_thrown_away(adaptive, owner, monkeypatch, step):
    study, real = adaptive(triplets=32), getattr(Evidence, step)
    person = take_part(study)

    def erase_meanwhile(*arguments, **options):
        erase_participant(participant=person, user=owner)
        return real(*arguments, **options)

    monkeypatch.setattr(Evidence, step, erase_meanwhile)
    refresh()
    assert (table(study), Choosing.objects.get().accuracy) == ([], None)


def test_the_monitor_finds_a_planted_metric_and_counts_how_triplets_came(adaptive, monitor):
    study = adaptive(triplets=60)
    judge_by_age(study)
    refresh()
    judge_by_age(study)
    NextTriplet.objects.all().delete()
    reached = resumed(take_part(study, stop_after=1))[0].slots
    assert sum(slot.get("selection") == "adaptive" for slot in reached) == 30
    refresh()
    text = monitor(study)
    assert "Chosen: 30 answers Random by design: 60 Fell back to random: 30," in text
    assert "on 90 random triplets among 120 answers" in text
    learned, euclidean = (
        float(re.search(rf"{label} ?([\d.]+)%", text)[1]) for label in ("the answers", "distance")
    )
    assert learned > 90 > euclidean > 60


def test_the_monitor_says_when_no_worker_is_refreshing(adaptive, monitor):
    study, alarm = adaptive(triplets=20), "No worker is refreshing"
    person = take_part(study, stop_after=11)
    to_choose = sum(slot.get("selection") == "adaptive" for slot in resumed(person)[0].slots[:11])
    assert f"Fell back to random: {to_choose}," in monitor(study)
    assert alarm not in monitor(study)
    pass_time(31)
    assert alarm in monitor(study)
    refresh()
    pass_time(100)
    assert alarm not in monitor(study), "someone who takes a break is no fault"
    carry_on(person, stop_after=12)
    pass_time(31)
    assert alarm in monitor(study)
    carry_on(person)
    assert alarm not in monitor(study)
