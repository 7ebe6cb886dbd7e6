"""Letting the researcher choose features, and describing that choice to the feature encoder."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from django import forms

from analysis.dashboards.phrases import cannot_read, quoted
from analysis.embedding import Embedding
from analysis.jobs.parameters import ParametersForm
from analysis.kinds.shared.seen import overlaid_names, worded_names
from analysis.snapshots.answers import Answers
from survey.domain.design.vectors import columns_needing_vectors
from survey.domain.fieldwork.screening import included_participants
from survey.models import Origin
from survey.rules.columns import Column
from survey.rules.features import MAX_FEATURES, MOST_LEVELS, feature_count
from survey.rules.prose import counted

CASES_SCANNED = 2_000
FEWEST_BOOTSTRAPS = 20


def enough_for_an_interval(bootstraps: int) -> None:
    if 0 < bootstraps < FEWEST_BOOTSTRAPS:
        raise forms.ValidationError(f"An interval needs at least {FEWEST_BOOTSTRAPS} samples.")


class FeaturesForm(ParametersForm):
    """The base of a form whose job encodes cases. Outcomes and scores are never on offer."""

    features_help = "The columns that describe a case. A missing value is put at the training mean."

    features = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one column."},
    )
    log1p = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        required=False,
        label="Counts to put on a log scale",
        help_text="With log(1 + x), the step from 0 to 1 counts for more than that from 9 to 10.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["features"].help_text = self.features_help
        columns = self.offered_columns()
        self.offer("features", [(c.name, c.title) for c in columns], self.usual_features(columns))
        self.offer_numbers("log1p")
        if unreadable := self.unreadable_columns():
            self.explain_features(cannot_read(column.title for column in unreadable))

    @cached_property
    def needing_vectors(self) -> list[Column]:
        return columns_needing_vectors(self.case_set())

    def unreadable_columns(self) -> list[Column]:
        return self.needing_vectors

    def offered_columns(self) -> list[Column]:
        unreadable = self.unreadable_columns()
        return [c for c in self.case_set().columns if not c.is_hidden and c not in unreadable]

    def offer_numbers(self, name: str) -> None:
        numbers = [(c.name, c.title) for c in self.offered_columns() if c.type == "number"]
        self.offer(name, numbers, [])
        if not numbers:
            self.fields[name].widget = forms.MultipleHiddenInput()

    def explain_features(self, why: str) -> None:
        """Say why some columns are not on offer, beside the field and in its errors."""
        field = self.fields["features"]
        field.help_text += f" {why}"
        field.error_messages["required"] += f" {why}"
        field.error_messages["invalid_choice"] += f" {why.replace('%', '%%')}"

    def usual_features(self, columns: Sequence[Column]) -> list[str]:
        return [c.name for c in columns if c.role == "feature"]

    def clean_features(self) -> list[str]:
        """Each once and in the case set's order, however they were typed."""
        chosen = [c for c in self.offered_columns() if c.name in self.cleaned_data["features"]]
        if len(chosen) * (MOST_LEVELS + 1) > MAX_FEATURES:
            rows, plain = self.some_cases(), (c for c in chosen if c not in self.needing_vectors)
            if (count := sum(feature_count(column, rows) for column in plain)) > MAX_FEATURES:
                raise forms.ValidationError(too_many_features(count))
        return [column.name for column in chosen]

    def some_cases(self) -> list[dict[str, Any]]:
        """The values of enough cases to choose settings by: the study's own, if it has these."""
        cases = self.case_set().cases.order_by("pk")
        if self.case_set() == self.study.case_set:
            cases = cases.filter(key__in=self.study.protocol.case_keys[:CASES_SCANNED])
        return list(cases.values_list("values", flat=True)[:CASES_SCANNED])


class ShownFeaturesForm(FeaturesForm):
    """For a job that explains people's answers by what they saw."""

    features_help = "The columns that participants may have gone by."

    linear = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        required=False,
        label="Numbers whose effect is a straight line",
        help_text="Otherwise a number’s effect may curve.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.offer_numbers("linear")

    def usual_features(self, columns: Sequence[Column]) -> list[str]:
        """Where Likewise showed the cases, what it showed, less any texts that are details."""
        usual = super().usual_features(columns)
        if included_participants(self.study).filter(origin=Origin.IMPORTED).exists():
            return usual
        shown = self.study.protocol.instrument.columns_ever_shown
        usable = (c.name for c in columns if c.type != "text" or c.role == "feature")
        return [name for name in usable if name in shown] or usual


class ScaledFeaturesForm(ShownFeaturesForm):
    """For a job that learns a metric, which puts skewed columns on a log scale by itself."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["linear"].label = "Numbers to keep as they are"
        self.fields["linear"].help_text = "Otherwise they may curve, or go on a log scale."
        instrument = self.study.protocol.instrument
        if drawn := overlaid_names(instrument):
            self.explain_features(never_seen(drawn))
        elif worded := worded_names(instrument):
            self.explain_features(
                f"This leaves out {quoted(worded)}: it cannot tell a level from its wordings. "
                "“Signed effects” can."
            )

    def offered_columns(self) -> list[Column]:
        """Ratings say nothing of a case's own value where another was drawn and shown."""
        instrument = self.study.protocol.instrument
        drawn = {*overlaid_names(instrument), *worded_names(instrument)}
        return [column for column in super().offered_columns() if column.name not in drawn]

    def clean(self) -> dict[str, Any]:
        chosen = self.cleaned_data
        if both := sorted(set(chosen.get("linear", [])) & set(chosen.get("log1p", []))):
            self.add_error("linear", f"“{both[0]}” is also to go on a log scale. Choose one.")
        return chosen


class SplitForm(FeaturesForm):
    """What the paper's two experiments have in common."""

    train_share = forms.FloatField(
        initial=0.7,
        min_value=0.1,
        max_value=0.9,
        label="Share of cases to train on",
        help_text="The rest are held out to measure the losses.",
    )
    alpha = forms.FloatField(
        initial=0.01,
        min_value=0.000001,
        max_value=1000,
        label="LSML’s α",
        help_text="How firmly LSML is held to the Euclidean metric.",
    )


def never_seen(drawn: Iterable[str]) -> str:
    return (
        f"Participants saw {quoted(drawn)} drawn at random, and not as a case really has it, so "
        "this leaves that out. “Signed effects” shows what the drawn levels did."
    )


def left_out_as_incomplete(facts: Mapping[str, Any]) -> Iterator[str]:
    if count := facts["incomplete_cases"]:
        yield (
            f"This leaves out {counted(count, 'judged case')} with a blank in a chosen column, "
            "since participants may have seen what the file lacks."
        )


def too_many_features(count: int) -> str:
    return f"These columns make {count} features, and the limit is {MAX_FEATURES}. Choose fewer."


def feature_specs(
    columns: Mapping[str, Column],
    parameters: Mapping[str, Any],
    embeddings: Mapping[str, Sequence[Embedding]],
) -> list[dict[str, Any]]:
    """What `FeatureEncoder` takes, from the parameters of a `FeaturesForm`."""

    def spec(name: str) -> dict[str, Any]:
        if name in embeddings:
            return {"kind": "embedded", "embeddings": embeddings[name]}
        if columns[name].type == "number":
            return {"kind": "numeric", "log1p": name in parameters["log1p"]}
        return {"kind": "categorical", "levels": columns[name].levels}

    return [{"column": name, **spec(name)} for name in parameters["features"]]


def unseen_columns(answers: Answers, features: Sequence[str]) -> list[str]:
    """Features that no vignette showed. What imported participants saw is not known."""
    if answers.has_imported:
        return []
    shown = map(answers.instrument.columns_conveyed, answers.participants["condition"].unique())
    seen = {name for names in shown for name in names}
    return [name for name in features if name not in seen]
