"""What the columns that nothing maps seem to be. A researcher sees this before it counts."""

import re
from collections.abc import Collection, Iterator, Sequence

from survey.importers.cases.columns import OUTCOMES
from survey.importers.doubts import Doubt, Undecided, Way
from survey.importers.judgments.answers import likely_question
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.questions import suggest_type
from survey.importers.judgments.sheet import Arrangement, Sheet, Source
from survey.importers.judgments.upload import MOST_QUESTIONS, Mapped
from survey.importers.reader import fold, is_missing, quoted, some, words_of

_ANSWER_WORDS = re.compile(r"cho(ice|sen|se)|select(ed)?|rating|response|answer|decision|q\d*")


def likely_questions(mapped: Mapped) -> Iterator[Doubt]:
    """For a study with questions: sources that are left out, yet seem to answer an open one."""
    taken = {source.target for _, source in mapped.sources()}
    for whole in mapped.instrument.questions:
        keys = {column.key for column in whole.columns}
        if whole.key in keys and not taken.isdisjoint(keys):  # as a list, or else part by part
            taken |= keys
    for sheet, found, source in _unmapped(mapped):
        question = likely_question(source.name, sheet.cells(source.columns), sheet.questions)
        if question and question not in taken and not _is_of_person(sheet, found, source):
            taken.add(question)
            name = source.name
            ways = [
                Way(f"Import it as {question}", "rename", [f"{name}={question}"]),
                Way("Leave it out", "rename", [f"{name}="]),
            ]
            text = quoted(sheet.question_labels[question])
            yield Doubt(
                "likely_answer", f"{quoted(name)} looks like an answer to {text}. Is it?", ways
            )


def require_questions(mapped: Mapped) -> None:
    """For a new study that was given none, where nobody sees the suggestions before they count."""
    if mapped.has_own_questions and not mapped.choices.questions:
        ways = [Way("Name each one", "new_question", ["COLUMN=TYPE"], is_example=True)]
        if asked := suggest_choices(mapped, ()).questions:
            values = [f"{name}={question.type}" for name, question in asked.items()]
            ways = [Way(f"The file seems to answer {some(asked)}", "new_question", values)]
        ways.append(Way("Or take a template’s", "template", ["bail"], is_example=True))
        raise Undecided(Doubt("no_question", "A new study needs its questions.", ways))


def suggest_choices(mapped: Mapped, stored: Sequence[str]) -> Choices:
    """A new study's questions, and the cases' columns. `stored` are those of a chosen case set."""
    sheet, layout, found = mapped.files[0]
    lacks_ids = layout.key == "long" and not found.column_for("case")
    known = stored if lacks_ids and all(map(sheet.export.find, stored)) else ()
    choices = mapped.choices.merged(
        {"case_columns": {name: mapped.choices.case_columns.get(name, {}) for name in known}}
    )
    if not mapped.has_own_questions:
        return choices
    types, describing = _sorted_columns(mapped, ignoring=set(map(sheet.export.find, known)))
    return choices.merged(
        {
            "questions": {name: {"type": types[name]} for name in list(types)[:MOST_QUESTIONS]},
            "case_columns": {
                name: {}
                for name in describing
                if mapped.holds_cases and not sheet.export.attributes
            },
        }
    )


def _sorted_columns(
    mapped: Mapped, ignoring: Collection[str | None]
) -> tuple[dict[str, str], list[str]]:
    """The sources that answer a question, each with its type, and those that describe a case."""
    sources: dict[str, list[tuple[Sheet, Source]]] = {}
    of_cases, marked = set(), set()
    for sheet, found, source in _unmapped(mapped):
        is_marked = source.name in sheet.export.answers
        is_other = source.name in ignoring or source.name in sheet.export.paperwork
        if is_marked or not (is_other or _is_of_person(sheet, found, source)):
            sources.setdefault(source.name, []).append((sheet, source))
            if is_marked:
                marked.add(source.name)
            elif _is_fixed_by(sheet, found.column_for("case"), source):
                of_cases.add(source.name)
    given = {name: mapped.given(own) for name, own in sources.items()}
    types = {name: suggest_type(own) for name, own in given.items() if own.answers}
    answers = [name for name in types if name not in of_cases]
    if not (answers or mapped.holds_cases):  # so they are answers on which everyone agrees
        answers = list(types)
    elif marked:
        answers = [name for name in answers if name in marked]
    elif mapped.holds_cases and not of_cases:  # nothing shows which columns go with the case
        named = [name for name in answers if any(map(_ANSWER_WORDS.fullmatch, words_of(name)))]
        others = (name for name in answers if fold(name) not in map(fold, OUTCOMES))
        answers = named or [name for name in others if types[name] not in ("choice", "text")]
    describing = [
        name for name in types if name not in answers and (name in of_cases or not of_cases)
    ]
    return {name: types[name] for name in answers}, describing


def _unmapped(mapped: Mapped) -> Iterator[tuple[Sheet, Arrangement, Source]]:
    for sheet, _, found in mapped.files:
        for source in found.sources:
            is_open = not source.target and mapped.choices.renamed(source.name) is None
            is_other = source.name in sheet.export.of_respondents or source.name in sheet.derived
            if is_open and source.may_answer and not is_other:
                yield sheet, found, source


def _is_of_person(sheet: Sheet, found: Arrangement, source: Source) -> bool:
    who = found.participant_column
    return len(sheet.cells([who] if who else [])) > 1 and _is_fixed_by(sheet, who, source)


def _is_fixed_by(sheet: Sheet, column: str, source: Source) -> bool:
    """Whether rows that share a value of `column` agree on the source, and several do share one."""
    if not column or source.columns != [source.name]:
        return False
    rows = zip(sheet.table.columns[column], sheet.table.columns[source.name], strict=True)
    pairs = {(key, cell) for key, cell in set(rows) if not (is_missing(key) or is_missing(cell))}
    keys = [key for key in sheet.table.columns[column] if not is_missing(key)]
    return len(pairs) == len({key for key, _ in pairs}) and len(keys) - len(set(keys)) > 2
