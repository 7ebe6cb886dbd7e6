from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from likewise.accounts.tokens import MAX_NAME, create_token, grants_of, revoke_token
from survey.admin.access import researcher, researcher_view
from survey.models.public_id import new_public_id


class TokenForm(forms.Form):
    name = forms.CharField(
        max_length=MAX_NAME, help_text="Where you will use it, such as “Laptop”."
    )
    read_only = forms.BooleanField(
        required=False,
        label="Read-only",
        help_text="It can read and export, but can change nothing.",
    )
    # So that reloading the page that shows a token makes no second one.
    public_id = forms.SlugField(
        required=False, max_length=12, initial=new_public_id, widget=forms.HiddenInput
    )


@researcher_view
def tokens(request: HttpRequest) -> HttpResponse:
    user, new_token = researcher(request), None
    form = TokenForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        # No redirect follows, since carrying the token over one would mean storing it.
        new_token, form = create_token(user=user, **form.cleaned_data), TokenForm()
    context = {
        "title": "API tokens",
        "form": form,
        "new_token": new_token,
        "grants": grants_of(user),
        "studies_url": request.build_absolute_uri(reverse("api:studies")),
    }
    return TemplateResponse(request, "accounts/tokens.html", context)


@researcher_view
@require_POST
def revoke(request: HttpRequest, grant_id: str) -> HttpResponse:
    grant = get_object_or_404(grants_of(researcher(request)), public_id=grant_id)
    revoke_token(grant=grant)
    messages.success(request, f"The token “{grant}” is revoked.")
    return redirect("admin:tokens")


urlpatterns = [
    path("tokens/", tokens, name="tokens"),
    path("tokens/<slug:grant_id>/revoke/", revoke, name="token-revoke"),
]
