import csv
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from survey.importers.reader import Problems, limits, read_table, unpacked
from survey.rules.formulas import guard_formula
from survey.rules.refusal import Refusal
from tests.support.zips import zipped

CLEAN = 'id,name,score\n007,"José, Jr",1.5\nNA,Müller €,1234.25\n'
SEMICOLONS = "id;name;score\n007;José, Jr;1,5\nNA;Müller €;1.234,25\n"
TABS = "id\tname\tscore\n007\tJosé, Jr\t1.5\nNA\tMüller €\t1,234.25\n"


def workbook(*sheets):
    book = Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def numbers(text, name="x"):
    problems = Problems()
    read = read_table(text.encode()).numbers(name, problems)
    problems.refuse()
    return read


ROWS = [["id", "name", "score"], ["007", "José, Jr", 1.5], ["NA", "Müller €", 1234.25]]
AS_SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": TABS.encode("utf-16"),
    "Windows-1252": SEMICOLONS.encode("cp1252"),
    "declared separator": f"sep=;\n{SEMICOLONS}".encode(),
    "Windows line ends": CLEAN.replace("\n", "\r\n").encode(),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "title rows": f"My cases,,\nExported,2024-05-01\n\n{CLEAN}".encode(),
    "blank rows": CLEAN.replace("\n", "\n,,\n\n").encode(),
    "trailing columns": CLEAN.replace("\n", ",,\n").encode(),
    "stray spaces": ' ID ,Name,score\n007 , "José, Jr" ,1.5\xa0\nNA,Müller €, 1234.25'.encode(),
    "footer": f"{CLEAN}Total,,1235.75\n\nSource: made up\n".encode(),
    "workbook": workbook(ROWS),
    "zipped": zipped({"export/cases.csv": CLEAN.encode(), "readme.txt": b"Hello"}),
    "zipped workbook": zipped({"cases.xlsx": workbook(ROWS)}),
    "workbook with notes first": workbook([["Read me"]], [["Title"], [], *ROWS]),
}


@pytest.mark.parametrize("content", AS_SAVED.values(), ids=AS_SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    table = read_table(content)

    assert [name.lower() for name in table.names] == ["id", "name", "score"]
    assert table.column("id") == ["007", "NA"]
    assert table.column("name") == ["José, Jr", "Müller €"]
    assert table.numbers("score", Problems()) == [1.5, 1234.25]


@given(
    st.lists(st.text("ab1 ,;\t\"'=-@\né€−文", min_size=1).map(str.strip), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_exported_text_comes_back(texts, delimiter, encoding):
    writer = csv.writer(file := io.StringIO(), delimiter=delimiter)
    writer.writerows(
        [["id", "text", "n"], *([n, guard_formula(t), n] for n, t in enumerate(texts))]
    )

    assert read_table(file.getvalue().encode(encoding)).column("text") == texts


@given(st.binary(max_size=60) | st.text('a1,;"\r\n ', max_size=30).map(str.encode))
def test_any_bytes_give_a_rectangle_or_a_refusal(content):
    try:
        table = read_table(content)
    except Refusal:
        return
    assert {len(cells) for cells in table.columns.values()} == {len(table)}


def test_errors_name_the_row_as_a_spreadsheet_shows_it():
    with pytest.raises(Refusal) as refusal:
        numbers('Title\n\nid,x\n"two\nlines",abc\n\n3,4\n5,inf\n')

    assert refusal.value.reasons == (
        "Row 4, column “x”: “abc” is not a number.",
        "Row 7, column “x”: “inf” is not a number.",
    )


def test_one_fault_in_every_row_does_not_flood_the_refusal():
    with pytest.raises(Refusal) as refusal:
        numbers("id,x\n" + "1,abc\n" * 100)

    assert refusal.value.reasons[5:] == ("And 95 more.",)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,x\n1,?\n2,NA\n3,\n4,−2\n", [None, None, None, -2]),
        ("id,x\n1,1.500\n", [1.5]),
        ("id;x\n1;1,500\n", [1.5]),
        ('id,x\n1,"£41,000"\n2,-£3\n3,£-4.50\n4,7\n', [41000, -3, -4.5, 7]),
        ("id;x\n1;CHF 1'200.50\n2;3 CHF\n", [1200.5, 3]),
        ('id,x\n1,"1,500"\n2,2.5\n', [1500, 2.5]),
        ("id;x;y\n1;1.500;2,5\n", [1500]),
    ],
)
def test_numbers(text, expected):
    assert numbers(text) == expected


@pytest.mark.parametrize("text", ['id,x\n1,"1,500"\n', "id;x\n1;1.500\n"])
def test_a_number_with_two_readings_is_refused(text):
    with pytest.raises(Refusal, match="could be a decimal or have a thousands separator"):
        numbers(text)


@pytest.mark.parametrize(
    "content",
    [b"id,x\n5.6E+23,1\n", b"id;x\n5,6E+23;1\n", workbook([["id", "x"], [56 * 10**22, 1]])],
)
def test_ids_that_a_spreadsheet_mangled_are_refused(content):
    read_table(content).ids("id", problems := Problems())

    with pytest.raises(Refusal, match=r"Row 2.*a spreadsheet turned into a number"):
        problems.refuse()


def test_columns_with_one_name_are_read_only_if_they_agree():
    table = read_table(b"a,a,b,B\n1,1,2,3\n")

    assert table.column("a") == ["1"]
    with pytest.raises(Refusal, match="Several columns are headed “b”"):
        table.column("b")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n\x00\x00", "not a table"),
        (b"PK\x03\x04 cut short", "damaged"),
        (zipped({"a.csv": b"a,b", "b.csv": b"a,b"}), "several tables: “a.csv”, “b.csv”"),
        (zipped({"a.pdf": b"%PDF"}), "This one has 0"),
        (zipped({"a.csv": zipped({"a.csv": b"a,b"})}), "within a zip file"),
        (b"$FL2@(#) cut short", "SPSS or Stata file is damaged"),
        (b"<stata_dta><header>", "SPSS or Stata file is damaged"),
        (b"\xd0\xcf\x11\xe0", "old or a password-protected workbook"),
        (b'a,b\n1,"open\n2,x\n', "Row 2 has a quotation mark"),
        (b"a,b\n1,x\n2,y, z\n3,w\n", "Row 3, column “3”: “z” has no header"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(content, reason):
    with pytest.raises(Refusal, match=reason):
        read_table(content)


@pytest.mark.parametrize("content", [CLEAN.encode(), workbook(ROWS)], ids=["csv", "xlsx"])
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_limits(monkeypatch, limit, content):
    monkeypatch.setattr(limits, limit, 2)

    with pytest.raises(Refusal, match="over the limit"):
        read_table(content)


def test_a_workbook_that_unpacks_to_something_huge_is_not_unpacked():
    content = io.BytesIO(workbook(ROWS))
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b" " * 12_000_000)

    with pytest.raises(Refusal, match="unpacks to 12 MB"):
        read_table(content.getvalue())


@pytest.mark.parametrize("mark", "\t;|")
def test_separators_inside_a_quoted_cell_do_not_outvote_the_real_one(mark):
    question = "Read this:" + f"\n{mark}one{mark}two" * 12
    table = read_table(f'id,first,second\n"Response","{question}",Again\na,yes,no\n'.encode())

    assert table.column("second") == ["Again", "no"]


def test_a_workbooks_cells_read_as_the_sheet_shows_them():
    book = Workbook()
    book.active.append(["id", "text", "rate", "pay"])
    book.active.append([1, "One_x000D_\ntwo", 0.0725, 41000])
    book.active["C2"].number_format, book.active["D2"].number_format = "0.00%", "#,##0 [$€-407]"
    book.save(content := io.BytesIO())
    table = read_table(content.getvalue())

    assert table.column("text") == ["One\ntwo"]
    assert [table.numbers(name, Problems()) for name in ("rate", "pay")] == [[7.25], [41000]]
    assert [table.unit(name) for name in ("rate", "pay")] == ["%", "€"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_json_file_of_records_is_a_table(encoding):
    text = (
        '[{"id": 12345678901234567890, "x": 1.50, "more": {"a": [true]}}, {"id": "é", "x": null}]'
    )
    table = read_table(text.encode(encoding))

    assert table.columns == {
        "id": ["12345678901234567890", "é"],
        "x": ["1.50", ""],
        "more": ['{"a": [true]}', ""],
    }
    assert unpacked(table)[0].columns["more"] == ["true", ""]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"a": 1},\n{"a": ', "is JSON, and is damaged at line 2"),
        ("[[1, 2], [3, 4]]", "not a list of records"),
        ("[" * 100_000, "is JSON, and is damaged"),
        ("[]", "no rows"),
    ],
    ids=["cut short", "lists", "deep", "empty"],
)
def test_other_json_is_named_as_such(text, cause):
    with pytest.raises(Refusal, match=cause):
        read_table(text.encode())
