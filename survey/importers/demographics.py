"""Reading what a file says about participants, without anything that would identify them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from survey.importers.judgments.tools.qualtrics import qualtrics
from survey.importers.reader import (
    File,
    InputTable,
    Problems,
    fold,
    skipped_rows,
    unpacked,
    words_of,
)
from survey.importers.row_filter import EVERY_ROW, RowFilter
from survey.rules.instrument import RESERVED_KEYS
from survey.rules.questions.text import MAX_TEXT_ANSWER
from survey.rules.refusal import Refusal

MAX_TRAITS = 200
REVOKED = "CONSENT_REVOKED"

_IDENTIFYING = re.compile(
    r"\b(id|pid|uid|ip|url|address|e ?mail|phone|(sur|user)?name|(post|zip)? ?code|zip|token"
    r"|latitude|longitude|dob|date of birth)s?\b"
)
# About the submission rather than the person.
_PAPERWORK = re.compile(r".* at|.*date( ?time)?|time taken|total (approvals|rejections)")
_IDENTIFIER = re.compile(r"[0-9a-f]{24}|\S+@\S+\.\w+|\d{1,3}(\.\d{1,3}){3}|https?://\S+", re.I)
_NO_VALUE = {"", "NA", "N/A", "DATA_EXPIRED", "DATA EXPIRED", REVOKED, "CONSENT REVOKED"}
_OUR_VERDICTS = ("flags", "reason_by_hand")  # in an export of participants


@dataclass(frozen=True)
class Demographics:
    traits: list[str]
    left_out: list[str]
    # By the file's id for each person. None for someone who revoked their consent.
    people: dict[str, dict[str, str] | None]
    # The ids of the person and of any submission, in each row that says so.
    revoked: list[tuple[str, str]] = field(default_factory=list)
    wording: dict[str, str] = field(default_factory=dict)  # the traits' questions
    skipped: list[str] = field(default_factory=list)


def is_trait(table: InputTable, name: str) -> bool:
    words = " ".join(words_of(name))
    if _IDENTIFYING.search(words) or _PAPERWORK.fullmatch(words):
        return False
    is_our_export = all(one in table.columns for one in _OUR_VERDICTS)
    is_reserved = fold(name).replace(" ", "_") in RESERVED_KEYS or (
        is_our_export and (name in _OUR_VERDICTS or _is_about_question(table, name))
    )
    cells = set(table.columns[name])
    if is_reserved or any(len(cell) > MAX_TEXT_ANSWER for cell in cells):
        return False
    return not any(map(_IDENTIFIER.fullmatch, cells))


def _is_about_question(table: InputTable, name: str) -> bool:
    """Whether it says if a question of the export was shown, or in what order its rows were."""
    key, _, aspect = name.rpartition("_")
    if aspect == "shown":
        return any(one != name and f"{one}_".startswith(f"{key}_") for one in table.names)
    return aspect == "order" and key in table.columns


def is_revoked(cell: str) -> bool:
    return fold(cell) == fold(REVOKED)


def read_trait(cell: str) -> str | None:
    if len(cell) > MAX_TEXT_ANSWER:
        raise ValueError(f"is over {MAX_TEXT_ANSWER:,} characters long")
    if _IDENTIFIER.fullmatch(cell):
        raise ValueError("would identify the person. Leave the column out")
    return None if cell in _NO_VALUE else cell


def wording_of(table: InputTable, names: Iterable[str]) -> dict[str, str]:
    """The question behind each of these columns, where the file gives one."""
    texts = {name: " ".join(table.texts.get(name, "").split())[:1_000] for name in names}
    return {name: text for name, text in texts.items() if text not in ("", name)}


def read_demographics(
    table: InputTable, rows: RowFilter = EVERY_ROW, derived: Collection[str] = ()
) -> Demographics:
    """Prolific's demographic export, or any table with a row for each participant."""
    export = qualtrics(File("", table))
    table = rows.applied(unpacked(export.table if export else table)[0])
    id_column = table.require(
        "Participant id", "PROLIFIC_PID", "participant", "Submission id", "WorkerId", "ResponseId"
    )
    traits = [
        name for name in table.names if name not in (id_column, *derived) and is_trait(table, name)
    ]
    if not 0 < len(traits) <= MAX_TRAITS:
        raise Refusal(
            f"The file needs from 1 to {MAX_TRAITS} columns that describe participants.",
            code="too_many_columns",
            field="file",
        )
    problems = Problems()
    ids = table.ids(id_column, problems)
    values = {name: table.read(name, read_trait, problems) for name in traits}
    people: dict[str, dict[str, str] | None] = {}
    column, revoked = table.find("Submission id", "Session id"), []
    for place, who in enumerate(ids):
        known = people.setdefault(who, {})
        cells = (table.columns[name][place] for name in traits)
        if any(map(is_revoked, cells)):
            revoked.append((who, table.columns[column][place] if column else ""))
            known = people[who] = None
        if known is None:
            continue
        for name in traits:
            if (value := values[name][place]) and known.setdefault(name, value) != value:
                why = "differs from what another row says of the same participant"
                problems.add(table.rows[place], name, value, why)
    problems.refuse()
    left_out = [name for name in table.names if name not in (id_column, *traits)]
    return Demographics(
        traits, left_out, people, revoked, wording_of(table, traits), skipped_rows(table.skipped)
    )
