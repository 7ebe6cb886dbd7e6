"""The records of a CSV or TSV file."""

import csv
import math
import re
from collections.abc import Iterator

from charset_normalizer import from_bytes

from survey.importers.reader.limits import MAX_BYTES, check_shape
from survey.rules.refusal import Refusal

# What spreadsheets and survey tools write. Among all code pages, a short file is a toss-up.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
DELIMITERS = "\t;,|"


def decoded(content: bytes) -> tuple[str, list[str]]:
    """A file's text, and a note if the encoding is a guess."""
    # A sample of one byte makes the first encoding that fits win. Judged by how much its text
    # looks like prose, a table in UTF-8 can lose to Windows-1252.
    match = from_bytes(
        content,
        cp_isolation=ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\x00" in (text := str(match)):
        raise Refusal(
            "The file is not a table that can be read. Save it as CSV (UTF-8) or xlsx.",
            code="not_a_table",
            field="file",
        )
    is_guess = match.encoding == "cp1252" and not text.isascii()
    notes = ["Read as Windows-1252. If letters look wrong, save it as UTF-8."] if is_guess else []
    return text, notes


def delimited_records(text: str) -> tuple[Iterator[list[str]], str]:
    """The records, blank ones too, and their delimiter."""
    text = text.rstrip("\x1a")  # the end-of-file mark of old Windows programs
    if declared := re.match(r'"?sep=(.)"?(\r\n?|\n)', text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = _likeliest_delimiter(text[:200_000])
    lines = max(text.count("\n"), text.count("\r"))
    check_shape(rows=lines, cells=text.count(delimiter))
    # Spaces after a closing quote would otherwise count as broken quoting.
    text = re.sub(rf'"(?<!"") +(?=[{re.escape(delimiter)}\r\n]|\Z)', '"', text)
    return _records(text, delimiter), delimiter


def _likeliest_delimiter(sample: str) -> str:
    # Here, because it takes long to import and every process loads this module.
    from clevercsv.detect_pattern import pattern_score
    from clevercsv.dialect import SimpleDialect

    # Its whole detector would guess the quoting too, which is slower and misreads more files.
    return max(DELIMITERS, key=lambda mark: pattern_score(sample, SimpleDialect(mark, '"', "")))


def _records(text: str, delimiter: str) -> Iterator[list[str]]:
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))
    csv.field_size_limit(MAX_BYTES)  # an experiment may log a whole picture in a cell
    row = 1
    try:
        for record in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            yield record
            row += 1
    except csv.Error:
        why = f"Row {row} has a quotation mark that is not closed where its cell ends."
        raise Refusal(why, code="damaged_file", field="file") from None
