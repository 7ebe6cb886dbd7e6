"""What release 1.1 had queued must finish in every later one. Never write the file again.

Release 1.1 made it from made-up data, treating every upload as large. It holds a backup, the
uploads that awaited a worker, and the address of each errand's page.
"""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.core.files.storage import default_storage

from likewise.accounts.models import User
from likewise.backups.restoring import restore_backup
from survey.models import CaseSet, Comparison, Study
from tests.support.imports import stored
from tests.support.jobs import run_all_jobs
from work.models import Errand


@pytest.mark.slow
@pytest.mark.postgresql_too
def test_queued_errands_and_jobs_finish(transactional_db, client_of):
    with ZipFile(Path(__file__).parent / "1.1/unfinished.zip") as sample:
        restore_backup(file=sample.open("backup.zip"))
        for name in sample.namelist():
            if name.startswith("pending/"):
                default_storage.save(name, sample.open(name))
        addresses = json.loads(sample.read("errands.json"))
    client = client_of(User.objects.get())
    assert (len(stored("half")), len(stored("failed"))) == (2, 2)  # when their workers died

    run_all_jobs()

    failed = Errand.objects.exclude(state="done").get()
    assert (failed.kind, "not linked" in failed.note) == ("prolific_sync", True)
    slugs = {"trial", "confirmed", "half", "compared", "rebuilt"}
    assert set(Study.objects.values_list("slug", flat=True)) == slugs
    assert [len(stored(slug)) for slug in ("confirmed", "half", "rebuilt")] == [6, 6, 12]
    assert Comparison.objects.count() == 2
    columns = CaseSet.objects.get(name="loans").columns
    assert [(one.type, one.role) for one in columns] == [
        ("number", "feature"),
        ("category", "detail"),
    ]
    trial = Study.objects.get(slug="trial")
    assert trial.participants.get(key="a").demographics == {"Sex": "Male"}
    assert [job.state for job in trial.jobs.all()] == ["done", "done"]

    def page(name):
        return client.get(addresses[name], follow=True).text

    assert "Imported 6 judgments" in page("confirmed")
    assert "This adds 6 judgments" in page("unread")
    # Its mapping was changed as it was confirmed, so nobody has seen what it would store.
    assert "This adds 2 judgments" in page("changed")
    for name in ("report", "package", "workbook"):
        assert client.get(f"{addresses[name]}file/").getvalue()
