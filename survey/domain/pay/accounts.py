"""One person's ledger entries, and where their pay stands."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from django.db.models import QuerySet

from survey.models import LedgerEntry, Participant

# A participant's number or, once they are erased, the erasure's.
AccountKey = tuple[int | None, int | None]


def net(entries: Iterable[LedgerEntry]) -> int:
    return sum(entry.amount for entry in entries)


@dataclass(frozen=True)
class Account:
    """One person's entries, oldest first.

    Their fee goes out whole, with any difference in the recruiter's reward, unless all their pay
    was reversed. Their bonus and adjustments, the extras, go out as one amount, so those wait until
    together they are above zero.
    """

    entries: Sequence[LedgerEntry] = ()

    @classmethod
    def of(cls, participant: Participant) -> Self:
        return cls(list(participant.ledger.select_related("batch").order_by("pk")))

    @property
    def waiting(self) -> list[LedgerEntry]:
        return [entry for entry in self.entries if not entry.batch_id]

    @property
    def extras(self) -> list[LedgerEntry]:
        return [entry for entry in self.entries if entry.is_extra]

    @property
    def fee(self) -> LedgerEntry | None:
        return next((entry for entry in self.entries if entry.is_fee and entry.amount), None)

    @property
    def waiting_fee(self) -> LedgerEntry | None:
        return self.fee if self.fee and not self.fee.batch_id else None

    @property
    def fee_parts(self) -> list[LedgerEntry]:
        """The waiting entries that go whichever way the fee goes."""
        top_up = LedgerEntry.Kind.TOP_UP
        return [entry for entry in self.waiting if not entry.is_extra and entry.kind != top_up]

    @property
    def by_recruiter(self) -> int:
        """What the recruiter has paid or will pay for their submission, and not in bonuses."""
        return net(entry for entry in self.entries if not entry.in_bonus_line)

    @property
    def approved_fee(self) -> LedgerEntry | None:
        """Their fee, if the ledger says that the recruiter has paid it."""
        fee = self.fee
        return fee if fee and not fee.as_bonus and fee.batch and fee.batch.paid_at else None

    @property
    def is_fee_made_up(self) -> bool:
        """After their batch was marked paid, an owner added exactly the fee again."""
        if not ((fee := self.approved_fee) and fee.batch and (paid_at := fee.batch.paid_at)):
            return False
        since = (one for one in self.extras if one.author_id and one.created_at > paid_at)
        return net(self.extras) >= fee.amount and any(one.amount == fee.amount for one in since)

    @property
    def extras_sent(self) -> int:
        return net(entry for entry in self.extras if entry.batch_id)

    @property
    def in_open_batch(self) -> bool:
        return any(entry.batch and not entry.batch.paid_at for entry in self.entries)

    @property
    def is_withheld(self) -> bool:
        """An owner reversed it all. Setting off an advance, which can too, has no author."""
        return bool(self.waiting_fee and net(self.waiting) <= 0 and self.entries[-1].author_id)

    @property
    def is_fee_part_sent(self) -> bool:
        """Some of the fee has gone in a bonus line, so sending all of it would pay that twice."""
        return bool(self.waiting_fee) and self._is_ahead

    @property
    def is_fee_a_bonus(self) -> bool:
        """Whether it goes in a bonus line, so that the recruiter must not pay it too."""
        return bool(self.fee and (self.fee.as_bonus or self.is_fee_part_sent))

    @property
    def held_back(self) -> list[LedgerEntry]:
        """The waiting entries that no batch takes. Together they are never above zero."""
        if (self.waiting_fee or self._is_ahead) and net(self.waiting) <= 0:
            return self.waiting
        extras = [entry for entry in self.waiting if entry.is_extra]
        return extras if net(extras) <= 0 and not self._is_ahead else []

    @property
    def _is_ahead(self) -> bool:
        """They were sent more in extras than they have earned in them."""
        return self.extras_sent > max(net(self.extras), 0)


def accounts(entries: QuerySet[LedgerEntry]) -> dict[AccountKey, Account]:
    own: dict[AccountKey, list[LedgerEntry]] = defaultdict(list)
    for entry in entries.select_related("batch").order_by("pk"):
        own[entry.participant_id, entry.erasure].append(entry)
    return {payee: Account(entries) for payee, entries in own.items()}
