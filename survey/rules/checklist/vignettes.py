"""Checks of what participants are told about a case."""

import re
from collections.abc import Iterator, Sequence

from survey.rules.checklist.item import Design, Item, Part, braced
from survey.rules.columns import CaseValues, Column, as_text, is_money
from survey.rules.formats import KEPT_DECIMALS, decimals_of, exact
from survey.rules.instrument import Instrument
from survey.rules.phrasing import UNPHRASED, Phrasing
from survey.rules.vignette import fill, placeholders

# With fewer cases than this for each value, a column could match the outcome by chance.
CASES_TO_TELL = 10
# From here up a number is no year, and is hard to read without separators.
LONG_NUMBER = 10_000

_VALUE = "\0"  # no vignette holds one
# A sign that leads into another number is that number's.
_BESIDE_VALUE = re.compile(
    rf"([A-Z]{{3}}|[^\s*_])?[ \xa0*_]*{_VALUE}(?=[ \xa0*_]*([A-Z]{{3}}|[^\s*_])(?![{{\d])|)"
)


def vignette_faults(vignette: str, columns: Sequence[Column]) -> list[str]:
    """What is wrong with a vignette, as phrases that follow its name."""
    by_name = {column.name: column for column in columns}
    used = placeholders(vignette)
    if not used:
        return ["has no placeholder, so every case would read the same"]
    faults = [
        f"gives away the {'score' if by_name[name].role == 'score' else 'outcome'} "
        f"{braced([name])}, which participants must not see"
        for name in used
        if name in by_name and by_name[name].is_hidden
    ]
    if unknown := [name for name in used if name not in by_name]:
        faults.append(f"uses {braced(unknown)}, which the case set has no column for")
    return faults


def format_advice(
    vignette: str, columns: Sequence[Column], cases: Sequence[CaseValues], instrument: Instrument
) -> Iterator[str]:
    """A sentence on each column whose numbers would read badly in a vignette."""
    used = placeholders(vignette)
    for column in columns:
        if column.name not in used or column.type != "number" or column.is_hidden:
            continue
        if not (beside := _BESIDE_VALUE.findall(fill(vignette, {column.name: _VALUE}))):
            continue  # it only chooses between two words
        phrasing = instrument.phrasing.get(column.name, UNPHRASED)
        numbers = [
            value
            for value in dict.fromkeys(case.get(column.name) for case in cases)
            if isinstance(value, int | float) and as_text(value) not in phrasing.values
        ]
        signs = [sign for pair in beside for sign in pair if sign == "%" or is_money(sign)]
        if advice := _advise(column, phrasing, numbers, signs, instrument.wording.language):
            yield f"“{column.title}” {advice}"


def _advise(
    column: Column, phrasing: Phrasing, numbers: Sequence[float], signs: list[str], language: str
) -> str:
    if not numbers:
        return ""
    largest = max(numbers, key=abs)
    reads = phrasing.phrase(largest, language)
    if signs and phrasing.has_sign:
        return f"has its own sign, as in {reads}, so take the {signs[0]} beside it out."
    if phrasing.format == "percent" and sum(abs(n) > 1 for n in numbers) > len(numbers) / 2:
        return f"reads as up to {reads}. If it is already out of 100, choose that format."
    if phrasing.has_format:
        return ""
    for number in numbers:
        if decimals_of(exact(number)) > KEPT_DECIMALS:
            return (
                f"has numbers such as {number}, shown as {phrasing.phrase(number, language)}. "
                "Give it a format, or a number of decimals."
            )
    if (column.unit == "%" or is_money(column.unit)) and not signs:
        return f"is in {column.unit}, but reads as {reads}. Give it a format."
    if abs(largest) >= LONG_NUMBER:
        return f"reads as {reads}. Give it a format: “plain” keeps an id or a code as it is."
    return ""


def check_vignettes(design: Design) -> Iterator[Item]:
    if design.instrument.draws_profiles and design.instrument.layout == "table":
        return
    arms = design.instrument.conditions
    vignettes: list[tuple[Part, str, str]] = [
        ("conditions", f"The vignette of “{arm.label}”", arm.vignette)
        for arm in arms
        if arm.vignette
    ]
    if not arms or len(vignettes) < len(arms):
        vignettes.insert(0, ("vignette", "The vignette", design.instrument.vignette))

    faults = [
        Item("fault", part, f"{name} {fault}.")
        for part, name, vignette in vignettes
        for fault in vignette_faults(vignette, design.columns)
    ]
    sound = "Every placeholder names a column, and no vignette shows an outcome or a score."
    yield from faults or [Item("passed", "vignette", sound)]

    shown = {name for _, _, vignette in vignettes for name in placeholders(vignette)}
    for column in design.columns:
        if column.name in shown and not column.is_hidden:
            yield from _check_shown(column, design)
    together = "\n".join(vignette for _, _, vignette in vignettes)
    for advice in format_advice(together, design.columns, design.cases, design.instrument):
        yield Item("warning", "vignette", advice)


def _check_shown(column: Column, design: Design) -> Iterator[Item]:
    phrasing = design.instrument.phrasing.get(column.name)
    blanks = sum(not as_text(case.get(column.name)) for case in design.shown)
    if blanks and not (phrasing and phrasing.blank):
        yield Item(
            "warning",
            "vignette",
            f"“{column.title}” is blank in {blanks:,} of the cases, which leaves a gap in the "
            "vignette. Say how a blank should read.",
        )
    if design.outcome and _decides(column, design.outcome, design.cases):
        yield Item(
            "warning",
            "vignette",
            f"“{column.title}” tells the outcome of every case in the sample. If it is the "
            "outcome under another name, take it out of the vignette.",
        )


def _decides(column: Column, outcome: Column, cases: Sequence[CaseValues]) -> bool:
    """Whether cases that agree on `column` always have the same outcome, beyond chance."""
    known = [case for case in cases if case.get(outcome.name) is not None]
    pairs = {(case.get(column.name), case[outcome.name]) for case in known}
    values, outcomes = {value for value, _ in pairs}, {result for _, result in pairs}
    return len(outcomes) > 1 and len(pairs) == len(values) <= len(known) / CASES_TO_TELL
