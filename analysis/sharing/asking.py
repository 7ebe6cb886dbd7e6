"""Asking for a report or a package: the options, and who may have the file."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import PermissionDenied

from analysis.models import Job, Snapshot
from analysis.sharing.package.choosing import Selection, find_snapshot
from survey.domain.access import is_owner
from survey.domain.fieldwork.screening import answering_models
from survey.models import Researcher, Role, Study
from survey.rules.options import Option

REPORT_OPTIONS = (
    Option(
        "job",
        "an analysis to hold; repeat it for more. By default, those that you launched",
        "ID",
        repeats=True,
    ),
)
PACKAGE_OPTIONS = (
    Option(
        "snapshot", "the start of its hash, or `now`; by default, the whole study as last analysed"
    ),
    Option(
        "job",
        "an analysis to hold, with all that it builds on; repeat it for more. "
        "By default, those that you launched",
        "ID",
        repeats=True,
    ),
    Option(
        "personal_data",
        "keep imported people’s own ids, free text and all background; not for publishing",
        kind="switch",
    ),
    Option("pictures", "include the cases’ pictures", kind="switch"),
)


def package_extras(given: Mapping[str, Any]) -> dict[str, Any]:
    """The switches, as `write_package` names them."""
    return {f"with_{one.name}": given[one.name] for one in PACKAGE_OPTIONS if one.kind == "switch"}


def report_for(study: Study, user: Researcher) -> dict[str, Any]:
    """How to send its errand. An owner's file holds the pay terms, so only an owner may have it."""
    with_pay = is_owner(study=study, user=user)
    role = Role.OWNER if with_pay else Role.VIEWER
    return {"study": study, "user": user, "role": role, "with_pay": with_pay}


def package_for(study: Study, user: Researcher) -> dict[str, Any]:
    role = Role.OWNER if is_owner(study=study, user=user) else Role.ANALYST
    return {"study": study, "user": user, "role": role}


def frozen_already(
    *, study: Study, user: Researcher, name: str, jobs: list[Job] | None
) -> Snapshot:
    """A package's snapshot, for one who may store nothing, and so can freeze no answers."""
    snapshot = find_snapshot(study=study, name=name, jobs=jobs, may_freeze=False)
    if answering_models(study).exists() and not Selection.of(snapshot, user, jobs).model_snapshot:
        raise PermissionDenied("This would freeze the answers of the study’s language models.")
    return snapshot
