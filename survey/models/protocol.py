from functools import cached_property

from django.db import models
from django.utils import timezone

from survey.models.case import CaseSet
from survey.models.study import Study
from survey.rules.instrument import Instrument


class Protocol(models.Model):
    """One version of a study's instrument. Rows are replaced or added, never edited."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="protocols")
    version = models.PositiveIntegerField()
    content = models.JSONField()
    case_keys = models.JSONField()  # the sample, or some examples of drawn profiles
    practice_keys = models.JSONField(default=list)  # none of which is in the sample
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "version"], name="protocol_version")
        ]

    def __str__(self) -> str:
        return f"{self.study}, version {self.version}"

    @cached_property
    def instrument(self) -> Instrument:
        return Instrument.parse(self.content)

    @cached_property
    def case_set(self) -> CaseSet:
        """A study that changes its case set replaces all its protocols."""
        return CaseSet.objects.get(studies=self.study_id)

    @property
    def cases_each(self) -> int:
        return self.instrument.cases_each_of(len(self.case_keys))


class NextTriplet(models.Model):
    """A triplet that the workers chose. Participants take them in order, each one once."""

    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="next_triplets")
    version = models.PositiveIntegerField()  # of the table, which each refresh replaces
    cases = models.JSONField()  # the ids of the anchor and of the two others

    def __str__(self) -> str:
        return ", ".join(self.cases)


class Choosing(models.Model):
    """Where the workers stand with an adaptive protocol."""

    protocol = models.OneToOneField(Protocol, models.CASCADE, related_name="choosing")
    version = models.PositiveIntegerField(default=0)  # of the table; an erasure moves it on too
    due_at = models.DateTimeField(default=timezone.now)  # its next turn comes no sooner
    # Why no triplets are chosen, in a sentence.
    obstacle = models.TextField(blank=True)
    # A basis tells one set of answers from another. It is empty until they have been read.
    basis = models.CharField(max_length=40, blank=True)

    accuracy = models.JSONField(null=True)  # what `held_out_accuracy` gives
    measured_basis = models.CharField(max_length=40, blank=True)
    measured_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Choosing for {self.protocol}"
