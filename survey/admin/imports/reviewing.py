"""The page on which an upload is reviewed, corrected and confirmed."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.http import urlencode

from survey.admin.access import refusals_on, researcher
from survey.domain.imports.pending import Pending, find_upload
from survey.domain.imports.reviewing import (
    Imported,
    Review,
    latest_errand,
    review_large_upload,
    review_upload,
    send_upload,
)
from survey.importers.doubts import Doubt
from survey.importers.judgments.choices import Choices
from survey.models import Study
from work.models import Errand

MAX_DOUBTS = 20
UNSEEN = "You changed the mapping. Check the new preview, then import."


class ReviewForm(forms.Form):
    """Asks what a review leaves open."""

    def __init__(self, data: Any, *, review: Review, **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.doubts = [(doubt, self._ask(doubt)) for doubt in review.doubts[:MAX_DOUBTS]]

    def save(self, pending: Pending) -> bool:
        """Keep what was chosen, and say whether to import now."""
        if "confirm" in self.data and not self.has_changed():
            return True
        pending.choose(self.settled(Choices.parse(pending.state["choices"])).plain())
        return False

    def settled(self, choices: Choices) -> Choices:
        for doubt, field in self.doubts:
            if field and (answer := self.cleaned_data[field.name]):
                way = doubt.ways[int(answer)]
                choices = choices.given(way.field, way.values)
        return choices

    def _ask(self, doubt: Doubt) -> forms.BoundField | None:
        ways = [(str(n), way.words) for n, way in enumerate(doubt.ways) if not way.is_example]
        if not ways:
            return None
        field = forms.ChoiceField(
            label=doubt.question, choices=ways, required=False, widget=forms.RadioSelect
        )
        return self._add(f"doubt:{doubt.question}", field)

    def _add(self, about: str, field: forms.Field) -> forms.BoundField:
        # Named by content, so that a stale page cannot map one column as another.
        name = f"f{hashlib.sha256(about.encode()).hexdigest()[:12]}"
        self.fields[name] = field
        return self[name]


@dataclass(frozen=True)
class ReviewPage:
    kind: str  # of upload, which also names the template
    title: str
    upload_url: Callable[[Pending], str]  # the form, filled in as it was
    form: Callable[..., ReviewForm] = ReviewForm
    context: Callable[[Pending], dict[str, Any]] = lambda pending: {}

    def answer(self, request: HttpRequest, token: str, study: Study | None = None) -> HttpResponse:
        errand = latest_errand(researcher(request), token)
        if errand and "imported" in errand.result:
            return _go_to(Imported(**errand.result["imported"]))
        pending = find_upload(user=researcher(request), token=token, kind=self.kind, study=study)
        if "discard" in request.POST:
            pending.discard()
            return redirect(study or ("admin:case-sets" if self.kind == "cases" else "admin:index"))
        if "again" in request.POST:
            return self._start_again(pending)
        if errand and not errand.is_finished:
            return _wait_for(request, errand)
        if "back" in request.POST:
            pending.take_back_choice()
            return redirect(request.path)
        if pending.review:
            return self._answer_review(request, pending, Review(**pending.review), request.POST)
        return self._advance(request, pending, request.POST, confirm=False)

    def _advance(
        self, request: HttpRequest, pending: Pending, posted: Any, *, confirm: bool
    ) -> HttpResponse:
        if pending.is_large:
            return _wait_for(request, send_upload(review_large_upload, pending, confirm=confirm))
        outcome = review_upload(pending, confirm=confirm)
        if isinstance(outcome, Review):
            return self._answer_review(request, pending, outcome, posted)
        messages.success(request, outcome.note)
        return _go_to(outcome)

    def _answer_review(
        self, request: HttpRequest, pending: Pending, review: Review, posted: Any
    ) -> HttpResponse:
        if review.is_dead_end:
            for fault in review.faults:
                messages.error(request, fault)
            return self._start_again(pending)
        form = self.form(posted or None, review=review)
        if form.is_valid():
            with refusals_on(form):
                is_confirmed = form.save(pending)
        if form.is_valid() and is_confirmed:
            return self._advance(request, pending, None, confirm=True)
        if form.is_valid():
            if "confirm" in posted:
                messages.warning(request, UNSEEN)
            return redirect(request.path)
        context = {"title": self.title, "tab": "data", "pending": pending, "form": form}
        context |= {**dict(review), **self.context(pending)}
        context["faults"] = [*form.non_field_errors(), *review.faults]
        return TemplateResponse(request, f"survey/imports/review_{self.kind}.html", context)

    def _start_again(self, pending: Pending) -> HttpResponse:
        pending.discard()
        return redirect(self.upload_url(pending))


def _wait_for(request: HttpRequest, errand: Errand) -> HttpResponse:
    return redirect(f"{errand.get_absolute_url()}?{urlencode({'back': request.path})}")


def _go_to(imported: Imported) -> HttpResponse:
    if imported.case_set:
        return redirect("admin:case-set", imported.case_set)
    return redirect("admin:import-done", imported.study)
