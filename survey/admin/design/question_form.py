"""The form for one question, with a row for each of its options."""

from typing import Any

from django import forms
from django.core.validators import RegexValidator
from django.http import HttpRequest

from survey.admin.design.editing import Editor, KeyField
from survey.domain.design.readiness import case_values
from survey.models import Study
from survey.rules.columns import as_text
from survey.rules.editing import put_question, suggest_code, suggest_key
from survey.rules.instrument import RESERVED_KEYS, Instrument
from survey.rules.questions import OPTION_KEY, Question
from survey.rules.refusal import Refusal
from survey.rules.scales import USUAL_SCALES, first_point_of

RATING = ("rating", "The rating: metrics are learned from it")
ROLES = {
    "scale": [RATING, ("confidence", "Confidence in the decision")],
    "number": [RATING],
    "probability": [RATING],
    "yes_no": [("decision", "The decision: it can be right or wrong")],
    "choice": [("decision", "The decision: it needs exactly two options")],
}
THE_CHOICE = ("decision", "The choice between the profiles: the chosen one is stored as yes")
YES_NO = [{"key": "yes", "label": "Yes"}, {"key": "no", "label": "No"}]
NEW_ROWS = {"scale": 5, "choice": 3}
MAX_OUTCOMES_OFFERED = 100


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
    chance_of = forms.ChoiceField(
        required=False, help_text="Accuracy, and the bonus for it, are judged by this."
    )
    long = forms.BooleanField(label="Give a box of several lines", required=False)
    minimum = forms.FloatField(label="Lowest answer", required=False)
    maximum = forms.FloatField(label="Highest answer", required=False)
    has_slider = forms.BooleanField(
        label="Show a slider beside the box",
        required=False,
        help_text="It starts with no value, so that it suggests none.",
    )

    def __init__(
        self, request: HttpRequest, study: Study, group: str, type_: str, old: Question | None
    ) -> None:
        self.group, self.type, self.old = group, type_, old
        self.usual_scale = USUAL_SCALES.get(request.GET.get("scale", ""), ()) * (type_ == "scale")
        super().__init__(request, study)
        self.offer("role", [("", "Just another question"), *ROLES.get(type_, [])])
        is_of_cases, outcome = group == "questions", study.case_set.outcome
        if asks_chance := is_of_cases and type_ == "probability" and outcome is not None:
            self.offer("chance_of", [("", "Not set"), *((one, one) for one in self._outcomes())])
            label = f"It is the chance that “{outcome and outcome.title}” is"
            self.fields["chance_of"].label = label
        if is_of_cases and self.instrument.draws_pairs and type_ == "yes_no":
            self.offer("role", [("", "Asked about each profile"), THE_CHOICE])
        applies = {
            "role": is_of_cases,
            "optional": is_of_cases,
            "after_advice": is_of_cases and not self.instrument.draws_pairs,
            "chance_of": asks_chance,
            "long": type_ == "text",
            "has_slider": type_ in ("number", "probability"),
            "required": group in ("questions_before", "questions_after"),
            "minimum": type_ == "number",
            "maximum": type_ == "number",
        }
        self.fields = {
            name: field for name, field in self.fields.items() if applies.get(name, True)
        }
        if type_ == "yes_no" or type_ in NEW_ROWS:
            self.rows = self._option_rows()

    def current(self) -> dict[str, Any]:
        if (old := self.old) is None:
            return {"required": True, "has_slider": self.type == "probability"}
        return {**dict(old), "optional": not old.required, "has_slider": old.has_slider}

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        low, high = given.get("minimum"), given.get("maximum")
        if low is not None and high is not None and low > high:
            self.add_error("maximum", "This is below the lowest answer.")
        holder = self.instrument.with_role(given["role"]) if given.get("role") else None
        if holder and holder != self.old:
            self.add_error("role", f"“{holder.text}” has this role, and only one question can.")

    def revised_instrument(self) -> Instrument:
        given, replacing = dict(self.cleaned_data), self.old.key if self.old else None
        taken = RESERVED_KEYS.union(question.key for question in self.instrument.all_questions)
        if given.pop("optional", False):
            given["required"] = False
        if (has_slider := given.pop("has_slider", False)) != (self.type == "probability"):
            given["slider"] = has_slider
        key = given["key"] or replacing
        options, first_point = self._scale() if self.type == "scale" else (self._options(), 1)
        question = Question.parse(
            {
                **given,
                "key": key or suggest_key(given["text"], taken=taken, otherwise="question"),
                "type": self.type,
                "role": given.get("role") or None,
                "options": options,
                "first_point": first_point,
            }
        )
        return put_question(self.instrument, self.group, question, replacing)

    def _options(self) -> list[dict[str, Any]]:
        rows = [row.cleaned_data for row in self.rows or () if row.cleaned_data.get("label")]
        if self.type == "yes_no" and len(rows) < len(YES_NO):
            raise Refusal("Both yes and no need a label.")
        taken = {row["key"] for row in rows}
        options = []
        for place, row in enumerate(rows, start=1):
            key = row["key"] or suggest_code(row["label"], taken=taken, otherwise=str(place))
            taken.add(key)
            options.append({**row, "key": key, "correct_for": row.get("correct_for") or None})
        return options

    def _scale(self) -> tuple[list[dict[str, Any]], int]:
        """Its points, and the first one's number. A gap between two labels is a point too."""
        kept = len(self.old.options) if self.old else 0
        rows = [
            {"label": "", "key": "", **row.cleaned_data}
            for place, row in enumerate(self.rows or ())
            if row.cleaned_data.get("label") or place >= kept
        ]
        labelled = [place for place, row in enumerate(rows) if row["label"]]
        rows = rows[labelled[0] : labelled[-1] + 1] if labelled else []
        keys, first = [row["key"] for row in rows], self.old.first_point if self.old else 1
        if not (self.old and keys == list(self.old.numbers)):
            counted = (first_point_of(keys), first_point_of([row["label"] for row in rows]), first)
            first = next(number for number in counted if number is not None)
        for number, row in enumerate(rows, first):
            row["label"] = row["label"] or str(number)
            if not row["key"]:
                is_free = str(number) not in keys
                row["key"] = (
                    str(number) if is_free else suggest_code("", taken=keys, otherwise="point")
                )
                keys.append(row["key"])
        return rows, first

    def _option_rows(self) -> forms.BaseFormSet:
        is_fixed = self.type == "yes_no"
        extras: dict[str, forms.Field] = {}
        if self.group == "screening_questions":
            extras["screens_out"] = forms.BooleanField(label="Ends the study", required=False)
        if self.group == "comprehension_questions":
            extras["is_right"] = forms.BooleanField(label="Is right", required=False)
        if self.group == "questions" and self.type != "scale" and (values := self._outcomes()):
            outcome = self.study.case_set.outcome
            extras["correct_for"] = forms.ChoiceField(
                label=f"Right when “{outcome.title if outcome else 'outcome'}” is",
                required=False,
                choices=[("", "Not set"), *((value, value) for value in values)],
            )
        options = [dict(option) for option in self.old.options] if self.old else []
        options = options or [{"label": label} for label in self.usual_scale]
        blank_rows = 0 if is_fixed else 1 if options else NEW_ROWS[self.type]
        return forms.formset_factory(OptionRow, extra=blank_rows)(
            self.posted,
            prefix="options",
            initial=options or (YES_NO if is_fixed else []),
            form_kwargs={"extras": extras, "is_fixed": is_fixed},
        )

    def _outcomes(self) -> list[str]:
        """The outcome's values in the sample, and those that the question names already."""
        old = self.old
        named = {old.chance_of, *(one.correct_for or "" for one in old.options)} if old else set()
        if outcome := self.study.case_set.outcome:
            cases = case_values(self.study.case_set, self.study.protocol.case_keys)
            found = sorted({as_text(case.get(outcome.name)) for case in cases})
            named.update(found[:MAX_OUTCOMES_OFFERED])
        return sorted(named - {""})
