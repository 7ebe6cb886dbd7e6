"""Running a package's jobs again in the study that was rebuilt from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile
from pydantic import ConfigDict, NonNegativeInt

from analysis.jobs.kinds import Correction, find_kind
from analysis.jobs.launching import launch_job
from analysis.jobs.results import MAIN_FILE, Result
from analysis.models import NAME_LENGTH, Job
from analysis.sharing.package.comparing import Match, compare_tables
from analysis.sharing.package.importing import Rebuilt
from analysis.sharing.package.layout import PackedJob, Stored
from survey.models import Researcher
from survey.rules.refusal import Refusal

# The parameter by which a kind lets the researcher choose a case set.
CASES = "cases"


class RecordedResult(Stored):
    model_config = ConfigDict(extra="ignore")

    revision: NonNegativeInt = 0
    tables: dict[str, list[dict[str, Any]]]


@dataclass(frozen=True)
class Rerun:
    rebuilt: Rebuilt
    folder: str
    job: Job | None
    obstacle: str = ""  # why it could not be launched

    @property
    def name(self) -> str:
        return self.folder.rstrip("/")

    def compare(self) -> Match:
        assert self.job is not None
        corrected = {name for one in self._missed(self.folder) for name in one.tables}
        everything = self._builds_on_corrected(self.folder)
        return compare_tables(
            self._recorded(self.folder).tables,
            Result(self.job).tables,
            lambda name: everything or name in corrected,
        )

    def changed_versions(self) -> list[str]:
        then, now = self.rebuilt.jobs[self.folder].versions, self.job.versions if self.job else {}
        return [
            f"{library} {version} is now {now.get(library, 'absent')}"
            for library, version in then.items()
            if now.get(library) != version
        ]

    def _recorded(self, folder: str) -> RecordedResult:
        return RecordedResult.read(self.rebuilt.archive, f"{folder}files/{MAIN_FILE}")

    def _missed(self, folder: str) -> Sequence[Correction]:
        return find_kind(self.rebuilt.jobs[folder].kind).missed_by(self._recorded(folder).revision)

    def _builds_on_corrected(self, folder: str) -> bool:
        jobs = self.rebuilt.jobs
        sources = [other for other in jobs if jobs[other].id in jobs[folder].sources]
        return any(self._missed(one) or self._builds_on_corrected(one) for one in sources)


def launch_reruns(*, rebuilt: Rebuilt, user: Researcher) -> Iterator[Rerun]:
    """Launch each job as it is asked for, so that a caller may wait for one at a time."""
    launched: dict[str, Job] = {}
    for folder, packed in rebuilt.jobs.items():
        try:
            parameters = _parameters(rebuilt, packed, launched)
            job = launch_job(
                study=rebuilt.study, kind=packed.kind, user=user, parameters=parameters
            )
        except Refusal as refusal:
            yield Rerun(rebuilt, folder, None, " ".join(refusal.reasons))
        else:
            job.name = packed.name[:NAME_LENGTH] or job.name
            job.is_prerequisite = folder in rebuilt.prerequisites
            job.save(update_fields=["name", "is_prerequisite"])
            launched[packed.id] = job
            yield Rerun(rebuilt, folder, job)


def _parameters(rebuilt: Rebuilt, packed: PackedJob, launched: dict[str, Job]) -> dict[str, Any]:
    """The recorded parameters, with what they refer to replaced by its counterpart here."""
    if not all(source in launched for source in packed.sources):
        raise Refusal("An analysis that this one needs could not be run.")
    parameters = {
        name: launched[value].public_id if value in packed.sources else value
        for name, value in find_kind(packed.kind).without_retired(packed.parameters).items()
    }
    if CASES in parameters:
        parameters[CASES] = rebuilt.case_sets[packed.case_set].name
    for name, place in packed.uploads.items():
        parameters[name] = SimpleUploadedFile("a package’s file", rebuilt.archive.read(place))
    return parameters
