import pytest
from django.urls import reverse

from survey.domain.imports.destination import Destination
from survey.domain.imports.judgment_imports import (
    commit_import,
    map_upload,
    plan_import,
)
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.upload import Upload
from survey.importers.reader import File, read_table
from survey.models import Study
from survey.rules.refusal import Refusal
from tests.support.browser import accessibility_violations, overflows, sign_in
from tests.support.imports import (
    filled_in,
    held_files,
    posted_from,
    questions_of,
    run,
    saved,
    stored,
    upload,
)
from tests.support.jobs import waited_for
from tests.survey.management.test_import_conjoint import EXPORT as CONJOINT

WIDE = (
    "ResponseId,Gender,D_1_Decision,D_1_Risk,D_2_Decision,D_2_Risk\n<b>R</b>,F,Yes,tief,No,hoch\n"
)
LONG = "participant,case,bail\na,1,yes\n"


@pytest.fixture
def review_url(owner_client, case_set):
    form = {"title": "My study", "cases": "made-up", "judgments": upload(WIDE)}
    return owner_client.post(reverse("admin:import-new"), form).url


def choose(client, url, choices, **buttons):
    """Post the review page with some of its selects, named by their labels, changed."""
    page = client.get(url)
    names = {field.label: field.html_name for field in page.context["form"]}
    changes = {names[label]: value for label, value in choices.items()}
    return client.post(url, filled_in(page, **changes, **buttons), follow=True)


def start(client, text, cases="made-up"):
    form = {"title": "New", "cases": cases, "judgments": upload(text)}
    return client.post(reverse("admin:import-new"), form).url


def test_the_suggestion_is_previewed_corrected_and_confirmed(owner_client, review_url):
    page = owner_client.get(review_url)
    assert "2 judgments of 2 cases, with 1 new participant" in page.text
    assert "The question “decision” is yes or no. Analyses take it as the decision." in page.text
    assert "Columns left out: “Gender”." in page.text
    assert "<b>R</b>" not in page.text

    mapping = {"Import Risk as": "new:scale", "Import Gender as": "background"}
    assert "Where on the scale of “Risk”" in choose(owner_client, review_url, mapping).text
    choose(owner_client, review_url, {"In risk, tief means": "1", "In risk, hoch means": "2"})
    choose(owner_client, review_url, {"Highest point of risk": "3"})
    assert not Study.objects.exists()
    done = choose(owner_client, review_url, {}, confirm="")

    assert stored("my-study") == {
        ("<b>R</b>", "1"): {"risk": "1", "decision": "yes"},
        ("<b>R</b>", "2"): {"risk": "2", "decision": "no"},
    }
    assert [option.label for option in questions_of("my-study")["risk"].options] == [
        "tief",
        "hoch",
        "3",
    ]
    assert Study.objects.get().participants.get().demographics == {"Gender": "F"}
    assert reverse("admin:job-launch", args=["my-study", "summary"]) in done.text
    assert not held_files()


def test_a_changed_mapping_is_never_imported_unseen(owner_client, review_url):
    page = choose(owner_client, review_url, {"In decision, Yes means": "no"}, confirm="")

    assert "Check the new preview" in page.text
    assert not Study.objects.exists()


def test_a_fact_about_the_rater_is_not_taken_for_a_question(owner_client, study):
    rows = "".join(
        f"r{who},{case},{case + who},{['No', 'Yes'][who]}\n" for who in (0, 1) for case in (1, 2, 3)
    )
    text = f"rater,defendant,rating,student\n{rows}"
    choose(owner_client, start(owner_client, text), {}, confirm="")
    assert list(questions_of("new")) == ["rating"]

    url = owner_client.post(
        reverse("admin:import", args=["trial"]), {"judgments": upload(text)}
    ).url
    ((doubt, field),) = owner_client.get(url).context["form"].doubts
    assert doubt.question.startswith("“rating” looks like an answer to “likelihood")
    choose(owner_client, url, {field.label: "0"})
    choose(owner_client, url, {}, confirm="")
    assert stored("trial")["r1", "3"] == {"likelihood": "4"}


def test_a_doubt_stands_above_the_import_button_until_it_is_settled(owner_client, case_set):
    url = start(owner_client, "id,Case_5,Case_6,Case_7\n1,2,7,3\n3,1,4,4\n")
    page = choose(owner_client, url, {}, confirm="")
    assert page.text.index("What is a row?") < page.text.index("disabled>Import<")
    assert not Study.objects.exists()

    choose(owner_client, url, {page.context["form"].doubts[0][0].question: "0"})
    choose(owner_client, url, {}, confirm="")
    assert stored("new")["3", "6"] == {"answer": "4"}


def test_a_respondent_of_a_matrix_can_be_left_out(owner_client, case_set):
    url = start(owner_client, "Defendant,A,Pilot\n1,2,7\n3,5,4\n")
    choose(owner_client, url, {"Import Pilot as": ""})
    choose(owner_client, url, {}, confirm="")

    assert set(stored("new")) == {("A", "1"), ("A", "3")}


def test_qualtrics_questions_are_shown_in_their_words(owner_client, case_set):
    text = "ResponseId,D1_Q5,D2_Q5\nResponse ID,Is it <i>fair</i>?,Is it <i>fair</i>?\nR_a,6,2\n"

    assert "Is it &lt;i&gt;fair&lt;/i&gt;?" in owner_client.get(start(owner_client, text)).text


def test_the_cases_columns_are_suggested_and_can_be_corrected(owner_client):
    rows = [(who, case) for who in "abc" for case in (1, 2)]
    text = "participant,case,zip,age,p\n" + "".join(
        f"{who},{case},{case}000,{['30', 'Unknown'][case - 1]},{90 - 10 * n}\n"
        for n, (who, case) in enumerate(rows)
    )
    url = start(owner_client, text, cases="*")
    form = owner_client.get(url).context["form"]
    kind, _, protected, _ = (field.html_name for field in form.columns["zip"])
    changes = {kind: "category", protected: "on", "missing": "unknown"}
    owner_client.post(url, filled_in(owner_client.get(url), **changes))
    choose(owner_client, url, {}, confirm="")

    study = Study.objects.get()
    assert [(c.name, c.type, c.protected) for c in study.case_set.columns] == [
        ("zip", "category", True),
        ("age", "number", False),
    ]
    assert questions_of("new")["p"].type == "probability"


def test_an_outcome_is_no_answer_though_no_case_comes_twice(owner_client):
    text = "participant,condition,case,race,outcome,risk\n"
    text += "a,shown,1,White,0,2\na,shown,2,Black,1,5\nb,hidden,3,White,1,4\nb,hidden,4,Black,0,1\n"
    page = owner_client.get(start(owner_client, text, "*"))
    preview = page.context["preview"]
    assert [tally.question for tally in preview.overview.tallies] == ["risk"]
    assert "The outcome, hidden from participants: “outcome”." in preview.notes
    assert "The conditions are “hidden”, “shown”." in preview.notes
    assert "Pattern of the headers" not in page.text


def test_a_title_in_another_script_asks_for_a_short_name(owner_client):
    form = {"title": "調査", "cases": "*", "judgments": upload(WIDE)}
    assert "in Latin letters" in owner_client.post(reverse("admin:import-new"), form).text


def test_choices_that_hide_the_mapping_are_dropped(owner_client, review_url):
    page = choose(owner_client, review_url, {"Read only the rows where": "phase=test"})
    assert "no column “phase”" in page.text

    assert "2 judgments of 2 cases" in owner_client.get(review_url).text


@pytest.mark.parametrize(
    ("file", "cases", "asked", "columns"),
    [
        ("fogliato-2021/judgments.csv", "*", {"first": "probability", "final": "probability"}, 3),
        ("lin-2020/judgments.csv", "compas", {"chance": "probability"}, 10),
        ("immigration/profiles.csv", "*", {"chosen": "yes_no"}, 9),
    ],
)
@pytest.mark.slow
@pytest.mark.postgresql_too
def test_public_studies_need_no_editing(
    owner_client, public_data, run_job, file, cases, asked, columns
):
    text = (public_data / file).read_text()
    url = start(owner_client, text, cases)
    review = waited_for(owner_client, owner_client.get(url))
    waited_for(owner_client, owner_client.post(url, posted_from(review, confirm="")))

    study = Study.objects.get()
    assert {key: question.type for key, question in questions_of("new").items()} == asked
    assert (len(study.case_set.columns), len(stored("new"))) == (columns, text.count("\n") - 1)
    page = owner_client.get(run_job(study, "summary").get_absolute_url())
    assert "How they answered" in page.text


def test_a_refused_file_is_uploaded_again_without_retyping(owner_client, case_set):
    form = {"title": "Q&A", "slug": "loop", "cases": "made-up", "template": "bail"}
    judgments = upload("participant,bail\na,yes\n")
    url = owner_client.post(reverse("admin:import-new"), {**form, "judgments": judgments}).url
    assert 'name="again"' in owner_client.get(url).text

    page = owner_client.post(url, {"again": ""}, follow=True)

    assert filled_in(page) == form
    assert not held_files()


def test_an_export_of_previews_says_so_before_it_asks_for_a_mapping(owner_client, study):
    export = upload("ResponseId,Status,Q1\nR_1,Survey Preview,2\nR_2,Survey Preview,3\n")
    url = reverse("admin:import", args=[study.slug])

    page = owner_client.post(url, {"judgments": export}, follow=True)

    assert "previews, tests or spam: 2" in page.text
    assert "No column is mapped" not in page.text


def test_a_settled_doubt_can_be_taken_back(owner_client, case_set):
    url = start(owner_client, "participant,case,x\na,1,1\na,2,5\na,3,-99\n")
    ((doubt, _),) = owner_client.get(url).context["form"].doubts
    assert "2 judgments" in choose(owner_client, url, {doubt.question: "0"}).text

    assert "far outside" in owner_client.post(url, {"back": ""}, follow=True).text


def test_a_conjoint_export_needs_no_mapping(owner_client):
    choose(owner_client, start(owner_client, CONJOINT, cases="*"), {}, confirm="")

    study = Study.objects.get()
    assert [column.name for column in study.case_set.columns] == ["Garden", "Rent"]
    assert (list(questions_of("new")), study.participants.first().cases_judged) == (["chosen"], 4)


@pytest.mark.parametrize(("source", "asked"), [("", ["bail"]), ("*", ["x"]), ("bail", None)])
def test_after_an_undoing_the_questions_are_chosen_again(owner_client, case_set, source, asked):
    choose(owner_client, start(owner_client, "participant,case,x\na,1,no\n"), {}, confirm="")
    run("undo_import", "new")
    text = LONG.replace("bail", "x") if source == "*" else LONG
    form = {"cases": "made-up", "template": source, "judgments": upload(text)}
    url = owner_client.post(reverse("admin:import", args=["new"]), form).url
    choose(owner_client, url, {}, confirm="")

    assert list(questions_of("new")) == (asked or ["likelihood", "bail", "confidence"])
    assert len(stored("new")) == 1


def test_a_taken_name_is_refused_at_once(owner_client, study):
    form = {"title": "Trial", "cases": "made-up", "judgments": upload(LONG)}

    assert "already a study named" in owner_client.post(reverse("admin:import-new"), form).text
    assert not held_files()


def test_several_files_go_into_an_existing_study(owner_client, study):
    form = {
        "judgments": [upload("case,a\n1,Yes\n", "x.csv"), upload("case,a\n1,Likely\n", "y.csv")],
        "participants": upload("participant,minutes,checks_failed\na,50,1\n"),
    }
    url = owner_client.post(reverse("admin:import", args=["trial"]), form).url
    choose(owner_client, url, {}, confirm="")

    assert stored("trial") == {("a", "1"): {"likelihood": "4", "bail": "yes"}}
    assert study.participants.values_list("seconds", "checks_failed").get() == (3000, 1)
    assert study.activity.first().text.startswith("Imported 1 judgment")

    form = {"file": upload("participant,Sex\na,Male\n")}
    url = owner_client.post(reverse("admin:import-demographics", args=["trial"]), form).url
    assert "matches 1 participant" in owner_client.get(url).text
    owner_client.post(url, {"confirm": ""})
    assert study.participants.get().demographics == {"Sex": "Male"}
    assert not held_files()


@pytest.mark.parametrize("name", ["import", "import-demographics"])
def test_only_owners_import(study, client_of, make_researcher, name):
    analyst = client_of(make_researcher("ana", study, "analyst"))

    assert analyst.get(reverse(f"admin:{name}", args=["trial"])).status_code == 403


def test_an_upload_serves_only_its_own_study(owner_client, review_url, study):
    elsewhere = reverse("admin:import-review", args=["trial", review_url.split("/")[-2]])

    assert "That upload is gone" in owner_client.get(elsewhere, follow=True).text


def test_of_two_imports_planned_at_once_the_second_stores_nothing(study, owner):
    destination = Destination.of(study)
    files = Upload([File("a.csv", read_table(LONG.encode()))])
    mapped = map_upload(destination=destination, upload=files, choices=Choices())
    first, second = (plan_import(destination=destination, mapped=mapped) for _ in range(2))
    commit_import(plan=first, user=owner)

    with pytest.raises(Refusal, match="changed during the import"):
        commit_import(plan=second, user=owner)
    assert len(stored("trial")) == 1


@pytest.mark.slow
def test_from_two_files_to_the_summary_on_a_phone(live_server, page, owner, tmp_path):
    def check():
        assert accessibility_violations(page) == []
        assert not overflows(page)

    page.set_viewport_size({"width": 360, "height": 740})
    sign_in(page, live_server.url, "admin")
    page.get_by_role("link", name="Case sets").click()
    page.get_by_role("link", name="Upload cases").click()
    page.get_by_label("File").set_input_files(saved(tmp_path, "id,age\n1,30\n2,40\n", "mine.csv"))
    page.get_by_role("button", name="Upload").click()
    check()
    page.get_by_role("button", name="Import cases").click()
    check()
    page.get_by_role("link", name="Import judgments").click()
    page.get_by_label("Title").fill("Mine")
    page.get_by_label("Case set").select_option("mine")
    page.get_by_label("Judgments").set_input_files(saved(tmp_path, WIDE))
    check()
    page.get_by_role("button", name="Upload").click()
    check()
    page.get_by_role("button", name="Import", exact=True).click()
    check()

    assert page.get_by_role("link", name="Run the summary").is_visible()
    assert len(stored("mine")) == 2
