"""Pages that ask who is alike. Their slots have a `left` and a `right` case, and a `selection`."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import starmap
from random import sample
from typing import TYPE_CHECKING

from survey.blocks.cases.pages import ShowsCases
from survey.domain.taking_part.blocks import Assignment, Block, ModelAssignment, register
from survey.domain.taking_part.page import History
from survey.domain.taking_part.queries import stored_case, take_triplet
from survey.exports.catalogue import Export
from survey.exports.comparisons import comparisons_table
from survey.models import Case, Comparison, Progress
from survey.rules.checklist.item import Design, Item
from survey.rules.comparisons import ALIKE, CHOSEN, ODD, SIDES, Compared, Comparisons
from survey.rules.instrument import Instrument
from survey.rules.prose import counted
from survey.rules.questions import Option, Question, Scale, YesNo
from survey.rules.records import PageAnswers, Record
from survey.rules.refusal import Refusal
from survey.rules.shown import CHOICE_VERSION
from survey.rules.slots import Slot, comparison_slot, comparison_slots

if TYPE_CHECKING:
    from survey.rules.raters import Rater

IDENTICAL = "identical"  # the kind of an attention check's row


class ComparisonPage(ShowsCases):
    """Two of its cases are `identical` where it is an attention check."""

    @property
    def design(self) -> Comparisons:
        assert self.instrument.comparisons, "its slot was drawn from them"
        return self.instrument.comparisons

    @property
    def is_check(self) -> bool:
        return self.slot.get("identical", False)

    @property
    def asked(self) -> tuple[str | None, str, str]:
        """The ids of the anchor, and of the cases on the left and on the right."""
        return self.slot.get("anchor"), self.slot["left"], self.slot["right"]

    @cached_property
    def cases(self) -> list[Case]:
        return [stored_case(self.protocol.case_set, key) for key in self.asked if key is not None]

    def vignette(self) -> str:
        wording = self.instrument.wording
        headings = (wording.anchor, *wording.compared)[-len(self.cases) :]
        return self.html([case.values for case in self.cases], headings)

    def records(self, answers: Mapping[str, str]) -> list[Record]:
        if self.is_check or self.is_practice:
            kind = IDENTICAL if self.is_check else "practice"
            return [PageAnswers(kind, answers, self.passes(answers))]
        seen, selection = self.shown_with({}), self.slot["selection"]
        if "version" in self.slot:
            seen[CHOICE_VERSION] = self.slot["version"]
        elif selection == "adaptive":
            selection = "random"
        answer = answers.get(self.questions[0].key, "")
        return [Compared(*self.asked, answer, selection, self.slot["showing"], shown=seen)]

    def advance(self, progress: Progress, answers: Mapping[str, str]) -> Progress:
        if self.passes(answers) is False:
            return progress._replace(checks_failed=progress.checks_failed + 1)
        if self.is_check or self.is_practice:
            return progress
        return progress._replace(cases_judged=progress.cases_judged + 1)

    def with_sides_swapped(self) -> Slot:
        return {**self.slot, "left": self.slot["right"], "right": self.slot["left"]}

    def names_sides(self, question: Question) -> bool:
        return question.key == CHOSEN


class TripletPage(ComparisonPage):
    @property
    def questions(self) -> tuple[Question, ...]:
        options = tuple(zip(SIDES, self.instrument.wording.compared, strict=True))
        return _question(CHOSEN, self.design.triplet_question, YesNo, options)

    def foreseen_html(self) -> str:
        return "" if self.slot["selection"] == "adaptive" else self.shown_html()

    def settle(self, history: History) -> Slot:
        """An adaptive slot keeps its own random cases if the workers have chosen none."""
        is_adaptive = self.slot["selection"] == "adaptive" and history.is_live
        if not (is_adaptive and (taken := take_triplet(self.protocol.pk))):
            return self.slot
        (anchor, *others), version = taken
        left, right = sample(others, 2)
        return {**self.slot, "anchor": anchor, "left": left, "right": right, "version": version}

    def passes(self, answers: Mapping[str, str]) -> bool | None:
        if not self.is_check:
            return None
        # By what they read, since two cases can differ only in what is not shown.
        anchor, *sides = (self.html([case.values]) for case in self.cases)
        return dict(zip(SIDES, sides, strict=True)).get(answers.get(CHOSEN, "")) == anchor

    def simulate(self, rater: "Rater") -> dict[str, str]:
        anchor, left, right = self.slot["anchor"], *self.asked[1:]
        is_left = left == anchor if self.is_check else rater.finds_nearer(anchor, left, right)
        return {CHOSEN: "left" if is_left else "right"}


class PairPage(ComparisonPage):
    @property
    def questions(self) -> tuple[Question, ...]:
        design, wording = self.design, self.instrument.wording
        if not design.pair_scale:
            options = (("yes", wording.alike), ("no", wording.not_alike))
            return _question(ALIKE, design.pair_question, YesNo, options)
        points = tuple(zip(design.likeness, design.pair_scale, strict=True))
        return _question(ALIKE, design.pair_question, Scale, points)

    def passes(self, answers: Mapping[str, str]) -> bool | None:
        return self.design.likeness.get(answers.get(ALIKE, ""), 0) > 0.5 if self.is_check else None

    def simulate(self, rater: "Rater") -> dict[str, str]:
        points = list(self.design.likeness)
        return {ALIKE: points[-1] if self.is_check else rater.call_alike(*self.asked[1:], points)}


@lru_cache(maxsize=64)
def _question(
    key: str, text: str, look: type[Question], options: tuple[tuple[str, str], ...]
) -> tuple[Question]:
    """Unchecked, since a triplet only looks like a yes or no."""
    chosen = tuple(Option(key=key, label=label) for key, label in options)
    return (look.model_construct(key=key, text=text, type=look.type_name, options=chosen),)


@register
class PairsAndTriplets(Block):
    key, place, pages = "comparisons", 70, {"pair": PairPage, "triplet": TripletPage}
    exports = {
        "comparisons": Export(
            "Comparisons",
            "A row for each pair or triplet that a participant answered.",
            comparisons_table,
            suits=lambda study: any(one.instrument.comparisons for one in study.protocols.all()),
        )
    }
    title = "Pairs and triplets"
    lead = (
        "Ask directly which cases are alike. They are drawn from the whole sample, and stand side "
        "by side as vignettes or in a table. With no question about each case, the study asks "
        "only these."
    )
    editor = "survey.admin.design.comparisons.ComparisonsForm"

    def suits(self, instrument: Instrument) -> bool:
        return instrument.factorial is None

    def place_in(self, instrument: Instrument) -> int:
        """Even when they come first, they follow any practice cases."""
        return 55 if instrument.comparisons and instrument.comparisons.come_first else self.place

    def plan(self, assignment: Assignment) -> list[Slot]:
        instrument, pool, random = assignment.instrument, assignment.sample, assignment.random
        if (design := instrument.comparisons) is None:
            return []
        if len(pool) < design.cases_a_page:
            raise Refusal(_too_few(design))
        slots = comparison_slots(design, pool, random)
        for _ in range(instrument.practice.size if instrument.only_compares else 0):
            cases = random.sample(pool, design.cases_a_page)
            slots.insert(0, {**comparison_slot(cases, random), "practice": True})
        return [slot | assignment.layout for slot in slots] if assignment.layout else slots

    def plan_for_model(self, assignment: ModelAssignment) -> list[list[Slot]]:
        if assignment.protocol.instrument.comparisons is None:
            return []

        def draw(newcomer: Assignment) -> list[Slot]:
            real = (one for one in self.plan(newcomer) if not {"identical", "practice"} & {*one})
            return [_for_model(one.get("anchor"), one["left"], one["right"]) for one in real]

        answered = Comparison.objects.filter(participant__in=assignment.people)
        cases = answered.exclude(answers__has_key=ODD).values_list(
            "anchor__key", "left__key", "right__key"
        )
        chosen = assignment.choose(starmap(_for_model, cases.distinct()), draw)
        return [[assignment.laid_out(slot)] for slot in chosen]

    def checklist(self, design: Design) -> Iterator[Item]:
        instrument = design.instrument
        if (asked := instrument.comparisons) is None:
            return
        if not (asked.pages or instrument.questions):
            text = "Odd ones out can be imported but not asked, and the study asks nothing else."
            yield Item("fault", self.key, text)
        if len(design.cases) < asked.cases_a_page:
            yield Item("fault", "cases", _too_few(asked))
        if not (asked.shared or asked.repeats):
            text = "No comparison is shared or repeated, so nothing will show how far people agree."
            yield Item("warning", self.key, text)
        if instrument.only_compares and (instrument.has_advice or instrument.feedback):
            text = "Advice and feedback go with questions about each case, and there are none."
            yield Item("warning", "advice", text)

    def summary(self, instrument: Instrument) -> str:
        if (asked := instrument.comparisons) is None:
            return "None."
        text = counted(asked.triplets, "triplet") if asked.triplets else "No triplets"
        if asked.adaptive:
            text += f", of which {asked.random_triplets} are random"
            text += " and the rest chosen as answers arrive,"
        text += f" and {counted(asked.pairs, 'pair') if asked.pairs else 'no pairs'}."
        if asked.odd_ones:
            text += " Odd ones out were imported, and are not asked here."
        return text


def _for_model(anchor: str | None, *sides: str) -> Slot:
    """The same whichever way round a person saw it, since a model sees both."""
    left, right = sorted(sides)
    slot = {"kind": "pair", "left": left, "right": right, "selection": "copied", "showing": 1}
    return slot if anchor is None else {**slot, "kind": "triplet", "anchor": anchor}


def _too_few(design: Comparisons) -> str:
    return f"These comparisons need {design.cases_a_page} cases or more."
