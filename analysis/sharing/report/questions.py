"""The questions as a report lists them, and as its methods describe them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from survey.rules.instrument import Instrument
from survey.rules.prose import counted, listed
from survey.rules.questions import Grid, Question, Ranking, Several
from survey.rules.questions.choices import Points
from survey.rules.questions.grid import GridRow


class ListedQuestion(NamedTuple):
    text: str
    after_advice: bool
    hints: list[str]
    rows: Sequence[GridRow]


def list_questions(questions: Iterable[Question], instrument: Instrument) -> list[ListedQuestion]:
    return [
        ListedQuestion(
            question.text,
            question.after_advice,
            list(_hints(question, instrument)),
            question.rows if isinstance(question, Grid) else (),
        )
        for question in _answered(questions)
    ]


def list_asked_once(instrument: Instrument) -> list[tuple[str, list[ListedQuestion]]]:
    groups = {
        "Screening questions": instrument.screening_questions,
        "Asked once, before the task": instrument.questions_before,
        "Comprehension questions": instrument.comprehension_questions,
        "Asked once, after the task": instrument.questions_after,
        "Also asked once": [one for own in instrument.sections.values() for one in own.questions],
    }
    lists = ((title, list_questions(own, instrument)) for title, own in groups.items())
    return [(title, questions) for title, questions in lists if questions]


def describe_questions(instrument: Instrument) -> Iterator[str]:
    counts = {
        "to check their eligibility": len(instrument.screening_questions),
        "before the task": len(_answered(instrument.questions_before)),
        "at the end": len(_answered(instrument.questions_after)),
    }
    if asked := [f"{counted(count, 'question')} {when}" for when, count in counts.items() if count]:
        yield f"We asked participants {listed(asked)}."
    for question in _answered([*instrument.questions, *instrument.background_questions]):
        if isinstance(question, Grid):
            yield from _grid(question)
        elif isinstance(question, Several):
            options = counted(len(question.options), "option")
            yield f"For “{question.text}”, they ticked whichever of {options} applied."
        elif isinstance(question, Ranking):
            options = counted(len(question.options), "option")
            yield f"For “{question.text}”, they ranked {options}, without ties."
        if isinstance(question, Points) and question.may_decline:
            yield f"They could decline to answer “{question.text}”, which counts as missing."
        if question.show_if:
            yield f"We showed “{question.text}” only {_when_shown(question, instrument)}."


def _answered(questions: Iterable[Question]) -> list[Question]:
    """Without notes, which are only read."""
    return [question for question in questions if question.parts]


def _grid(grid: Grid) -> Iterator[str]:
    (low, high), first, last = grid.ends, grid.options[0].label, grid.options[-1].label
    order = ", in a random order," if grid.shuffle_rows else ""
    yield (
        f"For “{grid.text}”, they rated {counted(len(grid.rows), 'item')}{order} "
        f"from {low:g} (“{first}”) to {high:g} (“{last}”)."
    )
    turned = sum(row.reversed for row in grid.rows)
    reversal = f", after reversing {counted(turned, 'item')}" if turned else ""
    yield f"The score is the mean of the items that were answered{reversal}."


def _hints(question: Question, instrument: Instrument) -> Iterator[str]:
    labels = [one.label + (" (please say)" if one.specify else "") for one in question.options]
    if isinstance(question, Points) and question.may_decline:
        labels.append(instrument.wording.prefer_not_to_say)
    how = f"{question.label}: " if isinstance(question, Several | Ranking) else ""
    yield how + " · ".join(labels) or question.takes[:1].upper() + question.takes[1:]
    if question.show_if:
        yield f"Shown only {_when_shown(question, instrument)}"


def _when_shown(question: Question, instrument: Instrument) -> str:
    assert question.show_if
    asked = {one.key: one for whole in instrument.all_questions for one in (*whole.parts, whole)}
    earlier = asked[question.show_if.question]
    answers = " or ".join(f"“{earlier.label_of(key)}”" for key in question.show_if.answers)
    return f"after the answer {answers} to “{earlier.text}”"
