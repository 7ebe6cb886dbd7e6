"""Going through an order of pages, which people and simulated participants do alike."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from survey.domain.taking_part.blocks import PAGES
from survey.domain.taking_part.page import History, Page
from survey.models import Origin, Progress, Protocol, Status
from survey.rules.records import Record
from survey.rules.slots import Slot


@dataclass(frozen=True)
class Order:
    protocol: Protocol
    condition: str
    slots: Sequence[Slot]
    origin: str
    participant_id: int | None
    seed: str

    def page_at(self, position: int, settled: str = "") -> Page:
        slot = json.loads(settled) if settled else self.slots[position - 1]
        page = PAGES[slot["kind"]]
        return page(self.protocol, self.condition, slot, position, self.participant_id, self.seed)

    def page_after(self, progress: Progress) -> Page:
        """The first page that someone who is still at work has not submitted."""
        return self.page_at(progress.pages_done + 1, progress.settled_slot)

    def has_more(self, progress: Progress) -> bool:
        return progress.status == Status.STARTED and progress.pages_done < len(self.slots)

    def number_of(self, position: int) -> int:
        """As the participant counts pages, to whom a second try is no new page."""
        return position - sum(at <= position for at in self._uncounted)

    def turn(
        self, page: Page, answers: Mapping[str, str], progress: Progress, unsaved: Sequence[Record]
    ) -> Progress:
        """How far someone has got once they submit this page, with the next one settled."""
        progress = page.advance(
            progress._replace(pages_done=page.position, settled_slot=""), answers
        )
        history = History(self.participant_id, self.origin == Origin.LIVE, unsaved)
        while self.has_more(progress):
            following = self.page_after(progress)
            if (slot := following.settle(history)) == following.slot:
                break
            if slot is not None:
                return progress._replace(settled_slot=json.dumps(slot))
            progress = progress._replace(pages_done=following.position)
        return progress

    @cached_property
    def _uncounted(self) -> list[int]:
        slots = enumerate(self.slots, 1)
        return [at for at, slot in slots if not PAGES[slot["kind"]].is_counted(slot)]
