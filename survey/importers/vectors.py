"""Reading a vector for each case: from NumPy's file, or from a table with the cases' ids."""

import io
import re
from collections.abc import Sequence

import numpy as np

from survey.importers.cases.columns import suggest_id
from survey.importers.reader import InputTable, Problems, RawFile, naming, some
from survey.rules.refusal import Refusal

MAX_DIMENSIONS = 8_192
MAX_TABLE_BYTES = 50_000_000
NUMPY_MARK = b"\x93NUMPY"


def read_vector_file(file: RawFile, keys: Sequence[str]) -> dict[str, np.ndarray]:
    """By id. A row without numbers is left out. NumPy's file has a row for each key, in order."""
    if file.content.startswith(NUMPY_MARK):
        with naming(file.name):
            return _by_id(keys, _array(file.content, len(keys)))
    if len(file.content) > MAX_TABLE_BYTES:
        limit = MAX_TABLE_BYTES // 10**6
        raise _refusal(f"A table of vectors may have {limit} MB. Save these with numpy.save.")
    table = file.read().table
    with naming(file.name):
        return _by_id(*_from_table(table, keys))


def read_array(content: bytes) -> np.ndarray:
    """A matrix of numbers from NumPy's file. A pickle is never opened."""
    try:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except (ValueError, EOFError, MemoryError):
        array = None
    if array is None or array.ndim != 2 or array.dtype.kind not in "fiub":
        raise _refusal("The file should hold one array of numbers, with a row for each case.")
    with np.errstate(over="ignore"):  # what is too large becomes infinite, and is refused later
        return array.astype(np.float32)


def _array(content: bytes, size: int) -> np.ndarray:
    if len(array := read_array(content)) != size:
        raise _refusal(
            f"The file has {len(array):,} rows, and there are {size:,} cases. Give a row for each, "
            "in the case file’s order, or a table with their ids."
        )
    return array


def _from_table(table: InputTable, keys: Sequence[str]) -> tuple[list[str], np.ndarray]:
    problems, id_column = Problems(), suggest_id(table) or table.names[0]
    ids, known, seen = table.ids(id_column, problems), set(keys), set()
    for row, key in zip(table.rows, ids, strict=True):
        if key in seen or (key and key not in known):
            why = "is also the id of a row above" if key in seen else "is not the id of a case"
            problems.add(row, id_column, key, why)
        seen.add(key)
    problems.refuse()
    # pandas and R write their row numbers under no heading.
    others = [name for name in table.names if name not in (id_column, "column 1")]
    lists = [name for name in others if any(cell.startswith("[") for cell in table.columns[name])]
    if len(lists) > 1:
        lists = [name for name in lists if all(cell[:1] in "[" for cell in table.columns[name])]
    if len(lists) > 1:
        raise _refusal(f"Several columns hold vectors: {some(lists)}. Import one at a time.")
    if lists:
        rows = table.read(lists[0], _listed_numbers, problems)
    else:
        rows = list(zip(*(table.numbers(name, problems) for name in others), strict=True))
    problems.refuse()
    if len(sizes := {len(row) for row in rows if row}) != 1:
        found = some([str(size) for size in sorted(sizes)]) or "none"
        raise _refusal(f"Every vector needs the same count of numbers, and these have {found}.")
    blank = [None] * sizes.pop()
    with np.errstate(over="ignore"):
        return ids, np.array([row or blank for row in rows], np.float32)


def _listed_numbers(cell: str) -> Sequence[float | None]:
    """As Python, JSON or NumPy writes them in one cell."""
    if "..." in cell:
        raise ValueError("was shortened when it was saved. Save each vector as a list")
    try:
        return [float(part) for part in re.findall(r'[^][",\s]+', cell)]
    except ValueError:
        raise ValueError("is not a list of numbers") from None


def _by_id(ids: Sequence[str], array: np.ndarray) -> dict[str, np.ndarray]:
    if not 1 <= array.shape[1] <= MAX_DIMENSIONS:
        raise _refusal(
            f"A vector may have 1 to {MAX_DIMENSIONS:,} numbers, and these have {array.shape[1]:,}."
        )
    vectors = {key: row for key, row in zip(ids, array, strict=True) if not np.isnan(row).all()}
    if faulty := [key for key, row in vectors.items() if not np.isfinite(row).all()]:
        raise _refusal(f"A number is missing or infinite in the vectors of {some(faulty)}.")
    return vectors


def _refusal(why: str) -> Refusal:
    return Refusal(why, code="bad_vectors", field="file")
