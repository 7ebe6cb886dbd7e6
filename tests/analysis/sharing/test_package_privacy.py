"""A package is for publishing, so it says no more of anyone than its analyses need."""

import io
import json
from pathlib import Path
from random import Random

import pytest
from django.core.management import call_command
from django.urls import reverse
from markdown_it import MarkdownIt

from analysis.jobs.kinds import KINDS, find_kind
from analysis.models import Job
from analysis.sharing.package.choosing import Selection, find_snapshot
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.privacy import TRAIT_PARAMETERS, for_publishing
from analysis.sharing.package.rerunning import launch_reruns
from analysis.sharing.package.writing import write_package
from analysis.snapshots.freezing import snapshot_content
from likewise.backups.restoring import restore_backup
from survey.domain.design.case_sets import store_case_set
from survey.domain.design.studies import add_protocol, template_definition
from survey.domain.fieldwork.screening import override_inclusion
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.management.base import admin_user
from survey.models import Origin, Participant, Study
from survey.models.participant import Consent
from survey.rules.records import CaseAnswers
from survey.rules.refusal import Refusal
from tests.analysis.sharing.test_package_importing import package_of
from tests.support import made_up
from tests.support.api import csv_rows
from tests.support.design import stored
from tests.support.jobs import fetch_when_ready, run_all_jobs
from tests.support.mixed_study import ARMS, BAIL_KINDS, SMALL_JOBS, careful_answers, small_job
from tests.support.participants import take_part
from tests.support.raters import add_rater
from tests.support.surveyed import surveyed
from tests.support.zips import unzipped

BAIL = template_definition("bail").instrument
WHY = {"key": "why", "text": "Why?", "type": "text"}
ABOUT = [WHY | {"key": "job"}, {"key": "own_age", "text": "Age?", "type": "number"}]
# They sort before, among and after the ids of those who answer here.
KEYS = ["007secret", "Zoë secret", "all", "m.secret@x.test", "zz-secret"]


@pytest.fixture
def personal(make_study, owner):
    """Everything that must stay behind has the word “secret” in it."""
    questions = [*BAIL.questions, WHY]
    study = make_study(cases=30, screening={}, questions=questions, questions_after=ABOUT)
    live = take_part(study, answer=lambda case: careful_answers(case) | {"why": "My secret"})
    live.page_answers.filter(kind="after").update(answers={"job": "secret agent", "own_age": "61"})
    for number, key in enumerate([*KEYS, "excluded-secret"]):
        add_rater(study, key, study.protocol.case_keys)
        traits = {"Country": ["Peru", "Chad"][number % 2], "race": "secret", "Postcode": "secret"}
        study.participants.filter(key=key).update(demographics=traits)
    excluded = study.participants.get(key="excluded-secret")
    override_inclusion(participant=excluded, included=False, reason="A secret", user=owner)
    return study


def leaks(files):
    return [name for name, content in files.items() if b"secret" in name.encode() + content]


def reruns_identically(package, user):
    rebuilt = import_package(file=io.BytesIO(package), user=user, slug="copy")
    reruns = list(launch_reruns(rebuilt=rebuilt, user=user))
    run_all_jobs()
    for rerun in reruns:
        rerun.job.refresh_from_db()
        assert str(rerun.compare()).endswith("values are identical"), rerun.name
    return rebuilt.same_answers and len(reruns)


@pytest.mark.usefixtures("charts_as_words")
@pytest.mark.slow
def test_it_holds_pseudonyms_and_only_the_background_in_use_and_reruns(personal, owner, run_job):
    assert run_job(personal, "summary", compare_by="Country").parameters["group"] == "race"
    package = package_of(personal, owner)
    files = unzipped(package)
    assert leaks(files) == []
    people = csv_rows(files["data/participants.csv"])
    assert [row["participant"] for row in people] == [f"p{number}" for number in range(1, 7)]
    assert [*people[0]] == ["participant", "origin", "condition", "minutes", "Country"]
    assert {row["why"] for row in csv_rows(files["data/judgments.csv"])} == {"", "(left out)"}
    assert [row["rule"] for row in csv_rows(files["data/exclusions.csv"])] == ["by_hand"]
    accuracy = csv_rows(files["jobs/01-summary/tables/accuracy.csv"])
    assert {row["participant"] for row in accuracy} == {"all", *(r["participant"] for r in people)}
    assert reruns_identically(package, owner) == 1


@pytest.mark.parametrize(
    ("question", "kept"),
    [
        ("liked", {"trust", "relied", "doubted", "liked", "trusted"}),
        ("used", {"used_age", "used_record", "used_other", "used_none"}),
    ],
)
@pytest.mark.usefixtures("charts_as_words")
def test_it_holds_the_analysed_question_and_describes_no_other(
    make_study, owner, run_job, question, kept
):
    study, _ = surveyed(make_study, shifts=(0, 0.8), size=6, origin=Origin.IMPORTED)
    study.participants.update(demographics={"Country": "secret"})
    run_job(study, "summary")
    run_job(study, "outcomes", question=question)
    package = package_of(study, owner)
    files = unzipped(package)
    assert leaks(files) == []
    people = json.loads(files["frozen/snapshot.json"])["participants"]
    assert {key for known in people["background"] for key in known} == kept
    described = csv_rows(files["jobs/01-summary/tables/questionnaire.csv"])
    assert {row["question"] for row in described} == kept
    assert reruns_identically(package, owner) == 2


@pytest.mark.slow
@pytest.mark.usefixtures("charts_as_words")
def test_no_kind_of_analysis_names_anyone_and_each_reruns_in_an_empty_postgresql(
    personal, owner, run_job, installation, postgres
):
    for kind in BAIL_KINDS:
        by = {"by": "own_age"} if kind == "effects" else {}
        assert run_job(personal, kind, **small_job(personal, kind), **by).state == "done", kind
    # It cannot keep this name there, so the job's parameter has to follow it.
    others = made_up.defendants(200, seed=1)
    store_case_set(name="compas", owner=None, columns=made_up.COLUMNS, cases=others)
    assert run_job(personal, "moew", cases="compas", **SMALL_JOBS["moew"]).state == "done"
    package = package_of(personal, owner)
    files = unzipped(package)
    assert leaks(files) == []
    slopes = next(files[name] for name in files if name.endswith("personal_slopes.csv"))
    assert [row["participant"] for row in csv_rows(slopes)] == [f"p{n}" for n in range(1, 7)]

    installation.environment["DATABASE_URL"] = postgres.new_database()
    (installation.home / "package.zip").write_bytes(package)
    installation.run("setup")
    finished = installation.run("import_package", "package.zip", "--rerun")
    assert "Its answers are identical to the snapshot" in finished.stderr
    assert finished.stdout.count("values are identical") == personal.jobs.count(), finished.stdout


@pytest.mark.slow
@pytest.mark.usefixtures("charts_left_blank")
def test_the_results_of_release_1_1_go_only_with_personal_data(transactional_db):
    with (Path(__file__).parents[2] / "released/1.1/backup.zip").open("rb") as file:
        restore_backup(file=file)
    study = Study.objects.get(slug="mixed")
    metrics = study.jobs.filter(kind="metrics").last()
    by_default = Selection.of(metrics.snapshot, admin_user())
    assert [job for job in by_default.jobs if job.snapshot] == []
    asked = {"snapshot": metrics.snapshot, "user": admin_user(), "jobs": [metrics]}
    with pytest.raises(Refusal, match="could undo the pseudonyms"):
        write_package(file=io.BytesIO(), **asked)
    assert write_package(file=io.BytesIO(), with_personal_data=True, **asked).jobs == [metrics]


def test_every_choice_of_a_trait_has_one_of_the_names_that_a_package_looks_for(personal, owner):
    offering = {
        name
        for kind in KINDS
        for name, field in find_kind(kind).form(study=personal, user=owner).fields.items()
        if "Postcode" in dict(getattr(field, "choices", ()))
    }
    assert offering == set(TRAIT_PARAMETERS)


def imported_class(make_study, slug, ids):
    """The same people whatever their `ids`, stored in the order of those, as a file often is."""
    listed = sorted(map(str, range(1, 31)), reverse=ids[0] > ids[1])
    design = {"conditions": ARMS, "sample": {"method": "listed", "cases": listed}}
    study = make_study(slug, screening={"max_failed_checks": 1}, **design)
    people = []
    for number, key in enumerate(ids):
        random = Random(max(number, 1))  # the first two answer alike
        judgments = [
            CaseAnswers(
                case.key, careful_answers(case) | random.choice([{}, {}, {"likelihood": "3"}])
            )
            for case in study.case_set.cases.filter(key__in=study.protocol.case_keys)
        ]
        arm, failed = ARMS[number > 3]["key"], [0, 0, 0, 1, 0, 1, 0, 2, 3][number]
        people.append(Respondent(key, judgments, condition=arm, checks_failed=failed))
    add_respondents(study=study, respondents=sorted(people, key=lambda person: person.key))
    for key in ids:
        study.participants.filter(key=key).update(demographics={"Postcode": key})
    return study


@pytest.mark.parametrize(
    "kinds",
    [[], pytest.param(["metrics", "audit"], marks=pytest.mark.slow)],
    ids=["data", "results"],
)
@pytest.mark.usefixtures("charts_left_blank")
def test_nothing_in_a_package_depends_on_the_ids(kinds, make_study, owner, run_job, monkeypatch):
    monkeypatch.setattr("analysis.kinds.audit.runner.MOST_PARTICIPANTS", 3)
    tables, packages = [], []
    for slug, ids in {"forward": "abcdefghi", "backward": "ihgfedcba"}.items():
        study = imported_class(make_study, slug, ids)
        for kind in kinds:
            assert run_job(study, kind, **small_job(study, kind)).state == "done"
        packages.append(package_of(study, owner))
        files = unzipped(packages[-1])
        standings = list(json.loads(files["manifest.json"])["standings"].items())
        kept = (name for name in files if name.endswith((".csv", "snapshot.json")))
        tables.append({name: files[name] for name in kept} | {"standings": standings})
    assert [name for name in tables[0] if tables[0][name] != tables[1][name]] == []
    assert reruns_identically(packages[1], owner) == len(kinds)


def test_people_who_answered_alike_are_not_left_in_the_order_of_their_ids(study):
    for key in "abcd":
        add_rater(study, key, range(1, 7), noise=0)
    published = []
    for countries in (["Peru", "Chad", "Peru", "Fiji"], ["Chad", "Fiji", "Peru", "Peru"]):
        for key, country in zip("abcd", countries, strict=True):
            study.participants.filter(key=key).update(demographics={"Age": key, "Country": country})
        content = snapshot_content(find_snapshot(study=study, name="now"))
        published.append(
            for_publishing(content, [Job(kind="effects", parameters={"by": "Country"})])[0]
        )
    assert published[0] == published[1]
    assert b"Fiji" in published[0]


def test_everything_is_kept_only_on_request(personal, owner, owner_client, tmp_path):
    snapshot = find_snapshot(study=personal)
    call_command("export_package", "trial", tmp_path / "all.zip", "--personal-data")
    asked = {"snapshot": snapshot.digest, "with_personal_data": "on"}
    sent = owner_client.post(reverse("admin:package", args=["trial"]), asked)
    for package in (
        (tmp_path / "all.zip").read_bytes(),
        fetch_when_ready(owner_client, sent).getvalue(),
    ):
        files = unzipped(package)
        assert (
            json.loads(files["manifest.json"])["sha256"]["frozen/snapshot.json"] == snapshot.digest
        )
        assert b"My secret" in files["data/judgments.csv"]
        assert b"personal data" in files["README.md"]
    assert "with personal data" in personal.activity.first().text


def test_someone_who_revoked_consent_is_counted_and_not_named(study, owner):
    add_rater(study, "first", range(1, 7))
    revoked = take_part(study)
    Participant.objects.filter(pk=revoked.pk).update(consent=Consent.REVOKED)
    files = unzipped(package_of(study, owner, with_personal_data=True))
    assert {row["participant"] for row in csv_rows(files["data/exclusions.csv"])} == {""}


def test_answers_outside_a_range_that_was_since_narrowed_still_travel(make_study, owner):
    months = {"key": "months", "text": "Months?", "type": "number", "maximum": 60}
    study = make_study(screening={}, questions=[*BAIL.questions, months])
    take_part(study, answer=lambda case: {"months": "48"})
    narrowed = study.protocol.instrument.changed(
        questions=[*BAIL.questions, months | {"maximum": 12}]
    )
    add_protocol(study=study, instrument=narrowed, version=2)
    package = io.BytesIO(package_of(stored(study), owner))
    assert import_package(file=package, user=owner, slug="copy").same_answers


def test_a_studys_words_are_text_in_the_readme(make_study, owner):
    link = "[a](https://x.test) <b>"
    study = make_study(conditions=[{"key": "a", "label": link}], screening={})
    take_part(study)
    Study.objects.update(title=link, credit=link)
    html = MarkdownIt().render(unzipped(package_of(stored(study), owner))["README.md"].decode())
    assert html.count("[a](https://x.test) &lt;b&gt;") >= 3
    assert "<a " not in html
