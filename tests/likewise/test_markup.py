"""Markup and formulas, wherever a user can type, stay text in every page, chart and file."""

import csv
import io
import re
from collections import deque
from html import escape, unescape
from xml.etree import ElementTree

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from survey.domain.design.case_sets import store_case_set
from survey.domain.fieldwork.screening import override_inclusion
from survey.domain.pay.payouts import create_batch
from survey.models import Study
from tests.support import made_up
from tests.support.jobs import fetch_when_ready
from tests.support.mixed_study import BAIL_KINDS, careful_answers, small_job
from tests.support.participants import take_part
from tests.support.raters import add_rater
from tests.support.routes import text_of

NASTY = "=1+1\"><x-nasty a='$\\frac$'>"
MOST_OF_A_SHAPE = 2


def nasty_study(owner):
    columns = [
        column.changed(label=f"{NASTY}{column.name}", levels=()) for column in made_up.COLUMNS
    ]
    cases = {
        f"{NASTY}{key}": {**case, "race": NASTY + case["race"], "c_charge_desc": NASTY}
        for key, case in made_up.defendants(150).items()
    }
    case_set = store_case_set(name="nasty", owner=owner, columns=columns, cases=cases, credit=NASTY)
    questions = [
        question.changed(
            text=NASTY, options=[each.changed(label=NASTY + each.key) for each in question.options]
        )
        for question in made_up.template_definition("bail").instrument.questions
    ]
    made_up.bail_study(
        slug="nasty",
        case_set=case_set,
        owner=owner,
        cases=30,
        screening={},
        **dict.fromkeys(["heading", "consent", "instructions", "debrief"], NASTY),
        vignette=NASTY + " {race} {c_charge_desc}",
        phrasing={},
        questions=questions,
        questions_after=[{"key": "note", "text": NASTY, "type": "text"}],
        conditions=[{"key": key, "label": NASTY + key} for key in "ab"],
        wording={"next": NASTY, "finished": NASTY},
    )
    Study.objects.update(title=NASTY, credit=NASTY)
    study = Study.objects.get()
    for _ in range(4):
        person = take_part(study, answer=careful_answers)
        person.page_answers.filter(kind="after").update(answers={"note": NASTY})
    override_inclusion(participant=person, included=True, reason=NASTY, user=owner)
    add_rater(study, NASTY, study.protocol.case_keys)
    create_batch(study=study, user=owner)
    return study


def crawl(client, starts):
    """Each response that links lead to, but only a few of any one shape of address."""
    queue, seen, shapes = deque(starts), set(starts), []
    while queue:
        address = queue.popleft()
        response = client.get(address, follow=True)
        assert response.status_code == 200, address
        content = response.getvalue()
        yield address, response["Content-Type"], content
        if response["Content-Type"].startswith("text/html"):
            for link in map(
                unescape, re.findall(r'(?:href|src)="(/admin/[^"#]*)', content.decode())
            ):
                shape = re.sub(r"participants/\w+|\?.*", "", link)
                most = 1 if "/charts/" in link else MOST_OF_A_SHAPE
                if link not in seen and shapes.count(shape) < most and ".pdf" not in link:
                    seen.add(link)
                    shapes.append(shape)
                    queue.append(link)


@pytest.mark.slow
def test_users_text_stays_text(owner, owner_client, run_job, monkeypatch):
    study = nasty_study(owner)
    for kind in BAIL_KINDS:
        assert run_job(study, kind, **small_job(study, kind)).state == "done", kind
    upload = SimpleUploadedFile("<x-nasty>.csv", b"id,<x-nasty>\n1,<x-nasty>\n2,b\n")
    review = owner_client.post("/admin/case-sets/upload/", {"name": "more", "file": upload})
    links = [take_part(study, stop_after=pages).resume_path for pages in (0, 1, 36, None)]
    starts = ["/admin/", review["Location"], "/s/nasty/?PROLIFIC_PID=a", *links]

    shown_in = set()
    for address, content_type, content in crawl(owner_client, starts):
        if "html" in content_type or "svg" in content_type:
            assert "<x-nasty" not in content.decode(), address
            if "svg" in content_type:
                ElementTree.fromstring(content)
            if escape("<x-nasty") in content.decode():
                shown_in.add("chart" if "svg" in content_type else "page")
        elif "csv" in content_type:
            cells = [cell for row in csv.reader(io.StringIO(content.decode())) for cell in row]
            assert not any(cell.startswith("=") for cell in cells), address
            shown_in.update("csv" for cell in cells if NASTY in cell)
        elif "spreadsheet" in content_type:
            cells = [
                cell for row in openpyxl.load_workbook(io.BytesIO(content)).active for cell in row
            ]
            assert all(cell.data_type != "f" for cell in cells), address
            shown_in.update("xlsx" for cell in cells if cell.value == NASTY)
    assert shown_in == {"page", "chart", "csv", "xlsx"}
    # The report's charts are those above.
    monkeypatch.setattr("analysis.sharing.report.rendering.draw_chart", lambda *_, **__: b"")
    asked = owner_client.get("/admin/studies/nasty/report/")
    report = text_of(fetch_when_ready(owner_client, asked))
    assert ("<x-nasty" in report, escape("<x-nasty") in report) == (False, True)
