"""A job's result: tables and facts as versioned JSON, beside any files that it offers."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse
from typing import TYPE_CHECKING, Any

from analysis.jobs.files import are_stored, read_file
from analysis.models import Job

if TYPE_CHECKING:  # every process imports this module as it starts, and few need pandas
    import pandas as pd

FORMAT_VERSION = 1
MAIN_FILE = "result.json"

Row = dict[str, Any]
Redaction = Callable[[Row], Row]


@dataclass(frozen=True)
class Findings:
    """What a runner's `conclude` returns.

    `tables` are public: the dashboard, the API and the downloads all show them. `facts` holds
    whatever else the dashboard needs. `files` are offered for download under their names.
    """

    tables: Mapping[str, "pd.DataFrame | list[Row]"]
    facts: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Result:
    """The stored findings of a finished job. A number that is undefined is None.

    `redact` takes out of each row what its reader may not see. Without `shows_pictures`,
    charts leave out the cases' pictures.
    """

    job: Job
    redact: Redaction | None = None
    shows_pictures: bool = True

    @property
    def parameters(self) -> dict[str, Any]:
        return self.job.parameters

    @property
    def tables(self) -> dict[str, list[Row]]:
        return self._content["tables"]

    @property
    def facts(self) -> dict[str, Any]:
        return self._content["facts"]

    @property
    def file_names(self) -> list[str]:
        withheld = self._erased_files if self.job.erasures_pending else ()
        return sorted(set(self.job.result_files) - {MAIN_FILE, *withheld})

    @property
    def is_whole(self) -> bool:
        return are_stored(self.job.result_files.values())

    def frame(self, table: str) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.tables[table]).replace({None: math.nan}).infer_objects()

    def file(self, name: str) -> bytes:
        if name == MAIN_FILE and (self.job.erasures_pending or self.redact):
            return json.dumps(self._content).encode()
        return read_file(self.job.result_files[name])

    @cached_property
    def _stored(self) -> dict[str, Any]:
        return json.loads(read_file(self.job.result_files[MAIN_FILE]))

    @cached_property
    def _content(self) -> dict[str, Any]:
        tables = self._stored["tables"]
        if self.job.erasures_pending:
            tables = {name: list(filterfalse(self._is_erased, tables[name])) for name in tables}
        if self.redact:
            tables = {name: list(map(self.redact, tables[name])) for name in tables}
        return {**self._stored, "tables": tables}

    @cached_property
    def _erased_files(self) -> set[str]:
        rows = (row for rows in self._stored["tables"].values() for row in rows)
        return {row["file"] for row in rows if "file" in row and self._is_erased(row)}

    @cached_property
    def _present(self) -> set[str]:
        people = self.job.study.participants.usable()
        return set(people.values_list("key", flat=True))

    def _is_erased(self, row: Row) -> bool:
        """A person's own row has their `participant` and `origin`, and may name their `file`."""
        return bool(row.get("origin")) and row.get("participant") not in self._present


def result_files(job: Job, findings: Findings, ids: Mapping[str, str]) -> dict[str, bytes]:
    """`ids` turns the pseudonyms that the runner saw back into participants' own ids."""
    content = {
        "format_version": FORMAT_VERSION,
        "revision": job.revision,
        "tables": renamed(_plain(findings.tables), ids),
        "facts": _plain(findings.facts),
    }
    return {**findings.files, MAIN_FILE: json.dumps(content, allow_nan=False).encode()}


def renamed(tables: Mapping[str, list[Row]], names: Mapping[str, str]) -> dict[str, list[Row]]:
    """People's own rows get these names, and follow any other rows in the order of their names."""

    def whose(row: Row) -> str:
        return row.get("participant", "") if row.get("origin") else ""

    def rename(row: Row) -> Row:
        if (name := names.get(whose(row))) is None:
            return row
        row = row | {"participant": name}
        return row | {"file": personal_file(name)} if row.get("file") else row

    return {name: sorted(map(rename, rows), key=whose) for name, rows in tables.items()}


def personal_file(participant: str) -> str:
    return f"metric-participant-{fit_for_a_file(participant)}.json"


def fit_for_a_file(name: str) -> str:
    """A participant's id or a column's name may be any text."""
    if re.fullmatch(r"[A-Za-z0-9_-]{1,40}", name):
        return name
    return hashlib.sha256(name.encode()).hexdigest()[:16]


def _plain(value: Any) -> Any:
    if type(value) is str or (type(value) is float and math.isfinite(value)):  # nearly all are
        return value
    if hasattr(value, "to_records"):  # a data frame
        value = value.to_dict("records")
    elif hasattr(value, "tolist"):  # an array, or one of its numbers
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
