"""Checks of recruitment, pay and cost."""

from collections.abc import Iterator, Sequence

from survey.rules.checklist.item import Design, Item
from survey.rules.columns import as_text
from survey.rules.money import format_money, to_minor
from survey.rules.pay import mark_decision
from survey.rules.questions import Question

# The least that Prolific allows and what it advises, in minor units an hour, on base pay alone.
PROLIFIC_HOURLY = {"GBP": (600, 900), "USD": (800, 1_200)}
PROLIFIC_SCREEN_OUT = {"GBP": 10, "USD": 14}  # the least that its code can pay


def check_codes(design: Design) -> Iterator[Item]:
    instrument, codes = design.instrument, design.instrument.codes
    if instrument.recruiter != "prolific":
        if instrument.pay.is_paid:
            text = "The study offers pay, but an anonymous link records no id to pay it to."
            yield Item("warning", "pay", text)
        return
    given = [code.casefold() for _, code in codes if code]
    if not codes.completed:
        yield Item("fault", "pay", "There is no completion code for those who finish.")
    elif len(set(given)) < len(given):
        text = (
            "Two endings have the same code, and Prolific needs all of a study’s codes to differ."
        )
        yield Item("fault", "pay", text)
    else:
        yield Item("passed", "pay", "The completion code is set.")
    if not codes.no_consent:
        text = "There is no code for those who decline, withdraw early or find no place."
        yield Item("warning", "pay", text)


def check_screen_outs(design: Design) -> Iterator[Item]:
    instrument, pay = design.instrument, design.instrument.pay
    if instrument.recruiter != "prolific" or not instrument.can_screen_out:
        return
    least = PROLIFIC_SCREEN_OUT.get(pay.currency, 0)
    pays = f"Prolific’s screen-out code pays at least {format_money(least, pay.currency)}."
    if not instrument.codes.screened_out:
        yield Item("warning", "pay", "There is no completion code for those who are screened out.")
    elif not pay.screen_out:
        yield Item("warning", "pay", f"No pay is set for those who are screened out. {pays}")
    elif to_minor(pay.screen_out) < least:
        yield Item("fault", "pay", f"The pay for those who are screened out is too low. {pays}")


def check_hourly_rate(design: Design) -> Iterator[Item]:
    pay, minutes = design.instrument.pay, design.instrument.expected_minutes
    if design.instrument.recruiter != "prolific":
        return
    if pay.currency not in PROLIFIC_HOURLY:
        yield Item("fault", "pay", "Prolific pays in pounds or US dollars.")
        return
    if not minutes:
        yield Item(
            "fault", "pay", "Give the expected time, so that the hourly rate can be checked."
        )
        return

    def money(minor: int) -> str:
        return format_money(minor, pay.currency)

    floor, advised = PROLIFIC_HOURLY[pay.currency]
    rate = pay.base_minor * 60 // minutes
    pays = f"The base pay comes to {money(rate)} an hour"
    if rate < floor:
        enough = money(-(-floor * minutes // 60))
        text = f"{pays}, under Prolific’s floor of {money(floor)}. Pay at least {enough}."
        yield Item("fault", "pay", text)
    elif rate < advised:
        text = f"{pays}. Prolific allows {money(floor)} or more, and advises {money(advised)}."
        yield Item("warning", "pay", text)
    else:
        yield Item("passed", "pay", f"{pays}, which meets the {money(advised)} Prolific advises.")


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
    is_recruited = design.instrument.recruiter == "prolific"
    if quota and is_recruited:
        yield Item(
            "warning",
            "quota",
            "Prolific replaces someone who returns the study at once, but the quota holds their "
            "place for 30 minutes and turns the replacement away. Leave it empty, and set the "
            "number of places on Prolific.",
        )
    if not pay.is_paid:
        return
    most = pay.base_minor + pay.most_bonus(design.cases_each)
    each = f"A participant can earn up to {format_money(most, pay.currency)}"
    if quota:
        total = format_money(most * quota, pay.currency)
        text = f"{each}, so {quota:,} can cost up to {total}, before the recruiter’s fees."
        yield Item("passed", "quota", text + " Screen-outs are extra." * bool(pay.screen_out))
    elif is_recruited:
        yield Item(
            "passed", "quota", f"{each}. The places that you set on Prolific limit the cost."
        )
    else:
        yield Item("warning", "quota", f"{each}, and with no quota the cost has no limit.")
