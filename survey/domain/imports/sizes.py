"""Which uploads are too much for a request, so that a worker imports them.

Only a file that is not large is read, for the tests of its tables.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from survey.importers.reader import InputTable, fold
from survey.importers.reader.archive import unpacked_size
from survey.models import CaseSet, Study
from survey.models.participant import MANY_JUDGMENTS

MOST_BYTES = 1_000_000
MOST_CELLS = 50_000
MOST_CASES_STORED = 5_000
MOST_CASES_READ = 20_000
# Demographics are joined under the write lock.
MOST_PEOPLE_JOINED = 250
MOST_PEOPLE_MATCHED = 1_000

Tables = Sequence[InputTable]


def is_large_file(*files: Any) -> bool:
    return sum(map(unpacked_size, files)) > MOST_BYTES


def are_many_cases(tables: Tables) -> bool:
    return _is_long_list(tables, MOST_CASES_STORED)


def are_many_demographics(tables: Tables, study: Study) -> bool:
    is_long = _is_long_list(tables, MOST_PEOPLE_JOINED)
    return is_long or study.participants.count() > MOST_PEOPLE_MATCHED


def are_many_answers(tables: Tables, study: Study | None, case_set: CaseSet | None) -> bool:
    """An import also reads the case set, and what is stored of everyone whom it names."""
    if _have_many_cells(tables) or (case_set and case_set.size > MOST_CASES_READ):
        return True
    if not (study and study.participants.have_many_judgments()):
        return False
    columns = (cells for table in tables for cells in (table.names, *table.columns.values()))
    named = {cell.lower() for cells in columns for cell in cells if cell}
    stored = study.participants.values_list("cases_judged", "key", "identity__recruiter_id")
    judged = (n for n, *ids in stored if any(one and one.lower() in named for one in ids))
    return sum(judged) > MANY_JUDGMENTS


def have_votes(tables: Tables, renamed_to: Iterable[str]) -> bool:
    """A short file of counted votes may stand for very many comparisons."""
    names = [*renamed_to, *(name for table in tables for name in table.names)]
    return any(fold(name).startswith("votes ") for name in names)


def _have_many_cells(tables: Tables) -> bool:
    return sum(len(table) * len(table.names) for table in tables) > MOST_CELLS


def _is_long_list(tables: Tables, most_rows: int) -> bool:
    """Of one file, with a row for each person or case. It has no table if it was left unread."""
    return not tables or _have_many_cells(tables) or len(tables[0]) > most_rows
