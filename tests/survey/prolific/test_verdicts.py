import pytest
from hypothesis import given
from hypothesis import strategies as st

from survey.prolific.verdicts import Claim, judge

amounts = st.lists(st.integers(1, 500), max_size=4)


@given(now=amounts, later=amounts, earlier=st.integers(0, 500), shown=st.integers(0, 2_000))
@pytest.mark.parametrize("is_vouched_for", [False, True])
def test_nothing_sent_takes_the_record_past_the_ledger(now, later, earlier, shown, is_vouched_for):
    claim = Claim("approval", now, earlier, later)
    bonus = judge(claim, status="approved", bonuses=shown, is_vouched_for=is_vouched_for).bonus
    assert 0 <= bonus <= sum(now)
    assert not bonus or shown + bonus <= earlier + sum(now)


@given(now=amounts, earlier=st.integers(0, 500), paid=st.integers(0, 4))
def test_whatever_a_lost_database_paid_the_rest_is_sent(now, earlier, paid):
    shown = earlier + sum(now[:paid])
    verdict = judge(Claim(None, now, earlier), status="approved", bonuses=shown)
    assert (verdict.obstacle, verdict.bonus) == ("", sum(now[paid:]))


@pytest.mark.parametrize(
    ("fee", "status", "approves", "is_held"),
    [
        ("approval", "awaiting review", True, False),
        ("approval", "timed out", True, False),
        ("approval", "approved", False, False),
        *(("approval", one, False, True) for one in ("returned", "rejected", "active", "unknown")),
        ("code", "screened out", False, False),
        ("code", "awaiting review", False, True),
        ("bonus", "returned", False, False),
        ("bonus", "awaiting review", False, True),
        ("bonus", "approved", False, True),
        (None, "timed out", False, False),
    ],
)
def test_a_fee_goes_one_way_only(fee, status, approves, is_held):
    verdict = judge(Claim(fee, [60]), status=status, bonuses=0)
    assert (verdict.approve, verdict.bonus) == (approves, 0 if is_held else 60)


@pytest.mark.parametrize("is_vouched_for", [False, True])
@pytest.mark.parametrize("bonus", [0, 60])
def test_a_fee_that_went_as_a_bonus_is_not_approved_as_well(bonus, is_vouched_for):
    record = {"status": "timed out", "bonuses": 850 + bonus, "is_vouched_for": is_vouched_for}
    verdict = judge(Claim("approval", [bonus]), **record)
    assert (verdict.approve, verdict.bonus, bool(verdict.obstacle)) == (False, 0, True)
