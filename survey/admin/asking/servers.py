"""The page on which a superuser sets the servers of language models."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.debug import sensitive_post_parameters

from survey.admin.access import refusals_on, researcher, researcher_view
from survey.domain.asking.servers import remove_server, require_manager, save_server
from survey.models import ModelServer


class ServerForm(forms.Form):
    name = forms.CharField(max_length=60, help_text="It replaces any server of the same name.")
    url = forms.CharField(
        label="Address", max_length=500, help_text="Such as http://127.0.0.1:11434/v1."
    )
    key = forms.CharField(
        required=False,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="If it needs one. It is stored encrypted, never shown, and left out of backups.",
    )
    is_shared = forms.BooleanField(
        label="Let every researcher use it, and not only superusers", required=False
    )


@sensitive_post_parameters("key")
@researcher_view
def servers(request: HttpRequest) -> HttpResponse:
    require_manager(user := researcher(request))
    if name := request.POST.get("remove"):
        remove_server(name=name, user=user)
        messages.success(request, f"Removed “{name}”.")
        return redirect("admin:model-servers")
    if (form := ServerForm(request.POST or None)).is_valid():
        with refusals_on(form):
            save_server(**form.cleaned_data, user=user)
            messages.success(request, f"Saved “{form.cleaned_data['name']}”.")
            return redirect("admin:model-servers")
    context = {
        "title": "Model servers",
        "form": form,
        "servers": ModelServer.objects.order_by("name"),
        "has_environment": bool(settings.MODEL_URL),
    }
    return TemplateResponse(request, "survey/asking/servers.html", context)
