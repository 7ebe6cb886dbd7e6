from django.db import connection
from django.test.utils import CaptureQueriesContext

from survey.domain.taking_part.simulation import simulate
from tests.support.participants import filled_in, take_part


def statements_for_an_answer(client, participant):
    """The POST and the next page, once the process has seen the study's cases."""
    assert participant.order.slots[participant.pages_done]["kind"] == "case"
    form = filled_in(client.get(participant.resume_path).text)
    with CaptureQueriesContext(connection) as queries:
        page = client.post(participant.resume_path, form, follow=True)
    assert filled_in(page.text)["_page"] == str(participant.pages_done + 2)
    logged = (query["sql"].removeprefix("1 times: ") for query in queries)
    return [sql.split()[0] for sql in logged if "SAVEPOINT" not in sql]


def test_an_answer_takes_the_same_few_queries_however_large_the_study(client, make_study):
    study = make_study(cases=20, attention_checks=[])
    take_part(study)
    early = statements_for_an_answer(client, take_part(study, stop_after=3))
    simulate(study=study, count=10)
    late = statements_for_an_answer(client, take_part(study, stop_after=18))
    writes = ["WITH"] if connection.vendor == "postgresql" else ["UPDATE", "INSERT"]
    assert early == late == ["SELECT", *writes, "SELECT"]
