import csv
import io
import json
from collections import Counter
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from django.db.models import F
from django.urls import reverse

from analysis.dashboards.showing import dashboard_of
from analysis.jobs.results import Result
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.rerunning import launch_reruns
from analysis.sharing.package.writing import write_package
from benchmarks.referee.crowds import Crowd
from benchmarks.referee.studies import RATING, store_study
from benchmarks.referee.worlds.consensus import COLUMNS, store_crowd
from survey.domain.design.lifecycle import open_study
from survey.domain.taking_part.allocation import is_full
from survey.domain.taking_part.simulation import simulate
from survey.models import CaseSet, Judgment, Participant, Study
from survey.rules.columns import Column
from survey.rules.refusal import Refusal
from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.dashboards import open_dashboard
from tests.support.design import address, stored, submit
from tests.support.imports import filled_in, upload
from tests.support.jobs import run_all_jobs
from tests.support.participants import take_part

TOPIC = {
    "key": "topic",
    "text": "Which topic?",
    "type": "choice",
    "options": [{"key": key, "label": key.title()} for key in ("sport", "food", "work")],
}


@pytest.fixture
def owner(make_researcher):
    return make_researcher("referee")  # who owns the referee's studies


def crowd_study(crowd):
    drawn = crowd.draw(np.random.default_rng(0))
    return store_crowd(crowd, drawn), drawn


def download(client, job, name):
    url = reverse("admin:job-file", args=[job.study.slug, job.public_id, name])
    return client.get(url).getvalue().decode()


@pytest.mark.parametrize("options", [0, 2, 3])
def test_each_case_gets_its_answer_and_the_split_ones_are_named(owner_client, run_job, options):
    study, drawn = crowd_study(Crowd(20, 40, 30, options, split=0.1))
    job = run_job(study, "consensus")
    result, page = Result(job), open_dashboard(owner_client, job)

    cases = result.frame("cases")
    assert list(cases["case"]) == [str(number) for number in range(20)]
    assert set(cases["n"]) == {30}
    if options:
        assert list(cases["label"][2:].astype(int)) == list(drawn.truth[2:])
    else:
        assert cases["estimate"].to_numpy() == pytest.approx(drawn.truth, abs=0.4)
    named = {row["text"] for row in result.tables["splits"] if row["clear"]}
    assert named == {"Comment number 0", "Comment number 1"}
    assert "split clearly on 2 of the 20 cases compared" in page
    everyone, *groups = result.tables["agreement"]
    assert [row["group"] for row in groups] == ["A", "B"]
    assert np.mean([row["alpha"] for row in groups]) > everyone["alpha"]


def test_a_minority_with_its_own_view_is_not_left_out_of_the_splits(owner, run_job):
    crowd, random = Crowd(40, 40, 40, in_second=0.2), np.random.default_rng(0)
    drawn = crowd.draw(random)
    is_minority = drawn.groups[drawn.ratings["participant"]] == 1
    drawn.ratings.loc[is_minority, "rating"] = random.choice([1, 5], 40).repeat(8)
    dashboard = dashboard_of(Result(run_job(store_crowd(crowd, drawn), "consensus")))
    assert "split clearly" in dashboard.finding
    assert any("agree with their own group" in caution for caution in dashboard.cautions)


def test_groups_that_share_no_case_are_not_said_to_agree(owner_client, run_job):
    job = run_job(crowd_study(Crowd(30, 12, sorting=1))[0], "consensus")
    page = open_dashboard(owner_client, job)
    assert "none can show a split" in page
    assert "no clear split" not in page


def test_labels_have_whole_texts_are_safe_in_a_spreadsheet_and_say_if_simulated(
    owner_client, run_job
):
    texts = [f"=SUM({number}) <b>" + "and so on " * 30 for number in range(40)]
    cases = pd.DataFrame({"comment": texts, "label": "old", "verdict": 1})
    others = [
        Column(name="label", type="text"),
        Column(name="verdict", type="number", role="score"),
    ]
    study = store_study(cases, [*COLUMNS, *others], questions=[TOPIC], cases_each=20)
    simulate(study=study, count=10)
    job = run_job(study, "consensus")
    assert "=SUM(0) &lt;b&gt;" in open_dashboard(owner_client, job)
    assert Result(job).tables["agreement"][0]["alpha_low"] > 0

    rows = list(csv.DictReader(io.StringIO(download(owner_client, job, "labels.csv"))))
    exact = [json.loads(line) for line in download(owner_client, job, "labels.jsonl").splitlines()]
    assert [row["comment"] for row in rows] == [f"'{text}" for text in texts]
    assert [row["comment"] for row in exact] == texts
    assert list(rows[0])[:6] == ["case", "comment", "case_label", "n", "label", "probability"]
    for row in exact:
        assert (row["n"], row["case_label"], row["includes_simulated"]) == (5, "old", True)
        assert row["probability"] == row[f"probability_{row['label']}"]


@pytest.mark.usefixtures("charts_left_blank")
def test_a_package_reruns_it_with_the_trait(owner, run_job):
    study, _ = crowd_study(Crowd(20, 24, 12, split=0.1))
    for person in study.participants.all():
        person.demographics = {"region": person.condition, "income": "private"}
        person.save()
    job, file = run_job(study, "consensus", by="region"), io.BytesIO()
    assert Result(job).tables["splits"][0]["group"] == "a"
    write_package(snapshot=job.snapshot, user=owner, file=file)

    rebuilt = import_package(file=io.BytesIO(file.getvalue()), user=owner, slug="again")
    (rerun,) = launch_reruns(rebuilt=rebuilt, user=owner)
    run_all_jobs()
    rerun.job.refresh_from_db()
    assert rerun.compare().matches, rerun.compare()


@pytest.mark.parametrize(
    ("cases", "ratings", "said"),
    [
        ([0, 1, 2, 2, 3, 4], [1, 2, 3, 4, 5, 1], "So far that is true of 1"),
        ([0, 1, 2, 0, 1, 2], [3] * 6, "Every answer to this question is the same"),
    ],
)
def test_answers_that_cannot_be_weighed_are_refused(owner, run_job, cases, ratings, said):
    judgments = pd.DataFrame({"participant": [0, 0, 0, 1, 1, 1], "case": cases, "rating": ratings})
    study = store_study(pd.DataFrame({"comment": list("abcde")}), COLUMNS, judgments)
    with pytest.raises(Refusal, match=said):
        run_job(study, "consensus")


def test_every_part_of_an_answer_but_free_text_can_be_chosen(owner_client, run_job):
    rows = [{"key": "rude", "text": "Rude"}, {"key": "kind", "text": "Kind", "reversed": True}]
    questions = [
        {"key": "why", "text": "Why?", "type": "text"},
        {"key": "tone", "text": "Tone", "type": "grid", "options": RATING["options"], "rows": rows},
        TOPIC | {"type": "several"},
    ]
    study = store_study(pd.DataFrame({"comment": list("abcdef")}), COLUMNS, questions=questions)
    simulate(study=study, count=4)
    for question, column in [("tone", "estimate"), ("topic_food", "label")]:
        job = run_job(study, "consensus", question=question)
        assert column in Result(job).tables["cases"][0]
    with pytest.raises(Refusal, match="“why” is not one of"):
        run_job(study, "consensus", question="why")


def test_the_builder_gives_every_comment_five_raters_despite_dropouts(owner, owner_client):
    comments = "".join(f"I have read post {n}, and I have a thing to say.\n" for n in range(12))
    file = upload("comment\n" + comments.replace(",", ""), "comments.csv")
    review = owner_client.post(reverse("admin:case-set-upload"), {"file": file}).url
    owner_client.post(review, filled_in(owner_client.get(review)))
    assert [column.type for column in CaseSet.objects.get().columns] == ["text"]
    new = {"title": "Labels", "start": "blank", "case_set": "comments"}
    submit(owner_client, reverse("admin:study-new"), new)
    study = Study.objects.get()

    def checklist_after(page, fields):
        assert submit(owner_client, address(*page), fields).status_code == 302
        return owner_client.get(address("design", study)).text

    checklist_after(("design-question-new", study, "questions", "yes_no"), {"text": "Rude?"})
    checklist_after(("design-texts", study), {"consent": "Do you agree?"})
    said = checklist_after(("design-cases", study), {"cases_each": 5})
    assert "It takes 12 participants to give every case 5 raters." in said
    assert "marked as the rating" not in said
    said = checklist_after(("design-pay", study), {"quota": 10})
    assert "every case gets 4 raters, and some get 5. A quota of 12 would give all 5." in said
    said = checklist_after(("design-pay", study), {"quota": 12})
    assert "With a quota of 12, every case gets 5 raters." in said

    Study.objects.update(screening={"exclude_flags": []})  # nobody here takes time to read
    open_study(study=stored(study), user=owner)
    study = stored(study)
    leavers = [take_part(study, stop_after=2).pk for _ in range(3)]
    while not is_full(study):
        take_part(study)
    Participant.objects.filter(pk__in=leavers).update(
        last_seen_at=F("last_seen_at") - timedelta(hours=1)
    )
    while not is_full(study):
        take_part(study)
    judged = Judgment.objects.exclude(participant__in=leavers).values_list("case", flat=True)
    assert list(Counter(judged).values()) == [5] * 12


@pytest.mark.slow
def test_the_dashboards_are_accessible_and_fit_a_phone(live_server, owner, run_job, page):
    page.set_viewport_size({"width": 320, "height": 800})
    start_session(page, live_server.url, owner.username)
    for options in (0, 3):
        job = run_job(crowd_study(Crowd(20, 40, 30, options, split=0.1))[0], "consensus")
        assert page.goto(live_server.url + job.get_absolute_url(), wait_until="networkidle").ok
        assert (accessibility_violations(page), overflows(page)) == ([], False)
