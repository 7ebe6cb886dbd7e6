from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from survey.admin.access import refusals_on, researcher, study_view
from survey.domain.design.team import set_role
from survey.models import Role, Study
from survey.rules.refusal import Refusal

LINES_PER_PAGE = 50


class MemberForm(forms.Form):
    username = forms.CharField(max_length=150, help_text="Of a researcher with an account here.")
    role = forms.ChoiceField(choices=Role.choices)


@study_view(Role.OWNER)
def team(request: HttpRequest, study: Study) -> HttpResponse:
    user, form = researcher(request), MemberForm(request.POST or None)
    if form.is_valid():
        username = form.cleaned_data["username"]
        role = None if "remove" in request.POST else Role(form.cleaned_data["role"])
        with refusals_on(form):
            held = study.memberships.filter(user__username=username).first()
            if held and "add" in request.POST:
                raise Refusal(
                    f"{username} is already on the team, as {held.role}. Change that in the list."
                )
            set_role(study=study, user=user, username=username, role=role)
            now = f"has the role of {role}" if role else "is no longer on the team"
            messages.success(request, f"{username} {now}.")
            if username == user.get_username() and role != Role.OWNER:
                return redirect("admin:index")
            return redirect("admin:team", study.slug)
    log = Paginator(study.activity.select_related("actor"), LINES_PER_PAGE)
    context = {
        "title": "Team",
        "tab": "team",
        "form": form,
        "roles": Role.choices,
        "members": study.memberships.select_related("user").order_by("user__username"),
        "page": log.get_page(request.GET.get("page")),
    }
    return TemplateResponse(request, "survey/design/team.html", context)
