import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from django.core.management import call_command

from likewise.accounts.tokens import create_token
from survey.domain.errands import send_errand
from survey.domain.taking_part.simulation import simulate
from survey.exports.exporting import make_workbook
from tests.support.participants import take_part
from work.models import Errand


def test_schema_is_valid_without_warnings_and_open_to_all(client, tmp_path, db):
    file = tmp_path / "schema.yml"
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", file)
    served = yaml.safe_load(client.get("/api/schema/").content)
    assert served["paths"].keys() == yaml.safe_load(file.read_text())["paths"].keys()
    export = served["paths"]["/api/v1/studies/{slug}/exports/{table}.{extension}"]["get"]
    assert {"included", "condition"} < {parameter["name"] for parameter in export["parameters"]}
    assert set(export["responses"]) == {"200", "202", "4XX"}


@pytest.mark.slow
def test_reference_works_offline_under_the_policy(study, owner, live_server, page):
    requested, complaints = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    policy = page.goto(f"{live_server.url}/api/docs/").headers["content-security-policy"]
    page.get_by_role("button", name="Authorize").click()
    page.get_by_role("textbox").fill(f"Token {create_token(user=owner, name='docs')}")
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close", exact=True).last.click()
    page.get_by_text("List your studies").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    page.get_by_text("Bail decisions").wait_for()
    assert "unsafe" not in policy
    assert complaints == []
    assert all(url.startswith((live_server.url, "data:")) for url in requested)


@pytest.mark.slow
def test_schemathesis_finds_no_fault(study, owner, run_job, live_server, tmp_path):
    simulate(study=study, count=3)
    take_part(study, stop_after=3)
    workbook = send_errand(make_workbook, study=study, user=owner, table="judgments")
    job = run_job(study, "summary")
    # Real names, or nearly every request would end at a 404.
    names = {"tables": "accuracy", "charts": "decision-by-rating", "files": "result.json"}
    known = {f"/{part}/": (job.public_id, name) for part, name in names.items()}
    known |= {
        "/jobs/.id./(cancel/)?$": (job.public_id, ""),
        "/snapshots/": (job.snapshot.public_id, ""),
        "/case-sets/.id./": (study.case_set.public_id, ""),
        "/requests/": (workbook.public_id, ""),
    }
    (tmp_path / "schemathesis.toml").write_text(
        '[parameters]\n"path.slug" = "trial"\n'
        "[phases.coverage]\nunexpected-methods = []\n"
        # Their dozens of fields are of three kinds, and covering each would double the time.
        '[[operations]]\ninclude-path-regex = "(imports|case-sets)/$"\n'
        "phases.coverage.enabled = false\n"
        + "".join(
            f'[[operations]]\ninclude-path-regex = "{path}"\n'
            f'parameters = {{ "path.id" = "{id}", "path.name" = "{name}" }}\n'
            for path, (id, name) in known.items()
        )
    )
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance,ignored_auth"
    finished = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run"),
            f"{live_server.url}/api/schema/",
            *("--header", f"Authorization: Token {create_token(user=owner, name='fuzz')}"),
            *("--checks", checks, "--max-examples", "10", "--generation-deterministic"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    print(finished.stdout)
    assert finished.returncode == 0, finished.stderr
    assert study.activity.filter(text__startswith="Exported").exists()
    assert study.activity.filter(text__startswith="Downloaded accuracy").exists()
    assert Errand.objects.filter(kind="requested_import").exists()
    assert study.activity.filter(text__in=["Paused the study.", "Closed the study."]).exists()
