"""Reading who each row belongs to, and what it says about them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from survey.importers.judgments.cells import Cells
from survey.importers.judgments.fields import PERSON_FIELDS, PROLIFIC_ID
from survey.importers.judgments.sheet import Arrangement
from survey.importers.judgments.tools.export import NOT_DATA
from survey.importers.reader import quoted
from survey.rules.comparisons import Compared
from survey.rules.records import CaseAnswers
from survey.rules.refusal import Refusal
from survey.rules.shown import model_key, model_name

Occasion = tuple[str, int]  # a case, and which showing of it
# Finds or starts a person, from the file's id for them and their recruiter's. Either may be "".
Roster = Callable[[str, str], "Person"]


@dataclass(eq=False)
class Person:
    key: str
    recruiter_id: str = ""
    judgments: dict[Occasion, CaseAnswers] = field(default_factory=dict)
    stored: dict[Occasion, CaseAnswers] = field(default_factory=dict)  # those before this import
    comparisons: list[Compared] = field(default_factory=list)  # only those that the files add
    is_fixed: bool = False  # they answered here, so a file can only repeat what they said
    is_withdrawn: bool = False  # or erased
    is_listed: bool = False  # in a participants file, so they count even without judgments
    is_model: bool | None = None  # until the study or a file has said
    # What the files state, by the field's name.
    facts: dict[str, Any] = field(default_factory=dict)
    background: dict[str, str] = field(default_factory=dict)

    @property
    def is_simulated(self) -> bool:
        return self.facts.get("origin") == "simulated"

    @property
    def origin(self) -> str:
        """As they are stored. Whoever answered in a browser elsewhere counts as imported."""
        if self.is_model:
            return "model"
        return "simulated" if self.is_simulated else "imported"

    def added(self) -> list[CaseAnswers]:
        return [given for slot, given in self.judgments.items() if slot not in self.stored]

    def completed(self) -> list[CaseAnswers]:
        """Stored judgments to which the files add a missing answer or time."""
        return [now for slot, was in self.stored.items() if (now := self.judgments[slot]) != was]


def design_makers(everyone: Sequence[Person]) -> Sequence[Person]:
    """Those whose pages a design is made to fit. A model may have had everyone's."""
    return [person for person in everyone if not person.is_model] or everyone


def named_person(roster: Roster, key: str, recruiter_id: str = "") -> Person:
    """An id that looks like Prolific's is never the name that tables and pages use."""
    if PROLIFIC_ID.fullmatch(recruiter_id):
        recruiter_id = recruiter_id.lower()
    if PROLIFIC_ID.fullmatch(key) or key == recruiter_id:
        key, recruiter_id = "", recruiter_id or key.lower()
    person = roster(key, recruiter_id)
    if person.is_model and "origin" not in person.facts:  # as a participants file may have said
        why = f"{quoted(key)} is a language model in this study, and the file does not say so."
        raise Refusal(why, code="is_model", field="origin")
    person.is_model = bool(person.is_model)
    return person


def named_model(roster: Roster, name: str, condition: str = "") -> Person:
    key = model_key(model_name(name, condition), condition)
    model = roster(key, "")
    if model.is_model is False:
        raise Refusal(
            f"{quoted(key)} is a person in this study, so a language model needs another name. If "
            "they were imported as a person by mistake, undo that import or erase them first.",
            code="is_person",
            field="file",
        )
    model.is_model = True
    if condition:
        model.facts["condition"] = condition
    return model


def read_people(
    cells: Cells,
    found: Arrangement,
    roster: Roster,
    skipped: Counter[str],
    keys: Sequence[str] = (),
    *,
    is_listing: bool = False,
) -> list[Person | None]:
    """Each row's person, or None for a row to pass over. `keys` are for a file that has none.

    A participants file `is_listing`, and other files then call its models by their plain ids.
    """
    fields = cells.sheet.fields(PERSON_FIELDS)
    columns = {name: column for name in fields if (column := found.column_for(name))}
    if "participant" not in columns and "recruiter_id" in columns:
        columns["participant"] = columns["recruiter_id"]
    ids = cells.field("participant", columns["participant"]) if "participant" in columns else keys
    values: dict[str, Sequence[Any]] = {"participant": ids}
    for name, column in columns.items():
        if name in ("finished", "status"):
            values[name] = cells.coded(name, column, ids)
        elif name != "participant":
            values[name] = cells.field(name, column)
    background = cells.background(found)

    # A long file repeats what it says of a person in every row, so each statement is read once.
    statements: dict[tuple[Any, ...], int] = {}
    rows = zip(*values.values(), background, strict=True)
    firsts = [statements.setdefault(row, place) for place, row in enumerate(rows)]
    facts = {
        place: _settled({name: column[place] for name, column in values.items()})
        for place in statements.values()
    }
    passed_over = _attempts_given_up(facts)
    people: dict[int, Person] = {}
    for place, stated in facts.items():
        if not (key := stated.pop("participant", "")):
            continue  # and its problem is listed
        if stated.get("origin") == "preview":
            passed_over[place] = NOT_DATA
        if place in passed_over:
            continue
        recruiter_id = stated.pop("recruiter_id", "")
        if "model" in (stated.get("origin"), cells.sheet.choices.origin):
            person = named_model(roster, key, "" if is_listing else stated.get("condition", ""))
            stated["origin"], key = "model", person.key
            stated.pop("included", None)
        else:
            person = named_person(roster, key, recruiter_id)
        # The participants file is read first, so it can say this of the judgments that follow.
        if person.is_withdrawn or person.facts.get("status") == "withdrawn":
            passed_over[place] = "from people who withdrew or were erased"
            continue
        people[place] = person
        _record(person, {"id": key, **stated}, cells, columns, place)
        person.background.update(background[place])
    skipped.update(passed_over[place] for place in firsts if place in passed_over)
    return list(map(people.get, firsts))


def _settled(values: dict[str, Any]) -> dict[str, Any]:
    """One way to state each fact, without those that the row leaves open."""
    facts = {name: value for name, value in values.items() if value is not None}
    if "finished" in facts:
        facts.setdefault("status", "finished" if facts.pop("finished") == "yes" else "started")
    if "included" in facts:
        facts["included"] = facts["included"] == "yes"
    if "minutes" in facts:
        facts.setdefault("duration", round(facts.pop("minutes") * 60, 6))
    if facts.get("status") == "started":
        facts.pop("finished_at", None)  # a survey tool gives every row an end
    return facts


def _attempts_given_up(facts: Mapping[int, dict[str, Any]]) -> dict[int, str]:
    """Unfinished rows of someone who finished in another, or who tried again later."""
    attempts: dict[str, list[int]] = {}
    for place, stated in facts.items():
        if "recruiter_id" in stated:
            attempts.setdefault(stated["recruiter_id"], []).append(place)
    given_up: list[int] = []
    for places in attempts.values():
        unfinished = [place for place in places if facts[place].get("status") == "started"]
        given_up += unfinished[:-1] if unfinished == places else unfinished
    return dict.fromkeys(given_up, "that are unfinished attempts of people who tried again")


def _record(
    person: Person, facts: dict[str, Any], cells: Cells, columns: dict[str, str], place: int
) -> None:
    sources = {"id": "recruiter_id", "status": "finished", "duration": "minutes"}
    for name, value in facts.items():
        earlier = person.facts.setdefault(name, value)
        if earlier == value or (name == "id" and earlier.lower() == value.lower()):
            continue
        if name == "id" and "recruiter_id" not in columns:
            continue  # the same person, by their key here and by their Prolific id elsewhere
        column = columns.get(name) or columns[sources[name]]
        why = (
            f"is also the recruiter id of {quoted(earlier)}. Delete one of the two responses"
            if name == "id"
            else "differs from what another row says of the same participant"
        )
        cells.fault(place, column, why)
