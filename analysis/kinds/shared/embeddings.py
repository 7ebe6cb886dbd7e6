"""Letting the researcher choose how texts and pictures become vectors."""

from typing import Any

from django import forms

from analysis.embedding.tfidf import TFIDF
from analysis.jobs.vectors import Source, installed_models, usual_sources
from analysis.kinds.shared.features import FeaturesForm
from survey.models import VectorSet
from survey.rules.columns import Column

PURPOSES = {
    "english": "for English",
    "multilingual": "for many languages",
    "pictures": "pretrained",
}


class _SourcesField(forms.MultipleChoiceField):
    def valid_value(self, value: str) -> bool:
        return True  # what a short name stands for depends on the chosen features


class EmbeddingsForm(FeaturesForm):
    """The base of a form whose job can learn from texts and pictures."""

    embeddings = _SourcesField(
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text=(
            "How the chosen texts and pictures become numbers. Several are combined, and a column "
            "with none ticked gets its usual ones."
        ),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._embedded = [one for one in self.offered_columns() if one in self.needing_vectors]
        choices = [
            (str(Source(column.name, model)), f"{column.title}: {description}")
            for column in self._embedded
            for model, description in self._models(column).items()
        ]
        usual = [str(one) for c in self._embedded for one in usual_sources(self.case_set(), c)]
        self.offer("embeddings", choices, usual)
        if not choices:
            self.fields["embeddings"].widget = forms.MultipleHiddenInput()
        names = [name for name in self.fields if name != "embeddings"]
        self.order_fields([*names[: names.index("features") + 1], "embeddings"])

    def unreadable_columns(self) -> list[Column]:
        return []

    def clean_embeddings(self) -> list[str]:
        """Each as COLUMN:MODEL. A model typed alone is for every column that it suits."""
        typed, chosen, understood = self.cleaned_data["embeddings"], [], set[str]()
        for column in self._embedded:
            names = {model: model for model in self._models(column)} | installed_models(column)
            names |= {str(Source(column.name, name)): model for name, model in names.items()}
            understood |= names.keys()
            asked = {Source(column.name, names[entry]) for entry in typed if entry in names}
            if column.name in self.cleaned_data.get("features", ()):
                # Sorted, so that another installation gives a package's job the same order.
                chosen += sorted(asked or usual_sources(self.case_set(), column))
        if unknown := [entry for entry in typed if entry not in understood]:
            message = self.fields["embeddings"].error_messages["invalid_choice"]
            raise forms.ValidationError(message, params={"value": unknown[0]})
        return list(map(str, chosen))

    def _models(self, column: Column) -> dict[str, str]:
        """All that can embed the column, each with the words that offer it."""
        installed = installed_models(column).items()
        models = {model: f"{model}, {PURPOSES[purpose]}" for purpose, model in installed}
        if column.type == "text":
            models[TFIDF] = "TF-IDF, which needs no model"
        for stored in self.case_set().vector_sets.filter(column=column.name):
            whence = "imported" if stored.kind == VectorSet.Kind.GIVEN else "already stored"
            models.setdefault(stored.model, f"{stored.model}, {whence}")
        return models
