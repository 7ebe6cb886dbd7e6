from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from survey.admin.access import study_view
from survey.admin.design.advice import TIMINGS, AdviceEditor
from survey.admin.design.editing import KeyField, TextField, edit, save
from survey.domain.design.studies import definition_of
from survey.models import Role, Study
from survey.rules.editing import put
from survey.rules.instrument import Condition, Instrument
from survey.rules.schema import suggest_key

INHERITED = "Left empty or unchanged, the study’s own {} used."


class ConditionForm(AdviceEditor):
    field_order = ["label", "key", "vignette", "instructions"]

    label = forms.CharField(
        label="Name", max_length=1_000, help_text="For results. Participants never see it."
    )
    key = KeyField(help_text="Its value in exports. Left empty, one is made from the name.")
    vignette = TextField(rows=10, help_text=INHERITED.format("vignette is"))
    instructions = TextField(rows=8, help_text=INHERITED.format("instructions are"))
    withholds_feedback = forms.BooleanField(
        label="Give no feedback after each case", required=False
    )

    def __init__(self, request: HttpRequest, study: Study, old: Condition | None) -> None:
        self.old, self.stored = old, old.advice if old else None
        super().__init__(request, study)
        self.offer_advice({"": "As in the study", **TIMINGS, "never": "Not at all"}, "The study’s")
        self.fields["advice_text"].help_text = "Left empty, the study’s own are used."
        unused = [] if self.instrument.advice or self.stored else [*AdviceEditor.base_fields]
        for name in unused if self.instrument.feedback else [*unused, "withholds_feedback"]:
            del self.fields[name]

    def current(self) -> dict[str, Any]:
        key = self.old.key if self.old else ""
        return {
            **dict(self.old or {}),
            **self.current_advice(),
            "withholds_feedback": bool(self.old and not self.old.gives_feedback),
            "vignette": self.instrument.vignette_for(key),
            "instructions": self.instrument.instructions_for(key),
        }

    def revised_instrument(self) -> Instrument:
        given = {name: self.cleaned_data[name] for name in self.field_order}
        given["advice"] = self.revised_advice() if "shown" in self.fields else None
        withholds = self.cleaned_data.get("withholds_feedback", self.initial["withholds_feedback"])
        given["gives_feedback"], arms = not withholds, self.instrument.conditions
        replacing, taken = self.old.key if self.old else None, [arm.key for arm in arms]
        suggested = suggest_key(given["label"], taken=taken, otherwise="condition")
        given["key"] = given["key"] or replacing or suggested
        for name in ("vignette", "instructions"):
            if given[name].strip() == getattr(self.instrument, name).strip():
                given[name] = ""
        return self.instrument.changed(conditions=put(arms, Condition.parse(given), replacing))


@study_view(Role.OWNER)
def conditions(request: HttpRequest, study: Study) -> HttpResponse:
    context = {"title": "Conditions", "tab": "design"}
    return TemplateResponse(request, "survey/design/conditions.html", context)


@study_view(Role.OWNER)
def edit_condition(request: HttpRequest, study: Study, key: str = "") -> HttpResponse:
    old = study.protocol.instrument.condition(key)
    if key and not old:
        raise Http404
    return edit(
        request,
        ConditionForm(request, study, old),
        title=f"Condition: {old.label}" if old else "New condition",
        template="vignette.html",
        back="admin:design-conditions",
    )


@study_view(Role.OWNER)
@require_POST
def remove_condition(request: HttpRequest, study: Study, key: str) -> HttpResponse:
    instrument = study.protocol.instrument
    revised = instrument.changed(conditions=put(instrument.conditions, None, key))
    save(request, study, definition_of(study).changed(instrument=revised))
    return redirect("admin:design-conditions", study.slug)
