"""Making the vectors that a job lacks, in steps that come before its own."""

import math
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import pandas as pd
from django.db.models import QuerySet
from threadpoolctl import threadpool_limits

from analysis.embedding import Embedding, ModelUnavailable
from analysis.embedding.pretrained import load_network
from analysis.embedding.tfidf import TFIDF
from analysis.jobs.kinds import Call
from analysis.jobs.vectors import (
    Source,
    cases_embedded,
    embeddings_of,
    installed_models,
    stored_sources,
    usual_sources,
    with_vectors,
)
from analysis.jobs.work import Work
from analysis.models import Job
from analysis.snapshots.answers import Answers
from survey.domain.design.case_sets import case_frame
from survey.domain.design.pictures import pictures_of, read_picture
from survey.domain.design.vectors import some_texts, store_vectors
from survey.models import CaseSet, Vector
from survey.rules.columns import Column
from survey.rules.refusal import Refusal

EMBED = "embed_cases"
# Each is some twenty seconds' work for the default models, on one core.
CHARACTERS_IN_A_STEP, PICTURES_IN_A_STEP = 200_000, 100
MOST_CASES_IN_A_STEP = 900
WITHOUT_A_MODEL = "TF-IDF needs no model: choose it alone under “Embeddings” (embeddings=tfidf)."


def embedding_stage(job: Job, answers: Answers | None) -> list[Call]:
    calls = []
    for source in stored_sources(job):
        missing = _lacking(job.case_set, source, cases_embedded(job, answers))
        size = _step_size(job.case_set, source)
        for start in range(0, len(missing), size):
            keys = missing[start : start + size]
            calls.append(Call(EMBED, source=source, keys=keys, done=start, total=len(missing)))
    return calls


def embed_cases(work: Work, source: list[str], keys: list[str], done: int, total: int) -> None:
    """A job's step. What it stores outlasts the job, so no case is embedded twice."""
    column, model = source
    title = work.columns[column].title
    work.report(f"Embedding “{title}” with {model}: {done:,} of {total:,} cases done.")
    try:
        _embed(work.job.case_set, Source(column, model), keys)
    except ModelUnavailable as error:
        advice = [WITHOUT_A_MODEL] if work.columns[column].type == "text" else []
        raise Refusal(str(error), *advice) from error
    if done + len(keys) == total:
        work.report("")


def sample_with_vectors(
    case_set: CaseSet, columns: Sequence[Column], keys: Sequence[str], *, steps: float = 1
) -> tuple[pd.DataFrame, dict[str, list[Embedding]]]:
    """These cases with the columns' usual embeddings, for work that is not a job.

    A call embeds as much of a column as so many of a job's `steps`, and refuses if more is left.
    """
    cases = case_frame(case_set).loc[list(keys)]
    sources = [source for column in columns for source in usual_sources(case_set, column)]
    stored = [source for source in sources if source.model != TFIDF]
    for source in stored:
        filled = list(cases[source.column].dropna().index)
        missing = _lacking(case_set, source, filled)
        size = math.ceil(steps * _step_size(case_set, source))
        try:
            _embed(case_set, source, missing[:size])
        except ModelUnavailable as error:
            raise Refusal(str(error)) from error
        if (left := len(missing) - size) > 0:
            raise Refusal(f"The cases are being embedded, and {left:,} are left.", code="not_ready")
    return with_vectors(cases, case_set, stored, keys), embeddings_of(case_set, sources)


def _embed(case_set: CaseSet, source: Source, keys: Sequence[str]) -> None:
    column = _column_of(case_set, source)
    rows = case_set.cases.filter(key__in=keys).exclude(
        key__in=_vectors(case_set, source).filter(key__in=keys).values("key")
    )
    cells = {
        key: case[column.name] for key, case in rows.order_by("pk").values_list("key", "values")
    }
    if not (cells := {key: cell for key, cell in cells.items() if cell}):
        return
    # A package may name any model or folder, and must not make a worker fetch or open it.
    if source.model not in installed_models(column).values():
        raise ModelUnavailable(
            f"Some cases have no vector from “{source.model}”, and this worker is not set up to "
            "run it. Choose another embedding, or have the operator name this model."
        )
    earlier = case_set.vector_sets.filter(column=source.column, model=source.model).first()
    values = _inputs(case_set, column, list(cells.values()))
    network = load_network(column.type, source.model, earlier.revision if earlier else "")
    with threadpool_limits(1):  # again, since loading the model may have brought in torch
        vectors = network.embed(values)
    store_vectors(
        case_set=case_set,
        column=source.column,
        model=source.model,
        vectors=dict(zip(cells, vectors, strict=True)),
        kind=column.type,
        revision=network.revision,
    )


def _inputs(case_set: CaseSet, column: Column, cells: list[str]) -> Sequence[Any]:
    if column.type == "text":
        return cells
    pictures = pictures_of(case_set)
    return [BytesIO(read_picture(pictures[name])) for name in cells]


def _lacking(case_set: CaseSet, source: Source, keys: Sequence[str]) -> list[str]:
    stored = set(_vectors(case_set, source).values_list("key", flat=True))
    return [key for key in keys if key not in stored]


def _vectors(case_set: CaseSet, source: Source) -> QuerySet[Vector]:
    return Vector.objects.filter(
        vector_set__case_set=case_set,
        vector_set__column=source.column,
        vector_set__model=source.model,
    )


def _step_size(case_set: CaseSet, source: Source) -> int:
    if (column := _column_of(case_set, source)).type != "text":
        return PICTURES_IN_A_STEP
    lengths = [len(text) for text in some_texts(case_set, column)] or [1]
    fitting = CHARACTERS_IN_A_STEP * len(lengths) // sum(lengths)
    return min(max(fitting, 1), MOST_CASES_IN_A_STEP)


def _column_of(case_set: CaseSet, source: Source) -> Column:
    return next(column for column in case_set.columns if column.name == source.column)
