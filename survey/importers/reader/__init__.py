"""The one reader of CSV, TSV, xlsx, SPSS, Stata and zip files, as people save them. No Django.

table = read_table(content)
problems = Problems()
ids = table.ids(table.require("participant id", "PROLIFIC_PID"), problems)
scores = table.numbers(table.require("score"), problems)
problems.refuse()  # raises Refusal, naming each fault's row, column and value
"""

from survey.importers.reader.limits import MAX_BYTES, check_size
from survey.importers.reader.numbers import is_missing, is_number
from survey.importers.reader.problems import Problems, examples, naming, quoted, some
from survey.importers.reader.reading import File, read_files, read_table
from survey.importers.reader.table import InputTable, NotANumber, check_id, fold, plain, words_of

__all__ = [
    "MAX_BYTES",
    "File",
    "InputTable",
    "NotANumber",
    "Problems",
    "check_id",
    "check_size",
    "examples",
    "fold",
    "is_missing",
    "is_number",
    "naming",
    "plain",
    "quoted",
    "read_files",
    "read_table",
    "some",
    "words_of",
]
