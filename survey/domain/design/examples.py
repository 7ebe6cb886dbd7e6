"""Cases of a study as a participant might meet them, for researchers to look at."""

from survey.domain.design.readiness import case_values
from survey.models import Protocol
from survey.rules.columns import CaseValues
from survey.rules.display import cases_html, examples


def example_cases(protocol: Protocol, count: int, first: int = 0) -> dict[str, CaseValues]:
    keys = protocol.case_keys
    some = [keys[(first + step) % len(keys)] for step in range(min(count, len(keys)))]
    cases = examples(protocol.instrument, case_values(protocol.case_set, some))
    return dict(zip(some, cases, strict=True))


def example_page(protocol: Protocol, condition: str = "") -> str:
    """The HTML of the first case, or of the first pair."""
    instrument, columns = protocol.instrument, protocol.case_set.columns
    cases = list(example_cases(protocol, 1 + instrument.draws_pairs).values())
    headings = instrument.wording.profiles if instrument.draws_pairs else ()
    return cases_html(instrument, condition, columns, cases, headings) if cases else ""
