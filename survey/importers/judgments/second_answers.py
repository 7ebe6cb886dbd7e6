"""A second answer about one case, which may be a repeat or the answer to another question."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from survey.importers.doubts import Doubt, Way
from survey.importers.judgments.sheet import Arrangement, Sheet
from survey.importers.reader import is_missing, quoted

ORDER = "order"  # in place of a column: someone's first answer about a case is the first question's
MOST_OFFERED = 3
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


def occasions(sheet: Sheet, found: Arrangement, column: str) -> list[list[int]]:
    """For each person and case, the places of the rows that answer in this column."""
    who, case = found.participant_column, found.column_for("case")
    if not (who and case):
        return []
    rows = zip(*(sheet.table.columns[name] for name in (who, case, column)), strict=True)
    places = defaultdict(list)
    for place, (person, about, cell) in enumerate(rows):
        if not (is_missing(cell) or is_missing(about)):
            places[person, about].append(place)
    return list(places.values())


def in_order(sheet: Sheet, found: Arrangement, column: str) -> list[str]:
    """For each row, which of its person's answers about its case it holds."""
    numbers = [""] * len(sheet.table)
    for places in occasions(sheet, found, column):
        for number, place in enumerate(places):
            numbers[place] = _ORDINALS[number] if number < len(_ORDINALS) else f"no. {number + 1}"
    return numbers


def second_answer_doubts(sheet: Sheet, found: Arrangement) -> Iterator[Doubt]:
    """Where a column tells someone's answers about a case apart, or a log has several as a rule."""
    who, case = found.participant_column, found.column_for("case")
    if not (who and case) or found.columns_for(["showing", "task"]):
        return
    table = sheet.table
    if len(set(zip(table.columns[who], table.columns[case], strict=True))) == len(table):
        return
    unread = [source.name for source in found.sources if not source.target]
    for column in found.columns_for(sheet.question_labels):
        if sheet.is_repeated(column):
            continue
        groups = occasions(sheet, found, column)
        if several := [places for places in groups if len(places) > 1]:
            telling = [name for name in unread if _tells_apart(table.columns[name], several)]
            if telling or (sheet.each_row_is_occasion and len(several) > len(groups) / 2):
                yield second_answer_doubt(column, telling)


def second_answer_doubt(column: str, telling: Sequence[str] = ()) -> Doubt:
    ways = [
        Way(f"Other questions, told apart by {quoted(name)}", "split", [f"{column}={name}"])
        for name in telling[:MOST_OFFERED]
    ]
    ways = ways or [Way("Other questions, always in one order", "split", [f"{column}={ORDER}"])]
    return Doubt(
        "second_answer",
        f"In {quoted(column)}, people have several answers about one case. What are these?",
        [*ways, Way("Repeats of one question", "split", [f"{column}="])],
    )


def _tells_apart(cells: list[str], groups: list[list[int]]) -> bool:
    """Whether it differs within nearly every group, by a few values that recur among groups."""
    values = Counter(cells[place] for places in groups for place in places)
    if len(values) > min(2 * max(map(len, groups)), values.total() / 2):
        return False
    return sum(len({cells[place] for place in own}) > 1 for own in groups) >= 0.9 * len(groups)
