"""Which models a job takes its vectors from, and cases that carry those vectors."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from django.conf import settings

from analysis.embedding import Embedding, Pretrained, Tfidf
from analysis.embedding.tfidf import TFIDF
from analysis.models import Job
from analysis.snapshots.answers import Answers
from survey.domain.design.vectors import read_vectors, some_texts
from survey.models import CaseSet, VectorSet
from survey.rules.columns import Column
from survey.rules.refusal import Refusal

# About a sixth of English prose, and rare in other languages.
ENGLISH_WORDS = re.compile(
    r"\b(the|and|of|that|with|for|this|it|you|are|have|has|not|from|they|she|who|but|what)\b"
)
LEAST_ENGLISH_SHARE = 0.04


class Source(NamedTuple):
    """A column, and a model or TF-IDF. The parameter `embeddings` lists these."""

    column: str
    model: str

    def __str__(self) -> str:
        return f"{self.column}:{self.model}"


def installed_models(column: Column) -> dict[str, str]:
    """The models that the operator lets workers run, by what they are for."""
    if column.type == "text":
        return {"english": settings.TEXT_MODEL, "multilingual": settings.MULTILINGUAL_MODEL}
    return {"pictures": settings.PICTURE_MODEL}


def usual_sources(case_set: CaseSet, column: Column) -> list[Source]:
    """The vectors that the researcher brought last, or else a model, with TF-IDF for a text."""
    given = case_set.vector_sets.filter(column=column.name, kind=VectorSet.Kind.GIVEN).last()
    installed = installed_models(column)
    if given:
        models = [given.model]
    elif column.type == "text":
        is_english = _is_english(some_texts(case_set, column))
        models = [installed["english" if is_english else "multilingual"], TFIDF]
    else:
        models = [installed["pictures"]]
    return [Source(column.name, model) for model in dict.fromkeys(models)]


def _is_english(texts: Sequence[str]) -> bool:
    """In doubt it is not, since the model for other languages reads English too."""
    text = " ".join(one[:1_000] for one in texts).lower()
    words = max(len(text.split()), len(text) / 7)  # some scripts have no spaces
    return len(ENGLISH_WORDS.findall(text)) >= LEAST_ENGLISH_SHARE * words


def sources_in(parameters: Mapping[str, Any]) -> list[Source]:
    sources = []
    for entry in parameters.get("embeddings", ()):
        # A column's name and a model's may both hold a colon.
        column = max(
            (one for one in parameters["features"] if entry.startswith(f"{one}:")), key=len
        )
        sources.append(Source(column, entry.removeprefix(f"{column}:")))
    return sources


def stored_sources(job: Job) -> list[Source]:
    """Those whose vectors the job reads from the database: its own, and its metric's or model's."""
    sources = sources_in(job.parameters)
    if named := list(filter(None, map(job.parameters.get, ("metric", "model")))):
        for earlier in job.study.jobs.filter(public_id__in=named).order_by("pk"):
            sources += stored_sources(earlier)
    return [source for source in dict.fromkeys(sources) if source.model != TFIDF]


def cases_embedded(job: Job, answers: Answers | None) -> list[str]:
    """A job that learns from answers needs only their cases, however large the case set is."""
    if answers is None or job.parameters.get("metric"):
        return list(job.case_set.cases.order_by("pk").values_list("key", flat=True))
    compared = (answers.comparisons[place].dropna() for place in ("anchor", "left", "right"))
    return sorted(set(answers.showings["case"]).union(*compared))


def embeddings_of(case_set: CaseSet, sources: Iterable[Source]) -> dict[str, list[Embedding]]:
    """By column. TF-IDF has still to be fitted."""
    found: dict[str, list[Embedding]] = {}
    for source in sources:
        found.setdefault(source.column, []).append(
            Tfidf(column=source.column)
            if source.model == TFIDF
            else _described(find_vectors(case_set, source))
        )
    return found


def with_vectors(
    cases: pd.DataFrame, case_set: CaseSet, sources: Iterable[Source], keys: Iterable[str]
) -> pd.DataFrame:
    """The cases with a column for each source, as `Pretrained` reads it, filled in for `keys`.

    Others stay empty even if they are stored, so that no result depends on what ran before it.
    """
    wanted, added = set(keys), {}
    for source in sources:
        stored = find_vectors(case_set, source)
        vectors, blank = read_vectors(stored), np.zeros(stored.dimensions, np.float32)
        cells = [vectors.get(key, blank) if key in wanted else None for key in cases.index]
        added[_described(stored).key] = pd.Series(cells, cases.index, dtype=object)
    return cases.assign(**added)


def find_vectors(case_set: CaseSet, source: Source) -> VectorSet:
    if stored := case_set.vector_sets.filter(column=source.column, model=source.model).first():
        return stored
    raise Refusal(f"“{source.column}” is blank in all these cases. Leave it out.")


def _described(stored: VectorSet) -> Pretrained:
    return Pretrained.model_validate(stored, from_attributes=True)
