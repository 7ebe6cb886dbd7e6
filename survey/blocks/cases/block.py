"""The cases to judge, with their practice, repeats and attention checks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from random import Random

from survey.blocks.cases.choice import ChoicePage
from survey.blocks.cases.for_models import pages_for_model
from survey.blocks.cases.methods import describe_design
from survey.blocks.cases.pages import AdvicePage, CasePage, CheckPage, FeedbackPage
from survey.domain.design.profiles import store_profiles_in
from survey.domain.taking_part.blocks import Assignment, Block, ModelAssignment, register
from survey.exports.catalogue import Export
from survey.exports.judgments import judgments_table, wide_judgments_table
from survey.models import Protocol
from survey.rules.checklist import plan, stages
from survey.rules.checklist.item import Design, Item
from survey.rules.factorial import Levels
from survey.rules.instrument import Instrument
from survey.rules.slots import Slot, profile_slots, task_slot


@register
class Practice(Block):
    key, place, pages = "practice", 50, {}

    def plan(self, assignment: Assignment) -> list[Slot]:
        drawn = _first_pages(assignment, assignment.practice, assignment.instrument.practice.size)
        return [*_with_later_pages(assignment, ({**slot, "practice": True} for slot in drawn))]

    def plan_for_model(self, assignment: ModelAssignment) -> list[list[Slot]]:
        """None, since practice gives feedback."""
        return []


@register
class Cases(Block):
    key, place = "cases", 60
    pages = {
        "case": CasePage,
        "advice": AdvicePage,
        "feedback": FeedbackPage,
        "profiles": ChoicePage,
        "check": CheckPage,
    }
    exports = {
        "judgments": Export(
            "Judgments", "A row for each case that a participant judged.", judgments_table
        ),
        "judgments_wide": Export(
            "Judgments, wide",
            "A row for each participant, and a column for each case and question.",
            wide_judgments_table,
        ),
    }

    def plan(self, assignment: Assignment) -> list[Slot]:
        instrument, random = assignment.instrument, assignment.random
        judged = _newcomers_pages(assignment)
        _add_repeats(judged, min(instrument.repeated_cases, len(judged)), random)
        for index in range(len(instrument.attention_checks)):
            after_first_case = random.randint(min(1, len(judged)), len(judged))
            judged.insert(after_first_case, {"kind": "check", "check": index})
        return [*_with_later_pages(assignment, judged)]

    def plan_for_model(self, assignment: ModelAssignment) -> list[list[Slot]]:
        instrument = assignment.protocol.instrument
        if not instrument.questions:
            return []
        firsts = map(assignment.laid_out, pages_for_model(assignment, _newcomers_pages))
        if len(instrument.stages_for(assignment.condition)) == 1:
            return [[slot] for slot in firsts]
        return [[slot, {**slot, "kind": "advice"}] for slot in firsts]

    def prepare(self, slots: Iterable[Slot], protocol: Protocol) -> None:
        store_profiles_in(slots, protocol)

    def checklist(self, design: Design) -> Iterator[Item]:
        yield from plan.check_case_questions(design)
        yield from plan.check_sample(design)
        yield from plan.check_choice(design)
        yield from plan.check_attributes(design)
        yield from plan.check_wordings(design)
        yield from plan.check_size(design)
        yield from stages.check_stages(design)

    def methods(self, instrument: Instrument) -> Iterator[str]:
        return describe_design(instrument)


def _newcomers_pages(assignment: Assignment) -> list[Slot]:
    return _first_pages(assignment, assignment.cases, assignment.instrument.cases_each or 0)


def _first_pages(assignment: Assignment, cases: Sequence[str], pages: int) -> list[Slot]:
    """Those that these cases fill or, where profiles are drawn, as many as `pages`."""
    instrument, random, used = assignment.instrument, assignment.random, assignment.wordings_used
    factorial, among = instrument.factorial, instrument.cases_per_page
    if factorial and instrument.draws_profiles:
        return list(islice(profile_slots(factorial, among, random, used), pages))
    shown: list[Slot] = [{"case": case, "showing": 1} for case in random.sample(cases, len(cases))]
    groups = [shown[end - among : end] for end in range(among, len(shown) + 1, among)]
    if factorial:
        for group in groups:
            page: list[Levels] = []
            for slot in group:
                page.append(factorial.worded(factorial.draw(random), random, used, page))
                slot["levels"] = factorial.pack(page[-1])
    if among == 1:
        return [{"kind": "case", **slot} for slot in shown]
    return [task_slot(task, group) for task, group in enumerate(groups, 1)]


def _add_repeats(judged: list[Slot], repeats: int, random: Random) -> None:
    """They take early cases and show them late, so that they test more than memory."""
    early = max(repeats, len(judged) // 2)
    showings = Counter(map(_subject, judged))
    for place in sorted(random.sample(range(early), repeats)):
        first = judged[place]
        showings[_subject(first)] += 1
        soonest = min(max(early, place + 2), len(judged))
        again = {**first, "showing": showings[_subject(first)]}
        judged.insert(random.randint(soonest, len(judged)), again)


def _subject(slot: Slot) -> str:
    return slot.get("case") or slot["levels"]


def _with_later_pages(assignment: Assignment, firsts: Iterable[Slot]) -> Iterator[Slot]:
    instrument, condition = assignment.instrument, assignment.condition
    is_advised_between = len(instrument.stages_for(condition)) > 1
    feedback = {one: instrument.feedback_for(condition, is_practice=one) for one in (False, True)}
    for first in firsts:
        slot = first if first["kind"] == "check" else first | assignment.layout
        yield slot
        if slot["kind"] == "case":
            if is_advised_between:
                yield {**slot, "kind": "advice"}
            if feedback["practice" in slot]:
                yield {**slot, "kind": "feedback"}
