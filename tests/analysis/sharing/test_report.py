import base64
import re

import pytest
from django.core.management import call_command
from django.urls import reverse
from django.utils.html import strip_tags

from analysis.jobs.kinds import find_kind
from analysis.jobs.results import Result
from analysis.sharing.report.methods import methods_paragraph
from analysis.sharing.report.rendering import render_report
from survey.domain.fieldwork.erasure import erase_participant
from survey.domain.fieldwork.screening import override_inclusion
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.domain.taking_part.simulation import simulate
from survey.models import Role, Status
from survey.rules.money import format_money
from tests.support.browser import accessibility_violations, overflows
from tests.support.jobs import fetch_when_ready
from tests.support.mixed_study import ARMS, recruiter_id, took
from tests.support.participants import take_part
from tests.support.raters import add_rater
from tests.support.surveyed import surveyed
from tests.support.templates import from_template


def person(study, number):
    return study.participants.get(identity__recruiter_id=recruiter_id(number))


def test_the_methods_give_the_real_counts(mixed):
    text = methods_paragraph(mixed, with_pay=True)
    bonuses = sorted(mixed.ledger.filter(kind="bonus").values_list("amount", flat=True))
    pay = mixed.protocol.instrument.pay
    for sentence in [
        "We recruited 6 participants through Prolific",
        "We imported the answers of 2 participants",
        "Of the 8, 1 withdrew and had their answers erased and 1 did not finish.",
        "We excluded 1 for failing an attention check and 1 for finishing in under 5 minutes.",
        "The 4 included participants gave 48 judgments (12 each) of 12 cases, from a set of 300.",
        "They also gave 2 repeat judgments",
        "The median time was 11.0 minutes, over 4 timed finishers.",
        f"a base fee of {format_money(pay.base_minor, pay.currency)}.",
        f"averaged {format_money(round(sum(bonuses) / 4), pay.currency)}",
        "also holds 2 simulated participants, left out of these counts",
    ]:
        assert sentence in text


def test_the_methods_own_up_to_overrides_and_erasures(mixed, owner):
    took(person(mixed, 2), minutes=1)
    for number, verdict in [(0, False), (1, True), (3, True)]:
        override_inclusion(
            participant=person(mixed, number), included=verdict, reason="r", user=owner
        )
    erase_participant(participant=person(mixed, 5), user=owner)
    erase_participant(participant=mixed.participants.filter(origin="simulated")[0], user=owner)
    mixed.refresh_from_db()
    text = methods_paragraph(mixed, with_pay=False)
    assert "check (1 of them also too fast) and 1 by a researcher’s decision." in text
    assert "We kept 1 whom the screening rules would have left out." in text
    assert "leave out 1 participant whose record was erased" in text


def test_a_rehearsal_is_never_described_as_people(study):
    assert methods_paragraph(study, with_pay=True) == "Nobody has taken part yet."
    simulate(study=study, count=3)
    text = methods_paragraph(study, with_pay=True)
    assert text.startswith("No person has taken part. What follows describes 3 simulated")
    assert "recruited" not in text
    assert "earned" not in text


def diagram_of(study, user):
    html = render_report(study=study, user=user, with_pay=False)
    return " ".join(
        strip_tags(
            re.search("<figure.*</figure>", html, re.DOTALL)[0].replace("<li", " <li")
        ).split()
    )


def test_the_diagram_follows_each_condition_from_start_to_analysis(make_study, owner):
    study = make_study(conditions=ARMS, screening={"max_failed_checks": 0, "min_minutes": 5})
    simulate(study=study, count=1)
    assert diagram_of(study, owner).startswith("The flow of simulated participants Started: 1")
    fates = {
        "plain": [{}, {}, {"status": Status.SCREENED_OUT}, {"status": Status.WITHDRAWN}],
        "warned": [{}, {"status": Status.STARTED}, {"checks_failed": 1}, {"seconds": 9}],
        "": [{}],
    }
    people = [
        Respondent(f"{arm}{number}", condition=arm, **fate)
        for arm in fates
        for number, fate in enumerate(fates[arm])
    ]
    add_respondents(study=study, respondents=people)
    assert diagram_of(study, owner) == (
        "The flow of participants Started: 9 "
        "Plain: 4 Screened out: 1 Dropped out: 1 Withdrew; answers erased: 1 Analysed: 2 "
        "Warned: 4 Dropped out: 1 Did not finish: 1 "
        "Excluded: 2 Attention checks: 1 Too fast: 1 Analysed: 1 "
        "No condition: 1 Analysed: 1"
    )


def test_questionnaires_are_in_the_methods_and_the_list_of_questions(make_study, owner):
    study, _ = surveyed(make_study, size=2)
    text = " ".join(strip_tags(render_report(study=study, user=owner, with_pay=False)).split())
    for words in [
        "We analysed the answers of 6 participants.",
        "We asked participants 1 question before the task and 6 questions at the end.",
        "For “How far do you agree?”, they rated 4 items from 1 (“Not at all”) to 3 (“Fully”).",
        "The score is the mean of the items that were answered, after reversing 1 item.",
        "We showed “Why not?” only after the answer “Not at all” to “How far do you agree? I rel",
        "For “Which did you use?”, they ticked whichever of 4 options applied.",
        "For “Put these in order”, they ranked 3 options",
        "They could decline to answer “Well off?”",
        "Asked once, before the task How old are you? A number from 18",
        "I doubted it (reversed)",
        "Tick all that apply: Age · Record · Other (please say) · None of these",
    ]:
        assert words in text


def test_only_owners_see_pay(study, owner_client, make_researcher, client_of):
    take_part(study)
    address = reverse("admin:report", args=[study.slug])
    response = fetch_when_ready(owner_client, owner_client.post(address))
    assert response["Content-Disposition"] == 'attachment; filename="trial-report.html"'
    assert "base fee" in response.getvalue().decode()
    for role in (Role.VIEWER, Role.ANALYST):
        client = client_of(make_researcher(role, study, role))
        text = fetch_when_ready(client, client.post(address)).getvalue().decode()
        assert "We recruited 1 participant " in text
        assert not re.search("base fee|bonus|[£$]", text)
    assert client_of(make_researcher("stranger")).post(address).status_code == 404


@pytest.mark.slow
def test_holds_a_repeated_analysis_once_and_marked_and_needs_no_other_file(
    mixed, owner, run_job, tmp_path
):
    add_rater(mixed, "<script>", mixed.protocol.case_keys)
    earlier = run_job(mixed, "summary", leave_out_simulated=False)
    latest = run_job(mixed, "summary", leave_out_simulated=False)
    erase_participant(participant=person(mixed, 0), user=owner)
    mixed.title = "<b>Bold</b>"
    mixed.save()
    call_command("report", mixed.slug, tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")

    assert latest.public_id in html
    assert earlier.public_id not in html
    assert "This analysis includes simulated participants" in html
    assert "someone who has since been erased" in html
    assert "&lt;script&gt;" in html
    assert not re.search(f"<script|<b>|{recruiter_id(1)}", html)
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:src|href)="(.*?)"', html))
    images = [base64.b64decode(image) for image in re.findall('base64,(.*?)"', html)]
    assert len(images) == len(find_kind("summary").dashboard(Result(latest)).charts) > 0
    assert all(b"Includes simulated participants" in image for image in images)


@pytest.mark.slow
def test_it_reads_well_in_a_browser(mixed, owner, run_job, page, tmp_path):
    """tests/journeys/test_demo.py opens one that has every kind of analysis."""
    assert run_job(mixed, "summary").state == "done"
    add_rater(mixed, "late", mixed.protocol.case_keys)
    file = tmp_path / "report.html"
    file.write_text(render_report(study=mixed, user=owner, with_pay=True), encoding="utf-8")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(file.as_uri())
    assert page.locator("article").get_by_text("not exactly those included now").is_visible()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert not overflows(page)
    assert accessibility_violations(page) == []


@pytest.mark.slow
def test_the_report_has_the_job_that_was_asked_for_and_each_conditions_vignette(
    make_study, owner, run_job
):
    arms = [
        {"key": "a", "label": "Plain"},
        {"key": "b", "label": "Bare", "vignette": "Only {age}."},
    ]
    study = make_study(conditions=arms)
    simulate(study=study, count=4)
    asked, for_another = (run_job(study, "effects", seed=seed) for seed in (1, 2))
    study.jobs.filter(pk=for_another.pk).update(is_prerequisite=True)
    html = render_report(study=study, user=owner, with_pay=False)
    assert (asked.public_id in html, for_another.public_id in html) == (True, False)
    assert re.search(r"Plain</p>.*This defendant.*Bare</p>.*Only \d+\.", html, re.DOTALL)


def test_the_report_has_each_conditions_advice(owner, case_set):
    html = render_report(study=from_template("advice", owner, case_set), user=owner, with_pay=False)
    assert re.findall("The advice in “(.+?)”", html) == [
        "Advice after a first estimate",
        "Advice first",
    ]
    assert html.count("You estimated") == 1
