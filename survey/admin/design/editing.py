"""What the forms of the Design tab share: each turns its fields into a revised definition."""

import json
from typing import Any

from django import forms
from django.contrib import messages
from django.core.validators import RegexValidator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from survey.admin.access import refusals_on, researcher
from survey.admin.design import conflicts
from survey.domain.design.readiness import warnings_of
from survey.domain.design.revisions import (
    WouldRescore,
    binding_protocol,
    changes_since,
    revise_study,
)
from survey.domain.design.studies import definition_of
from survey.models import Study
from survey.models.participant import IS_SIMULATED
from survey.rules.changes import lifted_rules, unreached_conditions
from survey.rules.definition import StudyDefinition
from survey.rules.instrument import Instrument
from survey.rules.prose import counted, listed

# What saving says after the changes of each effect that it allows.
CONSEQUENCES = {
    "alters": "Earlier answers count together with later ones. If that would mix two meanings, "
    "change it back.",
    "rescores": "New analyses read all answers, earlier ones too, by these roles and right "
    "answers, so run again any that you rely on. Those who have already started are paid on the "
    "terms they began with: if those were unfair to them, adjust their pay.",
}


class TextField(forms.CharField):
    def __init__(self, *, rows: int, max_length: int | None = 50_000, **kwargs: Any) -> None:
        widget = forms.Textarea({"rows": rows, "dir": "auto"})
        super().__init__(required=False, widget=widget, max_length=max_length, **kwargs)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class LinesField(TextField):
    """A list, typed with an item on each line."""

    def __init__(self, *, each: forms.Field | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.each = each or forms.CharField()

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list | tuple) else value

    def clean(self, value: Any) -> list[Any]:
        return [self.each.clean(line) for line in super().clean(value).split("\n") if line.strip()]


class PairsField(TextField):
    """Lines of `this = that`, as a dictionary."""

    def __init__(self, rows: int = 10, **kwargs: Any) -> None:
        # Unstripped, since an expansion may need the space at its end, as "w/ = with " does.
        super().__init__(rows=rows, max_length=None, strip=False, **kwargs)

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return "\n".join(f"{left} = {right}" for left, right in value.items())
        return value

    def clean(self, value: Any) -> dict[str, str]:
        pairs = {}
        for number, line in enumerate(super().clean(value).split("\n"), start=1):
            if not line.strip():
                continue
            left, equals, right = line.partition(" =" if " =" in line else "=")
            if not (equals and left.strip()):
                raise forms.ValidationError(f"Line {number} needs the form “this = that”.")
            if left.strip() in pairs:
                raise forms.ValidationError(f"Line {number} gives “{left.strip()}” a second time.")
            pairs[left.strip()] = right.lstrip()
        return pairs


class KeyField(forms.CharField):
    default_validators = [
        RegexValidator(
            r"^[a-z][a-z0-9_]*$",
            "Use lower-case letters, digits and underscores, and start with a letter.",
        )
    ]

    def __init__(self, *, help_text: str) -> None:
        super().__init__(required=False, max_length=40, help_text=help_text)


class Editor(forms.Form):
    """A form for one part of a study. A subclass gives `current` and `revised_instrument`."""

    rows: forms.BaseFormSet | None = None  # for a part that holds a list

    def __init__(self, request: HttpRequest, study: Study) -> None:
        self.study, self.user = study, researcher(request)
        self.definition, self.instrument = definition_of(study), study.protocol.instrument
        self.posted = request.POST.copy() if request.method == "POST" else None
        super().__init__(self.posted, request.FILES or None, initial=self.current())

    def current(self) -> dict[str, Any]:
        return dict(self.instrument)

    def revised_instrument(self) -> Instrument:
        return self.instrument.changed(**self.cleaned_data)

    def revised(self) -> StudyDefinition:
        return self.definition.changed(instrument=self.revised_instrument())

    def is_valid(self) -> bool:
        return super().is_valid() and (self.rows is None or self.rows.is_valid())

    def clean(self) -> None:
        # Fields trim their text, which must not count as a change and make a new version.
        for name, value in self.cleaned_data.items():
            stored = self.initial.get(name)
            if isinstance(stored, str) and stored.strip() == value:
                self.cleaned_data[name] = stored

    def check_for_conflict(self) -> None:
        """If these fields were saved since the page was drawn, show both sides and save nothing."""
        if self.posted is None:
            return
        taken, contested = conflicts.merge_newer(self, self.rows, self.posted)
        if not (taken or contested):
            return
        if self.rows is not None and conflicts.ROWS in taken:
            self.rows = conflicts.unbound(self.rows)
        titles = {conflicts.ROWS: "the list", **{field.name: f"“{field.label}”" for field in self}}
        self.add_error(
            None,
            f"Nothing was saved, because {listed([titles[name] for name in taken + contested])} "
            "changed after you opened this page. It now has both those changes and yours. Look it "
            "over, and save again.",
        )
        for name in contested:
            if name == conflicts.ROWS:
                self.add_error(None, "You changed the list too. Saving puts yours in its place.")
            else:
                saved = conflicts.saved_text(self[name]) or "nothing"
                self.add_error(name, f"Saving replaces what this has now, which is: {saved}")

    def seen(self) -> str:
        return json.dumps(conflicts.stored_digests(self, self.rows))

    def offer(self, name: str, choices: list[tuple[str, str]]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices


def save(request: HttpRequest, study: Study, definition: StudyDefinition) -> None:
    before, simulated = study.protocol, _count_simulated(study)
    of_meaning = changes_since(before, definition.instrument)
    is_open = study.state == Study.State.OPEN
    known = warnings_of(study) if is_open else []
    user, may_rescore = researcher(request), "_rescore" in request.POST
    changes = revise_study(study=study, user=user, definition=definition, may_rescore=may_rescore)
    text = f"Saved the {', '.join(changes)}." if changes else "Nothing was changed."
    if study.protocol.version > before.version:
        text += f" New participants get version {study.protocol.version}."
    messages.success(request, text)
    dropped = len(before.instrument.attention_checks) - len(definition.instrument.attention_checks)
    if dropped > 0:
        messages.warning(request, f"That removed {counted(dropped, 'attention check')}.")
    if simulated and not _count_simulated(study):
        messages.warning(request, "That removed the simulated participants, who no longer fit.")
    for notice in (unreached_conditions, lifted_rules):
        for warning in notice(before.instrument, definition.instrument):
            messages.warning(request, warning)
    # An open study takes people on the new design at once, before anyone reads its checklist.
    for warning in warnings_of(study) if is_open and changes else ():
        if warning not in known:
            messages.warning(request, warning)
    if binding_protocol(study):
        for effect, advice in CONSEQUENCES.items():
            if texts := [change.text for change in of_meaning if change.effect == effect]:
                messages.warning(request, " ".join([*texts, advice]))


def edit(
    request: HttpRequest,
    form: Editor,
    *,
    title: str,
    template: str = "editor.html",
    back: str = "admin:design",
    **context: Any,
) -> HttpResponse:
    """Show the form, or save it and return to the page named `back`."""
    form.check_for_conflict()
    if form.is_valid():
        with refusals_on(form):
            try:
                save(request, form.study, form.revised())
            except WouldRescore:
                context["would_rescore"] = True
                raise
            return redirect(back, form.study.slug)
    context |= {
        "title": title,
        "tab": "design",
        "form": form,
        "back": back,
        "answered": binding_protocol(form.study),
        "simulated": _count_simulated(form.study),
    }
    return TemplateResponse(request, f"survey/design/{template}", context)


def _count_simulated(study: Study) -> int:
    return study.participants.filter(IS_SIMULATED).count()
