"""Checks of what participants are told about a case."""

from collections.abc import Iterator, Sequence

from survey.rules.checklist.item import Design, Item, Part, braced
from survey.rules.columns import CaseValues, Column, as_text
from survey.rules.vignette import placeholders

# With fewer cases than this for each value, a column could match the outcome by chance.
CASES_TO_TELL = 10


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


def check_vignettes(design: Design) -> Iterator[Item]:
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


def _check_shown(column: Column, design: Design) -> Iterator[Item]:
    phrasing = design.instrument.phrasing.get(column.name)
    blanks = sum(not as_text(case.get(column.name)) for case in design.cases)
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
