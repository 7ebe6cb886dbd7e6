"""Participants whose pay is known in advance, and reading researchers' pages."""

import html
import re
import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection
from django.urls import reverse

from survey.models import Participant
from survey.rules.refusal import Refusal
from tests.support.participants import take_part


def rightly(case):
    return {"bail": "no" if case.values["two_year_recid"] else "yes"}


def wrongly(case):
    return {"bail": "yes" if case.values["two_year_recid"] else "no"}


def finisher(study, pid, right=True, minutes=60, **options):
    """Gets every bail decision right or every one wrong: with six cases, a bonus of 60 or 0."""
    participant = take_part(study, pid=pid, answer=rightly if right else wrongly, **options)
    Participant.objects.filter(pk=participant.pk).update(seconds=minutes * 60)
    return Participant.objects.get(pk=participant.pk)


def add_rows(study, count=1, **fields):
    """Participants with running totals and no answers."""
    fields = {"origin": "live", "status": "finished", **fields}
    people = [Participant(study=study, protocol=study.protocol, **fields) for _ in range(count)]
    for person in people:
        person.key = person.public_id
    return Participant.objects.bulk_create(people)


def address(name, study, *rows):
    return reverse(f"admin:{name}", args=[study.slug, *(row.public_id for row in rows)])


def words(response):
    """A page's text, with single spaces between its words."""
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def at_once(*calls):
    """Run each call in a thread of its own, and return what each returned or was refused with."""
    start = threading.Barrier(len(calls))

    def run(call):
        try:
            start.wait()
            return call()
        except Refusal as refusal:
            return refusal
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))
