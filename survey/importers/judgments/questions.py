"""Making a new study's questions from the columns that answer them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from survey.importers.doubts import Doubt, Undecided, Way
from survey.importers.judgments.choices import Choices, NewQuestion, QuestionType
from survey.importers.judgments.far_values import far_cells, far_doubt
from survey.importers.judgments.fields import BACKGROUND
from survey.importers.judgments.scales import point_of, points_of
from survey.importers.reader import fold, is_missing, is_number, naming, plain, quoted, some
from survey.rules.instrument import RESERVED_KEYS
from survey.rules.questions.choices import YES_NO
from survey.rules.questions.question import MAX_OPTIONS, Question
from survey.rules.refusal import Refusal
from survey.rules.schema import suggest_code, suggest_key

LONGEST_USUAL_SCALE = 11
MOST_USUAL_CHOICES = 12
# What a tool puts before a question's name, or a file's name after it.
_PACKAGING = re.compile(
    r"^(answer\.|(.*\.)?player\.|responses?[.:] ?)|\.(csv|tsv|txt|xlsx|sav|dta)$", re.IGNORECASE
)
_FRACTION = re.compile(r"0?[.,]\d+|[01]([.,]0*)?")


@dataclass
class Given:
    """What the files hold for one question."""

    cells: Counter[str] = field(default_factory=Counter)
    texts: list[str] = field(default_factory=list)  # its words, for each column that has them
    codes: dict[str, float] = field(default_factory=dict)  # of value labels

    @property
    def answers(self) -> list[str]:
        """Commonest first. “None” is an answer to a choice, where “NA” is not."""
        cells = (cell for cell, _ in self.cells.most_common())
        return [cell for cell in cells if not is_missing(cell) or fold(cell) == "none"]

    @property
    def text(self) -> str:
        """The words that its columns share, since each may go on to name its own case."""
        words = [text.split() for text in self.texts]
        start, end = _shared_start(words), _shared_start(own[::-1] for own in words)[::-1]
        return max(" ".join(start), " ".join(end), key=len).strip(" -–:")[:1_000]


def _shared_start(texts: Iterable[list[str]]) -> list[str]:
    in_step = takewhile(lambda words: len(set(words)) == 1, zip(*texts, strict=False))
    return [words[0] for words in in_step]


def keys_of(choices: Choices) -> dict[str, str]:
    """Each new question's key, which is its column's name as nearly as a key can be."""
    keys: dict[str, str] = {}
    for name in choices.questions:
        wanted = choices.renamed(name) or _PACKAGING.sub("", name)
        wanted = "answer" if name.lower() == "case" else wanted  # from headers such as Case_5
        if ": " in name:  # a part of a column, such as Response: object-1
            wanted = wanted.replace("-", "_")
        key, taken = wanted.lower(), {*RESERVED_KEYS, BACKGROUND, *keys.values()}
        if key in taken or not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", key):
            key = suggest_key(wanted, taken=taken, otherwise="question")
        keys[name] = key
    return keys


def suggest_type(given: Given) -> QuestionType:
    far = far_cells(given.cells)
    answers = [cell for cell in given.answers if cell not in far]
    if {plain(cell) for cell in answers} <= {*YES_NO, "yes", "no"}:
        return "yes_no"
    placed = points_of(answers, given.codes).values()
    points = [point for point in placed if point is not None]
    if len(points) == len(placed) and max(points) - min(*points, 1) < LONGEST_USUAL_SCALE:
        return "choice" if set(points) == {1, 2} else "scale"
    if sum(map(is_number, answers)) > len(answers) / 2:
        whole = [point_of(cell.rstrip("% ")) for cell in answers]
        percents = [point for point in whole if point is not None and 0 <= point <= 100]
        return "probability" if len(percents) == len(whole) and max(percents) > 80 else "number"
    is_choice = 2 <= len(answers) <= min(MOST_USUAL_CHOICES, given.cells.total() / 2)
    return "choice" if is_choice else "text"


def new_question(
    name: str, key: str, asked: NewQuestion, given: Given, codes: Mapping[str, str]
) -> tuple[Question, dict[str, str]]:
    """The question, and the codes that read its answers. Raises Undecided for what is open."""
    question: dict[str, Any] = {"key": key, "text": given.text or name, "type": asked.type}
    coded, read = {plain(cell): meaning for cell, meaning in codes.items()}, dict(codes)
    answers = [cell for cell in given.answers if coded.get(plain(cell)) != ""]
    if not answers:
        raise Refusal(
            f"No row has an answer to {quoted(name)}.", code="no_answers", field="new_question"
        )
    if asked.type in ("scale", "number", "choice") and not asked.ends:
        check_far_values(name, key, given, codes)
    if asked.type == "yes_no":
        question["options"] = [{"key": "yes", "label": "Yes"}, {"key": "no", "label": "No"}]
    elif asked.type == "choice":
        question["options"] = _choices(name, (a for a in answers if plain(a) not in coded), codes)
        read = {one["label"]: one["key"] for one in question["options"]} | read
    elif asked.type == "scale":
        points = points_of([a for a in answers if plain(a) not in coded], given.codes)
        points = {cell: point for cell, point in points.items() if plain(cell) not in coded}
        points |= {cell: point_of(meaning) for cell, meaning in codes.items() if meaning}
        question |= _scale(name, key, asked, points)
        on_scale = {one["key"] for one in question["options"]}
        read |= {cell: str(point) for cell, point in points.items() if str(point) in on_scale}
    elif asked.type == "probability":
        _check_not_fractions(name, answers)
    with naming(name):
        return Question.parse(question), read


def check_far_values(name: str, key: str, given: Given, codes: Mapping[str, str]) -> None:
    coded = set(map(plain, codes))
    unsettled = {cell: count for cell, count in given.cells.items() if plain(cell) not in coded}
    if far := far_cells(unsettled):
        raise Undecided(*(far_doubt(name, key, cell, unsettled) for cell in far))


def with_roles(questions: Sequence[Question]) -> list[Question]:
    """The first question that can take each role has it."""
    roles: dict[str, str] = {}
    for question in questions:
        if question.type == "scale" and "confiden" in question.key and len(questions) > 1:
            roles.setdefault("confidence", question.key)
        elif question.is_quantity:
            roles.setdefault("rating", question.key)
        elif len(question.options) == 2:
            roles.setdefault("decision", question.key)
    by_key = {key: role for role, key in roles.items()}
    return [question.changed(role=by_key.get(question.key)) for question in questions]


def _check_not_fractions(name: str, answers: Sequence[str]) -> None:
    if all(map(_FRACTION.fullmatch, answers)) and not set(map(plain, answers)) <= {"0", "1"}:
        way = Way("Keep them as numbers", "new_question", [f"{name}=number"])
        text = f"A probability runs from 0 to 100, but {quoted(name)} has only fractions of 1."
        raise Undecided(Doubt("fractions", text, [way]))


def _choices(name: str, answers: Iterable[str], codes: Mapping[str, str]) -> list[dict[str, str]]:
    spellings: dict[str, str] = {}
    for answer in (*answers, *filter(None, codes.values())):
        spellings.setdefault(plain(answer), answer)
    if len(spellings) > MAX_OPTIONS:
        raise Refusal(
            f"{quoted(name)} has {len(spellings):,} different answers, and a choice may have "
            f"{MAX_OPTIONS}. Import it as text.",
            code="too_many_options",
            field="new_question",
        )
    options: dict[str, str] = {}
    for place, (_, label) in enumerate(sorted(spellings.items()), start=1):
        options[suggest_code(plain(label), taken=options, otherwise=f"option_{place}")] = label
    return [{"key": key, "label": label} for key, label in options.items()]


def _scale(
    name: str, key: str, asked: NewQuestion, points: Mapping[str, int | None]
) -> dict[str, Any]:
    if unplaced := [cell for cell, point in points.items() if point is None]:
        first = f"{key}:{unplaced[0]}="
        ways = [
            Way("Give each answer its point", "code", [f"{first}1"], is_example=True),
            Way("Or say that it is no answer", "code", [first], is_example=True),
        ]
        question = f"Where on the scale of {quoted(name)} is {some(unplaced)}?"
        raise Undecided(Doubt("unplaced_answer", question, ways))
    used = {point for point in points.values() if point is not None}
    low, high = asked.ends or (min(*used, 1), max(used))
    if not 0 < high - low < MAX_OPTIONS:
        raise Refusal(
            f"{quoted(name)} runs from {low} to {high}, and a scale has 2 to {MAX_OPTIONS} points. "
            "Give its ends, or import it as a number.",
            code="scale_length",
            field="scale",
        )
    labels = {point: cell for cell, point in [*points.items()][::-1] if not is_number(cell)}
    options = [{"key": str(n), "label": labels.get(n, str(n))} for n in range(low, high + 1)]
    return {"options": options, "first_point": low}
