"""Reading the files that a command is given."""

from pathlib import Path

from survey.importers.reader import MAX_BYTES, InputTable, check_size, naming, read_table


def read_file(path: Path, *, has_header: bool = True) -> InputTable:
    content = read_bytes(path)
    with naming(path.name):
        return read_table(content, has_header=has_header)


def read_bytes(path: Path) -> bytes:
    with naming(path.name), path.open("rb") as file:
        check_size(path.stat().st_size)
        return file.read(MAX_BYTES + 1)  # a pipe has no size to check first
