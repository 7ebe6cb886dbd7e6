"""Exporting a table, for the admin, the API and the command alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from survey.domain.access import log_activity
from survey.domain.fieldwork.screening import included
from survey.domain.imports.unfinished import require_whole
from survey.exports.catalogue import all_exports
from survey.exports.fields import condition_field
from survey.exports.workbook import check_fits
from survey.exports.writers import FORMATS
from survey.models import Participant, Researcher, Role, Study
from survey.models.participant import ParticipantQuerySet
from survey.rules.progress import OnProgress, ignore_progress, with_progress
from survey.rules.refusal import Refusal
from work import errands
from work.models import Errand

# Only the wide table of a very sparse design comes near this, and it is almost all blanks.
MAX_CELLS = 200_000_000
WORKBOOK_CELLS_AT_ONCE = 50_000  # about a second's work


@dataclass(frozen=True)
class Download:
    filename: str
    content_type: str
    content: Iterator[bytes]

    def response(self) -> StreamingHttpResponse:
        headers = {"Content-Disposition": content_disposition_header(True, self.filename)}
        return StreamingHttpResponse(self.content, self.content_type, headers=headers)


def conditions_of(study: Study) -> dict[str, str]:
    """Keys and labels: the protocol's conditions, and any that came with imported judgments."""
    held = study.participants.exclude(condition="").values_list("condition", flat=True).distinct()
    return {**{key: key for key in sorted(held)}, **condition_field(study).options}


def choose_participants(
    *, study: Study, is_included: bool | None = None, condition: str = ""
) -> ParticipantQuerySet:
    """Everyone but previews, or those who are in or out of the analysis, or in one condition."""
    chosen = Participant.objects.filter(study=study).counted()
    if condition:
        known = conditions_of(study)
        if condition not in known:
            advice = f"Choose from {', '.join(known)}." if known else "This study has none."
            raise Refusal(f"There is no condition “{condition}”. {advice}")
        chosen = chosen.filter(condition=condition)
    if is_included is not None:
        passes = included(study.policy)
        chosen = chosen.filter(passes if is_included else ~passes)
    return chosen


def needs_worker(
    *, study: Study, table: str, format: str, is_included: bool | None = None, condition: str = ""
) -> bool:
    """A workbook is whole before its first byte is sent, so a large one is no work for a request.

    Owners' tables are never left in storage, where erasing the recruiter ids would miss them.
    """
    if format != "xlsx" or all_exports()[table].role == Role.OWNER:
        return False
    participants = choose_participants(study=study, is_included=is_included, condition=condition)
    built = all_exports()[table].of(study, participants)
    check_fits(rows=built.size, columns=len(built.fields))
    return built.size * len(built.fields) > WORKBOOK_CELLS_AT_ONCE


def export_table(
    *,
    study: Study,
    table: str,
    user: Researcher,
    format: str = "csv",
    is_included: bool | None = None,
    condition: str = "",
    on_progress: OnProgress = ignore_progress,
) -> Download:
    """Log an export and begin it. Its rows are read as its content is."""
    if table not in all_exports():
        raise Refusal(f"There is no table “{table}”. Choose from {', '.join(all_exports())}.")
    if format not in FORMATS:
        raise Refusal(f"There is no format “{format}”. Choose from {', '.join(FORMATS)}.")
    if all_exports()[table].role != Role.OWNER:  # paying people need not wait for an import
        require_whole(study)
    participants = choose_participants(study=study, is_included=is_included, condition=condition)
    built, writer = all_exports()[table].of(study, participants), FORMATS[format]
    if (cells := built.size * len(built.fields)) > MAX_CELLS:
        raise Refusal(
            f"This table would have {cells:,} cells, and the limit is {MAX_CELLS:,}. "
            "Export the judgments in long form, or one condition at a time."
        )
    if format == "xlsx":
        check_fits(rows=built.size, columns=len(built.fields))
    content = writer.write(built.columns, with_progress(built.rows, built.size, on_progress))

    filters = [{None: "", True: "included", False: "excluded"}[is_included], condition]
    filters = [name for name in filters if name]
    only = f" (only: {', '.join(filters)})" if filters else ""
    log_activity(study=study, actor=user, text=f"Exported {table} as {writer.label}{only}.")
    filename = f"{'-'.join([study.slug, table, *filters])}.{format}"
    return Download(filename, writer.content_type, content)


@errands.register("workbook", "Excel workbook", makes_file=True)
def make_workbook(errand: Errand, study: Study, **asked: Any) -> None:
    download = export_table(
        study=study, user=errand.user, format="xlsx", on_progress=errand.report, **asked
    )
    errand.output.writelines(download.content)
    errand.filename = download.filename
