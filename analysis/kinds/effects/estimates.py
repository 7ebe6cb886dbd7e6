"""Each contrast's effect, among the cases where the design allows both its levels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.effects import design
from analysis.kinds.effects.comparing import Comparison
from analysis.kinds.effects.model import Judged, Model
from analysis.kinds.shared.arms import Arms
from analysis.kinds.shared.contrasts import Attribute, Contrast
from analysis.statistics.intervals import NO_EFFECT
from survey.rules.refusal import Refusal


@dataclass(frozen=True)
class Effects:
    """`model` is fitted to every judgment, and `of_raters` says how much raters differ."""

    judged: Judged
    attributes: dict[str, Attribute]
    contrasts: Sequence[Contrast]
    titles: dict[str, str]
    model: Model
    of_raters: Model

    def overall(self, rules: Sequence[design.Rule]) -> list[Row]:
        judged, rows = self.judged, []
        case = judged.judgments["case"].to_numpy()
        levels = {name: one.levels().array.take(case) for name, one in self.attributes.items()}
        for allowed, barred, contrasts in design.scopes(judged.cases, rules, self.contrasts):
            kept, model = np.flatnonzero(allowed[case]), None
            with suppress(Refusal):
                model = judged.fit(judged.X[case[kept]], kept) if barred else self.model
            left_out = "; ".join(design.describe(rule, self.titles) for rule in barred) or None
            for contrast in contrasts:
                seen, ends = levels[contrast.column][kept], (contrast.level, contrast.reference)
                fewest = min((seen == end).sum() for end in ends) if contrast.level else len(kept)
                scope = {"left_out": left_out, "judgments": fewest}
                rows.append(self._effect(model, contrast) | scope)
        return self._in_order(rows)

    def in_groups(
        self,
        rules: Sequence[design.Rule],
        groups: pd.Categorical,
        column: str | None,
        arms: Arms | None,
    ) -> list[Row]:
        """`column` makes the groups, if they are of cases."""
        judged, rows = self.judged, list[Row]()
        moderated = np.ones(judged.X.shape[1], dtype=bool)
        if column in self.attributes:
            moderated = ~self.attributes[column].is_own
        others = [contrast for contrast in self.contrasts if contrast.column != column]
        for allowed, barred, contrasts in design.scopes(judged.cases, rules, others):
            within = groups.copy()
            within[~allowed[judged.judgments["case"]]] = np.nan
            try:
                rows += Comparison(judged, within, moderated, not column, arms).rows(contrasts)
            except Refusal:
                if not barred:
                    raise
        return self._in_order(rows)

    def _effect(self, model: Model | None, contrast: Contrast) -> Row:
        effect = self.judged.tested(model, contrast.change, contrast.column) if model else NO_EFFECT
        spread = split_p = np.nan
        if not np.isnan(effect.estimate):
            spread = self.of_raters.rater_sd(contrast.change)
            split_p = self.of_raters.opposite_signs_p(contrast.change)
        stepped = self.judged.stepped(effect.interval(), contrast)
        return {
            **contrast.row(),
            **(effect.interval() if contrast.level is None else stepped)._asdict(),
            "se": effect.standard_error,
            "df": effect.freedom,
            "p": effect.p_value(),
            "rater_sd": spread,
            **stepped.columns("step_effect"),
            "step_rater_sd": spread * contrast.step,
            "disputed_p": split_p,
        }

    def _in_order(self, rows: list[Row]) -> list[Row]:
        places = {(one.column, one.level): place for place, one in enumerate(self.contrasts)}
        return sorted(rows, key=lambda row: places[row["column"], row["level"]])
