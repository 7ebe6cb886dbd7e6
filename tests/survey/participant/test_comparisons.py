"""Pairs and triplets, as a participant without JavaScript meets them."""

import re
from random import Random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from survey.domain.fieldwork.erasure import withdraw
from survey.domain.taking_part.enrolment import enrol
from survey.domain.taking_part.simulation import simulate
from survey.rules.comparisons import Comparisons
from survey.rules.refusal import Refusal
from survey.rules.slots import comparison_slots
from tests.support.design import address, instrument_of, revise, submit
from tests.support.participants import carry_on, filled_in, take_part
from tests.support.templates import current_page, exported, from_template, send

SCALE = ["Unlike", "Somewhat", "Alike"]


@pytest.fixture
def compare(owner, case_set):
    def make(**design):
        shown = {"vignette": "Aged {age}, {priors_count} priors.", "layout": "vignette"}
        return from_template("triplets", owner, case_set, comparisons=design, **shown)

    return make


def ages_in(html):
    return re.findall(r"Aged (\d+)", html)


@given(st.integers(4, 40), st.integers(0, 4), st.integers(0, 4), st.booleans(), st.integers())
def test_an_order_has_what_the_design_says(count, shared, repeats, adaptive, seed):
    design = Comparisons(
        triplets=2 * count, pairs=count, shared=shared, repeats=repeats, checks=1,
        adaptive=adaptive, random_share=0.5,
    )  # fmt: skip
    pool = list(map(str, range(12)))
    mine, theirs = (comparison_slots(design, pool, Random(f"{seed}{who}")) for who in "ab")

    def question(slot):
        return slot.get("anchor"), frozenset([slot["left"], slot["right"]])

    firsts = [slot for slot in mine if slot["showing"] == 1 and "identical" not in slot]
    assert len(mine) == design.pages + 2
    assert len(set(map(question, firsts))) == 3 * count
    assert all(len({one.get("anchor"), one["left"], one["right"]}) == 3 for one in firsts)
    assert sum(slot["selection"] == "adaptive" for slot in mine) == count * adaptive
    common = [{question(s) for s in own if s["selection"] == "shared"} for own in (mine, theirs)]
    assert common[0] == common[1]
    assert len(common[0]) == 2 * shared
    for place, slot in enumerate(mine):
        if slot["showing"] == 2:
            assert {**slot, "left": slot["right"], "right": slot["left"], "showing": 1} in mine[
                :place
            ]


def test_the_export_has_the_cases_in_the_places_where_they_stood(client, owner, case_set, compare):
    study = compare(triplets=2, pairs=2, pair_scale=SCALE)
    person, seen = take_part(study, stop_after=1), []
    assert "Choose an answer" in send(client, person, chosen="anchor")
    for answer in ({"chosen": "left"}, {"chosen": "right"}, {"alike": "1"}, {"alike": "3"}):
        seen.append(ages_in(client.get(person.resume_path).text))
        last = send(client, person, **answer)
    assert "You are paid £2.40" in last

    ages = {case.key: str(case.values["age"]) for case in case_set.cases.all()}
    rows = exported(study, owner, "comparisons")
    places = [[row[place] for place in ("anchor", "left", "right") if row[place]] for row in rows]
    assert [[ages[key] for key in keys] for keys in places] == seen
    assert [(row["chosen"], row["alike"]) for row in rows] == [
        *[(rows[0]["left"], ""), (rows[1]["right"], "")],
        *[("", "1"), ("", "3")],
    ]
    assert {row["selection"] for row in rows} == {"random"}


@pytest.mark.parametrize("is_attentive", [True, False])
def test_attention_checks_show_identical_cases_and_are_no_data(client, compare, is_attentive):
    person = take_part(compare(triplets=1, pairs=1, checks=1), stop_after=1)
    for _ in range(4):
        anchor, left, _ = current_page(person).asked
        is_right = (left == anchor) == is_attentive
        send(
            client,
            person,
            chosen="left" if is_right else "right",
            alike="yes" if is_attentive else "no",
        )
    person.refresh_from_db()
    assert (person.checks_failed, person.comparisons.count()) == (0 if is_attentive else 2, 2)


def test_chosen_triplets_are_asked_once_each_and_then_the_study_goes_on_at_random(
    client, owner, compare
):
    study = compare(triplets=5, adaptive=True, random_share=0.2)
    chosen = [study.protocol.case_keys[start : start + 3] for start in (0, 3)]
    for cases in chosen:
        study.protocol.next_triplets.create(cases=cases, version=7)
    carry_on(enrol(study=study, preview=True))
    person = take_part(study, stop_after=1)
    for _ in range(5):
        with CaptureQueriesContext(connection) as queries:
            html, again = (client.get(person.resume_path).text for _ in range(2))
        assert html == again
        assert all(query["sql"].startswith("SELECT") for query in queries)
        client.post(person.resume_path, filled_in(html))

    rows = exported(study, owner, "comparisons")
    asked = [(r["anchor"], {r["left"], r["right"]}) for r in rows if r["selection"] == "adaptive"]
    assert asked == [(anchor, set(others)) for anchor, *others in chosen]
    how = sorted((row["selection"], row["choice_version"]) for row in rows)
    assert how == [("adaptive", "7")] * 2 + [("random", "")] * 3


def test_an_adaptive_answer_takes_a_fixed_number_of_queries(client, compare):
    study = compare(triplets=40, adaptive=True, random_share=0.05)
    person, counts = take_part(study, stop_after=1), set()
    for _ in range(30):
        study.protocol.next_triplets.create(cases=study.protocol.case_keys[:3], version=1)
        form = filled_in(client.get(person.resume_path).text)
        with CaptureQueriesContext(connection) as queries:
            client.post(person.resume_path, form)
        counts.add(sum("SAVEPOINT" not in query["sql"] for query in queries))
    assert max(counts) == (4 if connection.vendor == "postgresql" else 5)


def test_comparisons_stand_beside_ratings_and_keep_their_meaning(owner_client, owner, study):
    page = address("design-block", study, "comparisons")
    submit(owner_client, page, {"pairs": "3", "pair_scale": "\r\n".join(SCALE), "come_first": "on"})
    assert instrument_of(study).comparisons.likeness == {"1": 0, "2": 0.5, "3": 1}
    study = revise(study, owner)
    for person in (take_part(study), *simulate(study=study, count=1)):
        assert list(person.comparisons.values_list("position", flat=True)) == [2, 3, 4]
        assert (person.judgments.count(), person.cases_judged) == (6, 9)
    assert (
        "Pairs and triplets"
        in owner_client.get(address("participant", study, person.public_id)).text
    )
    for changed in (None, {"pairs": 3}, {"pairs": 3, "pair_scale": SCALE[::-1]}):
        with pytest.raises(Refusal, match="must keep its points"):
            revise(study, owner, comparisons=changed)


def test_always_choosing_one_side_is_flagged(owner, compare):
    study = compare(triplets=20)
    take_part(study)
    simulate(study=study, count=3)
    flags = [row["flags"] for row in exported(study, owner, "participants")]
    assert ["Straight-lining" in own for own in flags] == [True, False, False, False]


def test_withdrawing_erases_the_comparisons(owner, compare):
    study = compare(triplets=2, pairs=1)
    leaves, stays = take_part(study), take_part(study)
    withdraw(participant=leaves)
    assert [row["participant"] for row in exported(study, owner, "comparisons")] == [stays.key] * 3
