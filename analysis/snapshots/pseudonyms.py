"""Putting participants in an order, and under names, that owe nothing to their ids. No Django.

Folds and random draws follow people's order, so a package must keep it. Analyses therefore see
people ordered by a hash of their own answers, which is the same on every installation, and tells
the reader of a package nothing new.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from itertools import chain, groupby
from typing import Any

from survey.rules.instrument import Instrument

Columns = dict[str, list[Any]]


def give_pseudonyms(data: dict[str, Any]) -> dict[str, str]:
    """Reorder and rename the people in a snapshot's content, in place. Returns each id's pseudonym.

    Pseudonyms sort in the new order, so giving them a second time changes nothing.
    """
    people, history = data["participants"], data.get("study_history", {})
    keys, digests = people["participant"], _digests(data)
    # Those who answered alike can change places without changing any result.
    backgrounds = [json.dumps(known, sort_keys=True) for known in people["background"]]
    order = sorted(range(len(keys)), key=lambda place: (digests[place], backgrounds[place]))
    width = len(str(len(keys)))
    names = {keys[place]: f"p{number:0{width}}" for number, place in enumerate(order, 1)}

    for tables in _answer_tables(data):
        rows = _rows_by_person(tables[0]["participant"])
        in_order = [rows[key] for key in names if key in rows]
        for table in tables:
            for name, column in table.items():
                table[name] = list(chain.from_iterable(column[own] for own in in_order))
        tables[0]["participant"] = [names[key] for key in tables[0]["participant"]]
    for name, column in people.items():
        people[name] = [column[place] for place in order]
    people["participant"] = list(names.values())
    if history:
        history["protocol_version"] = [history["protocol_version"][place] for place in order]
        arrivals = [history["arrival"][place] for place in order]
        history["arrival"] = _without_file_order(arrivals, people["origin"])
    return names


def _digests(data: Mapping[str, Any]) -> list[bytes]:
    """For each person, a hash of only such things as every package holds."""
    people, history = data["participants"], data.get("study_history", {})
    keys = people["participant"]
    versions = history.get("protocol_version", [1] * len(keys))
    facts = zip(people["origin"], people["condition"], people["seconds"], versions, strict=True)
    hashes = {
        key: hashlib.sha256(json.dumps(own).encode()) for key, own in zip(keys, facts, strict=True)
    }
    judgments, texts = data["judgments"], free_text_keys(data)
    published = judgments | {key: list(map(bool, judgments[key])) for key in texts}
    for tables in _answer_tables({**data, "judgments": published}):
        columns = [one[name] for one in tables for name in sorted(one) if name != "participant"]
        for key, own in _rows_by_person(tables[0]["participant"]).items():
            hashes[key].update(json.dumps([column[own] for column in columns]).encode())
    return [one.digest() for one in hashes.values()]


def free_text_keys(data: Mapping[str, Any]) -> list[str]:
    """The questions about a case that people answer in their own words."""
    parts = Instrument.parse(data["instrument"]).case_parts
    return [part.key for part in parts if part.is_free_text]


def _answer_tables(data: Mapping[str, Any]) -> list[list[Columns]]:
    """Each list's tables have the same rows, and its first says whose they are."""
    judgments = [data[name] for name in ("judgments", "tasks", "shown") if name in data]
    return [judgments, [data["comparisons"]]] if "comparisons" in data else [judgments]


def _rows_by_person(owners: Sequence[str]) -> dict[str, slice]:
    """A snapshot keeps each person's rows together."""
    rows, start = {}, 0
    for key, own in groupby(owners):
        rows[key] = slice(start, start + len(list(own)))
        start = rows[key].stop
    return rows


def _without_file_order(arrivals: Sequence[int], origins: Sequence[str]) -> list[int]:
    """Imported people arrived in the order of their file, which is often that of their ids."""
    people = list(zip(arrivals, origins, strict=True))
    turns = iter(sorted(turn for turn, origin in people if origin == "imported"))
    return [next(turns) if origin == "imported" else turn for turn, origin in people]
