import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.kinds.shared.steps import typical_step, wide_steps
from survey.rules.columns import Column


def step_of(values, unit=""):
    return typical_step(
        Column(name="x", type="number", unit=unit), pd.DataFrame({"x": values}), None
    )


@given(st.floats(0.001, 100_000))
def test_a_step_is_about_a_standard_deviation_whatever_the_unit(scale):
    values = np.linspace(0, scale, 501)
    step = step_of(values)
    assert 0.6 < (step.end - step.start) / values.std() < 1.6


@pytest.mark.parametrize(
    ("unit", "words"),
    [("£", "£30 instead of £20"), ("%", "30% instead of 20%"), ("years", "30 instead of 20 years")],
)
def test_a_unit_stands_where_it_is_written(unit, words):
    assert step_of(range(41), unit).words == words


@pytest.mark.parametrize(
    ("values", "ends"),
    [
        (range(101), [(10, 90), (10, 50), (50, 90)]),
        ([0] * 60 + [1] * 40, [(0, 1)]),
        ([0] * 97 + [1, 1, 2], [(0, 1)]),
        ([3] * 10, []),
    ],
)
def test_a_wide_step_spans_most_cases_and_always_moves(values, ends):
    steps = wide_steps(Column(name="x", type="number"), pd.DataFrame({"x": values}))
    assert [(step.start, step.end) for step in steps] == ends
