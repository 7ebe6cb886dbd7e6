"""The one reader of CSV, TSV, xlsx, JSON, SPSS, Stata and zip files, as people save them.

table = read_table(content)
problems = Problems()
ids = table.ids(table.require("participant id", "PROLIFIC_PID"), problems)
scores = table.numbers(table.require("score"), problems)
problems.refuse()  # raises Refusal, naming each fault's row, column and value
"""

from survey.importers.reader.limits import MAX_BYTES, check_size
from survey.importers.reader.numbers import is_missing, is_number
from survey.importers.reader.problems import (
    BadCell,
    Problems,
    about,
    examples,
    naming,
    printable,
    quoted,
    some,
)
from survey.importers.reader.reading import File, RawFile, read_files, read_table
from survey.importers.reader.records import unpacked
from survey.importers.reader.table import (
    InputTable,
    NotANumber,
    check_id,
    fold,
    plain,
    skipped_rows,
    words_of,
)

__all__ = [
    "MAX_BYTES",
    "BadCell",
    "File",
    "InputTable",
    "NotANumber",
    "Problems",
    "RawFile",
    "about",
    "check_id",
    "check_size",
    "examples",
    "fold",
    "is_missing",
    "is_number",
    "naming",
    "plain",
    "printable",
    "quoted",
    "read_files",
    "read_table",
    "skipped_rows",
    "some",
    "unpacked",
    "words_of",
]
