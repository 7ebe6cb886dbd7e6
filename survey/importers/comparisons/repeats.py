"""Telling a participant's new comparisons from those that are stored, and numbering repeats."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from survey.importers.comparisons.rows import UNNUMBERED, Row
from survey.importers.judgments.cells import Cells
from survey.importers.judgments.gathering import NOT_THEIRS
from survey.importers.judgments.people import Person
from survey.rules.comparisons import ODD, Compared

Asked = tuple[str | None, ...]

_CONFLICT = (
    "differs from the answer that the study holds for this participant and these cases. If they "
    "were asked again, number the repeat in a column “showing”"
)
_TAKEN = "is another of this participant’s pages too. Correct it, or leave the column out"


def add_new(
    person: Person, rows: Iterable[Row], stored: Sequence[Compared], cells: Cells, positions: str
) -> int:
    """Give a person those rows that the study lacks, and say how many it has already.

    `positions` is the column that holds those, if there is one.
    """
    unmatched: dict[Asked, list[Compared]] = defaultdict(list)
    showings: Counter[Asked] = Counter()
    for known in stored:
        unmatched[asked := _asked(known)].append(known)
        showings[asked] = max(showings[asked], known.showing)
    in_order = sorted(rows, key=lambda row: row.given.position or 0)
    new = [row for row in in_order if not _strike(row.given, unmatched.get(_asked(row.given), []))]
    taken = {known.position for known in stored}
    for place, column, given in new:
        asked = _asked(given)
        if any(_may_be_one(given, known) for known in unmatched.get(asked, ())):
            cells.fault(place, column, _CONFLICT)
        elif person.is_fixed:
            cells.fault(place, column, NOT_THEIRS)
        elif given.position is not None and given.position in taken:
            cells.fault(place, positions, _TAKEN)
        taken.add(given.position)
        showing = given.showing or showings[asked] + 1
        showings[asked] = max(showings[asked], showing)
        person.comparisons.append(given._replace(showing=showing))
    return len(in_order) - len(new)


def _strike(given: Compared, unmatched: list[Compared]) -> bool:
    """Remove the stored answer that this one states again, if there is one."""
    for place, known in enumerate(unmatched):
        if _meaning(known) == _meaning(given) and _may_be_one(given, known):
            del unmatched[place]
            return True
    return False


def _may_be_one(given: Compared, known: Compared) -> bool:
    """Whether nothing says that they were two occasions."""
    positions = {given.position, known.position} - {None}
    return given.showing in (UNNUMBERED, known.showing) and len(positions) < 2


def _asked(one: Compared) -> Asked:
    if one.question == ODD:
        return ODD, *sorted([one.anchor or "", one.left, one.right])
    return one.anchor, min(one.left, one.right), max(one.left, one.right)


def _meaning(one: Compared) -> str:
    """The answer, whichever side each case was on."""
    return one.named or one.answer
