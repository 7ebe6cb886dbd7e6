"""A job's parameters are a Django form, so the admin, the API and the command check alike."""

from collections.abc import Mapping
from typing import Any, Self

from django import forms
from django.core.files import File

from analysis.jobs.kinds import superseded_notice
from analysis.models import Job
from survey.domain.fieldwork.screening import has_real_finishers, included_participants
from survey.importers.doubts import Undecided
from survey.models import CaseSet, Origin, Participant, Researcher, Study
from survey.models.participant import ParticipantQuerySet
from survey.rules.prose import counted
from survey.rules.refusal import Refusal


class JobField(forms.ModelChoiceField):
    """An earlier job of the study, whose result this one reads. It may still be running."""

    def __init__(self, *kinds: str, **options: Any) -> None:
        super().__init__(Job.objects.none(), to_field_name="public_id", required=False, **options)
        self.kinds = kinds
        self.error_messages["invalid_choice"] = (
            f"Give the id of one of this study’s {' or '.join(kinds)} jobs."
        )

    def offer_jobs_of(self, study: Study) -> None:
        usable = study.jobs.filter(kind__in=self.kinds, used_erased_answers=False)
        self.queryset = usable.exclude(state__in=[Job.State.FAILED, Job.State.CANCELLED])

    @property
    def has_rivals(self) -> bool:
        assert self.queryset is not None
        return self.queryset.filter(is_prerequisite=False).count() > 1

    def label_from_instance(self, obj: Job) -> str:
        return label_of(obj)


def label_of(job: Job) -> str:
    """For choosing among jobs."""
    marks = {"simulated": job.is_simulated, "superseded": superseded_notice(job)}
    said = "".join(f", {mark}" for mark, applies in marks.items() if applies)
    return f"{job} ({job.created_at:%d %b %Y, %H:%M} UTC{said})"


class ParametersForm(forms.Form):
    """The base of each kind's form. A field's `initial` is its default."""

    # Fields that the admin folds away under "More settings".
    advanced: tuple[str, ...] = ()
    # Fields that say what a job is about, and so are in its name even at their defaults.
    named_by: tuple[str, ...] = ()

    seed = forms.IntegerField(
        initial=0,
        min_value=0,
        max_value=2**31 - 1,
        help_text="The same seed and answers give the same numbers.",
    )
    condition = forms.ChoiceField(required=False, help_text="Use one condition’s participants.")
    protocol_version = forms.ChoiceField(
        required=False,
        label="Version",
        help_text="Use only those who answered one version of the study.",
    )
    leave_out_simulated = forms.BooleanField(
        required=False, initial=False, label="Leave out simulated participants"
    )

    def __init__(self, *args: Any, study: Study, user: Researcher, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.study, self.user = study, user
        self._refusals: dict[str, Refusal] = {}
        for field in self.fields.values():
            if isinstance(field, JobField):
                field.offer_jobs_of(study)
        conditions = [(arm.key, arm.label) for arm in study.protocol.instrument.conditions]
        self.offer("condition", [("", "All conditions"), *conditions])
        if not conditions:
            self.fields["condition"].widget = forms.HiddenInput()
        versions = [str(number) for number in range(1, study.protocol.version + 1)]
        self.offer(
            "protocol_version", [("", "All versions"), *zip(versions, versions, strict=True)]
        )
        if len(versions) == 1:
            self.fields["protocol_version"].widget = forms.HiddenInput()
        if study.participants.filter(origin=Origin.SIMULATED).exists():
            self.fields["leave_out_simulated"].initial = has_real_finishers(study)
        else:
            self.fields["leave_out_simulated"].widget = forms.HiddenInput()
        self.order_fields([name for name in self.fields if name not in ParametersForm.base_fields])

    @classmethod
    def with_defaults(cls, given: Mapping[str, Any], *, study: Study, user: Researcher) -> Self:
        """A form bound to `given` and, for the rest, to the defaults.

        A list may be given as comma-separated text.
        """
        # Some defaults depend on other parameters, as columns do on the chosen case set.
        scalars = {name: value for name, value in given.items() if isinstance(value, str)}
        blank = cls(initial=scalars, study=study, user=user)
        if unknown := sorted(set(given) - set(blank.fields)):
            known = ", ".join(blank.fields)
            raise Refusal(
                f"There is no parameter “{unknown[0]}”. Choose from {known}.", field=unknown[0]
            )
        data, files = {}, {}
        for name, field in blank.fields.items():
            value = given.get(name, blank[name].initial)
            if isinstance(field, forms.FileField):
                files[name] = value if isinstance(value, File) else None
                if value and files[name] is None:
                    why = f"{name}: send the file itself, as a part of a multipart form."
                    raise Refusal(why, field=name)
            elif isinstance(value, File):
                raise Refusal(f"{name}: this takes no file.", field=name)
            else:
                data[name] = _as_posted(name, field, value)
        return cls(data, files, study=study, user=user)

    def offer(self, name: str, choices: list[tuple[str, str]], default: Any = None) -> None:
        """Set a choice field's options, and its default if one is given."""
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices
        keys = ", ".join(key for key, _ in choices if key).replace("%", "%%") or "nothing here"
        field.error_messages["invalid_choice"] = f"“%(value)s” is not one of: {keys}."
        if default is not None:
            field.initial = default

    def refuse(self, name: str, refusal: Refusal) -> None:
        """Show it beside the field that would settle it, or else beside the field `name`."""
        name = refusal.field if refusal.field in self.fields else name
        self._refusals[name] = refusal
        self.add_error(name, list(refusal.reasons))

    def refusal(self) -> Refusal:
        """Every fault, with the field of the first, and any code or doubts that it came with."""
        field = next((name for name in self.errors if name != "__all__"), "")
        first = self._refusals.get(field, Refusal())
        faults = [
            str(message) if name == "__all__" else f"{name}: {message}"
            for name, messages in self.errors.items()
            if not (name == field and isinstance(first, Undecided))
            for message in messages
        ]
        if isinstance(first, Undecided):
            return Undecided(*first.doubts, faults=Refusal(*faults))
        return Refusal(*faults, code=first.code, field=field)

    def case_set(self) -> CaseSet:
        """The cases that the job reads."""
        return self.study.case_set

    def prerequisite(self, name: str) -> dict[str, Any] | None:
        """Parameters for a job to launch first, if the `JobField` called `name` is left empty."""
        return None

    def remember(self) -> None:
        """Store any answer that later analyses should not ask for again, as the job is launched."""

    def participants_needed(self) -> int:
        """The fewest included participants that will do. With 0 the job takes no snapshot."""
        return 1


def read_setting(setting: str) -> tuple[str, str]:
    """A parameter that is written as KEY=VALUE."""
    name, equals, value = map(str.strip, setting.partition("="))
    if not equals:
        raise Refusal(f"A setting is written as KEY=VALUE, not “{setting}”.", field="set")
    return name, value


def chosen_participants(
    study: Study, parameters: Mapping[str, Any], needed: int
) -> ParticipantQuerySet:
    """Those whose answers a job reads, refusing if they are too few."""
    chosen = included_participants(study)
    if condition := parameters["condition"]:
        chosen = chosen.filter(condition=condition)
    if version := parameters.get("protocol_version"):
        chosen = chosen.filter(protocol__version=version)
    simulated = chosen.filter(origin=Origin.SIMULATED).count()
    if parameters["leave_out_simulated"]:
        chosen = chosen.exclude(origin=Origin.SIMULATED)
    if (found := chosen.count()) >= needed:
        return chosen
    started = Participant.objects.filter(study=study).without_models().count()
    if parameters["leave_out_simulated"] and simulated:
        advice = (
            f"It leaves out {counted(simulated, 'simulated participant')}. To analyse those, "
            "untick “Leave out simulated participants”, or set leave_out_simulated to false."
        )
    elif started > found:
        advice = (
            f"Of the {started} who started, the others are unfinished, excluded by screening, or "
            "left out by your settings."
        )
    else:
        advice = "Open the study, import judgments, or add simulated participants."
    raise Refusal(
        f"This analysis needs at least {counted(needed, 'included participant')}, and has "
        f"{found}. {advice}"
    )


def _as_posted(name: str, field: forms.Field, value: Any) -> Any:
    if isinstance(field, forms.MultipleChoiceField):
        if isinstance(value, str):
            return [item.strip() for item in value.split(",") if item.strip()]
    elif isinstance(field, forms.BooleanField):
        try:
            return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}[
                str(value or False).lower()
            ]
        except KeyError:
            raise Refusal(f"{name}: use true or false.", field=name) from None
    return value
