"""What each import changed, so that it can be undone."""

from django.db import models
from django.utils import timezone

from survey.models.case import CaseSet
from survey.models.participant import Participant
from survey.models.protocol import Protocol
from survey.models.study import Study


class Import(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="imports")
    gain = models.TextField()  # what it added, in words
    # The design, if the import made the study or added this version.
    protocol = models.ForeignKey(Protocol, models.SET_NULL, null=True, related_name="+")
    made_study = models.BooleanField(default=False)  # or gave it a wholly new design
    made_cases = models.BooleanField(default=False)
    # The study's at the time, which an edit of its design may have replaced since.
    case_set = models.ForeignKey(CaseSet, models.SET_NULL, null=True, related_name="+")
    trait_wording = models.JSONField(default=dict)  # the question behind a column of background
    request_key = models.CharField(max_length=64, blank=True)  # to know the API's request again
    created_at = models.DateTimeField(default=timezone.now)
    is_partial = models.BooleanField(default=False)  # while it is being stored, or undone
    is_undone = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.gain

    @property
    def state(self) -> str:
        if self.is_partial:
            return "partial"
        return "undone" if self.is_undone else "stored"


class ImportChange(models.Model):
    """One participant whom an import added, or else what they were before it."""

    made_by = models.ForeignKey(Import, models.CASCADE, related_name="changes")
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="import_changes")
    is_new = models.BooleanField()
    fields = models.JSONField(default=dict)
    judgments = models.JSONField(null=True)  # each as the values of a `CaseAnswers`

    def __str__(self) -> str:
        return f"{self.participant} in import {self.made_by_id}"
