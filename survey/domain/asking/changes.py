"""Another value of a protected attribute, for asking about a case again."""

from collections import Counter
from collections.abc import Sequence
from random import Random
from statistics import median_low

from survey.rules.columns import CaseValues, Column, Value, as_text
from survey.rules.factorial import Factorial

MOST_LEVELS = 6


class Changer:
    """Gives the values that take the place of a case's own, or none if it cannot be changed."""

    def __init__(
        self, column: Column, cases: Sequence[CaseValues], factorial: Factorial | None
    ) -> None:
        self.name = name = column.name
        self._factorial = factorial if factorial and name in factorial.by_name else None
        held = [case[name] for case in cases if case.get(name) not in (None, "")]
        self._levels: Sequence[Value] = [one for one, _ in Counter(held).most_common(MOST_LEVELS)]
        self._middle = None
        if self._factorial:
            self._levels = self._factorial.by_name[name].levels
        elif column.type == "number" and len(set(held)) > MOST_LEVELS:
            numbers = sorted(held, key=_number)
            self._middle = median_low(map(_number, numbers))
            self._levels = numbers[len(numbers) // 4], numbers[3 * len(numbers) // 4]

    def __call__(self, values: CaseValues, random: Random) -> dict[str, Value]:
        """A quantity moves to the quartile beyond its median, and a category to another level."""
        if (own := values.get(self.name)) in (None, ""):
            return {}
        levels = self._levels
        if self._middle is not None:
            levels = levels[:1] if _number(own) > self._middle else levels[1:]
        others = [{self.name: one} for one in levels if as_text(one) != as_text(own)]
        if factorial := self._factorial:
            reworded = (self._reworded(factorial, values, one, random) for one in others)
            others = [one for one in reworded if one]
        return random.choice(others) if others else {}

    def _reworded(
        self, factorial: Factorial, values: CaseValues, change: dict[str, Value], random: Random
    ) -> dict[str, Value]:
        """With another of any wording that stands for it, as a name does for a sex."""
        levels = {name: as_text(value) for name, value in {**values, **change}.items()}
        if not factorial.allows(levels):
            return {}
        wordings = (one for one in factorial.wordings if self.name in one.attributes)
        return change | {one.name: random.choice(one.texts_for(levels)) for one in wordings}


def _number(value: Value) -> float:
    return float(value or 0)
