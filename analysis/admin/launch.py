"""Choosing an analysis by its question, and launching it."""

import hashlib
import json
from typing import Any

from django import forms
from django.core.files import File
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.datastructures import MultiValueDict
from django.views.decorators.http import require_POST

from analysis.jobs.families import launched_by
from analysis.jobs.kinds import KINDS, Topic, find_kind
from analysis.jobs.launching import launch_from_form, launch_job
from analysis.jobs.parameters import ParametersForm
from analysis.jobs.uploads import uploaded_again, uploads_of
from analysis.models import Job
from survey.admin.access import refusals_on, researcher, study_view
from survey.models import Role, Study

# In the query string or the form: the id of a job whose settings a new one starts from.
LIKE = "like"


@study_view(Role.ANALYST)
def choose(request: HttpRequest, study: Study) -> HttpResponse:
    """The questions that this study's data can answer, and why it cannot answer the others."""
    kinds = [(kind, kind.obstacle(study)) for kind in map(find_kind, KINDS)]
    offered = [kind for kind, obstacle in kinds if not obstacle]
    context = {
        "title": "What do you want to find out?",
        "tab": "analyses",
        "topics": [(topic, [kind for kind in offered if kind.topic == topic]) for topic in Topic],
        "unanswerable": [(kind, obstacle) for kind, obstacle in kinds if obstacle],
    }
    return TemplateResponse(request, "analysis/choose.html", context)


@study_view(Role.ANALYST)
def launch(request: HttpRequest, study: Study, kind: str) -> HttpResponse:
    """The form for a new job. The query string may preset its fields."""
    if kind not in KINDS:
        raise Http404
    chosen, user = find_kind(kind), researcher(request)
    like = (request.POST or request.GET).get(LIKE)
    earlier = get_object_or_404(study.jobs, kind=kind, public_id=like) if like else None
    if request.method == "POST":
        files = uploaded_again(earlier) if earlier and "keep_files" in request.POST else {}
        form = chosen.form(request.POST, files | request.FILES.dict(), study=study, user=user)
        if form.is_valid():
            with refusals_on(form):
                return redirect(launch_from_form(kind=chosen, form=form, key=_key(request)))
    else:
        kept = _settings_kept(earlier) if earlier else {}
        presets = kept | _presets(chosen.form, request.GET)
        form = chosen.form(initial=presets, study=study, user=user)
        if (changed := request.GET.get("changed")) in form.fields:
            form.fields[changed].widget.attrs["autofocus"] = True

    folded = [field for field in form.visible_fields() if field.name in (*form.advanced, "seed")]
    context = {
        "title": chosen.title,
        "tab": "analyses",
        "kind": chosen,
        "form": form,
        "main_fields": [field for field in form.visible_fields() if field not in folded],
        "folded_fields": folded,
        "obstacle": chosen.obstacle(study),
        "earlier": earlier,
        "has_files": earlier and uploads_of(earlier),
        "unfold": earlier or "unfolded" in request.GET or any(field.errors for field in folded),
        # Settings of another choice ride along, and are there if the researcher goes back to it.
        "set_aside": {
            name: value
            for name, value in (request.POST or request.GET).items()
            if name in chosen.form.base_fields and name not in form.fields
        },
        # A browser never refills a file field.
        "lost_files": [str(file) for file in request.FILES.values()],
    }
    return TemplateResponse(request, "analysis/launch.html", context)


def _settings_kept(job: Job) -> dict[str, Any]:
    """What the researcher chose for it. What it launched or worked out is left to happen again."""
    launched = {other.public_id for other in launched_by(job)}
    fields = find_kind(job.kind).form.base_fields
    typed = {name for name in fields if not fields[name].widget.is_hidden} - set(uploads_of(job))
    return {
        name: value
        for name, value in job.parameters.items()
        if name in typed and str(value) not in launched
    }


def _presets(form: type[ParametersForm], query: QueryDict) -> dict[str, Any]:
    """The fields that a link sets or, after a choice reopened the page, all that were entered."""
    presets = {}
    for name, field in form.base_fields.items():
        is_ticked = isinstance(field, forms.BooleanField | forms.MultipleChoiceField)
        if name in query or (is_ticked and "changed" in query):
            presets[name] = field.widget.value_from_datadict(query, MultiValueDict(), name)
    return presets | {"changed": query.get("changed")}


@study_view(Role.ANALYST)
@require_POST
def start(request: HttpRequest, study: Study, kind: str) -> HttpResponse:
    """Launch a job with its defaults."""
    return redirect(launch_job(study=study, kind=kind, user=researcher(request), key=_key(request)))


def _key(request: HttpRequest) -> str:
    """The same for a double click. Every showing of a form masks its CSRF token anew."""
    files = [(file.name, file.size) for file in request.FILES.values() if isinstance(file, File)]
    posted = [request.user.pk, request.path, sorted(request.POST.lists()), files]
    return hashlib.sha256(json.dumps(posted).encode()).hexdigest()
