"""The form for one question, with a row for each of its options."""

from itertools import takewhile
from typing import Any

from django import forms
from django.core.validators import RegexValidator
from django.http import HttpRequest

from survey.admin.design.editing import Editor, KeyField, LinesField
from survey.admin.design.settings_form import filled_in, settings_fields
from survey.domain.design.readiness import case_values
from survey.models import Study
from survey.rules.columns import as_text
from survey.rules.editing import GROUPS, put_question
from survey.rules.instrument import RESERVED_KEYS, Instrument
from survey.rules.questions.choices import WithOptions, YesNo
from survey.rules.questions.question import OPTION_KEY, Question, Row
from survey.rules.questions.text import Note
from survey.rules.schema import suggest_key

ROLES = {
    "rating": "The rating: metrics are learned from it",
    "confidence": "Confidence in the decision",
    "decision": "The decision: it has two options, and can be right or wrong",
}
THE_CHOICE = ("decision", "The choice among the cases: the chosen one is stored as yes")
MAX_OUTCOMES_OFFERED = 100
ASKED_ONCE = [name for name, group in GROUPS.items() if group.is_background]


class OptionRow(forms.Form):
    label = forms.CharField(required=False, max_length=1_000)
    key = forms.CharField(
        label="Code in exports",
        required=False,
        max_length=40,
        validators=[RegexValidator(OPTION_KEY, "Use letters, digits and underscores.")],
        widget=forms.TextInput({"placeholder": "automatic"}),
    )

    def __init__(
        self, *args: Any, extras: dict[str, forms.Field], is_fixed: bool, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.fields.update(extras)
        self.fields["key"].disabled = is_fixed


class QuestionForm(Editor):
    text = forms.CharField(label="Question", max_length=1_000)
    key = KeyField(help_text="Its column in exports. Left empty, one is made from the question.")
    role = forms.ChoiceField(label="What analyses take it for", required=False)
    required = forms.BooleanField(label="Participants must answer", required=False)
    optional = forms.BooleanField(label="Participants may leave it blank", required=False)
    after_advice = forms.BooleanField(label="Ask it after the advice", required=False)
    new_page = forms.BooleanField(label="Start a new page with it", required=False)
    chance_of = forms.ChoiceField(
        required=False, help_text="Accuracy, and the bonus for it, are judged by this."
    )

    def __init__(
        self,
        request: HttpRequest,
        study: Study,
        group: str,
        question_type: type[Question],
        old: Question | None,
    ) -> None:
        self.group, self.type, self.old = group, question_type, old
        super().__init__(request, study)
        roles = [(role, ROLES[role]) for role in self.type.roles]
        self.offer("role", [("", "Just another question"), *roles])
        is_of_cases, outcome = group == "questions", study.case_set.outcome
        if asks_chance := is_of_cases and "chance_of" in self.type.uses and outcome is not None:
            self.offer("chance_of", [("", "Not set"), *((one, one) for one in self._outcomes())])
            label = f"It is the chance that “{outcome and outcome.title}” is"
            self.fields["chance_of"].label = label
        if is_of_cases and self.instrument.has_tasks and self.type is YesNo:
            self.offer("role", [("", "Asked about each case"), THE_CHOICE])
        is_answered = self.type is not Note
        if not is_answered:
            self.fields["text"].label = "Heading"
        applies = {
            "role": is_of_cases and bool(self.type.roles),
            "optional": is_of_cases and is_answered,
            "new_page": group in ASKED_ONCE,
            "after_advice": is_of_cases and not self.instrument.has_tasks,
            "chance_of": asks_chance,
            "required": group in ASKED_ONCE and not GROUPS[group].needs_choice and is_answered,
        }
        self.fields = {
            name: field for name, field in self.fields.items() if applies.get(name, True)
        }
        added = [name for name in self.type.model_fields if name not in Question.model_fields]
        used = [name for name in self.type.uses if name not in ("options", "chance_of")]
        self.fields |= settings_fields(self.type, [*used, *added])
        if earlier := self._earlier_answers():
            self.fields["show_if"] = forms.MultipleChoiceField(
                label="Show it only after these answers",
                help_text="Tick answers to one question. With none ticked, everyone sees it.",
                required=False,
                choices=earlier,
                widget=forms.CheckboxSelectMultiple,
            )
        if issubclass(self.type, WithOptions):
            self._add_rows(self.type, request.GET.get("scale", ""))

    @property
    def option_rows(self) -> forms.BaseFormSet | None:
        """In a template, `form.rows` would be a grid's field of that name."""
        return self.rows

    def current(self) -> dict[str, Any]:
        question = self.old or self.type.model_construct()
        rule = question.show_if
        ticked = [f"{rule.question}:{answer}" for answer in rule.answers] if rule else []
        return question.for_builder() | {"optional": not question.required, "show_if": ticked}

    def clean_show_if(self) -> dict[str, Any] | None:
        ticked = [one.split(":") for one in self.cleaned_data["show_if"]]
        if len({key for key, _ in ticked}) > 1:
            raise forms.ValidationError("Tick answers to one question only.")
        return {"question": ticked[0][0], "answers": [one for _, one in ticked]} if ticked else None

    def clean(self) -> None:
        super().clean()
        role = self.cleaned_data.get("role")
        holder = self.instrument.with_role(role) if role else None
        if holder and not (self.old and holder in self.old.parts):
            self.add_error("role", f"“{holder.text}” has this role, and only one question can.")

    def revised_instrument(self) -> Instrument:
        given, replacing = filled_in(self.cleaned_data), self.old.key if self.old else None
        if given.pop("optional", False):
            given["required"] = False
        taken = RESERVED_KEYS.union(self.instrument.question_keys)
        suggested = suggest_key(given["text"], taken=taken, otherwise="question")
        given |= {"key": given.get("key") or replacing or suggested, "type": self.type.type_name}
        rows: list[Row] = [
            {"label": "", "key": "", **filled_in(row.cleaned_data)} for row in self.rows or ()
        ]
        if pasted := given.pop("pasted", None):
            while rows and not rows[-1]["label"]:
                rows.pop()
            rows += [{"label": label, "key": ""} for label in pasted]
        question = self.type.from_builder(given, rows, self.old)
        return put_question(self.instrument, self.group, question, replacing)

    def _earlier_answers(self) -> list[tuple[str, list[tuple[str, str]]]]:
        """By question, those on which this one could depend."""
        if self.group == "comprehension_questions":
            return []
        groups = (
            ASKED_ONCE[: ASKED_ONCE.index(self.group) + 1]
            if self.group in ASKED_ONCE
            else [self.group]
        )
        asked = [one for group in groups for one in getattr(self.instrument, group)]
        if self.group == "questions":
            asked.sort(key=lambda question: question.after_advice)
        choices = []
        for question in takewhile(lambda one: one != self.old, asked):
            for one in [question] if _marks(question) else question.parts:
                if one == self.instrument.choice_question:
                    choices.append((one.text, self._ways_to_choose(one)))
                elif marks := _marks(one):
                    choices.append((one.text, marks))
        return choices

    def _ways_to_choose(self, choice: Question) -> list[tuple[str, str]]:
        ways = [(f"{choice.key}:yes", "One was chosen")]
        if self.instrument.offers_neither:
            ways.append((f"{choice.key}:no", "None was chosen"))
        return ways

    def _add_rows(self, own: type[WithOptions], usual: str) -> None:
        extras: dict[str, forms.Field] = {}
        if self.group == "screening_questions":
            extras["screens_out"] = forms.BooleanField(label="Ends the study", required=False)
        if self.group == "comprehension_questions":
            extras["is_right"] = forms.BooleanField(label="Is right", required=False)
        if self.group == "questions" and "decision" in own.roles and (values := self._outcomes()):
            outcome = self.study.case_set.outcome
            extras["correct_for"] = forms.ChoiceField(
                label=f"Right when “{outcome.title if outcome else 'outcome'}” is",
                required=False,
                choices=[("", "Not set"), *((value, value) for value in values)],
            )
        for flag, label in own.option_flags.items():
            extras[flag] = forms.BooleanField(label=label, required=False)
        options = [dict(option) for option in self.old.options] if self.old else []
        options = options or [{"label": label} for label in own.usual_labels.get(usual, ())]
        options = options or list(own.fixed_rows)
        blank_rows = 0 if own.fixed_rows else 1 if options else own.blank_rows
        self.rows = forms.formset_factory(OptionRow, extra=blank_rows)(
            self.posted,
            prefix="options",
            initial=options,
            form_kwargs={"extras": extras, "is_fixed": bool(own.fixed_rows)},
        )
        self.rows_hint, self.usual_labels = own.rows_hint, {} if self.old else own.usual_labels
        if not own.fixed_rows:
            self.more_rows = "Add an option"
            self.fields["pasted"] = LinesField(
                label="Paste a list of options",
                rows=3,
                help_text="One on each line. They go after any that are typed below.",
            )
            if self.old:
                self.rows_hint += " Empty a saved label to remove its option."

    def _outcomes(self) -> list[str]:
        """The outcome's values in the sample, and those that the question names already."""
        old = self.old
        named = {old.chance_of, *(one.correct_for or "" for one in old.options)} if old else set()
        if outcome := self.study.case_set.outcome:
            cases = case_values(self.study.case_set, self.study.protocol.case_keys)
            found = sorted({as_text(case.get(outcome.name)) for case in cases})
            named.update(found[:MAX_OUTCOMES_OFFERED])
        return sorted(named - {""})


def _marks(question: Question) -> list[tuple[str, str]]:
    chosen = (option for option in question.options if question.mark_of(option.key))
    return [(f"{question.key}:{option.key}", option.label) for option in chosen]
