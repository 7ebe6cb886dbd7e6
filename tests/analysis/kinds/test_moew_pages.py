import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from analysis.jobs.results import Result
from analysis.kinds.training.parameters import MoewForm
from survey.domain.design.case_sets import store_case_set
from survey.rules.columns import Column
from tests.support.browser import start_session
from tests.support.jobs import run_all_jobs
from tests.support.raters import add_rater


def test_the_form_launches_as_it_opens_and_ends_on_a_dashboard(owner_client, study):
    address = reverse("admin:job-launch", args=[study.slug, "moew"])
    form = owner_client.get(address).context["form"]
    posted = {field.name: field.value() for field in form if field.value() is not None}
    job_page = owner_client.post(address, posted | {"repeats": 2}).url
    run_all_jobs()
    page = owner_client.get(job_page).content.decode()
    assert "accuracy minus 0.5 × the gap in false positive rates" in page
    assert "model-moew.json" in page


@pytest.mark.slow
def test_the_dashboard_leads_to_an_audit_of_its_model_at_that_models_threshold(
    owner_client, study, run_job
):
    for name in "abc":
        add_rater(study, name, range(1, 13))
    job = run_job(study, "moew", budget="quick", repeats=1)
    link = reverse("admin:job-page", args=[study.slug, job.public_id, "audit"])
    assert link in owner_client.get(job.get_absolute_url()).text
    form = owner_client.get(link, follow=True).context["form"]
    (chosen,) = (row for row in Result(job).tables["comparison"] if row["recommended"])
    assert (form["model"].value(), form["model_file"].value()) == (job.public_id, chosen["file"])

    audit = run_job(study, "audit", model=job.public_id, model_file="model-threshold.json")
    audited = {row["scorer"]: row for row in Result(audit).tables["accuracy"]}["threshold"]
    scored = {row["weighting"]: row for row in Result(job).tables["repeats"]}["threshold"]
    assert audited["threshold"] != 0.5
    assert (audited["accuracy"], audited["flagged"]) == pytest.approx(
        (scored["accuracy"], scored["positive_rate"])
    )


def test_the_form_shows_only_the_chosen_objectives_settings(study, owner):
    def fields(**preset):
        return set(MoewForm(initial=preset, study=study, user=owner).fields)

    assert fields() - fields(objective="precision_at_recall") == {
        "weight",
        "limit",
        "decisions",
        "coverage",
        "group_thresholds",
    }
    assert fields(objective="precision_at_recall") - fields() == {"recall"}


def test_choices_left_over_from_another_case_set_are_forgotten(study, owner):
    columns = [
        Column(name="size", type="number"),
        Column(name="price", type="number", role="outcome"),
    ]
    cases = {str(size): {"size": size, "price": 2 * size} for size in range(5)}
    store_case_set(name="houses", owner=owner, columns=columns, cases=cases)
    preset = {"cases": "houses", "outcome": "two_year_recid", "objective": "accuracy"}
    form = MoewForm(initial=preset, study=study, user=owner)
    assert (form["outcome"].value(), form["objective"].value()) == ("price", "squared_error")
    assert form["features"].value() == ["size"]


def reopened(client, study, **query):
    return client.get(reverse("admin:job-launch", args=[study.slug, "moew"]), query).context["form"]


def test_a_form_reopened_by_a_choice_keeps_ticked_and_unticked_boxes(owner_client, study):
    ticked = ["age", "priors_count"]
    form = reopened(owner_client, study, objective="auc", features=ticked, changed="objective")
    assert form["features"].value() == ticked
    assert reopened(owner_client, study, changed="objective")["features"].value() == []
    assert len(reopened(owner_client, study, objective="auc")["features"].value()) > 2


def test_a_new_choice_drops_only_what_it_rules_out(owner_client, study):
    ticked = {"features": ["age", "priors_count"], "repeats": "3"}
    form = reopened(owner_client, study, outcome="age", groups="age", changed="outcome", **ticked)
    assert (form["features"].value(), form["groups"].value()) == (["priors_count"], "race")
    form = reopened(owner_client, study, features=["gone"], repeats="3", changed="cases")
    assert ("age" in form["features"].value(), form["repeats"].value()) == (True, "3")
    form = reopened(owner_client, study, objective="auc", second="auc", changed="objective")
    assert form["second"].value() == ""


def test_a_form_that_comes_back_says_that_its_file_must_be_chosen_again(owner_client, study):
    address = reverse("admin:job-launch", args=[study.slug, "audit"])
    fields = owner_client.get(address).context["form"].fields
    name = next(name for name, field in fields.items() if field.widget.needs_multipart_form)
    page = owner_client.post(address, {name: SimpleUploadedFile("mine.csv", b"case"), "seed": -1})
    assert "Choose mine.csv again" in page.text


@pytest.mark.slow
def test_in_a_browser_changing_the_objective_keeps_what_was_entered(
    live_server, page, study, owner
):
    start_session(page, live_server.url, owner.username)
    page.goto(live_server.url + reverse("admin:job-launch", args=[study.slug, "moew"]))
    page.locator("[name=features][value=race]").uncheck()
    page.get_by_label("Weight of the second objective").fill("2")
    page.get_by_text("More settings").click()
    page.get_by_label("Seed").fill("7")
    for name, choice in [("objective", "auc"), ("second", ""), ("second", "fpr_gap")]:
        with page.expect_navigation():
            page.locator(f"[name={name}]").select_option(choice)
    assert not page.locator("[name=features][value=race]").is_checked()
    assert page.locator("[name=features][value=age]").is_checked()
    assert page.get_by_label("Weight of the second objective").input_value() == "2"
    assert page.get_by_label("Seed").is_visible()
    assert page.get_by_label("Seed").input_value() == "7"
    assert page.locator("[name=objective]").input_value() == "auc"
