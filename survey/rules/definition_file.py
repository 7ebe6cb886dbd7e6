from typing import IO

from survey.rules.definition import MAX_CHARACTERS, StudyDefinition, read_definition
from survey.rules.refusal import Refusal

MAX_BYTES = 4 * MAX_CHARACTERS  # UTF-8 takes up to four for a character


def read_definition_file(file: IO[bytes]) -> StudyDefinition:
    content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise Refusal(f"A study definition may have up to {MAX_CHARACTERS:,} characters.")
    try:
        return read_definition(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Refusal("A study definition must be a text file saved as UTF-8.") from None
