"""The kinds of page. Each is a subclass of `Page` with a line here; `draw_slots` places it."""

from typing import Any

from survey.domain.pages.background import AfterPage, BeforePage, ScreeningPage
from survey.domain.pages.case import AdvicePage, CasePage, FeedbackPage
from survey.domain.pages.check import CheckPage
from survey.domain.pages.comparison import PairPage, TripletPage
from survey.domain.pages.comprehension import ComprehensionPage
from survey.domain.pages.page import Page
from survey.domain.pages.profiles import ProfilesPage
from survey.domain.pages.texts import ConsentPage, InstructionsPage
from survey.models import Protocol
from survey.rules.slots import Slot

# Orders are stored with these names.
PAGES: dict[str, type[Page]] = {
    "consent": ConsentPage,
    "screening": ScreeningPage,
    "before": BeforePage,
    "instructions": InstructionsPage,
    "comprehension": ComprehensionPage,
    "case": CasePage,
    "advice": AdvicePage,
    "feedback": FeedbackPage,
    "profiles": ProfilesPage,
    "pair": PairPage,
    "triplet": TripletPage,
    "check": CheckPage,
    "after": AfterPage,
}


def page_for(protocol: Protocol, condition: str, slot: Slot, position: int, **own: Any) -> Page:
    return PAGES[slot["kind"]](protocol, condition, slot, position, **own)
