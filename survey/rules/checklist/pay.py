"""Checks of recruitment, pay and cost."""

from collections.abc import Iterator, Sequence

from survey.rules.checklist.item import Design, Item
from survey.rules.columns import as_text
from survey.rules.money import format_money
from survey.rules.pay import mark_decision
from survey.rules.questions import Question
from survey.rules.recruiters import recruiter_of


def check_recruiter(design: Design) -> Iterator[Item]:
    recruiter = recruiter_of(design.instrument)
    if design.instrument.pay.is_paid and not recruiter.has_ids:
        text = f"The study offers pay, but {recruiter.label.lower()} records no id to pay it to."
        yield Item("warning", "pay", text)
    yield from recruiter.check(design)


def check_bonus(design: Design) -> Iterator[Item]:
    pay, outcome = design.instrument.pay, design.outcome
    decision = design.instrument.with_role("decision")
    if not pay.bonus_per_right:
        if pay.penalty_per_wrong:
            yield Item("warning", "pay", "The penalty does nothing, since there is no bonus.")
    elif not outcome:
        text = "There is a bonus for right decisions, but the case set has no outcome column."
        yield Item("fault", "pay", text)
    elif not decision:
        text = "There is a bonus for right decisions, but no question is marked as the decision."
        yield Item("fault", "questions", text)
    elif design.instrument.has_tasks:
        text = "There is a bonus for right decisions, but a choice among cases has no right answer."
        yield Item("fault", "pay", text)
    elif without := _arms_without(design, [decision]):
        text = f"There is a bonus for right decisions, but the decision is not asked{without}."
        yield Item("fault", "questions", text)
    else:
        answer = decision.options[0].key
        marks = [mark_decision(decision, answer, case.get(outcome.name)) for case in design.cases]
        unmarked = marks.count(None)
        advice = f"In “{decision.text}”, say for which “{outcome.title}” each option is right."
        if unmarked == len(marks):
            yield Item("fault", "questions", f"No case has a right answer for the bonus. {advice}")
        elif unmarked:
            text = f"There is no right answer, and so no bonus, for {unmarked:,} of the cases."
            yield Item("warning", "questions", f"{text} {advice}")
        else:
            yield Item("passed", "questions", "Every case has a right answer for the bonus.")


def check_brier_bonus(design: Design) -> Iterator[Item]:
    if not design.instrument.pay.brier_bonus:
        return
    scored = [question for question in design.instrument.case_parts if question.chance_of]
    if not design.outcome:
        text = "There is a bonus for accurate chances, but the case set has no outcome column."
        yield Item("fault", "pay", text)
        return
    outcomes = [as_text(case.get(design.outcome.name)).casefold() for case in design.cases]
    if without := _arms_without(design, scored):
        text = f"There is a bonus for accurate chances, but no outcome’s chance is asked{without}."
        yield Item("fault", "questions", text)
    for question in scored:
        if not question.required:
            text = f"“{question.text}” earns a bonus, so participants must answer it."
            yield Item("fault", "questions", text)
        if question.chance_of.casefold() not in outcomes:
            text = (
                f"“{question.text}” is about the outcome “{question.chance_of}”, which no case has."
            )
            yield Item("fault", "questions", text)
    if blanks := outcomes.count(""):
        yield Item("warning", "cases", f"{blanks:,} of the cases have no outcome, and so no bonus.")


def _arms_without(design: Design, questions: Sequence[Question]) -> str:
    """Words for where none of these is asked, or none if one is asked everywhere."""
    instrument = design.instrument
    for key in instrument.arms:
        if not any(one in questions for stage in instrument.stages_for(key) for one in stage):
            arm = instrument.condition(key)
            return f" in “{arm.label}”" if arm else " of everyone"
    return ""


def check_cost(design: Design) -> Iterator[Item]:
    pay, quota = design.instrument.pay, design.definition.quota
    if not pay.is_paid:
        return
    most = pay.base_minor + pay.most_bonus(design.cases_each)
    each = f"A participant can earn up to {format_money(most, pay.currency)}"
    if quota:
        total = format_money(most * quota, pay.currency)
        text = f"{each}, so {quota:,} can cost up to {total}, before the recruiter’s fees."
        yield Item("passed", "quota", f"{text} Screen-outs are extra." if pay.screen_out else text)
    elif (recruiter := recruiter_of(design.instrument)).has_places:
        text = f"{each}. The places that you set on {recruiter.label} limit the cost."
        yield Item("passed", "quota", text)
    else:
        yield Item("warning", "quota", f"{each}, and with no quota the cost has no limit.")
