"""A protocol is a list of blocks, each of which gives a run of pages."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, ClassVar, TypeVar

from django.db.models import QuerySet

from survey.domain.taking_part.page import Page
from survey.models import Participant, Protocol
from survey.rules import sections
from survey.rules.checklist.item import Design, Item
from survey.rules.instrument import Instrument
from survey.rules.slots import Slot, digest_of

if TYPE_CHECKING:
    from survey.exports.catalogue import Export

NEWCOMERS = 20  # whose pages a language model gets, in a study that nobody has answered


@dataclass(frozen=True)
class Assignment:
    """What a newcomer's pages are drawn from. Cases are given by their ids."""

    instrument: Instrument
    random: Random
    condition: str = ""
    cases: Sequence[str] = ()  # theirs to judge
    practice: Sequence[str] = ()
    sample: Sequence[str] = ()  # the whole study's
    is_preview: bool = False
    wordings_used: Counter[str] = field(default_factory=Counter)  # by the pages drawn so far

    @cached_property
    def layout(self) -> Slot:
        """For every slot that shows a case: any order of a table's rows, by their usual places."""
        if self.instrument.layout != "table" or not self.instrument.shuffle_rows:
            return {}
        places = range(len(self.instrument.columns_shown(self.condition)))
        return {"rows": " ".join(map(str, self.random.sample(places, len(places))))}


@dataclass(frozen=True)
class ModelAssignment:
    """What a language model's pages in one condition are drawn from."""

    protocol: Protocol
    condition: str
    cases: Sequence[str]  # to judge one by one
    most_drawn: int  # of pages that differ from one participant to the next

    @property
    def people(self) -> QuerySet[Participant]:
        """Those whose pages it should get."""
        answered = Participant.objects.filter(study=self.protocol.study_id)
        return answered.without_models().usable().filter(condition=self.condition)

    def newcomer(self, seed: object = 0) -> Assignment:
        """The same seed gives the same pages, so that asking again asks nothing new."""
        protocol, random = self.protocol, Random(f"{self.condition} {seed}")
        cases = random.sample(protocol.case_keys, min(protocol.cases_each, len(protocol.case_keys)))
        return Assignment(
            protocol.instrument, random, self.condition, cases, sample=protocol.case_keys
        )

    def laid_out(self, slot: Slot) -> Slot:
        """With a table's rows shuffled for this page, as they are for each person."""
        instrument = self.protocol.instrument
        if instrument.layout != "table":
            return slot
        return slot | Assignment(instrument, Random(digest_of(slot)), self.condition).layout

    def choose(
        self, answered: Iterable[Slot], draw: Callable[[Assignment], list[Slot]]
    ) -> list[Slot]:
        """Some of the pages that people have `answered`, or else of those that newcomers get."""
        newcomers = map(self.newcomer, range(NEWCOMERS))
        slots = list(answered) or [slot for one in newcomers for slot in draw(one)]
        distinct = {digest_of(slot): slot for slot in slots}
        return [distinct[digest] for digest in sorted(distinct)[: self.most_drawn]]


class Block:
    key: ClassVar[str]  # of its settings in a definition, and in its editor's address
    place: ClassVar[int]  # the lowest comes first
    pages: ClassVar[Mapping[str, type[Page]]]  # by the kind that slots are stored with
    settings: ClassVar[type[sections.Section] | None] = None
    exports: ClassVar[Mapping[str, "Export"]] = {}

    # With a title, it has a part on the Design tab. Its editor is made from its settings,
    # unless it gives the dotted path of an `Editor`.
    title: ClassVar[str] = ""
    lead: ClassVar[str] = ""
    editor: ClassVar[str] = ""

    def plan(self, assignment: Assignment) -> list[Slot]:
        """A slot for each page that this participant may get. `Page.settle` has the last word."""
        raise NotImplementedError

    def plan_for_model(self, assignment: ModelAssignment) -> list[list[Slot]]:
        """Runs of pages. Each is a conversation, in which a model recalls nothing of the others.

        A run that asks nothing, such as the instructions, opens every later conversation.
        """
        return [self.plan(assignment.newcomer())]

    def place_in(self, instrument: Instrument) -> int:
        return self.place

    def prepare(self, slots: Iterable[Slot], protocol: Protocol) -> None:
        """Store anything that its slots refer to. The study is locked."""

    def checklist(self, design: Design) -> Iterator[Item]:
        yield from ()

    def suits(self, instrument: Instrument) -> bool:
        """Whether the rest of a design allows it. If not, the Design tab does not offer it."""
        return True

    def summary(self, instrument: Instrument) -> str:
        """For the Design tab."""
        return "Included." if self.key in instrument.sections else "None."

    def methods(self, instrument: Instrument) -> Iterator[str]:
        """Sentences for the methods of a report."""
        yield from ()


BLOCKS: dict[str, Block] = {}
PAGES: dict[str, type[Page]] = {}
SomeBlock = TypeVar("SomeBlock", bound=type[Block])


def register(block: SomeBlock) -> SomeBlock:
    BLOCKS[block.key] = block()
    PAGES.update(block.pages)
    if block.settings:
        sections.register(block.key, block.settings)
    return block


def blocks_of(instrument: Instrument) -> list[Block]:
    """In order. A block with settings of its own is there only if the instrument has them."""
    used = (one for one in BLOCKS.values() if not one.settings or one.key in instrument.sections)
    return sorted(used, key=lambda block: block.place_in(instrument))


def draw_slots(assignment: Assignment) -> list[Slot]:
    return [slot for block in blocks_of(assignment.instrument) for slot in block.plan(assignment)]


def prepare_slots(slots: Sequence[Slot], protocol: Protocol) -> None:
    for block in blocks_of(protocol.instrument):
        block.prepare(slots, protocol)
