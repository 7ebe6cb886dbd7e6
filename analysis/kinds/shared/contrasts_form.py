"""The form of a job that reports how far each attribute of a case moves an answer."""

from typing import Any

import numpy as np
from django import forms

from analysis.groups import OTHER, level_sizes
from analysis.kinds.shared.features import ShownFeaturesForm
from analysis.kinds.shared.seen import columns_seen
from analysis.statistics.skew import fitting_log_scale
from survey.domain.design.case_sets import case_frame
from survey.rules.columns import Column


class ContrastsForm(ShownFeaturesForm):
    advanced: tuple[str, ...] = ("references", "log1p", "linear")

    references = forms.CharField(
        required=False,
        max_length=2_000,
        label="Levels to compare against",
        help_text=(
            "As in “race=Caucasian; sex=Female”. Otherwise it is a drawn attribute’s first, or a "
            "column’s commonest."
        ),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["log1p"].initial = self._skewed_counts

    def offered_columns(self) -> list[Column]:
        seen = columns_seen(self.case_set().columns, self.study.protocol.instrument)
        unreadable = self.unreadable_columns()
        return [c for c in seen.values() if not c.is_hidden and c not in unreadable]

    def clean_references(self) -> str:
        known = {c.name: c for c in self.offered_columns() if c.type != "number"}
        for name, level in read_references(self.cleaned_data["references"]).items():
            if name not in known or not level:
                raise forms.ValidationError(
                    f"Write column=level, with semicolons between, for any of: "
                    f"{', '.join(sorted(known))}."
                )
            if level not in (levels := self._levels(known[name])) and level != OTHER:
                raise forms.ValidationError(
                    f"“{name}” has no level “{level}”. Choose from {', '.join(levels[:20])}."
                )
        return self.cleaned_data["references"]

    def _levels(self, column: Column) -> list[str]:
        cases = case_frame(self.case_set())
        held = level_sizes(cases[column.name]).index if column.name in cases else []
        return list(dict.fromkeys([*column.levels, *held]))

    def _skewed_counts(self) -> list[str]:
        """The columns that log(1 + x) suits, among the study's own cases."""
        rows, skewed = self.some_cases(), []
        for column in self.offered_columns():
            if column.type == "number" and column.role == "feature":
                scale = fitting_log_scale(np.array([row[column.name] for row in rows], dtype=float))
                if scale and scale.origin >= 0 and scale.unit > 0:
                    skewed.append(column.name)
        return skewed


def read_references(text: str) -> dict[str, str]:
    pairs = (item.partition("=") for item in text.split(";") if item.strip())
    return {name.strip(): level.strip() for name, _, level in pairs}
