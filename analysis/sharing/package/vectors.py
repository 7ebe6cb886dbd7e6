"""The vectors that a package's jobs read, so that they run again without any model."""

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from analysis.jobs.vectors import find_vectors, stored_sources
from analysis.models import Job
from analysis.sharing.archives import ArchiveReader, ArchiveWriter
from analysis.sharing.package import layout
from survey.domain.design.vectors import read_vectors, store_vectors
from survey.importers.vectors import read_array
from survey.models import CaseSet
from survey.rules.refusal import Refusal


class Unpacked(NamedTuple):
    about: layout.PackedVectors
    vectors: dict[str, np.ndarray]

    def store(self, case_set: CaseSet) -> None:
        about = self.about.model_dump(exclude={"cases", "file"})
        store_vectors(case_set=case_set, vectors=self.vectors, **about)

    def is_held_by(self, case_set: CaseSet) -> bool:
        made = self.about.model_dump(exclude={"cases", "file"})
        stored = case_set.vector_sets.filter(**made).first()
        held = read_vectors(stored) if stored else {}
        return all(np.array_equal(held.get(key, ()), own) for key, own in self.vectors.items())


def pack_vectors(
    archive: ArchiveWriter, case_set: CaseSet, jobs: Iterable[Job], *, stem: str
) -> Iterator[layout.PackedVectors]:
    """Write a NumPy file for each model that the jobs on this case set used, and describe it."""
    used = (source for job in jobs if job.case_set == case_set for source in stored_sources(job))
    for number, source in enumerate(dict.fromkeys(used), 1):
        stored, content = find_vectors(case_set, source), io.BytesIO()
        keys, rows = zip(*sorted(read_vectors(stored).items()), strict=True)
        np.save(content, np.array(rows))
        archive.add(file := f"{stem}-vectors-{number}.npy", content.getvalue())
        made = {"kind": stored.kind, "revision": stored.revision, **source._asdict()}
        yield layout.PackedVectors.parse({**made, "cases": keys, "file": file})


def unpack_vectors(archive: ArchiveReader, packed: layout.PackedCases) -> Sequence[Unpacked]:
    unpacked = []
    for about in packed.vectors:
        content = archive.read(about.file)
        try:
            rows = read_array(content)
        except Refusal:
            rows = np.empty((0, 0))
        if len(rows) != len(about.cases) or not rows.size or not np.isfinite(rows).all():
            raise layout.PACKAGE.damaged(f"{about.file} does not hold a vector for each case")
        unpacked.append(Unpacked(about, dict(zip(about.cases, rows, strict=True))))
    return unpacked
