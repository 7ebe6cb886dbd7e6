"""Making a study from options, for a command or a program."""

from collections.abc import Mapping
from typing import Any

from survey.domain.design.readiness import checklist_of
from survey.domain.design.starting import Started, new_study
from survey.models import Researcher
from survey.rules.definition import StudyDefinition, template_names
from survey.rules.options import Option

TEMPLATE = Option("template", ", ".join(template_names()), "NAME")
OPTIONS = (
    Option("slug", "the study’s short name, which its link will hold", is_required=True),
    Option("cases", "a case set, in place of its own", "NAME"),
    Option("open", "open it to participants", kind="switch"),
)


def make_study(
    given: Mapping[str, Any],
    *,
    definition: StudyDefinition | None,
    user: Researcher,
    may_exist: bool = False,
) -> Started:
    """Its notes end with whatever the checklist has against it."""
    study, notes = new_study(
        user=user,
        slug=given["slug"],
        template=given["template"],
        definition=definition,
        cases=given["cases"],
        opens=given["open"],
        may_exist=may_exist,
    )
    remarks = [item for item in checklist_of(study) if item.level != "passed"]
    return Started(study, [*notes, *(f"{one.level.capitalize()}: {one.text}" for one in remarks)])
