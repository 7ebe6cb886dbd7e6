"""Storing whole sets of answers that were not given in a browser here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db import transaction

from survey.domain.fieldwork.flagging import flag_for_screening
from survey.domain.taking_part.storing import BATCH_SIZE, store_answers
from survey.models import Origin, PageOrder, Participant, Status, Study
from survey.rules.records import AdvisedAnswers, CaseAnswers, PageAnswers, Record
from survey.rules.slots import Slot


@dataclass
class Respondent:
    key: str
    records: list[Record] = field(default_factory=list)
    status: Status = Status.FINISHED
    condition: str = ""
    checks_failed: int = 0
    seconds: float | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    demographics: dict[str, str] = field(default_factory=dict)
    slots: Sequence[Slot] = ()


@transaction.atomic
def add_respondents(
    *, study: Study, respondents: Iterable[Respondent], origin: Origin = Origin.IMPORTED
) -> list[Participant]:
    """Store new respondents, already checked, with their answers."""
    answered, orders = [], []
    for respondent in respondents:
        about = dict(vars(respondent))
        records, slots = about.pop("records"), about.pop("slots")
        judged = sum(not isinstance(one, PageAnswers | AdvisedAnswers) for one in records)
        participant = Participant(
            study=study, protocol=study.protocol, origin=origin, cases_judged=judged, **about
        )
        answered.append((participant, records))
        if slots:
            orders.append(PageOrder(participant=participant, slots=slots))
    participants = [participant for participant, _ in answered]
    Participant.objects.bulk_create(participants, batch_size=BATCH_SIZE)
    PageOrder.objects.bulk_create(orders, batch_size=100)
    add_answers(study=study, answered=answered)
    return participants


def add_answers(*, study: Study, answered: Sequence[tuple[Participant, Sequence[Record]]]) -> None:
    records = (one for _, own in answered for one in own)
    if any(isinstance(one, CaseAnswers) and one.task is not None for one in records):
        study.has_tasks = True
        study.save(update_fields=["has_tasks"])
    store_answers(case_set=study.case_set, answered=[(who.pk, own) for who, own in answered])
    flag_for_screening(study, study.policy, [who for who, _ in answered if not who.is_model])
