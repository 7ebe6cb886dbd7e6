"""All that a runner's function may read, and how what it returns is stored."""

import hashlib
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from analysis.embedding import Embedding
from analysis.jobs.files import read_file
from analysis.jobs.results import Result
from analysis.jobs.uploads import uploads_of
from analysis.jobs.vectors import (
    cases_embedded,
    embeddings_of,
    sources_in,
    stored_sources,
    with_vectors,
)
from analysis.models import Job, Snapshot, Unit
from analysis.snapshots.answers import Answers
from analysis.snapshots.freezing import read_snapshot
from survey.domain.design.case_sets import case_frame
from survey.models import CaseSet
from survey.rules.columns import Column
from survey.rules.refusal import Refusal

_ARRAY = "__array__"


@dataclass(frozen=True)
class Work:
    job: Job

    @property
    def parameters(self) -> dict[str, Any]:
        return self.job.parameters

    @property
    def columns(self) -> dict[str, Column]:
        return {column.name: column for column in self.job.case_set.columns}

    @cached_property
    def cases(self) -> pd.DataFrame:
        """The whole case set, indexed by id. It is shared between units: do not change it.

        Drawn profiles keep being added, so of those it is only the snapshots'. Further columns
        carry the vectors of `cases_embedded`, for `embeddings` and for the job's metric to read.
        """
        if stored_sources(self.job):
            return _with_vectors(self, self.job.public_id)
        return self._plain_cases

    @cached_property
    def embeddings(self) -> dict[str, list[Embedding]]:
        """For each of the job's features that is a text or a picture, how it is embedded."""
        return embeddings_of(self.job.case_set, sources_in(self.parameters))

    @property
    def _plain_cases(self) -> pd.DataFrame:
        case_set, snapshot = self.job.case_set, self.job.snapshot
        if case_set.is_drawn and snapshot:
            read = filter(None, (snapshot, self.job.model_snapshot))
            return _profiles(case_set, tuple((one, one.digest) for one in read))
        return _cases(case_set, f"{case_set.digest} {case_set.size}")

    @property
    def answers(self) -> Answers:
        """The snapshot's content. It is shared between units: do not change it."""
        snapshot = self.job.snapshot
        assert snapshot is not None, "this job's form asked for no participants"
        return _answers(snapshot, snapshot.digest)

    @property
    def model_answers(self) -> Answers:
        """The same for language models, each a participant in every condition that it answered."""
        if (snapshot := self.job.model_snapshot) is None:
            raise Refusal("The study no longer holds any language model’s answers.")
        return _answers(snapshot, snapshot.digest)

    @property
    def changes(self) -> list[dict[str, Any]]:
        """`Answers.changes`, of its own answers or else of those that it builds on."""
        if self.job.snapshot:
            return self.answers.changes
        found = (Result(source).facts.get("changes") for source in self.job.sources.order_by("pk"))
        return next(filter(None, found), [])

    def seed(self, *purpose: str | int) -> int:
        """A seed that depends on the job's seed and `purpose` alone, not on who runs what when."""
        text = json.dumps([self.parameters["seed"], *purpose])
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big")

    def outputs(self, function: str, **arguments: Any) -> Iterator[Any]:
        """What finished calls of `function` with these arguments returned, in planned order."""
        units = self.job.units.filter(function=function, state=Unit.State.DONE).order_by("pk")
        for called_with, place in units.values_list("arguments", "output"):
            if all(called_with.get(name) == value for name, value in arguments.items()):
                yield unpack(read_file(place))

    def output(self, function: str, **arguments: Any) -> Any:
        (only,) = self.outputs(function, **arguments)
        return only

    def source(self, public_id: str) -> Result:
        """The result of an earlier job that a parameter names."""
        return Result(self.job.sources.get(public_id=public_id))

    def upload(self, parameter: str) -> bytes:
        return read_file(uploads_of(self.job)[parameter])

    def report(self, note: str) -> None:
        """Show a line beside the progress bar."""
        Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING).update(note=note)


# A job's units mostly run one after another in a process. The digest is part of each key
# because a restored backup may give an old row number to new content.
@lru_cache(maxsize=2)
def _cases(case_set: CaseSet, digest: str) -> pd.DataFrame:
    return case_frame(case_set)


@lru_cache(maxsize=1)
def _with_vectors(work: Work, public_id: str) -> pd.DataFrame:
    job = work.job
    keys = cases_embedded(job, work.answers if job.snapshot else None)
    return with_vectors(work._plain_cases, job.case_set, stored_sources(job), keys)


@lru_cache(maxsize=2)
def _profiles(case_set: CaseSet, snapshots: tuple[tuple[Snapshot, str], ...]) -> pd.DataFrame:
    judged = {case for one in snapshots for case in _answers(*one).showings["case"].unique()}
    return case_frame(case_set).loc[sorted(judged)]


@lru_cache(maxsize=3)
def _answers(snapshot: Snapshot, digest: str) -> Answers:
    return read_snapshot(snapshot)


def pack(output: Any) -> bytes:
    """JSON values with NumPy arrays anywhere inside, never a pickle."""
    arrays: list[np.ndarray] = []

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"A unit cannot return a {type(value).__name__}")
        arrays.append(value)
        return {_ARRAY: len(arrays)}

    outline = json.dumps(output, default=set_aside).encode()
    buffer = io.BytesIO()
    np.savez(buffer, np.frombuffer(outline, np.uint8), *arrays, allow_pickle=False)
    return buffer.getvalue()


def unpack(content: bytes) -> Any:
    with np.load(io.BytesIO(content)) as archive:

        def restore(value: dict[str, Any]) -> Any:
            return archive[f"arr_{value[_ARRAY]}"] if _ARRAY in value else value

        return json.loads(archive["arr_0"].tobytes(), object_hook=restore)
