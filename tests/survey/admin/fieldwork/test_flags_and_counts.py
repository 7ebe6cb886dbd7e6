import pytest

from survey.domain.fieldwork.counts import count_participants
from survey.domain.fieldwork.erasure import withdraw
from survey.domain.fieldwork.screening import override_inclusion
from tests.support.fieldwork import address
from tests.support.jobs import run_all_jobs
from tests.support.participants import take_part
from tests.support.raters import add_rater
from tests.support.release_sample import exported_rows


@pytest.fixture
def listed(study, owner_client):
    def keys(**filters):
        page = owner_client.get(address("participants", study), filters).context["page"]
        return sorted(person.key for person in page)

    return keys


@pytest.fixture
def panel(study):
    add_rater(study, "careful", range(1, 21))
    add_rater(study, "flat", range(1, 21), rule=lambda _: 3, noise=0)
    return {person.key: person for person in study.participants.all()}


def test_flags_and_typed_reasons_are_shown_filtered_and_exported(
    study, panel, owner, owner_client, listed
):
    override_inclusion(participant=panel["flat"], included=False, reason="<b>All 3s", user=owner)
    rows = exported_rows(study, "participants", owner)
    assert [(row["flags"], row["reason_by_hand"]) for row in rows] == [
        ("", None),
        ("Straight-lining", "<b>All 3s"),
    ]
    assert listed(flag="some") == listed(flag="Straight-lining") == ["flat"]
    assert (listed(flag="none"), listed(flag="Rushed pages")) == (["careful"], [])
    assert "&lt;b&gt;All 3s" in owner_client.get(address("participants", study)).text

    override_inclusion(participant=panel["flat"], included=None, reason="Undone", user=owner)
    assert exported_rows(study, "participants", owner)[1]["reason_by_hand"] is None
    withdraw(participant=panel["flat"])
    assert (panel["flat"].flags, listed(flag="some")) == ("", [])


def test_a_worker_finds_a_large_studys_flags(panel, listed, monkeypatch):
    monkeypatch.setattr("survey.models.participant.MANY_JUDGMENTS", 10)
    assert listed(flag="some") == []
    run_all_jobs()
    assert listed(flag="some") == ["flat"]


def test_counts_agree_when_the_unfinished_are_decided_by_hand(study, panel, owner, listed):
    for number, verdict in enumerate([True, False, None]):
        person = take_part(study, f"{number}" * 24, stop_after=3)
        override_inclusion(participant=person, included=verdict, reason="Seen", user=owner)
    counts = count_participants(study)
    assert (counts.included, counts.excluded, counts.finished + counts.unfinished_by_hand) == (
        3,
        1,
        4,
    )
    shown = [len(listed(analysis=which)) for which in ("included", "excluded", "left_out")]
    assert shown == [3, 1, 2]
