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
from survey.domain.design.revisions import WouldRescore
from survey.domain.design.saving import save_design
from survey.domain.design.studies import definition_of
from survey.domain.design.versions import binding_protocol
from survey.domain.fieldwork.erasure import simulated_participants
from survey.models import Study
from survey.rules.definition import StudyDefinition
from survey.rules.instrument import Instrument
from survey.rules.prose import listed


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
    user, may_rescore = researcher(request), "_rescore" in request.POST
    saved = save_design(study=study, user=user, definition=definition, may_rescore=may_rescore)
    messages.success(request, saved.summary)
    for warning in saved.warnings:
        messages.warning(request, warning)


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
        "simulated": simulated_participants(form.study).count(),
    }
    return TemplateResponse(request, f"survey/design/{template}", context)
