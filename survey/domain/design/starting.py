"""Starting a study from a template, another study, a definition file, or nothing."""

from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from survey.datasets.applicants import APPLICANTS_COLUMNS, APPLICANTS_CREDIT, made_up_applicants
from survey.datasets.houses import HOUSES_COLUMNS, HOUSES_CREDIT, made_up_houses
from survey.datasets.loans import LOANS_COLUMNS, LOANS_CREDIT, made_up_loans
from survey.domain.access import case_sets_of
from survey.domain.design.advice import with_model_scores
from survey.domain.design.case_sets import (
    COMPAS,
    case_sets_by_name,
    find_case_set,
    name_of,
    store_case_set,
)
from survey.domain.design.lifecycle import open_study
from survey.domain.design.studies import (
    create_study,
    definition_of,
    definition_to_copy,
    template_definition,
    with_new_code,
)
from survey.models import CaseSet, Researcher, Role, Study
from survey.rules.definition import StudyDefinition
from survey.rules.fitting import fit_to_cases, require_phrased_columns
from survey.rules.refusal import Refusal

LOANS, HOUSES = "made-up-loans", "made-up-houses"
MADE_UP = (LOANS, HOUSES, "made-up-applicants")


class Started(NamedTuple):
    study: Study
    notes: list[str]  # what had to change to suit the cases


def case_set_names(user: Researcher) -> list[str]:
    """Every name that `case_set_named` knows, whether or not the built-in sets are stored yet."""
    stored = (name for name, one in case_sets_by_name(user).items() if not one.is_drawn)
    return sorted({COMPAS, *MADE_UP, *stored})


def case_set_named(*, name: str, user: Researcher) -> CaseSet:
    if not name:
        raise Refusal(
            f"Choose a case set for the study: {', '.join(case_set_names(user))}.",
            code="no_cases",
            field="cases",
        )
    if name in MADE_UP and not case_sets_of(user, Role.OWNER).filter(name=name).exists():
        return _store_made_up(name)
    if (found := find_case_set(name=name, user=user)).is_drawn:
        raise Refusal(
            f"“{name}” holds the profiles that one study draws, and no other can use it.",
            code="drawn_cases",
            field="cases",
        )
    return found


def _store_made_up(name: str) -> CaseSet:
    store = partial(store_case_set, name=name, owner=None)
    if name == LOANS:
        return store(columns=LOANS_COLUMNS, cases=made_up_loans(), credit=LOANS_CREDIT)
    if name == HOUSES:
        cases, pictures = made_up_houses()
        return store(columns=HOUSES_COLUMNS, cases=cases, pictures=pictures, credit=HOUSES_CREDIT)
    return store(columns=APPLICANTS_COLUMNS, cases=made_up_applicants(), credit=APPLICANTS_CREDIT)


def case_set_for(*, definition: StudyDefinition, name: str, user: Researcher) -> CaseSet | None:
    """None for a design that draws its own profiles."""
    if not definition.instrument.draws_profiles:
        return case_set_named(name=name, user=user)
    if name:
        raise Refusal(
            f"This design draws its own profiles, so it cannot use the cases “{name}”.",
            code="drawn_cases",
            field="cases",
        )
    return None


def new_study(
    *,
    user: Researcher,
    slug: str,
    title: str = "",
    template: str = "",
    original: str = "",
    definition: StudyDefinition | None = None,
    cases: str = "",
    opens: bool = False,
    may_exist: bool = False,
) -> Started:
    """From a template, a copy of the `original` study, a definition, or else nothing.

    `cases` names a case set to use in place of the design's own. With `may_exist`, a study of
    theirs that already has this name and design is given back as it is.
    """
    is_borrowed, case_set = definition is None, None
    if original:
        copied = _owned_study(user, original)
        definition = with_new_code(definition_to_copy(copied))
        if definition.case_set and cases in ("", name_of(copied.case_set, user)):
            is_borrowed, case_set = False, copied.case_set
    elif template:
        definition = template_definition(template)
    definition = definition or StudyDefinition(title=title or slug)
    definition = definition.changed(title=title or definition.title)
    name = cases or definition.case_set
    case_set = case_set or case_set_for(definition=definition, name=name, user=user)
    # A study that cannot open is not kept, so the same request works once the fault is mended.
    with transaction.atomic() if opens else nullcontext():
        started = start_study(
            slug=slug,
            definition=definition,
            case_set=case_set,
            owner=user,
            fit=is_borrowed,
            may_exist=may_exist,
        )
        if opens and started.study.state == Study.State.DRAFT:
            open_study(study=started.study, user=user)
    return started


def owned_studies(user: Researcher) -> QuerySet[Study]:
    """Those that they can copy. A copy takes the pay terms along, which only owners may see."""
    return Study.objects.filter(memberships__user=user, memberships__role=Role.OWNER)


def _owned_study(user: Researcher, slug: str) -> Study:
    if (study := owned_studies(user).filter(slug=slug).first()) is None:
        raise Refusal(f"You own no study named “{slug}”.", code="unknown_study", field="original")
    return study


def start_study(
    *,
    slug: str,
    definition: StudyDefinition,
    case_set: CaseSet | None,
    owner: Researcher,
    fit: bool,
    may_exist: bool = False,
) -> Started:
    """Make a draft study. With `fit`, the design is first adapted to the case set."""
    notes: list[str] = []
    if fit and case_set:
        keys = set(case_set.cases.values_list("key", flat=True))
        instrument, notes = fit_to_cases(definition.instrument, case_set.columns, keys)
        definition = definition.changed(instrument=instrument)
    require_phrased_columns(definition.instrument, case_set.columns if case_set else ())
    if case_set:
        instrument = with_model_scores(definition.instrument, case_set, owner)
        definition = definition.changed(instrument=instrument)
    try:
        study = create_study(slug=slug, definition=definition, case_set=case_set, owner=owner)
    except Refusal:
        twin = owned_studies(owner).filter(slug=slug).first() if may_exist else None
        if not (twin and _is_made_from(twin, definition, case_set, has_new_codes=fit)):
            raise
        study = twin
    return Started(study, notes)


def _is_made_from(
    study: Study, definition: StudyDefinition, case_set: CaseSet | None, *, has_new_codes: bool
) -> bool:
    stored = definition_of(study)
    if has_new_codes:  # which are drawn afresh for each request
        codes = stored.instrument.codes
        definition = definition.changed(instrument=definition.instrument.changed(codes=codes))
    is_same = definition.changed(case_set=stored.case_set).plain() == stored.plain()
    return is_same and case_set in (None, study.case_set)
