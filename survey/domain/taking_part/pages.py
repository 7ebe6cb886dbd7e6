"""What a participant's current page says and asks."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from survey.models import Case, Participant, Protocol
from survey.rules.columns import Value
from survey.rules.money import format_money, to_minor
from survey.rules.ordering import Page
from survey.rules.questions import Question
from survey.rules.vignette import fill, render

CHECK_KEY = "check"


@dataclass(frozen=True)
class CurrentPage:
    number: int
    total: int
    plan: Page
    questions: tuple[Question, ...]


def current_page(participant: Participant) -> CurrentPage:
    """The first page that a participant who is still at work has not submitted."""
    instrument, pages = participant.protocol.instrument, participant.order.pages
    plan: Page = pages[participant.pages_done]
    questions = {
        "case": instrument.questions,
        "screening": instrument.screening_questions,
        "before": instrument.questions_before,
        "after": instrument.questions_after,
    }.get(plan["kind"], ())
    if plan["kind"] == "check":
        asked, wanted = instrument.attention_check(plan["check"])
        text = fill(instrument.wording.attention_check, {"answer": wanted.label})
        questions = (asked.model_copy(update={"key": CHECK_KEY, "text": text}),)
    return CurrentPage(participant.pages_done + 1, len(pages), plan, questions)


def case_on(participant: Participant, page: CurrentPage) -> Case:
    """It is shared between requests: do not change it."""
    case_set = participant.protocol.study.case_set
    return _case(case_set.pk, case_set.created_at, page.plan["case"])


def page_text(participant: Participant, page: CurrentPage) -> str:
    """The HTML above the page's questions."""
    protocol, instrument = participant.protocol, participant.protocol.instrument
    match page.plan["kind"]:
        case "case":
            # Outcomes and scores are dropped here, whatever the vignette asks for.
            values, columns = case_on(participant, page).values, protocol.study.case_set.columns
            shown = {column.name: values[column.name] for column in columns if not column.is_hidden}
            template = instrument.vignette_for(participant.condition)
            return render(template, shown, instrument.phrasing)
        case "instructions":
            template = instrument.instructions_for(participant.condition)
            return render(template, texts_values(protocol))
        case "consent":
            return render(instrument.consent, texts_values(protocol))
    return ""


def texts_values(protocol: Protocol) -> dict[str, Value]:
    """The placeholders of consent, instructions and debrief, so that they quote the real terms."""
    instrument, pay = protocol.instrument, protocol.instrument.pay
    return {
        "cases": protocol.cases_each + min(instrument.repeated_cases, protocol.cases_each),
        "minutes": instrument.expected_minutes,
        "base": format_money(pay.base_minor, pay.currency),
        "bonus": format_money(to_minor(pay.bonus_per_right), pay.currency),
        "penalty": format_money(to_minor(pay.penalty_per_wrong), pay.currency),
    }


# A case never changes. Its set's time is part of the key in case a row's number is used again.
@lru_cache(maxsize=10_000)
def _case(case_set: int, made: datetime, key: str) -> Case:
    return Case.objects.get(case_set=case_set, key=key)
