"""What kind of prediction an outcome column calls for."""

from typing import Literal

from survey.models import CaseSet
from survey.rules.columns import Column, as_text

Task = Literal["binary", "multiclass", "regression"]


def task_of(case_set: CaseSet, outcome: Column) -> Task:
    """Two values are two classes. More are a quantity in a number column, and otherwise classes."""
    seen: set[str] = set()
    for values in case_set.cases.values_list("values", flat=True).iterator():
        seen.add(as_text(values.get(outcome.name)).strip())
        if len(seen - {""}) > 2:
            return "regression" if outcome.type == "number" else "multiclass"
    return "binary"


def has_binary_outcome(case_set: CaseSet) -> bool:
    return case_set.outcome is not None and task_of(case_set, case_set.outcome) == "binary"
