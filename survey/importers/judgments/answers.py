"""Reading a question's answers from labels, option keys or a researcher's own codes."""

import re
from collections.abc import Collection, Mapping, Sequence

from survey.importers.reader import fold, is_missing, is_number, quoted, some
from survey.rules.questions import Question
from survey.rules.refusal import Refusal

# "2" is absent on purpose: it is "no" in some survey tools, and "yes" in others.
_YES_NO = {"true": "yes", "false": "no", "1": "yes", "0": "no", "y": "yes", "n": "no"}


class AnswerReader:
    """Gives a cell's answer, or None if it has none. Raises ValueError rather than guess."""

    def __init__(self, question: Question, codes: Mapping[str, str] | None = None) -> None:
        self.question = question
        self._meanings = _usual_meanings(question)
        coded = {_plain(code): self._option(name) for code, name in (codes or {}).items()}
        if any(is_number(code) and option for code, option in coded.items()):
            # The file has numbers of its own, so one without a code is not one of ours.
            self._meanings = {c: key for c, key in self._meanings.items() if not is_number(c)}
        self._meanings.update(coded)

    def __call__(self, cell: str) -> str | None:
        if not self.question.options:
            return self._typed(cell)
        if (plain := _plain(cell)) in self._meanings:
            return self._meanings[plain]
        if is_missing(cell):
            return None
        labels = some([option.label for option in self.question.options])
        raise ValueError(
            f"is not an answer to {self.question.key}. Use one of {labels}, or say what it means"
        )

    def _typed(self, cell: str) -> str | None:
        if not cell or (self.question.type == "number" and is_missing(cell)):
            return None
        if (answer := self.question.read_answer(cell)) is None:
            raise ValueError(f"is not a valid answer to {self.question.key}")
        return answer

    def _option(self, name: str) -> str | None:
        if name and _plain(name) not in self._meanings:
            keys = some([option.key for option in self.question.options])
            raise Refusal(f"{self.question.key} has no option {quoted(name)}. Choose from {keys}.")
        return self._meanings[_plain(name)] if name else None


def likely_question(name: str, cells: Collection[str], questions: Sequence[Question]) -> str:
    """The one question whose labels these cells mostly are, or else that `name` mentions."""
    given = {_plain(cell) for cell in cells if not is_missing(cell)}
    words = f" {' '.join(re.findall(r'[a-z0-9]+', name.lower()))} "
    # Most is enough, so that a mistyped label is refused by its row and column.
    fits = [len(given & {_plain(option.label) for option in q.options}) for q in questions]
    labelled = [q for q, n in zip(questions, fits, strict=True) if n == max(fits) > len(given) / 2]
    named = [q for q in questions if f" {fold(q.key)} " in words]
    by_role = [q for q in questions if q.role and f" {q.role} " in words]
    return next((found[0].key for found in (labelled, named, by_role) if len(found) == 1), "")


def _usual_meanings(question: Question) -> dict[str, str | None]:
    keys = {_plain(option.key): option.key for option in question.options}
    labels = {_plain(option.label): option.key for option in question.options}
    if any(keys.get(label, key) != key for label, key in labels.items()):
        # Labels 0 to 10 on keys 1 to 11, say. Exports hold keys, and a mixture must not pass.
        labels = {label: key for label, key in labels.items() if not is_number(label)}
    both = {
        _plain(form.format(option.key, option.label)): option.key
        for option in question.options
        for form in ("{} - {}", "{}. {}", "{} = {}", "{} ({})", "{1} ({0})")
    }
    return {**(_YES_NO if question.type == "yes_no" else {}), **both, **labels, **keys}


def _plain(cell: str) -> str:
    """One spelling for all letter cases, and for the "4.0" that pandas writes beside gaps."""
    return re.sub(r"^\+?(-?\d+)(?:[.,]0{1,2})?$", r"\1", fold(cell))
