from django.conf import settings
from django.db import models
from django.utils import timezone

from survey.models.study import Study


class Activity(models.Model):
    """A line in a study's log of who changed, exported or paid what."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="activity")
    # Empty when a participant acted.
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.text
