"""Reading a table of cases: what its columns seem to be, and the values in them."""

from survey.importers.cases.explaining import explain
from survey.importers.cases.inference import suggest_column, suggest_columns, suggest_id
from survey.importers.cases.values import read_cases

__all__ = ["explain", "read_cases", "suggest_column", "suggest_columns", "suggest_id"]
