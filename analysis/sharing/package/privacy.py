"""What a package says of its participants: no more than its analyses need, unless asked."""

import json
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from analysis.jobs.kinds import find_kind
from analysis.jobs.results import MAIN_FILE, Result, renamed
from analysis.models import Job
from analysis.snapshots.answers import dump
from analysis.snapshots.pseudonyms import free_text_keys, give_pseudonyms
from survey.models import Origin
from survey.rules.instrument import Instrument

# The parameters by which a kind lets the researcher choose something of people's background.
TRAIT_PARAMETERS = ("by", "compare_by")
# It stands for each answer in someone's own words, since a summary counts those.
LEFT_OUT = "(left out)"


class Published(NamedTuple):
    content: bytes
    names: dict[str, str]  # any pseudonyms that it gives
    background: set[str]  # the keys that it keeps


def for_publishing(content: bytes, jobs: Iterable[Job]) -> Published:
    """A snapshot's file without what these jobs do not read."""
    data = json.loads(content)
    people, judgments = data["participants"], data["judgments"]
    # Those who answered here have random ids already.
    has_imported = Origin.IMPORTED in people["origin"]
    names = give_pseudonyms(data) if has_imported else {}

    traits = _background_read(jobs, Instrument.parse(data["instrument"]))
    people["background"] = [
        {name: value for name, value in known.items() if name in traits}
        for known in people["background"]
    ]
    for key in free_text_keys(data):
        judgments[key] = [text and LEFT_OUT for text in judgments[key]]
    if has_imported:
        give_pseudonyms(data)  # again, since background orders those who answered alike
        _sort_samples(data)
    return Published(dump(data), names, traits)


def models_for_publishing(content: bytes) -> bytes:
    """Language models keep their names and words, but their snapshot has the protocol too."""
    data = json.loads(content)
    _sort_samples(data)
    return dump(data)


def _sort_samples(data: dict[str, Any]) -> None:
    """An import lists its cases as it meets them, which would show who came first in the file."""
    earlier = data.get("study_history", {}).get("earlier", {})
    for instrument in (data["instrument"], *earlier.values()):
        instrument.get("sample", {}).get("cases", []).sort()


def _background_read(jobs: Iterable[Job], instrument: Instrument) -> set[str]:
    keys = set[str]()
    for job in jobs:
        keys.update(filter(None, map(job.parameters.get, TRAIT_PARAMETERS)))
        keys.update(find_kind(job.kind).reads(job.parameters, instrument))
    # A score is worked out afresh from its parts, and some of them alone would give another.
    for question in instrument.background_questions:
        parts = {part.key for part in question.parts}
        if question.has_score and parts & keys:
            keys |= parts
    return keys


@dataclass(frozen=True)
class PublishedResult(Result):
    """A result as it would be if the participants had had these `names`.

    Given the `background` that is kept, it is also as if no more had been known of them.
    """

    names: Mapping[str, str] = field(default_factory=dict)
    background: Container[str] | None = None

    def file(self, name: str) -> bytes:
        if name == MAIN_FILE and self._content != self._stored:
            return json.dumps(self._content).encode()
        return super().file(name)

    @cached_property
    def _content(self) -> dict[str, Any]:
        content = super()._content
        tables = renamed(content["tables"], self.names) if self.names else dict(content["tables"])
        if self.background is not None:
            for name in tables.keys() & find_kind(self.job.kind).describes:
                tables[name] = [row for row in tables[name] if row["question"] in self.background]
        return content | {"tables": tables}
