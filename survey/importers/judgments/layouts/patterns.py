"""The patterns of a wide file's headers, such as `Defendant_{case}_{question}`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from survey.importers.judgments.sheet import Sheet
from survey.importers.judgments.tools.qualtrics import QUALTRICS
from survey.importers.reader import quoted

_SLOT = re.compile(r"\{(case|loop|question)\}", re.IGNORECASE)
# Where an id may start or end: beside punctuation, or between a letter and a digit.
_EDGE = re.compile(r"^|$|(?<=[\W_])|(?=[\W_])|(?<=\d)(?=\D)|(?<=\D)(?=\d)")
_BRACKETS = re.compile(r"[^][]+\[([^][]+)\]")
MAX_HEADER_LENGTH = 300


class Pattern:
    def __init__(self, text: str) -> None:
        parts = _SLOT.split(text)
        self._slots = [slot.lower() for slot in parts[1::2]]
        if sorted(self._slots) not in (
            ["case"],
            ["case", "question"],
            ["loop"],
            ["loop", "question"],
        ):
            raise ValueError(
                f"The pattern {quoted(text)} needs {{case}} or {{loop}} once, and {{question}} "
                "at most once, as in Defendant_{case}_{question}."
            )
        first, *middle, last = map(re.escape, parts[::2])
        self._frame = re.compile(f"{first}(.+){last}", re.IGNORECASE)
        self._between = re.compile(f"(?<=.)(?=({middle[0]}).)", re.IGNORECASE) if middle else None
        self.is_loop = "loop" in self._slots

    def splits(self, header: str) -> Iterator[tuple[str, str]]:
        """Each way to read a header as a case and a question, since both may hold the separator."""
        if len(header) > MAX_HEADER_LENGTH or not (framed := self._frame.fullmatch(header)):
            return
        if self._between is None:
            yield framed[1], ""
            return
        for between in self._between.finditer(framed[1]):
            before, after = framed[1][: between.start(1)], framed[1][between.end(1) :]
            if not between[1] and before[-1].isdigit() and after[0].isdigit():
                continue  # Q12 is not question Q1 about case 2
            yield (after, before) if self._slots[0] == "question" else (before, after)


def suggest_pattern(sheet: Sheet) -> str:
    """The pattern under which the headers name the most questions and cases, or ""."""
    headers = sheet.table.names
    if sum(bool(_BRACKETS.fullmatch(header)) for header in headers) > 1 and not any(
        sheet.question_named(_BRACKETS.sub(r"\1", header)) for header in headers if "[" in header
    ):
        return "{question}[{case}]"  # LimeSurvey's, whether or not the case set has these ids
    is_qualtrics = sheet.export.tool == QUALTRICS
    if sheet.loop_map:
        is_looped = any(
            re.match(r"\d+_", h) and sheet.case_in_header(h.split("_")[0]) for h in headers
        )
    else:
        is_looped = is_qualtrics and any(re.match(r"\d+_Q\d", h) for h in headers)
        is_looped |= any(h.startswith(f"{row}_") for h, row in sheet.export.loop_rows.items())
    if is_looped:
        return "{loop}_{question}"
    cases: dict[str, set[str]] = defaultdict(set)
    named: dict[str, int] = defaultdict(int)
    for header in headers[:1_000]:
        if is_qualtrics and not sheet.loop_map and re.fullmatch(r"Q\d+", header):
            continue  # a question's number
        edges = [edge.start() for edge in _EDGE.finditer(header)][:16]
        for start, end in combinations(edges, 2):
            if sheet.case_in_header(case := header[start:end]):
                for pattern, question in _patterns_around(header[:start], header[end:]):
                    cases[pattern].add(case)
                    named[pattern] += bool(
                        sheet.question_named(question) or sheet.choices.renamed(question)
                    )
    return max(cases, key=lambda pattern: (named[pattern], len(cases[pattern])), default="")


def cases_named(sheet: Sheet, headers: Sequence[str]) -> set[str]:
    """The cases that these headers name, under the likeliest pattern."""
    if not (text := suggest_pattern(sheet)):
        return set()
    pattern = Pattern(text)
    named = (sheet.case_in_header(case) for header in headers for case, _ in pattern.splits(header))
    return set(filter(None, named))


def _patterns_around(before: str, after: str) -> Iterator[tuple[str, str]]:
    if after and not re.search(r"[^\W_]", after):  # it only closes what `before` opened
        for pattern, question in _patterns_around(before, ""):
            yield pattern + after, question
    elif after:
        separator, question = re.split(r"(?<![^\W_])(?=[^\W_])|$", after, maxsplit=1)
        separator, question = (separator, question) if question else ("", after)
        yield f"{before}{{case}}{separator}{{question}}", question
    elif before:
        question = re.sub(r"[\W_]+$", "", before)
        yield f"{{question}}{before[len(question) :]}{{case}}", question
    else:
        yield "{case}", ""
