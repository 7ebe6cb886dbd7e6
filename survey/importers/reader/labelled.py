"""The records of an SPSS or Stata file, with value labels in place of their numbers."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from survey.importers.reader.limits import check_shape
from survey.rules.columns import as_text
from survey.rules.refusal import Refusal

_SPSS = re.compile(rb"\$FL[23]")
_STATA = re.compile(rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01")


class Labelled(NamedTuple):
    records: Iterator[list[str]]
    texts: dict[str, str]
    codes: dict[str, dict[str, float]]


def is_labelled(content: bytes) -> bool:
    return bool(_SPSS.match(content) or _STATA.match(content))


def labelled_records(content: bytes) -> Labelled:
    """A value that the file declares missing is empty."""
    import pyreadstat  # here, because every process loads this module

    read = pyreadstat.read_sav if _SPSS.match(content) else pyreadstat.read_dta
    try:
        _, declared = read(
            io.BytesIO(content), metadataonly=True, user_missing=True, output_format="dict"
        )
        rows, width = declared.number_rows or 0, declared.number_columns or 0
        check_shape(rows=rows, columns=width, cells=rows * width)
        values, about = read(io.BytesIO(content), output_format="dict")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError):
        raise Refusal(
            "This SPSS or Stata file is damaged. Save it again, or as CSV.",
            code="damaged_file",
            field="file",
        ) from None

    labels = {
        name: _not_missing(own, declared.missing_ranges.get(name, ()))
        for name, own in about.variable_value_labels.items()
    }
    # Labels that repeat would merge values that the file keeps apart.
    labels = {name: own for name, own in labels.items() if len(set(own.values())) == len(own)}
    columns = [
        [name, *(labels.get(name, {}).get(value) or _text(value) for value in column)]
        for name, column in values.items()
    ]
    return Labelled(
        map(list, zip(*columns, strict=True)),
        {name: text for name, text in about.column_names_to_labels.items() if text},
        {
            name: {label: code for code, label in own.items() if not isinstance(code, str)}
            for name, own in labels.items()
        },
    )


def _not_missing(labels: dict[Any, str], ranges: Sequence[Any]) -> dict[Any, str]:
    return {
        code: label
        for code, label in labels.items()
        if not any(missing["lo"] <= code <= missing["hi"] for missing in ranges)
    }


def _text(value: Any) -> str:
    return "" if isinstance(value, float) and math.isnan(value) else as_text(value)
