"""Which changes to a group's figures under the chosen model are clear."""

import numpy as np
import pandas as pd

from analysis.fairness.comparing import change_by_case
from analysis.jobs.results import Row
from analysis.kinds.frontier.candidates import Repeat
from analysis.kinds.frontier.wording import ERROR_RATES, HARMS, LARGE_HARM
from analysis.statistics.intervals import Effect, t_interval
from analysis.statistics.multiplicity import FALSE_ALARMS, holm


def mark_harms(rows: list[Row], repeat: Repeat, plain: pd.DataFrame, chosen: pd.DataFrame) -> None:
    """Give `clear` to the rows that a finding may name. The frames have each tested case.

    A few repeats say so little of their own spread that even a tripled error rate seldom survives
    Holm's correction over them. The test cases say much more, though only of these very models.
    So a large change is also clear if it survives there, and its own interval leaves out zero.
    """
    rows = [row for row in rows if row["measure"] in HARMS]
    over_repeats = np.array([_p_over_repeats(row, repeat) for row in rows])
    over_cases = holm([_p_over_cases(row, repeat, plain, chosen) for row in rows])
    is_large = np.abs([row["change"] for row in rows]) >= LARGE_HARM
    is_clear = holm(over_repeats) < FALSE_ALARMS
    is_clear |= is_large & (np.maximum(over_repeats, over_cases) < FALSE_ALARMS)
    for row, verdict in zip(rows, is_clear.tolist(), strict=True):
        row["clear"] = verdict


def _p_over_repeats(row: Row, repeat: Repeat) -> float:
    """From the interval's arm toward zero, which the range of a rate never cuts."""
    freedom = repeat.work.parameters["repeats"] - 1
    arm = row["change"] - row["low"] if row["change"] > 0 else row["high"] - row["change"]
    return Effect(row["change"], (arm / t_interval(0, 1, freedom).high) ** 2, freedom).p_value()


def _p_over_cases(row: Row, repeat: Repeat, plain: pd.DataFrame, chosen: pd.DataFrame) -> float:
    if row["measure"] not in ERROR_RATES:
        return np.nan
    has_outcome = repeat.positive == (row["measure"] == "false_negative_rate")
    is_counted = (repeat.groups[row["column"], row["group"]] & has_outcome)[plain["case"]]
    twins = repeat.problem.twins[repeat.cases.index[plain["case"]]]
    differences = chosen["is_wrong"].astype(float) - plain["is_wrong"]
    return change_by_case(differences[is_counted], twins[is_counted]).p_value()
