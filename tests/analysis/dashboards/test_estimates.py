import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from analysis.dashboards.drawing import draw_chart
from analysis.dashboards.estimates import Estimates
from analysis.statistics.multiplicity import holm


def gaps(*values, **more):
    rows = [
        {"group": f"g{place}", "gap": value, "low": value - 1.96, "high": value + 1.96, **more}
        for place, value in enumerate(values)
    ]
    return Estimates(rows, "gap", lambda row: row["group"], "+.1f")


@settings(max_examples=10)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_agrees_with_statsmodels_and_passes_over_missing_tests(p):
    *adjusted, missing = holm([*p, np.nan])
    assert adjusted == pytest.approx(multipletests(p, method="holm")[1])
    assert np.isnan(missing)


def test_what_is_clear_alone_may_not_be_among_many():
    assert gaps(2.2).named() == "g0 (+2.2)"
    assert gaps(2.2, 0, 0.3, -1).named() == ""
    assert gaps(2.2, 3, -5, 0.1).named() == "g2 (−5.0) and g1 (+3.0)"


def test_a_stored_p_value_or_verdict_comes_before_the_interval():
    assert gaps(5, p=0.2).clear == gaps(5, clear=False).clear == []
    assert [row["clear"] for row in gaps(5, 1).marked()] == [True, False]


def test_a_row_without_an_interval_is_no_test_and_is_still_shown():
    unknown = {"group": "few", "gap": 9.0, "low": None, "high": None}
    table = Estimates([*gaps(-2.2).rows, unknown], "gap", lambda row: row["group"], "+.1f")
    assert [table.direction(row) for row in table.rows] == [-1, 0]
    assert [table.phrase(row) for row in table.rows] == ["−2.2 (95% interval −4.2 to −0.2)", "+9.0"]
    assert [heading.key for heading in table.headings("Gap")] == ["gap", "low", "high"]
    assert b"Not clear" in draw_chart(table.chart("gaps", "Gaps.", "The gap"), "svg", mark="")
