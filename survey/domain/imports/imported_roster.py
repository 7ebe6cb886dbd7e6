"""Telling which of a study's participants a file speaks of, and what it would change for them."""

import re
from datetime import datetime
from functools import cache
from typing import Any

from django.db.models.functions import Lower
from django.utils.crypto import salted_hmac

from survey.domain.fieldwork.traces import digest, id_digest
from survey.importers.doubts import Doubt, Undecided, Way
from survey.importers.judgments.cells import MAX_RECRUITER_ID_LENGTH
from survey.importers.judgments.people import Person
from survey.importers.reader import plain, quoted
from survey.models import Origin, PageAnswer, Participant, Status, Study, Trace
from survey.rules.instrument import Instrument
from survey.rules.records import CaseAnswers
from survey.rules.refusal import Refusal

_ADDRESS = re.compile(r"[^\s@]+@[^\s@]+\.\w+")
# What a file calls each fact, and the participant's field that holds it.
FACTS = {
    "status": "status",
    "condition": "condition",
    "checks_failed": "checks_failed",
    "duration": "seconds",
    "started_at": "started_at",
    "finished_at": "finished_at",
}


class StudyRoster:
    def __init__(
        self, slug: str, study: Study | None, instrument: Instrument, similar_ids: str = ""
    ) -> None:
        self._slug, self._study, self._similar_ids = slug, study, similar_ids
        self._asked = {question.key for question in instrument.background_parts}
        self.people: dict[str, Person] = {}
        self.stored: dict[str, Participant] = {}
        self._keys: dict[str, str] = {}  # by recruiter id
        self._erased: set[str] = set()  # digests
        if study:
            self._erased = set(study.traces.values_list("digest", flat=True))
            self.stored = {own.key: own for own in study.participants.all()}
            ids = study.identities.values_list(Lower("recruiter_id"), "participant__key")
            self._keys = dict(ids)
        self._recruiter_ids = {key: recruiter_id for recruiter_id, key in self._keys.items()}
        self._spellings = {plain(key): key for key in self.stored}
        self._shared = cache(lambda pairs: dict(pairs))  # few combinations of answers occur

    def __call__(self, key: str, recruiter_id: str) -> Person:
        if self._is_new_address(key):
            return self._by_address(key, recruiter_id)
        folded = recruiter_id.lower()
        key = self._keys.get(folded) or self._spelt(key) or self._pseudonym(recruiter_id)
        if key not in self.people:
            self.people[key] = self._load(key)
        if key not in self.stored and self._was_erased(key, recruiter_id):
            self.people[key] = Person(key, is_withdrawn=True)
        elif recruiter_id:
            if self._recruiter_ids.setdefault(key, folded) != folded:
                raise Refusal(
                    f"Participant {quoted(key)} is given two Prolific or worker ids.",
                    code="two_recruiter_ids",
                    field="file",
                )
            self._keys[folded], self.people[key].recruiter_id = key, recruiter_id
        return self.people[key]

    def newcomers(self) -> list[Person]:
        unknown = (person for key, person in self.people.items() if key not in self.stored)
        return [own for own in unknown if own.judgments or own.comparisons or own.is_listed]

    def changes(self, person: Person) -> dict[str, Any]:
        """A stored participant's fields that the files give another value."""
        if person.is_fixed or person.is_withdrawn or person.facts.get("status") == Status.WITHDRAWN:
            return {}
        participant = self.stored[person.key]
        stated = {FACTS[name]: value for name, value in person.facts.items() if name in FACTS}
        if person.is_simulated:
            stated["origin"] = Origin.SIMULATED
        stated["demographics"] = participant.demographics | self.traits(person)
        return {f: value for f, value in stated.items() if _differ(getattr(participant, f), value)}

    def traits(self, person: Person) -> dict[str, str]:
        """Their background, less the answers to the study's own questions."""
        return {name: value for name, value in person.background.items() if name not in self._asked}

    def has_new_answers_once(self, person: Person) -> bool:
        """Whether a file answers the questions asked once for someone who was imported without."""
        is_told = not self._asked.isdisjoint(person.background)
        if not is_told or person.is_fixed or person.key not in self.stored:
            return False
        return not PageAnswer.objects.filter(participant=self.stored[person.key]).exists()

    def _is_new_address(self, key: str) -> bool:
        """Release 1.1 took an e-mail address for a key, and those whom it stored keep theirs."""
        if not _ADDRESS.fullmatch(key):
            return False
        return not (plain(key) in self._spellings or self._was_erased(key, ""))

    def _by_address(self, address: str, recruiter_id: str) -> Person:
        """An address names someone, so it is kept apart as a recruiter's id is."""
        if not recruiter_id and len(address) > MAX_RECRUITER_ID_LENGTH:
            return self(self._pseudonym(address.lower()), "")
        return self("", recruiter_id or address.lower())

    def _spelt(self, key: str) -> str:
        first = key if key in self.stored else self._spellings.setdefault(plain(key), key)
        if first != key and not self._similar_ids:
            ways = [
                Way("One participant", "similar_ids", ["same"]),
                Way("Two", "similar_ids", ["different"]),
            ]
            how = "letter case" if first.casefold() == key.casefold() else "how they are written"
            question = f"{quoted(first)} and {quoted(key)} differ only in {how}. Who are they?"
            raise Undecided(Doubt("similar_ids", question, ways))
        return first if self._similar_ids == "same" else key

    def _was_erased(self, key: str, recruiter_id: str) -> bool:
        if not (self._study and self._erased):
            return False
        digests = digest(self._study, Trace.Of.KEY, key), id_digest(self._study, recruiter_id)
        return not self._erased.isdisjoint(digests)

    def _pseudonym(self, recruiter_id: str) -> str:
        """Keyed by the installation's secret, so that a file matches even once ids are erased."""
        keyed = salted_hmac(
            "imported participant", f"{self._slug} {recruiter_id}", algorithm="sha256"
        )
        return f"p{keyed.hexdigest()[:13]}"

    def _load(self, key: str) -> Person:
        if (participant := self.stored.get(key)) is None:
            return Person(key)
        rows = participant.judgments.order_by("pk").values_list(
            "case__key", *CaseAnswers._fields[1:]
        )
        stored = {
            (case, showing): CaseAnswers(case, self._shared(tuple(answers.items())), showing, *rest)
            for case, answers, showing, *rest in rows
        }
        return Person(
            key,
            judgments=dict(stored),
            stored=stored,
            is_fixed=participant.answered_here,
            is_model=participant.is_model,
            is_withdrawn=participant.status == Status.WITHDRAWN,
        )


def _differ(stored: Any, stated: Any) -> bool:
    """Whether values differ by more than a spreadsheet's rounding."""
    if isinstance(stored, datetime):
        return abs((stored - stated).total_seconds()) >= 1
    return abs(stored - stated) >= 1 if isinstance(stored, float) else stored != stated
