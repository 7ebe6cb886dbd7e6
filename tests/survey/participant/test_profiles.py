"""Studies whose cases are drawn afresh for each participant."""

import re

import pytest

from survey.domain.design.deletion import delete_study
from survey.domain.fieldwork.flagging import refresh_flags
from survey.domain.taking_part.simulation import simulate
from survey.models import CaseSet
from survey.rules.definition import read_template
from survey.rules.refusal import Refusal
from tests.support.design import revise, stored
from tests.support.participants import take_part
from tests.support.templates import exported, from_template, send

CONJOINT = read_template("conjoint").instrument
TITLES = {one.title: one.name for one in CONJOINT.factorial.attributes}
RATED = {"suitability-1": "2", "suitability-2": "5"}


def table_in(html):
    """Each row's attribute and cells, from the top."""
    rows = re.findall(r'<th scope="row">(.*?)</th>(.*?)</tr>', html)
    return {TITLES[title]: re.findall("<td>(.*?)</td>", cells) for title, cells in rows}


def test_a_pair_is_stored_as_two_judgments_of_just_what_was_shown(client, owner):
    study = from_template("conjoint", owner, cases_each=3, attention_checks=[])
    person, tables = take_part(study, stop_after=1), []
    assert "Choose an answer" in send(client, person, chosen="yes", **RATED)
    for chosen in "212":
        tables.append(table_in(client.get(person.resume_path).text))
        send(client, person, chosen=chosen, **RATED)

    rows, cases = exported(study, owner), {c["case"]: c for c in exported(study, owner, "cases")}
    assert [(r["task"], r["profile"], r["chosen"], r["suitability"]) for r in rows] == [
        *[("1", "1", "no", "2"), ("1", "2", "yes", "5")],
        *[("2", "1", "yes", "2"), ("2", "2", "no", "5")],
        *[("3", "1", "no", "2"), ("3", "2", "yes", "5")],
    ]
    for row in rows:
        table = tables[int(row["task"]) - 1]
        assert row["row_order"].split("; ") == list(table) == list(tables[0])
        for name, cells in table.items():
            assert (
                cells[int(row["profile"]) - 1] == row[f"drawn_{name}"] == cases[row["case"]][name]
            )
    assert stored(study).case_set.size == len(cases)


def test_a_stale_post_of_a_pair_is_noticed_only_if_it_says_something_new(client, owner):
    person = take_part(from_template("conjoint", owner, attention_checks=[]), stop_after=1)
    send(client, person, chosen="1", **RATED)
    for chosen, is_new in (("1", False), ("2", True)):
        page = client.post(person.resume_path, {"_page": 2, "chosen": chosen, **RATED}, follow=True)
        assert ("out of date" in page.text) == is_new
    assert person.judgments.count() == 2


def test_each_participant_has_an_order_of_rows_and_profiles_of_their_own(owner):
    study = from_template("conjoint", owner)
    orders = [
        [s for s in one.order.slots if "rows" in s] for one in simulate(study=study, count=20)
    ]
    assert all(len({slot["rows"] for slot in order}) == 1 for order in orders)
    assert len({order[0]["rows"] for order in orders}) > 15
    assert len({order[0]["levels"] for order in orders}) > 15


def test_in_a_tiny_grid_a_profile_is_stored_once_and_met_many_times(owner):
    grid = {"draws": "pair", "attributes": [{"name": "side", "levels": ["a", "b"]}]}
    study = from_template("conjoint", owner, factorial=grid)
    person = take_part(study)
    assert stored(study).case_set.cases.count() == 2
    assert sorted(person.judgments.values_list("showing", flat=True)) == sorted([*range(1, 11)] * 2)
    refresh_flags(study)
    person.refresh_from_db()
    assert "Straight-lining" in person.flags  # always the left one


def test_one_profile_to_rate_reads_as_a_vignette(client, owner):
    levels = ["<b>£52,000</b>", "{job}"]
    grid = {
        "attributes": [{"name": "pay", "levels": levels}, {"name": "job", "levels": ["x", "y"]}]
    }
    study = from_template(
        "conjoint",
        owner,
        factorial=grid,
        layout="vignette",
        vignette="Paid {pay} as {job}.",
        questions=CONJOINT.questions[1:],
        cases_each=4,
        attention_checks=[],
    )
    person, seen = take_part(study, stop_after=1), set()
    for _ in range(4):
        seen.add(re.search("Paid (.*?)</p>", client.get(person.resume_path).text)[1])
        send(client, person, suitability="3")
    assert seen == {
        f"{pay} as {job}." for pay in ("&lt;b&gt;£52,000&lt;/b&gt;", "{job}") for job in "xy"
    }


def test_the_grid_changes_freely_until_someone_has_answered(owner):
    study = from_template("conjoint", owner)
    simulate(study=study, count=1)
    fewer = CONJOINT.factorial.changed(attributes=CONJOINT.factorial.attributes[:2], forbidden=[])
    study = revise(study, owner, factorial=fewer)
    assert not study.participants.exists()
    assert [column.name for column in CaseSet.objects.get().columns] == ["experience", "test"]

    take_part(stored(study))
    with pytest.raises(Refusal, match="What is drawn must stay"):
        revise(study, owner, factorial=CONJOINT.factorial)
    renamed = [one.changed(label=f"Their {one.name}") for one in fewer.attributes]
    revise(study, owner, factorial=fewer.changed(attributes=renamed))
    assert CaseSet.objects.get().columns[1].title == "Their test"
    assert take_part(stored(study)).judgments.count() == 20


def test_the_profiles_go_with_their_study(owner):
    delete_study(study=from_template("conjoint", owner), user=owner)
    assert not CaseSet.objects.exists()
