"""Storing a model's answers as further showings of their cases."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from django.utils import timezone

from survey.domain.asking.conversations import Conversation
from survey.domain.taking_part.storing import store_answers
from survey.models import Judgment, ModelRun, Participant, Protocol
from survey.rules.asking import MAX_DRAWS
from survey.rules.comparisons import Compared
from survey.rules.records import AdvisedAnswers, CaseAnswers, PageAnswers, Record


class Recorder:
    """For whoever holds the run's lease, and so is alone in adding to these participants."""

    def __init__(self, run: ModelRun) -> None:
        self.participants = {one.condition: one for one in run.participants.all()}
        self._study = run.study
        self._taken = defaultdict[tuple[int, str], set[int]](set)
        judged = Judgment.objects.filter(participant__in=self.participants.values())
        for participant, case, showing in judged.values_list("participant", "case__key", "showing"):
            self._taken[participant, case].add(showing)

    def store(
        self, protocol: Protocol, ended: Sequence[tuple[Conversation, list[list[Record]]]]
    ) -> None:
        """Each conversation comes with the records of each of its pages."""
        answered = defaultdict[Participant, list[Record]](list)
        for conversation, pages in ended:
            participant = self.participants[conversation.condition]
            answered[participant] += self._stamped(participant, conversation, pages)
        own = [(participant.pk, records) for participant, records in answered.items()]
        store_answers(case_set=protocol.case_set, answered=own)
        for participant in answered:
            participant.save(update_fields=["pages_done", "cases_judged"])
        if ended and protocol.instrument.has_tasks and not self._study.has_tasks:
            self._study.has_tasks = True
            self._study.save(update_fields=["has_tasks"])

    def _stamped(
        self, participant: Participant, conversation: Conversation, pages: list[list[Record]]
    ) -> list[Record]:
        wanted = 2 * conversation.draw - (0 if conversation.is_reversed else 1)
        if conversation.change:
            wanted = 2 * MAX_DRAWS + 1
        stamped, showings, now = [], dict[str, int](), timezone.now()
        for records in pages:
            participant.pages_done += 1
            for record in records:
                shown = {**(record.shown or {}), **conversation.shown}
                record = record._replace(
                    position=participant.pages_done, submitted_at=now, shown=shown
                )
                if isinstance(record, Compared):
                    record = record._replace(showing=wanted)
                elif isinstance(record, CaseAnswers):
                    if not isinstance(record, AdvisedAnswers):
                        showings[record.case] = self._free(participant, record.case, wanted)
                    task = None if record.task is None else participant.pages_done
                    record = record._replace(showing=showings[record.case], task=task)
                if not isinstance(record, PageAnswers | AdvisedAnswers):
                    participant.cases_judged += 1
                stamped.append(record)
        return stamped

    def _free(self, participant: Participant, case: str, wanted: int) -> int:
        """A later one where the case stands on several pages, as a profile does."""
        taken = self._taken[participant.pk, case]
        taken.add(showing := next(one for one in count(wanted) if one not in taken))
        return showing
