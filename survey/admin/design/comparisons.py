from typing import Any

from django import forms

from survey.admin.design.editing import Editor, LinesField
from survey.rules.comparisons import MAX_COMPARISONS_EACH, Comparisons
from survey.rules.instrument import Instrument

USUAL = {name: field.default for name, field in Comparisons.model_fields.items()}


def _count(label: str, help_text: str = "") -> forms.IntegerField:
    return forms.IntegerField(
        label=label,
        help_text=help_text,
        required=False,
        min_value=0,
        max_value=MAX_COMPARISONS_EACH,
    )


class ComparisonsForm(Editor):
    triplets = _count("Triplets for each participant", "A reference case, and two to choose from.")
    triplet_question = forms.CharField(
        label="Question for a triplet", required=False, max_length=1_000
    )
    adaptive = forms.BooleanField(
        label="Choose the triplets that teach the most",
        required=False,
        help_text="The workers do this as answers arrive. Without one, triplets are random.",
    )
    random_share = forms.FloatField(
        label="Share that stays random",
        required=False,
        min_value=0.05,
        max_value=1,
        help_text="Only these measure accuracy, since chosen triplets are the hard ones.",
    )
    pairs = _count("Pairs for each participant")
    pair_question = forms.CharField(label="Question for a pair", required=False, max_length=1_000)
    pair_scale = LinesField(
        label="Scale of likeness",
        rows=5,
        help_text="A label on each line, from least alike to most. Left empty, it is yes or no.",
    )
    shared = _count("Questions that everyone gets", "Of each kind. They show how far people agree.")
    repeats = _count("Repeats", "Of each kind, with the sides swapped. They show consistency.")
    checks = _count("Attention checks", "Of each kind. Two of the cases are then identical.")
    come_first = forms.BooleanField(label="Ask these before the ratings", required=False)

    def current(self) -> dict[str, Any]:
        return dict(self.instrument.comparisons or USUAL)

    def revised_instrument(self) -> Instrument:
        given = {name: one for name, one in self.cleaned_data.items() if one not in (None, "")}
        given["odd_ones"] = self.current()["odd_ones"]  # which only an import brings
        is_asked = given.get("triplets") or given.get("pairs") or given["odd_ones"]
        return self.instrument.changed(comparisons=given if is_asked else None)
