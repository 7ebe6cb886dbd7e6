from django.urls import reverse

from analysis.kinds.moew.parameters import MoewForm
from survey.domain.design.case_sets import store_case_set
from survey.rules.columns import Column
from tests.support.jobs import run_all_jobs


def test_the_form_launches_as_it_opens_and_ends_on_a_dashboard(owner_client, study):
    address = reverse("admin:job-launch", args=[study.slug, "moew"])
    form = owner_client.get(address).context["form"]
    posted = {field.name: field.value() for field in form if field.value() is not None}
    job_page = owner_client.post(address, posted | {"repeats": 2}).url
    run_all_jobs()
    page = owner_client.get(job_page).content.decode()
    assert "accuracy minus 0.5 × the gap in false positive rates" in page
    assert "model-moew.json" in page


def test_the_form_shows_only_the_chosen_objectives_settings(study, owner):
    def fields(**preset):
        return set(MoewForm(initial=preset, study=study, user=owner).fields)

    assert fields() - fields(objective="precision_at_recall") == {
        "weight",
        "limit",
        "decisions",
        "coverage",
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
