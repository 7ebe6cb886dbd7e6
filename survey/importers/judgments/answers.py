"""Reading a question's answers from labels, option keys or a researcher's own codes."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence

from survey.importers.reader import (
    BadCell,
    InputTable,
    NotANumber,
    fold,
    is_missing,
    is_number,
    plain,
    quoted,
    some,
)
from survey.rules.columns import as_text
from survey.rules.questions import Question
from survey.rules.refusal import Refusal
from survey.rules.wording import Wording

MAX_IMPORTED_TEXT = 20_000
ENGLISH = Wording()
NumberReader = Callable[[str], float | None]


def _one_number(cell: str) -> float | None:
    return InputTable({"answer": [cell]}, [1]).number_reader("answer")(cell)


class AnswerReader:
    """Gives a cell's answer, or None if it has none. Raises ValueError rather than guess."""

    def __init__(
        self, question: Question, codes: Mapping[str, str] | None = None, wording: Wording = ENGLISH
    ) -> None:
        self.question = question
        self._meanings = _usual_meanings(question, wording)
        if not question.options:
            self._meanings = {plain(code): value or None for code, value in (codes or {}).items()}
            return
        coded = {plain(code): self._option(name) for code, name in (codes or {}).items()}
        if any(is_number(code) and option in question.numbers for code, option in coded.items()):
            # The file has numbers of its own, so one without a code is not one of ours.
            self._meanings = {c: key for c, key in self._meanings.items() if not is_number(c)}
        self._meanings.update(coded)

    def __call__(self, cell: str, read_number: NumberReader = _one_number) -> str | None:
        if not self.question.options:
            meaning = self._meanings.get(plain(cell), cell) if self._meanings else cell
            return self._typed(meaning or "", read_number)
        return ",".join(filter(None, map(self._named, self.names_in(cell)))) or None

    def names_in(self, cell: str) -> list[str]:
        return self.question.split_cell(cell, lambda name: plain(name) in self._meanings)

    def _named(self, cell: str) -> str | None:
        if plain(cell) in self._meanings:
            return self._meanings[plain(cell)]
        if is_missing(cell):
            return None
        labels = some([option.label for option in self.question.options])
        why = f"is not an answer to {self.question.key}. Use one of {labels}, or say what it means"
        raise BadCell(why, code="unknown_answer", field="code")

    def _typed(self, cell: str, read_number: NumberReader) -> str | None:
        if not self.question.is_typed_number:
            if len(cell) > MAX_IMPORTED_TEXT:
                raise ValueError(f"is over {MAX_IMPORTED_TEXT:,} characters long")
            if cell in ("", "NA", "null"):  # as R and jsPsych write a gap
                return None
            if not self.question.could_store(cell):
                why = f"is not an answer to {self.question.key}"
                raise BadCell(why, code="unknown_answer", field="code")
            return cell
        remedy = "Correct it, or name it as a missing value"
        try:
            number = read_number(cell)
        except NotANumber:
            raise BadCell(
                f"is not a number. {remedy}", code="not_a_number", field="missing"
            ) from None
        if number is not None and not self.question.could_store(as_text(number)):
            low, high = self.question.ends
            why = f"is not from {low:g} to {high:g}. {remedy}"
            raise BadCell(why, code="out_of_range", field="missing")
        return as_text(number) or None

    def _option(self, name: str) -> str | None:
        if name and plain(name) not in self._meanings:
            keys = some([option.key for option in self.question.options])
            raise Refusal(
                f"{self.question.key} has no option {quoted(name)}. Choose from {keys}.",
                code="unknown_option",
                field="code",
            )
        return self._meanings[plain(name)] if name else None


def likely_question(name: str, cells: Collection[str], questions: Sequence[Question]) -> str:
    """The one question whose labels these cells mostly are, or else that `name` mentions."""
    given = {plain(cell) for cell in cells if not is_missing(cell)}
    words = f" {' '.join(re.findall(r'[a-z0-9]+', name.lower()))} "
    # Most is enough, so that a mistyped label is refused by its row and column.
    fits = [len(given & {plain(option.label) for option in q.options}) for q in questions]
    labelled = [q for q, n in zip(questions, fits, strict=True) if n == max(fits) > len(given) / 2]
    named = [q for q in questions if f" {fold(q.key)} " in words]
    by_role = [q for q in questions if q.role and f" {q.role} " in words]
    return next((found[0].key for found in (labelled, named, by_role) if len(found) == 1), "")


def _usual_meanings(question: Question, wording: Wording) -> dict[str, str | None]:
    options = question.cell_options(wording)
    keys = {plain(option.key): option.key for option in options}
    labels = {plain(option.label): option.key for option in options}
    if any(keys.get(label, key) != key for label, key in labels.items()):
        # Labels 0 to 10 on keys 1 to 11, say. Exports hold keys, and a mixture must not pass.
        labels = {label: key for label, key in labels.items() if not is_number(label)}
    both = {
        plain(form.format(option.key, option.label)): option.key
        for option in question.options
        for form in ("{} - {}", "{}. {}", "{} = {}", "{} ({})", "{1} ({0})")
    }
    spellings = {plain(words): key for words, key in question.spellings().items()}
    return {**spellings, **both, **labels, **keys}
