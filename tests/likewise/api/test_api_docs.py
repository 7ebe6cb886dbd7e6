"""The examples of docs/api.md, run as they are written against a live server."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from likewise.accounts.tokens import create_token
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.domain.taking_part.simulation import simulate
from survey.rules.records import CaseAnswers
from tests.support.api import csv_rows

PAGE = (Path(__file__).parents[3] / "docs" / "api.md").read_text(encoding="utf-8")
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
    for block in blocks("python", live_server.url):
        exec(block, namespace)
    sizes = namespace["judgments"].groupby("participant").size().to_dict()
    assert sizes == {"007": 1, "sim-001": 6, "sim-002": 6}
    assert [row["participant"] for row in namespace["participants"]] == ["sim-001", "sim-002"]


def test_the_data_tab_offers_the_same_lines(study, owner_client):
    offered = re.findall(
        "<pre.*?>(.*?)</pre>", owner_client.get("/admin/studies/bail/data/").text, flags=re.DOTALL
    )
    documented = [blocks(language, "http://testserver")[0] for language in ("python", "r")]
    assert [html.unescape(code).split() for code in offered] == [
        code.split() for code in documented
    ]
