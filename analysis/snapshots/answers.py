"""A snapshot's content, and its file format. No Django."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from analysis.snapshots.pseudonyms import give_pseudonyms
from survey.rules.comparisons import Compared
from survey.rules.instrument import Instrument
from survey.rules.meaning import changes_of_meaning
from survey.rules.questions import Question

LOST_COLUMNS = ("protocol_version", "condition", "count")
COMPARISON_COLUMNS = ("participant", *Compared._fields[:8])


@dataclass(frozen=True)
class Answers:
    """The included participants and their judgments, each sorted by pseudonym.

    Attributes
    ----------
    participants
        Indexed by participant: `origin`, `condition`, `seconds`, `protocol_version`, `arrival`
        (their place in the order of starting), and `background`, a dict of background answers and
        demographics.
    showings
        A row per judgment, repeats included: `participant`, `case`, `showing`, `position`,
        `seconds`, and a column of stored answers for each question.
    tasks
        For each of those rows, its task's number, or NaN if it was shown alone.
    shown
        For each of those rows, what else the participant saw, in whichever of the columns that
        `survey.rules.shown` names apply to the study.
    comparisons
        A row per pair or triplet, repeats included, with `COMPARISON_COLUMNS` as `Compared` has
        them. A pair's `anchor` is missing.
    versions
        The instrument of each version of the protocol. The last is `instrument`.
    lost
        With `LOST_COLUMNS`: how many people started and are not included, where the participants
        are in several conditions.
    ids
        Each pseudonym's own id. No number may depend on these, and a result gets them as it is
        stored.
    """

    instrument: Instrument
    participants: pd.DataFrame
    showings: pd.DataFrame
    tasks: pd.Series
    shown: pd.DataFrame = field(default_factory=pd.DataFrame)
    comparisons: pd.DataFrame = field(default_factory=lambda: _comparisons({}))
    versions: dict[int, Instrument] = field(default_factory=dict)
    lost: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=LOST_COLUMNS))
    ids: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        data = json.loads(content)
        pseudonyms = give_pseudonyms(data)
        showings = _frame(data["judgments"], ["seconds", "position"])
        instrument, history = Instrument.parse(data["instrument"]), data.get("study_history", {})
        people = _frame(data["participants"], ["seconds"]).set_index("participant")
        people["protocol_version"] = history.get("protocol_version", 1)
        people["arrival"] = history.get("arrival", range(len(people)))
        earlier = {int(n): Instrument.parse(one) for n, one in history.get("earlier", {}).items()}
        return cls(
            instrument=instrument,
            participants=people,
            showings=showings,
            tasks=pd.Series(data.get("tasks", {}).get("task"), showings.index, dtype=float),
            shown=pd.DataFrame(data.get("shown", {}), showings.index),
            comparisons=_comparisons(data.get("comparisons", {})),
            versions=earlier | {history.get("version", 1): instrument},
            lost=pd.DataFrame(history.get("lost"), columns=LOST_COLUMNS),
            ids={pseudonym: key for key, pseudonym in pseudonyms.items()},
        )

    @property
    def judgments(self) -> pd.DataFrame:
        """What analyses use: first showings, and a profile in every task where it stood."""
        return self.showings[(self.showings["showing"] == 1) | self.tasks.notna()]

    @property
    def has_tasks(self) -> bool:
        return bool(self.tasks.notna().any())

    @property
    def has_imported_tasks(self) -> bool:
        return self.has_tasks and not self.instrument.has_tasks

    @property
    def has_imported(self) -> bool:
        """Whether anyone answered elsewhere, so that what they were shown is not known."""
        return bool((self.participants["origin"] == "imported").any())

    @property
    def changes(self) -> list[dict[str, Any]]:
        """Each earlier version that meant something else: its number, its people, and how."""
        people, now = self.participants["protocol_version"], self.instrument.without_pay()
        rows = []
        for version, count in sorted(people.value_counts().items()):
            found = changes_of_meaning(self.versions[version].without_pay(), now)
            if texts := [change.text for change in found if change.effect != "rescores"]:
                rows.append({"version": version, "participants": count, "changes": texts})
        return rows

    def numbers(self, question: Question | None, *, showing: int = 1) -> pd.DataFrame:
        """`participant`, `case` and `value`. It is empty if nobody answered such a question."""
        shown = self.showings[self.showings["showing"] == showing]
        values = values_of(shown, question) if question else float("nan")
        return shown[["participant", "case"]].assign(value=values).dropna().reset_index(drop=True)


def values_of(judgments: pd.DataFrame, question: Question) -> pd.Series:
    """Each judgment's answer as a number, or NaN."""
    given = judgments[question.key]
    return given.map({one: question.value(one) for one in given.dropna().unique()}).astype(float)


def to_json(
    instrument: Instrument,
    participants: dict[str, list[Any]],
    judgments: dict[str, list[Any]],
    tasks: dict[str, list[int | None]],
    shown: dict[str, list[Any]],
    comparisons: dict[str, list[Any]],
    history: dict[str, Any],
) -> bytes:
    """The file's content from tables given column by column. Equal answers give equal bytes."""
    data = {
        "format_version": 2 if history else 1,
        "instrument": instrument.for_analysis().plain(),
        "participants": participants,
        "judgments": judgments,
    }
    if any(task is not None for task in tasks["task"]):
        data["tasks"] = tasks
    if shown := {name: own for name, own in shown.items() if any(v is not None for v in own)}:
        data["shown"] = shown
    if comparisons["participant"]:
        data["comparisons"] = comparisons
    if history:
        data["study_history"] = history
    return dump(data)


def without_pay(content: bytes) -> bytes:
    """The file that the same answers would give in an unpaid study.

    It is ASCII with sorted keys, so the instrument comes first and the rest may be cut short.
    """
    text = content.decode()
    start = text.index('"instrument":') + len('"instrument":')
    stored, end = json.JSONDecoder().raw_decode(text, start)
    return content[:start] + dump(Instrument.parse(stored).without_pay().plain()) + content[end:]


def dump(data: dict[str, Any]) -> bytes:
    return json.dumps(data, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()


def _comparisons(columns: dict[str, list[Any]]) -> pd.DataFrame:
    return _frame(
        {name: columns.get(name, []) for name in COMPARISON_COLUMNS}, ["seconds", "position"]
    )


def _frame(columns: dict[str, list[Any]], floats: list[str]) -> pd.DataFrame:
    return pd.DataFrame(columns).astype(dict.fromkeys(floats, float))
