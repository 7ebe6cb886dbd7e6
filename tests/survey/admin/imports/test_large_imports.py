"""Uploads that are too large for a request, and imports that are stored in several transactions."""

import io
import re
import zipfile
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from analysis.jobs.launching import launch_job
from analysis.sharing.package.choosing import find_snapshot
from analysis.sharing.package.writing import write_package
from survey.domain.imports import judgment_imports, storing
from survey.domain.imports.undoing import undo_import
from survey.importers.reader.archive import unpacked_size
from survey.models import CaseSet, Import, Study
from survey.rules.refusal import Refusal
from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.imports import held_files, posted_from, run, saved, stored, upload
from tests.support.jobs import run_all_jobs, waited_for
from work.dispatching import MAX_ATTEMPTS
from work.models import Errand

LONG = "participant,case,age,bail\n" + "".join(
    f"{who},{case},{case}0,{'yes' if who < 'c' or case == 1 else 'no'}\n"
    for who in "abc"
    for case in (1, 2)
)


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr("survey.domain.imports.sizes.MOST_BYTES", 0)


@pytest.fixture(autouse=True)
def one_person_at_a_time(monkeypatch):
    monkeypatch.setattr(storing, "STORED_AT_ONCE", 1)


@pytest.fixture
def on_storing(monkeypatch):
    """Have something happen once, in the transaction that stores the participant “b”."""

    def arrange(event):
        events, complete_people = [event], judgment_imports.complete_people

        def complete(*, record, people, **others):
            complete_people(record=record, people=people, **others)
            if events and record.changes.filter(participant__key="b").exists():
                events.pop()()

        monkeypatch.setattr(judgment_imports, "complete_people", complete)

    return arrange


class Killed(BaseException):
    """Stands for the death of a worker's process."""


def raising(error):
    def event():
        raise error

    return event


@pytest.fixture
def die(monkeypatch):
    """Run the queue until the worker dies, with no chance to tidy up, and let its lease lapse."""

    def run_until_killed():
        with monkeypatch.context() as patch:
            patch.setattr(storing, "abandon", lambda **_: None)
            with pytest.raises(Killed):
                run_all_jobs()
        Errand.objects.update(due_at=timezone.now() - timedelta(minutes=1))

    return run_until_killed


def start(client, text=LONG):
    form = {"title": "New", "cases": "*", "judgments": upload(text)}
    return client.post(reverse("admin:import-new"), form).url


def confirm(client, url):
    return client.post(url, posted_from(waited_for(client, client.get(url)), confirm=""))


def faults_on(page):
    return re.search(r'role="alert">.*?</div>', page.text, re.S)[0]


def test_no_request_reads_a_large_file_and_two_clicks_import_it_once(
    owner_client, large, monkeypatch
):
    def unread(ask, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr("survey.importers.reader.reading._read", None)
            return ask(*arguments)

    url = unread(start, owner_client)
    page = waited_for(owner_client, unread(owner_client.get, url))
    assert "6 judgments of 2 cases, with 3 new participants" in page.text
    assert unread(owner_client.get, url).status_code == 200

    first, second = (unread(owner_client.post, url, posted_from(page, confirm="")) for _ in "12")
    assert first.url == second.url == unread(owner_client.get, url).url
    assert "Waiting to start" in owner_client.get(first.url).text
    assert not Study.objects.exists()

    assert "Imported 6 judgments of 2 cases" in waited_for(owner_client, first).text
    assert len(stored("new")) == 6
    assert [record.gain for record in Import.objects.all()] == [
        "6 judgments of 2 cases, with 3 new participants"
    ]
    assert not held_files()


def test_a_changed_mapping_is_previewed_by_the_worker_and_not_imported(owner_client, large):
    url = start(owner_client)
    page = waited_for(owner_client, owner_client.get(url))
    fields = posted_from(page, only="participant=a", confirm="")

    page = waited_for(owner_client, owner_client.post(url, fields))

    assert "Check the new preview" in page.text
    assert "2 judgments of 2 cases, with 1 new participant" in page.text
    assert not Study.objects.exists()


def test_a_refusal_reads_the_same_and_keeps_the_upload(owner_client, study, request):
    def refused():
        form = {"judgments": upload("participant,case,bail\na,1,maybe\na,9999,yes\n")}
        url = owner_client.post(reverse("admin:import", args=["trial"]), form).url
        return faults_on(waited_for(owner_client, owner_client.get(url)))

    at_once = refused()
    assert not Errand.objects.exists()
    request.getfixturevalue("large")

    assert "“maybe”" in at_once
    assert refused() == at_once
    assert Errand.objects.count() == 1
    assert sum(name.endswith(".0") for name in held_files()) == 2


@pytest.mark.parametrize(
    ("route", "arguments", "fields", "cause"),
    [
        ("case-set-upload", [], {"name": "typed"}, "no rows below it"),
        ("import-demographics", ["trial"], {}, "no rows below it"),
        ("package-import", [], {"slug": "typed"}, "is not a replication package"),
    ],
)
def test_an_unreadable_file_leads_back_to_its_form(
    owner_client, study, large, route, arguments, fields, cause
):
    url = reverse(f"admin:{route}", args=arguments)
    page = waited_for(owner_client, owner_client.post(url, {**fields, "file": upload("a,b\n")}))

    assert cause in page.text
    assert page.request["PATH_INFO"] == url
    assert fields.items() <= posted_from(page).items()
    assert "rerun" not in posted_from(page)
    assert not held_files()


def test_cases_and_demographics_go_through_the_worker(owner_client, study, large, tmp_path):
    run("import_judgments", "trial", saved(tmp_path, LONG))
    for url, text in [
        (reverse("admin:case-set-upload"), "id,age\n1,30\n2,40\n"),
        (reverse("admin:import-demographics", args=["trial"]), "participant,Sex\na,Male\n"),
    ]:
        review = owner_client.post(url, {"file": upload(text)}).url
        waited_for(owner_client, confirm(owner_client, review))

    assert CaseSet.objects.get(name="file").size == 2
    assert study.participants.get(key="a").demographics == {"Sex": "Male"}
    assert Errand.objects.filter(state="done").count() == 4
    assert not held_files()


def test_a_package_sent_twice_is_rebuilt_once(owner_client, owner, study, large, tmp_path):
    run("import_judgments", "trial", saved(tmp_path, LONG))
    snapshot = find_snapshot(study=study, name="now")
    package = io.BytesIO()
    write_package(snapshot=snapshot, user=owner, file=package, with_personal_data=True)

    def send():
        fields = {"file": SimpleUploadedFile("p.zip", package.getvalue()), "slug": "copy"}
        return owner_client.post(reverse("admin:package-import"), fields)

    first, second = send(), send()

    assert first.url == second.url
    assert "The study is rebuilt" in waited_for(owner_client, second).text
    assert Study.objects.get(slug="copy").snapshots.get().digest == snapshot.digest
    assert not held_files()


def test_a_small_file_waits_only_if_it_names_those_with_many_judgments(
    owner_client, study, tmp_path, monkeypatch
):
    run("import_judgments", "trial", saved(tmp_path, LONG))
    monkeypatch.setattr("survey.models.participant.MANY_JUDGMENTS", 1)
    monkeypatch.setattr("survey.domain.imports.sizes.MANY_JUDGMENTS", 1)

    def status_for(who):
        form = {"judgments": upload(f"participant,case,bail\n{who},3,yes\n")}
        url = owner_client.post(reverse("admin:import", args=["trial"]), form).url
        return owner_client.get(url).status_code

    assert (status_for("newcomer"), status_for("a")) == (200, 302)


def test_a_zip_file_counts_as_what_it_unpacks_to():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", LONG * 100)

    assert unpacked_size(file) == 100 * len(LONG) > len(file.getvalue())


def test_an_errand_with_no_study_is_private(owner_client, large, client_of, make_researcher):
    waiting = owner_client.get(start(owner_client)).url

    assert client_of(make_researcher("other")).get(waiting).status_code == 404


def test_a_failure_midway_stores_nothing_and_can_be_tried_again(owner_client, large, on_storing):
    on_storing(raising(MemoryError))
    url = start(owner_client)

    page = waited_for(owner_client, confirm(owner_client, url))
    assert "ran out of memory" in page.text
    assert f'href="{url}"' in page.text
    assert not Study.objects.exists()
    assert not CaseSet.objects.exists()

    waited_for(owner_client, confirm(owner_client, url))
    assert len(stored("new")) == 6


def test_a_failure_midway_puts_earlier_participants_back(study, tmp_path, on_storing):
    run("import_judgments", "trial", saved(tmp_path, "participant,case,bail\na,3,no\nb,3,no\n"))
    before = stored("trial")
    on_storing(raising(MemoryError))

    with pytest.raises(MemoryError):
        run("import_judgments", "trial", saved(tmp_path, LONG))

    assert stored("trial") == before
    assert "2 judgments" in run("undo_import", "trial")


def test_after_a_workers_death_the_next_starts_afresh(owner_client, owner, large, on_storing, die):
    on_storing(raising(Killed))
    asked = confirm(owner_client, start(owner_client))
    die()
    assert len(stored("new")) == 2
    with pytest.raises(Refusal, match="still being stored"):
        launch_job(study=Study.objects.get(), kind="summary", user=owner)
    with pytest.raises(Refusal, match="still being stored"):
        find_snapshot(study=Study.objects.get(), name="now")

    assert "Imported 6 judgments" in waited_for(owner_client, asked).text
    assert (len(stored("new")), CaseSet.objects.get().name) == (6, "new")


def test_a_death_after_the_last_transaction_imports_nothing_again(
    owner_client, large, die, monkeypatch
):
    asked = confirm(owner_client, start(owner_client))
    with monkeypatch.context() as patch:
        patch.setattr("work.errands._end", lambda *_, **__: raising(Killed)())
        die()

    assert "Imported 6 judgments" in waited_for(owner_client, asked).text
    assert (len(stored("new")), Import.objects.count()) == (6, 1)


def test_what_killed_every_worker_is_taken_back(owner_client, large, on_storing, die):
    on_storing(raising(Killed))
    confirm(owner_client, start(owner_client))
    die()
    Errand.objects.update(attempt=MAX_ATTEMPTS)
    assert Study.objects.exists()

    run_all_jobs()

    assert not Study.objects.exists()


def test_undoing_an_import_as_it_is_stored_stops_it(owner_client, owner, study, large, monkeypatch):
    url = owner_client.post(
        reverse("admin:import", args=["trial"]), {"judgments": upload(LONG)}
    ).url
    asked = confirm(owner_client, url)
    monkeypatch.setattr(
        "work.models.Errand.report", lambda *_: undo_import(study=study, user=owner)
    )

    assert "undone while it was being stored" in waited_for(owner_client, asked).text
    assert not study.participants.exists()


@pytest.mark.slow
def test_the_waiting_page_leads_on_by_itself(live_server, page, owner, large, tmp_path):
    def wait():
        page.get_by_text("Waiting to start.").wait_for()
        assert accessibility_violations(page) == []
        assert not overflows(page)
        run_all_jobs()

    page.set_viewport_size({"width": 320, "height": 740})
    start_session(page, live_server.url, "admin")
    page.goto(live_server.url + reverse("admin:import-new"))
    page.get_by_label("Title").fill("New")
    page.get_by_label("Case set").select_option("*")
    page.get_by_label("Judgments").set_input_files(saved(tmp_path, LONG))
    page.get_by_role("button", name="Upload").click()
    wait()
    page.get_by_role("button", name="Import", exact=True).click()
    wait()

    page.get_by_role("link", name="Run the summary").wait_for()
    assert len(stored("new")) == 6
