import secrets
from typing import IO, Any, Self

from django.apps import apps
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.functional import cached_property


class Leased(models.Model):
    """A piece of work that one worker at a time may claim. Its state is not in the broker."""

    class State(models.TextChoices):
        WAITING = "waiting"
        PUBLISHED = "published"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    IN_FLIGHT = (State.PUBLISHED, State.RUNNING)
    UNFINISHED = (State.WAITING, *IN_FLIGHT)

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    publisher = models.CharField(max_length=200, blank=True)
    # Counts claims, so it also tells the current claim from an earlier one that lapsed.
    attempt = models.PositiveIntegerField(default=0)
    # When its lease lapses or, while it waits, when it may start.
    due_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def is_finished(self) -> bool:
        return self.state not in self.UNFINISHED


def new_errand_id() -> str:
    return secrets.token_hex(6)


class ErrandQuerySet(models.QuerySet["Errand"]):
    def about(self, first: models.Model, *others: models.Model) -> Self:
        """Those whose subject is one of these rows, which are of one model."""
        ids = [row.pk for row in (first, *others)]
        return self.filter(subject_model=first._meta.label_lower, subject_id__in=ids)

    def unfinished(self) -> Self:
        return self.filter(state__in=Leased.UNFINISHED)


class Errand(Leased):
    """One call of a function that is registered with `work.errands.register`."""

    public_id = models.CharField(max_length=12, unique=True, default=new_errand_id, editable=False)
    kind = models.CharField(max_length=40)
    arguments = models.JSONField(default=dict)
    # The row of another application that it is about, if any.
    subject_model = models.CharField(max_length=100, blank=True)
    subject_id = models.BigIntegerField(null=True)
    # Only this user may see it, and only while they hold this role in its subject.
    asked_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+"
    )
    role = models.CharField(max_length=10, blank=True)

    progress = models.FloatField(default=0)
    note = models.TextField(blank=True)  # what it did, or why it failed
    result = models.JSONField(default=dict)  # for a later attempt, or for whoever is waiting
    makes_file = models.BooleanField(default=False)
    file = models.CharField(max_length=200, blank=True)  # its place in storage
    filename = models.CharField(max_length=400, blank=True)
    finished_at = models.DateTimeField(null=True)

    output: IO[bytes]  # while it runs: where one that makes a file writes it

    objects = ErrandQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["kind"],
                condition=models.Q(subject_id=None, asked_by=None),
                name="one_of_each_recurring_errand",
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.public_id}"

    def get_absolute_url(self) -> str:
        return reverse("admin:errand", args=[self.public_id])

    @cached_property
    def subject(self) -> Any:
        """None if it has none, or if that has been deleted."""
        if self.subject_id is None:
            return None
        return apps.get_model(self.subject_model)._base_manager.filter(pk=self.subject_id).first()

    @property
    def user(self) -> Any:
        assert self.asked_by, "nobody asked for this errand"
        return self.asked_by

    def report(self, share: float) -> None:
        """Stored with the lease's next renewal: SQLite cannot write in the middle of a read."""
        self.progress = share


class Worker(models.Model):
    """A heartbeat, so that the web process can tell whether work will be done without a broker."""

    name = models.CharField(max_length=200, primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class LooseFile(models.Model):
    """A stored file that no other row names, because it is being written or deleted.

    Should the process die meanwhile, this is how the file is found again.
    """

    place = models.CharField(max_length=400, primary_key=True)
    since = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.place
