from typing import Any

from django import forms
from django.core.files import File

from analysis.jobs.parameters import JobField
from analysis.kinds.audit.predictions import inputs_of, read_predictions
from analysis.kinds.shared.groups import group_choices
from analysis.kinds.shared.metric_choice import METRIC_FIELDS, BuildsOnMetricForm, quick_metric
from analysis.kinds.shared.outcomes import OutcomeForm, task_of
from analysis.models import Job
from survey.domain.fieldwork.screening import model_names
from survey.importers.reader import check_size
from survey.rules.refusal import Refusal

PARTICIPANT_BATCHES = 4
MOST_SCORE_COLUMNS = 6
FEWEST_CASES = 3


def not_a_model(name: str, job: Job) -> str:
    """Why this file of a finished job cannot be audited, or "" if it can or none is named."""
    offered = sorted(file for file in job.result_files if file.startswith("model-"))
    if name in ("", *offered):
        return ""
    return f"That job has no model “{name}”. Choose from {', '.join(offered)}."


class AuditForm(BuildsOnMetricForm, OutcomeForm):
    field_order = [
        "scores",
        "raters",
        "question",
        "predictions",
        "prediction_columns",
        "model",
        "model_file",
    ]
    field_order += [*METRIC_FIELDS, "group"]
    advanced = ("model_file", "neighbours")
    named_by = ("scores", "raters", "predictions", "model")

    scores = forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, label="Score columns to audit"
    )
    raters = forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, label="Language models to audit"
    )
    question = forms.ChoiceField(required=False, label="The answer that is their score")
    predictions = forms.FileField(
        required=False,
        label="A model’s predictions",
        help_text=(
            "A CSV, TSV or xlsx file with a column “case” and a column of scores. Add a column "
            "“split” that says “train” or “test”, so that accuracy comes from test cases alone."
        ),
    )
    prediction_columns = forms.CharField(
        required=False,
        max_length=1_000,
        label="Its columns to audit",
        help_text=(
            "Up to four names, with commas between. Left empty, it is every column of numbers "
            "except the true outcome, the split, row numbers and copies of the cases’ columns."
        ),
    )
    model = JobField("moew", "frontier", label="A model trained here", empty_label="None")
    model_file = forms.CharField(
        required=False,
        max_length=100,
        label="Which of that job’s models",
        help_text="A file name. Leave it empty for the job’s main models and the plain one.",
    )
    group = forms.ChoiceField(required=False, label="Consistency and calibration by")
    neighbours = forms.IntegerField(
        initial=10,
        min_value=1,
        max_value=50,
        help_text="The fewest cases that each is compared with.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        scores = [(column.name, column.title) for column in self.study.case_set.scores]
        self.offer("scores", scores, [name for name, _ in scores[:MOST_SCORE_COLUMNS]])
        if not scores:
            self.fields["scores"].widget = forms.MultipleHiddenInput()
        self._offer_raters()
        groups = group_choices(self.study.case_set.columns)
        self.offer("group", groups, groups[0][0])

    def _offer_raters(self) -> None:
        """None by default, since a model cuts every scorer to the cases that it answered."""
        instrument = self.study.protocol.instrument
        usable = {q.key: q.title for q in instrument.case_parts if q.is_quantity or q.is_binary}
        names = model_names(self.study) if usable else []
        self.offer("raters", [(name, name) for name in names])
        usual = instrument.measure.key if instrument.measure else next(iter(usable), "")
        self.offer("question", list(usable.items()), usual)
        if not names:
            self.fields["raters"].widget = forms.MultipleHiddenInput()
        if not names or len(usable) < 2:
            self.fields["question"].widget = forms.HiddenInput()

    def clean_question(self) -> str:
        asked = self.cleaned_data["question"] or self.fields["question"].initial
        return asked if self.cleaned_data.get("raters") else ""

    def prerequisite(self, name: str) -> dict[str, Any] | None:
        return quick_metric(self) if name == "metric" else None

    def clean_predictions(self) -> File | None:
        if upload := self.cleaned_data["predictions"]:
            try:
                self._check_predictions(upload)
            except Refusal as refusal:
                self.refuse("predictions", refusal)
        return upload

    def _check_predictions(self, upload: File) -> None:
        check_size(upload.size)
        keys = set(self.study.case_set.cases.values_list("key", flat=True))
        picked = str(self["prediction_columns"].data or "")
        file = read_predictions(upload.read(), keys, picked, inputs_of(self.study.case_set))
        for name, scores in file.scores.items():
            if sum(score is not None for score in scores.values()) < FEWEST_CASES:
                raise Refusal(
                    f"“{name}” scores fewer than {FEWEST_CASES} cases, which is too few to "
                    "compare. Give a row for every case that the model scores.",
                    code="too_few_cases",
                )

    def clean_model(self) -> Job | None:
        job = self.cleaned_data["model"]
        if job and job.case_set != self.study.case_set:
            raise forms.ValidationError("That model was trained on another case set.")
        outcome = job.parameters["outcome"] if job else None
        for column in self.study.case_set.columns:
            if column.name == outcome and task_of(self.study.case_set, column) == "multiclass":
                raise forms.ValidationError(
                    f"That model predicts “{column.title}”, which has more than two classes, so "
                    "it gives no single score to audit. Choose a model of two classes or of a "
                    "quantity, or upload one class’s probability as a file of predictions."
                )
        return job

    def clean_model_file(self) -> str:
        name, job = self.cleaned_data["model_file"], self.cleaned_data.get("model")
        if name and not job and "model" not in self.errors:
            raise forms.ValidationError("This is one of a job’s files, so choose that job too.")
        if job and job.state == Job.State.DONE and (fault := not_a_model(name, job)):
            raise forms.ValidationError(fault)
        return name

    def clean(self) -> dict[str, Any]:
        if self.study.case_set.is_drawn:
            raise forms.ValidationError("An audit needs real cases, and this study draws profiles.")
        chosen = super().clean()
        if not self.errors and chosen["prediction_columns"] and not chosen["predictions"]:
            self.add_error("prediction_columns", "These are columns of a file, so upload one too.")
        if not self.errors and not any(chosen[name] for name in self.named_by):
            raise forms.ValidationError(
                "Choose something to audit: a score column, a file of predictions, a model that "
                "was trained here, or a language model among the raters."
            )
        return chosen


AuditForm.base_fields.update(METRIC_FIELDS)
