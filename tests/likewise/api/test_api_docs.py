"""The examples of docs/api.md, run as they are written against a live server."""

import html
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from likewise.accounts.tokens import create_token
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.domain.taking_part.simulation import simulate
from survey.rules.records import CaseAnswers
from tests.support.api import api_client, csv_rows
from tests.support.imports import upload
from tests.support.zips import unzipped

DOCS = Path(__file__).parents[3] / "docs"
PAGE = (DOCS / "api.md").read_text(encoding="utf-8")
ADDRESS = "http://127.0.0.1:8000"


def blocks(language, address):
    found = re.findall(rf"```{language}\n(.*?)```", PAGE, flags=re.DOTALL)
    return [block.replace(ADDRESS, address) for block in found]


@pytest.fixture
def study(make_study, owner, monkeypatch):
    study = make_study("bail")
    simulate(study=study, count=2)
    judged = [CaseAnswers("1", {"bail": "no"})]
    add_respondents(study=study, respondents=[Respondent("007", judged, checks_failed=1)])
    monkeypatch.setenv("LIKEWISE_TOKEN", create_token(user=owner, name="docs"))
    return study


@pytest.mark.skipif(not shutil.which("curl"), reason="needs `curl` on PATH")
def test_curl(study, live_server, tmp_path):
    add_respondents(
        study=study, respondents=[Respondent("008", [CaseAnswers("1", {"bail": "no"})])]
    )
    _, launched = (
        subprocess.run(["sh", "-c", block], cwd=tmp_path, check=True, capture_output=True).stdout
        for block in blocks("sh", live_server.url)
    )
    assert len(csv_rows((tmp_path / "judgments.csv").read_bytes())) == 13
    assert study.jobs.get(public_id=json.loads(launched)["id"]).parameters["seed"] == 1


def test_python(study, live_server):
    namespace = {}
    for block in blocks("python", live_server.url)[1:]:
        exec(block, namespace)
    sizes = namespace["judgments"].groupby("participant").size().to_dict()
    assert sizes == {"007": 1, "sim-001": 6, "sim-002": 6}
    assert [row["participant"] for row in namespace["participants"]] == ["sim-001", "sim-002"]


@pytest.mark.slow
def test_the_whole_study_with_a_server_and_a_worker(installation, tmp_path):
    tenants = pd.read_csv(shutil.copy(DOCS / "made-up-tenants.csv", tmp_path))
    risk = (1 + tenants["missed_payments"]).clip(upper=6)
    pilot = (
        pd.DataFrame({"participant": f"rater-{n}", "case": tenants["id"], "risk": risk + n % 2})
        for n in range(4)
    )
    pd.concat(pilot).to_csv(tmp_path / "pilot.csv", index=False)
    scores = pd.DataFrame({"case": tenants["id"], "score": risk / 7})
    scores.to_csv(tmp_path / "predictions.csv", index=False)

    installation.run("setup")
    token = installation.run("token", "admin", "--name", "Laptop").stdout.strip()
    with installation.serving("--workers", 1) as url:
        finished = subprocess.run(
            [sys.executable, "-c", blocks("python", url)[0] + "print(job['state'])"],
            cwd=tmp_path,
            env={"LIKEWISE_TOKEN": token},
            capture_output=True,
            text=True,
            timeout=300,
        )
    assert finished.returncode == 0, finished.stderr
    link, imported, finding, state = finished.stdout.splitlines()
    assert (link, state) == (f"Send people to {url}/s/renting/", "done")
    assert "240 judgments of 60 cases, with 4 new participants" in imported
    assert html.escape(finding) in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "jobs/02-audit/files/result.json" in unzipped((tmp_path / "package.zip").read_bytes())


def test_the_doubt_is_as_shown(owner, case_set):
    ratings = upload("participant,case,risk\na,1,1\na,2,3\nb,1,2\nb,2,5\n")
    form = {"file": ratings, "cases": "made-up"}
    doubted = api_client(owner).post("/api/v1/studies/new/imports/", form)
    assert doubted.json() == json.loads(blocks("json", ADDRESS)[-1])


def test_the_data_tab_offers_the_same_lines(study, owner_client):
    offered = re.findall(
        "<pre.*?>(.*?)</pre>", owner_client.get("/admin/studies/bail/data/").text, flags=re.DOTALL
    )
    documented = [blocks("python", "http://testserver")[1], *blocks("r", "http://testserver")]
    assert [html.unescape(code).split() for code in offered] == [
        code.split() for code in documented
    ]
