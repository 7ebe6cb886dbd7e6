"""Storing whole sets of answers that were not given in a browser here."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.db import transaction

from survey.domain.earnings import earnings
from survey.models import Judgment, LedgerEntry, Origin, Participant, Status, Study
from survey.rules.columns import as_text


class CaseAnswers(NamedTuple):
    case: str
    answers: Mapping[str, str]
    showing: int = 1
    position: int | None = None
    seconds: float | None = None
    submitted_at: datetime | None = None


@dataclass
class Respondent:
    key: str
    judgments: list[CaseAnswers] = field(default_factory=list)
    status: Status = Status.FINISHED
    condition: str = ""
    checks_failed: int = 0
    seconds: float | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None


@transaction.atomic
def add_respondents(
    *, study: Study, respondents: Iterable[Respondent], origin: Origin = Origin.IMPORTED
) -> list[Participant]:
    """Store new respondents, already checked, with their judgments and what they would earn."""
    outcome = study.case_set.outcome
    cases = {
        key: (pk, as_text(values[outcome.name]) if outcome else None)
        for key, pk, values in study.case_set.cases.values_list("key", "pk", "values").iterator()
    }
    participants = []
    for respondent in respondents:
        participant = Participant.objects.create(
            study=study,
            protocol=study.protocol,
            key=respondent.key,
            origin=origin,
            status=respondent.status,
            condition=respondent.condition,
            cases_judged=len(respondent.judgments),
            checks_failed=respondent.checks_failed,
            seconds=respondent.seconds,
            started_at=respondent.started_at,
            finished_at=respondent.finished_at,
        )
        Judgment.objects.bulk_create(
            Judgment(
                participant_id=participant.pk,
                case_id=cases[given.case][0],
                answers=given.answers,
                showing=given.showing,
                position=given.position,
                seconds=given.seconds,
                submitted_at=given.submitted_at,
            )
            for given in respondent.judgments
        )
        if respondent.status == Status.FINISHED:
            firsts = (given for given in respondent.judgments if given.showing == 1)
            judged = ((given.answers, cases[given.case][1]) for given in firsts)
            LedgerEntry.objects.bulk_create(
                earnings(
                    participant=participant, instrument=study.protocol.instrument, judged=judged
                )
            )
        participants.append(participant)
    return participants
