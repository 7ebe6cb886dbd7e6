"""What a package says of its participants: no more than its analyses need, unless asked."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from analysis.jobs.results import MAIN_FILE, Result, renamed
from analysis.models import Job
from analysis.snapshots.answers import dump
from analysis.snapshots.pseudonyms import free_text_keys, give_pseudonyms
from survey.models import Origin

# The parameters by which a kind lets the researcher choose something of people's background.
TRAIT_PARAMETERS = ("by", "compare_by")
# It stands for each answer in someone's own words, since a summary counts those.
LEFT_OUT = "(left out)"


def for_publishing(content: bytes, jobs: Iterable[Job]) -> tuple[bytes, dict[str, str]]:
    """A snapshot's file without what these jobs do not read, and any pseudonyms that it gives."""
    data = json.loads(content)
    people, judgments = data["participants"], data["judgments"]
    # Those who answered here have random ids already.
    has_imported = Origin.IMPORTED in people["origin"]
    names = give_pseudonyms(data) if has_imported else {}

    traits = {job.parameters.get(name) for job in jobs for name in TRAIT_PARAMETERS}
    people["background"] = [
        {name: value for name, value in known.items() if name in traits}
        for known in people["background"]
    ]
    for key in free_text_keys(data):
        judgments[key] = [text and LEFT_OUT for text in judgments[key]]
    if has_imported:
        give_pseudonyms(data)  # again, since background orders those who answered alike
        # An import lists its cases as it meets them, which would show who came first in the file.
        earlier = data.get("study_history", {}).get("earlier", {})
        for instrument in (data["instrument"], *earlier.values()):
            instrument.get("sample", {}).get("cases", []).sort()
    return dump(data), names


@dataclass(frozen=True)
class PublishedResult(Result):
    """A result as it would be if the participants had had these `names`."""

    names: Mapping[str, str] = field(default_factory=dict)

    def file(self, name: str) -> bytes:
        if name == MAIN_FILE and self.names:
            return json.dumps(self._content).encode()
        return super().file(name)

    @cached_property
    def _content(self) -> dict[str, Any]:
        content = super()._content
        if not self.names:
            return content
        return content | {"tables": renamed(content["tables"], self.names)}
