"""What an import would store: a grid of people by cases, and each question's values."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from survey.importers.judgments.people import Person
from survey.rules.comparisons import ALIKE, CHOSEN, ODD, PLACES, SIDES, Compared
from survey.rules.prose import counted
from survey.rules.questions import Question
from survey.rules.records import CaseAnswers

SHOWN_PEOPLE = 8
SHOWN_CASES = 8
SHOWN_QUESTIONS = 3  # in a cell of the grid
SHOWN_VALUES = 12
LONGEST = 40  # characters of one answer
SHOWN_ROWS = 8


@dataclass(frozen=True)
class Tally:
    question: str
    counts: list[tuple[str, int]]


@dataclass(frozen=True)
class Overview:
    caption: str
    header: list[str]
    rows: list[list[str]]
    tallies: list[Tally]


def overview_of(people: Sequence[Person], questions: Sequence[Question]) -> Overview:
    new = {person: [*person.added(), *person.completed()] for person in people}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    pairs = Counter(pair for own in new.values() for given in own for pair in given.answers.items())
    for (key, answer), count in pairs.items():
        counts[key][answer] = count
    asked = [question for question in questions if question.key in counts]
    in_cell = sorted(asked, key=lambda question: question.is_free_text)[:SHOWN_QUESTIONS]

    # Both ends, since what is no respondent tends to come last.
    judges = [person for person in people if new[person]]
    shown = list(dict.fromkeys([*judges[: SHOWN_PEOPLE - 2], *judges[-2:]]))
    # Hardly two people see the same profile, so those go by their places.
    by_task = all(given.task and given.profile for person in shown for given in new[person])
    heading, noun = (_place, "place") if by_task else (_case, "case")
    judged = Counter(heading(given) for person in shown for given in new[person])
    columns = [name for name, _ in judged.most_common(SHOWN_CASES)]
    columns.sort(key=lambda name: (len(name), name))
    rows = [
        [person.key, *_cells(new[person], heading, columns, in_cell), f"{len(new[person]):,}"]
        for person in shown
    ]
    everything = {heading(given) for own in new.values() for given in own}
    caption = (
        f"Answers to {' / '.join(f'“{question.key}”' for question in in_cell)}, by "
        f"{_part(len(shown), len(judges), 'participant')}, for "
        f"{_part(len(columns), len(everything), noun)}."
    )
    header = ["Participant", *columns, "Judgments"]
    return Overview(caption, header, rows, [_tally(q, counts[q.key]) for q in asked])


def _case(given: CaseAnswers) -> str:
    return f"Case {given.case}"


def _place(given: CaseAnswers) -> str:
    return f"Task {given.task}, no. {given.profile}"


def _part(shown: int, total: int, noun: str) -> str:
    return counted(total, noun) if shown == total else f"{shown} of {counted(total, noun)}"


def _cells(
    judgments: list[CaseAnswers],
    heading: Callable[[CaseAnswers], str],
    columns: list[str],
    questions: list[Question],
) -> list[str]:
    """A repeat follows the first answer, after a comma."""
    cells: dict[str, list[str]] = {name: [] for name in columns}
    for given in sorted(judgments, key=lambda given: given.showing):
        if (name := heading(given)) in cells:
            answers = (_label(q, given.answers.get(q.key, "–")) for q in questions)
            cells[name].append(" / ".join(answers))
    return [", ".join([*own[:3], "…"] if own[3:] else own) for own in cells.values()]


def _label(question: Question, answer: str) -> str:
    label = question.label_of(answer)
    return label if len(label) <= LONGEST else f"{label[: LONGEST - 1]}…"


def _tally(question: Question, counts: Mapping[str, int]) -> Tally:
    """Of many values, those at the two ends, where a code for “no answer” would be."""
    if question.options:
        answers = [option.key for option in question.options]
    elif question.is_typed_number:
        answers = sorted(counts, key=float)
    else:
        answers = sorted(counts, key=lambda answer: -counts[answer])
    if len(answers) > SHOWN_VALUES:
        answers = [answer for answer in answers if answer in counts]
    rows = [(_label(question, answer), counts.get(answer, 0)) for answer in answers]
    if len(rows) > SHOWN_VALUES:
        low, high = (5, len(rows) - 5) if question.is_quantity else (10, len(rows))
        between = sum(count for _, count in rows[low:high])
        rows[low:high] = [(f"({counted(high - low, 'other value')})", between)]
    return Tally(question.key, rows)


def overview_of_comparisons(people: Sequence[Person], scale: Sequence[str]) -> Overview:
    labels = {str(point): label for point, label in enumerate(scale, start=1)}

    def words(one: Compared) -> str:
        if one.question == ALIKE:
            return labels.get(one.answer, one.answer)
        return f"{one.named} is odd" if one.question == ODD else f"{one.named} is nearer"

    firsts = islice(((own.key, one) for own in people for one in own.comparisons), SHOWN_ROWS)
    rows = [[who, one.anchor or "", one.left, one.right, words(one)] for who, one in firsts]
    counts = Counter((one.question, one.answer) for own in people for one in own.comparisons)
    options = {CHOSEN: SIDES, ALIKE: tuple(labels) or ("no", "yes"), ODD: PLACES}
    tallies = [
        Tally(question, [(labels.get(answer, answer), counts[question, answer]) for answer in own])
        for question, own in options.items()
        if any(counts[question, answer] for answer in own)
    ]
    header = ["Participant", "Anchor", "Left", "Right", "Answer"]
    if [tally.question for tally in tallies] == [ODD]:
        header[1:4] = map(str.capitalize, PLACES)
    return Overview("The first comparisons.", header, rows, tallies)
