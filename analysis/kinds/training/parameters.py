from typing import Any

from django import forms

from analysis.kinds.shared.features import FeaturesForm
from analysis.kinds.shared.metric_choice import quick_metric
from analysis.kinds.shared.outcomes import OutcomeForm, task_of
from analysis.kinds.shared.seen import overlaid_names
from analysis.kinds.training.checks import usable_cases
from analysis.kinds.training.terms import (
    TERMS,
    WATCHED,
    NumberColumnField,
    chosen_terms,
    rule_name,
    sources_of,
    uses_groups,
)
from survey.domain.design.case_sets import case_frame, case_sets_by_name, find_case_set
from survey.models import CaseSet, Role
from survey.rules.refusal import Refusal

# Batches, and candidates in each.
BUDGETS = {"quick": (4, 5), "standard": (10, 5), "thorough": (20, 10)}
# Above this many cases times candidates, even a linear search is handed on after every batch.
MOST_WORK_IN_A_UNIT = 1_000_000
TERM_FIELDS = {name: field for term in TERMS.values() for name, field in term.fields.items()}
NUMBER_FIELDS = [name for name, f in TERM_FIELDS.items() if isinstance(f, NumberColumnField)]
COLUMN_FIELDS = ["outcome", "groups", "features", "log1p", *NUMBER_FIELDS]


def _reloading() -> forms.Select:
    return forms.Select({"data-reload": True})


def check_trainable(case_set: CaseSet, parameters: dict[str, Any]) -> None:
    try:
        usable_cases(case_frame(case_set), {one.name: one for one in case_set.columns}, parameters)
    except Refusal as refusal:
        raise forms.ValidationError(list(refusal.reasons)) from None


class MoewForm(FeaturesForm, OutcomeForm):
    """The preset `changed` names the choice that reopened the page, if one did."""

    field_order = [
        "cases",
        "outcome",
        "positive",
        "objective",
        "second",
        "weight",
        "limit",
        "groups",
        "group_thresholds",
    ]
    field_order += [*TERM_FIELDS, "features", "model", "budget", "repeats"]
    advanced = ("limit", "decisions", "log1p", "recipe", "hidden_units")
    named_by = ("outcome", "objective", "second")

    cases = forms.ChoiceField(label="Case set", widget=_reloading())
    outcome = forms.ChoiceField(
        label="Outcome to predict",
        widget=_reloading(),
        help_text="Cases without a value are left out.",
        error_messages={"required": "Choose the column to predict."},
    )
    objective = forms.ChoiceField(
        choices=[(key, term.title) for key, term in TERMS.items()],
        widget=_reloading(),
        help_text="Errors and gaps are lowered, and the rest raised.",
    )
    second = forms.ChoiceField(
        choices=[(key, term.title) for key, term in TERMS.items()],
        required=False,
        label="Second objective",
        widget=_reloading(),
    )
    weight = forms.FloatField(
        initial=0.5,
        min_value=0,
        max_value=1_000_000,
        label="Weight of the second objective",
        help_text="The first has a weight of 1.",
    )
    limit = forms.FloatField(
        required=False,
        label="Limit on the second objective",
        help_text="Replaces the weight: a ceiling for an error or gap, and otherwise a floor.",
    )
    groups = forms.ChoiceField(
        required=False,
        help_text="Whose false positive rates are compared. A quantity is cut at its median.",
    )
    group_thresholds = forms.BooleanField(
        required=False,
        initial=False,
        label="Offer a threshold for each group",
        help_text=(
            "It often closes a gap best, but reads each case’s group to decide. Where that is "
            "protected, the law may forbid it."
        ),
    )
    model = forms.ChoiceField(
        initial="linear",
        choices=[
            ("linear", "Linear: logistic, or ridge for a quantity"),
            ("hinge", "Linear, with hinge loss"),
            ("network", "Sigmoid network"),
        ],
    )
    budget = forms.ChoiceField(
        initial="standard",
        choices=[
            (key, f"{key.capitalize()}: {batches} batches of {size} candidates")
            for key, (batches, size) in BUDGETS.items()
        ],
    )
    repeats = forms.IntegerField(
        initial=10,
        min_value=1,
        max_value=100,
        help_text="The whole comparison is repeated on this many random splits.",
    )
    recipe = forms.ChoiceField(
        initial="default",
        label="What a case’s weight depends on",
        choices=[
            ("default", "Its outcome, and what suits the objective"),
            ("groups", "Its outcome and group"),
            ("components", "Its outcome and three principal components"),
            ("paper", "An autoencoder: the paper’s recipe, and slow"),
        ],
    )
    hidden_units = forms.IntegerField(
        initial=10, min_value=1, max_value=200, label="Hidden units", help_text="For a network."
    )
    stepwise = forms.BooleanField(
        required=False, initial=False, widget=forms.HiddenInput, label="One batch in each step"
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.offer("cases", [(name, name) for name in self._names()], self.study.case_set.name)
        if self.initial.get("changed") == "cases":
            for name in COLUMN_FIELDS:  # They name the columns of the set chosen before.
                self.initial.pop(name, None)
        self._offer_columns()
        self._offer_objectives()
        if not sources_of({name: self._chosen(name) for name in ("objective", "second")}):
            for name in ("condition", "protocol_version", "leave_out_simulated"):
                self.fields[name].widget = forms.HiddenInput()

    def case_set(self) -> CaseSet:
        name = self._chosen("cases")
        if name == self.study.case_set.name or name not in self._names():
            return self.study.case_set
        return find_case_set(name=name, user=self.user, role=Role.ANALYST)

    def participants_needed(self) -> int:
        return int("ratings" in sources_of(self.cleaned_data))

    def prerequisite(self, name: str) -> dict[str, Any] | None:
        return quick_metric(self)

    def clean(self) -> dict[str, Any]:
        chosen = self.cleaned_data
        if self.case_set().is_drawn:
            raise forms.ValidationError(
                "Drawn profiles have no outcome to learn. Choose another case set."
            )
        if self.errors:
            return chosen
        if chosen["outcome"] in (features := chosen["features"]):
            self.add_error("features", "The outcome cannot also be a feature.")
        if chosen["second"] == chosen["objective"]:
            self.add_error("second", "Choose one that differs from the first, or none.")
        if {TERMS[key].rule for key in chosen_terms(chosen)} == {"recall", "coverage"}:
            self.add_error(
                "second",
                "One objective sets the threshold by a recall and the other by a share of cases, "
                "and a model has only one. Choose another, or none.",
            )
        if sources_of(chosen) and self.case_set() != self.study.case_set:
            self.add_error(
                "cases", "An objective from participants needs the study’s own case set."
            )
        unseen = set(overlaid_names(self.study.protocol.instrument)) & set(features)
        if unseen and "ratings" in sources_of(chosen):
            self.add_error(
                "features",
                f"Participants saw “{min(unseen)}” drawn at random, so their ratings say nothing "
                "of a case’s own. Leave it out, to train for agreement with them.",
            )
        if uses_groups(chosen) and not chosen["groups"]:
            self.add_error("groups", "These settings compare groups, so choose their column.")
        if self._task == "regression" and chosen["model"] == "hinge":
            self.add_error("model", "Hinge loss is for classes, and this outcome is a quantity.")
        if self.errors:
            return chosen
        check_trainable(self.case_set(), chosen)

        batches, size = BUDGETS[chosen["budget"]]
        is_large = self.case_set().size * batches * size > MOST_WORK_IN_A_UNIT
        chosen["stepwise"] |= (
            is_large or chosen["model"] == "network" or chosen["recipe"] == "paper"
        )
        # Settings that have no effect are not kept, so a result never lists them.
        shares = any(TERMS[key].rule == "coverage" for key in chosen_terms(chosen))
        unused = {
            "hidden_units": chosen["model"] != "network",
            "weight": chosen.get("limit") is not None,
            "coverage": rule_name(chosen) not in ("coverage", "shifted") and not shares,
            "decisions": any(TERMS[key].rule for key in chosen_terms(chosen)),
        }
        return {name: value for name, value in chosen.items() if not unused.get(name)}

    def _names(self) -> list[str]:
        own, usable = self.study.case_set, case_sets_by_name(self.user, Role.ANALYST)
        # Of several with one name, the bare name has always meant the researcher's own.
        bare = (one.name for one in usable.values() if one.owner == self.user)
        others = (name for name, one in usable.items() if one != own)
        return list(dict.fromkeys([own.name, *others, *bare]))

    def _chosen(self, name: str) -> Any:
        """A field's value before validation, since other fields' choices depend on it."""
        return self.data.get(name) if self.is_bound else self._initial(name)

    def _initial(self, name: str) -> Any:
        return self.get_initial_for_field(self.fields[name], name)

    def _keep_if_offered(self, name: str, choices: list[tuple[str, str]], default: str) -> None:
        """Offer choices, forgetting a preset left over from another case set or outcome."""
        self.offer(name, choices, default)
        if self.initial.get(name) not in dict(choices):
            self.initial.pop(name, None)

    def _offer_columns(self) -> None:
        case_set = self.case_set()
        columns = {column.name: column for column in case_set.columns if column.is_tabular}
        titles = [(name, column.title) for name, column in columns.items()]
        marked = case_set.outcome
        self._keep_if_offered("outcome", [("", "Choose…"), *titles], marked.name if marked else "")
        outcome = columns.get(self._chosen("outcome"))
        self._task = task_of(case_set, outcome) if outcome else "binary"
        self.ask_about(case_set, outcome)
        if self.initial.get("changed") in ("cases", "outcome"):
            self.initial.pop("positive", None)

        others = [column for column in columns.values() if column is not outcome]
        features = self.fields["features"]
        if outcome:
            features.initial = [name for name in features.initial if name != outcome.name]
            if self.initial.get("changed") == "outcome":
                ticked = self._initial("features")
                self.initial["features"] = [name for name in ticked if name != outcome.name]
        protected = sorted((c for c in others if c.protected), key=lambda c: not c.levels)
        choices = [("", "None"), *((column.name, column.title) for column in others)]
        self._keep_if_offered("groups", choices, protected[0].name if protected else "")
        numbers = [(column.name, column.title) for column in others if column.type == "number"]
        for name in NUMBER_FIELDS:
            self.offer(name, [("", "Choose…"), *numbers])

    def _offer_objectives(self) -> None:
        suitable = [(key, term.title) for key, term in TERMS.items() if self._task in term.tasks]
        self._keep_if_offered("objective", suitable, WATCHED[self._task][0])
        is_fair = self._task == "binary" and self._chosen("objective") == "accuracy"
        second = "fpr_gap" if is_fair and self._initial("groups") else ""
        self._keep_if_offered("second", [("", "None"), *suitable], second)
        is_repeated = self._initial("second") == self._initial("objective")
        if is_repeated and self.initial.get("changed") == "objective":
            self.initial["second"] = ""

        terms = chosen_terms({name: self._chosen(name) for name in ("objective", "second")})
        wanted = {name for key in terms for name in TERMS[key].fields}
        if self._task == "multiclass":
            wanted -= {"decisions", "coverage"}
        if len(terms) == 2:
            wanted |= {"weight"} if self._task == "regression" else {"weight", "limit"}
        if "decisions" in wanted and all("decisions" in TERMS[key].fields for key in terms):
            self.advanced = (*self.advanced, "coverage")  # type: ignore[assignment]
        if set(terms) == {"accuracy", "fpr_gap"}:
            self.fields["decisions"].initial = "tuned"
        rule = rule_name(dict(zip(("objective", "second"), terms, strict=False)))
        if rule != "threshold":  # Earlier jobs hold it, so it is still read.
            self.fields["decisions"].widget = forms.HiddenInput()
        if self._task == "binary" and rule != "recall" and "agreement" not in terms:
            wanted.add("group_thresholds")
        for name in {*TERM_FIELDS, "weight", "limit", "group_thresholds"} - wanted:
            del self.fields[name]


MoewForm.base_fields.update(TERM_FIELDS)
