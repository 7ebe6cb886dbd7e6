from django.db import models
from django.utils import timezone

from survey.models import Participant, Study
from survey.models.public_id import Addressable


class Snapshot(Addressable):
    """The included answers at one moment. Jobs read these, never live answers."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="snapshots")
    digest = models.CharField(max_length=64)  # SHA-256 of the uncompressed file
    file = models.FileField(max_length=200)
    participants = models.ManyToManyField(Participant, related_name="snapshots")
    participant_count = models.PositiveIntegerField()
    simulated_count = models.PositiveIntegerField()
    judgment_count = models.PositiveIntegerField()
    created_at = models.DateTimeField(default=timezone.now)
    # Set, and the file deleted, when one of its participants is erased.
    withdrawn_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.digest[:12]
