"""A language model's answers, in a column beside people's."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from survey.importers.judgments.choices import Choices
from survey.importers.judgments.people import Person
from survey.importers.judgments.sheet import Arrangement, Sheet
from survey.importers.reader import quoted, some
from survey.rules.records import MOST_SHOWINGS, CaseAnswers
from survey.rules.refusal import Refusal


class ModelColumn(NamedTuple):
    written: str
    column: str
    model: str
    question: str  # "" if it was not said


def model_columns(sheet: Sheet) -> list[ModelColumn]:
    """Those of the researcher's that this file has. Each may be written QUESTION:COLUMN."""
    found = []
    for written, model in sheet.choices.model_columns.items():
        question, _, name = written.partition(":")
        if column := sheet.export.find(written):
            found.append(ModelColumn(written, column, model, ""))
        elif column := sheet.export.find(name.strip()):
            found.append(ModelColumn(written, column, model, question.strip()))
    return found


def unused_model_columns(sheets: Iterable[Sheet], choices: Choices) -> Iterator[Refusal]:
    used = {one.written for sheet in sheets for one in model_columns(sheet)}
    if unused := [name for name in choices.model_columns if name not in used]:
        why = f"There is no column {some(unused)} beside people’s answers about a case."
        yield Refusal(why, code="unknown_column", field="model_column")


def question_of(one: ModelColumn, questions: Collection[str], found: Arrangement) -> str:
    """The question that it answers, among those that people do. Without one, a fault is noted."""
    if one.question in questions:
        return one.question
    if len(questions) == 1 and not one.question:
        return next(iter(questions))
    example = f"{next(iter(questions), 'rating')}:{one.column}={one.model}"
    why = f"Say which of {some(questions)} {quoted(one.column)} answers, as in {example}."
    found.fault(why, code="no_question", field="model_column")
    return ""


class Beside(NamedTuple):
    """A model's answer, and the person in whose row it stands."""

    model: Person
    person: Person
    given: CaseAnswers


def add_beside(rows: Sequence[Beside]) -> int:
    """Give each model its answers, as if it had had each person's pages. Say how many it had.

    Where a case has one answer however many people judged it, the model was asked once.
    """
    pages: dict[object, list[Beside]] = defaultdict(list)
    for place, row in enumerate(rows):
        task = row.given.task
        pages[place if task is None else (row.person, task)].append(row)
    was_asked_once = _agree(row for row in rows if row.given.task is None)
    models = {row.model: _Stored(row.model) for row in rows}
    repeats = 0
    # Not in the file's order, which would tell a package's reader which person came first.
    for page in sorted(pages.values(), key=lambda own: _content(row.given for row in own)):
        stored, (_, person, first) = models[page[0].model], page[0]
        judgments = [row.given for row in page]
        if first.task is None and was_asked_once:
            is_known = stored.has(judgments)
        else:  # a new person's page is new, whatever it shows
            is_known = bool(person.stored) and stored.strike(judgments)
        if is_known:
            repeats += len(judgments)
        else:
            stored.add(judgments)
    return repeats


def _agree(rows: Iterable[Beside]) -> bool:
    answers: dict[object, object] = {}
    return all(
        answers.setdefault((model, given.case), given.answers) == given.answers
        for model, _, given in rows
    )


class _Stored:
    """A model's judgments, by what each of its pages showed and what it answered."""

    def __init__(self, model: Person) -> None:
        self._judgments = model.judgments
        self._unmatched = Counter(map(_content, _pages(model.judgments.values())))
        self._known = set(self._unmatched)
        self._showings = dict(sorted(model.judgments))
        self._tasks = count(1 + max((one.task or 0 for one in model.judgments.values()), default=0))

    def has(self, page: Sequence[CaseAnswers]) -> bool:
        return _content(page) in self._known

    def strike(self, page: Sequence[CaseAnswers]) -> bool:
        """Whether an earlier import's page is this one, and no other's."""
        self._unmatched[content := _content(page)] -= 1
        return self._unmatched[content] >= 0

    def add(self, page: Sequence[CaseAnswers]) -> None:
        self._known.add(_content(page))
        task = None if page[0].task is None else next(self._tasks)
        for given in page:
            showing = self._showings[given.case] = self._showings.get(given.case, 0) + 1
            if showing > MOST_SHOWINGS:
                why = f"A language model may answer one case up to {MOST_SHOWINGS:,} times."
                raise Refusal(why, code="too_many_showings", field="model_column")
            self._judgments[given.case, showing] = given._replace(showing=showing, task=task)


def _pages(judgments: Iterable[CaseAnswers]) -> Iterator[list[CaseAnswers]]:
    tasks = defaultdict(list)
    for given in judgments:
        if given.task is None:
            yield [given]
        else:
            tasks[given.task].append(given)
    yield from tasks.values()


def _content(page: Iterable[CaseAnswers]) -> tuple[Any, ...]:
    return tuple(sorted((one.case, one.profile or 0, *sorted(one.answers.items())) for one in page))
