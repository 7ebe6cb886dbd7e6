"""What turns a model's output into decisions, once its thresholds have been set."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from moew.splits import Array, Split

TINY = 1e-12


@dataclass(frozen=True)
class DecisionRule:
    """Fixed numbers, so a row's decision never depends on which other rows come with it.

    Parameters
    ----------
    threshold : float
        Of two classes, a row gets the second if its probability is above this.
    by_group : dict
        Thresholds for some groups, in place of ``threshold``. Such a rule reads each row's group
        at decision time.
    offsets : tuple of float
        With more classes, one to add to each log-probability. For a quantity, one to add to it.
    """

    threshold: float = 0.5
    by_group: Mapping[Hashable, float] = field(default_factory=dict)
    offsets: tuple[float, ...] = ()

    def decide(self, output: Array, groups: ArrayLike | Split | None = None) -> Array:
        """Each row's class, as its position among the classes."""
        if output.ndim == 2:
            return self.adjust(output).argmax(axis=1)
        return (output > self._thresholds(len(output), groups)).astype(int)

    def adjust(self, output: Array, groups: ArrayLike | Split | None = None) -> Array:
        """The output with the offsets added, or its odds scaled to put each threshold at a half."""
        if output.ndim == 2 and self.offsets:
            scaled = output * np.exp(self.offsets)
            return scaled / scaled.sum(axis=1, keepdims=True)
        if self.offsets:
            return output + self.offsets[0]
        if self.threshold == 0.5 and not self.by_group:
            return output
        thresholds = self._thresholds(len(output), groups)
        above = output * (1 - thresholds)
        return above / (above + (1 - output) * thresholds)

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON. Groups are listed in pairs, since their names need not be text."""
        by_group = [list(pair) for pair in self.by_group.items()]
        return {"threshold": self.threshold, "by_group": by_group, "offsets": list(self.offsets)}

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> Self:
        by_group = {name: float(threshold) for name, threshold in content["by_group"]}
        return cls(float(content["threshold"]), by_group, tuple(map(float, content["offsets"])))

    def _thresholds(self, rows: int, groups: ArrayLike | Split | None) -> Array | float:
        if not self.by_group:
            return self.threshold
        if groups is None:
            raise ValueError("This model has a threshold for each group, so it needs groups=.")
        if not isinstance(groups, Split):
            groups = Split(np.empty((rows, 0)), np.empty(rows), {"groups": groups})  # type: ignore[dict-item]
        names, codes = groups.group_codes
        return np.array([self.by_group.get(name, self.threshold) for name in names])[codes]


def just_below(value: float) -> float:
    """A threshold that lets ``value`` through, however a processor rounds it."""
    return float(min(max(value * (1 - 1e-9), TINY**2), 1 - TINY))
