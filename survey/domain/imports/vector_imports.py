"""Giving a column of texts or pictures the vectors that a researcher made elsewhere."""

from survey.domain.design.vectors import columns_needing_vectors, store_vectors
from survey.importers.reader import RawFile, fold, quoted, some
from survey.importers.vectors import read_vector_file
from survey.models import CaseSet, Researcher
from survey.rules.refusal import Refusal

LONGEST_NAME = 100
NOT_THEIRS = "Only the researcher who uploaded a case set can add vectors to it."
# In a job's settings these stand for Likewise's own embeddings.
RESERVED_NAMES = ("tfidf", "english", "multilingual", "pictures")


def import_vectors(
    *, case_set: CaseSet, column: str, model: str, file: RawFile, user: Researcher
) -> str:
    """Store them under the name `model`, and say so. Importing them again changes nothing."""
    if case_set.owner != user:
        raise Refusal(NOT_THEIRS, code="not_owner")
    column, model = _column_named(case_set, column), model.strip()
    is_plain = model.isprintable() and "," not in model and 0 < len(model) <= LONGEST_NAME
    if not is_plain or model in RESERVED_NAMES:
        raise Refusal(
            f"{quoted(model)} cannot name these vectors. Give the name of the model that made "
            f"them, in up to {LONGEST_NAME} characters and without commas.",
            code="bad_name",
            field="model",
        )
    cases = dict(case_set.cases.order_by("pk").values_list("key", "values"))
    given = read_vector_file(file, list(cases))
    filled = [key for key, values in cases.items() if values[column]]
    if lacking := [key for key in filled if key not in given]:
        why = f"Every case needs a vector, and the file has none for {some(lacking)}."
        raise Refusal(why, code="missing_vectors", field="file")
    if not filled:
        raise Refusal(f"{quoted(column)} is blank in every case.", code="blank", field="column")
    vectors = {key: given[key] for key in filled}
    stored = store_vectors(case_set=case_set, column=column, model=model, vectors=vectors)
    return (
        f"Stored {len(vectors):,} vectors of {stored.dimensions:,} numbers for {quoted(column)}, "
        f"as {quoted(model)}."
    )


def _column_named(case_set: CaseSet, name: str) -> str:
    names = [column.name for column in columns_needing_vectors(case_set)]
    if name in names:
        return name
    if found := next((one for one in names if fold(one) == fold(name)), None):
        return found
    choices = f"Choose from {some(names)}." if names else "This case set has none."
    raise Refusal(
        f"{quoted(name)} is not a column of texts or pictures that analyses embed. {choices}",
        code="unknown_column",
        field="column",
    )
