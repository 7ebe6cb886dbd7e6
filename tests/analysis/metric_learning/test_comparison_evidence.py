"""Which columns and curves the answers to comparisons can tell from noise."""

import numpy as np
import pandas as pd
import pytest

from analysis.metric_learning import FeatureEncoder
from analysis.metric_learning.answers import ODD_ONE
from analysis.metric_learning.comparison_evidence import ComparisonEvidence
from tests.support.simulated_comparisons import answered_odd_ones, answered_pairs, answered_triplets

CASES = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 3)), columns=[*"abc"])


def evidence(random, points, *, cases=CASES, kind="triplets", size=400, people=20, bends=2):
    encoder = FeatureEncoder([{"column": one, "kind": "numeric", "bends": bends} for one in cases])
    X, points = encoder.fit_transform(cases), np.asarray(points, dtype=float)
    if kind == "pairs":
        pairs, alike, _ = answered_pairs(random, points, size)
        answers = np.c_[pairs, np.full(size, -1)], alike.astype(float)
    elif kind == "odd_ones":
        answers = answered_odd_ones(random, points, size), np.full(size, ODD_ONE)
    else:
        answers = answered_triplets(random, points, size), np.full(size, np.nan)
    return ComparisonEvidence.of(encoder.features_, X, *answers, np.arange(size) % people)


@pytest.mark.parametrize("people", [2, 20])
@pytest.mark.parametrize("kind", ["triplets", "pairs", "odd_ones"])
def test_only_columns_that_people_heed_are_clear_however_few_the_people(kind, people):
    random = np.random.default_rng(0)
    found = [evidence(random, CASES * [3, 1.2, 0], kind=kind, people=people) for _ in range(25)]
    strong, weak, unused = (np.mean([name in one.clear for one in found]) for name in "abc")
    assert (strong, weak > 0.7, unused <= 0.12) == (1, True, True)
    assert np.mean(["c" in one.counted for one in found]) < 0.4


@pytest.mark.parametrize("cue", [3 * (CASES["a"] > 0.5), 2 * CASES["a"].abs()], ids=["step", "V"])
def test_a_curved_cue_is_found(cue):
    found = evidence(np.random.default_rng(0), cue.to_frame())
    assert found.clear == found.curved == ["a"]


def test_many_faint_columns_all_count_though_few_are_clear():
    random = np.random.default_rng(0)
    cases = pd.DataFrame(random.normal(size=(100, 40))).add_prefix("x")
    found = evidence(random, cases, cases=cases, bends=0)
    assert (len(found.clear) < 10, len(found.counted), found.p < 0.001) == (True, 40, True)


def test_a_heeded_column_counts_though_another_repeats_it():
    cases = CASES.assign(copy=-CASES["a"])
    found = evidence(np.random.default_rng(0), CASES * [2, 2, 0], cases=cases, bends=0)
    assert found.clear == ["b"]
    assert {"a", "copy"} <= {*found.counted}


def test_too_few_answers_show_nothing_and_rule_nothing_out():
    found = evidence(np.random.default_rng(0), CASES, size=2, bends=0)
    assert found == ComparisonEvidence(clear=[], counted=[*"abc"], curved=[], p=1)
