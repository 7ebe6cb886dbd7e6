"""Asking about the columns that nothing reads, and that may say who finished or how long they took.

A header or a value may hint at it, in many languages. So may, in any, a column that sets apart
just the people who stopped early.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from survey.importers.doubts import Doubt, Way
from survey.importers.judgments.codes import CODINGS
from survey.importers.judgments.sheet import Arrangement, Sheet
from survey.importers.judgments.times import is_clock, is_time
from survey.importers.reader import fold, is_missing, is_number, quoted, some, words_of

MOST_OFFERED = 3
FEWEST_ALIKE = 5  # finishers, before their sharing a value is more than chance

_FINISHED = re.compile(
    r"finish|complet|progress|submit|last ?page|drop ?out|\bdone\b|fertig|beendet|abgeschickt"
    r"|abgeschlossen|fortschritt|letzte seite|voltooid|voortgang|verzonden|termin[éa]|soumis"
    r"|finaliz|conclu[iís]|ukończ|slutför|fullfør|gennemfør|tamamla|заверш|完成|完了|완료"
)
_UNFINISHED = re.compile(r"(in|not )completed?|(un|not )finished|partial|abandoned|timed.out")
_ENDINGS = re.compile(f"completed?|finished|{_UNFINISHED.pattern}")
_DURATION = re.compile(
    r"dura[tcç]|dauer|duur|durée|varighe|kesto|süre|elapsed|second[ei]?s|secondi|sekund|segundos"
    r"|minut|\b(secs?|mins)\b|^time$|(total|completion|survey) ?time|time ?(taken|spent|total|sum)"
    r"|zeit\b|tijd\b|\b(temps|tiempo|tempo|czas|tid|aika)\b|время|длительн|[时時][间間]|用时|시간"
)
_PAGE_TIMER = re.compile(r"page submit|(first|last) click|click count")


def completion_doubts(sheet: Sheet, found: Arrangement) -> Iterator[Doubt]:
    passed_over = {*sheet.export.paperwork, *sheet.export.answers}
    unread = [
        source.name
        for source in found.sources
        if not source.target
        and "finished" in source.offered
        and sheet.choices.renamed(source.name) is None
        and source.name not in passed_over
        and not _PAGE_TIMER.search(_header(source.name))
    ]
    if not unread:
        return
    who = found.participant_column
    people = sheet.table.columns[who] if who else list(map(str, sheet.table.rows))
    stated = {name: _by_person(people, sheet.table.columns[name]) for name in unread}
    stated = {name: own for name, own in stated.items() if _says_something(own)}
    timing = [name for name, own in stated.items() if _may_be_duration(name, own)]
    if timing and not found.columns_for(["duration", "minutes"]):
        units = {"duration": "is the total time in seconds", "minutes": "is it in minutes"}
        yield _doubt("may_be_duration", "how long people took", timing, units)
    if stated and not found.columns_for(["finished", "status"]):
        answered = _answered(sheet, found, people)
        others = {name: own for name, own in stated.items() if name not in timing}
        named = [name for name, own in others.items() if _speaks_of_finishing(name, own)]
        apart = [name for name, own in others.items() if _sets_apart(own, answered)]
        if ending := list(dict.fromkeys([*named, *apart])):
            yield _doubt("may_say_who_finished", "who finished", ending, {"finished": "says so"})


def _doubt(code: str, what: str, names: list[str], targets: Mapping[str, str]) -> Doubt:
    ways = [
        Way(f"{quoted(name)} {words}", "rename", [f"{name}={target}"])
        for name in names[:MOST_OFFERED]
        for target, words in targets.items()
    ]
    neither = "Leave it out" if len(names) == 1 else "Leave them out"
    ways.append(Way(neither, "rename", [f"{name}=" for name in names]))
    does = "Does it?" if len(names) == 1 else "Does one?"
    return Doubt(code, f"{some(names, MOST_OFFERED)} may say {what}. {does}", ways)


def _header(name: str) -> str:
    return " ".join(words_of(name))


def _by_person(people: list[str], cells: list[str]) -> dict[str, str]:
    """Each person's value, which may be empty. Nothing, if someone has two."""
    values: dict[str, str] = {}
    for person, cell in zip(people, cells, strict=True):
        known = values.setdefault(person, "")
        if cell != known and not is_missing(cell):
            if known:
                return {}
            values[person] = cell
    return values


def _says_something(values: Mapping[str, str]) -> bool:
    """A value that several people all share says nothing, unless it is that they did not finish."""
    given = set(values.values())
    if len(given) != 1:
        return bool(given)
    (cell,) = given
    is_denial = CODINGS["finished"].usual(cell) == "no" or bool(_UNFINISHED.fullmatch(fold(cell)))
    return is_denial or (len(values) == 1 and cell != "")


def _may_be_duration(name: str, values: Mapping[str, str]) -> bool:
    given = set(values.values()) - {""}
    are_spans = all((is_number(cell) and not is_time(cell)) or is_clock(cell) for cell in given)
    return are_spans and bool(_DURATION.search(_header(name)))


def _speaks_of_finishing(name: str, values: Mapping[str, str]) -> bool:
    given = set(values.values())
    if all(map(is_time, given)):  # everyone has one, so it tells nobody apart
        return False
    is_named = _FINISHED.search(_header(name)) and not ("code" in words_of(name) and all(given))
    return bool(is_named or any(_ENDINGS.fullmatch(fold(cell)) for cell in given))


def _answered(sheet: Sheet, found: Arrangement, people: list[str]) -> Counter[str]:
    answered: Counter[str] = Counter()
    for column in found.columns_for(sheet.question_labels):
        cells = zip(people, sheet.table.columns[column], strict=True)
        answered.update(person for person, cell in cells if not is_missing(cell))
    return answered


def _sets_apart(values: Mapping[str, str], answered: Counter[str]) -> bool:
    """Whether those who answered everything are alike in it, and most of the others differ."""
    most = max(answered.values(), default=0)
    whole = [values[person] for person, count in answered.items() if count == most]
    partial = [values[person] for person, count in answered.items() if count < most]
    if len(whole) < 2 or not partial or not all(whole):
        return False
    if len(whole) >= FEWEST_ALIKE and len(set(whole)) == 1:
        return partial.count(whole[0]) < len(partial) / 2
    return partial.count("") >= len(partial) / 2
