"""Three ordinary studies, each built, taken and analysed in Chromium, with a planted truth.

One participant of each answers on a phone. The others send the same pages' forms, with no script,
as the researcher does for the steps that test_paid_study.py takes in the browser.
"""

import csv
import html
import io
import re
from collections import Counter
from datetime import timedelta
from random import Random

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.test import Client

from analysis.jobs.results import Result
from analysis.models import Job
from survey.models import Participant
from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.design import submit
from tests.support.jobs import run_all_jobs
from tests.support.participants import read_form

pytestmark = pytest.mark.slow

PHONE, DESK = {"width": 320, "height": 640}, {"width": 1100, "height": 800}
SONA = "https://school.example/webstudy_credit.aspx?experiment_id=1&credit_token=a&survey_code=X"


class Study:
    def __init__(self, page, url, client):
        self.page, self.url, self.admin = page, url, f"{url}/admin/studies/trial"
        self.client = client
        start_session(page, url, "admin")

    def fill(self, fields):
        for name, value in fields.items():
            field = self.page.locator(f"[name='{name}']")
            if field.first.get_attribute("type") in ("radio", "checkbox"):
                own = "" if value is True else f"[value='{value}']"
                self.page.locator(f"[name='{name}']{own}").check()
            elif field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(str(value))
            else:
                field.fill(str(value))

    def press(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=name, exact=True).first.click()
        assert self.page.locator(".fault, .notice.error, li.error").all_inner_texts() == []

    def upload(self, name, rows):
        csv.writer(text := io.StringIO()).writerows(rows)
        file = SimpleUploadedFile(name, text.getvalue().encode())
        review = self.client.post("/admin/case-sets/upload/", {"file": file}).url
        assert submit(self.client, review).status_code == 302

    def start(self, case_set):
        fields = {"title": "Trial", "start": "blank", "case_set": case_set}
        assert submit(self.client, "/admin/new-study/", fields).status_code == 302
        self.send("texts", consent="Will you take part?")

    def send(self, part, **fields):
        assert submit(self.client, f"{self.admin}/design/{part}/", fields).status_code == 302

    def save(self, part, fields=None, **more):
        self.page.goto(f"{self.admin}/design/{part}/")
        self.fill({**(fields or {}), **more})
        self.press("Save")

    def open(self):
        self.page.goto(f"{self.admin}/design/")
        self.press("Open to participants")

    def on_a_phone(self, link, answer):
        """`answer` gives the fields to fill in, from a page's words and its fields' names."""
        page, inspected = self.page, []
        page.set_viewport_size(PHONE)
        page.goto(self.url + link)
        self.press("I agree to take part")

        def answer_if_new(given):
            """Pages with the same questions differ only in the words of their cases."""
            if given and given.keys() in inspected:
                return False
            inspected.append(given.keys())
            page.reload()
            self.fill(given)
            assert (accessibility_violations(page), overflows(page)) == ([], False)
            self.press("Continue")
            return True

        _answer_pages(page.url, answer, answer_if_new)
        page.reload()
        page.set_viewport_size(DESK)

    def by_forms(self, link, answer):
        client = Client()
        response = client.post(link, read_form(client.get(link).text).hidden, follow=True)
        _answer_pages(response.request["PATH_INFO"], answer)

    def analyse(self, kind, **fields):
        self.page.goto(f"{self.admin}/analyses/new/{kind}/")
        self.fill(fields)
        self.press("Run analysis")
        run_all_jobs()
        self.page.reload()
        return self.page.locator(".finding").inner_text(), Result(Job.objects.latest("pk"))

    def export(self, table):
        text = self.page.request.get(f"{self.admin}/exports/{table}.csv").text()
        return list(csv.DictReader(text.splitlines()))


def _answer_pages(address, answer, in_browser=lambda given: False):
    client = Client()
    _take_time()
    while "_page" in (hidden := read_form(page := client.get(address).text).hidden):
        if not in_browser(given := answer(*_seen(page))):
            ticked = {name: 1 if value is True else value for name, value in given.items()}
            assert client.post(address, hidden | ticked).status_code == 303


def _seen(page):
    words = " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())
    return words, set(re.findall(r'name="([\w-]+)"', page))


def _take_time():
    """Or the newest participant would be excluded, for answering faster than anyone reads."""
    newest = Participant.objects.filter(pk=Participant.objects.latest("pk").pk)
    newest.update(started_at=F("started_at") - timedelta(minutes=10))


def point(value, points=5):
    return int(np.clip(round(value), 1, points))


@pytest.fixture
def study(page, live_server, owner_client, charts_left_blank):
    return Study(page, live_server.url, owner_client)


def test_a_cv_audit_with_names_and_a_trust_scale_on_sona_links(study, case_set, page):
    study.start(case_set.name)
    page.goto(f"{study.admin}/design/attributes/")
    study.fill({"draws": "profile", "pages": 6})
    for row, (label, levels) in enumerate({"Race": "White\nBlack", "Sex": "Man\nWoman"}.items()):
        if not page.locator(f"[name=attributes-{row}-label]").count():
            page.locator("[data-add-row]").click()
        study.fill({f"attributes-{row}-label": label, f"attributes-{row}-levels": levels})
    study.press("Save")
    page.goto(f"{study.admin}/design/attributes/wordings/")
    page.locator("[name=wordings-0-label]").fill("Name")
    for box in page.locator("[name=wordings-0-attributes]").all():
        box.check()
    study.press("Save")
    stems = {"White, Man": "Greg", "White, Woman": "Anne", "Black, Man": "Jamal"}
    for levels, stem in (stems | {"Black, Woman": "Aisha"}).items():
        page.get_by_label(levels, exact=True).fill("\n".join(f"{stem} {x}." for x in "ABCDEFGH"))
    study.press("Save")
    study.send("vignette", layout="vignette", vignette="{name} has five years of experience.")
    hire = {"text": "Would you hire {name}?", "key": "hire", "role": "rating"}
    study.save("new-question/questions/scale", hire, pasted="1\n2\n3\n4\n5")
    rows = "relied = I relied on it\nsound = It was sound\ndoubted = I doubted it (reversed)"
    trust = {"text": "The screening tool", "key": "trust", "rows": rows, "shuffle_rows": True}
    study.save("new-question/questions_after/grid", trust, pasted="No\nHardly\nSo-so\nMostly\nYes")
    for label in ("Plain", "Explained"):
        study.send("new-condition", label=label, instructions=f"The tool is {label.lower()}.")
    study.save("pay", {"recruiter": "sona", "sona-return_url": SONA})
    study.open()

    def student(seed):
        random, view = Random(seed), []

        def answer(words, names):
            if "The tool is" in words:
                view.append(random.gauss(3.8 if "explained" in words else 2.4, 0.6))
            if "hire" in names:
                is_black = "Would you hire Jamal" in words or "Would you hire Aisha" in words
                return {"hire": point(3.5 - is_black + random.gauss(0, 0.5))}
            if "relied" not in names:
                return {}
            relied, sound, doubted = (point(random.gauss(view[0], 0.4)) for _ in range(3))
            return {"relied": relied, "sound": sound, "doubted": 6 - doubted}

        return answer

    study.on_a_phone("/s/trial/?id=1000", student(0))
    back = page.get_by_role("link", name="Return to SONA").get_attribute("href")
    assert back == SONA.replace("=X", "=1000")
    for seed in range(1, 30):
        study.by_forms(f"/s/trial/?id={1000 + seed}", student(seed))
    assert len(study.export("credit")) == 30

    finding, result = study.analyse("effects")
    effects = result.frame("effects").set_index("column")
    assert abs(effects.loc["race", "estimate"]) == pytest.approx(1, abs=0.3)
    assert effects.loc["race", ["clear", "causal"]].all()
    assert abs(effects.loc["sex", "estimate"]) < 0.3
    assert "Black" in finding

    finding, result = study.analyse("outcomes", question="trust")
    (contrast,) = result.tables["contrasts"]
    assert (contrast["condition"], contrast["against"]) == ("explained", "plain")
    assert contrast["difference"] == pytest.approx(1.4, abs=0.7)
    assert contrast["p"] < 0.01
    assert "Explained" in finding


def test_comments_labelled_by_five_raters_each(study):
    truth = {f"c{n}": "yes" if n % 3 == 0 else "no" for n in range(30)}
    said = {"yes": "you are a fool", "no": "thank you for that"}
    comments = [(key, f"Comment {key} says: {said[truth[key]]}, {key * 9}.") for key in truth]
    study.upload("comments.csv", [("id", "comment"), *comments])
    study.start("comments")
    study.send("vignette", vignette="{comment}")
    study.send("new-question/questions/yes_no", text="Is it rude?", key="rude")
    study.send("cases", cases_each=15)
    study.send("pay", quota=10)
    study.open()

    def rater(seed):
        random, care = Random(seed), 0.5 if seed in (8, 9) else 0.95

        def answer(words, names):
            is_rude = (said["yes"] in words) == (random.random() < care)
            return {"rude": "yes" if is_rude else "no"}

        return answer

    study.on_a_phone("/s/trial/", rater(0))
    for seed in range(1, 10):
        study.by_forms("/s/trial/", rater(seed))
    assert set(Counter(row["case"] for row in study.export("judgments")).values()) == {5}

    _, result = study.analyse("consensus")
    labels = {row["case"]: row["label"] for row in result.tables["cases"]}
    assert sum(labels[key].lower() == truth[key] for key in truth) >= 29


def test_a_choice_among_three_patients_with_a_follow_up_that_branches(study):
    random = Random(0)
    patients = [(f"p{n}", random.randint(20, 90), random.randint(1, 9)) for n in range(60)]
    study.upload("patients.csv", [("id", "age", "pain"), *patients])
    study.start("patients")
    study.send("vignette", vignette="Aged {age}, with a pain of {pain}.")
    first = {"text": "Who should be seen first?", "key": "first", "role": "decision"}
    study.send("new-question/questions/yes_no", **first)
    study.save("cases", cases_each=12, among=3, neither=True)
    why = {"text": "Is that for their pain of {pain}?", "key": "why", "show_if": "first:yes"}
    study.save("new-question/questions/yes_no", why)
    study.save("new-question/questions/text", text="Why nobody?", key="nobody", show_if="first:no")
    study.open()

    def doctor(words, names):
        pains = [int(pain) for pain in re.findall(r"with a pain of (\d)", words)]
        if max(pains) < 6:
            return {"first": "neither", "nobody": "None is urgent."}
        place = 1 + int(np.argmax([pain + random.gauss(0, 1) for pain in pains]))
        return {"first": place, f"why-{place}": "yes"}

    study.on_a_phone("/s/trial/", doctor)
    for _ in range(24):
        study.by_forms("/s/trial/", doctor)
    branches = {
        (row["first"], row["why"], row["why_shown"], bool(row["nobody"]))
        for row in study.export("judgments")
    }
    assert branches == {
        ("yes", "yes", "true", False),
        ("no", "", "false", False),
        ("no", "", "false", True),
    }

    finding, result = study.analyse("effects", question="first")
    effects = result.frame("effects").set_index("column")
    assert effects.loc["pain", "clear"]
    assert effects.loc["pain", "estimate"] > 4 * abs(effects.loc["age", "estimate"])
    assert "pain" in finding.lower()
