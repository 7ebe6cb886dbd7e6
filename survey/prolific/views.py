"""The Prolific tab. Whatever needs Prolific is sent to a worker, and the page waits for that."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils import timezone
from django.utils.html import linebreaks
from django.utils.http import urlencode
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from survey.admin.access import refusals_on, researcher, study_view
from survey.domain.design.lifecycle import entry_link
from survey.domain.design.readiness import warnings_of
from survey.domain.errands import send_errand
from survey.domain.pay.ledger import currency_of
from survey.models import Role, Status, Study
from survey.prolific import errands, linking, reviewing, tokens
from survey.prolific.models import ProlificSubmission, ProlificToken, link_of
from survey.prolific.rules import POOR_ANSWERS, SHORTEST_REJECTION, UNDER_REVIEW
from survey.prolific.settling import explain_bonuses
from survey.prolific.terms import pays_screen_outs
from survey.rules.money import to_minor
from survey.rules.recruiters import is_local
from work.errands import ErrandKind

MOST_PLACES = 50_000


def ask_worker(
    request: HttpRequest, study: Study, kind: ErrandKind, *, then: str = "", **arguments: Any
) -> HttpResponse:
    errand = send_errand(kind, study=study, user=researcher(request), **arguments)
    then = then or reverse("admin:prolific", args=[study.slug])
    return redirect(f"{errand.get_absolute_url()}?{urlencode({'then': then})}")


def _form(
    request: HttpRequest, action: str, shape: Callable[..., forms.Form], *more: Any
) -> forms.Form:
    """What was typed is offered again, since Prolific's refusal comes only after the redirect."""
    key = f"{request.path} {action}"
    if request.POST.get("action") != action:
        return shape(*more, initial=request.session.get(key))
    form = shape(*more, data=request.POST)
    request.session[key] = {name: request.POST.get(name) for name in form.fields}
    return form


class TokenForm(forms.Form):
    token = forms.CharField(
        label="API token",
        max_length=600,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="It is stored encrypted, and never shown again.",
    )


class LinkForm(forms.Form):
    study_id = forms.CharField(label="The study’s id, or its address on Prolific", max_length=300)


class DraftForm(forms.Form):
    project = forms.ChoiceField()
    name = forms.CharField(max_length=255, help_text="What participants see on Prolific.")
    description = forms.CharField(max_length=5_000, widget=forms.Textarea({"rows": 4}))
    places = forms.IntegerField(min_value=1, max_value=MOST_PLACES)
    screen_outs = forms.IntegerField(
        label="Screen-outs to pay for",
        min_value=1,
        max_value=MOST_PLACES,
        help_text="Prolific pauses the study once so many have been screened out.",
    )

    def __init__(self, study: Study, token: ProlificToken | None, **options: Any) -> None:
        super().__init__(**options)
        instrument = study.protocol.instrument
        projects = token.projects if token else {}
        self.fields["project"] = forms.ChoiceField(choices=projects)
        self.initial = {"name": instrument.heading, "places": study.quota, **self.initial}
        if not pays_screen_outs(instrument):
            del self.fields["screen_outs"]


@sensitive_post_parameters("token")
@study_view(Role.OWNER)
def page(request: HttpRequest, study: Study) -> HttpResponse:
    token, address = tokens.stored_token(study), entry_link(request, study)
    token_form = TokenForm(request.POST if request.POST.get("action") == "token" else None)
    link_form = _form(request, "link", LinkForm)
    draft_form = _form(request, "draft", DraftForm, study, token)
    if token_form.is_valid():
        with refusals_on(token_form, "token"):
            typed = token_form.cleaned_data["token"]
            offered = tokens.offer_token(study=study, token=typed, user=researcher(request))
            return ask_worker(request, study, errands.token, offered=offered.pk)
    if token and link_form.is_valid():
        with refusals_on(link_form, "study_id"):
            remote_id = linking.read_study_id(link_form.cleaned_data["study_id"])
            return ask_worker(request, study, errands.link, remote_id=remote_id)
    if draft_form.is_valid():
        with refusals_on(draft_form):
            linking.require_draftable(study)
            fields = draft_form.cleaned_data  # Prolific reads the description as HTML
            fields["description"] = linebreaks(fields["description"], autoescape=True)
            return ask_worker(request, study, errands.draft, address=address, **fields)

    context = {
        "title": "Prolific",
        "token": token,
        "token_form": token_form,
        "link_form": link_form,
        "draft_form": draft_form,
    }
    return _show(request, study, "page", context)


def _show(request: HttpRequest, study: Study, name: str, context: dict[str, Any]) -> HttpResponse:
    link, address = link_of(study), entry_link(request, study)
    context |= {"tab": "prolific", "link": link, "link_is_local": is_local(address)}
    context |= {"is_connected": tokens.is_connected(study)}
    if link:
        context |= {
            "listing": link.listing,
            "currency": link.currency or currency_of(study),
            "differences": linking.differences_of(link, address),
        }
    return TemplateResponse(request, f"survey/prolific/{name}.html", context)


@study_view(Role.OWNER)
@require_POST
def act(request: HttpRequest, study: Study) -> HttpResponse:
    user = researcher(request)
    match request.POST.get("action"):
        case "sync":
            return ask_worker(request, study, errands.sync, then=request.POST.get("then", ""))
        case "resume":
            linking.resume(link=linking.require_link(study), user=user)
            return ask_worker(request, study, errands.sync)
        case "update":
            return ask_worker(request, study, errands.update, address=entry_link(request, study))
        case "signed":
            return ask_worker(request, study, errands.signatures)
        case "unsigned":
            linking.accept_unsigned(link=linking.require_link(study), user=user)
            messages.success(request, "Links need no longer be signed.")
        case "forget":
            tokens.forget_token(study=study, user=user)
            messages.success(request, "The token is removed. Only Prolific can revoke it.")
        case "unlink":
            linking.unlink_study(study=study, user=user)
            messages.success(request, "The study is unlinked. Nothing has changed on Prolific.")
        case _:
            raise Http404
    return redirect("admin:prolific", study.slug)


class PublishForm(forms.Form):
    cost = forms.IntegerField(widget=forms.HiddenInput)
    remote_id = forms.CharField(max_length=64, widget=forms.HiddenInput)
    shown_at = forms.DateTimeField(widget=forms.HiddenInput)


@study_view(Role.OWNER)
def publish(request: HttpRequest, study: Study) -> HttpResponse:
    link, address = linking.require_link(study), entry_link(request, study)
    if link.cost is None or not link.listing.is_draft:
        return redirect("admin:prolific", study.slug)
    if (form := PublishForm(request.POST)).is_valid():
        linking.require_publishable(link, address)
        linking.require_draftable(study)
        shown = form.cleaned_data | {"shown_at": form.cleaned_data["shown_at"].isoformat()}
        return ask_worker(
            request, study, errands.publish, address=address, state=study.state, **shown
        )
    shown = {"cost": link.cost, "remote_id": link.remote_id, "shown_at": timezone.now()}
    context = {
        "title": "Publish on Prolific?",
        "form": PublishForm(initial=shown),
        "warnings": warnings_of(study),
    }
    return _show(request, study, "publish", context)


class ReturnForm(forms.Form):
    reason = forms.ChoiceField()

    def __init__(self, reasons: list[str], **options: Any) -> None:
        super().__init__(**options)
        choices = [(reason, reason) for reason in reasons]
        self.fields["reason"] = forms.ChoiceField(choices=choices, widget=forms.RadioSelect)


class RejectForm(forms.Form):
    ground = forms.ChoiceField()
    message = forms.CharField(
        label="Your reason, which they will read",
        min_length=SHORTEST_REJECTION,
        max_length=2_000,
        widget=forms.Textarea({"rows": 5}),
        help_text=f"Prolific needs {SHORTEST_REJECTION} characters or more.",
    )

    def __init__(self, grounds: dict[str, str], **options: Any) -> None:
        super().__init__(**options)
        self.fields["ground"] = forms.ChoiceField(
            choices={key: f"They {ground}" for key, ground in grounds.items()},
            widget=forms.RadioSelect,
            required=False,
            initial=reviewing.plain_ground(grounds),
        )


class ExplainForm(forms.Form):
    total = forms.IntegerField(min_value=0, max_value=10**9, widget=forms.HiddenInput)
    other = forms.DecimalField(
        label="How much of that was for something else?",
        min_value=0,
        decimal_places=2,
        help_text="The rest counts towards what the ledger owes them. Enter 0 if it all does.",
    )


@study_view(Role.OWNER)
def submission(request: HttpRequest, study: Study, submission_id: str) -> HttpResponse:
    rows = ProlificSubmission.objects.filter(link__study=study)
    row = get_object_or_404(rows.exclude(remote_id=""), public_id=submission_id)
    person = reviewing.person_of(row)
    reasons, grounds = reviewing.reasons_to_return(row), reviewing.grounds_to_reject(row)
    return_form = _form(request, "return", ReturnForm, reasons)
    reject_form = _form(request, "reject", RejectForm, grounds)
    explain_form = _form(request, "explain", ExplainForm)
    for kind, form in [(errands.ask_return, return_form), (errands.reject, reject_form)]:
        if form.is_valid():
            asked = {"submission": row.public_id, **form.cleaned_data}
            # This page goes with the id of someone who withdrew, once they are owed nothing.
            may_go = person and person.status == Status.WITHDRAWN
            then = reverse("admin:reconcile", args=[study.slug]) if may_go else request.path
            return ask_worker(request, study, kind, then=then, **asked)
    if explain_form.is_valid():
        with refusals_on(explain_form):
            total, other = (explain_form.cleaned_data[name] for name in ("total", "other"))
            user = researcher(request)
            explain_bonuses(submission=row, total=total, other=to_minor(other), user=user)
            messages.success(request, "That is recorded. Pay their batch again to send the rest.")
            return redirect("admin:pay", study.slug)

    theirs = rows.filter(recruiter_id=row.recruiter_id)
    explain_form.initial = {**explain_form.initial, "total": sum(one.bonuses for one in theirs)}
    context = {
        "title": f"Submission of {person or 'someone with no record here'}",
        "submission": row,
        "person": person,
        "is_under_review": row.status == UNDER_REVIEW,
        "rests_on_judgment": grounds.keys() == POOR_ANSWERS.keys(),
        "forfeits": reviewing.forfeits_by_return(person),
        "return_form": return_form if reasons and not row.return_requested_at else None,
        "reject_form": reject_form if grounds else None,
        "explain_form": explain_form,
        "bonuses": explain_form.initial["total"],
    }
    return _show(request, study, "submission", context)


urlpatterns = [
    path("", page, name="prolific"),
    path("act/", act, name="prolific-act"),
    path("publish/", publish, name="prolific-publish"),
    path("submissions/<slug:submission_id>/", submission, name="prolific-submission"),
]
