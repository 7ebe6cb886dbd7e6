"""The points of a new scale, from its answers: as numbers, as labels, or as both."""

import re
from collections.abc import Collection, Mapping

from survey.importers.reader import fold, plain

_NUMBERED = re.compile(
    r"(-?\d{1,4})(?:(?: ?[-–=.:)] ?| )(?=\D).+)?|\D.* \((-?\d{1,4})\)", re.DOTALL
)
# The words of the usual English scales: each pole, and how far toward it an answer goes.
_POLES = (
    *(("disagree", "agree"), ("unlikely", "likely"), ("unfair", "fair"), ("bad", "good")),
    *(("dissatisfied", "satisfied"), ("unacceptable", "acceptable"), ("low", "high")),
    *(("guessing", "confident"), ("uncertain", "certain"), ("unimportant", "important")),
)
_OFTEN_LOPSIDED = ("bad", "low")  # as in low, medium, high and very high
_DEGREES = ("slightly", "somewhat", "moderately", "", "very", "strongly", "extremely", "completely")
_MIDDLE = re.compile(r"neither.*|neutral|medium|moderate")


def point_of(cell: str) -> int | None:
    """The number in “4”, “4 - Likely” or “Likely (4)”."""
    found = _NUMBERED.fullmatch(plain(cell))
    return int(found[1] or found[2]) if found else None


def points_of(cells: Collection[str], codes: Mapping[str, float]) -> dict[str, int | None]:
    """Each answer's point, or None where nothing shows it. `codes` are the file's own."""
    points = {cell: point_of(cell) for cell in cells}
    coded = {cell: int(code) for cell, code in codes.items() if float(code).is_integer()}
    numbers = sorted(coded.values())
    # Survey tools keep an option's code when others are moved or deleted, and give 9 to a refusal.
    if len(coded) > 2 and coded.keys() >= set(cells) and numbers[-1] - numbers[0] >= len(coded):
        return _by_words(coded) or dict.fromkeys(coded)
    if coded:
        return points | coded
    if any(point is not None for point in points.values()):
        return points
    return _by_words(cells, mirrored=True) or points


def _by_words(labels: Collection[str], *, mirrored: bool = False) -> dict[str, int | None]:
    """If `mirrored`, “Strongly agree” shows that there was a “Strongly disagree” to choose."""
    for low, high in _POLES:
        strengths = {
            f"{degree} {pole}".strip(): sign * strength
            for sign, pole in ((-1, low), (1, high))
            for strength, degree in enumerate(_DEGREES, start=1)
        }
        own = {a: 0 if _MIDDLE.fullmatch(fold(a)) else strengths.get(fold(a)) for a in labels}
        if None not in own.values():
            used = {strength or 0 for strength in own.values()}
            is_two_sided = min(used, default=0) < 0 < max(used) and low not in _OFTEN_LOPSIDED
            if mirrored and is_two_sided:
                unused = {-strength for strength in used} - used
                own |= {words.capitalize(): n for words, n in strengths.items() if n in unused}
            order = sorted({strength or 0 for strength in own.values()})
            return {label: order.index(strength or 0) + 1 for label, strength in own.items()}
    return {}
