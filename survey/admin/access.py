"""Admitting a request to a researcher's page, and showing what it is refused."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, cast

from django import forms
from django.contrib import messages
from django.contrib.admin.views.decorators import staff_member_required
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django_htmx.http import HttpResponseClientRefresh

from survey.domain.access import require_role, studies_of
from survey.models import Origin, Participant, Researcher, Role
from survey.rules.refusal import Refusal

View = Callable[..., HttpResponseBase]

# For the tabs, which would otherwise cost every page a query.
HAS_MODELS = Exists(Participant.objects.filter(study=OuterRef("pk"), origin=Origin.MODEL))


def researcher(request: HttpRequest) -> Researcher:
    return cast(Researcher, request.user)


def _reloading_when_signed_out(view: View) -> View:
    """A part of a page that updates itself must not be swapped for the sign-in form."""

    @wraps(view)
    def answer(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if request.headers.get("HX-Request") and not request.user.is_authenticated:
            return HttpResponseClientRefresh()
        return view(request, **arguments)

    return answer


def researcher_view(view: View) -> View:
    """Admit any signed-in researcher.

    A refusal that the view does not show itself becomes a message on the page they came from.
    """

    @never_cache
    @_reloading_when_signed_out
    @staff_member_required
    @wraps(view)
    def admit(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        try:
            return view(request, **arguments)
        except Refusal as refusal:
            for reason in refusal.reasons:
                messages.error(request, reason)
            back = request.headers.get("Referer", "")
            would_loop = request.method == "GET" and back == request.build_absolute_uri()
            is_ours = url_has_allowed_host_and_scheme(back, request.get_host())
            return redirect(back if is_ours and not would_loop else "admin:index")

    return admit


def study_view(role: Role) -> Callable[[View], View]:
    """Admit members of the study in the address who hold `role`; to others it does not exist.

    The view takes `study` in place of `slug`. Its template also gets `study`, `is_analyst`
    and `is_owner`.
    """

    def decorate(view: View) -> View:
        @researcher_view
        @wraps(view)
        def admit(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            user = researcher(request)
            study = get_object_or_404(studies_of(user).annotate(has_models=HAS_MODELS), slug=slug)
            held = require_role(study=study, user=user, role=role)
            response = view(request, study=study, **arguments)
            if isinstance(response, TemplateResponse):
                response.context_data = {
                    "study": study,
                    "is_analyst": held.covers(Role.ANALYST),
                    "is_owner": held.covers(Role.OWNER),
                    **(response.context_data or {}),
                }
            return response

        return admit

    return decorate


@contextmanager
def refusals_on(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    """Show a refusal raised inside the block as the form's errors, beside any field it names."""
    try:
        yield
    except Refusal as refusal:
        if refusal.field in form.fields and not form[refusal.field].is_hidden:
            field = field or refusal.field
        for reason in refusal.reasons:
            form.add_error(field, reason)
