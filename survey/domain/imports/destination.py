"""The study that judgments go into, which need not exist yet."""

import secrets
from dataclasses import dataclass, replace
from typing import Self

from survey.domain.design.case_sets import check_short_name
from survey.domain.design.starting import case_set_named, case_set_names
from survey.importers.judgments.own_cases import Cases
from survey.models import CaseSet, Researcher, Study
from survey.rules.refusal import Refusal


@dataclass(frozen=True)
class Destination:
    slug: str
    title: str
    case_set: CaseSet | None  # or else the files describe the cases
    study: Study | None = None  # if it keeps its design
    new_cases: str = ""  # the name for the case set that the files describe
    template: str = ""  # or else a new study has the files' questions
    emptied: Study | None = None  # which the new design takes over

    @classmethod
    def of(cls, study: Study, *, keeps_design: bool = False) -> Self:
        """A study that an import made, and that has lost its answers again, is as good as new."""
        undone = study.imports.filter(made_study=True, is_undone=True)
        is_free = not keeps_design and study.state == Study.State.CLOSED
        if not (is_free and undone.exists()) or study.participants.counted().exists():
            return cls(study.slug, study.title, study.case_set, study)
        made_cases = undone.filter(made_cases=True, case_set=study.case_set).exists()
        case_set = None if made_cases else study.case_set
        return cls(study.slug, study.title, case_set, new_cases=study.case_set.name, emptied=study)

    @property
    def existing(self) -> Study | None:
        return self.study or self.emptied


def destination_named(
    *,
    slug: str,
    study: Study | None,
    cases: str,
    user: Researcher,
    makes_cases: bool,
    template: str = "",
    keeps_design: bool = False,
) -> Destination:
    """A study that keeps its design keeps its cases too. Any other is given those named `cases`."""
    destination = (
        Destination.of(study, keeps_design=keeps_design) if study else Destination(slug, slug, None)
    )
    if destination.study:
        if cases not in ("", (own := destination.study.case_set).name):
            why = f"The study {slug} uses the case set “{own}”, and not “{cases}”."
            raise Refusal(why, code="other_cases", field="cases")
        return destination
    name = cases or destination.new_cases
    if makes_cases and (cases or not destination.case_set):
        name = name or free_name(slug, user)
        return replace(destination, case_set=None, new_cases=name, template=template)
    return replace(destination, case_set=case_set_named(name=name, user=user), template=template)


def cases_of(case_set: CaseSet) -> Cases:
    return Cases(case_set.columns, dict(case_set.cases.order_by("pk").values_list("key", "values")))


def free_name(slug: str, user: Researcher) -> str:
    """For the case set that an import makes: the study's own, unless that is taken."""
    return f"{slug[:50]}-{secrets.token_hex(3)}" if slug in case_set_names(user) else slug


def check_new_slug(slug: str) -> None:
    check_short_name(slug, "slug")
    if Study.objects.filter(slug=slug).exists():
        raise Refusal(f"There is already a study named “{slug}”.", code="slug_taken", field="slug")
