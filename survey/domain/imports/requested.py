"""An import that a program asks for. It happens once, however often the request arrives.

Each is an errand, which the request runs itself if it is small. A repeat finds that errand by a
digest of the files and options or, once it is forgotten, the record of what it stored.
"""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple

from django.core.files import File
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from survey.domain.access import case_sets_of, lock_researcher
from survey.domain.errands import send_errand
from survey.domain.imports import from_options, options, sizes
from survey.domain.imports.from_options import ImportOrder, Outcome
from survey.domain.imports.pending import Pending, hold_upload
from survey.domain.imports.reviewing import abandon_later, work_on_upload
from survey.domain.imports.storing import Callbacks
from survey.importers.doubts import Doubt
from survey.importers.judgments.choices import Choices
from survey.importers.reader import InputTable, check_size, naming, read_files
from survey.models import Import, Protocol, Study
from survey.rules.options import Option
from survey.rules.refusal import Refusal
from work import errands
from work.files import digest_of
from work.leases import claim
from work.models import Errand

HELD_AS = "request"


class Importer(NamedTuple):
    options: Sequence[Option]
    carry_out: Callable[[ImportOrder], Outcome]


IMPORTERS = {
    "cases": Importer(options.CASES, from_options.cases),
    "judgments": Importer(options.JUDGMENTS, from_options.judgments),
    "comparisons": Importer(options.COMPARISONS, from_options.comparisons),
    "demographics": Importer(options.DEMOGRAPHICS, from_options.demographics),
    "vectors": Importer(options.VECTORS, from_options.vectors),
}


def request_import(kind: str, order: ImportOrder) -> Errand:
    """Its errand, which has ended unless the import is large or another request is running it."""
    if not (sent := list(_files_in(kind, order.given))):
        raise Refusal("There is no file to import.", code="required", field="file")
    parts, files = zip(*sent, strict=True)
    for part, file in sent:
        with naming(file.name, part):
            check_size(file.size)
    given = {name: value for name, value in order.given.items() if name not in parts}
    state = {"kind": kind, "given": given, "parts": parts}
    key, is_large = _digest(state, files), _is_large(kind, order, files)
    pending = hold_upload(
        user=order.user,
        kind=HELD_AS,
        study=order.study,
        files=files,
        state=state,
        is_large=is_large,
    )
    try:
        with transaction.atomic():
            errand = _errand_for(pending, key)
            is_first = errand.arguments["token"] == pending.token
            # Before the commit, so that no worker takes it first.
            claimed = claim(Errand.objects.all(), errand.pk) if is_first and not is_large else None
    except Refusal:
        pending.discard()
        raise
    if not is_first:
        pending.discard()
    if claimed:
        errands.run_claimed(claimed)
        errand.refresh_from_db()
    return errand


@errands.register("requested_import", "Your upload", on_failure=abandon_later)
def import_as_requested(errand: Errand, study: Study | None = None, *, key: str, token: str) -> str:
    def step(pending: Pending, callbacks: Callbacks) -> Outcome:
        try:
            outcome = _carry_out(pending, key, callbacks)
        except Refusal:
            pending.discard()
            raise
        pending.discard()
        return outcome

    return work_on_upload(errand, HELD_AS, step)


def _carry_out(pending: Pending, key: str, callbacks: Callbacks) -> Outcome:
    if earlier := _stored_by(key).filter(study=pending.study).first():
        note = f"The same request has already imported {earlier.gain}."
        return Outcome(note=note, study=earlier.study.slug)

    def on_begun(record: Import) -> None:
        Import.objects.filter(pk=record.pk).update(request_key=key)
        callbacks.on_begun(record)

    left_out: list[Doubt] = []
    with ExitStack() as opened:
        given, marking = _given(pending, opened), replace(callbacks, on_begun=on_begun)
        order = ImportOrder(given, pending.user, pending.study, marking, left_out.append)
        outcome = IMPORTERS[pending.state["kind"]].carry_out(order)
    return outcome.model_copy(update={"left_out": left_out})


def _files_in(kind: str, given: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for option in IMPORTERS[kind].options:
        if option.kind == "file" and (value := given[option.name]):
            yield from ((option.name, file) for file in (value if option.repeats else [value]))


def _given(pending: Pending, opened: ExitStack) -> dict[str, Any]:
    """The options as they were given, with the held files back in their places."""
    given, state = dict(pending.state["given"]), pending.state
    lists = {option.name for option in IMPORTERS[state["kind"]].options if option.repeats}
    for index, (part, name) in enumerate(zip(state["parts"], pending.names, strict=True)):
        file = File(opened.enter_context(pending.open(index)), name)
        given[part] = [*given.get(part, ()), file] if part in lists else file
    return given


def _digest(state: Mapping[str, Any], files: Sequence[File]) -> str:
    contents = [(file.name, digest_of(file)) for file in files]
    return hashlib.sha256(json.dumps([state, contents], sort_keys=True).encode()).hexdigest()


def _is_large(kind: str, order: ImportOrder, files: Sequence[File]) -> bool:
    given, study = order.given, order.study
    if sizes.is_large_file(*files) or given.get("pictures"):
        return True
    try:
        tables = [table for file in files for table in _tables(file)]
        renamed_to = Choices.of(given).renames.values() if kind == "comparisons" else ()
    except Refusal:  # the import will say why, and as soon
        return False
    if kind == "cases":
        return sizes.are_many_cases(tables)
    if kind == "demographics":
        assert study
        return sizes.are_many_demographics(tables, study)
    named = case_sets_of(order.user).filter(name=given["cases"].rpartition("/")[2])
    case_set = study.case_set if study else named.order_by("size").last()
    return sizes.have_votes(tables, renamed_to) or sizes.are_many_answers(tables, study, case_set)


def _tables(file: File) -> list[InputTable]:
    return [one.table for one in read_files(str(file.name), b"".join(file.chunks()))]


def _errand_for(pending: Pending, key: str) -> Errand:
    lock_researcher(pending.user)
    twin = Errand.objects.filter(asked_by=pending.user, arguments__key=key).order_by("pk").last()
    if twin and (not twin.is_finished or (twin.state == Errand.State.DONE and _stored_by(key))):
        return twin
    return send_errand(
        import_as_requested, study=pending.study, user=pending.user, key=key, token=pending.token
    )


def _stored_by(key: str) -> QuerySet[Import]:
    """Unless it was undone or the design has changed, after which asking again counts."""
    whole = Import.objects.filter(request_key=key, is_undone=False, is_partial=False)
    revisions = Protocol.objects.filter(
        study=OuterRef("study"), created_at__gt=OuterRef("created_at")
    )
    return whole.exclude(Exists(revisions))
