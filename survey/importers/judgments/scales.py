"""The points of a new scale, from its answers: as numbers, as labels, or as both."""

import re
from collections.abc import Collection, Mapping

from survey.importers.reader import fold, plain

_NUMBERED = re.compile(
    r"(-?\d{1,4})(?:(?: ?[-–=.:)] ?| )(?=\D).+)?|\D.* \((-?\d{1,4})\)", re.DOTALL
)
# A label of an English scale is a degree of some quality. These run from the least to the most.
_DEGREES = (
    *("not at all", "not", "not very", "not so", "a little", "slightly", "somewhat", "moderately"),
    *("fairly", "quite", "", "mostly", "very", "highly", "strongly", "extremely", "completely"),
)
_LABEL = re.compile(rf"(?:({'|'.join(sorted(filter(None, _DEGREES), reverse=True))})\b ?)?(.*)")
_MIDDLE = re.compile(r"neither.*|neutral|medium|moderate")
# Besides these, the lower of two poles is the other with a prefix.
_POLES = (("guessing", "confident"), ("bad", "good"), ("low", "high"))
_OFTEN_LOPSIDED = ("bad", "low")  # as in low, medium, high and very high
_NEGATIONS = ("un", "dis", "in", "im", "ir", "il")
_LADDERS = (
    ("never", "rarely", "seldom", "occasionally", "sometimes", "often", "usually", "always"),
    ("very poor", "poor", "fair", "good", "very good", "excellent"),
)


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
    ladder = next((own for own in _LADDERS if set(map(fold, labels)) <= set(own)), None)
    strengths = (
        {a: ladder.index(fold(a)) for a in labels} if ladder else _strengths(labels, mirrored)
    )
    order = sorted(set(strengths.values()))
    return {label: order.index(strength) + 1 for label, strength in strengths.items()}


def _strengths(labels: Collection[str], mirrored: bool) -> dict[str, int]:
    """Empty, unless the labels are degrees of one quality, or of it and its opposite."""
    middle = {label: 0 for label in labels if _MIDDLE.fullmatch(fold(label))}
    parts = {
        label: (found[1] or "", found[2])
        for label in labels
        if label not in middle and (found := _LABEL.fullmatch(fold(label)))
    }
    qualities = {quality for _, quality in parts.values()}
    low, high = _poles(qualities)
    if not qualities <= {low, high} or (not low and len(parts) < 2):
        return {}
    has_denial = any(degree.startswith("not") for degree, _ in parts.values())
    if has_denial and (middle or low in qualities - {""}):
        return {}  # nothing shows whether “not at all fair” lies below “neutral” or “unfair”
    sign = {low: -1, high: 1}
    strengths = middle | {
        label: sign[quality] * (_DEGREES.index(degree) + 1)
        for label, (degree, quality) in parts.items()
    }
    if mirrored and len(qualities) == 2 and low not in _OFTEN_LOPSIDED:
        for strength in {-own for own in strengths.values()}.difference(strengths.values()):
            words = f"{_DEGREES[abs(strength) - 1]} {high if strength > 0 else low}"
            strengths[words.strip().capitalize()] = strength
    return strengths


def _poles(qualities: set[str]) -> tuple[str | None, str]:
    """The lower and the higher. A lone quality with no known opposite is the higher."""
    for low, high in _POLES:
        if qualities <= {low, high}:
            return low, high
    longest = max(qualities, key=len)
    for prefix in _NEGATIONS:
        opposite = longest.removeprefix(prefix)
        is_plain = len(qualities) == 1 and prefix in ("un", "dis")  # unlike “important”
        if opposite != longest and (opposite in qualities or is_plain):
            return longest, opposite
    return None, longest
