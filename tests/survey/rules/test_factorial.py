from collections import Counter
from itertools import islice, product
from random import Random

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from survey.rules.factorial import Factorial, profile_key
from survey.rules.refusal import Refusal
from survey.rules.slots import profile_slots

NAMES, LEVELS = "abcd", ["x", "y", "z"]
some_levels = st.lists(st.sampled_from(LEVELS), min_size=1, max_size=2, unique=True)
rules = st.dictionaries(st.sampled_from(NAMES), some_levels, min_size=2, max_size=3)
weights = st.lists(st.integers(1, 5), min_size=3, max_size=3)


def grid(weights=((1, 1, 1),) * 4, forbidden=()):
    pairs = zip(NAMES, weights, strict=True)
    attributes = [{"name": name, "levels": LEVELS, "weights": own} for name, own in pairs]
    return Factorial.parse({"attributes": attributes, "forbidden": forbidden})


@given(st.lists(weights, min_size=4, max_size=4), st.lists(rules, max_size=3))
def test_shares_are_those_of_the_whole_grid_without_what_is_forbidden(weights, forbidden):
    odds = {}
    for levels in product(LEVELS, repeat=4):
        profile = dict(zip(NAMES, levels, strict=True))
        if not any(all(profile[name] in rule[name] for name in rule) for rule in forbidden):
            a, b, c, d = (own[LEVELS.index(one)] for own, one in zip(weights, levels, strict=True))
            odds[levels] = a * b * c * d
    assume(all({levels[place] for levels in odds} == set(LEVELS) for place in range(4)))
    factorial, random = grid(weights, forbidden), Random(0)

    assert factorial.size == len(odds)
    for place, name in enumerate(NAMES):
        expected = {one: sum(o for k, o in odds.items() if k[place] == one) for one in LEVELS}
        total = sum(expected.values())
        assert factorial.shares(name) == pytest.approx({k: o / total for k, o in expected.items()})
    for levels in (factorial.draw(random) for _ in range(30)):
        assert tuple(levels.values()) in odds
        assert factorial.unpack(factorial.pack(levels)) == levels


def test_draws_follow_the_shares():
    factorial, random = grid([(1, 2, 5)] * 4, [{"a": ["z"], "b": ["y", "z"]}]), Random(0)
    drawn = [factorial.draw(random) for _ in range(10_000)]
    for name in NAMES:
        found = {one: n / len(drawn) for one, n in Counter(d[name] for d in drawn).items()}
        assert found == pytest.approx(factorial.shares(name), abs=0.02)


def test_a_grid_of_any_size_is_never_listed():
    attributes = [{"name": f"a{n}", "levels": [*map(str, range(100))]} for n in range(40)]
    factorial = Factorial.parse({"attributes": attributes})
    assert factorial.size == 100**40
    levels = factorial.draw(Random(0))
    assert profile_key(levels) == profile_key(dict(reversed(levels.items())))
    with pytest.raises(Refusal, match="tie together a0, a1, a2"):
        factorial.changed(forbidden=[{"a0": ["1"], "a1": ["1"]}, {"a1": ["2"], "a2": ["2"]}])


@pytest.mark.parametrize(
    ("forbidden", "fault"),
    [
        ({"a": ["x"]}, "two attributes or more"),
        ({"a": ["x"], "e": ["x"]}, "names “e”"),
        ({"a": ["x"], "b": ["w"]}, "no level of “b”"),
        ({"a": ["x"], "b": LEVELS}, "Every profile with “x” for “a” is forbidden"),
        ({"a": LEVELS, "b": LEVELS}, "is forbidden"),
    ],
)
def test_an_impossible_rule_is_named(forbidden, fault):
    with pytest.raises(Refusal, match=fault):
        grid(forbidden=[forbidden])


def test_forbidden_combinations_are_worked_out_once_for_a_design():
    first, again = (grid(forbidden=[{"a": ["x"], "b": ["y"]}]) for _ in range(2))
    assert first.blocks is again.blocks
    assert first == again != grid()


@pytest.mark.parametrize("draws", ["pair", "profile"])
def test_extreme_weights_repeat_no_profile(draws):
    factorial = grid([(1000, 0.001, 0.001)] * 4, [{"a": ["y"], "b": ["x"]}]).changed(draws=draws)
    among = 2 if draws == "pair" else 1
    slots = list(islice(profile_slots(factorial, among, Random(0), Counter()), factorial.size + 1))
    if draws == "pair":
        assert all(slot["levels"] != slot["other_levels"] for slot in slots)
    else:
        assert [slot["showing"] for slot in slots] == [1] * factorial.size + [2]
        assert all(factorial.allows(factorial.unpack(slot["levels"])) for slot in slots)


@pytest.mark.slow
def test_a_profile_that_must_differ_keeps_its_relative_chance(monkeypatch):
    monkeypatch.setattr("survey.rules.factorial.MOST_REDRAWS", 1)
    factorial = grid([(1000, 0.001, 0.003)] + [(1000, 0.001, 0.001)] * 3)
    random, usual = Random(0), dict.fromkeys(NAMES, "x")
    drawn = Counter("".join(factorial.draw_unlike(random, [usual]).values()) for _ in range(2_000))
    assert drawn["xxxx"] == 0
    assert drawn["zxxx"] / 2_000 == pytest.approx(0.3, abs=0.03)
    assert drawn["xxxz"] / 2_000 == pytest.approx(0.1, abs=0.03)
