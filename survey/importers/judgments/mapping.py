"""An import's mapping as plain data: what each column and each answer means, and could mean."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from survey.importers.cases.describing import aspects_of
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.far_values import far_cells
from survey.importers.judgments.fields import RESPONDENT
from survey.importers.judgments.questions import keys_of
from survey.importers.judgments.scales import point_of
from survey.importers.judgments.sheet import Sheet, Source
from survey.importers.judgments.upload import Mapped
from survey.importers.reader import examples
from survey.rules.questions import Question
from survey.rules.refusal import Refusal

# As many as a page can ask about.
MAX_SOURCES = 200
MAX_CASE_COLUMNS = 60
MAX_CODES = 400
MAX_CODES_EACH = 30
NO_ANSWER = "-"
NEW = "new:"
NEW_QUESTIONS = {
    f"{NEW}{kind}": f"A question: {words}"
    for kind, words in {
        "scale": "a scale",
        "yes_no": "yes or no",
        "choice": "a choice",
        "number": "a number",
        "probability": "a probability, 0 to 100",
        "text": "text",
    }.items()
}


@dataclass(frozen=True)
class Meaning:
    """What a column, or one of its values, is taken to mean."""

    name: str
    about: str  # examples of a column, or the count of a value
    chosen: str
    options: dict[str, str]  # each with its label
    text: str = ""  # the question, where the file gives it


@dataclass(frozen=True)
class ColumnMapping:
    choices: Choices
    layout: str
    pattern: str
    holds_cases: bool
    has_profiles: bool
    sources: list[Meaning]
    case_columns: dict[str, dict[str, str]]  # the aspects of each
    codes: dict[str, list[Meaning]]  # by question
    ends: dict[str, tuple[int, int]]  # by the name of what answers a new scale


def describe_mapping(mapped: Mapped) -> ColumnMapping:
    _, layout, found = mapped.files[0]
    codes, ends = dict(_codes(mapped)), {}
    for name, key in keys_of(mapped.choices).items():
        question = mapped.instrument.question(key)
        if key in codes and question and question.type == "scale":
            ends[name] = int(question.ends[0]), int(question.ends[1])
    return ColumnMapping(
        choices=mapped.choices,
        layout=layout.key,
        pattern=found.pattern,
        holds_cases=mapped.holds_cases,
        has_profiles=mapped.upload.has_profiles,
        sources=list(_sources(mapped)),
        case_columns={one.name: aspects_of(one) for one in mapped.case_columns[:MAX_CASE_COLUMNS]},
        codes=codes,
        ends=ends,
    )


def _sources(mapped: Mapped) -> Iterator[Meaning]:
    def rank(pair: tuple[Sheet, Source]) -> tuple[bool, bool, bool]:
        sheet, source = pair
        is_paperwork = source.name in sheet.export.paperwork
        return source.target == RESPONDENT, not source.target, is_paperwork

    named = {source.name: (sheet, source) for sheet, source in mapped.sources()}
    keys = keys_of(mapped.choices) if mapped.has_own_questions else {}
    for sheet, source in sorted(named.values(), key=rank)[:MAX_SOURCES]:
        offered, target = {"": "Leave out", **source.offered}, source.target
        if mapped.has_own_questions and source.may_answer:
            offered = {"": "Leave out", **NEW_QUESTIONS} | offered
            offered |= {key: f"The same question as {name}" for name, key in keys.items()}
        if source.name in keys:
            offered.pop(keys[source.name], None)
            target = NEW + mapped.choices.questions[source.name].type
        many = f" ({len(source.columns):,} columns)" if len(source.columns) > 1 else ""
        first = source.columns[:1]
        shown = "".join(examples(sheet.table.columns[name]) for name in first)
        text = "".join(sheet.table.texts.get(name, "") for name in first)
        yield Meaning(
            source.name, shown + many, target, offered, "" if text == source.name else text
        )


def _codes(mapped: Mapped) -> Iterator[tuple[str, list[Meaning]]]:
    sheet = mapped.files[0].sheet
    questions = sheet.questions
    for question in questions:
        counts = mapped.answers_to(question.key).cells
        with suppress(Refusal):  # of a code, which the plan reports
            names_in, cells = sheet.reader(question).names_in, counts
            counts = Counter()
            for cell, count in cells.items():
                counts.update(dict.fromkeys(names_in(cell), count))
        # More are surely not answers, and the refusal shows some.
        if not 0 < len(counts) <= min(MAX_CODES_EACH, MAX_CODES / len(questions)):
            continue
        labels, meanings = _meanings(mapped, question, sorted(counts))
        options = {"": "Unknown", **labels, NO_ANSWER: "No answer"}
        if labels:
            names = sorted(meanings, key=lambda cell: [*options].index(meanings[cell]))
            yield question.key, [Meaning(c, f"{counts[c]:,}", meanings[c], options) for c in names]


def _meanings(
    mapped: Mapped, question: Question, cells: Sequence[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """What a question's cells could mean, with labels, and what each is now taken to."""
    labels = {
        option.key: option.label for option in question.cell_options(mapped.instrument.wording)
    }
    meanings, choices = dict.fromkeys(cells, ""), mapped.choices
    new = {key: choices.questions[name] for name, key in keys_of(choices).items()}
    if question.key in new and new[question.key].type == "scale":
        points = {*map(point_of, [*cells, *labels]), *range(1, len(cells) + 1)}
        labels = {str(n): f"Point {n}" for n in sorted(n for n in points if n is not None)}
    far = far_cells(mapped.answers_to(question.key).cells)
    for cell in cells:
        if question.options:
            with suppress(ValueError, Refusal):
                meanings[cell] = mapped.files[0].sheet.reader(question)(cell) or NO_ANSWER
        else:  # a scale whose order is still open
            point = choices.codes.get(question.key, {}).get(
                cell, "?" if cell in far else str(point_of(cell))
            )
            meanings[cell] = point if point in labels else ("" if point else NO_ANSWER)
    return labels, meanings
