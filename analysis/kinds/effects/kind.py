"""The `effects` kind, and its form."""

from typing import Any

from django import forms

from analysis.jobs.kinds import Correction, Kind, Stages
from analysis.kinds.effects.dashboard import dashboard
from analysis.kinds.shared import needs
from analysis.kinds.shared.contrasts_form import ContrastsForm
from analysis.kinds.shared.groups import CONDITION, trait_choices
from analysis.snapshots.answers import Answers
from survey.domain.fieldwork.screening import included_participants
from survey.models import Origin, Study
from survey.rules.instrument import Instrument
from survey.rules.questions import Question
from survey.rules.refusal import Refusal

FALSE_EFFECTS = Correction(
    "It could name effects that are not there. It made no allowance for the number of tests, "
    "guessed at missing values, took every number’s effect for a straight line, and called some "
    "associations causal. Its claims that participants disagree, or that conditions differ, were "
    "often chance or a ceiling.",
    tables=("effects", "restricted", "interactions", "means", "group_means"),
)


class EffectsForm(ContrastsForm):
    field_order = ["question", "features", "explained_by", "by", "by_column"]
    field_order += ["randomised", "randomised_conditions"]
    named_by = ("question",)

    question = forms.ChoiceField(
        help_text="A scale, a number, a probability, or a question with two options.",
        error_messages={"required": "This study asks no such question about single cases."},
    )
    explained_by = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        required=False,
        label="Other answers about the same case",
        help_text="These can explain it too. Nothing is then called causal.",
    )
    by = forms.ChoiceField(
        required=False,
        label="Compare effects between participants by",
        help_text="Their condition, a background question, or an imported demographic.",
    )
    by_column = forms.ChoiceField(
        required=False,
        label="Compare effects between cases by",
        help_text="For example, whether prior offences count for more in one group of defendants.",
    )
    randomised = forms.BooleanField(
        required=False,
        initial=False,
        label="The cases’ attributes were assigned at random",
        help_text="As in an imported study. Effects are called causal, and no level is pooled.",
    )
    randomised_conditions = forms.BooleanField(
        required=False,
        initial=False,
        label="The imported conditions were assigned at random",
        help_text="A difference between them is then called causal.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        instrument = self.study.protocol.instrument
        usable = [q for q in instrument.case_parts if q.is_quantity or len(q.options) == 2]
        roles = ("decision", "rating") if instrument.has_tasks else ("rating", "decision")
        usable.sort(key=lambda question: [question.role != role for role in roles])
        self.offer(
            "question", [(q.key, q.title) for q in usable], usable[0].key if usable else None
        )
        self._offer_other_answers()
        traits = trait_choices(self.study)
        self.offer(
            "by", [("", "Nothing"), *traits.items()], CONDITION if CONDITION in traits else ""
        )
        if not traits:
            self.fields["by"].widget = forms.HiddenInput()
        shown = [(c.name, c.title) for c in self.offered_columns()]
        self.offer("by_column", [("", "Nothing"), *shown])
        if instrument.factorial:
            self.fields["randomised"].widget = forms.HiddenInput()
        imported = included_participants(self.study).filter(origin=Origin.IMPORTED)
        if not (instrument.conditions and imported.exists()):
            self.fields["randomised_conditions"].widget = forms.HiddenInput()

    def _offer_other_answers(self) -> None:
        """They are the default where the cases have no numbers or categories."""
        instrument, features = self.study.protocol.instrument, self.fields["features"]
        parts, usual = _explaining(instrument), []
        if not features.initial:
            of_all = (q.key for q in parts if q in instrument.questions and not q.show_if)
            usual = [key for key in of_all if key != self["question"].initial]
        self.offer("explained_by", [(part.key, part.title) for part in parts], usual)
        if len(parts) > 1:
            features.required = False
        else:
            self.fields["explained_by"].widget = forms.MultipleHiddenInput()

    def clean_explained_by(self) -> list[str]:
        chosen = self.cleaned_data["explained_by"]
        if self.cleaned_data.get("question") in chosen:
            raise forms.ValidationError("A question cannot explain itself. Choose only others.")
        if not chosen and self.cleaned_data.get("features") == []:
            self.add_error("features", "Choose at least one column, or another answer.")
        parts = _explaining(self.study.protocol.instrument)
        return [part.key for part in parts if part.key in chosen]


def _explaining(instrument: Instrument) -> list[Question]:
    return [part for part in instrument.case_parts if part.is_quantity or part.is_choice]


def _something_to_explain_by(study: Study) -> str:
    if len(_explaining(study.protocol.instrument)) > 1:
        return ""
    return needs.tabular_cases(study)


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    assert answers is not None
    given = answers.judgments[parameters["question"]].nunique()
    if given < 2:
        fault = "Everyone gave the same answer to" if given else "No included participant answered"
        raise Refusal(f"{fault} that question, so nothing can be seen to move it.")
    asked = [parameters["question"], *(others := parameters["explained_by"])]
    whole = answers.judgments.dropna(subset=asked)
    for key in asked if others else ():
        if not (whole.groupby("participant", observed=True)[key].nunique() > 1).any():
            raise Refusal(
                f"Among the cases with all these answers, nobody gave two different answers to "
                f"“{key}”. It takes that to tell a link between answers from people’s leniency."
            )
    return []


EFFECTS = Kind(
    key="effects",
    title="Signed effects",
    description=(
        "See how far each attribute of a case moves a rating or a decision, how much participants "
        "differ, and whether that depends on their condition or background."
    ),
    question="What moves their judgments, and by how much?",
    needs=[needs.participants, needs.judgments, _something_to_explain_by],
    form=EffectsForm,
    runner="analysis.kinds.effects.runner",
    plan=plan,
    dashboard=dashboard,
    corrections=[FALSE_EFFECTS],
)
