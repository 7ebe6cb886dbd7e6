from hypothesis import given
from hypothesis import strategies as st

from survey.importers.comparisons.repeats import add_new
from survey.importers.comparisons.rows import UNNUMBERED, Row
from survey.importers.judgments.people import Person
from survey.rules.comparisons import SIDES, Compared

triplets = st.builds(
    lambda cases, side: Compared(*cases, side, showing=UNNUMBERED),
    st.permutations("abc"),
    st.sampled_from(SIDES),
)


def added(comparisons, stored=()):
    person, rows = Person("ann"), [Row(0, "chosen", one) for one in comparisons]
    add_new(person, rows, stored, cells=None, positions="")
    return person.comparisons


def mirrored(one):
    return one._replace(left=one.right, right=one.left, answer=SIDES[one.answer == "left"])


@given(st.lists(triplets), st.lists(triplets), st.data())
def test_only_what_is_new_is_added_whatever_the_order_and_the_sides(first, more, data):
    stored = added(first)
    new = added(data.draw(st.permutations([*map(mirrored, first), *more])), stored)
    assert (len(stored), len(new)) == (len(first), len(more))
    for anchor in "abc":
        showings = [one.showing for one in (*stored, *new) if one.anchor == anchor]
        assert showings == list(range(1, len(showings) + 1))
