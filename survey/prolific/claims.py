"""What the ledger, and what has been sent, say of each person who is to be paid."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from survey.models import LedgerEntry, Transfer
from survey.prolific.models import ProlificStudy, ProlificSubmission
from survey.prolific.rules import APPROVED, PAYS_FEE
from survey.prolific.verdicts import Claim


@dataclass(frozen=True)
class Payee:
    pk: int
    public_id: str
    entries: list[LedgerEntry]  # those to pay now
    claim: Claim
    transfers: list[Transfer]  # in any batch
    submissions: list[ProlificSubmission]  # the one to pay comes first

    @property
    def submission(self) -> ProlificSubmission:
        return self.submissions[0]

    @property
    def transfer(self) -> Transfer | None:
        """The one that pays these entries' bonus, or may."""
        own = (one for one in self.transfers if one.batch_id == self.entries[0].batch_id)
        return next((one for one in own if one.state != Transfer.State.FAILED), None)

    @property
    def is_paid(self) -> bool:
        is_sent = self.transfer and self.transfer.state != Transfer.State.UNKNOWN
        status = self.submission.status if self.submissions else ""
        return self.claim.is_fee_paid(status) and bool(is_sent or sum(self.claim.now) <= 0)

    @property
    def shown_at(self) -> datetime | None:
        """When their line was last put before an owner, in this batch or a discarded one."""
        times = [one.shown_at for one in self.entries]
        times += [one.batch.lines_shown_at for one in self.entries if one.batch]
        return max(filter(None, times), default=None)

    def bonus_earned_since(self, time: datetime) -> int:
        return sum(
            one.amount for one in self.entries if one.in_bonus_line and one.created_at > time
        )


def payees_of(link: ProlificStudy, entries: QuerySet[LedgerEntry]) -> list[Payee]:
    """The people behind a batch's entries, or behind those that are due."""
    people, chosen = entries.values("participant"), set(entries.values_list("pk", flat=True))
    ledgers, transfers, submissions = defaultdict(list), defaultdict(list), defaultdict(list)
    whole = LedgerEntry.objects.filter(participant__in=people)
    for entry in whole.select_related("batch", "participant").order_by("created_at", "pk"):
        ledgers[entry.participant].append(entry)
    for transfer in Transfer.objects.filter(participant__in=people).order_by("pk"):
        transfers[transfer.participant_id].append(transfer)
    synced = link.submissions.filter(identity__participant__in=people).select_related("identity")
    for row in sorted(synced, key=_precedence):
        submissions[row.identity and row.identity.participant_id].append(row)
    return [
        Payee(
            pk=person.pk,
            public_id=person.public_id,
            entries=now,
            claim=_claim(
                now, [one for one in ledger if one.pk not in chosen], transfers[person.pk]
            ),
            transfers=transfers[person.pk],
            submissions=submissions[person.pk],
        )
        for person, ledger in ledgers.items()
        if person and (now := [one for one in ledger if one.pk in chosen])
    ]


def _precedence(row: ProlificSubmission) -> tuple[bool, bool, bool, int]:
    """Of one person's several, so that no second is approved."""
    is_other = not row.identity or row.identity.submission_id.lower() != row.remote_id.lower()
    return row.status not in APPROVED, row.status not in PAYS_FEE, is_other, row.pk


def _claim(now: list[LedgerEntry], others: list[LedgerEntry], transfers: list[Transfer]) -> Claim:
    gone = {one.batch_id for one in transfers if one.state != Transfer.State.FAILED}
    earlier, later = 0, []
    for entry in (one for one in others if one.in_bonus_line):
        if entry.batch and (entry.batch.paid_at or entry.batch_id in gone):
            earlier += entry.amount
        else:
            later.append(entry.amount)
    amounts = [entry.amount for entry in now if entry.in_bonus_line]
    if (fee := next((entry for entry in now if entry.is_fee), None)) is None:
        return Claim(None, amounts, earlier, later)
    if fee.as_bonus:
        return Claim("bonus", amounts, earlier, later)
    return Claim("approval" if fee.kind == fee.Kind.BASE else "code", amounts, earlier, later)
