"""What the plain SQL behind every answer saves, beside the same queries through the ORM.

python -m benchmarks.serving.plain_sql sqlite|postgresql
"""

import argparse
import json

from benchmarks.serving.harness import DATABASES, STUDY, print_table, site

MEASURE = f"""
import json, time
from django.db import transaction
from survey.domain.taking_part import queries, storing
from survey.management.base import find_study
from survey.models import PageAnswer, Participant, Progress
from survey.rules.records import PageAnswers
from tests.support.participants import take_part

def read_progress(token):
    fields = Participant.objects.values_list("public_id", *Progress._fields)
    public_id, *values = fields.get(token=token)
    return public_id, Progress(*values)

@transaction.atomic
def store_answers(case_set, answered, turn):
    row = Participant.objects.filter(pk=person.pk, status="started", pages_done=before.pages_done)
    if row.update(pages_done=turn.after.pages_done):
        PageAnswer.objects.create(participant=person, **answered[0][1][0]._asdict())

person = take_part(find_study("{STUDY}"), stop_after=0)
ways = {{
    "SQL": (queries.read_progress, storing.store_answers), "ORM": (read_progress, store_answers)
}}
spent = dict.fromkeys(ways, 0)
for way in [*ways] * 1_000:
    (read, store), start = ways[way], time.process_time()
    _, before = read(person.token)
    after = before._replace(pages_done=before.pages_done + 1)
    answered = [(person.pk, [PageAnswers("instructions", {{}}, position=after.pages_done)])]
    store(case_set=person.study.case_set, answered=answered, turn=storing.Turn(before, after))
    assert read(person.token)[1] == after
    spent[way] += time.process_time() - start
print(json.dumps(spent))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=DATABASES)
    with site(parser.parse_args().database) as (deployment, _):
        spent = json.loads(deployment.python(f"exec({MEASURE!r}, {{}})"))
    # Seconds for a thousand answers are milliseconds for one.
    print_table([{"queries": way, "CPU ms an answer": spent[way]} for way in spent])


if __name__ == "__main__":
    main()
