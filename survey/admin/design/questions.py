"""The list of a study's questions, and the pages that change it."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from survey.admin.access import study_view
from survey.admin.design.editing import edit, save
from survey.admin.design.question_form import QuestionForm
from survey.domain.design.studies import definition_of
from survey.models import Role, Study
from survey.rules.editing import GROUPS, grouped_questions, moved_up, put_question, with_copy
from survey.rules.questions import Question
from survey.rules.questions.question import TYPES


@study_view(Role.OWNER)
def questions(request: HttpRequest, study: Study) -> HttpResponse:
    groups = grouped_questions(study.protocol.instrument)
    context = {"title": "Questions", "tab": "design", "groups": groups}
    return TemplateResponse(request, "survey/design/questions.html", context)


@study_view(Role.OWNER)
def add_question(request: HttpRequest, study: Study, group: str, type_: str) -> HttpResponse:
    if group not in GROUPS or type_ not in GROUPS[group].types:
        raise Http404
    return _edit(request, QuestionForm(request, study, group, TYPES[type_], None))


@study_view(Role.OWNER)
def edit_question(request: HttpRequest, study: Study, key: str) -> HttpResponse:
    group, question = _find(study, key)
    return _edit(request, QuestionForm(request, study, group, type(question), question))


@study_view(Role.OWNER)
@require_POST
def arrange_question(request: HttpRequest, study: Study, key: str) -> HttpResponse:
    group, question = _find(study, key)
    instrument = study.protocol.instrument
    if "remove" in request.POST:
        instrument = put_question(instrument, group, None, key)
    elif "duplicate" in request.POST:
        instrument = with_copy(instrument, group, question)
    else:
        instrument = instrument.changed(**{group: moved_up(getattr(instrument, group), key)})
    save(request, study, definition_of(study).changed(instrument=instrument))
    return redirect("admin:design-questions", study.slug)


def _find(study: Study, key: str) -> tuple[str, Question]:
    for name, _, members in grouped_questions(study.protocol.instrument):
        for question in members:
            if question.key == key:
                return name, question
    raise Http404


def _edit(request: HttpRequest, form: QuestionForm) -> HttpResponse:
    return edit(
        request,
        form,
        title=f"{GROUPS[form.group].title}: {form.type.label.lower()}",
        template="question.html",
        back="admin:design-questions",
    )
