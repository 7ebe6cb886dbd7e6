"""Asking what an import leaves open."""

import hashlib
from collections.abc import Sequence
from typing import Any

from django import forms

from survey.importers.doubts import Doubt
from survey.importers.judgments.choices import Choices

MAX_DOUBTS = 20


class DoubtsForm(forms.Form):
    def __init__(self, data: Any, *, doubts: Sequence[Doubt], **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.doubts = [(doubt, self._ask(doubt)) for doubt in doubts[:MAX_DOUBTS]]

    def settled(self, choices: Choices) -> Choices:
        for doubt, field in self.doubts:
            if field and (answer := self.cleaned_data[field.name]):
                way = doubt.ways[int(answer)]
                choices = choices.given(way.field, way.values)
        return choices

    def _ask(self, doubt: Doubt) -> forms.BoundField | None:
        ways = [(str(n), way.words) for n, way in enumerate(doubt.ways) if not way.is_example]
        if not ways:
            return None
        field = forms.ChoiceField(
            label=doubt.question, choices=ways, required=False, widget=forms.RadioSelect
        )
        return self._add(f"doubt:{doubt.question}", field)

    def _add(self, about: str, field: forms.Field) -> forms.BoundField:
        # Named by content, so that a stale page cannot map one column as another.
        name = f"f{hashlib.sha256(about.encode()).hexdigest()[:12]}"
        self.fields[name] = field
        return self[name]
