"""What each import changed, so that it can be undone."""

from django.db import models
from django.utils import timezone

from survey.models.participant import Participant
from survey.models.protocol import Protocol
from survey.models.study import Study


class Import(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="imports")
    gain = models.TextField()  # what it added, in words
    # The design, if the import made the study or added this version.
    protocol = models.ForeignKey(Protocol, models.SET_NULL, null=True, related_name="+")
    made_cases = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    is_undone = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.gain


class ImportChange(models.Model):
    """One participant whom an import added, or else what they were before it."""

    made_by = models.ForeignKey(Import, models.CASCADE, related_name="changes")
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="import_changes")
    is_new = models.BooleanField()
    fields = models.JSONField(default=dict)
    judgments = models.JSONField(null=True)  # each as the values of a `CaseAnswers`

    def __str__(self) -> str:
        return f"{self.participant} in import {self.made_by_id}"
