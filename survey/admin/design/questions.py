"""The list of a study's questions, and the pages that change it."""

from typing import NamedTuple

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from survey.admin.access import study_view
from survey.admin.design.editing import edit, save
from survey.admin.design.question_form import QuestionForm
from survey.domain.design.studies import definition_of
from survey.models import Role, Study
from survey.rules.editing import moved_up, put_question, with_copy
from survey.rules.instrument import Instrument
from survey.rules.questions import Question
from survey.rules.questions.question import TYPES


class Group(NamedTuple):
    title: str
    hint: str
    needs_choice: bool = False

    @property
    def types(self) -> dict[str, str]:
        usable = (one for one in TYPES.values() if one.is_choice or not self.needs_choice)
        in_order = sorted(usable, key=lambda one: (not one.is_choice, one.label))
        return {one.type_name: one.label for one in in_order}


# By the instrument's field, in the order that participants meet them.
GROUPS = {
    "screening_questions": Group(
        "Screening questions", "Asked first. Some answers end the study.", needs_choice=True
    ),
    "questions_before": Group("Before the cases", "Asked once."),
    "comprehension_questions": Group(
        "Comprehension questions", "About the instructions, with two tries.", needs_choice=True
    ),
    "questions": Group("About each case", "Asked under every case."),
    "questions_after": Group("After the cases", "Asked once."),
}


def grouped_questions(instrument: Instrument) -> list[tuple[str, Group, tuple[Question, ...]]]:
    return [(name, group, getattr(instrument, name)) for name, group in GROUPS.items()]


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
