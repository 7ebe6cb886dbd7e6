"""Which of a case set's columns need vectors, and storing and reading those vectors."""

import hashlib
from collections.abc import Mapping

import numpy as np
from django.db import connection, transaction

from survey.models import CaseSet, Vector, VectorSet
from survey.rules.columns import Column
from survey.rules.refusal import Refusal

NUMBER = np.dtype("<f4")
CASES_SCANNED = 500


def columns_needing_vectors(case_set: CaseSet) -> list[Column]:
    """Pictures and texts. A detail whose texts mostly repeat, such as a charge, is a category."""
    return [
        column
        for column in case_set.columns
        if not (column.is_hidden or column.is_tabular)
        and (column.role == "feature" or not _repeats(case_set, column))
    ]


def _repeats(case_set: CaseSet, column: Column) -> bool:
    if column.type != "text":
        return False
    texts = some_texts(case_set, column)
    return len(set(texts)) <= len(texts) / 2


def some_texts(case_set: CaseSet, column: Column) -> list[str]:
    cases = case_set.cases.order_by("pk").values_list("values", flat=True)[:CASES_SCANNED]
    return [str(case[column.name]) for case in cases if case.get(column.name)]


def store_vectors(
    *,
    case_set: CaseSet,
    column: str,
    model: str,
    vectors: Mapping[str, np.ndarray],
    kind: str = VectorSet.Kind.GIVEN,
    revision: str = "",
) -> VectorSet:
    """Add vectors by their cases' ids. A case that has one from this model keeps it.

    The `revision` is by default the vectors' own hash.
    """
    made = {
        "kind": kind,
        "revision": revision or digest_of(vectors),
        "dimensions": len(next(iter(vectors.values()))),
    }
    rows = [(key, _packed(vector)) for key, vector in vectors.items()]
    with transaction.atomic(), connection.cursor() as cursor:
        stored, _ = case_set.vector_sets.get_or_create(column=column, model=model, defaults=made)
        if any(getattr(stored, name) != value for name, value in made.items()):
            raise Refusal(
                f"“{column}” already has other vectors under the name “{model}”.",
                code="name_taken",
                field="model",
            )
        # bulk_create would hold SQLite's lock far longer, and answers wait for it.
        into = f'{Vector._meta.db_table} (vector_set_id, "key", numbers)'
        statement = f"INSERT INTO {into} VALUES (%s, %s, %s) ON CONFLICT DO NOTHING"
        cursor.executemany(statement, [(stored.pk, *row) for row in rows])
    return stored


def read_vectors(vector_set: VectorSet) -> dict[str, np.ndarray]:
    rows = vector_set.vectors.values_list("key", "numbers").iterator()
    return {key: np.frombuffer(numbers, NUMBER) for key, numbers in rows}


def digest_of(vectors: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256()
    for key in sorted(vectors):
        digest.update(key.encode() + b"\0" + _packed(vectors[key]))
    return digest.hexdigest()


def _packed(vector: np.ndarray) -> bytes:
    return np.asarray(vector, NUMBER).tobytes()
