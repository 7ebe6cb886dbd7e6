from base64 import b64encode

import pytest

from survey.domain.fieldwork.erasure import erase_participant
from survey.domain.taking_part.simulation import simulate
from tests.support.api import api_client, csv_rows, error_of
from tests.support.participants import take_part

STUDY = "/api/v1/studies/trial/"


@pytest.fixture
def api(owner):
    return api_client(owner)


def read_pages(api, address):
    rows = []
    while address:
        page = api.get(address).json()
        rows, address = rows + page["results"], page["next"]
    return rows


def test_a_study_tells_its_questions_and_counts_but_no_code(study, api):
    simulate(study=study, count=2)
    response = api.get(STUDY)
    body = response.json()
    assert (body["role"], body["counts"]["simulated"], body["case_set"]) == ("owner", 2, "made-up")
    assert body["questions"][1]["options"][0] == {"key": "yes", "label": "Yes"}
    assert study.protocol.instrument.codes.completed not in response.text
    assert "no-store" in response["Cache-Control"]
    assert read_pages(api, "/api/v1/studies/?state=open") == [body]
    assert read_pages(api, "/api/v1/studies/?state=draft") == []


def test_cases(study, make_study, api):
    everything = read_pages(api, f"{STUDY}cases/")
    assert [row["case"] for row in everything] == [str(number) for number in range(1, 301)]
    sample = read_pages(api, f"{STUDY}cases/?in_sample=true")
    assert {row["case"] for row in sample} == set(study.protocol.case_keys)
    assert len(read_pages(api, f"{STUDY}cases/?in_sample=false")) == 294
    assert read_pages(api, f"{STUDY}cases/?case=7") == [everything[6]]
    make_study("whole", sample={"method": "all"})
    assert read_pages(api, "/api/v1/studies/whole/cases/?in_sample=false") == []


def test_participants_and_their_filters(study, api):
    pid = "5f3c9d2e1a4b6c7d8e9f0a1b"
    unfinished = take_part(study, pid=pid, stop_after=2)
    simulate(study=study, count=2)

    def keys(query):
        return [row["participant"] for row in read_pages(api, f"{STUDY}participants/?{query}")]

    assert keys("included=true") == keys("origin=simulated") == ["sim-001", "sim-002"]
    assert keys("included=false") == keys("status=started") == [unfinished.key]
    response = api.get(f"{STUDY}participants/?participant={unfinished.key}")
    assert response.json()["results"][0]["exclusion_reasons"] == ["did not finish"]
    assert pid not in response.text


def test_judgments_agree_with_the_export(study, make_study, api):
    simulate(study=study, count=3)
    simulate(study=make_study("other"), count=1)
    listed = read_pages(api, f"{STUDY}judgments/?page_size=5")
    assert study.activity.filter(text__startswith="Read judgments").count() == 1
    export = api.get(f"{STUDY}exports/judgments.csv", headers={"Accept": "text/csv"})
    assert export.streaming
    exported = csv_rows(export.getvalue())
    assert len(listed) == 18
    for row, line in zip(listed, exported, strict=True):
        expected = {"participant": row["participant"], "case": row["case"], **row["answers"]}
        assert expected.items() <= line.items()
    one = f"participant=sim-002&case={listed[7]['case']}"
    assert read_pages(api, f"{STUDY}judgments/?{one}") == [listed[7]]


def test_paging_is_stable_while_rows_come_and_go(study, owner, api):
    first, *_ = simulate(study=study, count=4)
    page = api.get(f"{STUDY}participants/?page_size=2").json()
    erase_participant(participant=first, user=owner)
    late = take_part(study, stop_after=1)
    rows = page["results"] + read_pages(api, page["next"])
    assert [row["participant"] for row in rows] == [*(f"sim-00{n}" for n in range(1, 5)), late.key]


def test_queries_do_not_grow_with_the_page(study, api, django_assert_max_num_queries):
    simulate(study=study, count=20)
    for name in ("participants", "judgments", "cases"):
        with django_assert_max_num_queries(9):
            assert len(api.get(f"{STUDY}{name}/").json()["results"]) >= 20


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("exports/judgments.csv?include=true", "Choose from included, condition."),
        ("exports/judgments.csv?included=maybe", "included: Must be a valid boolean."),
        ("exports/judgments.csv?condition=a", "This study has none."),
        ("participants/?status=started&status=finished", "status: Give this once."),
        ("judgments/?case=%00", "case: Null characters"),
        ("cases/?cursor=%ff", "cursor: Follow"),
        (f"cases/?cursor={b64encode(b'p=x').decode()}", "cursor: Follow"),
        ("?page_size=1", "This address takes none."),
    ],
)
def test_bad_filters_are_refused(study, api, address, message):
    status, code, text = error_of(api.get(STUDY + address))
    assert (status, code) == (400, "invalid")
    assert message in text
