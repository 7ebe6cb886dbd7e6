"""How many features analyses make of a column, so that a design or a form can say so early."""

from collections.abc import Sequence

from survey.rules.columns import CaseValues, Column

MAX_FEATURES = 200
MOST_LEVELS = 20  # the encoder's, which the web process does not import


def feature_count(column: Column, cases: Sequence[CaseValues]) -> int:
    if column.type == "number":
        return 1
    if column.levels:
        return len(column.levels) + (len(column.levels) > 1)
    levels = len({case[column.name] for case in cases} - {None, ""})
    return min(levels, MOST_LEVELS + 1) if levels > 2 else 1
