"""An upload's way in: it is reviewed under the researcher's choices until they confirm it.

A request does this for a small upload, and an errand for a large one, by the same function. A
review is plain data, so a worker can keep it for a page to show.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

from django.db import transaction
from pydantic import BaseModel

from survey.domain.access import case_sets_of, is_owner, lock_researcher
from survey.domain.errands import send_errand
from survey.domain.imports.case_imports import preview_pictures, read_rows, store_cases
from survey.domain.imports.comparison_imports import plan_comparisons
from survey.domain.imports.demographics import import_demographics
from survey.domain.imports.destination import Destination, free_name
from survey.domain.imports.judgment_imports import Plan, commit_import, map_upload, plan_import
from survey.domain.imports.pending import Pending, UploadGone, find_upload
from survey.domain.imports.storing import NO_CALLBACKS, Callbacks, abandon
from survey.domain.imports.unfinished import is_unfinished
from survey.importers.cases.columns import CaseChoices, chosen_columns
from survey.importers.cases.describing import CaseTable, describe_cases
from survey.importers.doubts import Doubt, Undecided
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.mapping import ColumnMapping, describe_mapping
from survey.importers.judgments.overview import Overview
from survey.importers.judgments.suggestions import likely_questions, suggest_choices
from survey.importers.judgments.upload import Mapped, Upload
from survey.importers.leaks import leaking
from survey.importers.pictures.files import PictureFiles
from survey.importers.pictures.matching import pictures_wanted, with_picture_columns
from survey.importers.reader import RawFile
from survey.importers.row_filter import RowFilter
from survey.models import Import, Researcher, Role, Study
from survey.rules.prose import counted
from survey.rules.refusal import Refusal
from work import errands
from work.models import Errand

OWN_DESIGN = "*"  # in place of a template's name, which it cannot be


class Summary(BaseModel):
    """What confirming would do."""

    gain: str
    is_empty: bool = False
    skipped: list[str] = []
    notes: list[str] = []
    overview: Overview | None = None

    @classmethod
    def of(cls, plan: Plan) -> Self:
        parts = ("gain", "is_empty", "skipped", "notes")
        values = {name: getattr(plan.preview, name) for name in parts}
        return cls(**values, overview=plan.preview.overview())


class Review(BaseModel):
    faults: list[str] = []
    doubts: list[Doubt] = []
    is_dead_end: bool = False  # no choice can mend the faults
    preview: Summary | None = None
    mapping: ColumnMapping | None = None  # of judgments
    table: CaseTable | None = None  # of cases

    def note(self, refusal: Refusal) -> None:
        if isinstance(refusal, Undecided):
            self.doubts += refusal.doubts
            self.faults += refusal.faults.reasons if refusal.faults else ()
        else:
            self.faults += refusal.reasons


class Imported(BaseModel):
    note: str
    study: str = ""  # its short name
    case_set: str = ""  # its public id

    @classmethod
    def by(cls, record: Import) -> Self:
        return cls(note=f"Imported {record.gain}.", study=record.study.slug)


def review_upload(
    pending: Pending, *, confirm: bool = False, callbacks: Callbacks = NO_CALLBACKS
) -> Review | Imported:
    """Read it under its choices. With `confirm`, import it if nothing stands in the way."""
    try:
        outcome = _KINDS[pending.kind](pending, confirm, callbacks)
    except Refusal as refusal:
        return Review(faults=list(refusal.reasons), is_dead_end=True)
    if isinstance(outcome, Imported):
        pending.discard()
    return outcome


def destination_of(pending: Pending) -> Destination:
    state, user = pending.state, pending.user
    if pending.study:
        keeps_design = state.get("template") == OWN_DESIGN
        destination = Destination.of(pending.study, keeps_design=keeps_design)
        if destination.study or "cases" not in state:
            return destination
    else:
        destination = Destination(state["slug"], state["title"], None)
    case_set = case_sets_of(user, Role.OWNER).filter(pk=state["cases"]).first()
    if state["cases"] and case_set is None:
        why = "The case set that you chose for this upload is gone."
        raise Refusal(why, code="unknown_cases", field="cases")
    is_its_own = destination.emptied and not destination.case_set
    name = destination.new_cases if is_its_own else free_name(destination.slug, user)
    return replace(destination, case_set=case_set, new_cases=name, template=state["template"])


def _file(pending: Pending, index: int = 0) -> RawFile:
    return RawFile(pending.names[index], pending.content(index))


def _cases(pending: Pending, confirm: bool, callbacks: Callbacks) -> Review | Imported:
    parts = pending.state.get("parts", ["file"])
    file = _file(pending) if "file" in parts else None
    if "pictures" not in parts:
        return _review_cases(pending, file, None, confirm, callbacks)
    with pending.open(parts.index("pictures")) as packed:
        return _review_cases(pending, file, PictureFiles.in_zip(packed), confirm, callbacks)


def _review_cases(
    pending: Pending,
    file: RawFile | None,
    pictures: PictureFiles | None,
    confirm: bool,
    callbacks: Callbacks,
) -> Review | Imported:
    choices, review = CaseChoices.parse(pending.state["choices"]), Review()
    table, doubt = read_rows(file, pictures, choices)
    notes = [] if pictures else pictures_wanted(table)
    if doubt:
        review.doubts.append(doubt)
    elif pictures:
        try:
            choices = with_picture_columns(table, pictures, choices)
            notes = preview_pictures(table, pictures, choices)
        except Refusal as refusal:
            review.note(refusal)

    def described(held_out: list[str]) -> CaseTable:
        own = describe_cases(table, choices, held_out)
        return replace(own, notes=own.notes + notes, has_pictures=pictures is not None)

    said = pending.state.get("held_out", [])  # the columns that the researcher was warned of
    review.table = described(said)
    if review.doubts or review.faults or not confirm:
        return review
    try:
        cleaned, _, columns = chosen_columns(table, choices)
        if leaks := [n for n in leaking(cleaned, columns) if n not in review.table.held_out]:
            choices = choices.holding_out(leaks)
            pending.state["held_out"] = [*said, *leaks]
            pending.choose(choices.plain())
            review.table = described([*said, *leaks])
            why = "The outcome that you chose changes some roles. Check them."
            raise Refusal(why, code="gives_outcome_away", field="role")
        case_set, _ = store_cases(
            table=table,
            choices=choices,
            user=pending.user,
            pictures=pictures,
            on_progress=callbacks.on_progress,
        )
    except Refusal as refusal:
        review.note(refusal)
        return review
    return Imported(note=f"Imported {case_set.size:,} cases.", case_set=case_set.public_id)


def _judgments(pending: Pending, confirm: bool, callbacks: Callbacks) -> Review | Imported:
    destination, review = destination_of(pending), Review()
    try:
        mapped = _mapped(pending, destination)
        review.mapping = describe_mapping(mapped)
        if not mapped.has_own_questions:
            review.doubts += likely_questions(mapped)
        plan = plan_import(destination=destination, mapped=mapped)
        if confirm and not review.doubts:
            return _commit(plan, pending, callbacks)
        review.preview = Summary.of(plan)
    except Refusal as refusal:
        review.note(refusal)
    return review


def _mapped(pending: Pending, destination: Destination) -> Mapped:
    parts = [(part, _file(pending, index)) for index, part in enumerate(pending.state["parts"])]
    extras = {part: file for part, file in parts if part != "judgments"}
    upload = Upload.read([file for part, file in parts if part == "judgments"], **extras)

    def under(choices: Choices) -> Mapped:
        return map_upload(destination=destination, upload=upload, choices=choices)

    try:
        mapped = under(Choices.parse(pending.state["choices"]))
    except Refusal:
        # Choices under which no mapping can be shown are dropped, or they could not be mended.
        pending.take_back_choice()
        raise
    if not pending.state.get("is_suggested"):
        stored = destination.case_set.columns if destination.case_set else ()
        with suppress(Refusal):
            mapped = under(suggest_choices(mapped, [column.name for column in stored]))
        pending.state |= {"choices": mapped.choices.plain(), "is_suggested": True}
        pending.save()
    return mapped


def _comparisons(pending: Pending, confirm: bool, callbacks: Callbacks) -> Review | Imported:
    destination, review = destination_of(pending), Review()
    choices = Choices.parse(pending.state["choices"])
    try:
        plan = plan_comparisons(destination=destination, file=_file(pending), choices=choices)
    except Undecided as undecided:
        review.note(undecided)
        return review
    return _commit(plan, pending, callbacks) if confirm else Review(preview=Summary.of(plan))


def _commit(plan: Plan, pending: Pending, callbacks: Callbacks) -> Imported:
    study = commit_import(plan=plan, user=pending.user, callbacks=callbacks)
    return Imported(note=f"Imported {plan.preview.gain}.", study=study.slug)


def _demographics(pending: Pending, confirm: bool, callbacks: Callbacks) -> Review | Imported:
    assert pending.study
    join = import_demographics(
        study=pending.study,
        file=_file(pending),
        rows=RowFilter.of(pending.state["choices"]),
        user=pending.user,
        dry_run=not confirm,
    )
    matched = counted(join.matched, "participant")
    if confirm:
        return Imported(note=f"Joined demographics to {matched}.", study=pending.study.slug)
    gain = f"The file matches {matched}, and changes what is stored for {len(join.changed):,}."
    return Review(preview=Summary(gain=gain, notes=join.notes))


_KINDS = {
    "cases": _cases,
    "judgments": _judgments,
    "comparisons": _comparisons,
    "demographics": _demographics,
}


@transaction.atomic
def send_upload(
    kind: errands.ErrandKind, pending: Pending, *, key: str = "", **arguments: Any
) -> Errand:
    """Queue the work, unless some is under way for this upload, or for its twin with this `key`."""
    user, key = pending.user, key or pending.token
    lock_researcher(user)
    if twin := Errand.objects.unfinished().filter(asked_by=user, arguments__key=key).first():
        if twin.arguments["token"] != pending.token:
            pending.discard()
        return twin
    arguments |= {"key": key, "token": pending.token, "holds": pending.kind}
    return send_errand(kind, study=pending.study, user=user, **arguments)


def latest_errand(user: Researcher, token: str) -> Errand | None:
    return Errand.objects.filter(asked_by=user, arguments__token=token).order_by("pk").last()


def work_on_upload(
    errand: Errand, kind: str, step: Callable[[Pending, Callbacks], Review | Imported]
) -> str:
    """Take the step, and keep its outcome. If a worker died on it, deal with what that stored."""
    user, study, token = errand.user, errand.subject, errand.arguments["token"]
    if study and not is_owner(study=study, user=user):
        raise Refusal("Only a study’s owners can import into it.", code="not_owner")
    begun = Import.objects.filter(pk=errand.result.get("record"), is_undone=False).first()
    outcome: Review | Imported
    if begun and not is_unfinished(begun):
        outcome = Imported.by(begun)
        with suppress(UploadGone):
            find_upload(user=user, token=token, kind=kind, study=study).discard()
    else:
        if begun:
            abandon(record=begun, with_study=study is None, user=user)
        pending = find_upload(user=user, token=token, kind=kind, study=study)
        callbacks = Callbacks(
            # Reading and checking take about as long as storing.
            on_progress=lambda share: errand.report((1 + share) / 2),
            on_begun=lambda record: errands.store_result(errand, record=record.pk),
        )
        outcome = step(pending, callbacks)
    if isinstance(outcome, Review):
        pending.save(review=outcome.model_dump(mode="json"))
        return ""
    errands.store_result(errand, imported=outcome.model_dump())
    return outcome.note


def abandon_later(errand: Errand) -> None:
    """An import takes itself back if it fails, but not if every worker died on it."""
    if record := errand.result.get("record"):
        asked = {"asked_by": errand.user, "role": Role.OWNER, "arguments": {"record": record}}
        errands.enqueue(abandon_import, errand.subject, **asked)


@errands.register("abandoning", "Taking back an import")
def abandon_import(errand: Errand, study: Study | None = None, *, record: int) -> None:
    if (begun := Import.objects.filter(pk=record).first()) and is_unfinished(begun):
        abandon(record=begun, with_study=study is None, user=errand.user)


@errands.register("upload", "Your upload", on_failure=abandon_later)
def review_large_upload(
    errand: Errand, study: Study | None = None, *, holds: str, confirm: bool, **found_by: str
) -> str:
    def step(pending: Pending, callbacks: Callbacks) -> Review | Imported:
        return review_upload(pending, confirm=confirm, callbacks=callbacks)

    return work_on_upload(errand, holds, step)
