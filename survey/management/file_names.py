"""A command never writes one format under a name that promises another."""

from collections.abc import Container
from pathlib import Path

from survey.rules.refusal import Refusal

# Any other ending, such as a date or “.bak”, promises nothing.
KNOWN_EXTENSIONS = frozenset(
    {"doc", "docx", "odt", "rtf", "pages", "pdf", "tex", "md", "txt", "html", "htm", "epub"}
    | {"ppt", "pptx", "odp", "png", "jpg", "svg"}
    | {"csv", "tsv", "xls", "xlsx", "ods", "json", "jsonl", "xml", "yaml", "yml"}
    | {"sav", "dta", "sas7bdat", "rds", "rdata", "parquet", "feather", "sql", "sqlite", "sqlite3"}
    | {"zip", "tar", "gz", "tgz", "bz2", "xz", "zst", "7z", "rar"}
)


def extension_of(path: Path) -> str:
    return path.suffix[1:].lower()


def require_extension(path: Path, suitable: Container[str], *, advice: str) -> None:
    if (extension := extension_of(path)) in KNOWN_EXTENSIONS and extension not in suitable:
        raise Refusal(f"This command cannot write a .{extension} file. {advice}")
