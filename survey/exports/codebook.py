from collections.abc import Mapping

from survey.exports.table import Cell, ExportTable, Field

FIELDS = [
    Field("table", "string", "The table that has the column."),
    Field("column", "string", "The column’s name."),
    Field("type", "string", "string, integer, number, boolean or datetime."),
    Field("description", "string", "What the column holds. For a question, its words."),
    Field("value", "string", "One of the column’s options. Empty in the column’s own row."),
    Field("label", "string", "What that option means, or how it was shown."),
]


def codebook_of(tables: Mapping[str, ExportTable]) -> ExportTable:
    """A row for each column of these tables and of this one, then one for each of its options."""
    rows: list[tuple[Cell, ...]] = []
    for name, table in {**tables, "codebook": ExportTable(FIELDS, (), 0)}.items():
        for column, field in zip(table.columns, table.fields, strict=True):
            about = (name, column, field.type, field.description)
            rows += [(*about, *option) for option in [(None, None), *field.options.items()]]
    return ExportTable(FIELDS, rows, len(rows))
