"""Moving an installation to another database, with the real commands."""

import json
import urllib.request

import pytest
from django.core.management import call_command

from likewise.accounts.tokens import create_token
from tests.support.installation import Installation
from tests.support.mixed_study import mixed_study
from tests.support.zips import rewritten, unzipped

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]


def contents(path):
    """Rows as values, since PostgreSQL keeps the keys of JSON in an order of its own."""
    files = unzipped(path.read_bytes())
    del files["manifest.json"]
    return {
        name: list(map(json.loads, content.splitlines())) if name.endswith(".jsonl") else content
        for name, content in files.items()
    }


def test_moves_from_sqlite_to_postgresql_whole(case_set, owner, run_job, postgres, tmp_path):
    study, unfinished = mixed_study(case_set=case_set, owner=owner)
    token, job = create_token(user=owner, name="Laptop"), run_job(study, "summary")
    first, second, faulty = (tmp_path / f"{name}.zip" for name in ("first", "second", "faulty"))
    call_command("backup", first)
    moved = Installation(tmp_path / "moved", DATABASE_URL=postgres.new_database())
    moved.run("restore", first)

    faulty.write_bytes(rewritten(first.read_bytes(), {"tables/survey.study.jsonl": b"[1]\n"}))
    refused = moved.run("restore", faulty, "--replace", check=False)
    assert (refused.returncode, "damaged" in refused.stderr) == (1, True)
    moved.run("backup", second)
    assert contents(second) == contents(first)

    with moved.serving("--only", "web") as url:
        request = urllib.request.Request(f"{url}/api/v1/jobs/{job.public_id}/")
        request.add_header("Authorization", f"Token {token}")
        with urllib.request.urlopen(request) as response:
            assert json.load(response)["tables"]["accuracy"]
        with urllib.request.urlopen(url + unfinished.resume_path) as response:
            assert b"Page 4 of" in response.read()
    # New rows would collide with old ones if the sequences had stayed behind.
    moved.run("simulate", study.slug, "-n", 1)
    assert "sim-003" in moved.run("export", study.slug, "participants").stdout
