"""One rule makes groups, and places new cases as it placed the old."""

import numpy as np
import pandas as pd
import pytest

from analysis.groups import FEWEST_TO_COMPARE, NO_GROUP, OTHER, Groups
from analysis.kinds.shared.protected import groupings
from survey.rules.columns import Column


@pytest.mark.parametrize("seed", range(20))
def test_the_trainers_groups_are_the_audits_whatever_the_order_of_rows(seed):
    rng = np.random.default_rng(seed)
    values = rng.choice([*"abcdefghi", None], 200, p=rng.dirichlet([0.5] * 10))
    column = Column(name="x", type="category", levels=("b", "a")[: seed % 3])
    cases = pd.DataFrame({"x": values})
    groups = Groups.of_column(cases, column)
    assert Groups.of_column(cases[::-1], column) == groups
    names = groups.names_of(cases)
    members = {name: (names == name).tolist() for name in groups.names}
    assert min(map(sum, members.values())) >= FEWEST_TO_COMPARE
    assert ((names == NO_GROUP) & cases["x"].notna()).sum() < FEWEST_TO_COMPARE
    audited = [
        {k: v.tolist() for k, v in one.members.items()} for one in groupings(cases, [column])
    ]
    assert audited == ([members] if len(members) > 1 else [])


def test_new_cases_are_placed_by_the_stored_names_and_cut():
    new = pd.DataFrame({"kind": [" a", "new", None], "code": [1, 2.0, 3], "age": ["30", 31, None]})
    assert Groups("kind", ("a", OTHER)).names_of(new).tolist() == ["a", OTHER, NO_GROUP]
    assert Groups("code", ("1", "2")).names_of(new).tolist() == ["1", "2", NO_GROUP]
    assert Groups("age", ("young", "old"), 30).names_of(new).tolist() == ["young", "old", NO_GROUP]
    with pytest.raises(ValueError, match="no column 'race'"):
        Groups("race", ("a", "b")).names_of(new)
