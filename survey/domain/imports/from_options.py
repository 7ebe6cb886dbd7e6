"""Importing in one go, from options: for a command or a program, which sees no preview first."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.core.files import File

from survey.domain.design.case_sets import find_case_set
from survey.domain.imports.case_imports import import_cases, opened_pictures
from survey.domain.imports.comparison_imports import plan_comparisons
from survey.domain.imports.demographics import import_demographics
from survey.domain.imports.destination import destination_named
from survey.domain.imports.judgment_imports import Plan, commit_import, map_upload, plan_import
from survey.domain.imports.reviewing import Imported
from survey.domain.imports.storing import NO_CALLBACKS, Callbacks
from survey.domain.imports.vector_imports import import_vectors
from survey.importers.cases.columns import CaseChoices
from survey.importers.doubts import Doubt
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.overview import Overview
from survey.importers.judgments.suggestions import likely_questions, require_questions
from survey.importers.judgments.upload import Upload
from survey.importers.reader import MAX_BYTES, RawFile, check_size, naming
from survey.importers.row_filter import RowFilter
from survey.models import Researcher, Study
from survey.rules.prose import counted
from survey.rules.refusal import Refusal


@dataclass(frozen=True)
class ImportOrder:
    """
    Attributes
    ----------
    given
        The value of each of the import's `options`, and for answers the study's `slug`.
    study
        The one with that slug, which the caller may change. Without it, a study is made.
    on_left_out
        Is told of each column that is left out, though it seems to answer a question.
    """

    given: Mapping[str, Any]
    user: Researcher
    study: Study | None = None
    callbacks: Callbacks = NO_CALLBACKS
    on_left_out: Callable[[Doubt], object] = lambda doubt: None


class Outcome(Imported):
    notes: list[str] = []  # what was assumed or skipped
    left_out: list[Doubt] = []
    overview: Overview | None = None  # of a dry run


def raw_file(source: Path | File) -> RawFile:
    with naming(name := str(source.name)), source.open("rb") as file:
        check_size(source.stat().st_size if isinstance(source, Path) else source.size)
        return RawFile(name, file.read(MAX_BYTES + 1))  # a pipe has no size to check first


def cases(order: ImportOrder) -> Outcome:
    given, choices = order.given, CaseChoices.of(order.given)
    with opened_pictures(given["pictures"]) as pictures:
        case_set, notes = import_cases(
            file=raw_file(given["file"]) if given["file"] else None,
            pictures=pictures,
            choices=choices,
            user=order.user,
            on_progress=order.callbacks.on_progress,
        )
    note = f"The case set {case_set} has {case_set.size:,} cases."
    return Outcome(note=note, notes=notes, case_set=case_set.public_id)


def judgments(order: ImportOrder) -> Outcome:
    given, choices = order.given, _judgment_choices(order.given)
    extras = (given["participants"], given["loop_map"])
    upload = Upload.read(map(raw_file, given["file"]), *(one and raw_file(one) for one in extras))
    destination = destination_named(
        slug=given["slug"],
        study=order.study,
        cases=given["cases"],
        user=order.user,
        makes_cases=bool(choices.case_columns) or upload.has_profiles,
        template=given["template"],
        keeps_design=not (given["template"] or choices.questions),
    )
    mapped = map_upload(destination=destination, upload=upload, choices=choices)
    require_questions(mapped)
    for doubt in likely_questions(mapped):
        order.on_left_out(doubt)
    return _carry_out(plan_import(destination=destination, mapped=mapped), order)


def comparisons(order: ImportOrder) -> Outcome:
    given = order.given
    file, choices = raw_file(given["file"]), Choices.of(given)
    destination = destination_named(
        slug=given["slug"],
        study=order.study,
        cases=given["cases"],
        user=order.user,
        makes_cases=not given["cases"],
    )
    return _carry_out(plan_comparisons(destination=destination, file=file, choices=choices), order)


def demographics(order: ImportOrder) -> Outcome:
    given = order.given
    assert order.study, "demographics make no study"
    join = import_demographics(
        study=order.study,
        file=raw_file(given["file"]),
        rows=RowFilter.of(given),
        user=order.user,
        dry_run=given["dry_run"],
    )
    done = "would change" if given["dry_run"] else "changed"
    note = f"Matched {counted(join.matched, 'participant')}, and {done} {len(join.changed):,}."
    return Outcome(note=note, notes=join.notes, study=order.study.slug)


def vectors(order: ImportOrder) -> Outcome:
    given, user = order.given, order.user
    case_set, file = find_case_set(name=given["cases"], user=user), raw_file(given["file"])
    note = import_vectors(
        case_set=case_set, column=given["column"], model=given["model"], file=file, user=user
    )
    return Outcome(note=note, case_set=case_set.public_id)


def _judgment_choices(given: Mapping[str, Any]) -> Choices:
    choices, files, questions = Choices.of(given), given["file"], given["question"]
    if questions and len(questions) != len(files):
        why = "Name a question once for each file."
        raise Refusal(why, code="bad_option", field="question")
    if choices.positive and not choices.case_columns:
        why = "An event can be named only where the file’s own columns describe the cases."
        raise Refusal(why, code="bad_option", field="case_columns")
    named = dict(zip((file.name for file in files), questions, strict=False))
    return choices.merged({"renames": named})


def _carry_out(plan: Plan, order: ImportOrder) -> Outcome:
    preview, slug, dry_run = plan.preview, plan.destination.slug, order.given["dry_run"]
    if not dry_run:
        commit_import(plan=plan, user=order.user, callbacks=order.callbacks)
    where = slug if plan.destination.study else f"the new study {slug}"
    return Outcome(
        note=f"{'Would import' if dry_run else 'Imported'} into {where}: {preview.gain}.",
        notes=[*preview.notes, *(f"Skipped. {what}" for what in preview.skipped)],
        study=slug,
        overview=preview.overview() if dry_run else None,
    )
