import csv
import io
import json
import subprocess
import sys
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from itertools import count

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from survey.exports.table import ExportTable, Field
from survey.exports.workbook import check_fits, write_xlsx
from survey.exports.writers import write_csv, write_jsonl
from survey.rules.formulas import guard_formula, unguard_formula
from survey.rules.refusal import Refusal

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1+1", "\t=1", "\n=1", "＝1+1", "-", "#N/A"]
AWKWARD = st.text(st.sampled_from("'=+-@ \t\r\n\",;.10eé\u2028"), max_size=6)
NOON = datetime(2026, 3, 1, 12, tzinfo=timezone(timedelta(hours=2)))
TYPED = [["007", 3, 0.5, Decimal("-0.10"), True, NOON, None]]


def read_csv(pieces):
    return list(csv.reader(io.StringIO(b"".join(pieces).decode(), newline="")))


def read_sheet(pieces):
    return list(openpyxl.load_workbook(io.BytesIO(b"".join(pieces))).active.rows)


@given(st.lists(AWKWARD, min_size=1, max_size=20))
def test_any_text_comes_back_from_csv(texts):
    header, row = read_csv(write_csv(texts, [texts]))
    assert list(map(unguard_formula, header)) == list(map(unguard_formula, row)) == texts


@pytest.mark.parametrize("text", FORMULAS[:-1])
def test_csv_guards_formulas_in_cells_and_headers(text):
    assert read_csv(write_csv([text], [[text]])) == [[f"'{text}"]] * 2


@pytest.mark.parametrize("text", ["-0.10", "+3", "-1e-05", "O'Neil", "'tis", "a=b", ""])
def test_harmless_text_is_left_alone(text):
    assert guard_formula(text) == unguard_formula(text) == text


def test_csv_cells():
    assert read_csv(write_csv("abcdefg", TYPED))[1] == [
        *("007", "3", "0.5", "-0.10", "true", "2026-03-01T12:00:00.000000+02:00", "")
    ]


def test_json_lines_keep_types_and_need_no_guard():
    lines = b"".join(write_jsonl("abcdefg", [*TYPED, ["=1+1\u2028\n"] * 7])).decode().splitlines()
    typed, text = (list(json.loads(line).values()) for line in lines)
    assert typed == ["007", 3, 0.5, -0.1, True, "2026-03-01T12:00:00.000000+02:00", None]
    assert text == ["=1+1\u2028\n"] * 7


def test_workbook_keeps_types():
    row = read_sheet(write_xlsx("abcdefg", TYPED))[1]
    assert [cell.value for cell in row] == [
        *("007", 3, 0.5, -0.1, True, "2026-03-01T12:00:00.000000+02:00", None)
    ]


def test_workbook_holds_any_text_as_text():
    texts = [*FORMULAS, "bell\x07", "_x0041_", 'two\n"lines"']
    for row in read_sheet(write_xlsx(texts, [texts])):
        assert [(cell.data_type, unescape(cell.value)) for cell in row] == [("s", t) for t in texts]


def test_workbook_refuses_what_excel_would_cut():
    with pytest.raises(Refusal, match="32,767 characters"):
        write_xlsx(["note"], [["x" * 32_768]])
    check_fits(rows=1_048_575, columns=16_384)
    for rows, columns in [(1_048_576, 1), (1, 16_385)]:
        with pytest.raises(Refusal, match="CSV"):
            check_fits(rows=rows, columns=columns)


@pytest.mark.parametrize("write", [write_csv, write_jsonl])
def test_text_formats_start_before_the_rows_end(write):
    assert next(write(["n"], ([number] for number in count())))


@given(st.lists(st.sampled_from(["a", "a_2", "a_3", "a_2_2", "b"]), max_size=8))
def test_column_names_are_distinct_and_first_uses_keep_theirs(names):
    columns = ExportTable([Field(name, "string", "") for name in names], (), 0).columns
    assert len(set(columns)) == len(names)
    assert all(columns[names.index(name)] == name for name in names)


def test_writers_load_without_django():
    code = "import sys, survey.exports.writers; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
