"""Language models: their servers, the runs that ask them, and all that was sent and replied."""

from typing import Self

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from survey.models.participant import Participant
from survey.models.public_id import Addressable
from survey.models.study import Study
from survey.rules.asking import Asking
from work.models import Leased


class ModelServer(Addressable):
    """Its key is encrypted. No backup holds this table, so nothing refers to its rows."""

    name = models.CharField(max_length=60, unique=True)
    url = models.CharField(max_length=500)
    sealed = models.TextField(blank=True)
    is_shared = models.BooleanField(default=False)  # with researchers who are no superusers

    def __str__(self) -> str:
        return self.name


class ModelRunQuerySet(models.QuerySet["ModelRun"]):
    def stop(self, note: str) -> int:
        """Those that have not ended. Whoever is sending for one notices within a second."""
        return self.filter(state__in=Leased.UNFINISHED).update(state=Leased.State.FAILED, note=note)


class ModelRun(Addressable, Leased):
    """The asking of one model, or persona. Asking it again starts the same row afresh.

    A run that was stopped or cancelled is `FAILED`, and can be resumed.
    """

    study = models.ForeignKey(Study, models.CASCADE, related_name="model_runs", db_index=False)
    name = models.CharField(max_length=200)
    participants = models.ManyToManyField(Participant, related_name="model_runs")  # by condition
    options = models.JSONField()
    server = models.CharField(max_length=60, blank=True)  # empty for the environment's
    url = models.CharField(max_length=500)  # the one that was agreed to
    asked_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    asked_at = models.DateTimeField(default=timezone.now)

    cap = models.PositiveIntegerField()
    sent = models.PositiveIntegerField(default=0)  # counted before each goes, so a kill loses none
    conversations = models.PositiveIntegerField()
    conversations_done = models.PositiveIntegerField(default=0)
    note = models.TextField(blank=True)  # why it stopped

    objects = ModelRunQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="model_run_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("admin:model", args=[self.study.slug, self.public_id])

    @property
    def asking(self) -> Asking:
        return Asking.parse(self.options)


class ModelRequestQuerySet(models.QuerySet["ModelRequest"]):
    def replies(self) -> Self:
        """Those that reached the model."""
        return self.exclude(outcome__in=[ModelRequest.Outcome.BUSY, ModelRequest.Outcome.ERROR])


class ModelRequest(models.Model):
    """One request and what came of it. It goes when its participant is erased."""

    class Outcome(models.TextChoices):
        ANSWERED = "answered", "Answered"
        INVALID = "invalid", "No valid answer"
        REFUSED = "refused", "Refused"
        CUT = "cut", "Cut short"
        BUSY = "busy", "Server busy"
        ERROR = "error", "No reply"

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="model_requests")
    conversation = models.CharField(max_length=20)  # a digest of what it is about
    turn = models.PositiveSmallIntegerField()  # from 1
    is_last = models.BooleanField()  # its conversation is over, and any answers are stored
    shown = models.JSONField()  # the draw, the order and any change, as answers hold them
    body = models.TextField()  # as JSON, whose order of keys PostgreSQL would not keep

    outcome = models.CharField(max_length=10, choices=Outcome)
    reason = models.TextField(blank=True)  # why it gave no answer
    reply = models.TextField(blank=True)  # the model's words
    response = models.TextField(blank=True)  # all that the server sent
    status = models.PositiveSmallIntegerField(null=True)
    replied_as = models.CharField(max_length=200, blank=True)  # the model that the reply names
    tokens = models.PositiveIntegerField(null=True)  # in and out, as the server counts them
    seconds = models.FloatField()
    ended_at = models.DateTimeField(default=timezone.now)

    objects = ModelRequestQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.participant}: {self.outcome}"
