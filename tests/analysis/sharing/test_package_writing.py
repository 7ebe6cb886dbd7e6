import io
import json

import frictionless
import pandas as pd
import pytest
from django.urls import reverse

from analysis.jobs.results import Result
from analysis.sharing.package.choosing import Selection, find_snapshot
from survey.domain.design.case_sets import store_case_set
from survey.domain.fieldwork.erasure import erase_participant
from survey.models import Role
from survey.rules.definition import read_definition
from survey.rules.refusal import Refusal
from tests.support import made_up
from tests.support.jobs import fetch_when_ready
from tests.support.raters import add_rater
from tests.support.zips import unzipped


def download(client, study, snapshot=""):
    response = client.post(reverse("admin:package", args=[study.slug]), {"snapshot": snapshot})
    return unzipped(fetch_when_ready(client, response).getvalue())


@pytest.mark.slow
@pytest.mark.postgresql_too
def test_holds_valid_data_and_results_and_no_secrets(mixed, owner_client, run_job, tmp_path):
    mixed.credit = "Collected by the Lab & friends."
    mixed.save()
    mixed.participants.filter(key="007").update(demographics={"=Sex": "Female", "origin": "Peru"})
    job = run_job(mixed, "summary", leave_out_simulated=False)
    add_rater(mixed, "late", mixed.protocol.case_keys)
    files = download(owner_client, mixed)

    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    report = frictionless.Package(str(tmp_path / "datapackage.json")).validate()
    assert report.flatten(["type", "note"]) == []
    assert len(report.tasks) == 5
    # The official schema requires these two, though the validator above does not ask.
    for table in json.loads(files["datapackage.json"])["resources"]:
        assert {"delimiter", "doubleQuote"} <= set(table["dialect"])

    judgments = pd.read_csv(io.BytesIO(files["data/judgments.csv"]), dtype=str)
    assert judgments["origin"].value_counts().to_dict() == {
        "live": 26,
        "simulated": 26,
        "imported": 24,
    }
    rules = pd.read_csv(io.BytesIO(files["data/exclusions.csv"]))["rule"]
    assert list(rules) == [
        "not_in_snapshot",
        "failed_checks",
        "too_fast",
        "unfinished",
        "withdrawn",
    ]
    assert read_definition(files["protocol.yaml"].decode()).screening == mixed.policy
    readme = files["README.md"].decode()
    assert "**2 of these participants are simulated.**" in readme
    assert "Collected by the Lab & friends." in readme

    packed = json.loads(files["jobs/01-summary/job.json"])
    assert (packed["parameters"], packed["versions"]) == (job.parameters, job.versions)
    assert {f"jobs/01-summary/tables/{name}.csv" for name in Result(job).tables} < set(files)
    assert any(content.startswith(b"%PDF") for content in files.values())

    secrets = [
        mixed.protocol.instrument.codes.completed,
        *mixed.participants.exclude(token=None).values_list("token", flat=True),
        *mixed.identities.values_list("recruiter_id", flat=True),
        *mixed.identities.values_list("submission_id", flat=True),
    ]
    everything = b"".join(files.values())
    assert len(secrets) > 15
    assert [secret for secret in secrets if secret.encode() in everything] == []


def test_choosing_a_snapshot(study, owner, run_job):
    with pytest.raises(Refusal, match="nothing to package"):
        find_snapshot(study=study)
    add_rater(study, "first", range(1, 7))
    analysed = run_job(study, "summary").snapshot
    add_rater(study, "second", range(1, 7))
    assert find_snapshot(study=study, name="now").participant_count == 2
    assert find_snapshot(study=study) == find_snapshot(study=study, name=str(analysed)) == analysed
    with pytest.raises(Refusal, match=f"Choose from now, .*{analysed}"):
        find_snapshot(study=study, name="nonsense")
    erase_participant(participant=study.participants.get(key="first"), user=owner)
    with pytest.raises(Refusal, match="withdrawn"):
        find_snapshot(study=study, name=str(analysed))


def test_leaves_out_jobs_that_it_could_not_reproduce_or_share(
    study, owner, make_researcher, run_job
):
    add_rater(study, "first", range(1, 7))
    earlier = run_job(study, "summary")
    add_rater(study, "second", range(1, 7))
    plain, dependent, private = (run_job(study, "summary") for _ in range(3))
    dependent.sources.add(earlier)
    private.case_set = store_case_set(
        name="mine", owner=owner, columns=made_up.COLUMNS, cases=made_up.defendants(5)
    )
    private.save()
    selection = Selection.of(plain.snapshot, make_researcher("colleague", study, Role.ANALYST))
    assert selection.jobs == [plain]
    assert [job for job, _ in selection.left_out] == [dependent, private]
    assert Selection.of(plain.snapshot, owner).jobs == [plain, private]


def test_only_analysts_download_and_each_download_is_logged(study, make_researcher, client_of):
    address = reverse("admin:package", args=[study.slug])
    analyst = client_of(make_researcher("analyst", study, Role.ANALYST))
    assert "nothing to package yet" in analyst.get(address).text
    add_rater(study, "first", range(1, 7))
    assert client_of(make_researcher("viewer", study, Role.VIEWER)).post(address).status_code == 403
    assert client_of(make_researcher("stranger")).post(address).status_code == 404
    assert download(analyst, study, "now")["data/judgments.csv"].count(b"\n") == 7
    assert study.activity.first().text.startswith("Exported the package")
    assert "6 judgments by 1 participant" in analyst.get(address).text
