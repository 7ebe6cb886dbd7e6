"""What the workers do besides analyses. `AnalysisConfig` registers each."""

from analysis.jobs.errands import Trip
from analysis.jobs.removals import require_idle
from analysis.sharing.contents import find_jobs
from analysis.sharing.package.choosing import find_snapshot
from analysis.sharing.package.writing import write_package
from analysis.sharing.report.rendering import render_report
from survey.domain.design.deletion import delete_study, require_deletable
from survey.domain.fieldwork.erasure import remove_simulated, remove_unpaid
from survey.domain.fieldwork.flagging import refresh_flags
from survey.domain.imports.undoing import undo_import
from survey.exports.exporting import export_table
from survey.rules.prose import counted


def report(trip: Trip, with_pay: bool, jobs: list[str] | None = None) -> None:
    html = render_report(
        study=trip.study,
        user=trip.user,
        with_pay=with_pay,
        jobs=find_jobs(trip.study, jobs),
        on_progress=trip.report,
    )
    trip.file.write(html.encode())
    trip.filename = f"{trip.study.slug}-report.html"


def package(
    trip: Trip, snapshot: str, jobs: list[str] | None = None, with_personal_data: bool = False
) -> None:
    chosen = find_jobs(trip.study, jobs)
    found = find_snapshot(study=trip.study, name=snapshot, jobs=chosen)
    write_package(
        snapshot=found,
        user=trip.user,
        file=trip.file,
        jobs=chosen,
        with_personal_data=with_personal_data,
        on_progress=trip.report,
    )
    trip.filename = f"{trip.study.slug}-{found}.zip"


def workbook(trip: Trip, table: str, is_included: bool | None = None, condition: str = "") -> None:
    download = export_table(
        study=trip.study,
        table=table,
        user=trip.user,
        format="xlsx",
        is_included=is_included,
        condition=condition,
        on_progress=trip.report,
    )
    trip.file.writelines(download.content)
    trip.filename = download.filename


def removal(trip: Trip) -> str:
    count = remove_simulated(study=trip.study, user=trip.user, on_progress=trip.report)
    return f"Removed {counted(count, 'simulated participant')}."


def deletion(trip: Trip) -> None:
    require_deletable(trip.study)
    require_idle(trip.study)
    remove_unpaid(trip.study, trip.study.participants.filter(token=None), trip.report)
    delete_study(study=trip.study, user=trip.user)


def undoing(trip: Trip, record: int) -> str:
    return undo_import(study=trip.study, user=trip.user, only=record, on_progress=trip.report)


def flagging(trip: Trip) -> str:
    refresh_flags(trip.study, trip.report)
    return "The flags are up to date."
