"""What Prolific requires of a design, and what it advises."""

from collections.abc import Iterator

from survey.prolific.rules import HOURLY_ADVISED, HOURLY_FLOOR, LEAST_FOR_SCREEN_OUT
from survey.rules.checklist import Design, Item
from survey.rules.money import format_money, to_minor


def check_codes(design: Design) -> Iterator[Item]:
    codes = design.instrument.codes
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
    if not instrument.can_screen_out:
        return
    least = LEAST_FOR_SCREEN_OUT.get(pay.currency, 0)
    pays = f"Prolific’s screen-out code pays at least {format_money(least, pay.currency)}."
    if not instrument.codes.screened_out:
        yield Item("warning", "pay", "There is no completion code for those who are screened out.")
    elif not pay.screen_out:
        yield Item("warning", "pay", f"No pay is set for those who are screened out. {pays}")
    elif to_minor(pay.screen_out) < least:
        yield Item("fault", "pay", f"The pay for those who are screened out is too low. {pays}")


def check_hourly_rate(design: Design) -> Iterator[Item]:
    pay, minutes = design.instrument.pay, design.instrument.expected_minutes
    if pay.currency not in HOURLY_FLOOR:
        yield Item("fault", "pay", "Prolific pays in pounds or US dollars.")
        return
    if not minutes:
        yield Item(
            "fault", "pay", "Give the expected time, so that the hourly rate can be checked."
        )
        return

    def money(minor: int) -> str:
        return format_money(minor, pay.currency)

    floor, advised = HOURLY_FLOOR[pay.currency], HOURLY_ADVISED[pay.currency]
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


def check_quota(design: Design) -> Iterator[Item]:
    if design.definition.quota:
        yield Item(
            "warning",
            "quota",
            "Prolific replaces someone who returns the study at once, but the quota holds their "
            "place until the next sync, or for 30 minutes, and turns the replacement away. Leave "
            "it empty, and set the number of places on Prolific.",
        )


CHECKS = (check_codes, check_screen_outs, check_hourly_rate, check_quota)
