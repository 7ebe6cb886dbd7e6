"""Writing a snapshot's replication package."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import IO

from django.template.loader import render_to_string
from django.utils import timezone

from analysis.dashboards.downloads import TABLE_FORMATS
from analysis.dashboards.drawing import CONTENT_TYPES, draw_chart
from analysis.dashboards.showing import dashboard_of
from analysis.jobs.files import read_file
from analysis.jobs.results import MAIN_FILE, Result
from analysis.jobs.uploads import uploads_of
from analysis.models import Job, Snapshot
from analysis.sharing.archives import ArchiveWriter, writing_archive
from analysis.sharing.contents import Coverage, find_jobs
from analysis.sharing.package import layout
from analysis.sharing.package.choosing import Selection, find_snapshot
from analysis.sharing.package.pictures import add_pictures, listed_pictures
from analysis.sharing.package.privacy import PublishedResult, for_publishing, models_for_publishing
from analysis.sharing.package.tables import data_tables, describe_tables, table_file
from analysis.sharing.package.vectors import pack_vectors
from analysis.sharing.report.methods import methods_paragraph
from analysis.snapshots.answers import without_pay
from analysis.snapshots.freezing import snapshot_content, take_model_snapshot
from survey.domain.access import is_owner, log_activity
from survey.domain.design.studies import definition_of
from survey.domain.imports.unfinished import require_whole
from survey.exports.writers import write_csv
from survey.models import CaseSet, Researcher, Status, Study
from survey.rules.definition import write_definition
from survey.rules.progress import OnProgress, ignore_progress, with_progress
from work import errands
from work.models import Errand


def write_package(
    *,
    snapshot: Snapshot,
    user: Researcher,
    file: IO[bytes],
    jobs: Sequence[Job] | None = None,
    with_personal_data: bool = False,
    with_pictures: bool = False,
    on_progress: OnProgress = ignore_progress,
) -> Selection:
    """Write the package, with `jobs` and all that they build on, and return what it holds.

    Personal data are imported people's own ids, free text, and background that no job reads.
    """
    require_whole(snapshot.study)
    study = snapshot.study
    selection = Selection.of(snapshot, user, jobs, with_personal_data=with_personal_data)
    with_pay = is_owner(study=study, user=user)
    case_sets = dict.fromkeys([study.case_set, *(job.case_set for job in selection.jobs)])
    case_files = {
        case_set: f"frozen/cases-{number}.json" for number, case_set in enumerate(case_sets, 1)
    }
    folders = {job: f"jobs/{number:02}-{job.kind}/" for number, job in enumerate(selection.jobs, 1)}
    of_models = selection.model_snapshot or take_model_snapshot(study)
    content, models = (_content(one, with_pay) for one in (snapshot, of_models))
    names: dict[str, str] = {}
    background = None
    if not with_personal_data:
        content, names, background = for_publishing(content, selection.jobs)
    if models and names:
        models = models_for_publishing(models)
    with writing_archive(file, layout.PACKAGE) as archive:
        about = {
            "study": study,
            "snapshot": snapshot,
            "is_altered": hashlib.sha256(content).hexdigest() != snapshot.digest,
            "notices": list(Coverage.of(snapshot).notices()),
            "methods": methods_paragraph(study, with_pay=False),
            "with_pay": with_pay,
            "with_personal_data": with_personal_data,
            "has_pictures": any(case_set.has_pictures for case_set in case_sets),
            "with_pictures": with_pictures,
            "case_sets": case_sets,
            "folders": folders,
            "chosen": selection.chosen,
            "left_out": selection.left_out,
            "made_at": timezone.now(),
        }
        about["tables"] = _add_answers(archive, snapshot, content, models, with_personal_data)
        archive.add("README.md", render_to_string("analysis/sharing/README.md", about).encode())
        for case_set, name in case_files.items():
            stem = name.removesuffix(".json")
            vectors = list(pack_vectors(archive, case_set, selection.jobs, stem=stem))
            archive.add(name, _packed_cases(case_set, vectors))
        if with_pictures:
            add_pictures(archive, case_sets)
        for job, folder in with_progress(folders.items(), len(folders), on_progress):
            result = PublishedResult(
                job, names=names, background=background, shows_pictures=with_pictures
            )
            _add_job(archive, result, folder, case_files)
        contents = layout.Contents(
            study=study.slug,
            credit=study.credit,
            case_sets=tuple(case_files.values()),
            jobs=tuple(folders.values()),
            prerequisites=tuple(
                folder
                for job, folder in folders.items()
                if job.is_prerequisite and job not in selection.chosen
            ),
            standings=_standings(snapshot, names),
        )
        archive.finish(contents.plain())
    held = ", with personal data" if with_personal_data else ""
    log_activity(
        study=study, actor=user, text=f"Exported the package of snapshot {snapshot}{held}."
    )
    return selection


def _content(snapshot: Snapshot | None, with_pay: bool) -> bytes:
    if snapshot is None:
        return b""
    return snapshot_content(snapshot) if with_pay else without_pay(snapshot_content(snapshot))


def _add_answers(
    archive: ArchiveWriter,
    snapshot: Snapshot,
    content: bytes,
    models: bytes,
    with_personal_data: bool,
) -> dict[str, int]:
    """Gives the number of rows in each table."""
    frozen = layout.Frozen.model_validate_json(content)
    # The snapshot's own protocol: a later version may differ, and this one holds no codes.
    definition = definition_of(snapshot.study).changed(instrument=frozen.instrument)
    archive.add(layout.PROTOCOL_FILE, write_definition(definition).encode())
    archive.add(layout.SNAPSHOT_FILE, content)
    of_models = None
    if models:
        archive.add(layout.MODELS_FILE, models)
        of_models = layout.Frozen.model_validate_json(models)
    tables = data_tables(snapshot, frozen, of_models, with_personal_data=with_personal_data)
    for name, table in tables.items():
        archive.add(table_file(name), write_csv(table.columns, table.rows))
    archive.add_json("datapackage.json", describe_tables(snapshot.study, tables, archive.hashes))
    return {name: table.size for name, table in tables.items()}


def _standings(snapshot: Snapshot, names: Mapping[str, str]) -> dict[str, layout.Standing]:
    unusual = snapshot.participants.exclude(status=Status.FINISHED, checks_failed=0)
    rows = unusual.values_list("key", "status", "checks_failed")
    standings = {
        names.get(key, key): layout.Standing.parse({"status": status, "checks_failed": failed})
        for key, status, failed in rows
    }
    return dict(sorted(standings.items()))


def _packed_cases(case_set: CaseSet, vectors: Sequence[layout.PackedVectors]) -> bytes:
    packed = {
        "name": case_set.name,
        "credit": case_set.credit,
        "digest": case_set.digest,
        "columns": case_set.column_specs,
        "cases": list(case_set.cases.order_by("pk").values_list("key", "values")),
    }
    if case_set.has_pictures:
        packed["pictures"] = listed_pictures(case_set)
    if vectors:
        packed["vectors"] = [one.plain() for one in vectors]
    return json.dumps(packed, separators=(",", ":")).encode()


def _add_job(
    archive: ArchiveWriter, result: Result, folder: str, case_files: Mapping[CaseSet, str]
) -> None:
    job = result.job
    stored = uploads_of(job)
    uploads = {name: f"{folder}uploads/{name}" for name in stored}
    packed = layout.PackedJob(
        id=job.public_id,
        kind=job.kind,
        name=job.name,
        parameters=job.parameters,
        versions=job.versions,
        case_set=case_files[job.case_set],
        sources=tuple(source.public_id for source in job.sources.all()),
        uploads=uploads,
        includes_simulated=job.used_simulated_answers,
    )
    archive.add_json(folder + layout.JOB_FILE, packed.plain())
    for name, place in uploads.items():
        archive.add(place, read_file(stored[name]))
    for name in sorted([MAIN_FILE, *result.file_names]):
        archive.add(f"{folder}files/{name}", result.file(name))
    for name in result.tables:
        for extension, (_, write) in TABLE_FORMATS.items():
            archive.add(f"{folder}tables/{name}.{extension}", write(result, name))
    for name, chart in dashboard_of(result).charts.items():
        for extension in CONTENT_TYPES:
            figure = draw_chart(chart, extension, mark=job.simulation_mark)
            archive.add(f"{folder}figures/{name}.{extension}", figure)


@errands.register("package", "Replication package", makes_file=True)
def make_package(
    errand: Errand,
    study: Study,
    snapshot: str,
    jobs: list[str] | None = None,
    with_personal_data: bool = False,
    with_pictures: bool = False,
) -> None:
    chosen = find_jobs(study, jobs)
    found = find_snapshot(study=study, name=snapshot, jobs=chosen)
    write_package(
        snapshot=found,
        user=errand.user,
        file=errand.output,
        jobs=chosen,
        with_personal_data=with_personal_data,
        with_pictures=with_pictures,
        on_progress=errand.report,
    )
    errand.filename = f"{study.slug}-{found}.zip"
