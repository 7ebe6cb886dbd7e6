"""What a package says of its participants: no more than its analyses need, unless asked."""

import json
from collections.abc import Iterable, Mapping
from functools import cached_property, partial

from analysis.jobs.results import Result, Row
from analysis.kinds.shared.files import personal_file
from analysis.models import Job
from analysis.snapshots.answers import dump
from survey.models import Origin
from survey.rules.instrument import Instrument

# The parameters by which a kind lets the researcher choose something of people's background.
TRAIT_PARAMETERS = ("by", "compare_by")
# It stands for each answer in someone's own words, since a summary counts those.
LEFT_OUT = "(left out)"


def for_publishing(content: bytes, jobs: Iterable[Job]) -> tuple[bytes, dict[str, str]]:
    """A snapshot's file without what these jobs do not read, and any pseudonyms that it gives."""
    data = json.loads(content)
    people, judgments = data["participants"], data["judgments"]

    traits = {job.parameters.get(name) for job in jobs for name in TRAIT_PARAMETERS}
    people["background"] = [
        {name: value for name, value in known.items() if name in traits}
        for known in people["background"]
    ]
    for part in Instrument.parse(data["instrument"]).case_parts:
        if part.is_free_text:
            judgments[part.key] = [text and LEFT_OUT for text in judgments[part.key]]

    # Those who answered here have random ids already.
    names = _pseudonyms(people["participant"]) if Origin.IMPORTED in people["origin"] else {}
    for table in (people, judgments, data.get("comparisons")):
        if table and names:
            table["participant"] = [names[key] for key in table["participant"]]
    return dump(data), names


def _pseudonyms(keys: list[str]) -> dict[str, str]:
    """They sort as the ids do, since an analysis's folds and draws follow people's order."""
    width = len(str(len(keys)))
    return {key: f"p{number:0{width}}" for number, key in enumerate(sorted(keys), 1)}


def published(job: Job, names: Mapping[str, str]) -> Result:
    """Its result as it would be if the participants had had these names."""
    return _Renamed(job, partial(_renamed, names=names)) if names else Result(job)


def _renamed(row: Row, names: Mapping[str, str]) -> Row:
    # A row for the whole panel has no origin, and someone may be called as it is.
    if row.get("participant") not in names or not row.get("origin", True):
        return row
    row = row | {"participant": names[row["participant"]]}
    return row | {"file": personal_file(row["participant"])} if row.get("file") else row


class _Renamed(Result):
    """`redact` renames a row. A result of release 1.1 stores a file for each person too."""

    @property
    def file_names(self) -> list[str]:
        renamed = {stored: name for name, (_, stored) in self._own_files.items()}
        return sorted(renamed.get(name, name) for name in super().file_names)

    def file(self, name: str) -> bytes:
        if name not in self._own_files:
            return super().file(name)
        who, stored = self._own_files[name]
        metric = json.loads(super().file(stored))
        description = f"The metric of participant {who}. {self.job.simulation_mark}".strip()
        return json.dumps(metric | {"description": description}, indent=2).encode()

    @cached_property
    def _own_files(self) -> dict[str, tuple[str, str]]:
        """By its new name, whose each is and its stored name."""
        assert self.redact
        rows = (row for rows in self._stored["tables"].values() for row in rows)
        pairs = ((row, self.redact(row)) for row in rows if row.get("file") and row.get("origin"))
        return {new["file"]: (new["participant"], old["file"]) for old, new in pairs}
