"""Writing a command's output file whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from survey.rules.refusal import Refusal


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read. It takes the place of `path` once it is complete."""
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise Refusal(f"{path} is not a file. Give the name of a file to write.")
    if not target.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}.")
    descriptor, draft = tempfile.mkstemp(prefix=".likewise-", suffix=".part", dir=target.parent)
    try:
        with os.fdopen(descriptor, "w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(target)
    finally:
        Path(draft).unlink(missing_ok=True)
