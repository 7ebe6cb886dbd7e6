"""Running the checklist on a study."""

from survey.domain.design.studies import definition_of
from survey.models import CaseSet, Study
from survey.rules.checklist import Design, Item, run_checklist
from survey.rules.columns import CaseValues
from survey.rules.definition import StudyDefinition
from survey.rules.ordering import draw_sample
from survey.rules.refusal import Refusal

_CASES_A_QUERY = 5_000


def case_values(case_set: CaseSet, keys: list[str]) -> list[CaseValues]:
    """The values of these cases, in the same order."""
    found: dict[str, CaseValues] = {}
    for start in range(0, len(keys), _CASES_A_QUERY):
        some = case_set.cases.filter(key__in=keys[start : start + _CASES_A_QUERY])
        found.update(some.values_list("key", "values"))
    return [found[key] for key in keys]


def checklist_of(study: Study) -> list[Item]:
    cases = case_values(study.case_set, study.protocol.case_keys)
    return run_checklist(Design(definition_of(study), study.case_set.columns, cases))


def require_ready(*, definition: StudyDefinition, case_set: CaseSet, otherwise: str) -> None:
    """Refuse with `otherwise`, followed by each fault, unless the design passes the checklist."""
    available = list(case_set.cases.values_list("key", flat=True))
    cases = case_values(case_set, draw_sample(definition.instrument.sample, available))
    items = run_checklist(Design(definition, case_set.columns, cases))
    if faults := [item.text for item in items if item.level == "fault"]:
        raise Refusal(otherwise, *faults)
