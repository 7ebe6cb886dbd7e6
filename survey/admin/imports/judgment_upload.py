"""The first and last pages of an import of judgments, and the one that undoes it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from survey.admin.access import researcher, researcher_view, study_view
from survey.admin.imports.judgment_forms import JudgmentFilesForm, NewStudyForm, RedesignForm
from survey.domain.errands import send_errand
from survey.domain.fieldwork.counts import count_participants
from survey.domain.imports.destination import Destination
from survey.domain.imports.pending import hold_upload
from survey.domain.imports.undoing import latest_import, people_of, undo_import, undo_large_import
from survey.models import Role, Study

TEMPLATE = "survey/imports/judgment_upload.html"
LEAD = "Next you see what would be imported and skipped. Nothing is stored until you confirm."


def purpose_of(study: Study | None) -> str:
    return f"judgments for {study.pk}" if study else "judgments for a new study"


@researcher_view
def upload_new(request: HttpRequest) -> HttpResponse:
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = NewStudyForm(*posted, user=researcher(request), initial=request.GET.dict())
    if form.is_valid():
        return redirect("admin:import-new-review", _hold(request, form, None, **form.about_study()))
    context = {"title": "Import judgments", "lead": LEAD, "form": form}
    return TemplateResponse(request, TEMPLATE, context)


@study_view(Role.OWNER)
def upload(request: HttpRequest, study: Study) -> HttpResponse:
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = JudgmentFilesForm(*posted)
    if (destination := Destination.of(study)).vacated:
        form = RedesignForm(*posted, user=researcher(request), destination=destination)
    if form.is_valid():
        about = form.about_study() if isinstance(form, RedesignForm) else {}
        return redirect("admin:import-review", study.slug, _hold(request, form, study, **about))
    context = {"title": "Import judgments", "tab": "data", "lead": LEAD, "form": form}
    return TemplateResponse(request, TEMPLATE, context)


@study_view(Role.OWNER)
def done(request: HttpRequest, study: Study) -> HttpResponse:
    counts = count_participants(study)
    left_out = counts.started - counts.included
    context = {"title": "Imported", "tab": "data", "counts": counts, "left_out": left_out}
    return TemplateResponse(request, "survey/imports/done.html", context)


@study_view(Role.OWNER)
def undo(request: HttpRequest, study: Study) -> HttpResponse:
    record, user = latest_import(study), researcher(request)
    if request.method == "POST":
        # The page names the import that it showed, so that a second click undoes no other.
        shown = record.pk if record and request.POST.get("import") == str(record.pk) else 0
        if record and shown and people_of(record).have_many_judgments():
            return redirect(send_errand(undo_large_import, study=study, user=user, record=shown))
        messages.success(request, undo_import(study=study, user=user, only=shown))
        return redirect("admin:data", study.slug)
    context = {"title": "Undo the latest import?", "tab": "data", "record": record}
    return TemplateResponse(request, "survey/imports/undo.html", context)


def _hold(
    request: HttpRequest, form: JudgmentFilesForm, study: Study | None, **about: object
) -> str:
    parts, files = zip(*form.files_by_part(), strict=True)
    state = {"parts": parts, "choices": {}, **about}
    user, purpose, large = researcher(request), purpose_of(study), form.is_large(study)
    return hold_upload(user=user, purpose=purpose, files=files, state=state, large=large).token
