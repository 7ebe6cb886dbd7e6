from django import forms
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from survey.admin.access import researcher, study_view
from survey.admin.refusals import refusals_on
from survey.domain.pay.reconciling import reconcile_export
from survey.importers.reader import check_size
from survey.models import Role, Study


class ExportForm(forms.Form):
    file = forms.FileField(
        label="Prolific’s export",
        help_text="The study’s demographic data, as Prolific offers it for download. "
        "Only the ids and the status are read, and the file is not kept.",
    )


@study_view(Role.OWNER)
def reconcile(request: HttpRequest, study: Study) -> HttpResponse:
    form = ExportForm(request.POST, request.FILES) if request.method == "POST" else ExportForm()
    found = None
    if form.is_valid():
        file = form.cleaned_data["file"]
        with refusals_on(form):
            check_size(file.size)
            found = reconcile_export(study=study, content=file.read(), user=researcher(request))
    context = {"title": "Reconcile with Prolific", "tab": "pay", "form": form, "found": found}
    return TemplateResponse(request, "survey/pay/reconcile.html", context)
