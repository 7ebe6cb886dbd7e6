"""Running the checklist on a study."""

from collections.abc import Sequence

from survey.datasets import COMPAS_COLUMNS
from survey.datasets.loans import LOANS_COLUMNS
from survey.domain.design.profiles import example_profiles
from survey.domain.design.studies import definition_of
from survey.domain.taking_part.blocks import blocks_of
from survey.models import CaseSet, Study
from survey.rules.checklist import Design, Item, run_checklist
from survey.rules.columns import CaseValues
from survey.rules.definition import StudyDefinition
from survey.rules.display import columns_of, examples
from survey.rules.refusal import Refusal
from survey.rules.sampling import DrawnCases, draw_cases

_CASES_A_QUERY = 5_000


def case_values(case_set: CaseSet, keys: Sequence[str]) -> list[CaseValues]:
    """The values of these cases, in the same order."""
    found: dict[str, CaseValues] = {}
    for start in range(0, len(keys), _CASES_A_QUERY):
        some = case_set.cases.filter(key__in=keys[start : start + _CASES_A_QUERY])
        found.update(some.values_list("key", "values"))
    return [found[key] for key in keys]


def check_design(design: Design) -> list[Item]:
    return run_checklist(design, (block.checklist for block in blocks_of(design.instrument)))


def checklist_of(study: Study) -> list[Item]:
    drawn = DrawnCases(study.protocol.case_keys, study.protocol.practice_keys)
    return check_design(_design(definition_of(study), study.case_set, drawn))


def warnings_of(study: Study) -> list[str]:
    return [item.text for item in checklist_of(study) if item.level == "warning"]


def require_ready(*, definition: StudyDefinition, case_set: CaseSet | None, otherwise: str) -> None:
    """Refuse with `otherwise`, followed by each fault, unless the design passes the checklist."""
    items = check_design(_design(definition, case_set))
    if faults := [item.text for item in items if item.level == "fault"]:
        raise Refusal(otherwise, *faults, code="not_ready", field="definition")


def _design(
    definition: StudyDefinition, case_set: CaseSet | None, drawn: DrawnCases | None = None
) -> Design:
    instrument = definition.instrument
    if instrument.factorial and instrument.draws_profiles:
        profiles = example_profiles(instrument.factorial)
        return Design(definition, columns_of(instrument, ()), [*profiles.values()], [*profiles])
    assert case_set, "only profiles need no case set"
    drawn = drawn or draw_cases(instrument, list(case_set.cases.values_list("key", flat=True)))
    cases, practice = (
        examples(instrument, case_values(case_set, keys)) for keys in (drawn.sample, drawn.practice)
    )
    columns = columns_of(instrument, case_set.columns)
    by_key = dict(zip(drawn.practice, practice, strict=True))
    supplied = [column.title for column in (*COMPAS_COLUMNS, *LOANS_COLUMNS)]
    pictures = {name: bool(file) for name, file in case_set.pictures.values_list("name", "file")}
    return Design(definition, columns, cases, drawn.sample, by_key, supplied, pictures)
