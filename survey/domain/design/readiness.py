"""Running the checklist on a study."""

from collections.abc import Sequence

from survey.datasets import COMPAS_COLUMNS
from survey.datasets.loans import LOANS_COLUMNS
from survey.domain.design.profiles import example_profiles
from survey.domain.design.studies import definition_of
from survey.models import CaseSet, Study
from survey.rules.checklist import Design, Item, run_checklist
from survey.rules.columns import CaseValues
from survey.rules.definition import StudyDefinition
from survey.rules.display import columns_of, examples
from survey.rules.ordering import Hand, draw_cases
from survey.rules.refusal import Refusal

_CASES_A_QUERY = 5_000


def case_values(case_set: CaseSet, keys: Sequence[str]) -> list[CaseValues]:
    """The values of these cases, in the same order."""
    found: dict[str, CaseValues] = {}
    for start in range(0, len(keys), _CASES_A_QUERY):
        some = case_set.cases.filter(key__in=keys[start : start + _CASES_A_QUERY])
        found.update(some.values_list("key", "values"))
    return [found[key] for key in keys]


def checklist_of(study: Study) -> list[Item]:
    hand = Hand(study.protocol.case_keys, study.protocol.practice_keys)
    return run_checklist(_design(definition_of(study), study.case_set, hand))


def warnings_of(study: Study) -> list[str]:
    return [item.text for item in checklist_of(study) if item.level == "warning"]


def require_ready(*, definition: StudyDefinition, case_set: CaseSet | None, otherwise: str) -> None:
    """Refuse with `otherwise`, followed by each fault, unless the design passes the checklist."""
    items = run_checklist(_design(definition, case_set))
    if faults := [item.text for item in items if item.level == "fault"]:
        raise Refusal(otherwise, *faults)


def _design(
    definition: StudyDefinition, case_set: CaseSet | None, hand: Hand | None = None
) -> Design:
    instrument = definition.instrument
    if instrument.factorial and instrument.draws_profiles:
        profiles = example_profiles(instrument.factorial)
        return Design(definition, columns_of(instrument, ()), [*profiles.values()], [*profiles])
    assert case_set, "only profiles need no case set"
    hand = hand or draw_cases(instrument, list(case_set.cases.values_list("key", flat=True)))
    cases, practice = (
        examples(instrument, case_values(case_set, keys)) for keys in (hand.cases, hand.practice)
    )
    columns = columns_of(instrument, case_set.columns)
    by_key = dict(zip(hand.practice, practice, strict=True))
    supplied = [column.title for column in (*COMPAS_COLUMNS, *LOANS_COLUMNS)]
    return Design(definition, columns, cases, hand.cases, by_key, supplied)
