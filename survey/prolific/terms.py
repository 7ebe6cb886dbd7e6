"""A study's terms as Prolific takes them, and where a study there departs from them."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from survey.prolific.replies import Listing
from survey.rules.instrument import Instrument
from survey.rules.money import format_money, to_minor

_REVIEW = {"action": "MANUALLY_REVIEW"}
_PAY_AT_ONCE = {"AUTOMATICALLY_APPROVE", "FIXED_SCREEN_OUT_PAYMENT"}
_ENDINGS = {
    "COMPLETED": "finishing",
    "FAILED_ATTENTION_CHECK": "failed attention checks",
    "NO_CONSENT": "declining",
    "FIXED_SCREENOUT": "being screened out",
    "OTHER": "being screened out",
}
_ACTIONS = {
    "MANUALLY_REVIEW": "waits for review",
    "AUTOMATICALLY_APPROVE": "approves at once",
    "REQUEST_RETURN": "asks for a return",
    "FIXED_SCREEN_OUT_PAYMENT": "pays the screen-out reward",
}


class Difference(NamedTuple):
    what: str
    here: str
    there: str
    is_serious: bool = True  # people would be lost, or paid the wrong amount


def terms_of(instrument: Instrument, *, address: str, screen_outs: int) -> dict[str, Any]:
    """The fields of a draft that the design decides. `screen_outs` is how many may be paid."""
    minutes = instrument.expected_minutes or 1
    return {
        "external_study_url": address,
        "prolific_id_option": "url_parameters",
        "completion_codes": _codes(instrument, screen_outs),
        "reward": instrument.pay.base_minor,
        "estimated_completion_time": minutes,
        "maximum_allowed_time": math.ceil(2 + 2 * minutes + 2 * math.sqrt(minutes)),
    }


def pays_screen_outs(instrument: Instrument) -> bool:
    return bool(instrument.codes.screened_out and instrument.pay.screen_out)


def _codes(instrument: Instrument, screen_outs: int) -> list[dict[str, Any]]:
    codes = instrument.codes
    screened: tuple[str, dict[str, Any]] = ("OTHER", _return("Was screened out"))
    if pays_screen_outs(instrument):
        reward = {"fixed_screen_out_reward": to_minor(instrument.pay.screen_out)}
        action = {"action": "FIXED_SCREEN_OUT_PAYMENT", "slots": screen_outs, **reward}
        screened = ("FIXED_SCREENOUT", action)
    endings = [
        (codes.completed, "COMPLETED", _REVIEW),
        (codes.failed_attention, "FAILED_ATTENTION_CHECK", _REVIEW),
        (codes.no_consent, "NO_CONSENT", _return("Declined, withdrew or found no place")),
        (codes.screened_out, *screened),
    ]
    return [
        {"code": code, "code_type": kind, "actions": [action]}
        for code, kind, action in endings
        if code
    ]


def _return(reason: str) -> dict[str, Any]:
    return {"action": "REQUEST_RETURN", "return_reason": reason}


def differences(
    instrument: Instrument, listing: Listing, *, address: str, quota: int | None, currency: str
) -> Iterator[Difference]:
    """`address` may lack its origin, and `currency`, which is the workspace's, may be unknown."""
    pay, there = instrument.pay, currency or instrument.pay.currency
    if instrument.recruiter != "prolific":
        yield Difference("Recruitment", "not through Prolific, so none of its ids", "Prolific")
    if not _leads_to(listing.external_study_url, address):
        yield Difference("Link", address, listing.external_study_url or "none")
    yield from _of_codes(instrument, listing)
    if there != pay.currency:
        yield Difference("Currency", pay.currency, there)
    amounts = [("Reward", pay.base_minor, listing.reward)]
    if listing.screen_outs and pays_screen_outs(instrument):
        paid = listing.screen_outs.fixed_screen_out_reward
        amounts.append(("Screen-out reward", to_minor(pay.screen_out), paid))
    for what, ours, theirs in amounts:
        if ours != theirs:
            yield Difference(what, format_money(ours, pay.currency), format_money(theirs, there))
    for what, wanted, given in [
        ("Places", quota, listing.total_available_places),
        ("Minutes", instrument.expected_minutes, listing.estimated_completion_time),
    ]:
        if wanted and wanted != given:
            yield Difference(what, f"{wanted:,}", f"{given:,}", is_serious=False)


def _of_codes(instrument: Instrument, listing: Listing) -> Iterator[Difference]:
    theirs = {code.code: {one.action for one in code.actions} for code in listing.completion_codes}
    for code in _codes(instrument, screen_outs=0):
        what, wanted = f"Code for {_ENDINGS[code['code_type']]}", code["actions"][0]["action"]
        if (actions := theirs.get(code["code"])) is None:
            yield Difference(what, code["code"], "not among its codes")
        elif wanted not in actions:
            does = ", ".join(_ACTIONS[one] for one in sorted(actions & set(_ACTIONS)))
            pays_wrongly = wanted != _REVIEW["action"] and bool({wanted, *actions} & _PAY_AT_ONCE)
            yield Difference(what, _ACTIONS[wanted], does or "does nothing", pays_wrongly)


def _leads_to(link: str, address: str) -> bool:
    given, wanted = urlsplit(link), urlsplit(address)
    is_same_site = not wanted.netloc or given[:2] == wanted[:2]
    has_ids = set(parse_qsl(wanted.query)) <= set(parse_qsl(given.query))
    return is_same_site and has_ids and given.path.rstrip("/") == wanted.path.rstrip("/")
