"""Giving each newcomer the condition and the cases that have been used least."""

from collections import Counter, defaultdict
from random import Random

from django.db.models import Count

from survey.models import Origin, PageOrder, Participant, Protocol
from survey.rules.ordering import Slot, draw_slots, least_used


class Allocation:
    """Counts finishers and those still at work, so a dropout's place is soon given out again."""

    def __init__(self, protocol: Protocol, origin: Origin) -> None:
        self.protocol = protocol
        holders = Participant.objects.filter(
            study=protocol.study_id, origin=origin
        ).holding_places()
        self.condition_uses: Counter[str] = Counter()
        if protocol.instrument.conditions:
            self.condition_uses.update(dict(holders.values_list("condition").annotate(Count("pk"))))
        self.case_uses: dict[str, Counter[str]] = defaultdict(Counter)
        if protocol.cases_each < len(protocol.case_keys):
            orders = PageOrder.objects.filter(participant__in=holders)
            for condition, pages in orders.values_list("participant__condition", "slots"):
                self.case_uses[condition].update(p["case"] for p in pages if p.get("showing") == 1)

    def assign(self, random: Random, condition: str = "") -> tuple[str, list[Slot]]:
        """The next participant's condition, unless one is given, and their pages."""
        protocol = self.protocol
        if not condition and (keys := [arm.key for arm in protocol.instrument.conditions]):
            (condition,) = least_used(keys, self.condition_uses, 1, random)
        uses = self.case_uses[condition]
        cases = least_used(protocol.case_keys, uses, protocol.cases_each, random)
        self.condition_uses[condition] += 1
        uses.update(cases)
        return condition, draw_slots(protocol.instrument, cases, random)
