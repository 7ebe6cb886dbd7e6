from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from survey.models import CaseSet, Participant, Study
from survey.models.public_id import Addressable
from work.models import Leased

NAME_LENGTH = 160


class Snapshot(Addressable):
    """The included answers at one moment. Jobs read these, never live answers.

    Language models' answers are frozen apart, so that adding a model changes no hash of people's.
    """

    study = models.ForeignKey(Study, models.CASCADE, related_name="snapshots")
    digest = models.CharField(max_length=64)  # SHA-256 of the uncompressed file
    file = models.FileField(max_length=200)
    participants = models.ManyToManyField(Participant, related_name="snapshots")
    participant_count = models.PositiveIntegerField()
    simulated_count = models.PositiveIntegerField()
    judgment_count = models.PositiveIntegerField()
    of_models = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    # Set, and the file deleted, when one of its participants is erased.
    withdrawn_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.digest[:12]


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
    name = models.CharField(max_length=NAME_LENGTH, blank=True)  # release 1.0 left it blank
    parameters = models.JSONField()  # with every default resolved
    upload_names = models.JSONField(default=dict)  # by parameter, whose value is the file's hash
    # How many corrections its kind's method had had when it was planned.
    revision = models.PositiveSmallIntegerField(default=0)
    case_set = models.ForeignKey(CaseSet, models.PROTECT, related_name="jobs")
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, null=True, related_name="jobs")
    model_snapshot = models.ForeignKey(Snapshot, models.RESTRICT, null=True, related_name="+")
    # Earlier jobs whose results this one reads. It waits until they are done.
    sources = models.ManyToManyField("self", symmetrical=False, related_name="dependents")
    # Whether it was launched by a job that needs it, and not by a researcher.
    is_prerequisite = models.BooleanField(default=False)
    launch_key = models.CharField(max_length=100, blank=True)  # the same for a repeated launch

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    note = models.TextField(blank=True)  # the latest word on progress, or why it failed
    finding = models.TextField(blank=True)  # kept here so that a list of jobs reads no files
    result_files = models.JSONField(default=dict)  # file name to its place in storage
    versions = models.JSONField(default=dict)  # of the libraries that computed the result
    # Whether it was computed from the answers of someone who has since been erased.
    used_erased_answers = models.BooleanField(default=False)
    used_undone_import = models.BooleanField(default=False)  # which is then how they went
    # Erasures since its stored result was last cleared of erased participants' own rows.
    erasures_pending = models.PositiveIntegerField(default=0)

    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    served_at = models.DateTimeField(null=True)  # when a unit of it was last handed out
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name or f"{self.kind} {self.public_id}"

    def get_absolute_url(self) -> str:
        return reverse("admin:job", args=[self.study.slug, self.public_id])

    @property
    def is_finished(self) -> bool:
        return self.state not in self.UNFINISHED

    @property
    def used_simulated_answers(self) -> bool:
        return any(job.snapshot and job.snapshot.simulated_count for job in self.with_sources())

    @property
    def simulation_mark(self) -> str:
        """For its charts, tables and files to carry wherever they go. Empty if all is real."""
        if self.used_simulated_answers:
            return "Includes simulated participants."
        return "Includes simulated cases." if self.case_set.is_simulated else ""

    @property
    def is_simulated(self) -> bool:
        return bool(self.simulation_mark)

    def with_sources(self) -> set["Job"]:
        """This job and all that it builds on, however indirectly."""
        return {self}.union(*(source.with_sources() for source in self.sources.all()))

    def progress(self) -> float:
        """The share of its units that are done."""
        done = models.Q(state=Unit.State.DONE)
        counts = self.units.aggregate(all=models.Count("pk"), done=models.Count("pk", filter=done))
        return counts["done"] / counts["all"] if counts["all"] else float(self.state == "done")


class Unit(Leased):
    """One call of a function in a job's runner."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="units", db_index=False)
    stage = models.PositiveIntegerField(default=0)
    function = models.CharField(max_length=60)
    arguments = models.JSONField(default=dict)
    output = models.CharField(max_length=200, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["job", "stage", "state"], name="unit_progress"),
            models.Index(fields=["state"], name="unit_state"),
        ]

    def __str__(self) -> str:
        return f"{self.function} of {self.job}"
