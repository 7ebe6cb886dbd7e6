"""Giving each newcomer the condition and the cases that have been used least.

Only those who hold a place count, so a dropout's share is soon given out again. Live participants
are counted in running tallies, which are changed only under the study's lock.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from random import Random
from typing import Self

from django.db.models import Count, F, Q, QuerySet, Sum, Value

from survey.domain.fieldwork.screening import included
from survey.domain.pay.ledger import IS_BASE, deducted_accounts
from survey.domain.taking_part.blocks import Assignment, draw_slots
from survey.models import LedgerEntry, Origin, Participant, Protocol, Status, Study, Tally
from survey.models.participant import IS_LIVE, active, lapsed
from survey.rules.sampling import least_used
from survey.rules.slots import Slot, entries_of

# So that a crowd's lapsing does not hold up the one who arrives next.
MOST_CORRECTED_AT_ONCE = 100
# From so many raters a case, one fewer matters little.
MANY_RATERS = 30
# Finding the excluded among more people than this would slow every enrolment.
MOST_SEARCHED = 2_000
# What an excluded rater still counts for: only enough to break ties, since they may be let back in.
EXCLUDED_RATER = 0.01


class Allocation:
    def __init__(self, protocol: Protocol, tallies: Iterable[Tally] = ()) -> None:
        self.protocol = protocol
        self._tallies = {tally.condition: tally for tally in tallies}
        self._changed: set[str] = set()
        self._earlier: dict[str, int] = {}
        self._live_study: Study | None = None

    @classmethod
    def of_live(cls, study: Study) -> Self:
        """From the stored tallies, put right for those who have lost or regained a place."""
        allocation = cls(study.protocol, study.tallies.all())
        allocation.toggle(_miscounted(study)[:MOST_CORRECTED_AT_ONCE])
        allocation._set_aside(study.participants.filter(is_tallied=True))
        allocation._live_study = study
        return allocation

    @classmethod
    def of_rehearsal(cls, study: Study, origin: Origin) -> Self:
        """Counted afresh, and never saved: previews are few, and simulations come in bulk."""
        allocation = cls(study.protocol)
        holders = study.participants.filter(origin=origin).holding_places()
        for condition, slots in holders.values_list("condition", "order__slots").iterator():
            allocation._count(condition, slots, +1)
        allocation._set_aside(holders)
        return allocation

    def assign(
        self, random: Random, condition: str = "", *, is_preview: bool = False
    ) -> tuple[str, list[Slot]]:
        """The next participant's condition, unless one is given, and their order."""
        protocol = self.protocol
        if not condition and (keys := [arm.key for arm in protocol.instrument.conditions]):
            people = {key: self._tally(key).people - self._earlier.get(key, 0) for key in keys}
            (condition,) = least_used(keys, people, 1, random)
        cases = least_used(protocol.case_keys, self._raters(condition), protocol.cases_each, random)
        assignment = Assignment(
            protocol.instrument,
            random,
            condition,
            cases,
            protocol.practice_keys,
            protocol.case_keys,
            is_preview,
        )
        slots = draw_slots(assignment)
        self._count(condition, slots, +1)
        return condition, slots

    def toggle(self, people: QuerySet[Participant]) -> None:
        """Count those who are not in the tallies, and take out those who are."""
        # A long order of comparisons is slow to read, and has no case to count.
        orders = "order__slots" if self.protocol.cases_each else Value("")
        rows = people.values_list("pk", "is_tallied", "condition", orders)
        toggled = []
        for pk, is_tallied, condition, slots in rows:
            self._count(condition, slots, -1 if is_tallied else +1)
            toggled.append(pk)
        if toggled:
            Participant.objects.filter(pk__in=toggled).update(is_tallied=~F("is_tallied"))

    def save(self) -> None:
        for condition in self._changed:
            self._tallies[condition].save()

    def _set_aside(self, holders: QuerySet[Participant]) -> None:
        """Those who came before the last condition was added no longer count toward the balance.

        Otherwise it would take every newcomer, and none of them could be compared with anyone.
        """
        protocol, arms = self.protocol, set(self.protocol.instrument.arms)
        if protocol.version > 1 and len(arms) > 1:
            versions = Protocol.objects.filter(study=protocol.study_id)
            keys = versions.values_list("pk", "content__conditions")
            earlier = [pk for pk, then in keys if {arm["key"] for arm in then or ()} != arms]
            counts = holders.filter(protocol__in=earlier).values_list("condition")
            self._earlier = dict(counts.annotate(Count("pk")).order_by())

    def _raters(self, condition: str) -> Mapping[str, float]:
        """For each case. An excluded finisher keeps their place, but their cases go out again.

        They still count in their condition, or one that excluded everyone would take everyone.
        """
        tally, protocol, study = self._tally(condition), self.protocol, self._live_study
        raters, is_subset = tally.cases, 0 < protocol.cases_each < len(protocol.case_keys)
        if not (study and is_subset and 0 < tally.people <= MOST_SEARCHED):
            return raters
        if max(raters.values(), default=0) >= MANY_RATERS:
            return raters
        finishers = study.participants.filter(
            IS_LIVE, is_tallied=Value(True), status=Status.FINISHED, condition=condition
        )
        orders = finishers.exclude(included(study.policy)).values_list("order__slots", flat=True)
        lost = Counter(case for slots in orders for case in set(entries_of(slots or (), "case")))
        return {case: count - lost[case] * (1 - EXCLUDED_RATER) for case, count in raters.items()}

    def _tally(self, condition: str) -> Tally:
        if condition not in self._tallies:
            self._tallies[condition] = Tally(study_id=self.protocol.study_id, condition=condition)
        return self._tallies[condition]

    def _count(self, condition: str, slots: list[Slot] | None, change: int) -> None:
        tally = self._tally(condition)
        tally.people += change
        for case in set(entries_of(slots or (), "case")):
            tally.cases[case] = tally.cases.get(case, 0) + change
        self._changed.add(condition)


def places_taken(study: Study) -> int:
    """What the quota is held against: those at work, and finishers unless their pay is withheld.

    A finisher who withdrew or was erased is still paid, and so keeps their place.
    """
    accounts = deducted_accounts(study).values()
    withheld = [one.fee.kind for one in accounts if one.fee and one.is_withheld]
    freed = withheld.count(LedgerEntry.Kind.BASE) + study.recruiter.places_returned(study)
    return _holding(study) + _paid_and_gone(study) - freed


def is_full(study: Study) -> bool:
    if study.quota is None or _holding(study) + _paid_and_gone(study) < study.quota:
        return False  # without a look at whose pay is withheld
    return places_taken(study) >= study.quota


def _paid_and_gone(study: Study) -> int:
    withdrawn = study.participants.filter(IS_LIVE, is_tallied=Value(False), status=Status.WITHDRAWN)
    fees = LedgerEntry.objects.filter(IS_BASE, amount__gt=0)
    erased = fees.filter(study=study, participant=None).count() if study.erased_count else 0
    return erased + fees.filter(participant__in=withdrawn).count()


def _holding(study: Study) -> int:
    tallied = study.tallies.aggregate(people=Sum("people", default=0))["people"]
    miscounted = _miscounted(study).values_list("is_tallied", flat=True)
    return tallied + sum(-1 if is_tallied else +1 for is_tallied in miscounted)


def release_places(study: Study, people: QuerySet[Participant]) -> None:
    """Take people out of the tallies, while their orders can still be read."""
    allocation = Allocation(study.protocol, study.tallies.all())
    allocation.toggle(people.filter(is_tallied=True))
    allocation.save()


def note_replacements(study: Study, replaced: QuerySet[Participant]) -> None:
    """Under the study's lock. A replacement comes long before the place would have lapsed."""
    study.participants.filter(is_replaced=True).exclude(pk__in=replaced).update(is_replaced=False)
    newly = replaced.filter(is_replaced=False)
    release_places(study, newly)
    newly.update(is_replaced=True)


def _miscounted(study: Study) -> QuerySet[Participant]:
    """Those whose place has been lost or regained since the tallies were last put right."""
    # Each alternative is one range of the index `places`. A bare True would not be compared.
    tallied, untallied = (
        Q(study=study, origin=Origin.LIVE, is_tallied=Value(flag)) for flag in (True, False)
    )
    return Participant.objects.filter(
        (tallied & lapsed())
        | (tallied & Q(status=Status.SCREENED_OUT))
        | (untallied & active() & Q(is_replaced=False))
        | (untallied & Q(status=Status.FINISHED))
    )
