from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from analysis.models.snapshot import Snapshot
from survey.models import CaseSet, Study
from survey.models.public_id import Addressable


class Job(Addressable):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.QUEUED, State.RUNNING)

    study = models.ForeignKey(Study, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=40)
    parameters = models.JSONField()  # with every default resolved
    # How many corrections its kind's method had had when it was planned.
    revision = models.PositiveSmallIntegerField(default=0)
    case_set = models.ForeignKey(CaseSet, models.PROTECT, related_name="jobs")
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, null=True, related_name="jobs")
    # Earlier jobs whose results this one reads. It waits until they are done.
    sources = models.ManyToManyField("self", symmetrical=False, related_name="dependents")
    # Whether it was launched by a job that needs it, and not by a researcher.
    is_prerequisite = models.BooleanField(default=False)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    note = models.TextField(blank=True)  # the latest word on progress, or why it failed
    result_files = models.JSONField(default=dict)  # file name to its place in storage
    versions = models.JSONField(default=dict)  # of the libraries that computed the result
    # Whether it was computed from the answers of someone who has since been erased.
    used_erased_answers = models.BooleanField(default=False)

    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.kind} {self.public_id}"

    def get_absolute_url(self) -> str:
        return reverse("admin:job", args=[self.study.slug, self.public_id])

    @property
    def is_finished(self) -> bool:
        return self.state not in self.UNFINISHED

    @property
    def used_simulated_answers(self) -> bool:
        return any(job.snapshot and job.snapshot.simulated_count for job in self.with_sources())

    def with_sources(self) -> set["Job"]:
        """This job and all that it builds on, however indirectly."""
        return {self}.union(*(source.with_sources() for source in self.sources.all()))

    def progress(self) -> float:
        """The share of its units that are done."""
        done = models.Q(state=Unit.State.DONE)
        counts = self.units.aggregate(all=models.Count("pk"), done=models.Count("pk", filter=done))
        return counts["done"] / counts["all"] if counts["all"] else float(self.state == "done")


class Unit(models.Model):
    """One call of a function in the job's runner. Its state lives here, not in the broker."""

    class State(models.TextChoices):
        WAITING = "waiting"
        PUBLISHED = "published"
        RUNNING = "running"
        DONE = "done"

    job = models.ForeignKey(Job, models.CASCADE, related_name="units", db_index=False)
    stage = models.PositiveIntegerField()
    function = models.CharField(max_length=60)
    arguments = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    publisher = models.CharField(max_length=200, blank=True)
    # Counts claims, so it also tells the current claim from an earlier one that lapsed.
    attempt = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(null=True)
    output = models.CharField(max_length=200, blank=True)

    class Meta:
        indexes = [models.Index(fields=["job", "stage", "state"], name="unit_progress")]

    def __str__(self) -> str:
        return f"{self.function} of {self.job}"
