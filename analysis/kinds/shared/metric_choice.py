"""The form fields of a job that measures consistency under a learned metric."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from django import forms

from analysis.jobs.kinds import superseded_notice
from analysis.jobs.parameters import JobField, ParametersForm
from analysis.kinds.shared.files import POOLED_FILE
from analysis.models import Job
from survey.models import Judgment, Study
from survey.rules.prose import listed

# The least that each kind of job can do and still store its metrics.
QUICK: dict[str, dict[str, Any]] = {
    "metrics": {"learners": [], "repeats": 2, "bootstraps": 0},
    "comparisons": {"bootstraps": 0},
}
SUPERSEDED = "That job’s result is superseded. Run it again first, or leave this empty."


class SoundJobField(JobField):
    """Offers no job whose result cannot be built on, and tells whoever names one why not."""

    def offer_jobs_of(self, study: Study) -> None:
        super().offer_jobs_of(study)
        assert self.queryset is not None
        self._faults = {job.public_id: why for job in self.queryset if (why := self.fault(job))}
        self.queryset = self.queryset.exclude(public_id__in=self._faults)

    def fault(self, job: Job) -> str:
        return SUPERSEDED if superseded_notice(job) else ""

    def to_python(self, value: Any) -> Job | None:
        if why := self._faults.get(str(value)):
            raise forms.ValidationError(why)
        return super().to_python(value)


class MetricField(SoundJobField):
    """Left empty, a metric is learned: from ratings if the study has any, or else comparisons."""

    def __init__(self, **options: Any) -> None:
        super().__init__("metrics", **options)

    def offer_jobs_of(self, study: Study) -> None:
        instrument, self.columns = study.protocol.instrument, study.case_set.columns
        if instrument.comparisons:
            judgments = Judgment.objects.filter(participant__in=study.participants.without_models())
            is_rated = instrument.measure and judgments.exists()
            # The first is the kind that is launched.
            self.kinds = ("metrics", "comparisons") if is_rated else ("comparisons", "metrics")
            self.error_messages["invalid_choice"] = (
                "Give the id of one of this study’s metrics or comparisons jobs."
            )
        super().offer_jobs_of(study)

    def fault(self, job: Job) -> str:
        if not job.parameters["features"]:
            return "That job read no columns, so it has an embedding but no metric. Choose another."
        if job.state == Job.State.DONE and POOLED_FILE not in job.result_files:
            return (
                "That job learned no metric, and its page says why. Choose another, or leave this "
                "empty to learn one from today’s answers."
            )
        return super().fault(job)

    def validate(self, value: Job | None) -> None:
        if value or any(column.role == "feature" for column in self.columns):
            return
        if all(column.is_hidden for column in self.columns):
            why = "A metric needs columns that describe the cases, and these have none."
            raise forms.ValidationError(why)
        raise forms.ValidationError(
            "No column of these cases is a feature. Learn a metric first, choosing its "
            "columns, and then name that job here."
        )


def quick_metric(form: ParametersForm) -> dict[str, Any]:
    """The parameters of the job that learns a metric, for a form that was given none."""
    return QUICK[cast(MetricField, form.fields["metric"]).kinds[0]]


METRIC_FIELDS: dict[str, forms.Field] = {
    "metric": MetricField(
        label="Learned metric",
        empty_label="Learn the panel’s metric now",
        help_text=(
            "The panel’s metric from an earlier “Metric learning” or “Pairs and triplets” job, "
            "whose own settings decide which participants count."
        ),
    ),
    "without_protected": forms.BooleanField(
        required=False,
        initial=True,
        label="Remove protected features from the metric",
        help_text="Otherwise two cases can count as unlike because of their race or sex alone.",
    ),
}
ONLY_COMPARISONS = (
    "This analysis needs judgments of single cases, and these participants only compared cases. "
    "Use “Pairs and triplets” (comparisons)."
)
CAVEATS = (
    "A metric learned from people carries their biases. It shows what they treat as alike, not "
    "what is just, and a consistent score can still be wrong or unfair to a group.",
    "A score may rest on facts that the metric never sees, and that counts against it here. "
    "Cases that look alike may differ in ways that matter.",
)
# The settings that choose participants, and so act only through the metric.
PANEL_SETTINGS = {
    "condition": "Condition",
    "protocol_version": "Version",
    "leave_out_simulated": "Leave out simulated participants",
}


class BuildsOnMetricForm(ParametersForm):
    """The base of a form whose job reads no answers of its own, only a `metric` job's result."""

    ignored = forms.CharField(
        required=False, max_length=100, widget=forms.HiddenInput, label="Asked for, to no effect"
    )

    def participants_needed(self) -> int:
        return 0

    def clean(self) -> dict[str, Any]:
        """With an existing metric, record the participants that it has, not those asked for."""
        chosen = self.cleaned_data
        if (metric := chosen.get("metric")) and not self.errors:
            applied = {name: metric.parameters.get(name, "") for name in PANEL_SETTINGS}
            if chosen["leave_out_simulated"] and not metric.used_simulated_answers:
                applied["leave_out_simulated"] = True
            if unmet := [
                name for name in applied if chosen[name] not in ("", False, applied[name])
            ]:
                chosen["ignored"] = listed(f"“{PANEL_SETTINGS[name]}”" for name in unmet)
            chosen |= applied
        return chosen


def protected_counted(names: Sequence[str]) -> Iterator[str]:
    """A caution, if these protected columns decided who is alike."""
    if names:
        yield (
            f"The metric counts {listed(names)}, so a score can treat two cases differently for "
            "that alone and still be consistent. Read the matched gaps, which do not count them."
        )


def ignored_settings(parameters: Mapping[str, Any]) -> Iterator[str]:
    """A caution, if the job was asked for participants that its metric does not have."""
    if names := parameters.get("ignored"):
        yield (
            f"{names} had no effect, because the chosen metric had already been learned from "
            "other participants. To choose the participants, run this again with a new metric."
        )
