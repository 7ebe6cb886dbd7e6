"""Each effect in several groups of people or of cases, and whether it differs between them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.effects.model import Judged, Model
from analysis.kinds.shared.arms import Arms
from analysis.kinds.shared.contrasts import Contrast
from analysis.statistics.intervals import NO_EFFECT, ConfidenceInterval, Effect
from analysis.statistics.linearised import Estimate
from analysis.statistics.multiplicity import FALSE_ALARMS
from analysis.statistics.ordered_probit import ordered_probit, points_of
from analysis.statistics.rater_model import RaterModel
from survey.rules.refusal import Refusal

# With fewer answers than this share at the two ends, no floor or ceiling is in the way.
AT_THE_ENDS = 0.02


@dataclass(frozen=True)
class Comparison:
    """`groups` has each judgment's, or is missing for one that is left out.

    Only the `moderated` features may count differently in each. `arms` is given for conditions.
    """

    judged: Judged
    groups: pd.Categorical
    moderated: np.ndarray
    of_raters: bool
    arms: Arms | None = None

    def rows(self, contrasts: Sequence[Contrast]) -> list[Row]:
        """Each effect in each group, and its difference from that in the first group."""
        is_apart = self.of_raters and not self.judged.least_squares
        effect_in, gap_in = self._apart() if is_apart else self._together()
        names, rows = list(self.groups.categories), []
        for contrast in contrasts:
            effects = [effect_in(place, contrast) for place in range(len(names))]
            # A group's error, were it all from its people, would come from this spread.
            errors = [effect.standard_error for effect in effects]
            spreads = dict(zip(names, errors * np.sqrt(self._people), strict=True))
            for place, (name, effect) in enumerate(zip(names, effects, strict=True)):
                gap = gap_in(place, contrast) if place else NO_EFFECT
                slack = self.arms.slack(name, names[0], spreads) if self.arms else 0
                p = gap.p_value(slack)
                rows.append(
                    {**contrast.row(), "group": name}
                    | self.judged.stepped(effect.interval(), contrast).columns("step_effect")
                    | ConfidenceInterval(*np.multiply(gap.interval(slack), contrast.step)).columns(
                        "difference"
                    )
                    | {"p": p, "ordinal_p": self._ordinal_p(place, contrast, gap, p)}
                )
        return rows

    def _apart(self) -> tuple[Callable[[int, Contrast], Effect], ...]:
        """A model for each group of people, who may vary more in one than in another."""
        judged, models = self.judged, dict[int, Model]()
        for place in range(len(self.groups.categories)):
            rows = np.flatnonzero(self.groups.codes == place)
            with suppress(Refusal):
                models[place] = judged.fit(judged.X[self._case[rows]], rows)

        def effect_in(place: int, contrast: Contrast) -> Effect:
            return models[place].tested(contrast.change) if place in models else NO_EFFECT

        def gap_in(place: int, contrast: Contrast) -> Effect:
            own, first = models.get(place), models.get(0)
            if isinstance(own, RaterModel) and isinstance(first, RaterModel):
                return own.minus(first, contrast.change)
            return NO_EFFECT

        return effect_in, gap_in

    def _together(self) -> tuple[Callable[[int, Contrast], Effect], ...]:
        tested = partial(self.judged.tested, self.judged.fit(self._design, self._rows))
        return (
            lambda place, contrast: tested(self._change(place, contrast), contrast.column),
            lambda place, contrast: tested(self._gap(place, contrast), contrast.column),
        )

    def _ordinal_p(self, place: int, contrast: Contrast, gap: Effect, p: float) -> float:
        """The same test where answers have no floor or ceiling, if that could explain the gap."""
        if not (p < FALSE_ALARMS and self._has_ends):
            return np.nan
        whitening, slopes, pulls = self._ordinal
        change, own = self._gap(place, contrast) @ whitening, self.judged.judgments.iloc[self._rows]
        if (change @ slopes) * gap.estimate <= 0:
            return 1.0
        found = Estimate(change @ slopes, pd.Series(pulls @ change, own.index), len(own))
        apart = pd.Series(self.groups[self._rows], own.index) if self.of_raters else None
        return found.clustered(own.assign(case=own.get("set", own["stored"])), apart).p_value()

    @cached_property
    def _ordinal(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        X = self._design - self._design.mean(axis=0)
        spreads, directions = np.linalg.eigh(X.T @ X / len(X))
        whitening = directions[:, spreads > 1e-9] / np.sqrt(spreads[spreads > 1e-9])
        return whitening, *ordered_probit(X @ whitening, points_of(self._values))

    @cached_property
    def _has_ends(self) -> bool:
        values = self._values
        at_ends = np.isin(values, [values.min(), values.max()]).sum()
        return at_ends - 2 > AT_THE_ENDS * len(values)

    @cached_property
    def _design(self) -> np.ndarray:
        """The features and then, for each group but the first, a level and its own slopes."""
        judged, codes, case = self.judged, self.groups.codes[self._rows], self._case[self._rows]
        terms = np.column_stack([np.ones(len(judged.X)), judged.X[:, self.moderated]])
        judged.check_size(width := judged.X.shape[1] + self._membership.shape[1] * terms.shape[1])
        X = np.empty((len(codes), width))
        for code, weights in enumerate(self._membership):
            X[codes == code] = np.hstack([judged.X, np.kron(weights, terms)])[case[codes == code]]
        return X

    def _change(self, place: int, contrast: Contrast) -> np.ndarray:
        within = [0, *contrast.change[self.moderated]]
        return np.concatenate([contrast.change, np.kron(self._membership[place], within)])

    def _gap(self, place: int, contrast: Contrast) -> np.ndarray:
        return self._change(place, contrast) - self._change(0, contrast)

    @cached_property
    def _membership(self) -> np.ndarray:
        """Centred, so that a rater's own slope is the one at the mean of the groups."""
        sizes = np.bincount(self.groups.codes[self._rows], minlength=len(self.groups.categories))
        return (np.eye(len(sizes)) - sizes / max(len(self._rows), 1))[:, 1:]

    @cached_property
    def _people(self) -> np.ndarray:
        people = self.judged.judgments["participant"]
        return people.groupby(self.groups, observed=False).nunique().to_numpy()

    @cached_property
    def _rows(self) -> np.ndarray:
        return np.flatnonzero(self.groups.codes >= 0)

    @property
    def _case(self) -> np.ndarray:
        return self.judged.judgments["case"].to_numpy()

    @property
    def _values(self) -> np.ndarray:
        return self.judged.judgments["value"].to_numpy()[self._rows]
