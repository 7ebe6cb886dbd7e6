"""Matching a file's ids to the case set's."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from survey.importers.reader import BadCell, check_id, quoted

_DECIMALS = re.compile(r"(?<=\d)[.,]0{1,2}$")  # as pandas and spreadsheets give whole numbers


class CaseIds:
    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = {key: key for key in keys}
        alike = Counter(key.casefold() for key in self._keys)
        self._folded = {key.casefold(): key for key in self._keys if alike[key.casefold()] == 1}
        whole = {key: _DECIMALS.sub("", key) for key in self._keys if _DECIMALS.search(key)}
        shared = Counter(whole.values())
        self._whole = {number: key for key, number in whole.items() if shared[number] == 1}
        self._padded = {key.lstrip("0"): key for key in self._keys if key.startswith("0")}

    def find(self, text: str) -> str | None:
        found = self._keys.get(text) or self._folded.get(text.casefold())
        whole = _DECIMALS.sub("", unicodedata.normalize("NFKC", text))
        return found or self._keys.get(whole) or self._whole.get(whole)

    def require(self, text: str) -> str:
        if found := self.find(text):
            return found
        if padded := self._padded.get(check_id(text)):
            raise ValueError(
                f"is not in the case set, though {quoted(padded)} is. "
                "A spreadsheet may have dropped the zeros"
            )
        raise BadCell("is not in the case set", code="unknown_case")
