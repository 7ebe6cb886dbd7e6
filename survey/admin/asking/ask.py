"""Choosing what to ask a model, reading what would be sent, and agreeing to it."""

from typing import Any, cast

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from survey.admin.access import refusals_on, researcher, study_view
from survey.admin.asking.runs import readable
from survey.domain.asking.planning import as_people_saw_it
from survey.domain.asking.runs import plan_run, start_run
from survey.domain.asking.servers import Server, servers_for
from survey.models import Role, Study
from survey.rules.asking import MAX_DRAWS, Asking, asks_each_case, changeable_columns, draws_pages
from survey.rules.slots import digest_of

SELDOM_SET = ("pages", "without_pictures", "temperature", "max_tokens", "at_once", "max_requests")


class AskForm(forms.Form):
    """It offers only what has an effect in this study."""

    server = forms.ChoiceField(required=False)
    model = forms.CharField(max_length=200)
    cases = forms.ChoiceField(widget=forms.RadioSelect)
    change = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    draws = forms.IntegerField(min_value=1, max_value=MAX_DRAWS)
    persona = forms.CharField(required=False, widget=forms.Textarea({"rows": 3}))
    name = forms.CharField(required=False, max_length=200, empty_value=None)
    pages = forms.IntegerField(min_value=1)
    without_pictures = forms.BooleanField(required=False)
    temperature = forms.FloatField(min_value=0, max_value=2)
    max_tokens = forms.IntegerField(min_value=1)
    at_once = forms.IntegerField(min_value=1)
    max_requests = forms.IntegerField(min_value=1, required=False)

    def __init__(self, *args: Any, study: Study, servers: dict[str, Server], **more: Any) -> None:
        super().__init__(*args, **more)
        instrument, case_set = as_people_saw_it(study.protocol).instrument, study.case_set
        fields: dict[str, Any] = self.fields
        for name, described in Asking.model_fields.items():
            fields[name].label, fields[name].help_text = described.title, described.description
            fields[name].initial = None if described.is_required() else described.default
        columns, sample = changeable_columns(instrument, case_set.columns), study.protocol.case_keys
        fields["server"].choices = [(name, server.label) for name, server in servers.items()]
        fields["server"].required = "" not in servers
        fields["change"].choices = [(column.name, column.title) for column in columns]
        fields["change"].initial = [column.name for column in columns]
        fields["cases"].help_text = ""
        fields["cases"].choices = [
            ("sample", f"The study’s sample of {len(sample):,}"),
            ("all", f"All {case_set.size:,} of the case set"),
        ]
        has_effect = {
            "cases": asks_each_case(instrument) and len(sample) < case_set.size,
            "change": columns,
            "pages": draws_pages(instrument),
            "without_pictures": case_set.pictures.exists(),
        }
        self.fields = {name: field for name, field in fields.items() if has_effect.get(name, True)}

    @property
    def posted(self) -> list[tuple[str, str]]:
        given = cast(QueryDict, self.data)
        return [(name, value) for name in self.fields for value in given.getlist(name)]

    @property
    def usual(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in SELDOM_SET]

    @property
    def seldom_set(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in SELDOM_SET]


@study_view(Role.OWNER)
def ask(request: HttpRequest, study: Study) -> HttpResponse:
    servers = servers_for(user := researcher(request))
    earlier = study.model_runs.filter(public_id=request.GET.get("like", "")).first()
    initial = {**earlier.options, "server": earlier.server} if earlier else {}
    form = AskForm(request.POST or None, study=study, servers=servers, initial=initial)
    context = {"title": "Ask a model", "tab": "models", "form": form, "has_servers": bool(servers)}
    if form.is_valid():
        chosen = dict(form.cleaned_data)
        server = servers[chosen.pop("server")]
        with refusals_on(form):
            plan = plan_run(study=study, asking=Asking.parse(chosen))
            # What is sent is what was read, even if the form or the study has changed since.
            terms = digest_of([plan.asking.plain(), server.url, plan.protocol.pk, plan.requests])
            if request.POST.get("agree") == terms:
                return redirect(start_run(plan=plan, server=server, user=user))
            examples = {heading: readable(body) for heading, body in plan.examples.items()}
            summary = plan.summary(server.destination)
            context |= {"plan": plan, "terms": terms, "summary": summary, "examples": examples}
    return TemplateResponse(request, "survey/asking/ask.html", context)
