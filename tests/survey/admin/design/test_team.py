import pytest
from django.urls import reverse

from survey.domain.access import log_activity
from survey.models import Role
from tests.support.design import address, submit


def roles(study):
    return dict(study.memberships.values_list("user__username", "role"))


def post(client, study, username, role, **more):
    return client.post(address("team", study), {"username": username, "role": role, **more})


def test_members_are_added_changed_and_removed(owner_client, study, make_researcher, client_of):
    colleague = client_of(make_researcher("ana"))
    post(owner_client, study, " ana ", "viewer")
    assert colleague.get(address("design", study)).status_code == 200
    post(owner_client, study, "ana", "analyst")
    assert post(colleague, study, "ana", "owner").status_code == 403
    assert roles(study) == {"admin": "owner", "ana": "analyst"}
    post(owner_client, study, "ana", "analyst", remove="")
    assert colleague.get(address("design", study)).status_code == 404
    assert [line.text for line in study.activity.all()[:3]] == [
        "Removed ana from the team.",
        "Gave ana the role of analyst.",
        "Gave ana the role of viewer.",
    ]


def test_an_unknown_name_is_refused(owner_client, study):
    assert "no researcher named “nobody”" in post(owner_client, study, "nobody", "viewer").text


@pytest.mark.parametrize("leaving", [{}, {"remove": ""}])
def test_a_study_is_never_without_an_active_owner(owner_client, study, make_researcher, leaving):
    other = make_researcher("olga", study, Role.OWNER)
    other.is_active = False
    other.save()
    assert "A study needs an owner" in post(owner_client, study, "admin", "viewer", **leaving).text
    assert roles(study)["admin"] == "owner"
    other.is_active = True
    other.save()
    assert post(owner_client, study, "admin", "viewer", **leaving).url == "/admin/"
    assert roles(study).get("admin") == (None if leaving else "viewer")


def test_the_log_is_paged_newest_first_and_stays_text(owner_client, study):
    for number in range(60):
        log_activity(study=study, actor=None, text=f"<i>Line {number}</i>")
    first, second = (owner_client.get(address("team", study), {"page": n}).text for n in (1, 2))
    assert "&lt;i&gt;Line 59" in first
    assert "Created the study." not in first
    assert "Created the study." in second


@pytest.mark.parametrize(("role", "may"), [("viewer", False), ("analyst", False), ("owner", True)])
def test_only_an_owner_starts_another_study_on_private_cases(
    study, make_researcher, client_of, role, may
):
    client = client_of(make_researcher("colleague", study, role))
    submit(client, reverse("admin:study-new"), {"title": "Mine", "case_set": "made-up"})
    assert (study.case_set.studies.count() == 2) == may
