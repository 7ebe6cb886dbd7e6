"""Cases of a study as a participant might meet them, for researchers to look at."""

from survey.domain.design.pictures import with_pictures
from survey.domain.design.readiness import case_values
from survey.models import Protocol
from survey.rules.columns import CaseValues
from survey.rules.display import cases_html, choice_html, examples


def example_cases(protocol: Protocol, count: int, first: int = 0) -> dict[str, CaseValues]:
    keys = protocol.case_keys
    some = [keys[(first + step) % len(keys)] for step in range(min(count, len(keys)))]
    cases = examples(protocol.instrument, case_values(protocol.case_set, some))
    return dict(zip(some, cases, strict=True))


def example_page(protocol: Protocol, condition: str = "") -> str:
    """The HTML of the first case, or of as many as share a page."""
    instrument, columns = protocol.instrument, protocol.case_set.columns
    cases = list(example_cases(protocol, instrument.cases_per_page).values())
    as_html = choice_html if instrument.has_tasks else cases_html
    html = as_html(instrument, condition, columns, cases) if cases else ""
    return with_pictures(html, protocol.case_set)
